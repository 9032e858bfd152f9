"""Values that lie apart from the rest of their column, as codes for no answer do."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from noisegame._tables.messages import number_text
from noisegame._tables.table import Numbers

_MOST_CODES = 4  # on each side


def far_values(values: Numbers, reach: float) -> list[float]:
    """The few values beyond a gap of `reach` times the others' range, if they add to the spread."""
    if len(values) < 4:
        return []
    reach = reach if len(values) >= 10 else 10  # so few people show little of their range
    values = np.sort(values)
    far = _below_zero(*np.unique(values, return_counts=True))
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
        is_spelt_as_code = re.fullmatch(r"9+\d?|(\d)\1+", number_text(abs(first)))
        is_common = len(rest) <= 10 and 2 * far.max() > np.median(counts[:-codes])
        if is_common and gap < 5 * extent and not is_spelt_as_code:
            continue  # a few levels of like size, such as doses
        # Under a power law a gap's logarithm is exponential, on a scale that grows with the skew.
        middle = min(np.median(others), (rest[-2] + rest[-1]) / 2)
        edge, tail = rest[-1] - middle, np.median(others[others > middle]) - middle
        skew = np.log(max(2, edge / tail, extent / max(middle - rest[0], extent / 20)))
        # Chance seldom gives several people one far value, or gives it one digit throughout.
        weight = 4 if is_spelt_as_code else min(far.mean(), 4)
        if weight * np.log1p(gap / edge) / skew > 7 / np.log(max(len(rising), 16) / 2):
            return [float(value) for value in distinct[-codes:]]
    return []


def _below_zero(distinct: Numbers, counts: NDArray[np.intp]) -> list[float]:
    """A few whole numbers below zero and apart, in a column that is otherwise never negative."""
    codes = int((distinct < 0).sum())
    below, rest = distinct[:codes], distinct[codes:]
    if not 0 < codes <= _MOST_CODES or len(rest) < 2 or (below % 1).any():
        return []
    gap, step = rest[0] - below[-1], np.diff(rest[:6]).mean()
    is_common = gap > 1 and counts[:codes].mean() >= 3 and below[0] != -rest[-1]  # not -2 to 2
    is_apart = is_common or (gap > max(2 * step, 5) and len(rest) > 2)
    return below.tolist() if is_apart else []


def beyond_the_scale(values: Numbers, labelled: Collection[float]) -> dict[float, bool]:
    """The labelled codes that a gap parts from the scale, and whether each is surely no rating."""
    present = np.unique(values[np.isfinite(values)])
    points, plain = np.union1d(present, list(labelled)), np.setdiff1d(present, list(labelled))
    if len(points) < 3:
        return {}
    steps = np.diff(points)
    runs = np.cumsum([0, *(steps > 1.5 * max(1, np.quantile(steps, 0.25, method="lower")))])
    # The scale holds every value without a label. With none, it is the run that starts from 1.
    inside = runs[np.isin(points, plain)] if len(plain) else runs[[np.abs(points - 1).argmin()]]
    low, high = points[runs == inside[0]][0], points[runs == inside[-1]][-1]
    found = {}
    for code in present[(present < low) | (present > high)].tolist():
        between = (points >= high) if code > high else (points <= low)
        between &= np.abs(points - low) < abs(code - low)
        has_end = np.isin(points[between & (runs != runs[points == code])], list(labelled)).any()
        found[code] = bool(has_end or code < 0 <= low or code - high > high - low)
    return found
