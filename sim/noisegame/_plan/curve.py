"""The standard error of the goal's estimate, as a function of the number of people."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array
from noisegame._game import (
    Game,
    PowerCosts,
    Solution,
    information_root,
    people_of,
    problem_of,
    reciprocal,
    solve_equilibrium,
)
from noisegame._plan.recruits import Recruits, Sample
from noisegame._scenario import MOST_FRESH

# What a figure rests on, the firmest first.
BASES = CERTIFIED, SETTLED, APPROXIMATE, UNSETTLED, UNCERTIFIED = (
    "certified", "settled", "approximate", "unsettled", "uncertified"
)  # fmt: skip
_NEGLIGIBLE = 1e-9
_BELOW_THE_CEILING = 1 - 1e-6


def weakest(*bases: str) -> str:
    """Return what a figure rests on, if it rests on all of these."""
    return max(bases, key=BASES.index)


@dataclass(frozen=True)
class Point:
    """What becomes of a survey of so many people. The error is infinite with no estimate."""

    people: int
    standard_error: float
    mean_kept: float = math.nan
    opted_out_share: float = math.nan
    privacy_cost: float = math.nan  # everyone's together
    basis: str = CERTIFIED


class Curve(ABC):
    """Remembers its points, since searches and figures ask for the same ones."""

    resolution = 1e-9  # numbers of people that differ by a smaller share are not told apart
    most_rounds: int | None = None  # set if play took more rounds than the scenario allows

    def __init__(self, recruits: Recruits) -> None:
        self.recruits, self.pilot = recruits, recruits.size
        self._points: dict[int, Point] = {}

    def at(self, people: int) -> Point:
        """Return the point, well enough to search by and to draw."""
        if people not in self._points:
            self._points[people] = self._find(people)
        return self._points[people]

    def finished_at(self, people: int) -> Point:
        """Return the point as firmly as it can be known, to be reported."""
        return self.at(people)

    @abstractmethod
    def _find(self, people: int) -> Point: ...

    def _point(
        self, people: int, sample: Sample, solution: Solution, basis: str, minimum: float = 0.0
    ) -> Point:
        """A precision below the `minimum` is the mean of people who give that, or else leave."""
        everyone, means = people_of(sample.game), solution.precisions
        given = np.maximum(means, minimum)
        staying = means * reciprocal(given)
        with np.errstate(over="ignore"):
            borne = everyone.total(staying * everyone.costs.value(given))
        beyond_the_draws = self.recruits.fresh and people > MOST_FRESH
        return Point(
            people=people,
            standard_error=math.sqrt(self.recruits.variances(sample, solution)[0]),
            mean_kept=everyone.mean(solution.kept),
            opted_out_share=everyone.mean(1 - staying if minimum else means == 0),
            privacy_cost=borne,
            basis=weakest(basis, APPROXIMATE) if beyond_the_draws else basis,
        )


class Fixed(Curve):
    """People whose noise does not depend on the survey's size, so that errors shrink by √n."""

    def __init__(self, recruits: Recruits, added_variance: float | None) -> None:
        """With no `added_variance`, people give only what their floor and their pay make them."""
        super().__init__(recruits)
        self.added_variance = added_variance

    def _find(self, people: int) -> Point:
        known = MOST_FRESH if self.recruits.fresh else self.pilot
        if people > known or (people < known and not self.recruits.fresh):
            error = self.at(known).standard_error * math.sqrt(known / people)
            return Point(people, error, basis=APPROXIMATE if self.recruits.fresh else CERTIFIED)
        sample = self.recruits.sample(people)
        if self.added_variance is None:
            sample, precisions = self._without_regard_for_accuracy(sample)
        else:
            precisions = np.array(1 / (sample.game.inherent_variance + self.added_variance))
        variance, _ = self.recruits.variances(sample, sample.game.evaluate(precisions))
        return Point(people, math.sqrt(variance))

    def _without_regard_for_accuracy(self, sample: Sample) -> tuple[Sample, Array]:
        problem, settings = problem_of(sample.game), self.recruits.settings
        with np.errstate(all="ignore"):
            precisions = problem.supply(np.zeros(problem.people))
        may_leave = precisions < settings.policy.refusable_min_kept * problem.cap
        precisions = np.where(may_leave, problem.floor, precisions)
        if settings.analyst.estimator != "gls":
            sample = replace(sample, game=sample.game.replace(estimator="ols"))
        return sample, precisions


class Strategic(Curve):
    """People who choose their noise for the survey's size."""

    @abstractmethod
    def play(self, people: int) -> tuple[Sample, Solution]:
        """Return the people, under the analyst's estimator, and what they choose."""

    @abstractmethod
    def _never_stop_giving(self, game: Game) -> NDArray:
        """Return the rows that together give unbounded precision, as their counts grow."""

    @property
    def vanishes(self) -> bool:
        """Whether the error tends to 0: whether those who never stop giving can estimate it."""
        game = self.recruits.copied.game
        design, giving = problem_of(game).design, self._never_stop_giving(game)
        wanted = self.recruits.contrast @ design.to_coefficients
        if self.recruits.settings.analyst.estimator == "ols":
            missed = (design.rows @ wanted)[~giving]
        else:
            _, sizes, directions = np.linalg.svd(information_root(design.rows, giving * 1.0))
            missed = directions[sizes < _NEGLIGIBLE] @ wanted
        return bool(np.linalg.norm(missed) <= _NEGLIGIBLE * np.linalg.norm(wanted))


@dataclass(frozen=True)
class _Unbounded:
    """An equilibrium at which no bound binds, among people who share one exponent."""

    point: Point
    declared_variance: float
    nearest_to_ceiling: float  # as a share of it
    exponent: float
    degree: int  # q

    def scaled(self, people: int) -> Point | None:
        """Everyone's λ goes as n^(−(q+1)/(k+q)), and their weights in the fit stay as they are."""
        known, growth = self.point, people / self.point.people
        shrinkage = growth ** (-(self.degree + 1) / (self.exponent + self.degree))
        if self.nearest_to_ceiling * shrinkage > 1:
            return None
        beyond_declared = known.standard_error**2 - self.declared_variance
        if abs(beyond_declared) < 1e-14 * self.declared_variance:  # only rounding
            beyond_declared = 0.0
        variance = (self.declared_variance / shrinkage + beyond_declared) / growth
        return replace(
            known,
            people=people,
            standard_error=math.sqrt(max(variance, 0.0)),
            mean_kept=known.mean_kept * shrinkage,
            privacy_cost=known.privacy_cost * growth * shrinkage**self.exponent,
        )


class Equilibria(Strategic):
    """The Nash equilibrium at each size. Under the best estimator, each size has its own."""

    def __init__(self, recruits: Recruits) -> None:
        super().__init__(recruits)
        self._unbounded: _Unbounded | None = None
        self._latest: Array | None = None

    def play(self, people: int) -> tuple[Sample, Solution]:
        return self._solved(people)[:2]

    def _find(self, people: int) -> Point:
        copies = people >= MOST_FRESH or not self.recruits.fresh
        if copies and self._unbounded and (point := self._unbounded.scaled(people)):
            return replace(point, basis=APPROXIMATE) if self.recruits.fresh else point
        sample, solution, basis = self._solved(people)
        point = self._point(people, sample, solution, basis)
        if copies and basis == CERTIFIED:
            self._unbounded = self._if_unbounded(point, sample, solution) or self._unbounded
        return point

    def _solved(self, people: int) -> tuple[Sample, Solution, str]:
        sample = self.recruits.sample(people)
        game, certified = self._announced(sample.game)
        alike = self._latest is not None and len(self._latest) == len(game.features)
        solution = solve_equilibrium(game, self._latest if alike else None)
        self._latest = solution.precisions
        basis = CERTIFIED if certified and solution.certified else UNCERTIFIED
        return replace(sample, game=game), solution, basis

    def _announced(self, game: Game) -> tuple[Game, bool]:
        """Return the game under the analyst's estimator, and whether that one is certified."""
        name = self.recruits.settings.analyst.estimator
        if name == "gls":
            return game, True
        best = game.best_estimator() if name == "best" else None
        game = game.replace(estimator=best or name)
        if minimum := self.recruits.settings.policy.refusable_min_kept:
            # No estimate exists if someone with a fixed weight leaves, so it is a floor for them.
            floors = np.maximum(game.min_kept, minimum * problem_of(game).relied_on)
            game = game.replace(min_kept=floors)
        return game, best is None or best.certified

    def _if_unbounded(self, point: Point, sample: Sample, solution: Solution) -> _Unbounded | None:
        problem, nearest = problem_of(sample.game), np.max(solution.kept / sample.game.max_kept)
        if not isinstance(costs := problem.costs, PowerCosts) or np.ptp(costs.shape):
            return None
        if problem.paid or problem.floor.any() or nearest >= _BELOW_THE_CEILING:
            return None
        _, declared = self.recruits.variances(sample, solution)
        exponent = float(costs.shape.max())
        return _Unbounded(point, declared, float(nearest), exponent, problem.criterion.degree)

    def _never_stop_giving(self, game: Game) -> NDArray:
        # m people who give μ together bear m·c(μ/m), which tends to c′(0)·μ.
        problem = problem_of(game)
        free_at_first = problem.net_slope(np.zeros(problem.people)) <= 0
        minimum = self.recruits.settings.policy.refusable_min_kept
        return free_at_first | (problem.floor > 0) | (minimum > 0)
