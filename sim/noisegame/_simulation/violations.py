"""Three ways in which a real survey breaks the model's assumptions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from noisegame._game import with_costs_times
from noisegame._inference import Fit

if TYPE_CHECKING:
    from noisegame._game import Game, Solution

# Keeps the choice of who understates apart from every other use of the seed.
_UNDERSTATERS_STREAM = int.from_bytes(b"understaters")
# Past this many standard deviations an answer is no more extreme, so that costs stay finite.
_MOST_EXTREME = 5.0


@dataclass(frozen=True, kw_only=True)
class Violations:
    """What really happens, where it differs from the model. The default breaks nothing."""

    understating_share: float = 0.0
    declared_fraction: float = 0.0
    extreme_sensitivity: float = 0.0
    clip_reports: tuple[float, float] | None = None
    seed: int = 0

    def game_given(self, game: Game, answers: NDArray) -> Game:
        """Return the game that people play once they know their own answers."""
        if not self.extreme_sensitivity or np.ptp(answers) == 0:
            return game
        distance = np.minimum(np.abs(answers - answers.mean()) / answers.std(), _MOST_EXTREME)
        # Centred, so that the typical cost stays where the scenario put it.
        factors = np.exp(self.extreme_sensitivity * (distance - distance.mean()))
        return with_costs_times(game, factors)

    def understaters(self, people: int) -> NDArray:
        """Return who declares less noise than they add."""
        return _understaters(self.seed, people, self.understating_share)

    def declared(
        self, precisions: NDArray, inherent_variance: float, who: NDArray | None = None
    ) -> NDArray:
        """Return what people declare at these true precisions, if `who` are the understaters."""
        if not self.understating_share:
            return precisions
        # Those who opt out send nothing, and so declare nothing.
        understates = self.understaters(len(precisions)) if who is None else who
        understates = understates & (precisions > 0)
        fraction = self.declared_fraction
        declared = precisions.copy()
        declared[understates] = 1 / (
            (1 - fraction) * inherent_variance + fraction / precisions[understates]
        )
        return declared

    def covariance(self, game: Game, profile: Solution) -> NDArray:
        """Return the estimate's true covariance, also when people misdeclare their precisions."""
        if not self.understating_share:
            return profile.covariance
        fit = Fit.announced(game, self.declared(profile.precisions, game.inherent_variance))
        return fit.covariance_at(profile.precisions) if fit else profile.covariance

    def recorded(self, reports: NDArray) -> NDArray:
        """Return noisy answers as the questionnaire records them."""
        return reports if self.clip_reports is None else np.clip(reports, *self.clip_reports)


@lru_cache(maxsize=1)
def _understaters(seed: int, people: int, share: float) -> NDArray:
    """Return who understates. A larger share adds people and removes none."""
    ranks = np.random.default_rng([seed, _UNDERSTATERS_STREAM]).permutation(people)
    return ranks < round(share * people)
