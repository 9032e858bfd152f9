"""Who moves when, from where, and how far."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import NoisegameWarning, Seed, Streams, choice, real_number, seed_from
from noisegame._game import (
    Game,
    Play,
    Problem,
    Profile,
    Solution,
    checked_actions,
    describe,
    problem_of,
)
from noisegame._simulation.engines import ArrayEngine
from noisegame._simulation.stopping import StoppingRule

if TYPE_CHECKING:
    from noisegame._simulation.engines import AgentEngine, ArrayEngine

ORDERS = ("shuffled", "fixed", "simultaneous")
STARTS = ("honest", "random")


class Status(NamedTuple):
    """The costs after a round, the profile if an estimate exists, and the outcome if play ended."""

    solution: Solution
    profile: Profile | None
    outcome: str | None


class Dynamics:
    """The state of play, the order of moves and the stopping rule, without reports or Mesa."""

    def __init__(
        self,
        game: Game,
        rng: np.random.Generator,
        *,
        order: str,
        damping: float | None,
        start: str | ArrayLike,
        refusable_min_kept: float,
        best_responses: bool = True,
    ) -> None:
        problem = problem_of(game)
        self._order = choice(order, ORDERS, "order")
        self._damping = (
            1.0 if damping is None else real_number(damping, "damping", above=0, at_most=1)
        )
        share = real_number(refusable_min_kept, "refusable_min_kept", at_least=0, at_most=1)
        minimum = share * problem.cap
        self._rng = rng
        self.play = Play(problem, _starting_profile(start, problem, minimum, rng), minimum=minimum)
        self._stopping_rule = StoppingRule(
            self.play.precisions,
            damping=self._damping,
            convex=minimum == 0,
            descends=best_responses and order != "simultaneous",
        )

    def play_round(self, engine: AgentEngine | ArrayEngine) -> None:
        """Let everyone move once."""
        # Drawn here and not by Mesa's shuffle_do, so that both engines see one order.
        people = self.play.problem.people
        if self._order == "simultaneous":
            self.play.move_all(engine.choices(), self._damping)
        elif self._order == "shuffled":
            engine.play_in_turn(self._rng.permutation(people), self._damping)
        else:
            engine.play_in_turn(np.arange(people), self._damping)

    def judge(self, *, by_chance: bool = False) -> Status:
        """Return how things stand after a round. Choices made `by_chance` may yet change."""
        problem, profile = self.play.problem, self.play.profile()
        precisions = self.play.precisions.copy() if profile is None else profile.precisions
        solution = describe(problem, precisions, profile)
        arrived = profile is not None and _has_arrived(profile)
        outcome = self._stopping_rule.judge(solution, arrived=arrived, by_chance=by_chance)
        if outcome == "trivial":
            _warn_if_only_rounding(problem, precisions)
        return Status(solution, profile, outcome)


def _has_arrived(profile: Profile) -> bool:
    """Check what the relative gap can miss: a vast fixed cost, or one variance, may swamp it."""
    return profile.gap < 1e-8 * profile.estimation_cost and profile.imbalance < 1e-3


def _warn_if_only_rounding(problem: Problem, precisions: NDArray) -> None:
    if problem.adaptive_root(np.sign(precisions)) is not None:
        warnings.warn(
            'Play stopped as "trivial" only because the precisions span too many orders of '
            "magnitude to compute the estimate. Give a start nearer to the equilibrium, or a "
            "floor (min_kept).",
            NoisegameWarning,
            stacklevel=2,
        )


def _starting_profile(
    start: str | ArrayLike, problem: Problem, minimum: float, rng: np.random.Generator
) -> NDArray:
    if not isinstance(start, str):
        return checked_actions(start, "start", problem, minimum)
    if choice(start, STARTS, "start") == "honest":
        return np.full(problem.people, problem.cap)
    return rng.uniform(np.maximum(problem.floor, minimum), problem.cap)


def settle(
    game: Game,
    *,
    refusable_min_kept: float,
    rng: Seed,
    order: str = "shuffled",
    max_rounds: int = 200,
) -> tuple[NDArray, str]:
    """Return the precisions and outcome that a Simulation with this seed reaches from honesty."""
    dynamics = Dynamics(
        game,
        Streams.of(seed_from(rng)).moves,
        order=order,
        damping=None,
        start="honest",
        refusable_min_kept=refusable_min_kept,
    )
    engine, outcome = ArrayEngine(dynamics.play), None
    for _ in range(max_rounds):
        dynamics.play_round(engine)
        if outcome := dynamics.judge().outcome:
            break
    return dynamics.play.precisions.copy(), outcome or "max_rounds"
