"""A primal-dual interior-point method: slower than the others, but it applies to every game."""

from dataclasses import dataclass

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.hessian import NewtonSystem, hessian
from noisegame._game.solvers.progress import iteration
from noisegame._game.tolerances import CERTIFIED_GAP, LEAST_GAP, SUFFICIENT_DECREASE

_LARGEST_FACTOR = 2e8  # entries
_TO_BOUNDARY = 0.995  # of the longest step, so that slacks and prices stay above 0
_STEEPEST_FALL = 1e-3  # of the barrier in one step. A steeper one leaves the central path
_LONGEST_REACH = 1e9  # stands for a step that nothing blocks
_ROUNDING_POTENTIAL = 1e-13  # the share of the potential that is lost in summing it
# Nobody starts so low that their cost is negligible: the barrier would push them back.
_LEAST_COST, _LEAST_PRECISION = 1e-3, 1e-7  # of a person's part of f, and of the largest precision


def fits(problem: Problem) -> bool:
    """Say whether the Hessian's factor is small enough to hold."""
    return problem.people * problem.coefficients**2 / 2 < _LARGEST_FACTOR


def interior_point(problem: Problem, tolerance: float = LEAST_GAP) -> Profile:
    """Return the profile with the smallest gap met on the way to a relative gap of the tolerance.

    Mehrotra's predictor and corrector, with a line search on the barrier function.
    """
    people = np.flatnonzero(problem.floor < problem.ceiling)
    best = profile = rough_profile(problem)
    if not people.size:
        return profile
    costs = problem.costs.take(people)
    precisions = profile.precisions[people]
    slack = np.stack([precisions - problem.floor[people], problem.ceiling[people] - precisions])
    prices = 0.1 * _movable_potential(profile, people) / len(people) / slack
    stalled = 0
    for _ in range(150):
        gap = profile.gap / _movable_potential(profile, people)
        stalled = 0 if profile.gap < 0.9 * best.gap or gap > CERTIFIED_GAP else stalled + 1
        best = profile if profile.gap < best.gap else best
        if gap < tolerance or stalled > 3:
            break
        iteration("interior_point", "relative gap", gap)
        precisions = profile.precisions[people]
        diagonal, factor = hessian(profile, people)
        diagonal += costs.curvature(precisions) + (prices / slack).sum(axis=0)
        try:
            system = NewtonSystem(diagonal, factor)
        except np.linalg.LinAlgError:
            break
        gradient = costs.slope(precisions) - problem.with_pay(profile.gains)[people]
        here = _Iterate(slack, prices, gradient, system)
        step, barrier = here.mehrotra_step(min(gap, 1) * _movable_potential(profile, people))
        if (moved := _line_search(profile, people, here, step, barrier)) is None:
            break
        profile, slack = moved
        prices = prices + min(1.0, _TO_BOUNDARY * step.price_reach) * step.prices
    return profile if profile.gap < best.gap else best


def rough_profile(problem: Problem) -> Profile:
    """Return a profile of about the right size, strictly between the bounds.

    Each pass treats f as Σ gᵢλᵢ²/zᵢ, under which everyone has a dominant strategy.
    """
    floor, ceiling = problem.floor, problem.ceiling
    profile = Profile.of(problem, ceiling.copy())
    assert profile is not None  # the design has full rank
    for _ in range(6):
        pulls = profile.gains * profile.precisions**2
        precisions = problem.dominant_strategies(pulls)
        share = np.full(problem.people, _LEAST_COST * profile.estimation_cost / problem.people)
        slopes = problem.costs.slope(profile.precisions)
        least = np.minimum(share / slopes, precisions + ceiling / 10)
        least = np.fmax(least, _LEAST_PRECISION * precisions.max())
        room = ceiling - floor
        above = np.minimum(np.maximum(precisions - floor, np.fmax(least, floor / 10)), 0.9 * room)
        profile = Profile.of(problem, floor + above) or profile
    return profile


@dataclass(frozen=True)
class _Step:
    """A change in the slacks and their prices, and how far each can go before one reaches 0."""

    slack: Array
    prices: Array
    reach: float
    price_reach: float


@dataclass(frozen=True)
class _Iterate:
    """Slacks and their prices have two rows: to the floor, and to the ceiling."""

    slack: Array
    prices: Array
    gradient: Array
    system: NewtonSystem

    def barrier_gradient(self, barrier: Array | float) -> Array:
        push = barrier / self.slack
        return self.gradient - push[0] + push[1]

    def step(self, barrier: Array | float) -> _Step:
        """Return Newton's step towards slack·price = barrier."""
        move = self.system.solve(-self.barrier_gradient(barrier))
        slack = np.stack([move, -move])
        prices = (barrier - self.prices * slack) / self.slack - self.prices
        return _Step(slack, prices, _reach(self.slack, slack), _reach(self.prices, prices))

    def mehrotra_step(self, gap: float) -> tuple[_Step, float]:
        """Return the step, and the barrier's weight that it aims at."""
        now, bold = (self.slack * self.prices).mean(), self.step(0.0)
        slack = self.slack + min(1.0, bold.reach) * bold.slack
        prices = self.prices + min(1.0, bold.price_reach) * bold.prices
        barrier = now * max(_STEEPEST_FALL, ((slack * prices).mean() / now) ** 3)
        barrier = max(barrier, min(now, 0.01 * gap / self.slack.size))  # never far ahead of the gap
        step = self.step(barrier - bold.slack * bold.prices)
        descends = self.barrier_gradient(barrier) @ step.slack[0] < 0
        if not descends or min(step.reach, step.price_reach) < 0.1:
            step = self.step(barrier)
        return step, barrier


def _line_search(
    profile: Profile, people: Indices, here: _Iterate, step: _Step, barrier: float
) -> tuple[Profile, Array] | None:
    problem, start = profile.problem, _movable_potential(profile, people)
    slope = here.barrier_gradient(barrier) @ step.slack[0]
    length = min(1.0, _TO_BOUNDARY * step.reach)
    for _ in range(40):
        slack = here.slack + length * step.slack
        precisions = profile.precisions.copy()
        precisions[people] = np.minimum(problem.floor[people] + slack[0], problem.ceiling[people])
        if trial := Profile.of(problem, precisions):
            eased = barrier * np.log1p(length * step.slack / here.slack).sum()
            earned = (problem.subsidy * (precisions - profile.precisions)).sum()
            rise = _movable_potential(trial, people) - start - eased - earned
            rounding = _ROUNDING_POTENTIAL * max(start, profile.payments)
            if rise <= SUFFICIENT_DECREASE * length * slope + rounding:
                return trial, slack
        length /= 2
    return None


def _movable_potential(profile: Profile, people: Indices) -> float:
    """The potential before pay, without the constant costs of people who have no choice."""
    return profile.estimation_cost + float(profile.privacy_costs[people].sum())


def _reach(values: Array, changes: Array) -> float:
    return 1 / max(1 / _LONGEST_REACH, -(changes / values).min())
