"""Ways in which a real survey breaks the model's assumptions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import percent
from noisegame._game import with_costs_times
from noisegame._inference import Fit
from noisegame._privacy import DISOBEDIENCE, Flips, Noise

if TYPE_CHECKING:
    from noisegame._game import Game, Solution

# Keeps the choice of who understates apart from every other use of the seed.
_UNDERSTATERS_STREAM = int.from_bytes(b"understaters")
# Past this many standard deviations an answer is no more extreme, so that costs stay finite.
_MOST_EXTREME = 5.0
_NOISIEST = 1e20  # past this variance, a flip chance rounds towards ½


@dataclass(frozen=True, eq=False)
class Reporting:
    """How yes/no answers become reports: sent with the `true` chances, and read by the `stated`.

    `chances` are people's chances of a yes, a prevalence, or their answers themselves.
    """

    stated: Flips
    true: Flips

    def means(self, chances: float | NDArray) -> NDArray:
        """Return the mean of each report, once the analyst has undone the stated flips."""
        return np.asarray(chances + self.bias(chances))

    def bias(self, chances: float | NDArray) -> NDArray:
        excess = self.true.chance_of_one(chances) - self.stated.chance_of_one(chances)
        return np.asarray(excess / self.stated.slope)

    def variances(self, chances: float | NDArray) -> NDArray:
        """Return the whole variance of each such report, the answer's own included."""
        ones = self.true.chance_of_one(chances)
        return np.asarray(ones * (1 - ones) / self.stated.slope**2)

    def sent(self, uniforms: NDArray, answers: NDArray) -> NDArray:
        """Return the 0s and 1s that people send, given a uniform draw for each."""
        return (uniforms < self.true.chance_of_one(answers)).astype(float)


@dataclass(frozen=True, kw_only=True)
class Violations:
    """What really happens, where it differs from the model. The default breaks nothing."""

    understating_share: float = 0.0
    declared_fraction: float = 0.0
    extreme_sensitivity: float = 0.0
    clip_reports: tuple[float, float] | None = None
    disobedience: str | None = None
    disobeying_share: float = 0.0
    direct_denial: float = 0.0
    seed: int = 0

    @property
    def misreports(self) -> bool:
        """Whether some people send a yes/no answer otherwise than they are told to."""
        return bool(self.direct_denial or (self.disobedience and self.disobeying_share))

    def reporting(self, stated: Flips, direct: ArrayLike | None = None) -> Reporting:
        """Return what becomes of a design. Those asked `direct` deny, and the others disobey.

        By default people are asked directly if nothing is flipped.
        """
        if direct is None:
            direct = np.equal(stated.false_yes, 0) & np.equal(stated.false_no, 0)
        denied = DISOBEDIENCE["deny"].flips(stated, self.direct_denial)
        kind = self.disobedience
        true = DISOBEDIENCE[kind].flips(stated, self.disobeying_share) if kind else stated
        false_yes = np.where(direct, denied.false_yes, true.false_yes)
        return Reporting(stated, Flips(false_yes, np.where(direct, denied.false_no, true.false_no)))

    def reporting_at(
        self, noise: Noise, variances: NDArray, flips: Flips | None = None
    ) -> Reporting:
        """Return the same for people who add these variances, unless a design sets `flips`.

        Additive noise is put on top of what they send.
        """
        if flips is not None:
            return self.reporting(flips)
        chances = 0.0 if noise.additive else noise.setting(np.minimum(variances, _NOISIEST))
        return self.reporting(Flips(chances, chances), variances == 0)

    def draw(self, rng: np.random.Generator, noise: Noise, size: int | tuple[int, ...]) -> NDArray:
        """Return the randomness that `added` takes. Flips need only their own uniform draws."""
        draws = noise.draw(rng, size)
        return np.stack([rng.random(size), draws]) if noise.additive and self.misreports else draws

    def added(
        self,
        draws: NDArray,
        noise: Noise,
        variances: NDArray,
        answers: NDArray,
        flips: Flips | None = None,
    ) -> NDArray:
        """Return each report less its answer: NaN for someone who sends nothing."""
        if flips is None and not self.misreports:
            return noise.added(draws, variances, answers)
        reporting = self.reporting_at(noise, variances, flips)
        sent = reporting.sent(draws[0] if noise.additive else draws, answers)
        added = reporting.stated.unbiased(sent) - answers
        if noise.additive:
            added += noise.added(draws[1], variances, answers)
        added[..., np.isinf(variances)] = np.nan
        return added

    def in_words(self) -> list[str]:
        """Return a clause for each way in which people misreport a yes/no answer."""
        clauses = []
        if self.disobedience and self.disobeying_share:
            who = DISOBEDIENCE[self.disobedience].who
            clauses.append(f"under the design, {percent(self.disobeying_share, 6)} {who}")
        if self.direct_denial:
            share = percent(self.direct_denial, 6)
            clauses.append(f"asked directly, {share} of those with the trait deny it")
        return clauses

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
