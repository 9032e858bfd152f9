"""The columns that a user has picked as a formula, and what stands against each of the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisegame._common import InputError
from noisegame._tables.column import Column, among_levels, read_column
from noisegame._tables.column_checks import named_as_identifier
from noisegame._tables.expressions import numbers_of
from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys
from noisegame._tables.table import Table
from noisegame._tables.yes_no import is_yes_no, not_yes_no, says_yes_or_no, with_truths

MOST_LISTED = 1000


@dataclass(frozen=True)
class Selection:
    """An answer and its features."""

    terms: dict[str, str]  # by column, with the answer first
    yes_no: bool

    @property
    def formula(self) -> str:
        answer, *features = self.terms.values()
        return f"{answer} ~ {' + '.join(features) or '1'}"

    def data_section(self, file: str, keys: TableKeys) -> dict[str, Any]:
        """The keys under [data] that make this selection from the file."""
        stated = keys.model_dump(include=set(TableKeys.model_fields), exclude_defaults=True)
        answer_type = {"answer_type": "yes_no"} if self.yes_no else {}
        return {"file": file, "formula": self.formula, **answer_type, **stated}


def take_features(table: Table, answer: str, names: Iterable[str], keys: TableKeys) -> Selection:
    """Take the columns that a user has picked. Whether they make a model is found on loading it."""
    target = _answer(table, table.find(answer), keys)
    # A rating with labels on some of its steps can be an answer only as numbers.
    terms = {target.name: f"I({quote(target.name)})" if target.error else quote(target.name)}
    for name in (table.columns[table.find(name)] for name in names):
        terms.setdefault(name, quote(name))
    return Selection(terms, is_yes_no(target.numbers))


def objections(table: Table, keys: TableKeys) -> dict[str, str]:
    """Why each column is no feature by its bare name. The reason is empty if it can be one."""
    return {column.name: _objection(column) for column in _named_columns(table, keys)}


def answer_columns(table: Table, keys: TableKeys) -> list[str]:
    """The columns that can be the answer: numbers, or yes and no, that are no identifier."""
    return [
        column.name
        for column in map(with_truths, _named_columns(table, keys))
        if column.numbers is not None and (column.labels or not _objection(column))
    ]


def _answer(table: Table, position: int, keys: TableKeys) -> Column:
    if fault := table.faults.get(position):
        raise fault
    column = with_truths(read_column(table, position, keys))
    if column.numbers is None and says_yes_or_no(column):
        raise not_yes_no(column)
    if not column.gaps.all():
        values = numbers_of(column.take(~column.gaps))
        if column.error and not column.labels:
            raise column.error
        if values.min() < values.max():
            return column
    raise InputError(
        f"{table.place(column.name)} does not vary, so there is nothing to explain. Choose another "
        "answer."
    )


def _named_columns(table: Table, keys: TableKeys) -> Iterator[Column]:
    for position, name in enumerate(table.columns[:MOST_LISTED]):
        if name:
            yield read_column(table, position, keys)


def _objection(column: Column) -> str:
    table = column.table
    if table.columns.count(column.name) > 1:
        return "several columns have this name"
    if error := table.faults.get(table.columns.index(column.name)) or column.error:
        return error.reason
    if column.gaps.all():
        return "empty"
    given = column.take(~column.gaps)
    if given.categories is None:
        numbers = np.asarray(given.numbers)
        if numbers.min() == numbers.max():
            return "constant"
        if len(table) >= 10 and np.array_equal(numbers, np.arange(len(table)) + 1):
            return "an identifier: it numbers the rows"
        hint = f"named like a code, not a quantity; if it marks groups, use C({quote(column.name)})"
        return hint if named_as_identifier(column.name) else ""
    if len(given.categories.levels) == 1:
        box = 'one value or a gap; if it is a box to tick, recode it as 1 and "" as 0'
        return box if column.gaps.any() else "constant"
    error = among_levels(given, given.categories)
    return error.reason if error else ""
