"""What privacy costs people, as a scenario states it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from noisegame._common import stream
from noisegame._game import CostFamily, People
from noisegame._survey.population import Population


class Evidence(NamedTuple):
    """What people chose in a pilot, from which their cost scales are recovered."""

    of: Literal["reports", "precision", "noise_sd"]
    column: str | None = None


@dataclass(frozen=True, kw_only=True)
class CostModel:
    """Text names a column. The scale is `scale`, or follows from `mean_kept` or the `evidence`."""

    family: type[CostFamily]
    shape: float | str
    criterion: str | list[list[float]]
    scale: float | str | None = None
    spread: float = 0.0
    mean_kept: float | None = None
    at_people: int | None = None  # where `mean_kept` holds, if not at the population's own size
    evidence: Evidence | None = None
    honest_price: float | None = None
    per_person: Mapping[str, float | str] = field(default_factory=dict)  # fields of `People`

    def contributors(self, population: Population, inherent_variance: float, seed: int) -> People:
        """Return the people at the stated scale, or at 1 if it is still to be found."""
        scales = population.per_person(1.0 if self.scale is None else self.scale)
        if self.spread:
            normal = stream(seed, "costs").standard_normal(len(population))
            scales = scales * np.exp(self.spread * normal)
        return People(
            population.design,
            self.family.public(scales, population.per_person(self.shape)),
            inherent_variance,
            counts=population.counts,
            **{name: population.per_person(value) for name, value in self.per_person.items()},
        )
