"""A minimum that people may refuse, for any number of people.

Leaving is a finite move, so a row with a count does not play as its people do. They are played one
by one, up to a size beyond which the convex relaxation is close.

If a share s of a row's people give η and the rest leave, they give sη on average and bear s·c(η):
below η, the cost is its chord. That ignores only that leaving is a finite move, which changes a
person's gain by about their leverage.
"""

import math
from dataclasses import dataclass, replace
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
from noisegame._plan.curve import (
    APPROXIMATE,
    SETTLED,
    UNSETTLED,
    Equilibria,
    Point,
    Strategic,
)
from noisegame._plan.recruits import Recruits, Sample

_FEW_STAY = 200  # for each coefficient; with more, a person's leverage is too small to matter
# With linear costs the error has three digits after some tens of rounds, and settles in thousands.
_BRIEF_ROUNDS, _PATIENT_ROUNDS = 50, 5000
_MOST_SOLVES, _ROUNDS_BETWEEN_SOLVES = 30, 5
# A chord bent to this exponent can be solved by Newton's method, and moves errors by under 1%.
_BEND = 1.0101


def strategic_curve(recruits: Recruits) -> Strategic:
    """Return the curve of these people, who can refuse a minimum only under GLS."""
    settings = recruits.settings
    may_leave = settings.policy.refusable_min_kept and settings.analyst.estimator == "gls"
    return (Refusal if may_leave else Equilibria)(recruits)


class Refusal(Strategic):
    """The curve under GLS, played from the honest start as `run` and `study` play it."""

    resolution = 0.01  # who leaves depends on the order of moves, so the curve is rough

    def __init__(self, recruits: Recruits) -> None:
        super().__init__(recruits)
        self._minimum = (
            recruits.settings.policy.refusable_min_kept * recruits.baseline.contributors.cap
        )
        self._plays: dict[int, tuple[Sample, Solution]] = {}
        self._cut_short: set[int] = set()
        self._saturated: set[int] = set()  # sizes at which a copy of everyone has left
        self._relaxations: dict[int, Array] = {}  # mean precisions, at sizes made of copies

    def finished_at(self, people: int) -> Point:
        self.at(people)
        if people in self._cut_short:
            self._cut_short.remove(people)
            dynamics = self.recruits.settings.dynamics
            if dynamics.given("max_rounds"):
                self._points[people] = self._recorded(
                    people, *self._play(people, dynamics.max_rounds)
                )
            else:
                sample, solution = self._plays[people]
                precisions, basis = _at_rest(sample.game, solution.precisions, self._minimum)
                solution = sample.game.evaluate(precisions)
                self._points[people] = self._recorded(people, sample, solution, basis)
                self.most_rounds = _PATIENT_ROUNDS
        return self._points[people]

    def play(self, people: int) -> tuple[Sample, Solution]:
        self.at(people)
        if people in self._plays:
            return self._plays[people]
        return self._relaxation(people)

    def _find(self, people: int) -> Point:
        if people > self.recruits.most_played:
            return self._among_many(people)
        rounds = min(_BRIEF_ROUNDS, self.recruits.settings.dynamics.max_rounds)
        try:
            if people < self.pilot and self.recruits.from_table:
                return self._among_fewer(people)
            point = self._recorded(people, *self._play(people, rounds))
        except InputError:  # the draw gives no estimate, or its counts are not whole
            return self._relaxed(people)
        if point.basis == SETTLED:
            return point
        self._cut_short.add(people)
        return replace(point, basis=APPROXIMATE)

    def _among_many(self, people: int) -> Point:
        relaxed, recruits = self._relaxed(people), self.recruits
        few_stay = people * (1 - relaxed.opted_out_share) < _FEW_STAY * recruits.coefficients
        if people < self.pilot or recruits.fresh or not few_stay:
            return relaxed
        played = self.at(recruits.most_played)
        if played.people not in self._saturated:
            return relaxed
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
        variance, in_proportion = self.recruits.declared_variance, self.recruits.sample(people)
        gain = variance(played) / variance(solve_equilibrium(drawn.game))
        free, _ = self.recruits.variances(in_proportion, solve_equilibrium(in_proportion.game))
        return Point(
            people=people,
            standard_error=math.sqrt(gain * free),
            mean_kept=float(played.kept.mean()),
            opted_out_share=float(np.mean(played.kept == 0)),
            privacy_cost=played.privacy_cost,
            basis=APPROXIMATE,
        )

    def _play(self, people: int, rounds: int) -> tuple[Sample, Solution, str]:
        sample = self.recruits.one_by_one(people)
        precisions, outcome = self.recruits.scenario.survey.play.settle(sample.game, rounds)
        return (
            sample,
            sample.game.evaluate(precisions),
            SETTLED if outcome == "settled" else UNSETTLED,
        )

    def _recorded(self, people: int, sample: Sample, solution: Solution, basis: str) -> Point:
        """Remember a play, and return its point."""
        self._plays[people] = sample, solution
        left = np.unique(sample.pilot_rows[solution.precisions == 0])
        everyone_may = not np.any(sample.game.min_kept)
        if basis == SETTLED and everyone_may and len(left) == len(self.recruits.baseline):
            self._saturated.add(people)
        return self._point(people, sample, solution, basis)

    def _relaxed(self, people: int) -> Point:
        return self._point(people, *self._relaxation(people), APPROXIMATE, self._minimum)

    def _relaxation(self, people: int) -> tuple[Sample, Solution]:
        sample, known = self.recruits.sample(people), self._relaxations
        problem = problem_of(sample.game)
        if not self.recruits.copies(people):
            return sample, sample.game.evaluate(relaxed_profile(problem, self._minimum).precisions)
        if people not in known:
            known[people] = self._relaxed_from_nearest(problem, people)
        return sample, sample.game.evaluate(known[people])

    def _relaxed_from_nearest(self, problem: Problem, people: int) -> Array:
        if not self._relaxations:
            return relaxed_profile(problem, self._minimum).precisions
        nearest = min(self._relaxations, key=lambda size: abs(math.log(size / people)))
        given = self._relaxations[nearest]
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
