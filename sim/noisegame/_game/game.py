"""The regression game."""

import warnings
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import (
    Array,
    Indices,
    InputError,
    NoisegameWarning,
    choice,
    per_person,
    read_only,
    real_number,
)
from noisegame._game.actions import checked_actions
from noisegame._game.best_estimator import BestEstimator, best_estimator
from noisegame._game.costs.curves import take
from noisegame._game.costs.families import Cost, CustomCost, ExponentialCost, PowerCost
from noisegame._game.criteria import Criterion
from noisegame._game.design import Design
from noisegame._game.efficiency import Efficiency, efficiency
from noisegame._game.estimators import Estimator, whiten_estimator
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution, describe
from noisegame._game.solvers.certificate import CERTIFIED_GAP, Profile
from noisegame._game.solvers.dispatch import minimise


class Game:
    """People choose the precision λ of their answer, to minimise cᵢ(λᵢ) + F(V(λ)).

    cᵢ is person i's privacy cost, V the covariance of the analyst's estimate, and F the criterion.
    A game never changes: `replace` makes a variation.

    Args:
        features: A row per person and a column per coefficient.
        cost: A `PowerCost`, `ExponentialCost` or `CustomCost`.
        inherent_variance: σ², the variance of an honest answer around the regression.
        criterion: "trace", "frobenius_squared", "prediction", or a matrix W for tr(WV).
        estimator: "gls", "ols" or an `Estimator`, announced before people choose.
        min_kept: A hard floor on λσ²; a number or one per person. 1 is not strategic.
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
        if not isinstance(cost, Cost):
            raise InputError(
                f"The cost is a {type(cost).__name__}. Give a PowerCost, an ExponentialCost or a "
                "CustomCost."
            )
        variance = real_number(inherent_variance, "inherent_variance", above=0)
        design = features if isinstance(features, Design) else Design.of(features)
        people, cap = len(design.rows), 1 / variance
        kept = per_person(min_kept, people, "min_kept", at_least=0, at_most=1)
        adaptive, offsets = whiten_estimator(estimator, design)
        self._problem = Problem(
            design=design,
            criterion=Criterion.of(criterion, design),
            costs=cost._for_people(people, cap),
            adaptive=adaptive,
            offsets=offsets,
            floor=np.broadcast_to(kept * cap, people),
            cap=cap,
        )
        self._arguments: dict[str, Any] = {
            "cost": cost,
            "inherent_variance": variance,
            "criterion": (
                criterion if isinstance(criterion, str) else read_only(np.array(criterion, float))
            ),
            "estimator": estimator,
            "min_kept": read_only(kept.copy()) if kept.ndim else float(kept),
        }

    @property
    def features(self) -> Array:
        return self._problem.design.features

    @property
    def cost(self) -> Cost:
        return self._arguments["cost"]

    @property
    def inherent_variance(self) -> float:
        return self._arguments["inherent_variance"]

    @property
    def criterion(self) -> str | Array:
        return self._arguments["criterion"]

    @property
    def estimator(self) -> str | Estimator:
        return self._arguments["estimator"]

    @property
    def min_kept(self) -> float | Array:
        return self._arguments["min_kept"]

    def replace(self, **changes: Any) -> "Game":
        """Return the game of the same people, with some of the keyword arguments changed."""
        for name in changes:
            choice(name, self._arguments, "The argument to replace")
        return Game(self._problem.design, **(self._arguments | changes))

    def equilibrium(self) -> Solution:
        """Return the Nash equilibrium at which an estimate exists: the potential's minimiser."""
        return _with_caveats(self._equilibrium, "equilibrium")

    def social_optimum(self) -> Solution:
        """Return the precisions that minimise the sum of everyone's costs."""
        return _with_caveats(self._social_optimum, "social optimum")

    def price_of_stability(self) -> float:
        """Return the equilibrium's social cost as a multiple of the least possible."""
        return self.equilibrium().social_cost / self.social_optimum().social_cost

    def efficiency(self) -> Efficiency:
        """Return the price of stability beside the bounds that theory puts on it."""
        return efficiency(self)

    def best_estimator(self) -> BestEstimator:
        """Return the linear unbiased estimator whose equilibrium has the least estimation cost."""
        return best_estimator(self)

    def evaluate(self, precisions: ArrayLike) -> Solution:
        """Return the costs of any precisions, with a bound on how far they are from equilibrium.

        The precisions are a number or one per person, between the floor and 1/inherent_variance.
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


def problem_of(game: Game) -> Problem:
    """Return the game in the solver's coordinates."""
    return game._problem


def solve_equilibrium(game: Game) -> Solution:
    """Return the equilibrium with no warning, for callers that give their own caveats."""
    return game._equilibrium


def is_balanced(solution: Solution) -> bool:
    """Say whether even the variances that the criterion all but ignores can be trusted."""
    return solution._balanced


def with_costs_times(game: Game, factor: Array | float) -> Game:
    """Return the game with built-in costs multiplied by a number, or by one per person."""
    cost = built_in_cost(game)
    return game.replace(cost=replace(cost, scale=np.multiply(cost.scale, factor)))


def take_people(game: Game, people: Indices) -> Game:
    """Return the game among these people, who may repeat. Only for "gls" and "ols"."""
    cost = built_in_cost(game)
    own = [take(np.asarray(getattr(cost, field.name)), people) for field in fields(cost)]
    changes: dict[str, Any] = {
        "cost": type(cost)(*own),
        "min_kept": take(np.asarray(game.min_kept), people),
    }
    return Game(game.features[people], **(game._arguments | changes))


def built_in_cost(game: Game) -> PowerCost | ExponentialCost:
    if isinstance(game.cost, CustomCost):
        raise InputError("This needs a PowerCost or an ExponentialCost, not a CustomCost.")
    return game.cost


def _with_caveats(solution: Solution, name: str) -> Solution:
    if not solution.certified:
        caveat = (
            f"The {name} is not certified: its relative gap is {solution.relative_gap:.1e}, above "
            f"{CERTIFIED_GAP:g}. Features and costs on less extreme scales, or a floor (min_kept), "
            "make the game easier to solve."
        )
    elif not solution._balanced:
        caveat = (
            f"The costs at the {name} are certified, but the variances of coefficients that the "
            "criterion all but ignores may be wrong. Put the features on like scales, or use the "
            'criterion "prediction".'
        )
    else:
        return solution
    warnings.warn(caveat, NoisegameWarning, stacklevel=3)
    return solution
