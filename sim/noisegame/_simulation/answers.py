"""The truth that the analyst is after, and everyone's private answer."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, NoisegameWarning, finite_array, read_only
from noisegame._game import Game, people_of


@dataclass(frozen=True)
class AnswerModel:
    """How private answers come from the regression."""

    rng: np.random.Generator
    yes_no: bool = False
    answer_range: tuple[float, float] | None = None

    def draw(self, means: NDArray, inherent_variance: float) -> NDArray:
        if self.yes_no:
            return (self.rng.random(len(means)) < means).astype(float)
        answers = means + self.rng.normal(0, math.sqrt(inherent_variance), len(means))
        return answers if self.answer_range is None else np.clip(answers, *self.answer_range)

    def checked(self, answers: ArrayLike, people: int) -> NDArray:
        given = vector(answers, "answers", people, "person")
        if self.yes_no and (other := (given != 0) & (given != 1)).any():
            raise InputError(
                f"answers[{other.argmax()}] is {given[other.argmax()]:g}, but randomised response "
                "needs answers of 0 or 1. Recode them, or choose another noise."
            )
        return given

    def truth_and_answers(
        self, game: Game, beta: ArrayLike | None, answers: ArrayLike | None
    ) -> tuple[NDArray, NDArray]:
        """Return β and y, finding either from the other."""
        (people, coefficients), design = game.features.shape, people_of(game).design
        own = None if answers is None else self.checked(answers, people)
        if beta is not None:
            truth = vector(beta, "beta", coefficients, "coefficient")
        elif own is None and not self.yes_no:
            truth = np.zeros(coefficients)
        else:
            truth = design.least_squares(np.full(people, 0.5) if own is None else own)
        if own is None:
            own = self.draw(game.features @ truth, game.inherent_variance)
        return read_only(truth), read_only(own)


def truth_and_answers(
    game: Game,
    beta: ArrayLike | None,
    answers: ArrayLike | None,
    rng: np.random.Generator,
    answer_range: tuple[float, float] | None,
    *,
    yes_no: bool = False,
) -> tuple[NDArray, NDArray]:
    return AnswerModel(rng, yes_no, answer_range).truth_and_answers(game, beta, answers)


def check_chances(chances: NDArray) -> None:
    """Warn if yes/no answers cannot be drawn with these means."""
    if outside := np.count_nonzero(np.abs(chances - 0.5) > 0.5 + 1e-9):
        warnings.warn(
            f"beta gives {outside:,} people a chance of yes outside 0 to 1. They are drawn at the "
            "nearer end, so the estimate is biased for beta. Give smaller coefficients.",
            NoisegameWarning,
            stacklevel=3,
        )


def vector(values: ArrayLike, name: str, length: int, unit: str) -> NDArray:
    """Return a copy of so many finite numbers."""
    given = np.array(finite_array(values, name), ndmin=1)
    if given.shape != (length,):
        raise InputError(
            f"{name} has shape {given.shape}. Give one number per {unit}: {length:,} in all."
        )
    return given
