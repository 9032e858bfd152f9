"""The Frobenius norm with an R term, which couples people, as a series of weighted traces."""

from dataclasses import replace

import numpy as np

from noisegame._game.criteria import Criterion
from noisegame._game.dual_newton import solve_dual
from noisegame._game.problem import Problem
from noisegame._game.profile import Profile

# A heavier weight lowers the variance that it weighs, by a power between 0 and 1/2. So the next
# weights overshoot, and this share of the way to them contracts the error fivefold.
_RELAXATION = 0.8


def solve_by_reweighting(problem: Problem) -> Profile | None:
    """Find the weights W = 2V under which the trace has the Frobenius norm's own minimiser."""
    weights, guess, change = problem.criterion.root, None, 1.0
    previous = np.zeros(problem.people)
    for _ in range(60):
        weighted = replace(problem, criterion=Criterion(weights))
        if problem.adaptive:
            guess = solve_dual(weighted, guess, tolerance=max(0.03 * change, 1e-10))
            precisions = guess.precisions
        else:
            precisions = problem.costs.dominant_strategy(weighted.pulls, problem.floor, problem.cap)
        profile = Profile.of(problem, precisions)
        change = np.nanmax(np.abs(precisions - previous) / (precisions + previous))
        if profile is None or change < 1e-8:
            break
        share = _RELAXATION if change < 0.3 else 1.0
        blend = np.vstack([np.sqrt(1 - share) * weights, np.sqrt(share) * profile.tangent_root])
        weights, previous = np.linalg.qr(blend, mode="r"), precisions
    return profile
