"""What a simulation's agents share: the answers, the precisions and the latest reports."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, finite_array, read_only
from noisegame._game import Game, Play, problem_of
from noisegame._inference import Fit
from noisegame._privacy import Accountant, Noise

if TYPE_CHECKING:
    from noisegame._simulation.model import Simulation


class State:
    def __init__(self, play: Play, noise: Noise, *, linear_reports: bool) -> None:
        self.play, self.linear_reports = play, linear_reports
        self.noise = np.zeros(len(play.precisions))
        self.reports = np.full(len(play.precisions), np.nan)
        self.declared = play.precisions.copy()
        self.accountant = Accountant(len(play.precisions), noise)
        self.fit: Fit | None = None


def state_of(model: Simulation) -> State:
    return model._state  # noqa: SLF001


def reports_of(model: Simulation) -> NDArray:
    """Return what the analyst received from each person in the latest round: NaN for nothing."""
    return state_of(model).reports


def accountant_of(model: Simulation) -> Accountant:
    """Return what each person has given away over all the rounds."""
    return state_of(model).accountant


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
