"""The curve of a convex game: a certified equilibrium for any number of people."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Game, PowerCosts, problem_of, solve_equilibrium
from noisegame._plan.curve import CERTIFIED, UNCERTIFIED, Curve, Point
from noisegame._plan.population import CopiedPilot

_BELOW_THE_CAP = 1 - 1e-6


class Copies(Curve):
    """Under the best estimator, each number of people has its own."""

    def __init__(self, population: CopiedPilot, column: int) -> None:
        super().__init__(population, column)
        self._unbounded: tuple[Point, float] | None = None  # and the most that anyone keeps there

    def _find(self, people: int) -> Point:
        if scaled := self._by_scaling(people):
            return scaled
        game, certified = self._announced(self.population.stand_in(people))
        solution = solve_equilibrium(
            game
        )  # the plan says what is not certified, in place of a warning
        basis = CERTIFIED if certified and solution.certified else UNCERTIFIED
        point = self._point_of_stand_in(people, solution, basis)
        if basis == CERTIFIED and self._exponent and (most := solution.kept.max()) < _BELOW_THE_CAP:
            self._unbounded = point, float(most)
        return point

    def _announced(self, game: Game) -> tuple[Game, bool]:
        """Return the game under the analyst's estimator, and whether that one is certified."""
        name = self.population.settings.analyst.estimator
        if name == "gls":
            return game, True
        best = game.best_estimator() if name == "best" else None
        game = game.replace(estimator=best or name)
        if minimum := self.population.settings.policy.refusable_min_kept:
            # No estimate exists if someone with a fixed weight leaves, so it is a floor for them.
            floors = np.maximum(game.min_kept, minimum * problem_of(game).relied_on)
            game = game.replace(min_kept=floors)
        return game, best is None or best.certified

    def _by_scaling(self, people: int) -> Point | None:
        """With one exponent k and no bound binding, everyone's λ goes as m^(−(q+1)/(k+q))."""
        if self._unbounded is None or (k := self._exponent) is None:
            return None
        (known, most_kept), q = self._unbounded, self.problem.criterion.degree
        growth = people / known.people
        shrinkage = growth ** (-(q + 1) / (k + q))
        if most_kept * shrinkage > 1:
            return None
        return replace(
            known,
            people=people,
            standard_error=known.standard_error * growth ** ((1 - k) / (2 * (k + q))),
            mean_kept=known.mean_kept * shrinkage,
            privacy_cost=known.privacy_cost * growth * shrinkage**k,
        )

    @property
    def _exponent(self) -> float | None:
        """The exponent that everyone shares, if they do and nobody has a floor."""
        costs, floored = self.problem.costs, self.problem.floor.any() or self.population.minimum
        if floored or not isinstance(costs, PowerCosts) or np.ptp(costs.shape):
            return None
        return float(costs.shape.max())

    def _never_stop_giving(self) -> NDArray:
        # m copies that give μ together bear m·c(μ/m), which tends to c′(0)·μ.
        problem = self.problem
        flat_at_zero = problem.costs.slope(np.zeros(problem.people)) == 0
        return flat_at_zero | (problem.floor > 0) | (self.population.minimum > 0)
