"""Randomised response: a yes/no answer that is sent wrong on purpose, with known chances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Flips:
    """The chances that a no is sent as a yes, and a yes as a no.

    They may add up to more than 1, as in the usual crosswise design, but not to 1.
    """

    false_yes: float | NDArray
    false_no: float | NDArray

    @property
    def slope(self) -> float | NDArray:
        """How much likelier a report of 1 is for a yes than for a no: 1 − a − b."""
        return 1 - self.false_yes - self.false_no

    @property
    def tells_nothing(self) -> NDArray:
        """Whether the slope is 0, but for the rounding of chances such as 1/3."""
        return np.abs(self.slope) < 1e-9

    def chance_of_one(self, prevalence: float | NDArray) -> float | NDArray:
        """Return the chance of a report of 1 from someone with this chance of a yes."""
        return self.false_yes + self.slope * prevalence

    def unbiased(self, sent: ArrayLike) -> NDArray:
        """Return, for the 0s and 1s that were sent, reports whose means are the answers."""
        return np.subtract(sent, self.false_yes) / self.slope

    def variance(self, prevalence: float | NDArray) -> NDArray:
        """Return the variance that an unbiased report adds, averaged over yes and no.

        With unequal chances it depends on the answer, and a report's weight must not.
        """
        a, b = np.asarray(self.false_yes), np.asarray(self.false_no)
        return (prevalence * b * (1 - b) + (1 - prevalence) * a * (1 - a)) / (1 - a - b) ** 2

    @property
    def epsilon(self) -> NDArray:
        """The ε of one report, which is infinite if some report rules an answer out."""
        a, b = np.asarray(self.false_yes), np.asarray(self.false_no)
        rarest = np.where(a + b < 1, np.minimum(a, b), 1 - np.maximum(a, b))
        with np.errstate(divide="ignore"):
            return np.log1p(np.abs(self.slope) / rarest)


def flip_chance(added_variances: ArrayLike) -> NDArray:
    """Return the chance q of flipping either answer at which q(1 − q)/(1 − 2q)² is the variance."""
    return -np.expm1(-np.log1p(4 * np.asarray(added_variances, dtype=float)) / 2) / 2


def suspicion(prior: float, epsilon: float) -> float:
    """Return the most to which one report with this ε can raise the chance of a yes."""
    return float(prior / (prior + (1 - prior) * np.exp(-epsilon))) if prior else 0.0
