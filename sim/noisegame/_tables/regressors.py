"""A fitted formula's features, for new people or with one variable changed."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial import Chebyshev

from noisegame._common import InputError
from noisegame._tables.column import Categories, Column, read_column
from noisegame._tables.expressions import Interpreter, Value
from noisegame._tables.keys import TableKeys
from noisegame._tables.matrix import feature_matrix
from noisegame._tables.messages import choices, shown
from noisegame._tables.table import Numbers, Table

_STEP = 1e-5  # of a variable's size, in the central difference of its features


class Features(NamedTuple):
    """Some of the features, for everyone."""

    values: Numbers
    names: tuple[str, ...]


class Variable(NamedTuple):
    """A number, with its features' derivatives, or categories, with the features at each level."""

    name: str
    slopes: Features | None = None
    levels: Iterator[tuple[str, Features]] | None = None  # the reference comes first


@dataclass(frozen=True)
class _AsFitted(Interpreter):
    """Gives other rows the categories, centres, scales and polynomials of the fitted ones."""

    fitted: Interpreter = field(kw_only=True)

    def _value(self, node: ast.expr) -> Value:
        if column := self.fitted._column(node):  # noqa: SLF001
            return self._categories(node) if column.categories else self._numbers(node)
        return super()._value(node)

    def _categories(self, node: ast.expr) -> Categories:
        found, levels = super()._categories(node), self.fitted._categories(node).levels  # noqa: SLF001
        for level in (level for level in found.levels if level not in levels):
            raise InputError(
                f"Nobody in the fit had {shown(level)} for {self._label(node)}, so nothing can be "
                f"predicted for it. {choices(level, levels[:1000])}"
            )
        return Categories(np.array([*map(levels.index, found.levels)])[found.codes], levels)

    def _basis(self, node: ast.expr, values: Numbers) -> Numbers:
        return self.fitted._numbers(node)  # noqa: SLF001

    def _polynomials(self, inner: ast.expr, degree: int, node: ast.expr) -> Numbers:
        values = self._numbers(inner)
        known = self.fitted._polynomials(inner, degree, node)  # noqa: SLF001
        basis = self._basis(inner, values)
        return np.column_stack([Chebyshev.fit(basis, each, degree)(values) for each in known.T])


@dataclass(frozen=True, eq=False)
class Regressors:
    """The right-hand side of a formula, as it was fitted."""

    fitted: Interpreter
    keys: TableKeys
    people: int

    @property
    def index(self) -> pd.Index:
        """The fitted rows' labels in their DataFrame, or else their places among a file's rows."""
        column = next(iter(self.fitted.columns.values()))
        table, rows = column.table, column.source_rows
        if table.index is None:
            return pd.Index(np.flatnonzero(np.isin(table.source_rows, rows)))
        return table.index[rows - 1]

    def of(self, table: Table) -> Numbers:
        """Return the features of another table's rows, with NaN for a row that has a gap."""
        formula = self.fitted.formula
        columns = {
            i: read_column(table, table.find(self.fitted.columns[i].name), self.keys)
            for i in self._factors_by_column
        }
        whole = ~np.logical_or.reduce(
            [np.zeros(len(table), bool), *(c.gaps for c in columns.values())]
        )
        if not whole.any():
            raise InputError(f"{table.name} has no row with a value for every feature.")
        interpreter = self._on({i: column.take(whole) for i, column in columns.items()})
        found = feature_matrix(formula, interpreter.value, int(whole.sum()))[0]
        features = np.full((len(table), found.shape[1]), np.nan)
        features[whole] = found
        return features

    def variables(self) -> Iterator[Variable]:
        """Yield those that can be changed alone, and on which the features depend in one way."""
        formula, by_column = self.fitted.formula, self._factors_by_column
        for factor, value in self._values.items():
            alone = all(by_column[i] == [factor] for i in formula.columns_in(factor))
            if alone and self._discrete[factor]:
                yield Variable(formula.label(factor), levels=self._at_levels(factor, value))
        for position, factors in by_column.items():
            nodes = (node for factor in factors for node in ast.walk(formula.tree(factor)))
            jumps = any(isinstance(node, ast.Compare) for node in nodes)
            if not jumps and not any(map(self._discrete.get, factors)):
                with suppress(InputError):  # as for sqrt(x) at 0, there may be no derivative
                    slopes = self._slopes(position, factors)
                    yield Variable(self.fitted.columns[position].name, slopes)

    def _at_levels(self, factor: str, value: Value) -> Iterator[tuple[str, Features]]:
        for code, level in enumerate(value.levels if isinstance(value, Categories) else "01"):
            same = np.broadcast_to(code, self.people)
            fixed = replace(value, codes=same) if isinstance(value, Categories) else 1.0 * same
            yield level, self._with({factor: fixed})

    def _slopes(self, position: int, factors: list[str]) -> Features:
        column = self.fitted.columns[position]
        numbers = np.asarray(column.numbers)
        step = _STEP * np.abs(numbers).clip(max=numbers.std() or 1.0)
        step[step == 0] = step.max()
        above, below = numbers + step, numbers - step

        def at(moved: Numbers) -> Features:
            changed = self._on({**self.fitted.columns, position: replace(column, numbers=moved)})
            return self._with({factor: changed.value(factor) for factor in factors})

        high, names = at(above)
        return Features((high - at(below).values) / (above - below)[:, None], names)

    def _with(self, changed: Mapping[str, Value]) -> Features:
        values = self._values | dict(changed)
        formula = self.fitted.formula
        return Features(*feature_matrix(formula, values.__getitem__, self.people, changed.keys()))

    def _on(self, columns: Mapping[int, Column]) -> Interpreter:
        return _AsFitted(self.fitted.formula, columns, fitted=self.fitted)

    @cached_property
    def _values(self) -> dict[str, Value]:
        return {factor: self.fitted.value(factor) for factor in self.fitted.formula.factors}

    @cached_property
    def _discrete(self) -> dict[str, bool]:
        return {
            factor: isinstance(value, Categories) or bool(np.all((value == 0) | (value == 1)))
            for factor, value in self._values.items()
        }

    @cached_property
    def _factors_by_column(self) -> dict[int, list[str]]:
        formula = self.fitted.formula
        used = dict.fromkeys(i for factor in formula.factors for i in formula.columns_in(factor))
        return {i: [f for f in formula.factors if i in formula.columns_in(f)] for i in used}
