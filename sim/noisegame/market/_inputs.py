"""Checks of a market's valuations, prices and coalitions."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import Caveat, InputError, finite_array, read_only, whole_number
from noisegame.market._lottery import EQUAL_REVENUE


def amounts(values: ArrayLike, name: str, owners: str, max_valuation: float) -> NDArray:
    """Return a copy of a non-empty list of amounts in [0, max_valuation]."""
    array = finite_array(values, name)
    if array.ndim != 1:
        raise InputError(f"{name} must be a flat list of numbers, but has shape {array.shape}.")
    if len(array) == 0:
        raise InputError(f"{name} is empty, so there are no {owners}. Give at least one.")
    outside = (array < 0) | (array > max_valuation)
    if outside.any():
        first = int(outside.argmax())
        cure = "Correct it" + ("." if array[first] < 0 else ", or raise max_valuation.")
        raise InputError(
            f"{name}[{first}] is {array[first]}, outside the range from 0 to "
            f"max_valuation = {max_valuation}. {cure}"
        )
    return read_only(array + 0.0)


def price_list(
    prices: int | ArrayLike, max_valuation: float, limit: int, mechanism: str
) -> NDArray:
    """Return the listed prices, or so many prices V·j/m."""
    if np.isscalar(prices):
        count = whole_number(prices, "prices, unless it is a list,")
    else:
        listed = amounts(prices, "prices", "prices", max_valuation)
        count = len(listed)
    if count > limit:
        raise InputError(
            f'{count:,} prices are too many: the "{mechanism}" mechanism takes up to {limit:,}. '
            'Use fewer, or mechanism = "continuous", which allows every price in the range.'
        )
    if not np.isscalar(prices):
        return listed
    # Rounded once, from V as it is written, so that the price 0.3 equals the valuation 0.3.
    top, bottom = Fraction(repr(max_valuation)).as_integer_ratio()
    return read_only(np.array([top * j / (bottom * count) for j in range(1, count + 1)]))


def near_misses(valuations: NDArray, prices: NDArray) -> Iterator[Caveat]:
    """Yield a caveat if buyers refuse a price only because one of the two was rounded."""
    refused = np.append(prices, np.inf)[np.searchsorted(prices, valuations, side="right")]
    missed = valuations >= refused * (1 - EQUAL_REVENUE)
    if missed.any():
        first = missed.argmax()
        yield Caveat(
            "rounded_price",
            f"Rounding alone keeps {missed.sum():,} of the buyers from a price: the valuation "
            f"{valuations[first]} does not buy at {refused[first]}. Round the valuations and any "
            "computed prices.",
        )


def member_list(members: Iterable[int], buyers: int) -> NDArray:
    """Return the distinct buyers of a coalition."""
    listed = list(members) if isinstance(members, Iterable) else []
    if not listed:
        raise InputError("A coalition is a list of at least one buyer, such as [2, 3].")
    for member in listed:
        if isinstance(member, bool) or not isinstance(member, Integral) or not 0 <= member < buyers:
            raise InputError(
                f"The coalition names buyer {member}, but the buyers are numbered from 0 to "
                f"{buyers - 1}."
            )
    if len(set(listed)) < len(listed):
        raise InputError("The coalition names a buyer twice. List each member once.")
    return np.array(listed, dtype=np.intp)
