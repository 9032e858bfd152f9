"""Interpret a formula's factors. Only what is listed here exists: nothing is handed to Python."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from noisegame._common import MAX_COEFFICIENTS, InputError, check_size
from noisegame._tables import column_checks
from noisegame._tables.column import Categories, Column, among_levels
from noisegame._tables.formula import Formula
from noisegame._tables.messages import TableError, choices, listed, number_text, shown, tidy
from noisegame._tables.table import Numbers

Value = Numbers | Categories  # numbers are (people,), or (people, degree) from poly

MAX_DEGREE = 20

_TRANSFORMS: dict[str, Callable[[Numbers], Numbers]] = {
    "I": lambda x: x,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
# These also take the values of the rows that are fitted.
_STANDARDISERS: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "center": lambda x, basis: x - basis.mean(),
    "scale": lambda x, basis: (x - basis.mean()) / basis.std(ddof=min(len(basis) - 1, 1)),
}
FUNCTIONS = (*sorted(_TRANSFORMS | _STANDARDISERS), "C", "lower", "poly")
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def numbers_of(column: Column) -> Numbers:
    """A column where only numbers will do."""
    if column.numbers is None:
        found = column.groups()
        words = listed([shown(each) for each in found.levels[:8]], len(found.levels))
        raise column.error or TableError(
            f"{column.place(0)}: {shown(found.levels[found.codes[0]])} is not a number, and "
            f"numbers are needed here. Choose another column, or give each of its words ({words}) "
            f"a number, as in {column_checks.recode_cure(column.name, found.levels)}.",
        )
    if (infinite := np.isinf(column.numbers)).any():
        raise InputError(
            f"{column.place(infinite)}: the value is infinite. Correct it, or set missing_codes = "
            '["inf", "-inf"] and missing = "drop".'
        )
    return column.numbers


@dataclass(frozen=True)
class Interpreter:
    """Gives the factors of a formula their values, on the rows that are kept."""

    formula: Formula
    columns: Mapping[int, Column]  # all of the same rows
    grouped: set[int] = field(default_factory=set)  # the columns that have served as categories

    @property
    def _rows(self) -> Column:
        return next(iter(self.columns.values()))

    def answer(self) -> Numbers:
        """What comes before the ~."""
        return self._numbers(self.formula.tree(self.formula.answer))

    def value(self, factor: str) -> Value:
        """A factor after the ~."""
        return self._value(self.formula.tree(factor))

    def feature(self, factor: str) -> Value:
        """Its value, if it can serve in a fit."""
        value = self.value(factor)
        if isinstance(value, Categories):
            position = self.formula.columns_in(factor)[0]
            self.grouped.add(position)
            if len(value.levels) == 1:
                raise InputError(
                    f"{self.columns[position].place()}: everybody has {shown(value.levels[0])}, so "
                    "it explains nothing. Remove it from the formula."
                )
            if error := among_levels(self.columns[position], value):
                raise error
        return value

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name() if column := self._column(node):
                if column.error:
                    raise column.error
                return column.categories or self._numbers(node)
            case ast.Call(ast.Name("C"), [inner], []):
                return self._categories(inner)
            case ast.Call(ast.Name("C"), [inner, level], []) | ast.Call(
                ast.Name("C"), [inner], [ast.keyword("reference", level)]
            ):
                return self._with_reference(self._categories(inner), level, node)
            case ast.Call(ast.Name("lower"), [inner], []):
                return self._categories(inner).lowered()
            case ast.Call(ast.Name("poly"), [inner, ast.Constant(int(degree))], []) | ast.Call(
                ast.Name("poly"), [inner], [ast.keyword("degree", ast.Constant(int(degree)))]
            ):
                return self._polynomials(inner, degree, node)
        return self._numbers(node)

    def _column(self, node: ast.expr) -> Column | None:
        if isinstance(node, ast.Name) and node.id in self.formula.columns:
            return self.columns[self.formula.columns[node.id]]
        return None

    def _categories(self, node: ast.expr) -> Categories:
        column = self._column(node)
        value = (column.categories or self._numbers(node)) if column else self._value(node)
        if isinstance(value, Categories):
            return value
        if value.ndim > 1:
            raise self._not_allowed(node)
        if (count := len(pd.unique(value))) > MAX_COEFFICIENTS:
            raise self.formula.error(
                f"{self._label(node)} has {count:,} different values, and the limit is "
                f"{MAX_COEFFICIENTS} coefficients. Use it as a number, or group its values."
            )
        return Categories.of_numbers(value)

    def _level(self, categories: Categories, node: ast.expr, whole: ast.expr) -> int:
        match node:
            case ast.Name(name) if name in self.formula.spellings and not self._column(node):
                level = tidy(self.formula.spellings[name])
            case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
                level = number_text(self._numbers(node)[0])
            case _:
                raise self._not_allowed(whole)
        if level not in categories.levels:
            raise self.formula.error(
                f"in {self._label(whole)}, the column has no value {shown(level)}. "
                + choices(level, categories.levels[:1000])
            )
        return categories.levels.index(level)

    def _with_reference(self, found: Categories, node: ast.expr, whole: ast.expr) -> Categories:
        match node:  # as patsy and formulaic spell it
            case ast.Call(function, [level], []) | ast.Call(
                function, [], [ast.keyword("reference" | "base", level)]
            ) if ast.unparse(function) in ("Treatment", "contr.treatment"):
                node = level
        first = self._level(found, node, whole)
        order = [first, *(code for code in range(len(found.levels)) if code != first)]
        return Categories(np.argsort(order)[found.codes], [found.levels[code] for code in order])

    def _polynomials(self, inner: ast.expr, degree: int, node: ast.expr) -> Numbers:
        values = self._numbers(inner)
        if not 1 <= degree <= MAX_DEGREE or degree >= len(np.unique(values)):
            raise self.formula.error(
                f"the degree in {self._label(node)} must be from 1 to {MAX_DEGREE}, and below the "
                "number of different values."
            )
        check_size(len(values), degree)
        with np.errstate(all="ignore"):  # the three-term recurrence, as in R's poly
            basis = [np.zeros(len(values)), np.full(len(values), len(values) ** -0.5)]
            for _ in range(degree):
                higher = (values - values @ basis[-1] ** 2) * basis[-1]
                higher -= (higher @ basis[-2]) * basis[-2]
                basis.append(higher / np.linalg.norm(higher))
        return self._finite(np.column_stack(basis[2:]), node)

    def _numbers(self, node: ast.expr) -> Numbers:
        if column := self._column(node):
            return numbers_of(column)
        # Checked at every step, or a comparison would turn NaN into a quiet 0.
        with np.errstate(all="ignore"):
            return self._finite(self._arithmetic(node), node)

    def _arithmetic(self, node: ast.expr) -> Numbers:
        match node:
            case ast.Constant(int() | float()):
                # Floats throughout, so 9**9**9 overflows at once.
                return np.broadcast_to(float(ast.unparse(node)), len(self._rows.gaps))
            case ast.UnaryOp(operator, operand) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._numbers(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._numbers(left), self._numbers(right))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [ast.Name(name) as right]) if (
                name not in self.formula.columns
            ):
                found = self._categories(left)
                level = self._level(found, right, node)
                return _COMPARISONS[type(test)](found.codes, level).astype(float)
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _COMPARISONS:
                compare = _COMPARISONS[type(comparison)]
                return compare(self._numbers(left), self._numbers(right)).astype(float)
            case ast.Call(function, [argument], []):
                name = ast.unparse(function).removeprefix("np.")
                if name in _TRANSFORMS:
                    return _TRANSFORMS[name](self._numbers(argument))
                if name in _STANDARDISERS:
                    values = self._numbers(argument)
                    return _STANDARDISERS[name](values, self._basis(argument, values))
        raise self._not_allowed(node)

    def _basis(self, node: ast.expr, values: Numbers) -> Numbers:
        """The values of the rows that are fitted, which here are all."""
        return values

    def _finite(self, values: Numbers, node: ast.expr) -> Numbers:
        bad = ~np.isfinite(values).reshape(len(values), -1).all(axis=1)
        if not bad.any():
            return values
        first = int(bad.argmax())
        used = (self.columns[i] for i in dict.fromkeys(self.formula.columns_in(ast.unparse(node))))
        inputs = [
            f"{shown(column.name)} is {number_text(column.numbers[first])}"
            for column in used
            if column.numbers is not None
        ]
        table = self._rows.table
        raise InputError(
            f"{table.name}, {table.lines(self._rows.source_rows[bad])}: {self._label(node)} is "
            f"{'undefined (NaN)' if np.isnan(values[first]).any() else 'infinite'}"
            f"{' where ' + listed(inputs) if inputs else ''}. Change the formula, or list such "
            'values in missing_codes and set missing = "drop".'
        )

    def _label(self, node: ast.expr) -> str:
        return shown(self.formula.label(ast.unparse(node)))

    def _not_allowed(self, node: ast.expr) -> InputError:
        return self.formula.error(
            f"{self._label(node)} is not allowed. A formula holds column names, arithmetic such "
            f"as I(x**2), and these functions: {', '.join(FUNCTIONS)}. C, lower and poly(x, 2) "
            "cannot be used in arithmetic."
        )
