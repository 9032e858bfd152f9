"""A large game in miniature: a sample of the rows, each standing for those like it."""

from dataclasses import replace

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game.costs.curves import take
from noisegame._game.problem import Problem
from noisegame._game.tolerances import TINY

_ROWS_PER_COEFFICIENT = 500
_LEAST_IMPORTANCE = 1e-30  # so that every row has some chance


def sample_size(problem: Problem) -> int:
    """Return how many rows give the information to about a tenth, or 0 if that is most of them."""
    size = _ROWS_PER_COEFFICIENT * max(problem.coefficients, 4)
    return size if problem.people > 6 * size else 0


def draw(importance: Array, size: int) -> tuple[Indices, Array]:
    """Return a systematic sample by importance, and how many rows each stands for.

    The most important are all taken. Half of the rest are drawn by a low power of the importance,
    which rests on a guess that will change.
    """
    rows, counts = _thinned(importance, 10 * size)
    own = importance[rows]
    least_certain = np.partition(own, -(size // 5))[-(size // 5)]
    clipped = np.clip(own / (least_certain + TINY), _LEAST_IMPORTANCE, 1)
    shares = [(own <= least_certain) * counts * clipped**power for power in (1, 0.25)]
    chances = 0.4 * size * np.sum([share / share.sum() for share in shares], axis=0)
    chances = np.where(own > least_certain, 1, np.minimum(chances, 1))
    passed = np.cumsum(chances)
    drawn = np.searchsorted(passed, np.arange(int(passed[-1])) + 0.5)
    return rows[drawn], counts[drawn] / chances[drawn]


def _thinned(importance: Array, size: int) -> tuple[Indices, Array]:
    """Return the most important rows and about `size` others, with little work for each row."""
    stride = max(len(importance) // size, 1)
    starts = np.arange(0, len(importance) - stride + 1, stride)
    spread = starts + np.random.default_rng(0).integers(stride, size=len(starts))
    threshold = np.quantile(importance[spread], 1 - 0.5 / stride)
    top, rest = np.flatnonzero(importance > threshold), spread[importance[spread] <= threshold]
    return np.concatenate([top, rest]), np.repeat([1.0, stride], [len(top), len(rest)])


def sampled(problem: Problem, rows: Indices, counts: Array) -> Problem:
    """Return the problem among these rows, each counted so many times."""
    roots = np.sqrt(counts)[:, None]
    return replace(
        problem,
        design=replace(problem.design, rows=problem.design.rows[rows] * roots),
        offsets=None if problem.offsets is None else problem.offsets[rows] * roots,
        costs=problem.costs.take(rows).times(counts),
        subsidy=take(problem.subsidy, rows) * counts,
        floor=problem.floor[rows],
        ceiling=problem.ceiling[rows],
    )
