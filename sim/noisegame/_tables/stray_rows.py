"""Rows that hold no person: a survey platform's extra headers, and totals."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from noisegame._tables.keys import TableKeys, declared
from noisegame._tables.messages import TableError, code_key, shown
from noisegame._tables.numbers import GAP_WORDS, looks_like_number
from noisegame._tables.table import Numbers, Table, texts_of

_MOST_HEADERS = 5
_ROWS_BELOW = 50
_MOST_FOOTERS = 6
_MOST_SPELT = 300
_DWARFS = 10  # times the next value. A rare count can be the sum of a few others by chance.
_TAG = re.compile(r"#[a-z]\w*(\s*\+\w+)*", re.IGNORECASE)


def skip_cure(keys: TableKeys, rows: Iterable[int]) -> str:
    """The key that also leaves these rows out."""
    skipped = sorted({*keys.skip_rows, *map(int, rows)})
    return f"Set skip_rows = {skipped}" if len(skipped) <= _MOST_SPELT else "List them in skip_rows"


def has_platform_mark(cells: Sequence[str]) -> bool:
    """Whether a row is the last of Qualtrics's or SurveyMonkey's header rows."""
    return (
        any(cell.startswith('{"ImportId"') for cell in cells)
        or "Open-Ended Response" in cells
        or ("Response" in cells and not cells[0] and not any(map(looks_like_number, cells)))
    )


def extra_headers(table: Table, keys: TableKeys) -> list[int]:
    """The source rows at the top of a table that describe its columns."""
    columns = table.texts(0, _ROWS_BELOW)
    rows = list(zip(*columns, strict=True))[:-1][:_MOST_HEADERS]
    count = max((i for i, row in enumerate(rows, 1) if has_platform_mark(row)), default=0)
    count = count or int(_has_tags(columns))
    gaps = set(map(code_key, GAP_WORDS))
    known = [gaps.union(*(c.words for c in declared(table, i, keys))) for i in range(len(columns))]
    while count < len(rows) and _is_header([cells[count:] for cells in columns], known):
        count += 1
    return table.source_rows[:count].tolist()


def _has_tags(columns: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has only HXL tags, such as KoboToolbox's #sex, and no other has any."""
    tagged = [cells for cells in columns if cells[0]]
    return bool(tagged) and all(
        _TAG.fullmatch(first) and below and not any(map(_TAG.fullmatch, below))
        for first, *below in tagged
    )


def _is_header(columns: Sequence[Sequence[str]], known: Sequence[set[str]]) -> bool:
    """Whether the first row has words above numbers, and more than one person's slip would."""
    above_numbers, recurs = set(), []
    for (first, *below), words in zip(columns, known, strict=True):
        if looks_like_number(first):
            return False
        if code_key(first) in words:
            continue
        below = [cell for cell in below if code_key(cell) not in words]
        if 2 * sum(map(looks_like_number, below)) > len(below):
            above_numbers.add(first)
        elif len(set(below)) < len(below):  # categories, which a person would share with others
            recurs.append(first in below)
    return not any(recurs) and len(above_numbers) > (0 if recurs else 1)


def refuse_extra_headers(table: Table, keys: TableKeys, position: int) -> None:
    """Refuse such rows whichever columns are used, naming the column at `position`."""
    if rows := extra_headers(table, keys):
        top = {i: texts_of(cells[:1])[0].as_py() for i, cells in enumerate(table.cells)}
        position = next(filter(top.get, (position, *top)), position)
        cell = shown(top[position])
        raise TableError(
            f"{table.place(table.columns[position], rows[:1])}: {cell} is in what looks like an "
            f"extra header row, as survey platforms write. {skip_cure(keys, rows)} to ignore "
            f"{table.lines(rows)}. If it is a person's, list their words in missing_codes.",
            table.skipping(rows),
        )


def summary_row(table: Table, keys: TableKeys, columns: Sequence[Numbers]) -> int | None:
    """Find a row near the end whose numbers are the sums or the means of those above it.

    One that has a word of its own, such as Total, is refused. Sorting can put a total anywhere.
    """
    for row in range(max(2, len(table) - _MOST_FOOTERS), len(table)):
        with np.errstate(all="ignore"):
            signs = [_summarises(column[row], column[:row]) for column in columns]
        if 2 in signs or (len(signs) > 1 and all(signs)):
            _refuse_if_labelled(table, keys, row)
        if 2 in signs:
            return row
    for column in columns:
        row = int(np.nan_to_num(np.abs(column)).argmax())
        others = np.delete(column, row)
        with np.errstate(all="ignore"):
            dwarfs = abs(column[row]) > _DWARFS * np.nanmax(np.abs(others), initial=0)
            if dwarfs and _summarises(column[row], others) == 2:
                return row
    return None


def _summarises(value: float, above: Numbers) -> int:
    """1 if a value is the sum or the rounded mean of others, and 2 if that cannot be chance."""
    above = above[np.isfinite(above)]
    if len(above) < 2 or not np.isfinite(value) or above.min() == above.max():
        return 0
    total, largest, many = above.sum(), np.abs(above).max(), len(above) > 5
    decimals = len(np.format_float_positional(value).partition(".")[2])
    is_huge = many and abs(value) > 3 * largest  # then a total may have been saved rounded
    if np.isclose(value, total, rtol=1e-6, atol=0.5 * 10.0**-decimals if is_huge else 0):
        return 1 + (is_huge or (many and decimals > 1))
    rounding = 0.51 * 10.0**-decimals if decimals else 0
    if abs(value - above.mean()) > rounding + 1e-12 * largest:
        return 0
    is_finer = decimals > 0 and np.array_equal(above, above.round(min(decimals, 15) - 1))
    return 1 + (many and is_finer)


def _refuse_if_labelled(table: Table, keys: TableKeys, row: int) -> None:
    for *above, label in table.texts(max(0, row - 1000), row + 1):
        if label and not re.search(r"\d", label) and label not in above:
            rows = table.source_rows[row:]
            raise TableError(
                f"{table.name}, {table.lines(rows[:1])}: {shown(label)} looks like a summary of "
                f"the rows above, not a person. {skip_cure(keys, rows)} to ignore it, or move the "
                "row up if it is a person's.",
                table.skipping(rows),
            )
