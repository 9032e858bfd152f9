"""Everyone's privacy costs as curves: values, slopes, and what each person would supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Flags, Indices
from noisegame._game.tolerances import CLOSED_BRACKET, NEWTON_STEP

ScalarFunction = Callable[[float], float]
# Below e^−230 of the ceiling a precision counts as zero: smaller numbers are slow and mean nothing.
LOG_NEGLIGIBLE = -230.0
NEARLY_LINEAR = 0.01  # an elasticity of the slope, below which supply all but jumps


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
    def times(self, factor: Array | float) -> Self:
        """Return the costs multiplied by a number, or by one per person."""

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

    def supply(self, gain: Array, floor: Array, ceiling: Array) -> Array:
        """Return the z in [floor, ceiling] that minimises c(z) − gain·z."""
        return self.balance(gain, np.zeros_like(gain), floor, ceiling)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        """Return the derivative of `supply` in the gain, for people between their bounds."""
        return 1 / self.curvature(supplied)

    def dominant_strategy(self, pull: Array, floor: Array, ceiling: Array) -> Array:
        """Return the z in [floor, ceiling] that minimises c(z) + pull/z."""
        return self.balance(np.zeros_like(pull), pull, floor, ceiling)

    def balance(
        self, gain: Array, pull: Array, floor: Array, ceiling: Array, near: Array | None = None
    ) -> Array:
        """Return the z in [floor, ceiling] that minimises c(z) − gain·z + pull/z."""
        if near is None:
            return self.bracketed_balance(gain, pull, floor, ceiling, ceiling)
        z = near
        for _ in range(4):  # from nearby, most people need no safeguard
            excess, step = self.newton_step(z, gain, pull)
            z, last = np.minimum(np.maximum(z * np.exp(step), floor), ceiling), z
            done = _balanced(excess, step)
            if (still := (z == last) & ~done).any():
                done |= still & np.where(excess > 0, z == floor, z == ceiling) & (z > 0)
            if np.count_nonzero(done) > 0.95 * len(z):
                break
        people = np.flatnonzero(~done)
        z[people] = self.take(people).bracketed_balance(
            gain[people], pull[people], floor[people], ceiling[people], z[people]
        )
        return z

    def newton_step(self, z: Array, gain: Array, pull: Array) -> tuple[Array, Array]:
        """Return log c'(z) − log(gain + pull/z²), and Newton's step in log z towards its zero."""
        slope, own = self.slope(z), pull / (z * z)
        wanted = gain + own
        excess = np.log(slope / wanted)
        return excess, excess / (-2 * own / wanted - self.elasticity(z, slope))

    def bracketed_balance(
        self, gain: Array, pull: Array, floor: Array, ceiling: Array, start: Array
    ) -> Array:
        """Return `balance` from any start: Newton's method, kept within a bracket."""
        if not len(gain):
            return gain
        lowest = np.maximum(floor, ceiling * np.exp(LOG_NEGLIGIBLE))
        rises = self.slope(lowest) < gain + pull / lowest**2
        stops = self.slope(ceiling) > gain + pull / ceiling**2
        result = np.where(rises, ceiling, floor)
        people = np.flatnonzero(rises & stops)
        low, high = np.log(lowest[people]), np.log(ceiling[people])
        log_z, longest = np.log(start[people]), np.inf
        log_z = np.where(log_z > low, np.minimum(log_z, high), high)
        for _ in range(200):
            if not people.size:
                break
            excess, step = self.take(people).newton_step(np.exp(log_z), gain[people], pull[people])
            low, high = np.where(excess < 0, log_z, low), np.where(excess < 0, high, log_z)
            trusted = (low <= log_z + step) & (log_z + step <= high) & (np.abs(step) < longest)
            log_z = np.where(trusted, log_z + step, (low + high) / 2)
            result[people] = np.exp(log_z)
            balanced = trusted & _balanced(excess, step)
            going = ~balanced & (high - low > CLOSED_BRACKET * (1 + np.abs(high)))
            longest = np.where(trusted, 0.7 * np.abs(step), np.inf)[going]
            people, log_z, low, high = people[going], log_z[going], low[going], high[going]
        return np.clip(result, floor, ceiling, out=result)


def _balanced(excess: Array, step: Array) -> NDArray[np.bool_]:
    return (np.abs(excess) < NEWTON_STEP) & (np.abs(step) < 10 * NEWTON_STEP)


def cubic_root(a: Array, b: Array, c: Array) -> Array:
    """Return the z > 0 with az³ + bz² = c, or NaN, by Newton's method from a close upper bound."""
    z = np.maximum(-b, 0) / a + np.fmin(np.cbrt(c / a), np.sqrt(c / np.abs(b)))
    for _ in range(6):
        slope = a * z + b
        z -= (slope * z - c / z) / (a * z + 2 * slope)
    return z


def take(parameter: Array, people: Indices | int) -> Array:
    """Return some people's entries of a parameter that may be shared."""
    return np.asarray(parameter[people]) if parameter.ndim else parameter


def compact(values: Array) -> Array:
    """Return the one number behind an array that only broadcasts it, or else the array."""
    return np.asarray(values[0]) if values.strides == (0,) and len(values) else values
