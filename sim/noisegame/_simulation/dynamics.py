"""Who moves when, from where, and how far."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._errors import InputError
from noisegame._game.checks import choice, number, per_person
from noisegame._game.game import Game
from noisegame._game.play import Play
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution, describe
from noisegame._simulation.actions import describe_actions, nearest_actions
from noisegame._simulation.outcome import Referee

if TYPE_CHECKING:
    from noisegame._simulation.engines import AgentEngine, ArrayEngine

ORDERS = ("shuffled", "fixed", "simultaneous")
STARTS = ("honest", "random")


class Dynamics:
    """The state of play, the order of moves and the referee, without reports or Mesa."""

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
        problem = game._problem
        self._order = choice(order, ORDERS, "order")
        self._damping = 1.0 if damping is None else number(damping, "damping", above=0, at_most=1)
        share = number(refusable_min_kept, "refusable_min_kept", at_least=0, at_most=1)
        minimum = share * problem.cap
        self._rng = rng
        self.play = Play(problem, _starting_profile(start, problem, minimum, rng), minimum=minimum)
        self.referee = Referee(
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

    def evaluate(self) -> tuple[Solution, float]:
        """Return the present costs and certificate, and the largest regret."""
        profile = self.play.profile()
        precisions = self.play.precisions.copy() if profile is None else profile.precisions
        return describe(self.play.problem, precisions, profile), self.play.max_regret(profile)


def _starting_profile(
    start: str | ArrayLike, problem: Problem, minimum: float, rng: np.random.Generator
) -> NDArray:
    lowest, cap = np.maximum(problem.floor, minimum), problem.cap
    if isinstance(start, str):
        honest = choice(start, STARTS, "start") == "honest"
        return np.full(problem.people, cap) if honest else rng.uniform(lowest, cap)
    given = np.broadcast_to(per_person(start, problem.people, "start"), problem.people)
    precisions, legal = nearest_actions(given, problem.floor, minimum, cap)
    if not legal.all():
        person = int(legal.argmin())
        raise InputError(
            f"start[{person}] is {given[person]:g}. "
            f"Give {describe_actions(problem.floor[person], minimum, cap)}."
        )
    return precisions
