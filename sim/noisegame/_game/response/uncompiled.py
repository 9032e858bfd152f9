"""The best response under a user's own cost, which numba cannot call. It mirrors `respond`."""

import math
from collections.abc import Callable
from functools import cache

from numpy.typing import NDArray

from noisegame._game.response import kernels
from noisegame._game.response.stake import Stake, is_needed, leaves, marginal_benefit
from noisegame._game.tolerances import CLOSED_BRACKET


def respond_slowly(
    stake: Stake, own: NDArray, numbers: NDArray, cost: tuple[Callable, Callable]
) -> float:
    """Return the best precision for a `cost` and its slope, searching from the present one."""
    current, floor, ceiling, _, _, subsidy, _ = own.tolist()
    minimum, cap = float(numbers[kernels.MINIMUM]), float(numbers[kernels.CAP])
    value, slope = cost
    low = min(max(floor, minimum, kernels.NEGLIGIBLE * cap), ceiling)
    best = _sign_change(
        lambda z: slope(z) - subsidy - marginal_benefit(stake, z)[0],
        low,
        max(current, low),
        ceiling,
    )
    if floor > 0 or best > low:
        return best
    if minimum == 0:
        return best if is_needed(stake) else 0.0
    net_cost = value(best) - value(0.0) - subsidy * best
    return 0.0 if leaves(stake, best, net_cost, current) else best


def _sign_change(rising: Callable[[float], float], low: float, near: float, high: float) -> float:
    """Return where a rising function passes zero, or the end of [low, high] nearest to it."""
    from scipy.optimize import brentq  # slow to import, and no built-in cost needs it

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
    return brentq(
        rising, low, high, xtol=CLOSED_BRACKET / 10 * low, rtol=CLOSED_BRACKET, maxiter=500
    )
