"""The kinds of answer, the truth that the analyst is after, and everyone's private answer."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from noisegame._common import Array, Flags, InputError, finite_array, read_only
from noisegame._game import Game, people_of

_ROUNDING = 1e-9


class AnswerKind(ABC):
    """How an honest answer varies around its mean. `variance` is the game's σ²."""

    name: str
    range: tuple[float, float] | None
    yes_no = False
    equal_variances = True
    centre = 0.0  # everyone's mean, if nothing else is known

    @abstractmethod
    def draw(self, rng: np.random.Generator, means: Array, variance: ArrayLike) -> Array:
        """Return an answer for each of the means, which may have a row for each replicate."""

    @abstractmethod
    def at_quantiles(self, chances: Array, means: Array, variance: float) -> Array:
        """Return the answers that these uniform draws stand for."""

    def variances(self, means: Array, variance: float) -> Array:
        """Return each answer's variance, before any clipping."""
        return np.full(len(means), variance)

    def chances_clipped(self, means: Array, variance: float) -> Array:
        """Return the chance that each drawn answer is clipped to the range."""
        return np.zeros(len(means))

    def impossible(self, means: Array) -> Flags:
        """Return which of these means no answer of this kind can have."""
        return np.zeros(len(means), bool)

    def checked(self, answers: ArrayLike, people: int) -> Array:
        return vector(answers, "answers", people, "person")


@dataclass(frozen=True)
class NumberAnswer(AnswerKind):
    """A normal error, clipped to any range."""

    range: tuple[float, float] | None = None
    name = "number"

    def draw(self, rng: np.random.Generator, means: Array, variance: ArrayLike) -> Array:
        answers = rng.standard_normal(means.shape)
        answers *= np.sqrt(variance)
        answers += means
        return self._clipped(answers)

    def at_quantiles(self, chances: Array, means: Array, variance: float) -> Array:
        return self._clipped(means + math.sqrt(variance) * ndtri(chances))

    def chances_clipped(self, means: Array, variance: float) -> Array:
        (low, high), sd = self.range or (-np.inf, np.inf), math.sqrt(variance)
        return ndtr((low - means) / sd) + ndtr((means - high) / sd)

    def _clipped(self, answers: Array) -> Array:
        return answers.clip(*self.range, out=answers) if self.range else answers


@dataclass(frozen=True)
class YesNoAnswer(AnswerKind):
    """0 or 1. Each mean is the chance of a yes."""

    name, range, yes_no, equal_variances, centre = "yes_no", (0.0, 1.0), True, False, 0.5

    def draw(self, rng: np.random.Generator, means: Array, variance: ArrayLike) -> Array:
        return (rng.random(means.shape) < means).astype(float)

    def at_quantiles(self, chances: Array, means: Array, variance: float) -> Array:
        return (chances < means).astype(float)

    def variances(self, means: Array, variance: float) -> Array:
        chances = means.clip(0, 1)
        return chances * (1 - chances)

    def impossible(self, means: Array) -> Flags:
        return np.abs(means - 0.5) > 0.5 + _ROUNDING

    def checked(self, answers: ArrayLike, people: int) -> Array:
        given = super().checked(answers, people)
        if (other := (given != 0) & (given != 1)).any():
            raise InputError(
                f"answers[{other.argmax()}] is {given[other.argmax()]:g}, but randomised response "
                "needs answers of 0 or 1. Recode them, or choose another noise."
            )
        return given


def truth_and_answers(
    game: Game,
    beta: ArrayLike | None,
    answers: ArrayLike | None,
    rng: np.random.Generator,
    kind: AnswerKind,
) -> tuple[NDArray, NDArray]:
    """Return β and y, finding either from the other."""
    (people, coefficients), design = game.features.shape, people_of(game).design
    own = None if answers is None else kind.checked(answers, people)
    if beta is not None:
        truth = vector(beta, "beta", coefficients, "coefficient")
    elif own is not None and design.prior_rows is not None:
        raise InputError(
            "These people's answers do not determine the coefficients without the prior, so "
            "their fit cannot be the truth. Give beta."
        )
    else:
        truth = design.least_squares(np.full(people, kind.centre) if own is None else own)
    if own is None:
        own = kind.draw(rng, game.features @ truth, game.inherent_variance)
    return read_only(truth), read_only(own)


def vector(values: ArrayLike, name: str, length: int, unit: str) -> NDArray:
    """Return a copy of so many finite numbers."""
    given = np.array(finite_array(values, name), ndmin=1)
    if given.shape != (length,):
        raise InputError(
            f"{name} has shape {given.shape}. Give one number per {unit}: {length:,} in all."
        )
    return given
