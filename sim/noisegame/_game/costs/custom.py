"""A user's own cost functions, adapted to arrays and checked for convexity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import Array, Indices, InputError, per_person
from noisegame._game.costs.curves import Costs, ScalarFunction, take
from noisegame._game.tolerances import TYPED

Function = Callable[..., ArrayLike]
_PROBES = (0.0, 1e-4, 0.01, 0.1, 0.101, 0.3, 0.5, 0.7, 0.701, 0.9, 1.0)  # from floor to ceiling
_STEP = 1e-6  # of a difference, as a share of the precision: it balances rounding and curvature
_SAME_SLOPE = 1e-6  # a user's derivative may itself be a difference, and no more exact than this


@dataclass(frozen=True, eq=False)
class CustomCost:
    """Your own convex, non-decreasing privacy cost of a precision.

    It is judged only between each person's floor and ceiling, and may be infinite beyond them.

    Args:
        value: The cost, called as `value(precisions, *parameters)`. It is fastest on arrays.
        derivative: Its derivative, called likewise.
        parameters: Further arguments of both, each a number or one per person.

    Example:
        >>> CustomCost(lambda z, c: c * z**3, lambda z, c: 3 * c * z**2, parameters=[2]).value(1, 2)
        2
    """

    value: Callable[..., ArrayLike]
    derivative: Callable[..., ArrayLike]
    parameters: Sequence[ArrayLike] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        if not (callable(self.value) and callable(self.derivative)):
            raise InputError("CustomCost takes two functions: the cost, and its derivative.")
        if not isinstance(self.parameters, list | tuple):
            raise InputError(
                "CustomCost's parameters must be a list with an entry for each further argument "
                "of its functions. For one array of scales, give parameters=[scales]."
            )


@dataclass(frozen=True, eq=False)
class CustomCosts(Costs):
    """factor·value(λ, *parameters), whose curvature is taken by differences.

    Past a person's bounds, where solvers may look but nobody plays, it goes on along its tangent.
    """

    value_function: Function
    slope_function: Function
    parameters: tuple[NDArray, ...]  # who is asking, then the user's own
    factor: Array | float = 1.0
    straight: bool = False  # some stretch of it is, or nearly
    bounds: tuple[Array, ...] = ()  # the floor and the ceiling, unless they are 0 and the cap

    @classmethod
    def of(cls, cost: CustomCost, people: int, cap: float, floor: Array, ceiling: Array) -> Self:
        """Return the costs, unless probes show that they are not what the certificate assumes."""
        parameters = [
            per_person(values, people, f"CustomCost parameters[{index}]").copy()
            for index, values in enumerate(cost.parameters)
        ]
        middle = (take(floor, 0) + take(ceiling, 0)) / 2
        value, derivative = (
            _adapt(f, parameters, people, float(middle)) for f in (cost.value, cost.derivative)
        )
        bounds = (floor, ceiling) if floor.any() or (ceiling < cap).any() else ()
        costs = cls(value, derivative, (np.arange(people), *parameters), bounds=bounds)
        probes = (np.full(people, floor + share * (ceiling - floor)) for share in _PROBES)
        straight = False
        for left, right in pairwise(_Probe.of(costs, precisions) for precisions in probes):
            left.check_against(right)
            straight |= bool(
                ((right.slope <= left.slope * (1 + _SAME_SLOPE)) & (floor < ceiling)).any()
            )
        return replace(costs, straight=straight)

    def value(self, precisions: Array) -> Array:
        within = self._within(precisions)
        value = self._call(self.value_function, within)
        if self.bounds and (within != precisions).any():
            return np.maximum(value + self.slope(within) * (precisions - within), 0)
        return value

    def slope(self, precisions: Array) -> Array:
        return self._call(self.slope_function, self._within(precisions))

    def curvature(self, precisions: Array) -> Array:
        # A central difference sees a kink from either side.
        rise = self.slope(precisions * (1 + _STEP)) - self.slope(precisions * (1 - _STEP))
        return np.fmax(rise / (2 * _STEP * precisions), 0.0)

    def nearly_linear(self, precision: float) -> bool:
        return self.straight

    def times(self, factor: Array | float) -> Self:
        return replace(self, factor=self.factor * factor)

    def take(self, people: Indices | int) -> Self:
        parameters = tuple(take(each, people) for each in self.parameters)
        bounds = tuple(take(each, people) for each in self.bounds)
        factor = take(np.asarray(self.factor), people)
        return replace(self, parameters=parameters, factor=factor, bounds=bounds)

    def of_person(self, person: int) -> tuple[ScalarFunction, ScalarFunction]:
        """An agent who asks about any precision gets the user's own answer."""
        return Costs.of_person(replace(self, bounds=()) if self.bounds else self, person)

    def public(self) -> CustomCost:
        """Return a cost whose curves these are, if no factor has been applied."""
        value, slope = self.value_function, self.slope_function
        if isinstance(value, _Elementwise) and isinstance(slope, _Elementwise):
            return CustomCost(value.function, slope.function, parameters=self.parameters[1:])
        return CustomCost(value, slope, parameters=self.parameters)

    def _within(self, precisions: Array) -> Array:
        return np.clip(precisions, self.bounds[0], self.bounds[1]) if self.bounds else precisions

    def _call(self, function: Function, precisions: Array) -> Array:
        result = np.asarray(function(precisions, *self.parameters), dtype=float)
        return self.factor * np.broadcast_arrays(result, precisions)[0]


@dataclass(frozen=True)
class _Elementwise:
    """A function in which one precision gives one cost. It has no use for who is asking."""

    function: Function

    def __call__(self, precisions: Array, who: Indices, *parameters: Array) -> ArrayLike:
        return self.function(precisions, *parameters)


@dataclass(frozen=True)
class _WholePopulation:
    """A function that holds an array per person itself, so it must be given everyone at once."""

    function: Function
    parameters: list[Array]
    people: int

    def __call__(self, precisions: Array, who: Indices, *_: Array) -> ArrayLike:
        precisions, who = np.broadcast_arrays(precisions, np.asarray(who, np.intp))
        result, waiting = np.empty(who.shape), np.ones(who.shape, bool)
        while waiting.any():  # copies of one person who differ need a call each
            everyone = np.full(self.people, np.max(precisions))
            everyone[who[waiting]] = precisions[waiting]
            served = waiting & ((everyone[who] == precisions) | np.isnan(everyone[who]))
            result[served] = np.asarray(self.function(everyone, *self.parameters))[who[served]]
            waiting &= ~served
        return result


def _adapt(function: Function, parameters: list[Array], people: int, middle: float) -> Function:
    """Return the function as one of (precisions, who, *parameters), for any group of people."""
    first = [take(each, 0) for each in parameters]
    if np.ndim(function(np.float64(middle), *first)):
        return _WholePopulation(function, parameters, people)
    try:
        function(np.full(2, middle), *first)
    except (TypeError, ValueError):  # written for one number, with math.exp or an `if`
        function = np.vectorize(function, otypes=[float])
    return _Elementwise(function)


@dataclass(frozen=True)
class _Probe:
    """Everyone's cost and slope at one precision."""

    precision: Array
    value: Array
    slope: Array

    @classmethod
    def of(cls, costs: Costs, precisions: Array) -> Self:
        with np.errstate(all="ignore"):
            probe = cls(precisions, costs.value(precisions), costs.slope(precisions))
        for name, values in (("value", probe.value), ("derivative", probe.slope)):
            if not (usable := np.isfinite(values) & (values >= 0)).all():
                raise InputError(
                    f"The custom cost's {name} is {values[~usable][0]:g} at precision "
                    f"{precisions[~usable][0]:g}. It must be finite and not negative wherever "
                    "people may play. Keep them from there with max_kept or min_kept."
                )
        return probe

    def check_against(self, right: Self) -> None:
        """A convex function's chord is steeper than its left slope, and flatter than its right."""
        width, rise = right.precision - self.precision, right.value - self.value
        rounding = TYPED * right.value + _SAME_SLOPE * right.slope * width

        def span(faults: NDArray[np.bool_]) -> str:
            low, high = self.precision[faults][0], right.precision[faults][0]
            return f"between precisions {low:g} and {high:g}"

        if (falls := self.slope * width > right.slope * width + rounding).any():
            raise InputError(
                f"The custom cost is not convex: its derivative falls {span(falls)}. "
                "Give a cost whose derivative never falls."
            )
        off = (rise < self.slope * width - rounding) | (rise > right.slope * width + rounding)
        if off.any():
            raise InputError(
                f"The custom cost's derivative does not match its value {span(off)}. "
                "Check the derivative's formula, and that the cost is convex."
            )
