"""How a survey's people respond, and the fits that this leaves the analyst."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Estimator, Game, is_balanced
from noisegame._inference import Fit
from noisegame._privacy import added_variance
from noisegame._simulation import Violations

FitChoice = str | Estimator | None  # None is the announced estimator


class PlayFailed(Exception):
    """People came to no lasting choice. The message is the reason that results show."""


Play = Callable[[Game], tuple[NDArray, bool]]  # the precisions, and whether they are certified


def play_equilibrium(game: Game) -> tuple[NDArray, bool]:
    solution = game.equilibrium()
    return solution.precisions, solution.certified and is_balanced(solution)


@dataclass(frozen=True, eq=False)
class Response:
    noise_sd: NDArray  # 0 for those who opt out: no estimator gives them weight
    fits: dict[int, Fit]  # by position among those asked for; one that fails is left out
    failures: tuple[str, ...]
    mean_kept: float = np.nan
    opted_out: float = np.nan
    uncertified: float = np.nan

    @classmethod
    def failed(cls, reason: str) -> Response:
        return cls(np.empty(0), {}, (reason,))

    @classmethod
    def of(
        cls,
        game: Game,
        answers: NDArray | None,
        play: Play,
        violations: Violations,
        choices: Mapping[str, FitChoice],
    ) -> Response:
        try:
            played = game if answers is None else violations.game_given(game, answers)
            precisions, certified = play(played)
        except PlayFailed as failure:
            return cls.failed(str(failure))
        variances = added_variance(precisions, game.inherent_variance)
        reporting = np.isfinite(variances)
        declared = violations.declared(np.where(reporting, precisions, 0), game.inherent_variance)
        fits, failures = {}, []
        for index, (name, choice) in enumerate(choices.items()):
            if fit := Fit.of(game, _estimator(game, choice), declared):
                fits[index] = fit
            else:
                failures.append(f"people whom {name} needs opted out, so it has no estimate")
        return cls(
            np.sqrt(np.where(reporting, variances, 0)),
            fits,
            tuple(failures),
            mean_kept=precisions.mean() * game.inherent_variance,
            opted_out=int(np.count_nonzero(~reporting)),
            uncertified=not certified,
        )


def _estimator(game: Game, choice: FitChoice) -> str | Estimator:
    if choice is None:
        return game.estimator
    return game.best_estimator() if isinstance(choice, str) and choice == "best" else choice
