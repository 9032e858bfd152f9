"""Who moves when, from where, and how far. Nothing here needs Mesa."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, Seed, Streams, choice, real_number, seed_from
from noisegame._game import Game, Problem, ProfileInPlay, checked_actions, one_row_each, problem_of
from noisegame._simulation.stopping import Status, StoppingRule

ORDERS = ("shuffled", "fixed", "simultaneous")
STARTS = ("honest", "random")


@dataclass(frozen=True)
class Activation:
    """The rules of a round: the order of moves, their damping, and any refusable minimum."""

    order: str
    damping: float
    refusable_min_kept: float
    rng: np.random.Generator

    @classmethod
    def of(
        cls, order: str, damping: float | None, refusable_min_kept: float, rng: np.random.Generator
    ) -> Activation:
        return cls(
            choice(order, ORDERS, "order"),
            1.0 if damping is None else real_number(damping, "damping", above=0, at_most=1),
            real_number(refusable_min_kept, "refusable_min_kept", at_least=0, at_most=1),
            rng,
        )

    @property
    def simultaneous(self) -> bool:
        return self.order == "simultaneous"

    def minimum(self, problem: Problem) -> float:
        """Return the least precision of someone who takes part."""
        minimum = self.refusable_min_kept * problem.cap
        if minimum > problem.ceiling.min():
            raise InputError(
                f"refusable_min_kept is {self.refusable_min_kept:g}, above a max_kept of "
                f"{problem.ceiling.min() / problem.cap:.6g}. Lower it, or raise max_kept."
            )
        return minimum

    def starting_profile(self, start: str | ArrayLike, problem: Problem) -> NDArray:
        minimum = self.minimum(problem)
        if not isinstance(start, str):
            return checked_actions(start, "start", problem, minimum)
        if choice(start, STARTS, "start") == "honest":
            return problem.ceiling.copy()
        return self.rng.uniform(np.maximum(problem.floor, minimum), problem.ceiling)

    def turns(self, people: int) -> NDArray:
        """Return this round's order. Mesa's shuffle_do would give each engine its own."""
        return self.rng.permutation(people) if self.order == "shuffled" else np.arange(people)

    def best_respond(self, play: ProfileInPlay) -> None:
        """Play the array engine's round, in which everyone best-responds in compiled code."""
        if self.simultaneous:
            play.move_all(play.best_responses(), self.damping)
        else:
            play.play_in_turn(self.turns(play.problem.people), self.damping)

    def stopping_rule(
        self, play: ProfileInPlay, *, best_responses: bool, potential: bool, rough: bool = False
    ) -> StoppingRule:
        """Return the rule for play from here on. Without a `potential` there is no certificate."""
        return StoppingRule(
            play.precisions,
            damping=self.damping,
            convex=potential and not play.minimum,
            descends=best_responses and not self.simultaneous,
            rough=rough,
        )


def settle(
    game: Game,
    *,
    refusable_min_kept: float,
    rng: Seed,
    order: str = "shuffled",
    max_rounds: int = 200,
) -> tuple[NDArray, str]:
    """Return the precisions, one a person, and the outcome that a Simulation would reach."""
    activation = Activation.of(order, None, refusable_min_kept, Streams.of(seed_from(rng)).moves)
    problem, outcome = problem_of(one_row_each(game)[0]), None
    play = ProfileInPlay(problem, problem.ceiling, minimum=activation.minimum(problem))
    rule = activation.stopping_rule(play, best_responses=True, potential=True)
    for _ in range(max_rounds):
        activation.best_respond(play)
        if outcome := rule.judge(Status(play)):
            break
    return play.precisions.copy(), outcome or "max_rounds"
