"""Costs with straight stretches, for many people: curve them around the last answer, and repeat.

Adding stiffness·(z − anchor)²/2 to a cost makes its supply continuous, which is what the dual
method needs. The term vanishes as the anchor settles, so the limit is the true minimiser.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from noisegame._game.checks import Array, Indices
from noisegame._game.cost_curves import Costs, PowerCosts
from noisegame._game.dual_newton import solve_dual
from noisegame._game.information import squared_norms
from noisegame._game.interior_point import rough_profile
from noisegame._game.problem import Problem
from noisegame._game.profile import Profile
from noisegame._game.working_set import smoothed_guess


@dataclass(frozen=True, eq=False)
class _Stiffened(Costs):
    """c(z) + stiffness·z²/2."""

    costs: Costs
    stiffness: Array

    def value(self, precisions: Array) -> Array:
        return self.costs.value(precisions) + self.stiffness * precisions**2 / 2

    def slope(self, precisions: Array) -> Array:
        return self.costs.slope(precisions) + self.stiffness * precisions

    def curvature(self, precisions: Array) -> Array:
        return self.costs.curvature(precisions) + self.stiffness

    def times(self, factor: float) -> Self:
        return replace(self, costs=self.costs.times(factor), stiffness=self.stiffness * factor)

    def take(self, people: Indices | int) -> Self:
        return replace(self, costs=self.costs.take(people), stiffness=self.stiffness[people])


@dataclass(frozen=True, eq=False)
class _Anchored(_Stiffened):
    """c(z) + stiffness·(z − anchor)²/2, for the dual method: its values and its supply."""

    anchor: Array

    def value(self, precisions: Array) -> Array:
        return self.costs.value(precisions) + self.stiffness * (precisions - self.anchor) ** 2 / 2

    def supply(self, gain: Array, floor: Array, cap: float) -> Array:
        supplied, people = np.empty(len(gain)), self.stiffness > 0
        if isinstance(self.costs, PowerCosts):
            linear = self.anchor + (gain - self.costs.scale) / self.stiffness
            supplied = np.where(
                people, np.clip(linear, floor, cap), self.costs.supply(gain, floor, cap)
            )
            people &= self.costs.shape > 1
        who = np.flatnonzero(people)
        stiffness, anchor = self.stiffness[who], self.anchor[who]
        supplied[who] = _Stiffened(self.costs.take(who), stiffness).balance(
            gain[who] + stiffness * anchor, np.zeros(len(who)), floor[who], cap, anchor
        )
        return supplied


def solve_proximally(problem: Problem) -> Profile | None:
    """Return the profile with the smallest gap among ever less stiffly anchored games."""
    if isinstance(problem.costs, PowerCosts):
        guess = smoothed_guess(problem, np.maximum(problem.costs.shape, 1.1))
        anchor, root, gains = guess.precisions, guess.root, guess.gains
        anchored = problem.costs.nearly_linear()
    else:
        rough = rough_profile(problem)
        anchor, root, gains, anchored = rough.precisions, rough.root, rough.gains, True
    rows, best = problem.design.rows, None
    # Stiffness is counted in each person's own second derivative of f, about gain·x'Vx.
    relative = 0.3 / np.average(anchor * squared_norms(rows, root), weights=anchor * gains)
    tolerance = 0.01
    for _ in range(40):
        stiffness = anchored * relative * (gains * squared_norms(rows, root) + 1e-300)
        costs = _Anchored(problem.costs, stiffness, anchor)
        guess = solve_dual(replace(problem, costs=costs), root, tolerance=tolerance, steps=25)
        anchor, root, gains = guess.precisions, guess.root, guess.gains
        if profile := Profile.of(problem, anchor):
            best = profile if best is None or profile.gap < best.gap else best
            if best.relative_gap < 1e-12:
                break
            tolerance = np.clip(0.03 * profile.relative_gap, 1e-13, 0.01)
        relative = max(relative / 4, 1e-4)
    return best
