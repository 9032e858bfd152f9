"""Values that lie apart from the rest of their column, as slips of typing do."""

import numpy as np

from noisegame._tables.table import Numbers

_MOST_CODES = 4  # on each side


def far_values(values: Numbers, reach: float) -> list[float]:
    """The few values beyond a gap of `reach` times the others' range, if they add to the spread."""
    if len(values) < 4:
        return []
    reach = reach if len(values) >= 10 else 10  # so few people show little of their range
    values = np.sort(values)
    far: list[float] = []
    with np.errstate(all="ignore"):
        for side in (1, -1):
            rising = side * values[~np.isin(values, far)][::side]
            beyond = _beyond_the_tail(rising, reach)
            chance = 1 + len(rising) ** -0.5
            if beyond and rising.var() > chance * rising[rising < beyond[0]].var():
                far += [side * value + 0.0 for value in beyond]
    return sorted(far)


def _beyond_the_tail(rising: Numbers, reach: float) -> list[float]:
    """The largest values, if they are too far from the others for even a skewed column."""
    distinct, counts = np.unique(rising, return_counts=True)
    for codes in range(min(_MOST_CODES, len(distinct) - 2), 0, -1):
        rest, first, far = distinct[:-codes], distinct[-codes], counts[-codes:]
        gap, extent, others = first - rest[-1], rest[-1] - rest[0], rising[: -far.sum()]
        if gap < max(reach * extent, 3 * (rest[1] - rest[0])) or far.sum() >= len(others):
            continue
        is_common = len(rest) <= 10 and 2 * far.max() > np.median(counts[:-codes])
        if is_common and gap < 5 * extent:
            continue  # a few levels of like size, such as doses
        # Under a power law a gap's logarithm is exponential, on a scale that grows with the skew.
        middle = min(np.median(others), (rest[-2] + rest[-1]) / 2)
        edge, tail = rest[-1] - middle, np.median(others[others > middle]) - middle
        skew = np.log(max(2, edge / tail, extent / max(middle - rest[0], extent / 20)))
        # Chance seldom gives several people one far value.
        weight = min(far.mean(), 4)
        if weight * np.log1p(gap / edge) / skew > 7 / np.log(max(len(rising), 16) / 2):
            return [float(value) for value in distinct[-codes:]]
    return []
