"""What one column's cells mean: numbers or categories, with gaps, or an error."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from noisegame._tables import column_checks as checks
from noisegame._tables.formula import quote
from noisegame._tables.keys import Declared, TableKeys, declared
from noisegame._tables.messages import (
    ColumnError,
    Cure,
    code_key,
    folded,
    level_key,
    number_text,
    shown,
    tidy,
)
from noisegame._tables.numbers import (
    GAP_WORDS,
    NO_VALUE,
    matches,
    plain_numbers,
    read_numbers,
)
from noisegame._tables.table import Numbers, Rows, Table, texts_of

_DECIMALS = [Cure(f"Read 1{mark}5 as one and a half", {"decimal": mark}) for mark in ".,"]


@dataclass(frozen=True)
class Categories:
    """Each person's level, as a position in `levels`. The first level is the reference."""

    codes: NDArray[np.intp]
    levels: Sequence[str]

    @classmethod
    def of_numbers(cls, numbers: Numbers) -> "Categories":
        """A level for each distinct number, in rising order."""
        codes, distinct = pd.factorize(numbers, sort=True)
        return cls(codes, [number_text(value) for value in distinct.tolist()])

    def lowered(self) -> "Categories":
        """With the levels that differ only in letter case or a last full stop merged."""
        lowered = np.array([level_key(level) for level in self.levels], object)
        merged, levels = pd.factorize(lowered, sort=True)
        return Categories(np.append(merged, -1)[self.codes], list(levels))

    def take(self, rows: Rows) -> "Categories":
        """These rows, and only the levels that they have."""
        codes = self.codes[rows]
        used = np.zeros(len(self.levels) + 1, bool)
        used[codes] = True  # a gap's -1 marks the spare entry at the end
        renumbered = np.append(np.cumsum(used[:-1]) - 1, -1)
        return Categories(renumbered[codes], list(itertools.compress(self.levels, used)))


@dataclass(frozen=True)
class Column:
    """A column of numbers, of categories, or of both where numbers have value labels."""

    table: Table
    name: str
    gaps: Rows
    numbers: Numbers | None = None
    categories: Categories | None = None
    error: ColumnError | None = None  # why a formula must say how to use it
    labels: Mapping[float, str] = field(default_factory=dict)  # of the codes not declared
    matched: Mapping[str, float] = field(default_factory=dict)  # the declared codes that it has
    kept: Rows | None = None  # which of the table's rows these are, if not all

    @property
    def source_rows(self) -> NDArray[np.int64]:
        return self.table.source_rows if self.kept is None else self.table.source_rows[self.kept]

    def place(self, where: Rows | np.intp | int | None = None) -> str:
        """The start of a message about the column, or about one or more of its rows."""
        rows = () if where is None else np.atleast_1d(self.source_rows[where])
        return self.table.place(self.name, rows)

    def take(self, rows: Rows) -> "Column":
        """These rows of a whole column."""
        if rows.all():
            return self
        numbers = None if self.numbers is None else self.numbers[rows]
        categories = self.categories and self.categories.take(rows)
        gaps = self.gaps[rows]
        return replace(self, gaps=gaps, numbers=numbers, categories=categories, kept=rows)

    def groups(self) -> Categories:
        """Its categories, or else one for each number."""
        return self.categories or Categories.of_numbers(np.asarray(self.numbers))


def among_levels(column: Column, found: Categories) -> ColumnError | None:
    """Categories that single people out, or that are spelt twice."""
    levels, people = found.levels, len(found.codes)
    if len(levels) == people > 2 or len(levels) > max(checks.FEW_LEVELS, people / 2):
        prose = np.mean([level.count(" ") for level in levels[:1000]]) > 1.5
        reason = "free text" if prose else "an identifier"
        return ColumnError(
            reason,
            f"{column.place(0)}: {shown(levels[found.codes[0]])} is one of {len(levels):,} "
            f"different values among {people:,} people, so the column looks like {reason}, not "
            "categories. Leave it out, or group its values.",
        )
    return spelt_twice(column, found)


def spelt_twice(column: Column, found: Categories) -> ColumnError | None:
    """Two categories that differ only in how they are typed."""
    seen: dict[str, int] = {}
    for code, level in enumerate(found.levels):
        if (first := seen.setdefault(level_key(level), code)) != code:
            other, there = found.levels[first], column.source_rows[found.codes == first][:1]
            how = "letter case" if folded(level) == folded(other) else "how it is typed"
            return ColumnError(
                f"{shown(level)} and {shown(other)} are one category",
                f"{column.place((found.codes == code).argmax())}: {shown(level)} differs only in "
                f"{how} from {shown(other)} on {column.table.lines(there)}. Spell them alike, or "
                f"in a formula write lower({quote(column.name)}) to merge them.",
            )
    return None


def read_column(table: Table, position: int, keys: TableKeys) -> Column:
    """Interpret a column. Nothing is refused here: that depends on how it is used."""
    cells, codes = table.cells[position], declared(table, position, keys)
    order: list[str] = []
    if pa.types.is_dictionary(cells.type):
        order = texts_of(cells.unify_dictionaries().chunk(0).dictionary).to_pylist()
        cells = cells.cast(cells.type.value_type)
    kind, numbers = cells.type, None
    if kind == pa.float32() or pa.types.is_decimal(kind):  # as it prints, so that 0.2 is 0.2
        numbers = np.asarray(cells.cast(pa.string()).cast(pa.float64()))
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
        numbers = np.asarray(cells.cast(pa.float64(), safe=False))
    elif not any(folded(code.written) in GAP_WORDS for code in codes):
        numbers = plain_numbers(texts_of(cells), keys.decimal or table.decimal_hint)
        numbers = None if numbers is None or np.isnan(numbers).all() else numbers
    if numbers is None:
        column = _of_texts(table, position, texts_of(cells), codes, keys)
    else:
        column = _of_numbers(table, position, numbers, codes)
    return _in_order(column, order) if order and not _recodes(codes) else column


def _recodes(codes: Sequence[Declared]) -> bool:
    return any(not np.isnan(code.meaning) for code in codes)


def _obeying(
    codes: Sequence[Declared], numbers: Numbers, words: Sequence[str] = ()
) -> tuple[Numbers, Rows, dict[str, float]]:
    """The numbers with what is declared put in, where that was done, and the codes that matched."""
    result, changed, matched = numbers.copy(), np.zeros(len(numbers), bool), {}
    spelt = pa.array(map(code_key, words), pa.string())
    for code in codes:
        with np.errstate(over="ignore"):  # single precision holds 99999999 as 1e8
            hit = np.isin(numbers, [*code.numbers, float(str(np.float32(code.numbers[0])))])
        if words:
            hit |= np.asarray(pc.is_in(spelt, pa.array(code.words, pa.string())), bool)
        elif not code.written:
            hit |= np.isnan(numbers)
        result[hit], changed = code.meaning, changed | hit
        if hit.any() or code.is_in_codebook:
            matched[code.written] = code.meaning
    exact = {code.written: code.meaning for code in codes}  # "má" and "ma" may both be declared
    for i in np.flatnonzero(changed).tolist() if words else ():
        result[i] = exact.get(words[i], result[i])
    return result, changed, matched


def _of_numbers(table: Table, position: int, numbers: Numbers, codes: Sequence[Declared]) -> Column:
    name, (numbers, _, matched) = table.columns[position], _obeying(codes, numbers)
    column = Column(table, name, np.isnan(numbers), numbers, matched=matched)
    explained = {number for code in codes for number in (*code.numbers, code.meaning)}
    labels = {
        code: label
        for code, label in table.value_labels.get(position, {}).items()
        if isinstance(code, float) and code not in explained and label
    }
    if not np.isin(numbers, list(labels)).any():
        return replace(column, error=checks.among_numbers(table, name, numbers[~column.gaps]))
    positions, distinct = pd.factorize(numbers, sort=True)
    values = distinct.tolist()
    levels = [labels.get(value) or number_text(value) for value in values]
    if len(set(levels)) < len(levels):
        levels = [f"{number_text(v)} {label}" for v, label in zip(values, levels, strict=True)]
    column = replace(column, categories=Categories(positions, levels), labels=labels)
    if set(values) <= set(labels):
        return column
    value = next(value for value in values if value in labels)
    error = ColumnError(
        "only some of its values have labels",
        f"{column.place((numbers == value).argmax())}: {number_text(value)} has "
        f"the label {shown(labels[value])}, but other values have none. If it means no answer, add "
        f"it to missing_codes. Otherwise write I({quote(name)}) for numbers or C({quote(name)}) "
        "for categories.",
    )
    return replace(column, error=error)


def _of_texts(
    table: Table, position: int, cells: pa.ChunkedArray, codes: Sequence[Declared], keys: TableKeys
) -> Column:
    """Judge each distinct text once, then spread the verdicts over the rows."""
    name, hint = table.columns[position], table.decimal_hint
    encoded = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).combine_chunks()
    encoded = encoded.dictionary_encode()
    texts, of_row = encoded.dictionary, np.asarray(encoded.indices)

    def among(words: Sequence[str]) -> Rows:
        return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(words, texts.type)), bool)

    words = texts.to_pylist() if codes else ()
    _, spelt, _ = _obeying(codes, np.full(len(texts), np.nan), words)
    reading = read_numbers(pc.if_else(spelt, "", texts), keys.decimal, hint)
    values, given, matched = _obeying(codes, reading.values, words)
    absent = np.where(given, np.isnan(values), among(NO_VALUE))
    # Beside recoded words "None" may be a step of the scale, so it is a gap only if declared one.
    gap_like = absent if _recodes(codes) else absent | among(GAP_WORDS)
    is_number = (reading.is_number | given) & ~absent
    is_word = ~is_number & ~gap_like
    if not is_number.any() and is_word.any() and among(["true", "false"])[is_word].all():
        values, is_number, is_word = np.where(is_word, among(["true"]), np.nan), is_word, is_number
    if is_number.any() and not is_word.any() and reading.unclear is None:
        return replace(_of_numbers(table, position, values[of_row], ()), matched=matched)

    counts = np.bincount(of_row, minlength=len(texts))
    mostly_numbers = _recodes(codes) or (
        is_number.any()
        and (counts[is_number].sum() >= counts[is_word].sum() or is_number.sum() > is_word.sum())
    )
    error = None
    if mostly_numbers and is_word.any():
        error = checks.stray_word(table, name, cells, np.flatnonzero(is_word[of_row]), keys)
    elif mostly_numbers and reading.unclear:
        text, why = reading.unclear
        where = table.place(name, table.source_rows[of_row == text][:1])
        message = f"{where}: {shown(texts[text].as_py())} {why}"
        error = ColumnError("its numbers are unclear; set decimal, or use C()", message, *_DECIMALS)
    elif is_word.any():
        first = table.source_rows[is_word[of_row].argmax()]
        error = checks.among_words(table, name, texts.filter(is_word), first)
    distinct = _categories(texts, gap_like if error else absent)
    categories = Categories(distinct.codes[of_row], distinct.levels)
    return Column(table, name, categories.codes < 0, None, categories, error, matched=matched)


def _categories(texts: pa.Array, gaps: Rows) -> Categories:
    """The level of each distinct text, in alphabetical order; -1 for a gap."""
    untidy = pa.array(matches(texts, r"[^ -~]|  "))
    tidied = pa.array(map(tidy, texts.filter(untidy).to_pylist()), texts.type)
    labels = pc.replace_with_mask(texts, untidy, tidied)
    levels = labels.filter(pc.and_(pa.array(~gaps), pc.not_equal(labels, ""))).unique().sort()
    codes = np.asarray(pc.index_in(labels, levels).fill_null(-1), np.intp)
    return Categories(np.where(gaps, -1, codes), levels.to_pylist())


def _in_order(column: Column, order: Sequence[str]) -> Column:
    """A column that was saved as categorical is one, with its levels in the saved order."""
    found = column.groups()
    rank = {tidy(level): position for position, level in enumerate(order)}
    ranked = sorted(range(len(found.levels)), key=lambda i: rank.get(found.levels[i], len(rank)))
    codes = np.append(np.argsort(ranked), -1)[found.codes]
    categories = Categories(codes, [found.levels[i] for i in ranked])
    return replace(column, categories=categories, error=None)
