"""Where each replicate's honest answers come from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from noisegame._common import Array, Indices

WORTH_COMPILING = 5000  # people; for fewer, loading numba takes longer than it saves


def add_normals(rng: np.random.Generator, sd: Array, means: Array, count: int) -> Array:
    """Return `count` rows of normal draws around the means, with an sd for each person."""
    if len(sd) >= WORTH_COMPILING:
        from noisegame._study.normals import fill_normals, matches_numpy

        if isinstance(rng.bit_generator, np.random.SFC64) and matches_numpy():
            return fill_normals(rng, sd, means, np.empty((count, len(sd))))
    draws = rng.standard_normal((count, len(sd)))
    draws *= sd
    draws += means
    return draws


@dataclass(frozen=True, eq=False)
class Answers(ABC):
    """The law of everyone's answer. A row that stands for several people gives their mean."""

    means: Array

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Return a row of answers for each of `count` replicates, or one vector for them all."""

    @property
    @abstractmethod
    def variances(self) -> Array | float | None:
        """One person's variance around `means`, or None if these moments are not exact."""

    @property
    def is_normal(self) -> bool:
        return True

    def take(self, rows: Indices) -> Self:
        return replace(self, means=self.means[rows])


@dataclass(frozen=True, eq=False)
class OwnAnswers(Answers):
    """Everyone gives the same answer in every replicate."""

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.means

    @property
    def variances(self) -> float:
        return 0.0


@dataclass(frozen=True, eq=False)
class DrawnAnswers(Answers):
    @abstractmethod
    def at_quantiles(self, chances: Array) -> Array: ...

    def draw_in_clusters(
        self, rng: np.random.Generator, clusters: Indices, correlation: float
    ) -> Array:
        """Two people of a cluster both take its quantile with the chance `correlation`."""
        own, follows, shared = rng.random((3, len(clusters)))
        return self.at_quantiles(np.where(follows**2 < correlation, shared[clusters], own))


@dataclass(frozen=True, eq=False)
class NormalAnswers(DrawnAnswers):
    variance: float
    answer_range: tuple[float, float] | None = None
    counts: Array | float = 1.0

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        sd = np.full(len(self.means), sd_of_mean(self.variance, self.counts))
        return self._clipped(add_normals(rng, sd, self.means, count))

    def at_quantiles(self, chances: Array) -> Array:
        return self._clipped(self.means + np.sqrt(self.variance) * ndtri(chances))

    @property
    def variances(self) -> float | None:
        return None if self.answer_range else self.variance

    def _clipped(self, answers: Array) -> Array:
        return answers.clip(*self.answer_range, out=answers) if self.answer_range else answers


@dataclass(frozen=True, eq=False)
class YesNoAnswers(DrawnAnswers):
    """Each mean is the chance of a yes."""

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.at_quantiles(rng.random((count, len(self.means))))

    def at_quantiles(self, chances: Array) -> Array:
        return (chances < self.means).astype(float)

    @property
    def variances(self) -> Array:
        return self.means * (1 - self.means)

    @property
    def is_normal(self) -> bool:
        return False


def sd_of_mean(variances: Array | float, counts: Array | float) -> NDArray:
    """Return the spread of a row's mean. A row of nobody has no weight, and so may have any."""
    return np.sqrt(variances / np.where(np.greater(counts, 0), counts, 1))
