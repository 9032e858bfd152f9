"""Newton's method on the dual, whose unknown is a d × d matrix however many people there are.

Guess the information B. It fixes everyone's gain gᵢ(B), and so what they would supply, λᵢ(B).
The equilibrium has X'Λ(B)X = B, which is the maximum of the concave function
(q+1)·F(B⁻¹) + Σ min(cᵢ(z) − gᵢ(B)·z + pullᵢ/z). Each step works in a basis where B = I.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from noisegame._common import Array
from noisegame._game.costs.power import PowerCosts
from noisegame._game.information import gram, squared_norms
from noisegame._game.problem import Problem, reciprocal
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dual_step import DualSystem
from noisegame._game.solvers.hessian import diagonalise
from noisegame._game.solvers.progress import iteration
from noisegame._game.solvers.sampling import draw, sample_size, sampled
from noisegame._game.tolerances import DUAL_RESIDUAL, ROUNDING_RESIDUAL, SUFFICIENT_DECREASE

_SMALL = 500  # people below whom a pass costs next to nothing
_EXPONENTS = (2.0, 1.35, 1.15, 1.06, 1.025)
_SAMPLED_LEVERAGE = 0.03  # a row with more than this should not stand for others
GENTLE_EXPONENT = 1.1  # near enough to 1 to rank people rightly, and still smooth enough for Newton
_IN_REACH = 0.3  # a residual from which Newton's method converges without help
_SAMPLE_RESIDUAL = 0.003  # well within a sample's own error, of about a tenth
_CORRECTABLE = 1e-6  # a residual that one Cholesky factor corrects to rounding,
_CORRECTABLE_CONDITION = 1e4  # if the guess is no worse conditioned than this
_BALANCED_MULTIPLE = 0.05  # in logarithms. Newton's next step takes up the rest
_NEGLIGIBLE_INFLUENCE = 1e-3  # of the mean. All such people together hardly change a step
_ROUNDING_VALUE = 2e-13  # the share of the dual's value that is lost in summing it


@dataclass(frozen=True, eq=False)
class DualIterate:
    """A guess B of the information, and how people respond to it."""

    problem: Problem
    root: Array  # P, with P'BP = I
    variances: Array  # the eigenvalues of B⁻¹, as the criterion sees it
    gains: Array
    precisions: Array
    responses: Array  # dλᵢ/dgᵢ

    @cached_property
    def value(self) -> float:
        problem, criterion = self.problem, self.problem.criterion
        value = (criterion.degree + 1) * criterion.value(self.variances) - self.earned
        if problem.offsets is not None:
            value += float(problem.pulls @ reciprocal(self.precisions))
        return value + problem.costs.value(self.precisions).sum()

    @cached_property
    def earned(self) -> float:
        return float(self.problem.with_pay(self.gains) @ self.precisions)

    @cached_property
    def residual(self) -> Array:
        """P'(X'ΛX − B)P. Multiplying by P last is faster, but squares its condition number."""
        rows, root = self.problem.design.rows, self.root
        if len(rows) > _SMALL and self._condition < 100:
            return root.T @ gram(rows, self.precisions) @ root - np.eye(len(root))
        return gram(rows, self.precisions, root) - np.eye(len(root))

    @cached_property
    def _condition(self) -> float:
        return float(np.linalg.cond(self.root))

    @cached_property
    def error(self) -> float:
        return float(np.abs(self.residual).max())

    def profile(self, problem: Problem) -> Profile | None:
        """Return the profile of these precisions, without another pass if the guess is good."""
        if not (self.error < _CORRECTABLE and self._condition < _CORRECTABLE_CONDITION):
            return Profile.of(problem, self.precisions)
        correction = lapack.dpotrf(self.residual + np.eye(len(self.root)))[0]
        return Profile(problem, self.precisions, self.root @ lapack.dtrtri(correction)[0])


def solve_dual(
    problem: Problem,
    start: DualIterate | Profile | None = None,
    *,
    tolerance: float = DUAL_RESIDUAL,
    steps: int = 60,
) -> DualIterate:
    """Return the guess at which X'Λ(B)X − B is within the tolerance, or else the last one.

    The estimator must be GLS, or an offset under a weighted trace.
    """
    if isinstance(start, DualIterate) and start.problem is problem:
        guess = start
    else:
        guess = respond(problem, start.root, start.precisions) if start else first_guess(problem)
    previous = np.inf
    for step in range(steps):
        size = guess.error
        if size < tolerance or previous / 2 < size < ROUNDING_RESIDUAL:
            break
        previous = size
        iteration("dual_newton", "residual", size)
        accuracy = min(0.1, max(size, 0.2 * tolerance / size))
        if (better := _line_search(guess, *_newton_step(guess, accuracy, step > 12))) is None:
            break
        guess = better
    return guess


def smoothed(problem: Problem, exponent: float) -> Problem:
    """Return the problem with powers of at least this exponent, of about the true slopes."""
    typical, exponents = np.asarray(problem.carried), np.fmax(_exponents(problem), exponent)
    scales = problem.costs.slope(typical) / (exponents * typical ** (exponents - 1))
    return replace(problem, costs=PowerCosts(np.asarray(scales), np.asarray(exponents)))


def _exponents(problem: Problem) -> Array:
    typical = np.asarray(problem.carried)
    return 1 + problem.costs.elasticity(typical, problem.costs.slope(typical))


def first_guess(problem: Problem, root: Array | None = None) -> DualIterate:
    """Start a large game from samples, each drawn by who mattered at the last one's solution."""
    rows, cold = problem.design.rows, root is None
    root = np.eye(problem.coefficients) if root is None else root
    exponents: Sequence[float] = _EXPONENTS if cold else ()
    if not (size := sample_size(problem)):
        return _through_smoother_costs(problem, root, exponents)
    for _ in range(4):
        importance = np.einsum("ij,ij->i", rows, rows) ** 2 if cold else _leverages(problem, root)
        people, counts = draw(importance, size)
        small = sampled(problem, people, counts)
        start = _through_smoother_costs(small, root, exponents)
        found = solve_dual(small, start, tolerance=_SAMPLE_RESIDUAL)
        root, exponents, cold = found.root, _EXPONENTS[1:], False
        leverages = squared_norms(small.design.rows, root) * found.precisions
        fair = leverages[counts > 1].max(initial=0) < _SAMPLED_LEVERAGE
        if fair and (guess := respond(problem, root, None)).error < _IN_REACH:
            return guess
    return respond(problem, root, None)


def _leverages(problem: Problem, root: Array) -> Array:
    """Return each row's leverage under smoothed costs, at which those who opt out rank too."""
    supplied = smoothed(problem, GENTLE_EXPONENT).supply(_gains(problem, root)[2])
    return squared_norms(problem.design.rows, root) * supplied


def _gains(problem: Problem, root: Array) -> tuple[Array, Array, Array]:
    """Return the root turned to the criterion's axes, the variances along them, and the gains."""
    root, variances = diagonalise(root, problem.criterion.root)
    basis = root * np.sqrt(problem.criterion.log_slopes(variances))
    return root, variances, squared_norms(problem.design.rows, basis)


def _through_smoother_costs(
    problem: Problem, root: Array, exponents: Sequence[float]
) -> DualIterate:
    """Approach gentle exponents by stages: from afar, their supply is too steep for Newton."""
    gentlest = np.min(_exponents(problem))
    for exponent in exponents:
        if gentlest - 1 < 0.7 * (exponent - 1):
            stage = smoothed(problem, exponent)
            root = solve_dual(stage, respond(stage, root, None), tolerance=_IN_REACH, steps=8).root
    return respond(problem, root, None)


def respond(problem: Problem, root: Array, near: Array | None) -> DualIterate:
    """Return the best multiple of the guess B = (PP')⁻¹."""
    q = problem.criterion.degree
    root, variances, unit_gains = _gains(problem, root)
    cost = problem.criterion.value(variances)
    # With gains t·g, the best t has Σgλ(t·g) = q·F·t^(−1/(q+1)): Newton on log t, in a bracket.
    log_t, low, high, gains = 0.0, -np.inf, np.inf, unit_gains
    for attempt in range(60):
        precisions, responses = _supply(problem, gains, near)
        bought = unit_gains @ precisions
        excess = float(np.log(bought / (q * cost))) + log_t / (q + 1)
        if not abs(excess) > _BALANCED_MULTIPLE or attempt == 59:
            break
        if excess < 0:
            low, high = log_t, min(high, log_t - 1.01 * (q + 1) * excess)
        else:
            low, high = max(low, log_t - 1.01 * (q + 1) * excess), log_t
        growth = (unit_gains * gains) @ responses / bought
        log_t -= float(excess / (growth + 1 / (q + 1)))
        if not low < log_t < high:
            log_t = (low + high) / 2 if np.isfinite(high) else low + 2 + abs(low)
        gains, near = unit_gains * np.exp(log_t), precisions
    stretch = np.exp(log_t / (q + 1))
    return DualIterate(
        problem, root * np.sqrt(stretch), variances * stretch, gains, precisions, responses
    )


def _supply(problem: Problem, gains: Array, near: Array | None) -> tuple[Array, Array]:
    """Return what each person supplies at these gains, and its derivative in the gain."""
    costs, floor, ceiling = problem.costs, problem.floor, problem.ceiling
    gains = problem.with_pay(gains)
    if problem.offsets is None:
        precisions = costs.supply(gains, floor, ceiling)
        responses = costs.supply_slope(precisions, gains)
    else:
        precisions = costs.balance(gains, problem.pulls, floor, ceiling, near)
        responses = 1 / (
            costs.curvature(precisions) + 2 * problem.pulls / precisions**2 / precisions
        )
    between = (precisions > floor) & (precisions < ceiling) & (responses < np.inf)
    if not between.all():
        responses = np.where(between, responses, 0.0)
    return precisions, responses


def _newton_step(guess: DualIterate, accuracy: float, thorough: bool) -> tuple[Array, float]:
    rows, responses = guess.problem.design.rows, guess.responses
    criterion = guess.problem.criterion
    influence = responses * guess.gains**2
    total = influence.sum()
    # With nearly linear costs, few people respond at all.
    least = 0 if thorough or len(rows) <= _SMALL else _NEGLIGIBLE_INFLUENCE * total / len(rows)
    matters = influence > least
    if np.count_nonzero(matters) < 0.8 * len(rows):
        people = np.flatnonzero(matters)
        rows, responses = rows[people], responses[people]
    elasticity = np.inf if thorough else total / criterion.log_slopes(guess.variances).sum()
    system = DualSystem(criterion, rows, responses, guess.root, guess.variances, elasticity)
    return system.step(guess.residual, accuracy)


def _line_search(guess: DualIterate, change: Array, slope: float) -> DualIterate | None:
    """Move to B = exp(t·change), which is positive definite for any t."""
    logs, axes, failed = lapack.dsyevd(change)
    if failed or not slope >= 0:
        return None
    length = min(1.0, 3 / np.abs(logs).max())
    for _ in range(30):
        root = guess.root @ (axes * np.exp(-length * logs / 2))
        trial = respond(guess.problem, root, guess.precisions)
        if guess.error < 0.2 and trial.error < guess.error / 4:
            return trial
        rise = trial.value - guess.value
        rounding = _ROUNDING_VALUE * max(abs(guess.value), guess.earned)
        if rise >= SUFFICIENT_DECREASE * length * slope - rounding:
            return trial
        parabola = length * slope / (2 * (length * slope - rise))
        length *= parabola if 0.1 < parabola < 0.5 else 0.2
    return None
