"""A goal as a standard error, and a standard error as a power or a margin."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scipy.optimize import brentq
from scipy.special import nctdtr, ndtr, ndtri

from noisegame._common import Array, InputError
from noisegame._inference import critical_value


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
        """The largest standard error that meets the goal."""
        return abs(self.wanted_margin or self.effect or 0.0) / self.standard_errors_spanned

    @cached_property
    def standard_errors_spanned(self) -> float:
        """How many standard errors the margin, or the effect, must be."""
        if self.wanted_margin is not None:
            if self._quantile <= 0:
                raise InputError(
                    f"A one-sided interval with goal.alpha = {self.alpha:g} has no margin. Give an "
                    "alpha below 0.5, such as 0.05."
                )
            return self._quantile
        if self._power_for(0.0) >= self.wanted_power:  # rounding, for a power a hair above alpha
            return math.ulp(1.0)
        beyond = self._quantile + float(ndtri(self.wanted_power)) + 1
        return brentq(lambda size: self._power_for(size) - self.wanted_power, 0, beyond, xtol=1e-14)

    def power(self, standard_error: float) -> float | None:
        """Return the power for the goal's effect, if it has one."""
        return None if self.effect is None else self._power_for(abs(self.effect) / standard_error)

    def reach(self, standard_error: float) -> float:
        """Return the smallest effect, or margin, for which this error would meet the goal."""
        return self.standard_errors_spanned * standard_error

    def margin(self, standard_error: float) -> float:
        """Return how far the confidence interval reaches from the estimate."""
        return self._quantile * standard_error

    def under_t(self, freedom: float) -> float:
        """Return the power or the margin of a survey that just meets the goal, by Student's t."""
        quantile = float(critical_value(self.alpha / self.sides, freedom))
        if self.wanted_margin is not None:
            return quantile * self.standard_error
        return float(1 - nctdtr(freedom, self.standard_errors_spanned, quantile))

    @property
    def _quantile(self) -> float:
        return float(critical_value(self.alpha / self.sides))

    def _power_for(self, size: float) -> float:
        other_tail = ndtr(-size - self._quantile) if self.sides == 2 else 0.0
        return float(ndtr(size - self._quantile) + other_tail)
