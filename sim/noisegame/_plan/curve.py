"""The standard error of the goal's estimate, as a function of the number of people."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array
from noisegame._game import (
    BestEstimator,
    Game,
    PowerCosts,
    Profile,
    Solution,
    check_best_estimator,
    information_root,
    people_of,
    problem_of,
    reciprocal,
    solve_equilibrium,
)
from noisegame._inference import Fit
from noisegame._plan.recruits import Recruits
from noisegame._plan.remembering import remembered
from noisegame._survey import MOST_FRESH, Sample

# What a figure rests on, the firmest first.
BASES = CERTIFIED, SETTLED, APPROXIMATE, UNSETTLED, UNCERTIFIED = (
    "certified", "settled", "approximate", "unsettled", "uncertified"
)  # fmt: skip
MOST_PEOPLE = 10**15  # whole numbers are exact in floats and JSON up to about here
MAX_ROUNDS = "dynamics.max_rounds"
Bound = Literal["floor", "ceiling"]
_NEGLIGIBLE = 1e-9
_BELOW_THE_CEILING = 1 - 1e-6


def weakest(*bases: str) -> str:
    """Return what a figure rests on, if it rests on all of these."""
    return max(bases, key=BASES.index)


def ladder(pilot: int, fewest: int) -> Iterator[int]:
    """Yield `fewest`, then the pilot's size times powers of 2, ever sparser far beyond it."""
    yield fewest
    power, last = math.floor(math.log2(fewest / pilot)) if fewest < pilot else 0, fewest
    while last < MOST_PEOPLE:
        if (people := min(round(pilot * 2.0**power), MOST_PEOPLE)) > last:
            yield (last := people)
        power += max(1, power // 4)


@dataclass(frozen=True)
class Point:
    """What becomes of a survey of so many people. The error is infinite with no estimate."""

    people: int
    standard_error: float
    mean_kept: float = math.nan
    opted_out_share: float = math.nan
    privacy_cost: float = math.nan  # everyone's together
    basis: str = CERTIFIED
    most_rounds: int | None = None  # set if play took more rounds than the survey allows


def rounds_for(*points: Point) -> dict[str, int]:
    """Return the key, if any, that `run` and `study` need to play these points to their end."""
    rounds = max(point.most_rounds or 0 for point in points)
    return {MAX_ROUNDS: rounds} if rounds else {}


class Curve(ABC):
    """A point depends on its size alone, and never on which others were asked for."""

    resolution = 1e-9  # numbers of people that differ by a smaller share are not told apart

    def __init__(self, recruits: Recruits) -> None:
        self.recruits, self.survey, self.pilot = recruits, recruits.survey, recruits.size

    @remembered()
    def at(self, people: int) -> Point:
        return self._find(people)

    def finished_at(self, people: int) -> Point:
        """Return the point as firmly as it can be known, to be reported."""
        return self.at(people)

    def judged(self, point: Point) -> float:
        """Return the error at which a normal test would do as well as the real one does here."""
        widening = self.recruits.widening(point.people, point.standard_error)
        return point.standard_error * widening if widening < math.inf else math.inf

    @abstractmethod
    def play(self, people: int) -> tuple[Sample, Solution]:
        """Return the people, under the analyst's estimator, and their precisions."""

    @abstractmethod
    def _find(self, people: int) -> Point:
        """Return the point, well enough to search by and to draw."""

    def _point(
        self, people: int, sample: Sample, solution: Solution, basis: str, minimum: float = 0.0
    ) -> Point:
        """A precision below the `minimum` is the mean of people who give that, or else leave."""
        everyone, means = people_of(sample.game), solution.precisions
        given = np.maximum(means, minimum)
        staying = means * reciprocal(given)
        with np.errstate(over="ignore"):
            borne = everyone.total(staying * everyone.costs.value(given))
        return Point(
            people=people,
            standard_error=math.sqrt(self.recruits.variance(sample, solution)),
            mean_kept=everyone.mean(solution.kept),
            opted_out_share=everyone.mean(1 - staying if minimum else means == 0),
            privacy_cost=borne,
            basis=weakest(basis, self._firmest_at(people)),
        )

    def _firmest_at(self, people: int) -> str:
        return APPROXIMATE if self.recruits.fresh and people > MOST_FRESH else CERTIFIED


class Fixed(Curve):
    """People whose noise does not depend on the survey's size, so that errors shrink by √n."""

    def __init__(
        self,
        recruits: Recruits,
        added_variance: Callable[[Sample], Array] | Array | float | None,
        *,
        ols: bool = False,
    ) -> None:
        """With no `added_variance`, people give only what their floor and their pay make them."""
        super().__init__(recruits)
        self.added_variance, self._ols = (
            added_variance,
            ols or recruits.survey.play.estimator != "gls",
        )

    def _find(self, people: int) -> Point:
        known = MOST_FRESH if self.recruits.fresh else self.pilot
        if people > known or (people < known and not self.recruits.fresh):
            error = self.at(known).standard_error * math.sqrt(known / people)
            return Point(people, error, basis=self._firmest_at(people))
        return Point(people, math.sqrt(self.recruits.variance(*self.play(people))))

    def play(self, people: int) -> tuple[Sample, Solution]:
        sample, added = self.recruits.sample(people), self.added_variance
        if added is None:
            precisions = self._without_regard_for_accuracy(sample)
        else:
            added = added(sample) if callable(added) else added
            precisions = np.array(1 / (sample.game.inherent_variance + added))
        if self._ols:
            sample = sample.with_game(sample.game.replace(estimator="ols"))
        return sample, sample.game.evaluate(precisions)

    def _without_regard_for_accuracy(self, sample: Sample) -> Array:
        problem, play = problem_of(sample.game), self.survey.play
        with np.errstate(all="ignore"):
            precisions = problem.supply(np.zeros(problem.people))
        may_leave = precisions < play.refusable_minimum * problem.cap
        return np.where(may_leave, problem.floor, precisions)


class Strategic(Curve):
    """People who choose their noise for the survey's size."""

    @abstractmethod
    def _never_stop_giving(self, game: Game) -> NDArray:
        """Return the rows that together give unbounded precision, as their counts grow."""

    @cached_property
    def _anchors(self) -> list[int]:
        """The sizes from whose solutions the others follow or start: every other rung."""
        return [size for size in ladder(self.pilot, self.pilot) if self.recruits.copies(size)][::2]

    def _anchor_of(self, people: int) -> int | None:
        """Return the nearest anchor, or for an anchor the one before."""
        anchors = self._anchors if self.recruits.copies(people) else []
        others = anchors[: anchors.index(people)] if people in anchors else anchors
        return min(others, key=lambda size: abs(math.log(size / people)), default=None)

    @cached_property
    def vanishes(self) -> bool:
        """Whether the error tends to 0: whether those who never stop giving can estimate it."""
        game = self.recruits.copied.game
        design, giving = problem_of(game).design, self._never_stop_giving(game)
        wanted = self.recruits.contrast @ design.to_coefficients
        if self.survey.play.estimator == "ols":
            missed = (design.rows @ wanted)[~giving]
        else:
            _, sizes, directions = np.linalg.svd(information_root(design.rows, giving * 1.0))
            missed = directions[sizes < _NEGLIGIBLE] @ wanted
        return bool(np.linalg.norm(missed) <= _NEGLIGIBLE * np.linalg.norm(wanted))


@dataclass(frozen=True)
class _Scaling:
    """A profile from which the equilibria of some sizes follow: every λ goes as n^(−rate)."""

    point: Point
    rate: float = 0.0
    exponent: float = 0.0
    declared_variance: float = 0.0  # the part of the variance that goes as 1/λ

    def at(self, people: int) -> Point:
        known, growth = self.point, people / self.point.people
        shrinkage = growth**-self.rate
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


class _Anchor(NamedTuple):
    point: Point
    precisions: Array
    scaling: _Scaling | None = None
    fewest: float = math.inf  # people, from whom on the scaling holds


class Equilibria(Strategic):
    """The Nash equilibrium at each size. Under the best estimator, each size has its own."""

    def play(self, people: int) -> tuple[Sample, Solution]:
        return self._solved(people)[:2]

    def _find(self, people: int) -> Point:
        if self.recruits.copies(people) and (scaling := self._scaling_for(people)):
            return replace(scaling.at(people), basis=self._firmest_at(people))
        if people in self._anchors:
            return self._anchored(people).point
        return self._point(people, *self._solved(people))

    def _scaling_for(self, people: int) -> _Scaling | None:
        if people <= self._edge("ceiling"):
            return self._at_bound("ceiling")
        if people >= self._edge("floor"):
            return self._at_bound("floor")
        # Pay leaves no other scaling, so an anchor is not worth its solve.
        for size in () if self.survey.play.pay else self._anchors:
            if people >= (anchor := self._anchored(size)).fewest:
                return anchor.scaling
            if size >= people:
                break
        return None

    @remembered()
    def _anchored(self, people: int) -> _Anchor:
        """With one power for all, and nobody at a bound, one equilibrium gives every larger one."""
        sample, solution, basis = self._solved(people)
        point, problem = self._point(people, sample, solution, basis), problem_of(sample.game)
        costs, power = problem.costs, problem.criterion.degree + 1
        nearest = float(np.max(solution.kept / sample.game.max_kept))
        bound = problem.paid or problem.floor.any() or nearest >= _BELOW_THE_CEILING
        if bound or basis != CERTIFIED or not isinstance(costs, PowerCosts) or np.ptp(costs.shape):
            return _Anchor(point, solution.precisions)
        exponent = float(costs.shape.max())
        rate = power / (exponent + power - 1)
        declared = self.recruits.of_goal(_declared_covariance(sample, solution))
        scaling = _Scaling(point, rate, exponent, declared)
        return _Anchor(point, solution.precisions, scaling, people * nearest ** (1 / rate))

    def _announced(self, people: int) -> Sample:
        sample, play = self.recruits.sample(people), self.survey.play
        game = play.announced(sample.game)
        if minimum := play.refusable_minimum:
            # No estimate exists if someone with a fixed weight leaves, so it is a floor for them.
            floors = np.maximum(game.min_kept, minimum * problem_of(game).relied_on)
            game = game.replace(min_kept=floors)
        return sample.with_game(game)

    @remembered(last=2)
    def _solved(self, people: int) -> tuple[Sample, Solution, str]:
        sample, anchor = self._announced(people), self._anchor_of(people)
        game = sample.game
        solution = solve_equilibrium(game, self._anchored(anchor).precisions if anchor else None)
        proven = not isinstance(game.estimator, BestEstimator) or game.estimator.certified
        return sample, solution, CERTIFIED if proven and solution.certified else UNCERTIFIED

    @cached_property
    def _bounded(self) -> Sample:
        """The first anchor's people. If all give their most to GLS, it is the best estimator."""
        people = self._anchors[0]
        if self.survey.play.estimator != "best":
            return self._announced(people)
        sample = self.recruits.sample(people)
        check_best_estimator(problem_of(sample.game))
        return sample

    @remembered()
    def _edge(self, bound: Bound) -> float:
        """Return the size past which not everyone sits at this bound, or NaN if they never do."""
        problem = problem_of(self._bounded.game)
        precisions = getattr(problem, bound)
        weights_move = bound == "floor" and self.survey.play.estimator == "best"
        if weights_move or (profile := Profile.of(problem, precisions)) is None:
            return math.nan
        with np.errstate(all="ignore"):  # a gain goes as n^−(q+1)
            ratios = profile.gains / np.maximum(problem.net_slope(precisions), 0)
            ratios = np.nan_to_num(ratios[problem.floor < problem.ceiling], nan=math.inf)
        first = ratios.min(initial=math.inf) if bound == "ceiling" else ratios.max(initial=0)
        return self._anchors[0] * float(first) ** (1 / (problem.criterion.degree + 1))

    @remembered()
    def _at_bound(self, bound: Bound) -> _Scaling:
        game = self._bounded.game
        solution = game.evaluate(getattr(problem_of(game), bound))
        return _Scaling(self._point(self._anchors[0], self._bounded, solution, CERTIFIED))

    def _never_stop_giving(self, game: Game) -> NDArray:
        # m people who give μ together bear m·c(μ/m), which tends to c′(0)·μ.
        problem = problem_of(game)
        free_at_first = problem.net_slope(np.zeros(problem.people)) <= 0
        minimum = self.survey.play.refusable_minimum
        return free_at_first | (problem.floor > 0) | (minimum > 0)


def _declared_covariance(sample: Sample, solution: Solution) -> Array | None:
    """Return the covariance if each report's variance were 1/λ. Only weights change the game's."""
    if sample.design is None:
        return solution.covariance
    fit = Fit.announced(sample.game, solution.precisions, sample.design)
    return fit.covariance_at(solution.precisions) if fit else None
