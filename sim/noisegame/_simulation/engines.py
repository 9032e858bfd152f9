"""Two ways to play a round: ask each Mesa agent, or loop over arrays in compiled code."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame._common import choice as one_of
from noisegame._game import Play, damped, describe_actions, nearest_actions
from noisegame._simulation.agents import Contributor

ENGINES = ("agents", "arrays")


def check_engine(engine: str, contributor: type[Contributor]) -> None:
    """Refuse a behaviour that is no Contributor, or that the engine would have to ignore."""
    one_of(engine, ENGINES, "engine")
    if not (isinstance(contributor, type) and issubclass(contributor, Contributor)):
        raise InputError(
            f"contributor must be a subclass of Contributor, not {contributor!r}. "
            "Give the class itself."
        )
    if engine == "arrays" and contributor is not Contributor:
        raise InputError(
            f'The "arrays" engine has no agents, so it cannot play {contributor.__name__}. '
            'Use engine="agents".'
        )
    own = {
        name
        for name in ("choose", "best_response", "privacy_cost", "step", "advance")
        if getattr(contributor, name) is not getattr(Contributor, name)
    }
    if own and not own & {"choose", "best_response"}:
        raise InputError(
            f"{contributor.__name__}.{min(own)}() would never be called. Override choose() for "
            "another behaviour, or give the Game a CustomCost for another privacy cost."
        )


class ArrayEngine:
    """Everyone best-responds, with no Python object for each person."""

    def __init__(self, play: Play) -> None:
        self.play = play

    def play_in_turn(self, order: NDArray, damping: float) -> None:
        self.play.play_in_turn(order, damping)

    def choices(self) -> NDArray:
        return self.play.best_responses()

    def reports(self, answers: NDArray, noise: NDArray) -> tuple[NDArray, NDArray]:
        return answers + noise, self.play.precisions.copy()


class AgentEngine:
    """Each contributor chooses and reports for themselves, within the rules of the game."""

    def __init__(self, play: Play, contributors: Sequence[Contributor]) -> None:
        self.play = play
        self.contributors = contributors
        self._cap = play.problem.cap
        self._lowest = np.maximum(play.problem.floor, play.minimum).tolist()

    def play_in_turn(self, order: NDArray, damping: float) -> None:
        play, contributors, lowest, cap = self.play, self.contributors, self._lowest, self._cap
        people = order.tolist()
        for person, upcoming in zip(people, [*people[1:], 0], strict=True):
            choice = contributors[person].choose()
            if not (isinstance(choice, float) and lowest[person] <= choice <= cap):
                choice = self._checked(person, choice)
            if damping != 1:
                choice = damped(play.precisions.item(person), choice, damping, play.minimum)
            play.move(person, choice, upcoming)
        play.end_round()

    def choices(self) -> NDArray:
        choices = [contributor.choose() for contributor in self.contributors]
        return np.array([self._checked(*choice) for choice in enumerate(choices)])

    def reports(self, answers: NDArray, noise: NDArray) -> tuple[NDArray, NDArray]:
        # Kept as plain numbers: holding every Report would set off the garbage collector.
        reported, declared = [], []
        for contributor in self.contributors:
            report = contributor.report()
            try:
                answer, precision = report.answer, report.precision
                usable = precision == 0 or (precision > 0 and math.isfinite(answer + precision))
            except (AttributeError, TypeError, ValueError):
                usable = False
            if not usable:
                raise InputError(
                    f"{type(contributor).__name__}.report() returned {report!r} for person "
                    f"{contributor.person}. Return a Report with a finite answer and a positive "
                    "precision, or with precision 0 to send nothing."
                )
            reported.append(answer if precision else math.nan)
            declared.append(precision)
        return np.fromiter(reported, float), np.fromiter(declared, float)

    def _checked(self, person: int, choice: object) -> float:
        if isinstance(choice, float) and self._lowest[person] <= choice <= self._cap:
            return choice
        if isinstance(choice, np.ndarray) and choice.ndim == 0:  # as np.where returns
            choice = choice.item()
        rules = self.play.problem.floor[person], self.play.minimum, self._cap
        precision, legal = nearest_actions(
            float(choice) if isinstance(choice, Real) else math.nan, *rules
        )
        if not legal:
            raise InputError(
                f"{type(self.contributors[person]).__name__}.choose() returned {choice!r} for "
                f"person {person}. Return {describe_actions(*rules)}."
            )
        return float(precision)
