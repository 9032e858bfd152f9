"""A goal, as the standard error that meets it by the normal approximation."""

import math
from dataclasses import dataclass
from difflib import get_close_matches

from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from noisegame._common import InputError
from noisegame._inference import normal_quantile
from noisegame._scenario import GoalKeys

_MOST_LISTED = 12


@dataclass(frozen=True)
class Goal:
    """The goal's keys, and the position of its coefficient."""

    keys: GoalKeys
    column: int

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
        if (name := keys.coefficient) not in names:
            levels = [known for known in names if name and name in known]
            near = levels or get_close_matches(name, names, 1)
            hint = f' Did you mean "{near[0]}"?' if near else ""
            raise InputError(
                f'goal.coefficient is "{name}", which is not a coefficient of the formula.{hint} '
                f"Choose from {listed}."
            )
        return cls(keys, names.index(name))

    @property
    def standard_error(self) -> float:
        """The largest standard error that meets the goal."""
        return abs(self.keys.margin or self.keys.effect or 0.0) / self.standard_errors_spanned

    @property
    def standard_errors_spanned(self) -> float:
        """How many standard errors the margin, or the effect, must be."""
        keys, quantile = self.keys, normal_quantile(self.keys.alpha)
        if keys.margin is not None:
            return quantile
        if self._power_for(0.0) >= keys.power:  # rounding, for a power a hair above alpha
            return math.ulp(1.0)
        beyond = quantile + float(ndtri(keys.power)) + 1
        return brentq(lambda size: self._power_for(size) - keys.power, 0, beyond, xtol=1e-14)

    def power(self, standard_error: float) -> float | None:
        """Return the power for the goal's effect, if it has one."""
        effect = self.keys.effect
        return None if effect is None else self._power_for(abs(effect) / standard_error)

    def reach(self, standard_error: float) -> float:
        """Return the smallest effect, or margin, for which this error would meet the goal."""
        return self.standard_errors_spanned * standard_error

    def margin(self, standard_error: float) -> float:
        """Return half the width of the confidence interval."""
        return normal_quantile(self.keys.alpha) * standard_error

    def _power_for(self, size: float) -> float:
        quantile = normal_quantile(self.keys.alpha)
        return float(ndtr(size - quantile) + ndtr(-size - quantile))
