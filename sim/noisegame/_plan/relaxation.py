"""A refusable minimum η among very many people, as a convex game.

If a share s of a person's copies give η and the rest leave, they give sη on average and bear
s·c(η): below η, the cost is its chord. Copies of this game do scale as m^(q+1). It ignores only
that leaving is a finite move, which changes a person's gain by about their leverage.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Indices
from noisegame._game import Costs, PowerCosts, Problem, Profile, minimise

# A chord bent to this exponent can be solved by Newton's method, and moves errors by under 1%.
_BEND = 1.0101


@dataclass(frozen=True, eq=False)
class _Chorded(Costs):
    """One cost below the minimum, and another from there on."""

    below: Costs
    above: Costs
    minimum: NDArray  # 0 for people whose cost is its own chord

    def value(self, precisions: NDArray) -> NDArray:
        return self._either(precisions, self.below.value(precisions), self.above.value(precisions))

    def slope(self, precisions: NDArray) -> NDArray:
        return self._either(precisions, self.below.slope(precisions), self.above.slope(precisions))

    def curvature(self, precisions: NDArray) -> NDArray:
        curvatures = self.below.curvature(precisions), self.above.curvature(precisions)
        return np.where(precisions == self.minimum, 1e300, self._either(precisions, *curvatures))

    def times(self, factor: float) -> Self:
        return replace(self, below=self.below.times(factor), above=self.above.times(factor))

    def take(self, people: Indices | int) -> Self:
        return type(self)(self.below.take(people), self.above.take(people), self.minimum[people])

    def nearly_linear(self, precision: float) -> NDArray | bool:
        return self.above.nearly_linear(precision)

    def supply(self, gain: NDArray, floor: NDArray, cap: float) -> NDArray:
        low, high = self.below.supply(gain, floor, cap), self.above.supply(gain, floor, cap)
        return self._either(low, low, np.maximum(high, self.minimum))

    def _either(self, precisions: NDArray, below: NDArray, above: NDArray) -> NDArray:
        return np.where(precisions < self.minimum, below, above)


def relaxed_profile(problem: Problem, minimum: float) -> Profile:
    """Return the mean precision of each person's copies. The problem's costs are crowded."""
    costs, at_minimum = problem.costs, np.full(problem.people, minimum)
    chords = costs.value(at_minimum) / minimum
    bends = costs.slope(at_minimum) > _BEND * chords
    if not bends.any():
        return minimise(problem)
    bent = PowerCosts(chords * minimum ** (1 - _BEND), np.asarray(_BEND))
    profile = minimise(replace(problem, costs=_Chorded(bent, costs, at_minimum * bends)))
    # The bend's effect grows as the shares that stay shrink, but then the chords alone matter.
    strategic = problem.floor < problem.cap
    if (profile.precisions[strategic & (chords > 0)] < minimum).all():
        return minimise(replace(problem, costs=PowerCosts(chords, np.asarray(1.0))))
    return profile
