"""A minimum that people may refuse, for any number of people.

Leaving is a finite move, so m copies do not play like one with higher costs. The people are
really copied and played, up to a size beyond which the convex relaxation is close.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._errors import InputError
from noisegame._game.game import Game
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.survey import copied_rows
from noisegame._study.planning.copies import crowding
from noisegame._study.planning.curve import APPROXIMATE, SETTLED, UNSETTLED, Curve, Point
from noisegame._study.planning.relaxation import relaxed_profile

_PLAYED_PEOPLE, _PLAYED_ENTRIES, _PLAYED_PILOT = 20_000, 200_000, 100_000
_FEW_STAY = 200  # for each coefficient; with more, a person's leverage is too small to matter


class Refusal(Curve):
    """The curve under GLS, played from the honest start as `run` and `study` play it."""

    resolution = 0.01  # who leaves depends on the order of moves, so the curve is rough

    def __init__(self, game: Game, column: int, settings: Settings) -> None:
        super().__init__(game._problem, column)
        self._game, self._settings = game, settings
        self._minimum = settings.policy.refusable_min_kept * self.problem.cap
        affordable = min(_PLAYED_PEOPLE, _PLAYED_ENTRIES // self.problem.coefficients)
        self.most_played = max(affordable, min(self.pilot, _PLAYED_PILOT))
        self._saturated: set[int] = set()  # sizes at which a copy of everyone has left

    def _find(self, people: int) -> Point:
        if people <= self.most_played:
            return self._played(people)
        relaxed = self._relaxed(people)
        if people * (1 - relaxed.opted_out_share) < _FEW_STAY * self.problem.coefficients:
            played = self.at(self.most_played)
            if played.people in self._saturated:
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

    def _played(self, people: int) -> Point:
        from noisegame._simulation.settle import settle  # numba is slow to import

        settings, rows = self._settings, copied_rows(self.pilot, people, self._settings.seed)
        try:
            game = self._game if people == self.pilot else self._game._take(rows)
        except InputError:  # too few of the pilot's people for an estimate
            return Point(people, math.inf, math.nan, math.nan, math.nan, SETTLED)
        precisions, outcome = settle(
            game,
            refusable_min_kept=settings.policy.refusable_min_kept,
            rng=settings.seed,
            order="fixed" if settings.dynamics.order == "fixed" else "shuffled",
            max_rounds=settings.dynamics.max_rounds,
        )
        settled = outcome == "settled"
        if settled and np.bincount(rows[precisions == 0], minlength=self.pilot).all():
            self._saturated.add(people)
        basis = SETTLED if settled else UNSETTLED
        return Point.of(game.evaluate(precisions), self.column, people, basis)

    def _relaxed(self, people: int) -> Point:
        crowded = self._game._with_costs_times(crowding(self._game, people))
        means = relaxed_profile(crowded._problem, self._minimum).precisions
        given = np.maximum(means, self._minimum)
        staying = means / given
        borne = float(staying @ self.problem.costs.value(given))
        solution = replace(self._game.evaluate(means), privacy_cost=borne)
        point = Point.of(solution, self.column, people, APPROXIMATE)
        return replace(point, opted_out_share=float(1 - staying.mean()))

    def _never_stop_giving(self) -> NDArray:
        free = self.problem.costs.value(np.full(self.pilot, self._minimum)) == 0
        return free | (self.problem.floor > 0)
