"""Everyone's privacy costs as curves: values, slopes, and what each person would supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from noisegame._game.checks import Array, Indices

ScalarFunction = Callable[[float], float]
# Below e^−230 of the cap a precision counts as zero: smaller numbers are slow and mean nothing.
_LOG_NEGLIGIBLE = -230.0
_NEARLY_LINEAR = 0.01


class Costs(ABC):
    """One convex, non-decreasing curve per person. Arrays have an entry per person.

    Infinities stand for limits here, so callers silence NumPy's floating-point warnings.
    """

    @abstractmethod
    def value(self, precisions: Array) -> Array:
        """Return c(λ)."""

    @abstractmethod
    def slope(self, precisions: Array) -> Array:
        """Return c'(λ)."""

    @abstractmethod
    def curvature(self, precisions: Array) -> Array:
        """Return c''(λ)."""

    @abstractmethod
    def times(self, factor: float) -> Self:
        """Return every cost multiplied by the factor."""

    @abstractmethod
    def take(self, people: Indices | int) -> Self:
        """Return the costs of some people, or of one."""

    def of_person(self, person: int) -> tuple[ScalarFunction, ScalarFunction]:
        """Return one person's cost and its slope, as functions of a number."""
        own = self.take(person)
        return (
            lambda precision: float(own.value(np.asarray(precision))),
            lambda precision: float(own.slope(np.asarray(precision))),
        )

    def nearly_linear(self) -> Array | bool:
        """Say whose supply is known to jump with their gain, which defeats Newton's method."""
        return False

    def supply(self, gain: Array, floor: Array, cap: float) -> Array:
        """Return the z in [floor, cap] that minimises c(z) − gain·z."""
        return self.balance(gain, np.zeros_like(gain), floor, cap)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        """Return the derivative of `supply` in the gain, for people between their bounds."""
        return 1 / self.curvature(supplied)

    def dominant_strategy(self, pull: Array, floor: Array, cap: float) -> Array:
        """Return the z in [floor, cap] that minimises c(z) + pull/z."""
        return self.balance(np.zeros_like(pull), pull, floor, cap)

    def balance(
        self, gain: Array, pull: Array, floor: Array, cap: float, near: Array | None = None
    ) -> Array:
        """Return the z in [floor, cap] that minimises c(z) − gain·z + pull/z."""
        lowest, highest = np.maximum(floor, cap * np.exp(_LOG_NEGLIGIBLE)), np.full(len(gain), cap)
        rises = self.slope(lowest) < gain + pull / lowest**2
        stops = self.slope(highest) > gain + pull / cap**2
        result = np.where(rises, cap, floor)
        people = np.flatnonzero(rises & stops)
        low, high = np.log(lowest[people]), np.log(highest[people])
        log_z = high if near is None else np.clip(np.log(near[people]), low, high)
        last_step = np.inf
        for _ in range(200):  # Newton on log c'(z) = log(gain + pull/z²), within a bracket
            if not people.size:
                break
            costs, z = self.take(people), np.exp(log_z)
            slope, own = costs.slope(z), pull[people] / z**2
            wanted = gain[people] + own
            excess = np.log(slope / wanted)
            low, high = np.where(excess < 0, log_z, low), np.where(excess < 0, high, log_z)
            newton = log_z - excess / (z * costs.curvature(z) / slope + 2 * own / wanted)
            trusted = (low <= newton) & (newton <= high) & (np.abs(newton - log_z) < last_step)
            moved = np.where(trusted, newton, (low + high) / 2)
            result[people] = np.exp(moved)
            going = ~(trusted & (np.abs(excess) < 1e-8)) & (high - low > 1e-15 * (1 + abs(high)))
            last_step = np.where(trusted, 0.7 * np.abs(moved - log_z), np.inf)[going]
            people, log_z, low, high = people[going], moved[going], low[going], high[going]
        return np.clip(result, floor, cap, out=result)


@dataclass(frozen=True, eq=False)
class _ScaledCosts(Costs):
    """A built-in family. Each parameter is a 0-d array, or has an entry per person."""

    scale: Array
    shape: Array

    def times(self, factor: float) -> Self:
        return replace(self, scale=np.asarray(self.scale * factor))

    def take(self, people: Indices | int) -> Self:
        return type(self)(take(self.scale, people), take(self.shape, people))


class PowerCosts(_ScaledCosts):
    """c·λ^k, with k as the shape."""

    def value(self, precisions: Array) -> Array:
        return self.scale * _power(precisions, self.shape)

    def slope(self, precisions: Array) -> Array:
        return self.scale * self.shape * _power(precisions, self.shape - 1)

    def curvature(self, precisions: Array) -> Array:
        factor = self.scale * self.shape * (self.shape - 1)
        return np.where(factor > 0, factor * _power(precisions, self.shape - 2), 0.0)

    def nearly_linear(self) -> Array | bool:
        return self.shape < 1 + _NEARLY_LINEAR

    def supply(self, gain: Array, floor: Array, cap: float) -> Array:
        # z = (gain/(ck))^(1/(k−1)), which jumps from 0 to ∞ if k = 1. fmax takes 0/0 to the floor.
        z = gain / self.scale
        z /= self.shape
        if self.shape.ndim or self.shape != 2:
            log_z = np.log(z, out=z)
            log_z /= self.shape - 1
            least = np.log(cap) + _LOG_NEGLIGIBLE
            counts = log_z > least
            z = np.exp(np.clip(log_z, least, np.log(cap) + 1, out=z), out=z)
            z *= counts
        return np.minimum(np.fmax(z, floor, out=z), cap, out=z)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        return supplied / gain / (self.shape - 1)

    def dominant_strategy(self, pull: Array, floor: Array, cap: float) -> Array:
        z = _power(pull / (self.scale * self.shape), 1 / (self.shape + 1))
        return np.minimum(np.fmax(z, floor), cap)


class ExponentialCosts(_ScaledCosts):
    """c·(e^(rλ) − 1), with r as the shape."""

    def value(self, precisions: Array) -> Array:
        return self.scale * np.expm1(self.shape * precisions)

    def slope(self, precisions: Array) -> Array:
        return self.scale * self.shape * np.exp(self.shape * precisions)

    def curvature(self, precisions: Array) -> Array:
        return self.shape * self.slope(precisions)

    def supply(self, gain: Array, floor: Array, cap: float) -> Array:
        z = np.log(gain / (self.scale * self.shape)) / self.shape
        return np.minimum(np.fmax(z, floor, out=z), cap, out=z)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        return 1 / (self.shape * gain)


def take(parameter: Array, people: Indices | int) -> Array:
    """Return some people's entries of a parameter that may be shared."""
    return np.asarray(parameter[people]) if parameter.ndim else parameter


def _power(base: Array, exponent: Array) -> Array:
    # NumPy has fast paths for squares and the like only when the exponent is a Python number.
    return base ** (exponent if np.ndim(exponent) else float(exponent))
