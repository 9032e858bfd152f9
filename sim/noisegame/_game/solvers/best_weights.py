"""Find the best estimator's weights: Newton's method on the dual, as smoothing falls to nothing."""

import numpy as np

from noisegame._common import Array
from noisegame._game.information import gram
from noisegame._game.solvers.progress import iteration
from noisegame._game.solvers.weight_dual import SMALLEST, DualPoint, Frame, Solver, WeightCosts
from noisegame._game.tolerances import GOOD_GAP

_MAX_STEPS = 300
_LONGEST = 1e3  # in Newton steps: how far to look where nothing keeps B positive
_FIRST_SMOOTHING, _LAST_SMOOTHING = 0.3, 1e-13  # from one that any start suits, down to rounding
_LARGE_SMOOTHING = 1e-3  # only above it does Newton's method find its way back from anywhere
_CENTRED_IMBALANCE, _CENTRED_DECREMENT = 0.01, 1e-3  # within which Newton's method is quadratic
_NEGLIGIBLE_LEVERAGE = 1e-17  # below rounding: such a person gets no weight, and may leave
_ROUNDING = 1e-15  # of a slope, as a share of its terms


def best_weights(frame: Frame, costs: WeightCosts) -> tuple[Array | None, float]:
    """Return the best least-squares weights found, and a lower bound on any estimator's cost."""
    best, upper, lower = None, np.inf, 0.0
    point = _rescaled(DualPoint(frame, costs, _FIRST_SMOOTHING))
    for _ in range(_MAX_STEPS):
        solve = point.newton_solver()
        step = solve(point.shortfall)
        iteration("best_weights", "imbalance", point.imbalance)
        if _is_centred(point, step):
            surplus = costs.surplus(point.pulls, costs.sizes(point.pulls))
            lower = max(lower, 2 * point.frame.shares.sum() - surplus)
            weights = _stepped_weights(point, step)
            if (cost := _cost_of(point, weights)) < upper:
                best, upper = weights, cost
            if upper - lower <= GOOD_GAP * lower:
                break
            due_to_smoothing = surplus - costs.surplus(point.pulls, point.sizes)
            if due_to_smoothing > GOOD_GAP * lower / 2 and point.smoothing > _LAST_SMOOTHING:
                point = _less_smoothed(point, step, solve)
                continue
        values, vectors = np.linalg.eigh(step)
        length = _step_length(point, step, longest=0.9 / max(-values[0], 1 / _LONGEST))
        point = point.moved(vectors * np.sqrt(1 + length * values))
        if point.imbalance > 1:
            point = _rescaled(point)
    return best, lower


def _is_centred(point: DualPoint, step: Array) -> bool:
    """Say whether one more Newton step all but solves the smoothed problem."""
    decrement = np.sum(point.frame.pair_shares() * point.shortfall * step)
    allowed = _CENTRED_DECREMENT * point.smoothing * point.frame.shares.sum()
    return point.imbalance < _CENTRED_IMBALANCE and decrement < allowed


def _less_smoothed(point: DualPoint, step: Array, solve: Solver) -> DualPoint:
    """Follow the tangent of the path of solutions, as far as it stays near the path."""
    tangent = solve(gram(point.frame.rows, point.weights * point.drifts))
    for cut in (0.6,) if point.smoothing > _LARGE_SMOOTHING else (0.8, 0.5, 0.25, 0.1):
        values, vectors = np.linalg.eigh(step + cut * tangent)
        root = vectors * np.exp(np.clip(values, -20, 20) / 2)
        ahead = point.moved(root, point.smoothing * (1 - cut))
        if ahead.imbalance < 0.5:
            break
    return ahead


def _rescaled(point: DualPoint) -> DualPoint:
    """Return the best multiple of B."""
    from scipy.optimize import brentq  # slow to import

    def excess(log_factor: float) -> float:
        sizes = point.costs.sizes(point.pulls * np.exp(log_factor), point.smoothing)
        return np.log(sizes @ point.pulls + SMALLEST) - np.log(point.frame.shares.sum())

    reach = point.smoothing
    while excess(-reach) > 0 or excess(reach) < 0:
        reach *= 2
    log_factor = brentq(excess, -reach, reach, xtol=point.smoothing / 100)
    return point.moved(np.exp(log_factor / 2) * np.eye(len(point.shortfall)))


def _step_length(point: DualPoint, step: Array, longest: float) -> float:
    """Return a length at which the dual has nearly stopped rising, judged by its slope alone."""
    # Along the step, a squared pull is a + 2bt + ct².
    a, b, c = point.pulls**2, point.frame.stretches(step), point.frame.squared_pulls(step)
    gains = point.frame.shares * np.diag(step)
    flat = 0.1 * abs(gains.sum() - point.weights @ b) + _ROUNDING * np.abs(gains).sum()
    low, high, length = 0.0, np.inf, min(1.0, longest)
    for _ in range(60):
        pulls = np.sqrt(np.maximum(a + length * (2 * b + length * c), SMALLEST))
        slope = gains.sum() - (point.costs.sizes(pulls, point.smoothing) / pulls) @ (b + length * c)
        if abs(slope) <= flat or (slope > 0 and length == longest):
            break
        low, high = (length, high) if slope > 0 else (low, length)
        length = min(2 * length, longest) if high == np.inf else (low + high) / 2
    return length


def _stepped_weights(point: DualPoint, step: Array) -> Array:
    """Return the weights after a Newton step, to first order, which rounding cannot upset."""
    growth = (point.elasticities - 1) * point.frame.stretches(step) / point.pulls**2
    return point.weights * np.maximum(1 + growth, 0) * (point.leverages > _NEGLIGIBLE_LEVERAGE)


def _cost_of(point: DualPoint, weights: Array) -> float:
    values, vectors = np.linalg.eigh(gram(point.frame.rows, weights))
    if values[0] < 0.5:  # they are all near 1, unless the step went astray
        return np.inf
    pulls = np.sqrt(point.frame.squared_pulls(vectors / values @ vectors.T))
    return float(point.costs.value(weights * pulls).sum())
