"""Values and rows that are used as they stand, though they look wrong."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from noisegame._common import NoisegameWarning
from noisegame._tables.column import Column
from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys, declared_words
from noisegame._tables.messages import listed, number_text, shown
from noisegame._tables.numbers import matches
from noisegame._tables.table import Table

_NINES = [77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99998, 99999, 999998, 999999]
_CODES = [*_NINES, *(-code for code in (*_NINES, 1, 7, 8, 9))]


def data_warnings(
    table: Table,
    columns: Mapping[int, Column],
    rows: NDArray[np.int64],
    keys: TableKeys,
    *,
    answer: int | None = None,
) -> tuple[str, ...]:
    """Warn about the columns that are used, and return the warnings for a report to repeat."""
    table = replace(table, name=PurePath(table.name).name)  # saved results hold no paths
    caveats = [f"{table.name}, {caveat}" for caveat in table.caveats]
    for position, column in columns.items():
        if column.numbers is not None:
            caveats += _odd_numbers(table, column, column.numbers, rows)
            caveats += _none_for_zero(table, position, column.numbers, keys)
    if answer is not None:
        caveats += _codes_as_answers(table, columns[answer])
    for caveat in caveats:
        warnings.warn(caveat, NoisegameWarning, stacklevel=2)
    return tuple(caveats)


def _odd_numbers(
    table: Table, column: Column, values: NDArray[np.float64], rows: NDArray[np.int64]
) -> Iterator[str]:
    if not column.categories and (codes := _likely_codes(values)):
        yield (
            f"{table.place(column.name, rows[values == codes[0]])}: {codes[0]} is used as "
            "a number, but looks like a code for no answer. If it is, set missing_codes = "
            f'{{ {shown(column.name)} = {codes} }} and missing = "drop".'
        )
    if _ends_in_total(values):
        yield (
            f"{table.place(column.name, rows[-1:])}: the value is the sum of those above it. If "
            "the row holds totals and not a person, remove it or list it in skip_rows."
        )


def _none_for_zero(
    table: Table, position: int, values: NDArray[np.float64], keys: TableKeys
) -> Iterator[str]:
    """Beside counts that start at 1, as in "How many children?", None is likely to be 0."""
    name, cells = table.columns[position], table.cells[position]
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    if not is_text or len(values) == len(table) or values.min() != 1:
        return
    nones = matches(cells.fill_null(""), r"(?i)^\s*none\s*$")
    if nones.any() and "none" not in declared_words(table, position, keys):
        yield (
            f'{table.place(name, table.source_rows[nones])}: "None" is taken as no answer. If it '
            f"means 0, set recode = {{ {shown(name)} = {{ None = 0 }} }}; if not, list it in "
            "missing_codes."
        )


def _codes_as_answers(table: Table, answer: Column) -> Iterator[str]:
    if answer.categories and answer.numbers is not None and answer.name in table.value_labels:
        labels = table.value_labels[answer.name]
        used = [value for value in np.unique(answer.numbers).tolist() if value in labels]
        pairs = listed([f"{number_text(value)} = {shown(labels[value])}" for value in used[::-1]])
        yield (
            f"{table.place(answer.name)}: the answer is the code behind each label ({pairs}). Put "
            f"any that means no answer in missing_codes, and write I({quote(answer.name)}) to "
            "confirm the rest."
        )


def _likely_codes(values: NDArray[np.float64]) -> list[int]:
    """Values such as -99 or 999 that lie apart from all the others."""
    suspect = np.isin(values, _CODES)
    codes, others = np.unique(values[suspect]), values[~suspect]
    if len(others) < 3:
        return []
    low, high = others.min(), others.max()
    far = (np.abs(codes) > 5 * max(high, -low, 10)) & (len(others) > len(values) / 2)
    # A scale such as -1, 0, 1, 2 has no hole below zero.
    below = codes[codes < 0]
    apart = len(below) > 0 and low >= 0 and low - below.max() > 1 and high > max(low, 1)
    return [int(code) for code in codes[far | ((codes < 0) & apart)]]


def _ends_in_total(values: NDArray[np.float64]) -> bool:
    """Whether the last value is the sum of the others, and far too large for that to be chance."""
    others, last = values[:-1], values[-1]
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(
            len(others) > 5
            and abs(last) > 3 * np.abs(others).max()
            and np.isclose(last, others.sum(), rtol=1e-6, atol=0)
        )
