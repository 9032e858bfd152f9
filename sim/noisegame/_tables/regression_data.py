"""From a table and a formula to aligned arrays: one row a person, in every one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._common import MAX_COEFFICIENTS, InputError, check_size
from noisegame._tables.column import Column, read_column
from noisegame._tables.data_warnings import data_warnings
from noisegame._tables.expressions import Interpreter, Numbers, numbers_of
from noisegame._tables.formula import parse_formula
from noisegame._tables.keys import TableKeys, check_names
from noisegame._tables.matrix import feature_matrix
from noisegame._tables.messages import listed, number_text, shown
from noisegame._tables.stray_rows import refuse_extra_headers, refuse_summary
from noisegame._tables.table import Table


@dataclass(frozen=True, eq=False)
class ModelData:
    """A regression's arrays. `source_rows` gives each person's line in the file."""

    features: Numbers
    coefficient_names: tuple[str, ...]
    answers: Numbers
    answer_name: str
    extra: dict[str, Numbers]
    source_rows: NDArray[np.int64]
    rows_dropped: int
    caveats: tuple[str, ...]  # values that were used, though they look wrong


def model_data(
    table: Table, formula: str, keys: TableKeys, *, extra_columns: Sequence[str] = ()
) -> ModelData:
    """Apply a formula. `extra_columns` are numeric columns that must keep the same rows."""
    table = table.without(keys.skip_rows)  # a DataFrame comes whole
    parsed = parse_formula(formula, table)
    if len(parsed.terms) > MAX_COEFFICIENTS:
        raise parsed.error(
            f"it has {len(parsed.terms):,} terms, and the limit is {MAX_COEFFICIENTS} "
            "coefficients. Use fewer."
        )
    factors = dict.fromkeys(factor for term in parsed.terms for factor in term)
    check_size(len(table), max(len(parsed.terms), min(len(factors), MAX_COEFFICIENTS)))
    extra = {name: table.find(name) for name in extra_columns}
    used = [i for factor in (parsed.answer, *factors) for i in parsed.columns_in(factor)]
    # An error explains more than the gaps that come with it.
    bare = [parsed.columns[f] for f in (parsed.answer, *factors) if f in parsed.columns]
    columns, rows = _complete_rows(table, [*used, *extra.values()], [*bare, *extra.values()], keys)
    interpreter = Interpreter(parsed, table, columns, rows)
    answers = interpreter.answer()
    features, names = feature_matrix(parsed, interpreter.feature, len(rows))
    caveats = data_warnings(table, columns, rows, keys, answer=parsed.columns.get(parsed.answer))
    return ModelData(
        features=features,
        coefficient_names=names,
        answers=np.array(answers),
        answer_name=parsed.label(parsed.answer),
        extra={name: numbers_of(columns[i], table, rows) for name, i in extra.items()},
        source_rows=rows,
        rows_dropped=len(table) - len(rows),
        caveats=caveats,
    )


def numeric_column(
    table: Table, column: str, keys: TableKeys
) -> tuple[Numbers, NDArray[np.int64], int]:
    """One column of numbers, each one's source row, and how many rows were dropped."""
    position = table.find(column)
    columns, rows = _complete_rows(table, [position], [position], keys)
    data_warnings(table, columns, rows, keys)
    return numbers_of(columns[position], table, rows), rows, len(table) - len(rows)


def _complete_rows(
    table: Table, positions: Sequence[int], bare: Sequence[int], keys: TableKeys
) -> tuple[dict[int, Column], NDArray[np.int64]]:
    """The columns without the rows that have a gap in any of them, and those rows' lines."""
    check_names(table, keys)
    refuse_extra_headers(table, keys, positions[0])
    refuse_summary(table, keys)
    columns = {i: read_column(table, i, keys) for i in dict.fromkeys(positions)}
    for column in (columns[i] for i in bare):
        if column.error and column.numbers is None:
            raise column.error
    for column in columns.values():
        if column.gaps.all():
            raise InputError(f"{table.place(column.name)} has no values. Use another column.")
    complete = ~np.logical_or.reduce([column.gaps for column in columns.values()])
    if not complete.all():
        if keys.missing == "stop":
            raise _gaps_error(table, columns, ~complete)
        if not complete.any():
            gappy = [shown(column.name) for column in columns.values() if column.gaps.any()]
            raise InputError(
                f"{table.name}: every row lacks a value in one of {listed(gappy)}, so nobody is "
                "left. Use fewer of these columns."
            )
        columns = {i: column.take(complete) for i, column in columns.items()}
    return columns, table.source_rows[complete]


def _gaps_error(table: Table, columns: Mapping[int, Column], gaps: NDArray[np.bool_]) -> InputError:
    causes = []
    gappy = [(int(c.gaps.argmax()), i, c.name) for i, c in columns.items() if c.gaps.any()]
    for row, position, name in sorted(gappy)[:4]:
        cell = table.cells[position][row].as_py()
        text = number_text(cell) if isinstance(cell, float) else str(cell).strip()
        what = (
            "the value is missing" if cell is None or not text else f"{shown(text)} means no value"
        )
        causes.append(f"column {shown(name)}, {table.lines([table.source_rows[row]])}: {what}")
    count = int(gaps.sum())
    extent = f" {count:,} rows have gaps: {table.lines(table.source_rows[gaps])}." * (count > 1)
    return InputError(
        f'{table.name}, {"; ".join(causes)}.{extent} Set missing = "drop" to leave such rows out.'
    )
