"""Where people come from, and how there come to be more or fewer of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from noisegame._common import Indices, check_size, stream
from noisegame._game import DesignMatrix
from noisegame._survey.population import Population, apportioned
from noisegame._tables import Table

MOST_FRESH = 100_000  # a larger synthetic population is these people in proportion
_ASSUMED_PEOPLE = 1000


@dataclass(frozen=True, eq=False)
class Source(ABC):
    """It is shared by the variants of a scenario, and so keeps the cost scales found for it."""

    cost_scales: dict[str, float] = field(default_factory=dict, init=False, repr=False)
    fresh = False  # whether more people are other people, and not the same mix

    @property
    @abstractmethod
    def population(self) -> Population:
        """The people at the source's own size."""

    def drawn(self, people: int) -> Population | None:
        """Return so many whole people, or None if they can only be copied from `population`."""
        return None


@dataclass(frozen=True, eq=False)
class TableSource(Source):
    table: Table
    rows: Population
    per_person_columns: Mapping[str, str]  # those that set costs or counts, by their keys

    @property
    def population(self) -> Population:
        return self.rows


@dataclass(frozen=True, eq=False)
class SyntheticSource(Source):
    """An intercept and normal features. A larger population starts with a smaller one's people."""

    size: int
    features: int
    correlation: float
    seed: int
    fresh = True

    @cached_property
    def population(self) -> Population:
        return self.drawn(self.size)

    def drawn(self, people: int) -> Population:
        count, correlation = self.features, self.correlation
        check_size(people, count + 1)
        features = np.ones((people, count + 1))
        features[:, 1:] = stream(self.seed, "features").standard_normal((people, count))
        if correlation and count:
            # The root of (1 − ρ)I + ρ11' is aI + (b − a)11'/k, a² and b² being its eigenvalues.
            a, b = np.sqrt(1 - correlation), np.sqrt(1 + (count - 1) * correlation)
            shared = (b - a) * features[:, 1:].mean(axis=1, keepdims=True)
            features[:, 1:] *= a
            features[:, 1:] += shared
        return _named(features, "Intercept", *(f"x{j + 1}" for j in range(count)))


@dataclass(frozen=True, eq=False)
class AssumedSource(Source):
    """One group or two, of which a designer with no pilot assumes a prevalence or a spread."""

    prevalence: float | None
    sd: float | None
    treated_share: float | None

    @cached_property
    def population(self) -> Population:
        """Counts make up for a share that whole people miss."""
        whole, share = self.drawn(_ASSUMED_PEOPLE), self.treated_share
        if share is None:
            return whole
        treated, people = whole.features[:, 1], len(whole)
        if np.isclose(size := treated.sum(), share * people, rtol=1e-12):
            return whole
        counts = np.where(treated, share / size, (1 - share) / (people - size)) * people
        return Population(whole.design, whole.coefficient_names, counts=counts)

    def drawn(self, people: int) -> Population:
        check_size(people, 2)
        if self.treated_share is None:
            return _named(np.ones((people, 1)), "Intercept")
        size = min(max(round(self.treated_share * people), 1), people - 1)
        treated = apportioned(np.full(people, size / people))
        return _named(np.column_stack([np.ones(people), treated]), "Intercept", "treated")


def copied_rows(available: int, people: int, seed: int) -> Indices:
    """Return `people` rows: whole copies of those available, then a seeded remainder."""
    copies, remainder = divmod(people, available)
    rest = np.sort(stream(seed, "remainder").permutation(available)[:remainder])
    return np.concatenate([np.tile(np.arange(available), copies), rest])


def _named(features: np.ndarray, *names: str) -> Population:
    return Population(DesignMatrix.of(features, names=names), names)
