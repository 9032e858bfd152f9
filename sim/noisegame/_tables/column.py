"""What one column's cells mean: numbers or categories, with gaps, or an error."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame._tables import column_checks
from noisegame._tables.formula import quote
from noisegame._tables.keys import Code, TableKeys, missing_codes, recodes
from noisegame._tables.messages import (
    ColumnError,
    Cure,
    folded,
    level_key,
    number_text,
    shown,
    tidy,
)
from noisegame._tables.numbers import (
    GAP_WORDS,
    SPREADSHEET_ERRORS,
    matches,
    plain_numbers,
    read_numbers,
)
from noisegame._tables.table import Table

_DECIMALS = [Cure(f"Read 1{mark}5 as one and a half", {"decimal": mark}) for mark in ".,"]


@dataclass(frozen=True)
class Categories:
    """Each person's level, as a position in `levels`. The first level is the reference."""

    codes: NDArray[np.intp]
    levels: Sequence[str]

    @classmethod
    def of_numbers(cls, numbers: NDArray[np.float64]) -> "Categories":
        """A level for each distinct number, in rising order."""
        codes, distinct = pd.factorize(numbers, sort=True)
        return cls(codes, [number_text(value) for value in distinct.tolist()])

    def lowered(self) -> "Categories":
        """With the levels that differ only in letter case or a last full stop merged."""
        lowered = np.array([level_key(level) for level in self.levels], object)
        merged, levels = pd.factorize(lowered, sort=True)
        return Categories(np.append(merged, -1)[self.codes], list(levels))

    def take(self, rows: NDArray[np.bool_]) -> "Categories":
        """These rows, and only the levels that they have."""
        codes = self.codes[rows]
        used = np.zeros(len(self.levels) + 1, bool)
        used[codes] = True  # a gap's -1 marks the spare entry at the end
        renumbered = np.append(np.cumsum(used[:-1]) - 1, -1)
        return Categories(renumbered[codes], list(itertools.compress(self.levels, used)))


@dataclass(frozen=True)
class Column:
    """A column of numbers, of categories, or of both where numbers have value labels."""

    name: str
    gaps: NDArray[np.bool_]
    numbers: NDArray[np.float64] | None = None
    categories: Categories | None = None
    error: ColumnError | None = None  # why a formula must say how to use it
    is_scale: bool = False  # whether labels only anchor a rating, as in 1 = none to 7 = complete

    def take(self, rows: NDArray[np.bool_]) -> "Column":
        """These rows of the column."""
        if rows.all():
            return self
        numbers = None if self.numbers is None else self.numbers[rows]
        categories = self.categories and self.categories.take(rows)
        return replace(self, gaps=self.gaps[rows], numbers=numbers, categories=categories)


def read_column(table: Table, position: int, keys: TableKeys) -> Column:
    """Interpret a column. Nothing is refused here: that depends on how it is used."""
    name, cells = table.columns[position], table.cells[position]
    codes, numbered = missing_codes(table, position, keys), recodes(table, position, keys)
    order: list[str] = []
    if pa.types.is_dictionary(cells.type):
        order = _texts(cells.unify_dictionaries().chunk(0).dictionary).to_pylist()
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        if numbered:
            raise InputError(
                f"{table.place(name)} holds numbers already, and recode is for words. Remove it "
                "from recode; in a formula, I(...) does arithmetic."
            )
        numbers = np.asarray(cells.cast(pa.float64(), safe=False))
        column = _of_numbers(table, name, numbers, codes)
    elif pa.types.is_duration(kind):  # Arrow would print these as bare numbers
        spans = pa.array(cells.to_pandas().map(str, na_action="ignore"), pa.string())
        column = _of_texts(table, name, _texts(spans), codes, numbered, keys)
    else:
        texts = _texts(cells)
        plain = None if numbered else plain_numbers(texts, keys.decimal or table.decimal_hint)
        if plain is not None and not np.isnan(plain).all():
            column = _of_numbers(table, name, plain, codes)
        else:
            column = _of_texts(table, name, texts, codes, numbered, keys)
    return _in_order(column, order) if order and not numbered else column


def _texts(cells: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        texts = cells if pa.types.is_string(cells.type) else cells.cast(pa.large_string())
    except pa.ArrowException:  # lists, and other things that Arrow cannot print
        texts = pa.array(["" if cell is None else str(cell) for cell in cells.to_pylist()])
    return (
        pa.chunked_array(texts.fill_null(""))
        if isinstance(texts, pa.Array)
        else texts.fill_null("")
    )


def _code_numbers(codes: Sequence[Code]) -> NDArray[np.float64]:
    """The codes that are numbers, whether written -99 or "-99"."""
    return read_numbers(pa.array([str(code) for code in codes], pa.string()), ".", ".").values


def _of_numbers(
    table: Table, name: str, numbers: NDArray[np.float64], codes: Sequence[Code]
) -> Column:
    labels = table.value_labels.get(name, {})
    words = {folded(str(code)) for code in codes}
    coded = [*_code_numbers(codes), *(v for v, label in labels.items() if folded(label) in words)]
    # Stata and Parquet may hold a code such as 99.9 in single precision.
    with np.errstate(over="ignore"):
        gaps = np.isnan(numbers) | np.isin(numbers, [*coded, *np.array(coded, np.float32)])
    column = Column(name, gaps, np.where(gaps, np.nan, numbers))
    if labels and np.isin(numbers[~gaps], list(labels)).any():
        return _labelled(table, column, {v: text for v, text in labels.items() if v not in coded})
    return replace(column, error=column_checks.among_numbers(table, name, numbers[~gaps]))


def _labelled(table: Table, column: Column, labels: Mapping[float, str]) -> Column:
    assert column.numbers is not None
    positions, distinct = pd.factorize(column.numbers, sort=True)
    values = distinct.tolist()
    levels = [labels.get(value) or number_text(value) for value in values]
    if len(set(levels)) < len(levels):
        levels = [f"{number_text(v)} {label}" for v, label in zip(values, levels, strict=True)]
    error = None
    if not set(values) <= set(labels):
        value = next(value for value in values if value in labels)
        where = table.place(column.name, table.source_rows[column.numbers == value][:1])
        error = ColumnError(
            "only some of its values have labels",
            f"{where}: {number_text(value)} has the label {shown(labels[value])}, but other values "
            f"have none. If it means no answer, add it to missing_codes. Otherwise write "
            f"I({quote(column.name)}) for numbers or C({quote(column.name)}) for categories.",
        )
    low, high = min(labels), max(labels)
    anchored = (
        low <= values[0] and values[-1] <= high and (high - low <= 10 or (low, high) == (0, 100))
    )
    is_scale = error is not None and anchored
    return replace(column, categories=Categories(positions, levels), error=error, is_scale=is_scale)


def _of_texts(
    table: Table,
    name: str,
    cells: pa.ChunkedArray,
    codes: Sequence[Code],
    numbered: Mapping[str, float],
    keys: TableKeys,
) -> Column:
    """Judge each distinct text once, then spread the verdicts over the rows."""
    encoded = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).combine_chunks()
    encoded = encoded.dictionary_encode()
    texts, of_row = encoded.dictionary, np.asarray(encoded.indices)
    lowered = pc.utf8_lower(texts)

    def among(words: Sequence[str]) -> NDArray[np.bool_]:
        return np.asarray(pc.is_in(lowered, pa.array(words, lowered.type)), bool)

    absent = among(["", *SPREADSHEET_ERRORS, *(tidy(str(code)).lower() for code in codes)])
    given = np.full(len(texts), np.nan)
    if numbered:
        given[:] = [numbered.get(level_key(tidy(text)), np.nan) for text in texts.to_pylist()]
    is_given = ~np.isnan(given)
    reading = read_numbers(
        pc.if_else(absent | is_given, "", texts), keys.decimal, table.decimal_hint
    )
    absent = (absent | np.isin(reading.values, _code_numbers(codes))) & ~is_given
    gap_like = (absent | among(GAP_WORDS)) & ~is_given
    is_number = (reading.is_number | is_given) & ~absent
    is_word = ~is_number & ~gap_like
    if numbered:  # "None" may be a step of the scale, so it is a gap only if declared one
        is_word = ~is_number & ~absent
    elif is_word.any() and not is_number.any() and among(["true", "false"])[is_word].all():
        truths = np.where(is_word, among(["true"]), np.nan)
        return _of_numbers(table, name, truths[of_row], ())
    if is_number.any() and not is_word.any() and reading.unclear is None:
        values = np.where(is_given, given, np.where(absent, np.nan, reading.values))
        return _of_numbers(table, name, values[of_row], ())

    counts = np.bincount(of_row, minlength=len(texts))
    mostly_numbers = bool(numbered) or (
        is_number.any()
        and (counts[is_number].sum() >= counts[is_word].sum() or is_number.sum() > is_word.sum())
    )
    error = None
    if mostly_numbers and is_word.any():
        error = column_checks.stray_word(table, name, cells, np.flatnonzero(is_word[of_row]), keys)
    elif mostly_numbers and reading.unclear:
        text, why = reading.unclear
        where = table.place(name, table.source_rows[of_row == text][:1])
        error = ColumnError(
            "its numbers are unclear", f"{where}: {shown(texts[text].as_py())} {why}", *_DECIMALS
        )
    elif is_word.any():
        first = table.source_rows[is_word[of_row].argmax()]
        error = column_checks.among_words(table, name, texts.filter(pa.array(is_word)), first)
    gaps = gap_like if error else absent
    categories = _categories(texts, gaps)
    categories = Categories(categories.codes[of_row], categories.levels)
    return Column(name, categories.codes < 0, None, categories, error)


def _categories(texts: pa.Array, gaps: NDArray[np.bool_]) -> Categories:
    """The level of each distinct text, in alphabetical order; -1 for a gap."""
    untidy = pa.array(matches(texts, r"[^ -~]|  "))
    tidied = pa.array(map(tidy, texts.filter(untidy).to_pylist()), texts.type)
    labels = pc.replace_with_mask(texts, untidy, tidied)
    levels = labels.filter(pc.and_(pa.array(~gaps), pc.not_equal(labels, ""))).unique().sort()
    codes = np.asarray(pc.index_in(labels, levels).fill_null(-1), np.intp)
    return Categories(np.where(gaps, -1, codes), levels.to_pylist())


def _in_order(column: Column, order: Sequence[str]) -> Column:
    """A column that was saved as categorical is one, with its levels in the saved order."""
    if column.numbers is not None:
        found = Categories.of_numbers(column.numbers)
    else:
        assert column.categories is not None
        found = column.categories
    rank = {tidy(level): position for position, level in enumerate(order)}
    ranked = sorted(range(len(found.levels)), key=lambda i: rank.get(found.levels[i], len(rank)))
    codes = np.append(np.argsort(ranked), -1)[found.codes]
    categories = Categories(codes, [found.levels[i] for i in ranked])
    return replace(column, categories=categories, error=None)
