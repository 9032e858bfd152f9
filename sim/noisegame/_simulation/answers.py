"""The truth that the analyst is after, and everyone's private answer."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, finite_array, read_only
from noisegame._game import Game, problem_of


def truth_and_answers(
    game: Game,
    beta: ArrayLike | None,
    answers: ArrayLike | None,
    rng: np.random.Generator,
    answer_range: tuple[float, float] | None,
) -> tuple[NDArray, NDArray]:
    """Return β and y, finding either from the other. Drawn answers are clipped to the range."""
    people, coefficients = game.features.shape
    truth = np.zeros(coefficients)
    if beta is not None:
        truth = _vector(beta, "beta", coefficients, "coefficient")
    if answers is None:
        own = game.features @ truth + rng.normal(0, math.sqrt(game.inherent_variance), people)
        if answer_range is not None:
            own = np.clip(own, *answer_range)
    else:
        own = _vector(answers, "answers", people, "person")
        if beta is None:
            truth = problem_of(game).design.least_squares(own)
    return read_only(truth), read_only(own)


def _vector(values: ArrayLike, name: str, length: int, unit: str) -> NDArray:
    vector = np.array(finite_array(values, name), ndmin=1)
    if vector.shape != (length,):
        raise InputError(
            f"{name} has shape {vector.shape}. Give one number per {unit}: {length:,} in all."
        )
    return vector
