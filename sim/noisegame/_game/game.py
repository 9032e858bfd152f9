"""The regression game."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, Indices, NoisegameWarning, choice, read_only
from noisegame._game.actions import checked_actions
from noisegame._game.best_estimator import BestEstimator, best_estimator, weight_costs
from noisegame._game.costs.families import BuiltInCost, Cost, family_of
from noisegame._game.design import Design
from noisegame._game.efficiency import Efficiency, bounds
from noisegame._game.estimators import Estimator
from noisegame._game.people import People, PerPerson
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution, describe, is_balanced
from noisegame._game.solvers.certificate import CERTIFIED_GAP, Profile
from noisegame._game.solvers.dispatch import minimise


class Game:
    """People choose the precision λ of their answer, to minimise cᵢ(λᵢ) + F(V(λ)).

    cᵢ is person i's privacy cost, V the covariance of the analyst's estimate, and F the criterion.
    This is the game of Ioannidis and Loiseau, "Linear Regression as a Non-Cooperative Game" (2013).
    A game never changes: `replace` makes a variation. Its arguments come back as attributes.

    Args:
        features: A row per person and a column per coefficient.
        cost: A `PowerCost`, `ExponentialCost` or `CustomCost`.
        inherent_variance: σ², the variance of an honest answer around the regression.
        criterion: "trace", "frobenius_squared", "prediction", or a matrix W for tr(WV).
        estimator: "gls", "ols" or an `Estimator`, announced before people choose.
        min_kept: A hard floor on λσ²; a number or one per person. 1 is not strategic.

    Example:
        >>> from noisegame import PowerCost
        >>> game = Game([[1], [1]], cost=PowerCost(scale=1, exponent=2))
        >>> game.equilibrium().kept.round(4)
        array([0.5, 0.5])
    """

    def __init__(
        self,
        features: ArrayLike | Design,
        *,
        cost: Cost,
        inherent_variance: float = 1.0,
        criterion: str | ArrayLike = "trace",
        estimator: str | Estimator = "gls",
        min_kept: ArrayLike = 0.0,
    ) -> None:
        design = features if isinstance(features, Design) else Design.of(features)
        given: dict[str, Any] = {"min_kept": min_kept}
        self._people = People(design, cost, inherent_variance, **given)
        self._problem = Problem.of(self._people, criterion, estimator)
        if not isinstance(criterion, str):
            criterion = read_only(np.array(criterion, float))
        self._rules: dict[str, Any] = {"criterion": criterion, "estimator": estimator}

    @property
    def features(self) -> Array:
        return self._people.design.features

    @property
    def cost(self) -> Cost:
        return self._people.cost

    @property
    def inherent_variance(self) -> float:
        return self._people.inherent_variance

    @property
    def criterion(self) -> str | Array:
        return self._rules["criterion"]

    @property
    def estimator(self) -> str | Estimator:
        return self._rules["estimator"]

    @property
    def min_kept(self) -> float | Array:
        return self._people.min_kept

    def replace(self, **changes: Any) -> "Game":
        """Return the game of the same features, which are not factored again.

        Args:
            **changes: New values for any of the keyword arguments of `Game`.
        """
        arguments = self._people.keywords | self._rules
        for name in changes:
            choice(name, arguments, "The argument to replace")
        return Game(self._people.design, **(arguments | changes))

    def equilibrium(self) -> Solution:
        """Return the Nash equilibrium at which an estimate exists.

        It minimises the potential (Theorem 1). A warning says if it is not certified.
        """
        return _with_caveats(self._equilibrium, "equilibrium")

    def social_optimum(self) -> Solution:
        """Return the precisions that minimise the sum of everyone's costs."""
        return _with_caveats(self._social_optimum, "social optimum")

    def price_of_stability(self) -> float:
        """Return the equilibrium's social cost as a multiple of the least possible."""
        return self.equilibrium().social_cost / self.social_optimum().social_cost

    def efficiency(self) -> Efficiency:
        """Return the price of stability beside the bounds on it: Theorems 2 to 4, and two more."""
        equilibrium, optimum = self.equilibrium(), self.social_optimum()  # once each: they may warn
        price = equilibrium.social_cost / optimum.social_cost
        return Efficiency(price, bounds(self._problem), equilibrium, optimum)

    def best_estimator(self) -> BestEstimator:
        """Return the fixed weights whose equilibrium has the least estimation cost.

        Raises:
            InputError: If the analyst's problem is not convex for this game, with the reason.

        Example:
            >>> from noisegame import PowerCost
            >>> best = Game([[1], [1]], cost=PowerCost([1, 0.25], 1)).best_estimator()
            >>> round(best.estimation_cost, 6), round(best.gls_estimation_cost, 6)
            (0.75, 1.0)
        """
        costs = weight_costs(self._problem)
        gls = self if self.estimator == "gls" else self.replace(estimator="gls")
        return best_estimator(problem_of(gls), gls.equilibrium(), costs)

    def evaluate(self, precisions: ArrayLike) -> Solution:
        """Return the costs of any precisions, with a bound on how far they are from equilibrium.

        Args:
            precisions: A number or one per person, between the floor and 1/inherent_variance.
        """
        problem = self._problem
        chosen = checked_actions(precisions, "precisions", problem)
        return describe(problem, chosen, Profile.of(problem, chosen))

    def __repr__(self) -> str:
        criterion = self.criterion if isinstance(self.criterion, str) else "weight matrix"
        return (
            f"Game(people={self._problem.people}, coefficients={self._problem.coefficients}, "
            f"cost={type(self.cost).__name__}, inherent_variance={self.inherent_variance:.6g}, "
            f"criterion={criterion!r}, estimator={self.estimator!r})"
        )

    @cached_property
    def _equilibrium(self) -> Solution:
        return self._solve(self._problem)

    @cached_property
    def _social_optimum(self) -> Solution:
        # n·f + Σc has the same minimiser, and relative gap, as f + Σc/n.
        problem = self._problem
        return self._solve(replace(problem, costs=problem.costs.times(1 / problem.people)))

    def _solve(self, problem: Problem) -> Solution:
        profile = minimise(problem)
        solution = describe(self._problem, profile.precisions, profile)
        return replace(solution, _balanced=profile.imbalance <= 1e-4)


# What other packages may ask of a game, and users may not.


def game_of(people: People, **rules: Any) -> Game:
    """Return the game among these people, under a `criterion` and an `estimator`."""
    return Game(people.design, **people.keywords, **rules)


def people_of(game: Game) -> People:
    return game._people  # noqa: SLF001


def problem_of(game: Game) -> Problem:
    """Return the game in the solver's coordinates."""
    return game._problem  # noqa: SLF001


def solve_equilibrium(game: Game) -> Solution:
    """Return the equilibrium with no warning, for callers that give their own caveats."""
    return game._equilibrium  # noqa: SLF001


def with_costs_times(game: Game, factor: PerPerson) -> Game:
    """Return the game with built-in costs multiplied by a number, or by one per person."""
    return game.replace(cost=people_of(game).with_costs_times(factor).cost)


def take_people(game: Game, rows: Indices) -> Game:
    """Return the game among these people, who may repeat. Only for "gls" and "ols"."""
    return game_of(people_of(game).take(rows), criterion=game.criterion, estimator=game.estimator)


def built_in_cost(game: Game) -> BuiltInCost:
    """Return the game's cost, refusing a custom one."""
    family_of(game.cost)
    return cast(BuiltInCost, game.cost)


def _with_caveats(solution: Solution, name: str) -> Solution:
    if not solution.certified:
        caveat = (
            f"The {name} is not certified: its relative gap is {solution.relative_gap:.1e}, above "
            f"{CERTIFIED_GAP:g}. Features and costs on less extreme scales, or a floor (min_kept), "
            "make the game easier to solve."
        )
    elif not is_balanced(solution):
        caveat = (
            f"The costs at the {name} are certified, but the variances of coefficients that the "
            "criterion all but ignores may be wrong. Put the features on like scales, or use the "
            'criterion "prediction".'
        )
    else:
        return solution
    warnings.warn(caveat, NoisegameWarning, stacklevel=3)
    return solution
