"""A minimum that people may refuse, for any number of people.

Leaving is a finite move, so m copies do not play like one with higher costs. The people are
really copied and played, up to a size beyond which the convex relaxation is close.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame._game import problem_of, solve_equilibrium
from noisegame._plan.curve import APPROXIMATE, SETTLED, UNSETTLED, Curve, Point
from noisegame._plan.population import CopiedPilot
from noisegame._plan.relaxation import relaxed_profile
from noisegame._scenario import copied_rows, play_refusable

_FEW_STAY = 200  # for each coefficient; with more, a person's leverage is too small to matter
# With linear costs the error has three digits after some tens of rounds, and settles in thousands.
_BRIEF_ROUNDS, _PATIENT_ROUNDS, _MOST_MOVES = 50, 5000, 40_000_000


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
