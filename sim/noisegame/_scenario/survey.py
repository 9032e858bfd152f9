"""A survey: a population with its costs and bounds, and the truth that the analyst is after."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Indices, stream
from noisegame._game import PER_PERSON, Game, People, game_of
from noisegame._inference import Pilot, SurveyDesign
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import Population
from noisegame._scenario.truth import bernoulli_variances, inherent_variance, true_coefficients


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey(Population):
    """Everything about the people that a game needs."""

    contributors: People
    beta: Array
    yes_no: bool
    cost_scale: float | None  # the factor that their costs share; None if a column gives them whole
    copy_length: int  # the rows repeat after so many, if the survey is made of copies
    money_value: float | None = None  # of one unit of money, in the cost's units
    pilot_rows: Indices | None = None  # the row behind each, if they were taken from others
    honest_rows: NDArray[np.bool_] | None = (
        None  # set once rows with counts are split by policy.honest_share
    )

    @classmethod
    def of(
        cls, population: Population, settings: Settings, like: "Survey | None" = None
    ) -> "Survey":
        """Return the survey at the costs that the keys state, or at the scale and β of `like`."""
        keys = settings.cost
        scales = population.per_person(1.0 if keys.scale is None else keys.scale)
        if keys.spread:
            normal = stream(settings.seed, "costs").standard_normal(population.people)
            scales = scales * np.exp(keys.spread * normal)
        beta = like.beta if like else true_coefficients(population, settings)
        contributors = People(
            population.design,
            keys.kind.public(scales, population.per_person(keys.shape)),
            like.inherent_variance if like else inherent_variance(population, beta, settings),
            counts=population.counts,
            **{k: population.per_person(v) for k, v in settings.contributors if k in PER_PERSON},
        )
        survey = cls(
            **{each.name: getattr(population, each.name) for each in fields(Population)},
            contributors=contributors,
            beta=beta,
            yes_no=settings.yes_no,
            cost_scale=keys.scale if isinstance(keys.scale, float) else None,
            copy_length=population.people,
        )
        if like is None:
            return survey
        if settings.mean_kept and like.cost_scale:
            survey = survey.at_scale(like.cost_scale)
        return replace(survey, money_value=like.money_value)

    @property
    def inherent_variance(self) -> float:
        return self.contributors.inherent_variance

    @property
    def answer_variances(self) -> Array:
        """The variance of each row's honest answer, if it is drawn from the model."""
        if self.yes_no:
            return bernoulli_variances(self, self.beta)
        return np.full(self.people, self.inherent_variance)

    @property
    def honest_variances(self) -> Array:
        """The diagonal of σ²(X'X)⁻¹: each coefficient's variance if nobody adds noise."""
        inverse_root = self.design.weighted(self.counts).to_coefficients
        return self.inherent_variance * np.square(inverse_root).sum(axis=1)

    @cached_property
    def pilot(self) -> Pilot:
        """What the table, or with none the model, shows of the answers' own variance."""
        counts = None if self.one_each else np.broadcast_to(self.counts, self.people)
        sampling, reports = self.sampling or SurveyDesign(self.people, counts=counts), self.reports
        answers = reports.values if reports else self.table_answers
        if answers is None:
            zeros = np.zeros(self.people)
            return Pilot(self.design, sampling, zeros, zeros, self.answer_variances)
        added = reports.added_variances if reports else None
        return Pilot.of(self.design, answers, sampling, self.inherent_variance, added)

    def changed(self, **changes: Any) -> "Survey":
        """Return the survey with some of the contributors' fields changed."""
        contributors, sampling = replace(self.contributors, **changes), self.sampling
        if sampling is not None and "counts" in changes:
            sampling = replace(sampling, counts=np.broadcast_to(contributors.counts, self.people))
        return replace(
            self, contributors=contributors, counts=contributors.counts, sampling=sampling
        )

    def at_scale(self, factor: float) -> "Survey":
        """Return the survey with every cost multiplied by the scale that was found.

        An honest answer keeps its price in money.
        """
        contributors = self.contributors.with_costs_times(factor)
        money_value = self.money_value and self.money_value * factor
        return replace(self, contributors=contributors, cost_scale=factor, money_value=money_value)

    def in_proportion(self, people: float) -> "Survey":
        """Return so many people with the same mix as these, by giving the rows counts."""
        return self.changed(counts=self.counts * (people / self.headcount))

    def take(self, rows: Indices, sampling: SurveyDesign | None = None) -> "Survey":
        """Return the survey of these people, repeats allowed. The truth stays as it is."""
        contributors, own = self.contributors.take(rows), self.fields_at(rows)
        if sampling is not None:
            own["sampling"] = sampling
        return replace(
            self,
            design=contributors.design,
            contributors=contributors,
            pilot_rows=rows if self.pilot_rows is None else self.pilot_rows[rows],
            honest_rows=None if self.honest_rows is None else self.honest_rows[rows],
            **own,
        )


def baseline_game(survey: Survey, settings: Settings) -> Game:
    """Return the game of these people just as they are, under GLS."""
    return game_of(survey.contributors, criterion=settings.contributors.criterion)
