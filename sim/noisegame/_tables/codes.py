"""Codes for no answer among a column's numbers: values of a telling shape, apart from the scale."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from noisegame._tables.messages import number_text
from noisegame._tables.table import Numbers

Counts = NDArray[np.intp]

_MOST_CODES = 6  # on each side
_SENTINEL = re.compile(r"(\d)\1+|9+\d|[789]|99+\.9\d*")
_TAIL = 20  # the people who show how fast a column thins out
_BY_CHANCE = 0.001  # a gap that a heavy tail leaves less often than this is no accident
# The gap, in ranges of the other values, that settles it for a code of 1, 2, 3 or more digits.
_FAR = (8, 4, 1.5, 1)


def codes_among(values: Numbers, labelled: Collection[float], *, least: int = 0) -> list[float]:
    """The codes that lie apart. A positive one without a label is at least `least`."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    codes = _labelled(distinct, labelled)
    with np.errstate(all="ignore"):
        rest = ~np.isin(distinct, codes)
        codes += [code for code in _at_the_top(distinct[rest], counts[rest]) if code >= least]
        rest = ~np.isin(distinct, codes)
        codes += _negative(distinct[rest], counts[rest]) or [
            -code for code in _at_the_top(-distinct[rest][::-1], counts[rest][::-1])
        ]
    return sorted(codes)


def _is_sentinel(value: float) -> bool:
    return value > 0 and bool(_SENTINEL.fullmatch(number_text(value)))


def _at_the_top(distinct: Numbers, counts: Counts) -> list[float]:
    """The most sentinels at the top of a column that a gap parts from all below them."""
    found: list[float] = []
    for codes in range(1, min(_MOST_CODES, len(distinct) - 2) + 1):
        if not _is_sentinel(distinct[-codes]):
            break
        if _are_apart(distinct, counts, codes):
            found = distinct[-codes:].tolist()
    return found


def _are_apart(distinct: Numbers, counts: Counts, codes: int) -> bool:
    rest, first, holders = distinct[:-codes], distinct[-codes], counts[-codes:].sum()
    gap, extent, steps = first - rest[-1], rest[-1] - rest[0], np.diff(rest)
    is_scale = bool((steps == 1).all())
    if first < 10 and not is_scale:
        return False  # one digit is a code only beside steps such as 1 to 5
    if gap < (2 if is_scale and codes > 1 else 2.5 * np.median(steps[-5:])) or gap < extent / 10:
        return False  # the next level of a dose or a price, or a top code
    if is_scale and gap >= 3 and counts[-codes - 1] >= max(10, counts[:-codes].sum() / 10):
        return True  # the scale ends at a step that many chose
    # Chance gives 22 more often than 99, and seldom gives one far value to several people.
    text = number_text(first).replace(".", "")
    digits = len(text) - (text[0] < "7") + (holders > 1)
    if not is_scale and counts[1:-codes].sum() < min(10, counts[0]):
        digits = 1  # where most have none, the few others show little of the range
    return bool(
        gap >= _FAR[min(digits, len(_FAR)) - 1] * extent
        or _chance_of_gap(distinct, counts, codes) < _BY_CHANCE
    )


def _chance_of_gap(distinct: Numbers, counts: Counts, codes: int) -> float:
    """How often a power law, fitted to the values below the gap, would leave one so wide.

    There the logarithm of each gap, times the number of people above it, is exponential with one
    mean (Rényi). That holds for a top code too, as it only merges the values above it.
    """
    origin = distinct[0] - np.median(np.diff(distinct[:-codes]))
    above = np.cumsum(counts[::-1])[:-1]
    spacings = above * -np.diff(np.log(distinct[::-1] - origin))
    people = above[codes:] - above[codes - 1]
    last = min(np.searchsorted(people, min(_TAIL, counts[:-codes].sum() / 2)), len(people) - 1)
    return float(
        (1 + spacings[codes - 1] / spacings[codes : codes + last + 1].sum()) ** -people[last]
    )


def _negative(distinct: Numbers, counts: Counts) -> list[float]:
    """A few small or sentinel numbers below zero, in a column that is otherwise never negative."""
    codes = int((distinct < 0).sum())
    below, rest = distinct[:codes], distinct[codes:]
    if not 0 < codes <= _MOST_CODES or len(rest) < 2 or below[0] == -rest[-1]:  # as in -2 to 2
        return []
    if not all(code in range(1, 10) or _is_sentinel(code) for code in (-below).tolist()):
        return []
    gap, extent, step = rest[0] - below[-1], rest[-1] - rest[0], np.diff(rest[:6]).mean()
    is_common = counts[:codes].mean() >= 4 and not step / 2 <= gap <= 1.5 * step
    is_far = len(rest) > 2 and gap > max(extent, 5)
    if gap > max(2.5 * step, extent / 5):
        is_far |= gap > 12 * step
        is_far |= _chance_of_gap(-distinct[::-1], counts[::-1], codes) < 10 * _BY_CHANCE
    # As -1 among incomes, which start at 0 or give it to several people.
    is_tiny = -10 * below[0] < np.median(np.diff(rest)) and (rest[0] == 0 or counts[0] > 3)
    return below.tolist() if is_common or is_far or is_tiny else []


def _labelled(present: Numbers, labelled: Collection[float]) -> list[float]:
    """The labelled values that a gap parts from the scale. The labels' words play no part."""
    points, plain = np.union1d(present, list(labelled)), np.setdiff1d(present, list(labelled))
    if len(points) < 3 or not labelled:
        return []
    steps = np.diff(points)
    step = max(1, np.quantile(steps, 0.25, method="lower"))
    runs = np.cumsum([0, *(steps > 1.5 * step)])
    # The scale holds every value without a label. With none, it is the run that starts from 1.
    inside = runs[np.isin(points, plain)] if len(plain) else runs[[np.abs(points - 1).argmin()]]
    low, high = points[runs == inside[0]][0], points[runs == inside[-1]][-1]

    def is_code(value: float) -> bool:
        if value < 0:
            return bool(value < low and (low >= 0 or _is_sentinel(-value)))
        # Otherwise it may be a top code, or the end of a rating above steps that nobody chose.
        is_past_the_end = step == 1 and low < high and (high in labelled or value > 2 * high - low)
        return bool(
            value > max(high, 0)
            and (is_past_the_end or (_is_sentinel(value) and value not in (7, 90)))
        )

    return list(filter(is_code, present.tolist()))
