"""Two ways to play a round: ask each Mesa agent, or loop over arrays in compiled code."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from noisegame._errors import InputError
from noisegame._game.checks import choice as one_of
from noisegame._game.kernels import damped
from noisegame._game.play import Play
from noisegame._simulation.actions import describe_actions, nearest_actions
from noisegame._simulation.agents import Contributor, Report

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
        play = self.play
        for person in order.tolist():
            choice = self._choice_of(person)
            if damping != 1:
                choice = damped(play.precisions.item(person), choice, damping, play.minimum)
            play.move(person, choice)
        play.end_round()

    def choices(self) -> NDArray:
        return np.array([self._choice_of(person) for person in range(len(self.contributors))])

    def reports(self, answers: NDArray, noise: NDArray) -> tuple[NDArray, NDArray]:
        reports = [contributor.report() for contributor in self.contributors]
        try:
            reported = np.array([report.answer for report in reports], dtype=float)
            declared = np.array([report.precision for report in reports], dtype=float)
            usable = (declared == 0) | (declared > 0) & np.isfinite(declared + reported)
        except (AttributeError, TypeError, ValueError):
            usable = np.array([_holds_numbers(report) for report in reports])
        if not usable.all():
            person = int(usable.argmin())
            raise InputError(
                f"{self._name(person)}.report() returned {reports[person]!r} for person {person}. "
                "Return a Report with a finite answer and a positive precision, or with "
                "precision 0 to send nothing."
            )
        return reported, declared

    def _choice_of(self, person: int) -> float:
        choice = self.contributors[person].choose()
        if isinstance(choice, float) and self._lowest[person] <= choice <= self._cap:
            return choice
        return self._checked(person, choice)

    def _checked(self, person: int, choice: object) -> float:
        rules = self.play.problem.floor[person], self.play.minimum, self._cap
        precision, legal = nearest_actions(
            float(choice) if isinstance(choice, Real) else math.nan, *rules
        )
        if not legal:
            raise InputError(
                f"{self._name(person)}.choose() returned {choice!r} for person {person}. "
                f"Return {describe_actions(*rules)}."
            )
        return float(precision)

    def _name(self, person: int) -> str:
        return type(self.contributors[person]).__name__


def _holds_numbers(report: object) -> bool:
    return isinstance(report, Report) and all(isinstance(part, Real) for part in report)
