"""The exact ε of Gaussian noise: the root of δ = N(μ/2 − ε/μ) − e^ε·N(−μ/2 − ε/μ).

μ is the width of the answers' range over the noise's standard deviation. Everything is in terms
of x = μ/2 − ε/μ, so that e^ε is never formed.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, ndtr, ndtri

_PEOPLE_AT_ONCE = 100_000
_HIGHEST_X = 10.0  # δ rounds to 1 here


def gaussian_epsilon(ratios: NDArray, delta: float) -> NDArray:
    """Return the least ε at this δ, for each μ."""
    from scipy.optimize.elementwise import find_root  # slow to import

    epsilons = np.where(np.isinf(ratios), np.inf, 0.0)
    finite = np.flatnonzero(np.isfinite(ratios) & (ratios > 0))
    for people in np.array_split(finite, 1 + len(finite) // _PEOPLE_AT_ONCE):
        mu = ratios.flat[people]
        highest = np.minimum(mu / 2, _HIGHEST_X)
        needed = _excess(highest, mu, delta) > 0  # otherwise δ covers it all, at ε = 0
        mu, highest = mu[needed], highest[needed]
        x = find_root(_excess, (ndtri(delta) - 1, highest), args=(mu, delta)).x
        epsilons.flat[people[needed]] = mu * (mu / 2 - x)
    return epsilons


def largest_ratio(epsilon: float, delta: float) -> float:
    """Return the μ that has this ε at this δ."""
    from scipy.optimize import brentq  # slow to import

    def ratio(x: float) -> float:
        root = math.sqrt(x * x + 2 * epsilon)
        return x + root if x > 0 else 2 * epsilon / (root - x)

    ends = ndtri(delta) - 1, _HIGHEST_X
    return ratio(brentq(lambda x: _excess(x, ratio(x), delta), *ends, xtol=1e-15))


def _excess(x: NDArray, mu: NDArray | float, delta: float) -> NDArray:
    return ndtr(x) - np.exp(-(x**2) / 2) * erfcx((mu - x) / math.sqrt(2)) / 2 - delta
