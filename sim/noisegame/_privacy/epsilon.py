"""What added noise buys in differential privacy, for an answer in a public range.

Both functions take the width Δ of that range over the noise's standard deviation s. It is infinite
with no noise, and 0 for someone who sends nothing.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import find_root
from scipy.special import erfcx, ndtr, ndtri

_PEOPLE_AT_ONCE = 100_000


def laplace_epsilon(ratios: NDArray) -> NDArray:
    """Return ε = √2·Δ/s. Over several reports, pass the sum of Δ/s."""
    return math.sqrt(2) * ratios


def gaussian_epsilon(ratios: NDArray, delta: float) -> NDArray:
    """Return the least ε at this δ, for μ = Δ/s. Over several reports, pass μ = √Σ(Δ/s)².

    It solves δ = N(μ/2 − ε/μ) − e^ε·N(−μ/2 − ε/μ), which is exact and not a bound.
    """

    def excess(x: NDArray, mu: NDArray) -> NDArray:
        # In terms of x = μ/2 − ε/μ, so that e^ε is never formed.
        return ndtr(x) - np.exp(-(x**2) / 2) * erfcx((mu - x) / math.sqrt(2)) / 2 - delta

    epsilons = np.where(np.isinf(ratios), np.inf, 0.0)
    finite = np.flatnonzero(np.isfinite(ratios) & (ratios > 0))
    for people in np.array_split(finite, 1 + len(finite) // _PEOPLE_AT_ONCE):
        mu = ratios[people]
        highest = np.minimum(mu / 2, 10.0)
        needed = excess(highest, mu) > 0  # otherwise δ covers it all, at ε = 0
        mu, highest = mu[needed], highest[needed]
        x = find_root(excess, (ndtri(delta) - 1, highest), args=(mu,)).x
        epsilons[people[needed]] = mu * (mu / 2 - x)
    return epsilons
