"""The best joint lie against an exponential mechanism, without enumeration.

If c(p) members accept the price p, their total utility is ∫u·f·e^{apc} / ∫f·e^{apc}, with a = ε/V,
u = Σ(v − p) over the c highest valuations, and f the weight from everyone else. That reaches a
target T just when ∫(u − T)·f·e^{apc} ≥ 0, which each price can maximise alone. The best c never
rises with p, so it is a set of reports, and bisection finds the highest T within reach.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from noisegame.market._lottery import log_of

BISECTIONS = 52


def best_number_buying(prices: NDArray, valuations: NDArray, target: float, rate: float) -> NDArray:
    """Return the c that maximises (u − T)·e^{apc} at each price. Valuations decrease."""
    buying = np.arange(len(valuations) + 1)
    spent = prices[:, None] * buying
    excess = np.append(0.0, np.cumsum(valuations)) - spent - target
    size = log_of(np.abs(excess)) + rate * spent
    largest_gain = np.where(excess > 0, size, -np.inf).argmax(axis=1)
    return np.where((excess > 0).any(axis=1), largest_gain, size.argmin(axis=1))


def best_joint_reports(
    aiming_at: Callable[[float], tuple[NDArray, float]], valuations: NDArray
) -> NDArray:
    """Return the best reports, given the reports that aim at a target and what they reach."""
    best, best_total = valuations, 0.0
    low, high = 0.0, float(valuations.sum())
    margin = 4 * np.finfo(float).eps * high
    for attempt in range(2 * BISECTIONS):
        if high <= low + margin:
            break
        # Aiming just above the best so far usually ends the search. Halving makes sure of it.
        target = low + margin if attempt % 2 else (low + high) / 2
        reports, total = aiming_at(target)
        if total > best_total:
            best, best_total = reports, total
        low, high = max(low, total), (high if total >= target else target)
    return best
