"""Costs with straight stretches, for many people: curve them around the last answer, and repeat.

Adding stiffness·(z − anchor)²/2 to a cost makes its supply continuous, which is what the dual
method needs. The term vanishes as the anchor settles, so the limit is the true minimiser.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from noisegame._common import Array, Flags, Indices
from noisegame._game.costs.curves import Costs, cubic_root
from noisegame._game.costs.family import CostFamily
from noisegame._game.costs.power import PowerCosts
from noisegame._game.information import squared_norms
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dual_newton import DualIterate
from noisegame._game.solvers.interior_point import fits, rough_profile
from noisegame._game.solvers.polish import polish
from noisegame._game.solvers.progress import iteration
from noisegame._game.solvers.reweighting import solve_reweighted_dual
from noisegame._game.solvers.working_set import MOST_COEFFICIENTS, smoothed_iterate
from noisegame._game.tolerances import GOOD_GAP, ROUNDING_RESIDUAL, TINY

_NEAR = 2e-8  # a relative gap from which polishing is cheaper than more anchored games
_LOOSEST, _TIGHTEST = 0.01, 1e-13  # residuals: enough for a first anchor, and all that floats give
_LEAST_STIFFNESS = 1e-7  # supply magnifies the rounding in a gain by its inverse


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

    def times(self, factor: Array | float) -> Self:
        return replace(self, costs=self.costs.times(factor), stiffness=self.stiffness * factor)

    def take(self, people: Indices | int) -> Self:
        return replace(self, costs=self.costs.take(people), stiffness=self.stiffness[people])


@dataclass(frozen=True, eq=False)
class _Anchored(_Stiffened):
    """c(z) + stiffness·(z − anchor)²/2, for the dual method: its values and its supply."""

    anchor: Array

    def value(self, precisions: Array) -> Array:
        return self.costs.value(precisions) + self.stiffness * (precisions - self.anchor) ** 2 / 2

    def supply(self, gain: Array, floor: Array, ceiling: Array) -> Array:
        people = self.stiffness > 0
        supplied = np.empty(len(gain)) if people.all() else self.costs.supply(gain, floor, ceiling)
        if isinstance(self.costs, PowerCosts):
            linear = self.anchor + (gain - self.costs.scale) / self.stiffness
            supplied = np.where(people, np.clip(linear, floor, ceiling), supplied)
            people &= self.costs.shape > 1
        else:
            unwilling = self.costs.slope(floor) + self.stiffness * (floor - self.anchor) >= gain
            supplied = np.where(people & unwilling, floor, supplied)
            people &= ~unwilling
        who = np.flatnonzero(people)
        stiffness, anchor = self.stiffness[who], self.anchor[who]
        supplied[who] = _Stiffened(self.costs.take(who), stiffness).balance(
            gain[who] + stiffness * anchor, np.zeros(len(who)), floor[who], ceiling[who], anchor
        )
        return supplied

    def balance(
        self, gain: Array, pull: Array, floor: Array, ceiling: Array, near: Array | None = None
    ) -> Array:
        gain = gain + self.stiffness * self.anchor
        if isinstance(self.costs, PowerCosts) and np.all(self.costs.shape == 1):
            z = cubic_root(self.stiffness, self.costs.scale - gain, pull)
            return np.minimum(np.fmax(z, floor), ceiling)
        return _Stiffened(self.costs, self.stiffness).balance(gain, pull, floor, ceiling, near)


def solve_proximally(problem: Problem, start: Profile | None) -> Profile | None:
    """Return the profile with the smallest gap among ever less stiffly anchored games."""
    last: DualIterate | Profile
    anchored: Flags
    if isinstance(problem.costs, CostFamily):
        last, anchored = start or smoothed_iterate(problem, None), problem.nearly_linear
    else:
        last, anchored = rough_profile(problem), True
    # Stiffness is counted in each person's own second derivative of f, about gain·x'Vx.
    reach = squared_norms(problem.design.rows, last.root)
    leverage = np.average(last.precisions * reach, weights=last.precisions * last.gains)
    relative = 0.1 / float(leverage)
    # With many coefficients Newton's steps are dear, and a gentler easing needs fewer of them.
    wide = problem.coefficients > MOST_COEFFICIENTS
    easing, may_polish = 3 if wide else 6, not wide and fits(problem)
    best, setbacks = None, 0
    tolerance = _tolerance(start) if last is start else _LOOSEST
    for _ in range(40):
        stiffness = anchored * relative * (last.gains * reach + TINY)
        costs = _Anchored(problem.costs, stiffness, last.precisions)
        last = solve_reweighted_dual(
            replace(problem, costs=costs), last, tolerance=tolerance, steps=25
        )
        # Where rounding stopped the dual method, a stiffer anchor magnifies it less.
        stalled = tolerance < last.error < ROUNDING_RESIDUAL
        relative = 6 * relative if stalled else max(relative / easing, _LEAST_STIFFNESS)
        profile = last.profile(problem)
        iteration("proximal", "relative gap", profile.relative_gap if profile else np.inf)
        if profile and (best is None or profile.gap < best.gap):
            best, tolerance = profile, _tolerance(profile)
            if best.relative_gap < GOOD_GAP:
                break
            if may_polish and best.relative_gap < _NEAR:  # the last anchored games are the dearest
                if (polished := polish(best)).good:
                    return polished
                may_polish = False
        elif (setbacks := setbacks + 1) > 6:
            break
        reach = squared_norms(problem.design.rows, last.root)
    return best


def _tolerance(profile: Profile) -> float:
    """How closely to solve the next anchored game, if this is where the last one led."""
    distance = min(profile.relative_gap**0.8, profile.imbalance)
    return float(np.clip(0.1 * distance, _TIGHTEST, _LOOSEST))
