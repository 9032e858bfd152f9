"""The Frobenius norm with an R term, which couples people, as a series of weighted traces."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from noisegame._common import Array
from noisegame._game.criteria import Trace
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dual_newton import solve_dual
from noisegame._game.solvers.hessian import cholesky

# A heavier weight lowers the variance that it weighs, by a power between 0 and 1/2. So the next
# weights overshoot, and this share of the way to them contracts the error at least fivefold.
_RELAXATION = 0.8
_NEAR = 0.3


def solve_by_reweighting(problem: Problem, start: Profile | None) -> Profile | None:
    """Find the weights W = 2V under which the trace has the Frobenius norm's own minimiser."""
    # Weights are kept relative to a recent root, so that small variances keep their digits.
    unit, identity = problem.criterion.root, np.eye(problem.coefficients)
    weights, guess, error = identity, None, 1.0
    trials: list[tuple[Array, Array]] = []
    for _ in range(60):
        weighted = replace(problem, criterion=Trace(cholesky(weights.copy(), 0.0) @ unit))
        if problem.adaptive:
            guess = solve_dual(weighted, guess, tolerance=max(0.03 * error**1.5, 1e-9))
            precisions = guess.precisions
        else:
            precisions = problem.dominant_strategies(weighted.pulls)
        if (profile := Profile.of(problem, precisions)) is None:
            break
        wanted = solve_triangular(unit, profile.tangent_root.T, trans="T", check_finite=False)
        miss = wanted @ wanted.T - weights
        if (error := min(1.0, np.abs(miss).max())) < (3e-9 if problem.adaptive else 1e-12):
            break
        if error < _NEAR:
            trials.append((weights, miss))
            weights = _extrapolate(trials[-4:])
        else:
            overshoot = np.linalg.norm(wanted) / np.sqrt(weights.trace())
            unit = profile.tangent_root * overshoot ** (_RELAXATION - 1)
            weights, trials = identity, []
    return profile


def _extrapolate(trials: list[tuple[Array, Array]]) -> Array:
    """Anderson's acceleration: step from the blend of recent weights that misses least."""
    weights, misses = np.array(trials).swapaxes(0, 1)
    changes = np.diff(misses, axis=0).reshape(len(trials) - 1, misses[-1].size)
    shares = np.linalg.lstsq(changes.T, misses[-1].ravel(), rcond=1e-6)[0]
    stepped = weights + _RELAXATION * misses
    return stepped[-1] - np.tensordot(shares, np.diff(stepped, axis=0), 1)
