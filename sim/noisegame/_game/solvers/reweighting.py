"""The Frobenius norm with an R term, which couples people, as a series of weighted traces."""

from dataclasses import replace

import numpy as np

from noisegame._common import Array
from noisegame._game.criteria import Trace
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dual_newton import (
    GENTLE_EXPONENT,
    DualIterate,
    first_guess,
    smoothed,
    solve_dual,
)
from noisegame._game.solvers.hessian import cholesky
from noisegame._game.solvers.progress import iteration
from noisegame._game.solvers.sampling import draw, sample_size, sampled
from noisegame._game.tolerances import DUAL_RESIDUAL

# A heavier weight lowers the variance that it weighs, by a power between 0 and 1/2. So the next
# weights overshoot, and this share of the way to them contracts the error at least fivefold.
_RELAXATION = 0.8
_NEAR = 0.3  # a miss of the weights, within which they move about linearly and can be extrapolated
_ROUGH = 0.1  # about the miss of a sample, or of a similar game
_SETTLED = 1e-12  # a miss that is only rounding. Under fixed weights a pass is cheap, so go so far
_INDEPENDENT = 1e-6  # a trial whose miss adds less than this to the others' is left out of a blend
_MOST_PASSES = 60  # far more than a fivefold contraction needs


def solve_fixed_weights(problem: Problem, start: Profile | None) -> Profile | None:
    """Return the minimiser under fixed weights, where each trace has dominant strategies."""
    weights = _Weights(problem, start)
    for _ in range(_MOST_PASSES):
        profile = Profile.of(problem, problem.dominant_strategies(weights.trace().pulls))
        if profile is None or weights.update(profile) < _SETTLED:
            break
    return profile


def solve_reweighted_dual(
    problem: Problem,
    start: DualIterate | Profile | None = None,
    *,
    tolerance: float = DUAL_RESIDUAL,
    steps: int = _MOST_PASSES,
) -> DualIterate:
    """Do as `solve_dual` does, for an offset under the Frobenius norm too."""
    if problem.offsets is None or problem.criterion.linear:
        return solve_dual(problem, start, tolerance=tolerance, steps=steps)
    near, error = start, _ROUGH if start else 1.0
    if start is None and (size := sample_size(problem)):
        small = sampled(problem, *draw(np.square(problem.design.rows).sum(axis=1) ** 2, size))
        near = solve_reweighted_dual(smoothed(small, GENTLE_EXPONENT), tolerance=_ROUGH)
        start = first_guess(_Weights(problem, near).trace(), near.root)
    weights = _Weights(problem, near)
    for _ in range(steps):
        inner = max(0.03 * error**1.5, tolerance / 3)  # no closer than the weights deserve
        start = guess = solve_dual(weights.trace(), start, tolerance=inner)
        profile = guess.profile(problem)
        if profile is None or max(error := weights.update(profile), guess.error) < tolerance:
            break
    return guess


class _Weights:
    """The search for the weights W = 2V, under which a trace has the Frobenius norm's minimiser."""

    _weights: Array
    _trials: list[tuple[Array, Array]]

    def __init__(self, problem: Problem, start: DualIterate | Profile | None) -> None:
        self._problem = problem
        # Weights are kept relative to a recent root, so that small variances keep their digits.
        if isinstance(start, Profile):
            self._restart(start.tangent_root)
        else:
            self._restart((start.problem if start else problem).criterion.root)

    def trace(self) -> Problem:
        root = cholesky(self._weights.copy(), 0.0) @ self._unit
        return replace(self._problem, criterion=Trace(root))

    def update(self, profile: Profile) -> float:
        """Move towards the weights that a profile calls for, and return how far off they were."""
        wanted = np.linalg.solve(self._unit.T, profile.tangent_root.T)
        miss = wanted @ wanted.T - self._weights
        error = min(1.0, np.abs(miss).max())
        iteration("reweighting", "miss of the weights", error)
        if error < _NEAR:
            self._trials.append((self._weights, miss))
            self._weights = _extrapolate(self._trials[-4:])
        else:
            overshoot = np.linalg.norm(wanted) / np.sqrt(self._weights.trace())
            self._restart(profile.tangent_root * overshoot ** (_RELAXATION - 1))
        return error

    def _restart(self, unit: Array) -> None:
        self._unit, self._weights, self._trials = unit, np.eye(len(unit)), []


def _extrapolate(trials: list[tuple[Array, Array]]) -> Array:
    """Anderson's acceleration: step from the blend of recent weights that misses least."""
    weights, misses = np.array(trials).swapaxes(0, 1)
    changes = np.diff(misses, axis=0).reshape(len(trials) - 1, misses[-1].size)
    shares = np.linalg.lstsq(changes.T, misses[-1].ravel(), rcond=_INDEPENDENT)[0]
    stepped = weights + _RELAXATION * misses
    return stepped[-1] - np.tensordot(shares, np.diff(stepped, axis=0), 1)
