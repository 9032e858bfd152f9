"""A survey: a population with its costs and bounds, and the truth that the analyst is after."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noisegame._common import Array, Indices, stream
from noisegame._game import PER_PERSON, Game, People, game_of, parameters_of
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import Population, inherent_variance, true_coefficients


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey(Population):
    """Everything about the people that a game needs."""

    contributors: People
    beta: Array
    cost_scale: float | None  # the factor that their costs share; None if a column gives them whole
    copy_length: int  # the rows repeat after so many, if the survey is made of copies
    # Only until the planner reads `contributors`.
    settings: Settings
    scales: Any = None
    shapes: Any = None

    def __post_init__(self) -> None:
        if self.design is not self.contributors.design:
            cost = self.settings.cost.kind.public(self.scales, self.shapes)
            vars(self)["contributors"] = People(self.design, cost, self.inherent_variance)
        vars(self)["scales"], vars(self)["shapes"] = parameters_of(self.contributors.cost)

    @property
    def min_kept(self) -> Any:
        from noisegame._scenario.policies import under_policies

        return under_policies(self, self.settings).contributors.min_kept

    @classmethod
    def of(cls, population: Population, settings: Settings) -> "Survey":
        """Return the survey before any scale is found: the costs are only what the keys state."""
        keys = settings.cost
        scales = population.per_person(1.0 if keys.scale is None else keys.scale)
        if keys.spread:
            normal = stream(settings.seed, "costs").standard_normal(population.people)
            scales = scales * np.exp(keys.spread * normal)
        beta = true_coefficients(population, settings)
        contributors = People(
            population.design,
            keys.kind.public(scales, population.per_person(keys.shape)),
            inherent_variance(population, settings),
            **{k: population.per_person(v) for k, v in settings.contributors if k in PER_PERSON},
        )
        return cls(
            **vars(population),
            contributors=contributors,
            beta=beta,
            settings=settings,
            cost_scale=keys.scale if isinstance(keys.scale, float) else None,
            copy_length=population.people,
        )

    @property
    def inherent_variance(self) -> float:
        return self.contributors.inherent_variance

    @property
    def honest_variances(self) -> Array:
        """The diagonal of σ²(X'X)⁻¹: each coefficient's variance if nobody adds noise."""
        return self.inherent_variance * np.square(self.design.to_coefficients).sum(axis=1)

    def changed(self, **fields: Any) -> "Survey":
        """Return the survey with some of the contributors' fields changed."""
        return replace(self, contributors=replace(self.contributors, **fields))

    def at_scale(self, factor: float) -> "Survey":
        """Return the survey with every cost multiplied by the scale that was found."""
        return replace(
            self, contributors=self.contributors.with_costs_times(factor), cost_scale=factor
        )

    def take(self, rows: Indices) -> "Survey":
        """Return the survey of these people, repeats allowed. The truth stays as it is."""
        contributors = self.contributors.take(rows)
        return replace(
            self, design=contributors.design, contributors=contributors, **self.fields_at(rows)
        )


def baseline_game(survey: Survey, settings: Settings) -> Game:
    """Return the game of these people just as they are, under GLS."""
    return game_of(survey.contributors, criterion=settings.contributors.criterion)


def copied_rows(available: int, people: int, seed: int) -> Indices:
    """Return `people` rows: whole copies of those available, then a seeded remainder."""
    copies, remainder = divmod(people, available)
    rest = np.sort(stream(seed, "remainder").permutation(available)[:remainder])
    return np.concatenate([np.tile(np.arange(available), copies), rest])
