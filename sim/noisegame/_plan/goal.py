"""A goal as a standard error, and a standard error as a power or a margin."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import nctdtr, ndtr, stdtrit

from noisegame._common import Array, InputError
from noisegame._inference import critical_value
from noisegame._plan.remembering import remembered


@dataclass(frozen=True, eq=False)
class Student:
    """The law of a test whose standard error is estimated.

    Arrays have an entry for each way in which the survey may turn out and still allow a test.
    """

    freedom: Array | float  # of the critical value
    error_freedom: Array | float  # of the estimated variance, less if a few people carry it
    stretch: Array | float = 1.0  # the estimated error over the true one
    understated: Array | float = 1.0  # the planned variance over the true one
    chances: Array | float = 1.0
    skewness: float = 0.0  # of the estimate, towards the effect


NORMAL, NO_TEST = Student(math.inf, math.inf), Student(1.0, 1.0, chances=0.0)


@dataclass(frozen=True, eq=False)
class Goal:
    """A power for an effect, or else a margin."""

    contrast: Array  # its weight on each coefficient
    label: str
    effect: float | None
    wanted_power: float
    wanted_margin: float | None
    alpha: float
    sides: int
    per_person: float | None  # the money that it takes to recruit one, if there is a budget
    stated: dict[str, Any]  # as the summary repeats it

    @property
    def standard_error(self) -> float:
        """The largest standard error that meets the goal in a large sample."""
        return abs(self.wanted_margin or self.effect or 0.0) / self.spanned(NORMAL)

    @property
    def quantile(self) -> float:
        return float(critical_value(self.alpha / self.sides))

    def power(
        self, standard_error: float, student: Student = NORMAL, bias: float = 0.0
    ) -> float | None:
        """Return the power for the goal's effect, if it has one."""
        if self.effect is None:
            return None
        seen = (self.effect + bias) * math.copysign(1, self.effect)
        size = seen / standard_error if standard_error else math.inf
        return self._power_for(student)(size)

    def coverage(self, bias: float, standard_error: float, student: Student = NORMAL) -> float:
        """Return the chance that the interval holds the truth. A one-sided one faces the null."""
        if not bias:  # Student's t is there to make it so
            return 1 - self.alpha
        size = bias * math.copysign(1, self.effect or 1) / (standard_error or math.ulp(0))
        return 1 - self._power_for(student)(size)

    def reach(self, standard_error: float) -> float:
        """Return the smallest effect, or margin, for which this error would meet the goal."""
        return self.spanned(NORMAL) * standard_error

    def margin(self, standard_error: float, student: Student = NORMAL) -> float:
        """Return how far the confidence interval reaches: over surveys, the harmonic mean."""
        with np.errstate(divide="ignore", invalid="ignore"):
            nearness = student.chances * np.sqrt(student.understated) / self._critical(student)
            return float(standard_error / np.sum(nearness))

    @remembered()
    def spanned(self, student: Student) -> float:
        """Return how many standard errors the margin, or the effect, must be."""
        if self.wanted_margin is not None:
            if self.quantile <= 0:
                raise InputError(
                    f"A one-sided interval with goal.alpha = {self.alpha:g} has no margin. Give an "
                    "alpha below 0.5, such as 0.05."
                )
            return self.margin(1.0, student)
        if np.sum(student.chances) <= self.wanted_power:
            return math.inf
        power = self._power_for(student)

        def excess(size: float) -> float:
            return power(size) - self.wanted_power

        if excess(0.0) >= 0:  # rounding, for a power a hair above alpha
            return math.ulp(1.0)
        beyond = abs(self.quantile) + 2
        while excess(beyond) < 0:
            beyond *= 2
        return brentq(excess, 0, beyond, xtol=1e-14)

    def _critical(self, student: Student) -> Array:
        return student.stretch * -stdtrit(student.freedom, self.alpha / self.sides)

    def _power_for(self, student: Student) -> Callable[[float], float]:
        """Return the power as a function of the effect, in planned standard errors."""
        critical, signs = self._critical(student), np.array([[1], [-1]])[: self.sides]
        # A skewed estimate has its largest estimated errors when it lies in its long tail.
        spread = np.sqrt(np.maximum(1 - signs * critical * student.skewness, 1))
        scales, critical = signs * np.sqrt(student.understated) / spread, critical / spread

        def power(size: float) -> float:
            if not np.any(student.chances):
                return math.nan
            found = ndtr(size * scales - critical)
            if np.isfinite(student.error_freedom).all():
                by_t = 1 - nctdtr(student.error_freedom, size * scales, critical)
                # SciPy's gives NaN far in its tails, where the normal's 0 or 1 is as good.
                found = np.where(np.isnan(by_t), found, by_t)
            return float(np.sum(student.chances * found))

        return power
