"""Where each replicate's honest answers come from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game import Game
from noisegame._simulation import AnswerKind, NumberAnswer


@dataclass(frozen=True, eq=False)
class AnswerLaw:
    """Everyone's answer. A row that stands for several people gives their mean."""

    means: Array
    kind: AnswerKind | None = None  # with none, everyone gives their mean in every replicate
    variance: float = 0.0
    counts: Array | float = 1.0

    @classmethod
    def of(cls, kind: AnswerKind, game: Game, beta: Array) -> Self:
        """Return answers that are drawn around the regression."""
        means = game.features @ beta
        means = means.clip(0, 1) if kind.yes_no else means
        return cls(means, kind, game.inherent_variance, game.counts)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Return a row of answers for each of `count` replicates, or one vector for them all."""
        if self.kind is None:
            return self.means
        means = np.broadcast_to(self.means, (count, len(self.means)))
        return self.kind.draw(rng, means, variance_of_mean(self.variance, self.counts))

    def draw_once(
        self, rng: np.random.Generator, clusters: Indices | None, correlation: float
    ) -> Array:
        """Two people of a cluster both take its quantile with the chance `correlation`."""
        if self.kind is None or clusters is None:
            return self.draw(rng, 1).ravel()
        own, follows, shared = rng.random((3, len(clusters)))
        chances = np.where(follows**2 < correlation, shared[clusters], own)
        return self.kind.at_quantiles(chances, self.means, self.variance)

    @property
    def is_normal(self) -> bool:
        return self.kind in (None, NumberAnswer())

    @property
    def variances(self) -> Array | float | None:
        """One person's variance around `means`, or None if clipping leaves no exact moments."""
        if self.kind is None or self.is_normal:
            return self.variance
        return self.kind.variances(self.means, self.variance) if self.kind.yes_no else None

    def take(self, rows: Indices) -> Self:
        return replace(self, means=self.means[rows])


def variance_of_mean(variances: Array | float, counts: Array | float) -> Array:
    """Return that of a row's people. A row of nobody has no weight, and so may have any."""
    return variances / np.where(np.greater(counts, 0), counts, 1)
