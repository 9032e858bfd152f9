"""Newton's method on the dual, whose unknown is a d × d matrix however many people there are.

Guess the information B. It fixes everyone's gain gᵢ(B), and so what they would supply, λᵢ(B).
The equilibrium has X'Λ(B)X = B, which is the maximum of the concave function
(q+1)·F(B⁻¹) + Σ min(cᵢ(z) − gᵢ(B)·z + pullᵢ/z). Each step works in a basis where B = I.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from noisegame._common import Array
from noisegame._game.information import blocks, gram, squared_norms
from noisegame._game.problem import Problem, reciprocal
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.hessian import (
    cholesky,
    diagonalise,
    pair_products,
    pairs,
    solve_cholesky,
)

_DIRECT_WORK = 2e7  # multiplications up to which the Hessian is formed rather than applied
_SMALL = 500  # people below whom a pass costs next to nothing


@dataclass(frozen=True, eq=False)
class DualIterate:
    """A guess B of the information, and how people respond to it."""

    root: Array  # P, with P'BP = I
    variances: Array  # the eigenvalues of B⁻¹, as the criterion sees it
    gains: Array
    precisions: Array
    responses: Array  # dλᵢ/dgᵢ
    value: float
    rounding: float  # how far the value may be out


def solve_dual(
    problem: Problem,
    start: DualIterate | Profile | None = None,
    *,
    tolerance: float = 1e-9,
    steps: int = 60,
) -> DualIterate:
    """Return the guess at which X'Λ(B)X − B is within the tolerance, or else the last one.

    The estimator must be GLS, or an offset under a weighted trace.
    """
    identity = np.eye(problem.coefficients)
    guess = _respond(problem, *((start.root, start.precisions) if start else (identity, None)))
    previous = np.inf
    for step in range(steps):
        residual = _gram(problem.design.rows, guess.precisions, guess.root) - identity
        size = np.abs(residual).max()
        if size < tolerance or previous / 2 < size < 1e-7:  # the second: only rounding is left
            break
        previous = size
        curvatures = problem.criterion.pair_curvatures(guess.variances)
        accuracy = min(0.1, max(size, 0.2 * tolerance / size))
        change = _newton_step(problem, guess, residual, curvatures, accuracy, thorough=step > 12)
        slope = float((residual * curvatures * change).sum())
        change -= _uncoupling(problem) * change.trace() * identity
        if (better := _line_search(problem, guess, change, slope)) is None:
            break
        guess = better
    return guess


def _respond(problem: Problem, root: Array, near: Array | None) -> DualIterate:
    """Return the best multiple of the guess B = (PP')⁻¹."""
    q = problem.criterion.degree
    root, variances = diagonalise(root, problem.criterion.root)
    cost = problem.criterion.value(variances)
    basis = root * np.sqrt(problem.criterion.log_slopes(variances))
    unit_gains = squared_norms(problem.design.rows, basis)
    # With gains t·g, the best t has Σgλ(t·g) = q·F·t^(−1/(q+1)): Newton on log t, in a bracket.
    log_t, low, high, gains = 0.0, -np.inf, np.inf, unit_gains
    for attempt in range(60):
        precisions, responses = _supply(problem, gains, near)
        bought = unit_gains @ precisions
        excess = float(np.log(bought / (q * cost))) + log_t / (q + 1)
        if not abs(excess) > 0.05 or attempt == 59:
            break
        if excess < 0:
            low, high = log_t, min(high, log_t - 1.01 * (q + 1) * excess)
        else:
            low, high = max(low, log_t - 1.01 * (q + 1) * excess), log_t
        growth = (unit_gains * gains) @ responses / bought
        log_t -= excess / (growth + 1 / (q + 1))
        if not low < log_t < high:
            log_t = (low + high) / 2 if np.isfinite(high) else low + 2 + abs(low)
        gains, near = unit_gains * np.exp(log_t), precisions
    stretch = np.exp(log_t / (q + 1))
    earned = problem.with_pay(gains) @ precisions
    value = (q + 1) * cost * stretch**q - earned + problem.costs.value(precisions).sum()
    if problem.offsets is not None:
        value += problem.pulls @ reciprocal(precisions)
    rounding = 2e-13 * max(abs(value), earned)
    return DualIterate(
        root * np.sqrt(stretch), variances * stretch, gains, precisions, responses, value, rounding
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
    return precisions, responses if between.all() else np.where(between, responses, 0.0)


def _gram(rows: Array, weights: Array, root: Array) -> Array:
    """Return P'(X'WX)P. Multiplying by P last is faster, but squares its condition number."""
    if len(rows) > _SMALL and np.linalg.cond(root) < 100:
        return root.T @ gram(rows, weights) @ root
    return gram(rows, weights, root)


def _uncoupling(problem: Problem) -> float:
    """Return β, where Y = E + coupling·tr(E)·I/d has the inverse E = Y − β·tr(Y)·I."""
    coupling = problem.criterion.coupling
    return coupling / (1 + coupling) / problem.coefficients


def _newton_step(
    problem: Problem,
    guess: DualIterate,
    residual: Array,
    curvatures: Array,
    accuracy: float,
    *,
    thorough: bool,
) -> Array:
    """Solve Y − β·tr(Y)·I + H(K∘Y) = residual, where H(Y) = Σ (dλ/dg)·(z'Yz)·zz'."""
    rows, responses = problem.design.rows, guess.responses
    if len(rows) > _SMALL:  # with nearly linear costs, few people respond at all
        influence = responses * guess.gains
        influence *= guess.gains
        matters = influence > (0 if thorough else 1e-3 * influence.mean())
        if np.count_nonzero(matters) < len(rows) / 2:
            people = np.flatnonzero(matters)
            rows, responses = rows[people], responses[people]
    first, second, weights = pairs(problem.coefficients)
    if (len(rows) + len(first) / 3) * len(first) ** 2 > _DIRECT_WORK * (50 if thorough else 1):
        system = rows, responses, guess.root, curvatures, _uncoupling(problem)
        return _conjugate_gradients(*system, residual, accuracy)
    factor = pair_products(guess.root.T @ rows.T * responses**0.25, curvatures)
    units = weights * np.sqrt(curvatures[first, second])
    system = factor @ factor.T
    if beta := _uncoupling(problem):
        system -= beta * np.outer(first == second, first == second)
    solved = solve_cholesky(cholesky(system, 1.0), units * residual[first, second])
    change = np.empty_like(residual)
    change[first, second] = change[second, first] = solved / units
    return change


def _conjugate_gradients(
    rows: Array,
    responses: Array,
    root: Array,
    curvatures: Array,
    beta: float,
    residual: Array,
    accuracy: float,
) -> Array:
    """Solve for the step in the inner product that K defines, one pass per iteration."""
    change, direction, residual = np.zeros_like(residual), residual, residual.copy()
    size = start = (curvatures * residual**2).sum()
    for _ in range(200):
        if not size > accuracy**2 * start:
            break
        weights, axes = np.linalg.eigh(curvatures * direction)
        basis, response = (root @ axes).T, np.zeros_like(residual)
        for block in blocks(rows):
            z = basis @ rows[block].T
            response += (z * (weights @ (z * z) * responses[block])) @ z.T
        image = direction + axes @ response @ axes.T - beta * direction.trace() * np.eye(len(root))
        length = size / (curvatures * direction * image).sum()
        change += length * direction
        residual -= length * image
        previous, size = size, (curvatures * residual**2).sum()
        direction = residual + size / previous * direction
    return change


def _line_search(
    problem: Problem, guess: DualIterate, change: Array, slope: float
) -> DualIterate | None:
    """Move to B = exp(t·change), which is positive definite for any t."""
    logs, axes, failed = lapack.dsyev(change)
    if failed or not slope >= 0:
        return None
    length = min(1.0, 3 / np.abs(logs).max())
    for _ in range(30):
        trial = _respond(
            problem, guess.root @ (axes * np.exp(-length * logs / 2)), guess.precisions
        )
        rise = trial.value - guess.value
        if rise >= 1e-4 * length * slope - guess.rounding:
            return trial
        parabola = length * slope / (2 * (length * slope - rise))
        length *= parabola if 0.1 < parabola < 0.5 else 0.2
    return None
