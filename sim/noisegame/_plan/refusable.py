"""A minimum that people may refuse, for any number of people.

Leaving is a finite move, so m copies do not play like one with higher costs. The people are
really copied and played, up to a size beyond which the convex relaxation is close.

If a share s of a person's copies give η and the rest leave, they give sη on average and bear
s·c(η): below η, the cost is its chord. Copies of this game do scale as m^(q+1). It ignores only
that leaving is a finite move, which changes a person's gain by about their leverage.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Indices, InputError
from noisegame._game import (
    Costs,
    PowerCosts,
    Problem,
    Profile,
    minimise,
    problem_of,
    solve_equilibrium,
)
from noisegame._plan.curve import APPROXIMATE, SETTLED, UNSETTLED, CopiedPilot, Curve, Point
from noisegame._scenario import copied_rows, play_refusable

_FEW_STAY = 200  # for each coefficient; with more, a person's leverage is too small to matter
# With linear costs the error has three digits after some tens of rounds, and settles in thousands.
_BRIEF_ROUNDS, _PATIENT_ROUNDS, _MOST_MOVES = 50, 5000, 40_000_000
# A chord bent to this exponent can be solved by Newton's method, and moves errors by under 1%.
_BEND = 1.0101


class Refusal(Curve):
    """The curve under GLS, played from the honest start as `run` and `study` play it."""

    resolution = 0.01  # who leaves depends on the order of moves, so the curve is rough

    def __init__(self, population: CopiedPilot, column: int) -> None:
        super().__init__(population, column)
        self._cut_short: set[int] = set()
        self._saturated: set[int] = set()  # sizes at which a copy of everyone has left

    def finished_at(self, people: int) -> Point:
        point, dynamics = self.at(people), self.population.settings.dynamics
        if people in self._cut_short:
            self._cut_short.remove(people)
            point = self._played(people, dynamics.max_rounds)
            if point.basis == UNSETTLED and not dynamics.given("max_rounds"):
                point = self._played(people, min(_PATIENT_ROUNDS, _MOST_MOVES // people))
                self.most_rounds = _PATIENT_ROUNDS
            self._points[people] = point
        return point

    def _find(self, people: int) -> Point:
        if people < self.pilot:
            return self._among_fewer(people)
        if people <= self.population.most_copied:
            rounds = min(_BRIEF_ROUNDS, self.population.settings.dynamics.max_rounds)
            if (point := self._played(people, rounds)).basis == SETTLED:
                return point
            self._cut_short.add(people)
            return replace(point, basis=APPROXIMATE)
        relaxed = self._relaxed(people)
        if people * (1 - relaxed.opted_out_share) < _FEW_STAY * self.problem.coefficients:
            played = self.at(self.population.most_copied)
            if played.people in self._saturated and not self.population.honest_share:
                # Further copies stay out as their twins do, so this is still an equilibrium.
                share = played.people / people
                return replace(
                    played,
                    people=people,
                    mean_kept=played.mean_kept * share,
                    opted_out_share=1 - (1 - played.opted_out_share) * share,
                    basis=APPROXIMATE,
                )
        return relaxed

    def _among_fewer(self, people: int) -> Point:
        """Play some of the pilot's rows, and take out the luck of the draw, which the same rows
        show with no minimum. Otherwise the policy would be blamed, or praised, for it."""
        if people > self.population.most_copied:
            return self._relaxed(people)
        try:
            drawn = solve_equilibrium(self.population.copied(people))
        except InputError:  # too few of the pilot's people for an estimate
            return self._relaxed(people)
        solution = solve_equilibrium(self.population.stand_in(people))
        in_proportion = self._point_of_stand_in(people, solution, APPROXIMATE)
        played = self._played(people, _BRIEF_ROUNDS)
        luck = drawn.standard_errors[self.column] / in_proportion.standard_error
        return replace(played, standard_error=played.standard_error / luck, basis=APPROXIMATE)

    def _played(self, people: int, rounds: int) -> Point:
        settings, game = self.population.settings, self.population.copied(people)
        precisions, outcome = play_refusable(game, settings, rounds)
        leavers = copied_rows(self.pilot, people, settings.seed)[precisions == 0]
        if outcome == "settled" and np.bincount(leavers, minlength=self.pilot).all():
            self._saturated.add(people)
        solution = game.evaluate(precisions)
        return Point(
            people=people,
            standard_error=float(solution.standard_errors[self.column]),
            mean_kept=float(solution.kept.mean()),
            opted_out_share=len(leavers) / people,
            privacy_cost=solution.privacy_cost,
            basis=SETTLED if outcome == "settled" else UNSETTLED,
        )

    def _relaxed(self, people: int) -> Point:
        game, minimum = self.population.stand_in(people), self.population.minimum
        means = relaxed_profile(problem_of(game), minimum).precisions
        return self._point_of_stand_in(people, game.evaluate(means), APPROXIMATE, minimum)

    def _never_stop_giving(self) -> NDArray:
        problem = self.problem
        free = problem.costs.value(np.full(problem.people, self.population.minimum)) == 0
        return free | (problem.floor > 0)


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
