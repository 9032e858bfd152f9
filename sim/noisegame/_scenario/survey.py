"""A survey: people, their costs and floors, and the truth that the analyst is after."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from noisegame._common import stream
from noisegame._game import Design, ExponentialCost, PowerCost
from noisegame._scenario.keys.regression import PolicyKeys
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import Population

PerPerson = float | np.ndarray


@dataclass(frozen=True, eq=False)
class Survey:
    """Everything about the people that a game needs. A number stands for everyone."""

    design: Design
    coefficient_names: tuple[str, ...]
    answer_name: str
    table_answers: np.ndarray | None
    beta: np.ndarray
    inherent_variance: float
    cost_family: str
    shapes: PerPerson  # exponents or rates
    scales: PerPerson
    cost_scale: float | None  # the factor that `scales` share; None if a column gives them whole
    floors_among: Callable[[int], PerPerson]  # `min_kept`, for so many people
    source_rows: np.ndarray | None
    rows_dropped: int
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # those that [cost] names

    @classmethod
    def of(cls, population: Population, settings: Settings) -> "Survey":
        """Return the survey before any scale is found: `scales` are only what the keys state."""
        keys, people = settings.cost, len(population.design.rows)
        scales = population.per_person(1.0 if keys.scale is None else keys.scale)
        if keys.spread:
            normal = stream(settings.seed, "costs").standard_normal(people)
            scales = scales * np.exp(keys.spread * normal)
        return cls(
            design=population.design,
            coefficient_names=population.coefficient_names,
            answer_name=population.answer_name,
            table_answers=population.answers,
            beta=population.beta(settings.data),
            inherent_variance=population.inherent_variance(settings.data),
            cost_family=keys.family,
            shapes=population.per_person(keys.shape),
            scales=scales,
            cost_scale=keys.scale if isinstance(keys.scale, float) else None,
            floors_among=partial(_floors, settings.policy, settings.seed, people),
            source_rows=population.source_rows,
            rows_dropped=population.rows_dropped,
            columns=population.columns,
        )

    @property
    def features(self) -> np.ndarray:
        return self.design.features

    @property
    def people(self) -> int:
        return len(self.features)

    @property
    def min_kept(self) -> PerPerson:
        """The policy's floors, with 1 for the people who are not strategic."""
        return self.floors_among(self.people)

    @property
    def honest_variances(self) -> np.ndarray:
        """The diagonal of σ²(X'X)⁻¹: each coefficient's variance if nobody adds noise."""
        return self.inherent_variance * np.square(self.design.to_coefficients).sum(axis=1)

    @property
    def cost(self) -> PowerCost | ExponentialCost:
        if self.cost_family == "power":
            return PowerCost(scale=self.scales, exponent=self.shapes)
        return ExponentialCost(scale=self.scales, rate=self.shapes)

    def at_scale(self, factor: float) -> "Survey":
        """Return the survey with every cost multiplied by the scale that was found."""
        return replace(self, scales=self.scales * factor, cost_scale=factor)

    def take(self, rows: np.ndarray) -> "Survey":
        """Return the survey of these people, repeats allowed. The truth stays as it is."""
        per_person = {
            name: value[rows]
            for name in ("table_answers", "shapes", "scales", "source_rows")
            if isinstance(value := getattr(self, name), np.ndarray)
        }
        design = Design.of(self.features[rows], names=self.coefficient_names)
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, design=design, columns=columns, **per_person)


def copied_rows(available: int, people: int, seed: int) -> np.ndarray:
    """Return `people` rows: whole copies of those available, then a seeded remainder."""
    copies, remainder = divmod(people, available)
    rest = np.sort(stream(seed, "remainder").permutation(available)[:remainder])
    return np.concatenate([np.tile(np.arange(available), copies), rest])


def _floors(policy: PolicyKeys, seed: int, available: int, people: int) -> PerPerson:
    if not policy.honest_share:
        return policy.min_kept
    # Whole copies of the table are honest first, so that no kind of person is favoured.
    copies, remainder = divmod(round(policy.honest_share * people), available)
    floors = np.full(people, policy.min_kept)
    floors[: copies * available] = 1.0
    next_copy = floors[copies * available :][:available]
    # A larger share keeps the honest people of a smaller one.
    next_copy[stream(seed, "honest people").permutation(len(next_copy))[:remainder]] = 1.0
    return floors
