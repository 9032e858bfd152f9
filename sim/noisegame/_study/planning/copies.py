"""The equilibrium of any number of copies of the pilot, from a game of the pilot's size.

With m copies the potential is m^−q·f + m·Σc, whose minimiser is that of f + m^(q+1)·Σc, and the
covariance is divided by m. For any m > 0 this gives each of the pilot's people the weight m.
"""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._errors import NoisegameWarning
from noisegame._game.cost_curves import PowerCosts
from noisegame._game.game import Game
from noisegame._game.solution import Solution
from noisegame._study.planning.curve import CERTIFIED, UNCERTIFIED, Curve, Point

_BELOW_THE_CAP = 1 - 1e-6


class Copies(Curve):
    """The curve of a convex game. With `best`, each size has its own best estimator."""

    def __init__(self, game: Game, column: int, *, best: bool = False) -> None:
        super().__init__(game._problem, column)
        self._game, self._best = game, best
        self._unbounded: tuple[Point, float] | None = None  # and the most that anyone keeps there

    def _find(self, people: int) -> Point:
        if scaled := self._by_scaling(people):
            return scaled
        game = self._game._with_costs_times(crowding(self._game, people))
        solution, certified = equilibrium(game, best=self._best)
        borne = float(self.problem.costs.value(solution.precisions).sum())
        point = Point.of(
            replace(solution, privacy_cost=borne),
            self.column,
            people,
            CERTIFIED if certified else UNCERTIFIED,
        )
        if certified and self._exponent and (most := solution.kept.max()) < _BELOW_THE_CAP:
            self._unbounded = point, float(most)
        return point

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
        costs = self.problem.costs
        if not isinstance(costs, PowerCosts) or np.ptp(costs.shape) or self.problem.floor.any():
            return None
        return float(costs.shape.max())

    def _never_stop_giving(self) -> NDArray:
        # m copies that give μ together bear m·c(μ/m), which tends to c′(0)·μ.
        problem = self.problem
        return (problem.floor > 0) | (problem.costs.slope(np.zeros(self.pilot)) == 0)


def crowding(game: Game, people: int) -> NDArray | float:
    """Return the factor on each cost that makes the pilot play as so many people would."""
    problem = game._problem
    factor = (people / problem.people) ** (problem.criterion.degree + 1)
    # The costs of people with no choice are a constant, which would swamp the relative gap.
    strategic = problem.floor < problem.cap
    return factor if strategic.all() else factor * strategic


def equilibrium(game: Game, *, best: bool) -> tuple[Solution, bool]:
    """Return the equilibrium and whether it is certified. The plan says so, in place of warnings."""
    certified = True
    if best:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NoisegameWarning)
            estimator = game.best_estimator()
        game, certified = game.replace(estimator=estimator), estimator.certified
    return game._equilibrium, certified and game._equilibrium.certified
