"""A minimum that people may refuse, for any number of people.

Leaving is a finite move, so a row with a count does not play as its people do. They are played one
by one, up to a size beyond which the convex relaxation is close.

If a share s of a row's people give η and the rest leave, they give sη on average and bear s·c(η):
below η, the cost is its chord. That ignores only that leaving is a finite move, which changes a
person's gain by about their leverage.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Indices, InputError
from noisegame._game import (
    CERTIFIED_GAP,
    Costs,
    Game,
    PowerCosts,
    Problem,
    Profile,
    Solution,
    minimise,
    problem_of,
    solve_equilibrium,
)
from noisegame._plan.curve import APPROXIMATE, SETTLED, UNSETTLED, Equilibria, Point, Strategic
from noisegame._plan.recruits import Recruits
from noisegame._plan.remembering import remembered
from noisegame._survey import Sample

_FEW_STAY = 200  # for each coefficient; with more, a person's leverage is too small to matter
# With linear costs the error has three digits after some tens of rounds, and settles in thousands.
_BRIEF_ROUNDS, _PATIENT_ROUNDS = 50, 5000
_MOST_SOLVES, _ROUNDS_BETWEEN_SOLVES = 30, 5
# A chord bent to this exponent can be solved by Newton's method, and moves errors by under 1%.
_BEND = 1.0101
_RELAXATION_ERROR, _PER_LEVERAGE = 0.03, 2  # at most, in the logarithm of an error
_Ending = tuple[Sample, Solution, str]  # of a play, with its basis


def strategic_curve(recruits: Recruits) -> Strategic:
    """Return the curve of these people, who can refuse a minimum only under GLS."""
    may_leave = not recruits.survey.play.solvable and recruits.survey.play.estimator == "gls"
    return (Refusal if may_leave else Equilibria)(recruits)


class Refusal(Strategic):
    """The curve under GLS, played from the honest start as `run` and `study` play it."""

    resolution = 0.01  # who leaves depends on the order of moves, so the curve is rough

    def __init__(self, recruits: Recruits) -> None:
        super().__init__(recruits)
        self._minimum = (
            self.survey.play.refusable_minimum * self.survey.people.uncalibrated.contributors.cap
        )
        self._with_no_minimum = Equilibria(recruits)  # which under GLS binds nobody

    def finished_at(self, people: int) -> Point:
        if (brief := self._briefly(people)) is None or brief[2] == SETTLED:
            return self.at(people)
        point = self._point(people, *self._to_the_end(people))
        return replace(point, most_rounds=_PATIENT_ROUNDS if self.recruits.patient else None)

    def play(self, people: int) -> tuple[Sample, Solution]:
        if (brief := self._briefly(people)) is None:
            return self._relaxation(people)
        return (brief if brief[2] == SETTLED else self._to_the_end(people))[:2]

    def _find(self, people: int) -> Point:
        if (sought := self.recruits.sought) and self._far_from(
            sought, relaxed := self._relaxed(people)
        ):
            return relaxed
        if people > self.recruits.most_played:
            return self._among_many(people)
        if brief := self._briefly(people):
            return self._point(people, *brief[:2], SETTLED if brief[2] == SETTLED else APPROXIMATE)
        if self._fewer_than_the_table(people):
            with suppress(InputError):  # as in `_briefly`
                return self._among_fewer(people)
        return self._relaxed(people)

    def _far_from(self, sought: float, relaxed: Point) -> bool:
        """Whether play could not bring the relaxation's error to the other side of this one."""
        staying = relaxed.people * (1 - relaxed.opted_out_share)
        leverage = self.recruits.coefficients / max(staying, 1)
        miss = abs(math.log(relaxed.standard_error / sought)) if relaxed.standard_error else 0.0
        return miss > _RELAXATION_ERROR + _PER_LEVERAGE * leverage

    def _fewer_than_the_table(self, people: int) -> bool:
        return people < self.pilot and self.survey.people.from_table

    @remembered()
    def _briefly(self, people: int) -> _Ending | None:
        """Return None if these people's own play does not give the point."""
        if people > self.recruits.most_played or self._fewer_than_the_table(people):
            return None
        try:
            return self._play(people, min(_BRIEF_ROUNDS, self.survey.play.dynamics.max_rounds))
        except InputError:  # the draw gives no estimate, or its counts are not whole
            return None

    @remembered()
    def _to_the_end(self, people: int) -> _Ending:
        if not (self.recruits.patient and (brief := self._briefly(people))):
            return self._play(people, self.survey.play.dynamics.max_rounds)
        sample, solution, _ = brief
        precisions, basis = _at_rest(sample.game, solution.precisions, self._minimum)
        return sample, sample.game.evaluate(precisions), basis

    @cached_property
    def _saturated(self) -> bool:
        """Whether a copy of everyone leaves the largest survey that is played."""
        if (brief := self._briefly(self.recruits.most_played)) is None:
            return False
        sample, solution, basis = brief
        left = np.unique(sample.pilot_rows[solution.precisions == 0])
        everyone_may = not np.any(sample.game.min_kept)
        return basis == SETTLED and everyone_may and len(left) == len(self.survey.baseline)

    def _among_many(self, people: int) -> Point:
        relaxed, recruits = self._relaxed(people), self.recruits
        few_stay = people * (1 - relaxed.opted_out_share) < _FEW_STAY * recruits.coefficients
        if people < self.pilot or recruits.fresh or not (few_stay and self._saturated):
            return relaxed
        played = self.at(recruits.most_played)
        # Further copies stay out as their twins do, so this is still an equilibrium.
        share = played.people / people
        return replace(
            played,
            people=people,
            mean_kept=played.mean_kept * share,
            opted_out_share=1 - (1 - played.opted_out_share) * share,
            basis=APPROXIMATE,
        )

    def _among_fewer(self, people: int) -> Point:
        """Play some of the pilot's rows, and take out the luck of the draw, which the same rows
        show with no minimum. Otherwise the policy would be blamed, or praised, for it."""
        drawn, played, _ = self._play(people, _BRIEF_ROUNDS)
        variance = self.recruits.of_goal
        gain = variance(played.covariance) / variance(solve_equilibrium(drawn.game).covariance)
        return Point(
            people=people,
            standard_error=math.sqrt(gain) * self._with_no_minimum.at(people).standard_error,
            mean_kept=float(played.kept.mean()),
            opted_out_share=float(np.mean(played.kept == 0)),
            privacy_cost=played.privacy_cost,
            basis=APPROXIMATE,
        )

    def _play(self, people: int, rounds: int) -> _Ending:
        sample = self.survey.sample(replace(self.survey, size=people).players).one_by_one()
        precisions, outcome = self.survey.play.settle(sample.game, rounds)
        basis = SETTLED if outcome == "settled" else UNSETTLED
        return sample, sample.game.evaluate(precisions), basis

    @remembered()
    def _relaxed(self, people: int) -> Point:
        return self._point(people, *self._relaxation(people), APPROXIMATE, self._minimum)

    def _relaxation(self, people: int) -> tuple[Sample, Solution]:
        sample = self.recruits.sample(people)
        return sample, sample.game.evaluate(self._relaxed_precisions(people))

    @remembered()
    def _relaxed_precisions(self, people: int) -> Array:
        problem = problem_of(self.recruits.sample(people).game)
        if (nearest := self._anchor_of(people)) is None or nearest < self.recruits.most_played / 2:
            return relaxed_profile(problem, self._minimum).precisions
        given = self._relaxed_precisions(nearest)
        shared = given * (nearest / people)
        # Along the chords costs are linear, so more people only share out the same total.
        if max(given.max(), shared.max()) < self._minimum and not problem.floor.any():
            return shared
        start = np.where(given < self._minimum, shared, given)
        return relaxed_profile(problem, self._minimum, start).precisions

    def _never_stop_giving(self, game: Game) -> NDArray:
        problem = problem_of(game)
        borne = problem.costs.value(np.full(problem.people, self._minimum))
        return (borne <= problem.subsidy * self._minimum) | (problem.floor > 0)


def _at_rest(game: Game, precisions: Array, minimum: float) -> tuple[Array, str]:
    """Finish play: solve the convex game of those who stay, until nobody would leave or join."""
    from noisegame._game import ProfileInPlay  # numba is slow to import

    problem = problem_of(game)
    for _ in range(_MOST_SOLVES):
        stays = precisions > 0
        floor, ceiling = np.maximum(problem.floor, minimum) * stays, problem.ceiling * stays
        solved = minimise(replace(problem, floor=floor, ceiling=ceiling), precisions)
        play = ProfileInPlay(problem, solved.precisions, minimum=minimum)
        if np.array_equal(play.best_responses() > 0, stays):
            return solved.precisions, SETTLED if solved.relative_gap <= CERTIFIED_GAP else UNSETTLED
        for _ in range(_ROUNDS_BETWEEN_SOLVES):
            play.play_in_turn(np.arange(problem.people))
        precisions = play.precisions.copy()
    return precisions, UNSETTLED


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

    def times(self, factor: NDArray | float) -> Self:
        return replace(self, below=self.below.times(factor), above=self.above.times(factor))

    def take(self, people: Indices | int) -> Self:
        return type(self)(self.below.take(people), self.above.take(people), self.minimum[people])

    def nearly_linear(self, precision: float) -> NDArray | bool:
        return self.above.nearly_linear(precision)

    def supply(self, gain: NDArray, floor: NDArray, ceiling: NDArray) -> NDArray:
        low, high = self.below.supply(gain, floor, ceiling), self.above.supply(gain, floor, ceiling)
        return self._either(low, low, np.maximum(high, self.minimum))

    def _either(self, precisions: NDArray, below: NDArray, above: NDArray) -> NDArray:
        return np.where(precisions < self.minimum, below, above)


def relaxed_profile(problem: Problem, minimum: float, start: Array | None = None) -> Profile:
    """Return the mean precision of each row's people. A `start` only saves time."""
    costs, at_minimum = problem.costs, np.full(problem.people, minimum)
    chords = costs.value(at_minimum) / minimum
    slopes = costs.slope(at_minimum)
    if np.allclose(slopes, chords, rtol=1e-12, atol=0):
        return minimise(problem, start)
    if (bends := slopes > _BEND * chords).any():
        bent = PowerCosts(chords * minimum ** (1 - _BEND), np.asarray(_BEND))
        costs = _Chorded(bent, costs, at_minimum * bends)
    profile = minimise(replace(problem, costs=costs), start)
    # The bend's effect grows as the shares that stay shrink, but then the chords alone matter.
    strategic = problem.floor < problem.ceiling
    if (profile.precisions[strategic & (chords > 0)] < minimum).all():
        linear = replace(problem, costs=PowerCosts(chords, np.asarray(1.0)))
        return minimise(linear, profile.precisions)
    return profile
