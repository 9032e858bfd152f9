"""Everyone's privacy costs as curves: values, slopes, and what each person would supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from noisegame._common import Array, Flags, Indices

ScalarFunction = Callable[[float], float]
# Below e^−230 of the cap a precision counts as zero: smaller numbers are slow and mean nothing.
_LOG_NEGLIGIBLE = -230.0
_NEARLY_LINEAR = 0.01
_BALANCED = 1e-7  # one more Newton step squares it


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

    def nearly_linear(self, precision: float) -> Flags:
        """Say whose supply jumps with their gain near a precision, defeating Newton's method."""
        return False

    def elasticity(self, precisions: Array, slope: Array) -> Array:
        """Return λ·c''(λ)/c'(λ), given the slope."""
        return precisions * self.curvature(precisions) / slope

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
        if near is None:
            return self._bracketed_balance(gain, pull, floor, cap)
        z = near
        for _ in range(4):  # from nearby, most people need no safeguard
            excess, step = self._newton(z, gain, pull)
            z, last = np.minimum(np.maximum(z * np.exp(step), floor), cap), z
            done = (np.abs(excess) < _BALANCED) & (np.abs(step) < 1e-6)
            if (still := (z == last) & ~done).any():
                done |= still & np.where(excess > 0, z == floor, z == cap) & (z > 0)
            if np.count_nonzero(done) > 0.95 * len(z):
                break
        people = np.flatnonzero(~done)
        z[people] = self.take(people)._bracketed_balance(
            gain[people], pull[people], floor[people], cap
        )
        return z

    def _newton(self, z: Array, gain: Array, pull: Array) -> tuple[Array, Array]:
        """Return log c'(z) − log(gain + pull/z²), and Newton's step in log z towards its zero."""
        slope, own = self.slope(z), pull / (z * z)
        wanted = gain + own
        excess = np.log(slope / wanted)
        return excess, excess / (-2 * own / wanted - self.elasticity(z, slope))

    def _bracketed_balance(self, gain: Array, pull: Array, floor: Array, cap: float) -> Array:
        if not len(gain):
            return gain
        lowest = np.maximum(floor, cap * np.exp(_LOG_NEGLIGIBLE))
        rises = self.slope(lowest) < gain + pull / lowest**2
        stops = self.slope(np.full(len(gain), cap)) > gain + pull / cap**2
        result = np.where(rises, cap, floor)
        people = np.flatnonzero(rises & stops)
        low, high = np.log(lowest[people]), np.full(len(people), np.log(cap))
        log_z, longest = high, np.inf
        for _ in range(200):
            if not people.size:
                break
            excess, step = self.take(people)._newton(np.exp(log_z), gain[people], pull[people])
            low, high = np.where(excess < 0, log_z, low), np.where(excess < 0, high, log_z)
            trusted = (low <= log_z + step) & (log_z + step <= high) & (np.abs(step) < longest)
            log_z = np.where(trusted, log_z + step, (low + high) / 2)
            result[people] = np.exp(log_z)
            balanced = trusted & (np.abs(excess) < _BALANCED) & (np.abs(step) < 1e-6)
            going = ~balanced & (high - low > 1e-15 * (1 + np.abs(high)))
            longest = np.where(trusted, 0.7 * np.abs(step), np.inf)[going]
            people, log_z, low, high = people[going], log_z[going], low[going], high[going]
        return np.clip(result, floor, cap, out=result)


@dataclass(frozen=True, eq=False)
class BuiltInCosts(Costs):
    """A built-in family. Each parameter is a 0-d array, or has an entry per person."""

    scale: Array
    shape: Array

    def times(self, factor: float) -> Self:
        return replace(self, scale=np.asarray(self.scale * factor))

    def take(self, people: Indices | int) -> Self:
        return type(self)(take(self.scale, people), take(self.shape, people))


class PowerCosts(BuiltInCosts):
    """c·λ^k, with k as the shape."""

    def value(self, precisions: Array) -> Array:
        return self.scale * _power(precisions, self.shape)

    def slope(self, precisions: Array) -> Array:
        return self.scale * self.shape * _power(precisions, self.shape - 1)

    def curvature(self, precisions: Array) -> Array:
        factor = self.scale * self.shape * (self.shape - 1)
        curvature = factor * _power(precisions, self.shape - 2)
        return curvature if factor.all() else np.where(factor > 0, curvature, 0.0)

    def elasticity(self, precisions: Array, slope: Array) -> Array:
        return self.shape - 1

    def nearly_linear(self, precision: float) -> Flags:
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

    def balance(
        self, gain: Array, pull: Array, floor: Array, cap: float, near: Array | None = None
    ) -> Array:
        if near is None:
            near = np.maximum(
                self.supply(gain, floor, cap), self.dominant_strategy(pull, floor, cap)
            )
        return super().balance(gain, pull, floor, cap, near)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        return supplied / gain / (self.shape - 1)

    def dominant_strategy(self, pull: Array, floor: Array, cap: float) -> Array:
        z = _power(pull / (self.scale * self.shape), 1 / (self.shape + 1))
        return np.minimum(np.fmax(z, floor), cap)


class ExponentialCosts(BuiltInCosts):
    """c·(e^(rλ) − 1), with r as the shape."""

    def value(self, precisions: Array) -> Array:
        return self.scale * np.expm1(self.shape * precisions)

    def slope(self, precisions: Array) -> Array:
        return self.scale * self.shape * np.exp(self.shape * precisions)

    def curvature(self, precisions: Array) -> Array:
        return self.shape * self.slope(precisions)

    def elasticity(self, precisions: Array, slope: Array) -> Array:
        return self.shape * precisions

    def nearly_linear(self, precision: float) -> Flags:
        return self.shape * precision < 2 * _NEARLY_LINEAR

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
