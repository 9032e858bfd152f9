"""Lay out the features: count and name the coefficients first, then fill one array."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import formulaic
import numpy as np
import pandas as pd

from noisegame._common import MAX_COEFFICIENTS, check_size
from noisegame._tables.column import Categories
from noisegame._tables.expressions import Numbers, Value
from noisegame._tables.formula import Formula
from noisegame._tables.messages import shown

# A block of coefficients: factors multiplied together, each with or without its first level.
Block = Sequence[tuple[str, bool]]
_ROWS_AT_ONCE = 8192  # so that the rows being filled stay in the cache


def feature_matrix(
    formula: Formula, evaluate: Callable[[str], Value], people: int
) -> tuple[Numbers, tuple[str, ...]]:
    """The (people, coefficients) features and the coefficients' names, in the formula's order."""
    values: dict[str, Value] = {}
    spanned: dict[frozenset[str], int] = {}
    for term in formula.terms:
        for factor in term:
            if factor not in values:
                values[factor] = evaluate(factor)
        _count(formula, term, values, spanned)
    check_size(people, sum(spanned.values()))
    blocks = _blocks(formula, values)
    # The first factor's levels change fastest, as in R, patsy and formulaic.
    columns = [
        parts[::-1]
        for block in blocks
        for parts in itertools.product(*(_parts(formula, values, *f) for f in reversed(block)))
    ]
    names = tuple(":".join(name for name, _, _ in parts) or "Intercept" for parts in columns)
    if len(set(names)) < len(names):
        raise formula.error("two coefficients would have the same name. Rename a column.")
    features = np.empty((people, len(columns)))
    for start in range(0, people, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block = np.ones(features[rows].shape[::-1])
        with np.errstate(over="ignore", invalid="ignore"):
            for product, parts in zip(block, columns, strict=True):
                for _, array, level in parts:
                    product *= array[rows] if level is None else array[rows] == level
        if not np.isfinite(block).all():
            raise formula.error("an interaction is infinite. Rescale its columns with scale().")
        features[rows] = block.T
    return features, names


def _width(value: Value, reduced: bool) -> int:
    if isinstance(value, Categories):
        return len(value.levels) - reduced
    return 1 if value.ndim == 1 else value.shape[1]


def _count(
    formula: Formula,
    term: Sequence[str],
    values: Mapping[str, Value],
    spanned: dict[frozenset[str], int],
) -> None:
    """Add a term's coefficients to `spanned`, and refuse them past the limit.

    A term spans its numeric factors times the contrasts of each subset of its categorical ones.
    """
    own = math.prod(_width(values[factor], reduced=False) for factor in term)
    if own <= MAX_COEFFICIENTS:
        ways = [(f, None) if isinstance(values[f], Categories) else (f,) for f in term]
        for way in itertools.product(*ways):
            subset = frozenset(filter(None, way))
            spanned[subset] = math.prod(_width(values[factor], reduced=True) for factor in subset)
    if (count := max(own, sum(spanned.values()))) > MAX_COEFFICIENTS:
        raise formula.error(
            f"with {shown(':'.join(map(formula.label, term)))} it makes at least {count:,} "
            f"coefficients, and the limit is {MAX_COEFFICIENTS}. Use fewer terms, or group the "
            "categories."
        )


def _blocks(formula: Formula, values: Mapping[str, Value]) -> list[Block]:
    """Which factors lose their reference level, so that no coefficient repeats the others.

    That depends only on which factors are categorical, so formulaic decides it on two made-up rows.
    """
    stand_ins = {factor: f"x{i}" for i, factor in enumerate(values)}
    factor_of = {stand_in: factor for factor, stand_in in stand_ins.items()}
    miniature = pd.DataFrame(
        {
            stand_ins[factor]: pd.Categorical([0, 1]) if isinstance(value, Categories) else 1.0
            for factor, value in values.items()
        },
        index=range(2),
    )
    spelt = [":".join(stand_ins[factor] for factor in term) or "1" for term in formula.terms]
    spec = formulaic.Formula(spelt).get_model_matrix(miniature, context={}).model_spec
    by_term = {str(entry.term): entry.scoped_terms for entry in spec.structure}
    return [
        [(factor_of[each.factor.expr], each.reduced) for each in scoped.factors]
        for term in spelt
        for scoped in by_term[term]
    ]


def _parts(
    formula: Formula, values: Mapping[str, Value], factor: str, reduced: bool
) -> Iterator[tuple[str, np.ndarray, int | None]]:
    """Each column of a factor: its name, its array, and the level that it marks, if any."""
    value, label = values[factor], formula.label(factor)
    if isinstance(value, Categories):
        for code in range(reduced, len(value.levels)):
            yield f"{label}[{'T.' * reduced}{value.levels[code]}]", value.codes, code
    elif value.ndim == 1:
        yield label, value, None
    else:
        for degree, polynomial in enumerate(value.T, 1):
            yield f"{label}[{degree}]", polynomial, None
