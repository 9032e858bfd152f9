"""Lay out the features: count and name the coefficients first, then fill one array."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Set

import numpy as np

from noisegame._common import MAX_COEFFICIENTS, check_size
from noisegame._tables.column import Categories
from noisegame._tables.expressions import Value
from noisegame._tables.formula import Formula
from noisegame._tables.messages import shown
from noisegame._tables.table import Numbers
from noisegame._tables.terms import Term

# A block of coefficients: factors multiplied together, each with or without its first level.
Block = dict[str, bool]
_ROWS_AT_ONCE = 8192  # so that the rows being filled stay in the cache


def feature_matrix(
    formula: Formula, evaluate: Callable[[str], Value], people: int, only: Set[str] | None = None
) -> tuple[Numbers, tuple[str, ...]]:
    """The (people, coefficients) features and the coefficients' names, in the formula's order.

    With `only`, just those of the terms that have one of these factors.
    """
    values: dict[str, Value] = {}
    spanned: dict[frozenset[str], int] = {}
    blocks = {}
    for term in sorted(formula.terms, key=len):
        values |= {factor: evaluate(factor) for factor in term if factor not in values}
        blocks[term] = _merged(_new_blocks(formula, term, values, spanned))
    check_size(people, sum(spanned.values()))
    # The first factor's levels change fastest, as in R, patsy and formulaic.
    columns = [
        parts[::-1]
        for term in formula.terms
        if only is None or not only.isdisjoint(term)
        for block in blocks[term]
        for parts in itertools.product(
            *(_parts(formula, values, *each) for each in reversed(block.items()))
        )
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


def _new_blocks(
    formula: Formula, term: Term, values: Mapping[str, Value], spanned: dict[frozenset[str], int]
) -> list[Block]:
    """What a term adds to the coefficients that `spanned` counts. Refuse them past the limit.

    A term spans its numeric factors times the contrasts of each subset of its categorical ones.
    """
    own, blocks = math.prod(_width(values[factor], reduced=False) for factor in term), []
    ways = [(f, None) if isinstance(values[f], Categories) else (f,) for f in term]
    for way in itertools.product(*ways) if own <= MAX_COEFFICIENTS else ():
        block = {factor: isinstance(values[factor], Categories) for factor in way if factor}
        if frozenset(block) not in spanned:
            spanned[frozenset(block)] = math.prod(_width(values[f], reduced=True) for f in block)
            blocks.append(block)
    if (count := max(own, sum(spanned.values()))) > MAX_COEFFICIENTS:
        raise formula.error(
            f"with {shown(':'.join(map(formula.label, term)))} it makes at least {count:,} "
            f"coefficients, and the limit is {MAX_COEFFICIENTS}. Use fewer terms, or group the "
            "categories."
        )
    return blocks


def _merged(blocks: list[Block]) -> list[Block]:
    """A block with a factor's contrasts, and the same without them, are one with every level."""
    merged: list[Block] = []
    for block in sorted(blocks, key=len):
        for other in (each for each in merged if len(each) + 1 == len(block)):
            (factor, reduced), *more = block.items() - other.items()
            if reduced and not more:
                merged.remove(other)
                merged = _merged([*merged, block | {factor: False}])
                break
        else:
            merged.append(block)
    return merged


def _parts(
    formula: Formula, values: Mapping[str, Value], factor: str, reduced: bool
) -> Iterator[tuple[str, np.ndarray, int | None]]:
    """Each column of a factor: its name, its array, and the level that it marks, if any."""
    value, label = values[factor], formula.label(factor)
    if isinstance(value, Categories):
        for code in range(reduced, len(value.levels)):
            yield f"{label}[{'T.' if reduced else ''}{value.levels[code]}]", value.codes, code
    elif value.ndim == 1:
        yield label, value, None
    else:
        for degree, polynomial in enumerate(value.T, 1):
            yield f"{label}[{degree}]", polynomial, None
