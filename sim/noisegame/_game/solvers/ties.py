"""One of the many equilibria that linear costs leave: the one in which like people give alike."""

import numpy as np

from noisegame._game.solvers.certificate import Profile
from noisegame._game.tolerances import GOOD_GAP

_INDIFFERENT = 1e-7  # the share by which a gain may miss a slope that it equals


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
    kinds = np.zeros(len(tied), np.intp)
    for column in (*features.T, problem.floor, problem.ceiling):
        if (values := column[tied]).size and np.ptp(values):
            codes = np.unique(values, return_inverse=True)[1]
            kinds = np.unique(kinds * len(tied) + codes, return_inverse=True)[1]
        if kinds.max(initial=-1) + 1 == len(tied):  # no two are alike
            return profile
    counts = np.broadcast_to(problem.population.counts, len(features))[tied]
    means = np.bincount(kinds, counts * precisions[tied]) / np.bincount(kinds, counts)
    even = precisions.copy()
    even[tied] = np.clip(means[kinds], problem.floor[tied], problem.ceiling[tied])
    shared = Profile.of(problem, even)
    return (
        shared if shared and shared.relative_gap <= max(profile.relative_gap, GOOD_GAP) else profile
    )
