"""The exact power of Clopper and Pearson's interval, and the size that it takes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, ndtri

from noisegame._common import Array
from noisegame._plan.goal import Goal

_SIZES_AT_ONCE = 500


@dataclass(frozen=True)
class BinomialTest:
    """A test of the chance that a report is 1."""

    goal: Goal
    true: float
    null: float
    rejects_above: bool = True  # the side, if the goal has only one

    def power(self, people: Array) -> Array:
        """Return the chance that the interval leaves out the null value."""
        tail, power = self.goal.alpha / self.goal.sides, np.zeros(len(people))
        for above in (True, False) if self.goal.sides == 2 else (self.rejects_above,):
            true, null = (self.true, self.null) if above else (1 - self.true, 1 - self.null)
            power += _at_least(_fewest_to_reject(people, null, tail), people, true)
        return power

    def fewest_people(self) -> int | None:
        """Return the fewest independent reports that have the goal's power."""
        goal, true, null = self.goal, self.true, self.null
        spread = goal.quantile * math.sqrt(null * (1 - null))
        spread += max(float(ndtri(goal.wanted_power)), 0) * math.sqrt(true * (1 - true))
        gap = abs(true - null)
        if not gap or (most := 2 * (spread / gap) ** 2 + 20 / gap) > 1e15:
            return None
        fewest = 1.0
        while True:  # The power rises in a sawtooth, so sizes are scanned and not bisected.
            sizes, enough = self._scan(fewest, most)
            if not enough.any():
                fewest, most = sizes[-1], 2 * most
            elif (first := int(enough.argmax())) and sizes[first] - sizes[first - 1] > 1:
                fewest, most = sizes[max(first - _SIZES_AT_ONCE // 4, 0)], sizes[first]
            else:
                return int(sizes[first])

    def steady_from(self, fewest: int) -> int:
        """Return the size from which no tooth dips under the goal's power again."""
        # A tooth is one report's worth of power, which about 2/gap more people make up.
        sizes, enough = self._scan(fewest, fewest + 4 / abs(self.true - self.null) + 20)
        return int(sizes[~enough].max(initial=fewest - 1)) + 1

    def _scan(self, fewest: float, most: float) -> tuple[Array, NDArray[np.bool_]]:
        sizes = np.unique(np.linspace(fewest, math.ceil(most), _SIZES_AT_ONCE).round())
        return sizes, self.power(sizes) >= self.goal.wanted_power


def _at_least(yeses: Array, people: Array, chance: float) -> Array:
    """Return the binomial chance of so many yeses or more, for at least one."""
    return np.where(yeses > people, 0.0, betainc(yeses, np.maximum(people - yeses + 1, 1), chance))


def _fewest_to_reject(people: Array, null: float, tail: float) -> Array:
    """Return the fewest yeses that put the interval above `null`, which may be more than all."""
    z = -ndtri(tail)  # Cornish and Fisher's quantile is seldom a step away
    guess = (
        people * null + z * np.sqrt(people * null * (1 - null)) + (z**2 - 1) * (1 - 2 * null) / 6
    )
    yeses = np.clip(np.ceil(guess + 0.5), 1, people + 1)
    while (few := _at_least(yeses, people, null) > tail).any():
        yeses += few
    while (many := (yeses > 1) & (_at_least(np.maximum(yeses - 1, 1), people, null) <= tail)).any():
        yeses -= many
    return yeses
