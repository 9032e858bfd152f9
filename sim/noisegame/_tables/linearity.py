"""Whether a formula's answer is a linear function of its columns, as a noisy report's must be."""

import ast
from collections.abc import Mapping

import numpy as np

from noisegame._tables.column import Column
from noisegame._tables.formula import Formula
from noisegame._tables.table import Numbers


def answer_stretch(
    formula: Formula, columns: Mapping[int, Column], answers: Numbers
) -> float | None:
    """The units of the answer in one of its column, or None if it is not linear.

    Any recoding of two values is linear. An answer made of several columns has its own units.
    """
    if formula.answer in formula.columns:
        return 1.0
    first, *others = columns.values()
    if not _is_linear(formula, formula.tree(formula.answer)):
        return None if others or len(first.groups().levels) > 2 else 1.0
    if others or first.numbers is None or not (span := np.ptp(first.numbers)):
        return 1.0
    return float(np.ptp(answers) / span)


def _is_linear(formula: Formula, node: ast.expr) -> bool:
    def constant(part: ast.expr) -> bool:
        return not formula.columns_in(ast.unparse(part))

    match node:
        case ast.UnaryOp(operand=inner) | ast.Call(ast.Name("I" | "center"), [inner], []):
            return _is_linear(formula, inner)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_linear(formula, left) and _is_linear(formula, right)
        case ast.BinOp(left, ast.Mult() | ast.Div(), right) if constant(right):
            return _is_linear(formula, left)
        case ast.BinOp(left, ast.Mult(), right) if constant(left):
            return _is_linear(formula, right)
    return isinstance(node, ast.Name) or constant(node)
