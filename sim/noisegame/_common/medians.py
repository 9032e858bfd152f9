"""The median over people, where a row may stand for many."""

import numpy as np
from numpy.typing import ArrayLike

_TIE = 1e-13  # a running sum of counts this near to half of them is half


def weighted_median(values: ArrayLike, counts: ArrayLike) -> float:
    """Return the median. For whole counts it is that of the repeated rows."""
    values, counts = np.broadcast_arrays(np.atleast_1d(values), counts)
    if not np.ptp(counts) and counts[0] > 0:  # no sorting is needed
        places = [(len(values) - 1) // 2, len(values) // 2]
        return float(np.partition(values, places)[places].mean())
    order = np.argsort(values)
    passed = np.cumsum(counts[order])
    half = passed[-1] / 2
    middle = np.searchsorted(passed, [half * (1 - _TIE), half * (1 + _TIE)])
    return float(values[order[middle]].mean())
