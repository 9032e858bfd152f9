"""The best response under a user's own cost, which numba cannot call. It mirrors `respond`."""

import math
from collections.abc import Callable
from functools import cache

from scipy.optimize import brentq

from noisegame._game.problem import Problem
from noisegame._game.response import kernels


def respond_slowly(
    problem: Problem, person: int, stake: kernels.Stake, current: float, minimum: float
) -> float:
    """Return the best precision for a stake, searching outwards from the `current` one."""
    value, slope = problem.costs.of_person(person)
    floor, cap = float(problem.floor[person]), problem.cap
    low = max(floor, minimum, kernels.NEGLIGIBLE * cap)
    best = _sign_change(
        lambda z: slope(z) - kernels.marginal_benefit(stake, z)[0], low, max(current, low), cap
    )
    if floor > 0 or best > low:
        return best
    if minimum == 0:
        return best if kernels.is_needed(stake) else 0.0
    return 0.0 if kernels.leaves(stake, best, value(best) - value(0.0), current) else best


def _sign_change(rising: Callable[[float], float], low: float, near: float, high: float) -> float:
    """Return where a rising function passes zero, or the end of [low, high] nearest to it."""
    rising = cache(rising)
    below = rising(near) < 0
    factor, far = 2.0, near
    while (rising(far) < 0) == below:
        if far == (high if below else low):
            return far
        near, far = far, min(far * factor, high) if below else max(far / factor, low)
        factor *= factor
    low, high = sorted((near, far))
    while high > 100 * low:  # Brent's method crawls across many orders of magnitude
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return brentq(rising, low, high, xtol=1e-16 * low, rtol=1e-15, maxiter=500)
