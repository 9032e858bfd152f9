"""What a survey's people choose, and the fits that this leaves the analyst."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Indices
from noisegame._game import Estimator, Game, is_balanced, people_of, vanishing
from noisegame._inference import Fit, Inference
from noisegame._privacy import added_variance
from noisegame._study.answers import variance_of_mean
from noisegame._study.samples import Surveyed

FitChoice = str | Estimator | None  # None is the announced estimator
OWN_ANALYST = "analyst"  # labels the estimates of an analyst who fits in a way of their own


@dataclass(frozen=True, eq=False)
class Choice:
    game: Game
    precisions: Array
    certified: bool
    vanishing: NDArray[np.bool_] | bool = False  # who sends something, but too little to compute

    @cached_property
    def reporting(self) -> NDArray[np.bool_]:
        return np.isfinite(added_variance(self.precisions, self.game.inherent_variance))

    @cached_property
    def added_variances(self) -> Array:
        """0 for those who opt out: no estimator gives them weight."""
        variances = added_variance(self.precisions, self.game.inherent_variance)
        return np.where(self.reporting, variances, 0)

    @cached_property
    def mean_noise_variances(self) -> Array:
        return variance_of_mean(self.added_variances, self.game.counts)

    @cached_property
    def measures(self) -> dict[str, float]:
        people, kept = people_of(self.game), self.precisions * self.game.inherent_variance
        return {
            "people": people.headcount,
            "mean_kept": people.mean(self.precisions) * people.inherent_variance,
            "opted_out": people.total(~(self.reporting | self.vanishing)),
            "vanishing": people.total(self.vanishing),
            "payments": people.total(people.pay * kept),
            "uncertified": not self.certified,
        }


ChoiceRule = Callable[[Game, Indices], Choice]  # given a sample's game and rows


def play_equilibrium(game: Game, rows: Indices) -> Choice:
    solution = game.equilibrium()
    certified = solution.certified and is_balanced(solution)
    return Choice(game, solution.precisions, certified, vanishing(game, solution.precisions))


@dataclass(frozen=True, eq=False)
class Response:
    choice: Choice
    fits: dict[int, Fit]  # by position; one that fails is left out
    failures: dict[int, str]
    doubtful: bool  # whether vanishing precisions decide one of the fits
    inferences: dict[int, dict[str, Inference]] = field(default_factory=dict)  # filled on first use

    @classmethod
    def of(
        cls,
        sample: Surveyed,
        choice: Choice,
        declared: Array,
        estimators: Mapping[str, FitChoice],
        contrasts: Array | None,
    ) -> Response:
        game, fits, failures, weighs_all = sample.game, {}, {}, False
        for index, (name, asked) in enumerate(estimators.items()):
            estimator = game.best_estimator() if asked == "best" else asked or game.estimator
            weighs_all |= estimator != "gls"
            if fit := Fit.of(game, estimator, declared, sample.design):
                fits[index] = fit if contrasts is None else fit.with_contrasts(contrasts)
            else:
                failures[index] = f"people whom {name} needs opted out, so it has no estimate"
        return cls(choice, fits, failures, weighs_all and bool(np.any(choice.vanishing)))
