"""A goal as a standard error, and a standard error as a power or a margin."""

import math
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from scipy.optimize import brentq
from scipy.special import nctdtr, ndtr, ndtri, stdtrit

from noisegame._common import Array, InputError
from noisegame._inference import normal_quantile
from noisegame._scenario import GoalKeys

_MOST_LISTED = 12


@dataclass(frozen=True, eq=False)
class Goal:
    """The goal's keys, and its weight on each coefficient."""

    keys: GoalKeys
    contrast: Array
    label: str

    @classmethod
    def of(cls, keys: GoalKeys | None, names: tuple[str, ...]) -> "Goal":
        """Return the goal, refusing one that is absent or names no coefficient."""
        listed = ", ".join(f'"{name}"' for name in names[:_MOST_LISTED])
        listed += " and more" * (len(names) > _MOST_LISTED)
        if keys is None:
            raise InputError(
                "The scenario has no goal to plan for. Add a [goal] section with a coefficient, "
                "and an effect or a margin; or use --set goal.coefficient=NAME --set "
                f"goal.effect=0.1. The coefficients are {listed}."
            )
        if (name := keys.coefficient) is not None and name not in names:
            levels = [known for known in names if name and name in known]
            near = levels or get_close_matches(name, names, 1)
            hint = f' Did you mean "{near[0]}"?' if near else ""
            raise InputError(
                f'goal.coefficient is "{name}", which is not a coefficient of the formula.{hint} '
                f"Choose from {listed}."
            )
        return cls(keys, keys.vector(names), keys.label or names[0])

    @property
    def standard_error(self) -> float:
        """The largest standard error that meets the goal."""
        return abs(self.keys.margin or self.keys.effect or 0.0) / self.standard_errors_spanned

    @cached_property
    def standard_errors_spanned(self) -> float:
        """How many standard errors the margin, or the effect, must be."""
        keys = self.keys
        if keys.margin is not None:
            if self._quantile <= 0:
                raise InputError(
                    f"A one-sided interval with goal.alpha = {keys.alpha:g} has no margin. Give an "
                    "alpha below 0.5, such as 0.05."
                )
            return self._quantile
        if self._power_for(0.0) >= keys.power:  # rounding, for a power a hair above alpha
            return math.ulp(1.0)
        beyond = self._quantile + float(ndtri(keys.power)) + 1
        return brentq(lambda size: self._power_for(size) - keys.power, 0, beyond, xtol=1e-14)

    def power(self, standard_error: float) -> float | None:
        """Return the power for the goal's effect, if it has one."""
        effect = self.keys.effect
        return None if effect is None else self._power_for(abs(effect) / standard_error)

    def reach(self, standard_error: float) -> float:
        """Return the smallest effect, or margin, for which this error would meet the goal."""
        return self.standard_errors_spanned * standard_error

    def margin(self, standard_error: float) -> float:
        """Return how far the confidence interval reaches from the estimate."""
        return self._quantile * standard_error

    def under_t(self, freedom: float) -> float:
        """Return the power or the margin of a survey that just meets the goal, by Student's t."""
        quantile = float(-stdtrit(freedom, self.keys.alpha / self.keys.sides))
        if self.keys.margin is not None:
            return quantile * self.standard_error
        return float(1 - nctdtr(freedom, self.standard_errors_spanned, quantile))

    @property
    def _quantile(self) -> float:
        return normal_quantile(2 * self.keys.alpha / self.keys.sides)

    def _power_for(self, size: float) -> float:
        other_tail = ndtr(-size - self._quantile) if self.keys.sides == 2 else 0.0
        return float(ndtr(size - self._quantile) + other_tail)
