"""A goal as a standard error, and a standard error as a power or a margin."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scipy.optimize import brentq
from scipy.special import nctdtr, ndtr

from noisegame._common import Array, InputError
from noisegame._inference import critical_value


class Student(NamedTuple):
    """The law of a test whose standard error is estimated."""

    freedom: float  # of the critical value
    error_freedom: float  # of the estimated variance, which is less if a few people carry it
    stretch: float = 1.0  # the estimated error over the true one
    understated: float = 1.0  # the planned variance over the true one


NORMAL = Student(math.inf, math.inf)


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
    _spanned: dict[Student, float] = field(default_factory=dict, init=False, repr=False)

    @property
    def standard_error(self) -> float:
        """The largest standard error that meets the goal in a large sample."""
        return abs(self.wanted_margin or self.effect or 0.0) / self.spanned(NORMAL)

    @property
    def quantile(self) -> float:
        return self._critical(NORMAL)

    def spanned(self, student: Student) -> float:
        """Return how many standard errors the margin, or the effect, must be."""
        if student not in self._spanned:
            self._spanned[student] = self._span(student) / math.sqrt(student.understated)
        return self._spanned[student]

    def power(
        self, standard_error: float, student: Student = NORMAL, bias: float = 0.0
    ) -> float | None:
        """Return the power for the goal's effect, if it has one."""
        if self.effect is None:
            return None
        seen = (self.effect + bias) * math.copysign(1, self.effect)
        size = seen / standard_error if standard_error else math.inf
        return self._power_for(size * math.sqrt(student.understated), student)

    def coverage(self, bias: float, standard_error: float, student: Student = NORMAL) -> float:
        """Return the chance that the interval holds the truth. A one-sided one faces the null."""
        if not bias:  # Student's t is there to make it so
            return 1 - self.alpha
        size = bias * math.copysign(1, self.effect or 1) / (standard_error or math.ulp(0))
        return 1 - self._power_for(size * math.sqrt(student.understated), student)

    def reach(self, standard_error: float) -> float:
        """Return the smallest effect, or margin, for which this error would meet the goal."""
        return self.spanned(NORMAL) * standard_error

    def margin(self, standard_error: float, student: Student = NORMAL) -> float:
        """Return how far the confidence interval reaches from the estimate."""
        return self._critical(student) * standard_error / math.sqrt(student.understated)

    def _span(self, student: Student) -> float:
        critical = self._critical(student)
        if self.wanted_margin is not None and critical <= 0:
            raise InputError(
                f"A one-sided interval with goal.alpha = {self.alpha:g} has no margin. Give an "
                "alpha below 0.5, such as 0.05."
            )
        if self.wanted_margin is not None or critical == math.inf:
            return critical

        def excess(size: float) -> float:
            return self._power_for(size, student) - self.wanted_power

        if excess(0.0) >= 0:  # rounding, for a power a hair above alpha
            return math.ulp(1.0)
        beyond = abs(critical) + 1
        while excess(beyond) < 0:
            beyond *= 2
        return brentq(excess, 0, beyond, xtol=1e-14)

    def _critical(self, student: Student) -> float:
        if student.freedom < 1:
            return math.inf
        return student.stretch * float(critical_value(self.alpha / self.sides, student.freedom))

    def _power_for(self, size: float, student: Student) -> float:
        critical, freedom = self._critical(student), student.error_freedom
        if critical == math.inf or math.isnan(size):
            return math.nan

        def beyond(centre: float) -> float:
            found = 1 - nctdtr(freedom, centre, critical) if freedom < math.inf else math.nan
            # SciPy's gives NaN far in its tails, where the normal's 0 or 1 is as good.
            return float(ndtr(centre - critical) if math.isnan(found) else found)

        return beyond(size) + (beyond(-size) if self.sides == 2 else 0.0)
