"""Identical people, among whom linear costs leave many equilibria."""

from collections.abc import Iterable

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game.costs.family import CostFamily
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.sampling import sampled
from noisegame._game.tolerances import GOOD_GAP

_INDIFFERENT = 1e-7  # the share by which a gain may miss a slope that it equals
_LOOKED_AT = 2000  # rows, to see whether kinds are few


def share_ties(profile: Profile) -> Profile:
    """Give their mean precision to indifferent people who have the same features and bounds.

    That changes neither the information nor the potential. A method's own split is an accident,
    and who opts out, robust errors and the best estimator would all follow it.
    """
    problem, precisions = profile.problem, profile.precisions
    if problem.offsets is not None or not np.any(problem.nearly_linear):
        return profile
    with np.errstate(all="ignore"):
        tied = np.flatnonzero(np.abs(profile.kkt_residual) < _INDIFFERENT)
        tied = tied[problem.floor[tied] < problem.ceiling[tied]]
        tied = tied[problem.costs.take(tied).curvature(precisions[tied]) == np.zeros(len(tied))]
    features = problem.population.design.features
    columns = *features.T, problem.floor, problem.ceiling
    if len(tied) < 2 or (kinds := _kinds(columns, tied, len(tied) - 1)) is None:
        return profile
    counts = np.broadcast_to(problem.population.counts, len(features))[tied]
    means = np.bincount(kinds, counts * precisions[tied]) / np.bincount(kinds, counts)
    even = precisions.copy()
    even[tied] = np.clip(means[kinds], problem.floor[tied], problem.ceiling[tied])
    shared = Profile.of(problem, even)
    return (
        shared if shared and shared.relative_gap <= max(profile.relative_gap, GOOD_GAP) else profile
    )


def merged(problem: Problem) -> tuple[Problem, Indices] | None:
    """Return the problem with a row for each kind, and each row's kind, if kinds are few.

    A table of categories is such a game, and no ranking of its people can tell the tied apart.
    """
    costs = problem.costs
    assert isinstance(costs, CostFamily)
    own = costs.scale, costs.shape, problem.subsidy, problem.floor, problem.ceiling
    columns = [*(each for each in own if each.ndim), *problem.design.rows.T]
    everyone = np.arange(problem.people)
    for people in (everyone[:: max(problem.people // _LOOKED_AT, 1)], everyone):
        if (kinds := _kinds(columns, people, len(people) // 2)) is None:
            return None
    assert kinds is not None
    _, first, counts = np.unique(kinds, return_index=True, return_counts=True)
    return sampled(problem, first, counts.astype(float)), kinds


def _kinds(columns: Iterable[Array], people: Indices, most: int) -> Indices | None:
    """Number these people's distinct rows from 0, unless there are more than `most`."""
    kinds, count = np.zeros(len(people), np.intp), 1
    for column in columns:
        one_of_each = np.empty(count)
        one_of_each[kinds] = values = column[people]
        if (values != one_of_each[kinds]).any():  # or else the column splits no kind
            codes = np.unique(values, return_inverse=True)[1]
            distinct, kinds = np.unique(kinds * len(people) + codes, return_inverse=True)
            if (count := len(distinct)) > most:
                return None
    return kinds
