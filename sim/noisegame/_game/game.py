"""The regression game."""

import warnings
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import (
    Array,
    Caveat,
    Indices,
    InputError,
    NoisegameWarning,
    check_size,
    choice,
    read_only,
)
from noisegame._game.actions import checked_actions
from noisegame._game.best_estimator import BestEstimator, best_estimator, weight_costs
from noisegame._game.costs.families import BuiltInCost, Cost, family_of
from noisegame._game.design import DesignMatrix
from noisegame._game.efficiency import Efficiency, bounds
from noisegame._game.estimators import Estimator, shared_out
from noisegame._game.pay import optimal_pay
from noisegame._game.people import People, PerPerson, first_design
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution, describe, is_balanced
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dispatch import Attempt, solve
from noisegame._game.tolerances import CERTIFIED_GAP, TRUSTED_IMBALANCE, TYPED


def _fixed(path: str) -> Any:
    """Return an attribute that can be read and not assigned."""
    return property(attrgetter(path), doc="As it was given to `Game`.")


class Game:
    """People choose the precision λ of their answer, to minimise cᵢ(λᵢ) − pᵢλᵢσ² + aᵢ·F(V(λ)).

    cᵢ is person i's privacy cost, V the covariance of the analyst's estimate, and F the criterion.
    With no pay p, and every a at 1, this is the game of Ioannidis and Loiseau, "Linear Regression
    as a Non-Cooperative Game" (2013).

    A game never changes: `replace` makes a variation. Its arguments come back as attributes.

    Args:
        features: A row per person and a column per coefficient.
        cost: A `PowerCost`, `ExponentialCost` or `CustomCost`.
        inherent_variance: σ², the variance of an honest answer around the regression.
        criterion: "trace", "frobenius_squared", "prediction", "determinant" (under GLS only), or a
            matrix W for tr(WV).
        estimator: "gls", "ols" or an `Estimator`, announced before people choose.
        min_kept: A hard floor on λσ². 1 is a person who is not strategic. This and the arguments
            below take a number, or one for each row.
        max_kept: A ceiling on λσ²: the least noise that a person must add.
        counts: How many people a row stands for. It may be fractional.
        accuracy_value: a, the weight that a person puts on the estimation cost.
        pay: p, paid for an honest answer and pro rata in the share kept, in the cost's units.
        prior_precision: P, if the analyst already holds an estimate of covariance P⁻¹, as from
            public data: a d × d matrix, or a number for that multiple of I. Then V = (P + X'ΛX)⁻¹,
            and there may be fewer people than coefficients. It needs GLS.

    Example:
        >>> from noisegame import PowerCost
        >>> game = Game([[1], [1]], cost=PowerCost(scale=1, exponent=2))
        >>> game.equilibrium().kept.round(4)
        array([0.5, 0.5])
    """

    features: Array = _fixed("_people.design.features")
    cost: Cost = _fixed("_people.cost")
    inherent_variance: float = _fixed("_people.inherent_variance")
    criterion: str | Array = _fixed("_criterion")
    estimator: str | Estimator = _fixed("_estimator")
    min_kept: PerPerson = _fixed("_people.min_kept")
    max_kept: PerPerson = _fixed("_people.max_kept")
    counts: PerPerson = _fixed("_people.counts")
    accuracy_value: PerPerson = _fixed("_people.accuracy_value")
    pay: PerPerson = _fixed("_people.pay")
    prior_precision: float | Array = _fixed("_people.prior_precision")

    def __init__(
        self,
        features: ArrayLike | DesignMatrix,
        *,
        cost: Cost,
        inherent_variance: float = 1.0,
        criterion: str | ArrayLike = "trace",
        estimator: str | Estimator = "gls",
        min_kept: ArrayLike = 0.0,
        max_kept: ArrayLike = 1.0,
        counts: ArrayLike = 1.0,
        accuracy_value: ArrayLike = 1.0,
        pay: ArrayLike = 0.0,
        prior_precision: ArrayLike | None = 0.0,
    ) -> None:
        known = 0.0 if prior_precision is None else prior_precision
        if not isinstance(features, DesignMatrix):
            features = first_design(features, known, inherent_variance)
        given: dict[str, Any] = {
            "min_kept": min_kept,
            "max_kept": max_kept,
            "counts": counts,
            "accuracy_value": accuracy_value,
            "pay": pay,
            "prior_precision": known,
        }
        self._people = People(features, cost, inherent_variance, **given)
        self._problem = Problem.of(self._people, criterion, estimator)
        if not isinstance(criterion, str):
            criterion = read_only(np.array(criterion, float))
        self._criterion, self._estimator = criterion, estimator

    def replace(self, **changes: Any) -> "Game":
        """Return the game of the same features, which are not factored again.

        Args:
            **changes: New values for any of the keyword arguments of `Game`.
        """
        arguments = self._people.keywords | rules_of(self)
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

    def optimal_pay(self) -> Array:
        """Return, for each row, the pay at which the equilibrium is the social optimum.

        It is a Pigouvian subsidy: each person is paid what their precision is worth to all others.
        Less would do for a person whom the optimum puts at their ceiling.

        Raises:
            InputError: If the counts are so small that there are no others.

        Example:
            >>> from noisegame import PowerCost
            >>> game = Game([[1]], cost=PowerCost(1, 2), counts=4)
            >>> paid = game.replace(pay=game.optimal_pay())
            >>> round(paid.price_of_stability(), 6)
            1.0
        """
        return optimal_pay(self._problem, self.social_optimum().precisions)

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
            precisions: A number or one per person, between the floor and the ceiling.
        """
        problem = self._problem
        chosen = checked_actions(precisions, "precisions", problem)
        return describe(problem, chosen, Profile.of(problem, chosen))

    def __repr__(self) -> str:
        criterion = self.criterion if isinstance(self.criterion, str) else "weight matrix"
        return (
            f"Game(people={self._people.headcount:.12g}, "
            f"coefficients={self._problem.coefficients}, "
            f"cost={type(self.cost).__name__}, inherent_variance={self.inherent_variance:.6g}, "
            f"criterion={criterion!r}, estimator={self.estimator!r})"
        )

    @cached_property
    def _equilibrium(self) -> Solution:
        return _solution(self._problem, solve(self._problem))

    @cached_property
    def _social_optimum(self) -> Solution:
        return _solution(self._problem, solve(self._problem.for_society()))


# What other packages may ask of a game, and users may not.


def game_of(people: People, **rules: Any) -> Game:
    """Return the game among these people, under rules as `rules_of` gives them."""
    return Game(people.design, **people.keywords, **rules)


def rules_of(game: Game) -> dict[str, Any]:
    """Return the keywords of a game that are the same for everyone, and not in its `People`."""
    return {"criterion": game.criterion, "estimator": game.estimator}


def people_of(game: Game) -> People:
    return game._people  # noqa: SLF001


def problem_of(game: Game) -> Problem:
    """Return the game in the solver's coordinates."""
    return game._problem  # noqa: SLF001


def solve_equilibrium(game: Game, start: Array | None = None) -> Solution:
    """Return the equilibrium with no warning, for callers that give their own caveats.

    What a `start` leads to differs in its last digits, so the game does not keep it.
    """
    if start is None:
        return game._equilibrium  # noqa: SLF001
    return _solution(problem_of(game), solve(problem_of(game), start))


def with_costs_times(game: Game, factor: PerPerson) -> Game:
    """Return the game with built-in costs multiplied by a number, or by one per person."""
    return game.replace(cost=people_of(game).with_costs_times(factor).cost)


def take_people(game: Game, rows: Indices, features: ArrayLike | None = None) -> Game:
    """Return the game among these people, who may repeat. Only for "gls" and "ols"."""
    return game_of(people_of(game).take(rows, features), **rules_of(game))


def one_row_each(game: Game) -> tuple[Game, Indices]:
    """Return the game with a row for each person, and the row that each came from."""
    people = people_of(game)
    counts = np.broadcast_to(people.counts, len(people))
    if (counts == 1).all():
        return game, np.arange(len(people))
    if (fractional := np.abs(counts - counts.round()) > TYPED * counts).any():
        raise InputError(
            f"A count of {counts[fractional][0]:g} is not a whole number of people, and here each "
            "person acts alone. Round the counts, or use the equilibrium, which takes any."
        )
    check_size(round(people.headcount), game.features.shape[1])
    rows = np.repeat(np.arange(len(people)), counts.round().astype(np.intp))
    estimator = shared_out(game.estimator, rows, counts)
    each = replace(people.take(rows), counts=1.0)
    return game_of(each, **rules_of(game) | {"estimator": estimator}), rows


def built_in_cost(game: Game) -> BuiltInCost:
    """Return the game's cost, refusing a custom one."""
    family_of(game.cost)
    return cast(BuiltInCost, game.cost)


def _solution(problem: Problem, attempt: Attempt) -> Solution:
    profile, method, iterations = attempt
    solution = describe(problem, profile.precisions, profile)
    balanced = profile.imbalance <= TRUSTED_IMBALANCE
    return replace(solution, method=method, iterations=iterations, _balanced=balanced)


def _with_caveats(solution: Solution, name: str) -> Solution:
    if not solution.certified:
        caveat = Caveat(
            "uncertified",
            f"The {name} is not certified: its relative gap is {solution.relative_gap:.1e}, above "
            f"{CERTIFIED_GAP:g}. Features and costs on less extreme scales, or a floor (min_kept), "
            "make the game easier to solve.",
        )
    elif not is_balanced(solution):
        caveat = Caveat(
            "unbalanced",
            f"The costs at the {name} are certified, but the variances of coefficients that the "
            "criterion all but ignores may be wrong. Put the features on like scales, or use the "
            'criterion "prediction".',
        )
    else:
        return solution
    warnings.warn(caveat, NoisegameWarning, stacklevel=3)
    return solution
