"""Columns that a regression would accept but should not: dates, identifiers, stray words."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import ColumnError, Cure, number_text, shown
from noisegame._tables.numbers import looks_like_number, matches
from noisegame._tables.stray_rows import skip_cure
from noisegame._tables.table import Numbers, Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|(-?\d+ days? \+?)?\d\d?:\d\d"
    rf"|([a-z]+, )?(\d\d?[a-z]*[-. ]+{_MONTH}|{_MONTH} \d\d?[a-z]*)[-, ]+\d{{2,4}}"
    rf"|(19|20)\d\d-(0\d|1[0-2])$|\d\d?-{_MONTH}$|{_MONTH}[- ]\d{{2,4}}$)"
)
_RATIO = r"^[+-]?[0-9][0-9.,]*\pZ?(%|/ [0-9]+)$"
_WITH_UNIT = r"^[+-]?[0-9][0-9.,]*\pZ?\pL{1,12}\.?$|^[A-Z]{3} [0-9][0-9.,]*$"
_FEW_AMOUNTS = 10  # so few, as in "10 mg" and "20 mg" or "9th" and "10th", are categories
_DATE_NAME = re.compile(r"(?<!\bto )\b(date|datetime|timestamp)\b")  # not "earnings to date"
_ID = "((uu?|case|user|resp)?id(no|nr|num)?|identifier)"
_NUMBERED = "(respondent|participant|subject|case|record|serial|row)( (no|nr|num|number))?"
_IDENTIFIER_NAME = re.compile(rf"^({_ID}|unnamed)\b|\b{_ID}$|^{_NUMBERED}$")
FEW_LEVELS = 20


def in_words(name: str) -> str:
    """A column's name in plain words: ResponseId and response_id are both "response id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def named_as_identifier(name: str) -> bool:
    """Whether a column's name says that it identifies something."""
    return bool(_IDENTIFIER_NAME.search(in_words(name)))


def among_numbers(table: Table, name: str, values: Numbers) -> ColumnError | None:
    """Numbers that are really identifiers or dates."""
    if len(values) < 3 or (values[:100] != np.floor(values[:100])).any():
        return None
    place = table.place(name)
    cure = f"Leave it out, or write I({quote(name)}) if it is a quantity."
    if named_as_identifier(name) and len(np.unique(values)) > 0.9 * len(values):
        message = f"{place} looks like an identifier: it numbers the people. {cure}"
        return ColumnError("an identifier", message)
    low, high = values.min(), values.max()
    # Spreadsheets and databases count days or seconds from an epoch.
    is_date = bool(_DATE_NAME.search(in_words(name))) and low > 10_000
    if low > 1900_00_00 and high < 2100_00_00:
        month, day = values // 100 % 100, values % 100
        is_date |= ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all()
    message = f"{place}: {number_text(values[0])} looks like a date. {cure}"
    return ColumnError("dates", message) if is_date else None


def among_words(table: Table, name: str, words: pa.Array, first_row: int) -> ColumnError | None:
    """Words that are really dates, or quantities with a unit."""
    sample = words[:1000]
    has_units = len(sample) > _FEW_AMOUNTS and matches(sample, _WITH_UNIT).mean() > 0.5
    if matches(sample, _DATE).mean() > 0.5:
        reason, what = "dates or times", "a date or a time"
        cure = "Turn the column into a number, such as days since the start"
    elif has_units or matches(sample, _RATIO).mean() > 0.5:
        reason, what = "numbers with a unit", "a number with a unit"
        cure = "Remove the unit from the cells, list them in recode"
    else:
        return None
    return ColumnError(
        reason,
        f"{table.place(name, [first_row])}: {shown(words[0].as_py())} is {what}. {cure}, or write "
        f"C({quote(name)}) to make each value a category.",
    )


def stray_word(
    table: Table, name: str, cells: pa.ChunkedArray, rows: NDArray[np.intp], keys: TableKeys
) -> ColumnError:
    """Words in these rows of a column of numbers."""
    word, lines = cells[rows[0]].as_py().strip(), table.source_rows[rows]
    wordy = [int(table.source_rows[row]) for row in rows[:10] if _has_no_number(table, row)]
    start = f"{table.place(name, lines[:1])}: {shown(word)} is not a number"
    others = f" (nor are the values on {table.lines(lines[1:])})" if len(lines) > 1 else ""
    cure = (
        f"Correct it; or, if it means no answer, set missing_codes = [{shown(word)}] and missing = "
        f'"drop"; or give its number with {recode_cure(name, [word])}; or, if the values are '
        f"categories, write C({quote(name)})."
    )
    if lines[0] in wordy:
        cure = f"If the row is a note or a header: {skip_cure(keys, wordy)}. If not: {cure}"
    return ColumnError(
        f"numbers mixed with words, such as {shown(word)} on {table.lines(lines[:1])}; use "
        "missing_codes, recode or C()",
        f"{start}{others}. {cure}",
        *([table.skipping(wordy)] if lines[0] in wordy else []),
        Cure.no_answer(name, [word]),
    )


def recode_cure(name: str, words: Sequence[str]) -> str:
    """The key that would number a column's first word. Two words are shown either way round."""
    digits = re.match(r"[0-9]{1,9}(?![0-9.,])", words[0])  # as in "5+" or "7 - Strongly agree"
    readings = [f"{shown(words[0])} = {int(digits[0]) if digits else 'NUMBER'}"]
    if len(words) == 2:
        readings = [f"{shown(one)} = 1, {shown(zero)} = 0" for one, zero in (words, words[::-1])]
    return ", or else ".join(f"recode = {{ {shown(name)} = {{ {each} }} }}" for each in readings)


def _has_no_number(table: Table, row: int) -> bool:
    """Whether a row is words throughout, as a header or a note is."""
    cells = [text for (text,) in table.texts(row, row + 1)]
    return len(cells) > 1 and not any(map(looks_like_number, cells))
