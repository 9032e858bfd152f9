"""Intervals and tests: binomial ones, and by Student's t, which is the normal at infinity."""

import numpy as np
from scipy.special import betaincinv, chdtrc, fdtrc, ndtri, stdtr, stdtrit

from noisegame._common import Array


def normal_quantile(alpha: float) -> float:
    """Return how many standard errors a two-sided interval reaches from its centre."""
    return float(-ndtri(alpha / 2))


def critical_value(tail: Array | float, freedom: Array | float = np.inf) -> Array:
    """Return where this upper tail begins. An array of `freedom` ends in an axis of length 1."""
    if not np.ndim(freedom):
        return -(ndtri(tail) if freedom == np.inf else stdtrit(freedom, tail))
    distinct, places = np.unique(freedom, return_inverse=True)  # the t quantile is slow
    return -stdtrit(distinct[:, None], np.ravel(tail))[places.reshape(np.shape(freedom)[:-1])]


def p_value(statistic: Array | float, freedom: Array | float) -> Array:
    """Return the chance of a t statistic at least so far from zero, on either side."""
    return 2 * stdtr(freedom, -np.abs(statistic))


def joint_p_value(wald: float, rank: int, freedom: float) -> float:
    """Return that of a Wald statistic whose covariance has these degrees of freedom (Hotelling)."""
    if freedom == np.inf:
        return float(chdtrc(rank, wald))
    left = freedom - rank + 1
    return float(fdtrc(rank, left, wald * left / (freedom * rank)))


def clopper_pearson(
    yeses: Array | float, people: Array | float, tail: float
) -> tuple[Array, Array]:
    """Return the exact binomial interval of a share, with this chance beyond each end."""
    low = np.where(yeses == 0, 0.0, betaincinv(yeses, people - yeses + 1, tail))
    return low, np.where(yeses == people, 1.0, betaincinv(yeses + 1, people - yeses, 1 - tail))
