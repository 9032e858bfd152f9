"""Who takes part, at any size, and at what cost."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import Array, InputError
from noisegame._game import gram, money_value, scale_for_mean_kept
from noisegame._inference import SurveyDesign
from noisegame._survey.answers import Answers, table_fit
from noisegame._survey.costs import CostModel
from noisegame._survey.evidence import Choices
from noisegame._survey.population import Population, apportioned
from noisegame._survey.respondents import Respondents
from noisegame._survey.sources import MOST_FRESH, Source, TableSource, copied_rows

_PRIOR_CONDITION = 1e6  # X'X squares it, which leaves four digits of its smallest part


@dataclass(frozen=True, eq=False)
class Pool:
    """The people on whom a survey can draw. Their costs are fixed once, under no policy.

    Nor does a prior enter them, so that more public data meets the same people.
    """

    source: Source
    answers: Answers
    costs: CostModel
    seed: int
    cost_factor: float = 1.0  # on every cost, once the scale is found
    prior_people: float = 0.0  # the honest answers that the analyst's public data is worth

    @property
    def population(self) -> Population:
        return self.source.population

    @property
    def from_table(self) -> bool:
        return isinstance(self.source, TableSource)

    @property
    def at_people(self) -> float | None:
        """The size at which `costs.mean_kept` holds, if that is what fixes the costs."""
        if self.costs.mean_kept is None:
            return None
        return self.costs.at_people or round(self.population.headcount, 6)

    def with_costs(self, **changes: Any) -> "Pool":
        """Return the pool with some fields of its `CostModel` changed."""
        return replace(self, costs=replace(self.costs, **changes))

    @cached_property
    def uncalibrated(self) -> Respondents:
        """The `baseline` as far as it goes without solving a game."""
        beta = self.answers.beta(self.population)
        variance = self.answers.inherent_variance(self.population, beta)
        return self._respondents(self.population, beta, variance)

    @cached_property
    def choices(self) -> Choices | None:
        """What people chose in the pilot, if their costs are recovered from that."""
        if (evidence := self.costs.evidence) is None:
            return None
        assert isinstance(self.source, TableSource), "the keys refuse a column with no table"
        return Choices(self.uncalibrated, evidence, self.source.table)

    @cached_property
    def baseline(self) -> Respondents:
        """The source's own people, with their costs and the worth of money."""
        people, costs = self.uncalibrated, self.costs
        if self.choices is not None:
            people = self.choices.with_recovered_costs(costs.family.shape_key)
        elif costs.mean_kept is not None:
            people = people.at_scale(self._cost_scale(costs.mean_kept))
        if costs.honest_price is not None:
            people = replace(people, money_value=money_value(people.gls_game(), costs.honest_price))
        if self.prior_people:
            people = people.changed(prior_precision=self._prior_precision(people))
        return people if self.cost_factor == 1 else people.at_scale(self.cost_factor)

    def of_size(self, people: float) -> Respondents:
        """Return so many people, where a row may stand for many or for part of one."""
        return self._of_size(self.baseline, people)

    def players(self, people: int | None) -> Respondents:
        """Return so many whole people, unless the table's are not. None is the source's size."""
        baseline = self.baseline
        if people in (None, baseline.headcount) and (self.from_table or baseline.one_each):
            return baseline
        people = people or len(baseline)
        if people < len(baseline.beta) and not self.from_table:  # too few to stand without a prior
            return baseline.take(np.arange(people)).changed(counts=1.0)
        if (drawn := self.source.drawn(people)) is not None:
            return self._like(baseline, drawn)
        try:
            copies = _copied(baseline, people, self.seed)
            # With the table's own answers, the truth is the fit to those that are given.
            own = self.answers.origin == "table"
            return replace(copies, beta=table_fit(copies)) if own else copies
        except InputError as error:
            raise InputError(
                f"data.people = {people} is too few of the table's {len(baseline)} rows: "
                f"raise it. Among the rows drawn: {error}"
            ) from None

    def _of_size(self, model: Respondents, people: float) -> Respondents:
        if people == model.headcount:
            return model
        if self.source.fresh:
            drawn = self.source.drawn(min(max(math.ceil(people), len(model.beta)), MOST_FRESH))
            assert drawn is not None
            model = self._like(model, drawn)
        return model.in_proportion(people)

    def _prior_precision(self, people: Respondents) -> Array:
        """Return P = k·X'X/(nσ²), for the source's own people, whatever the survey's size."""
        if people.design.condition > _PRIOR_CONDITION:
            raise InputError(
                "The features are too nearly collinear for prior.honest_people. Centre columns "
                "that lie far from zero, such as years, before you take their powers."
            )
        moments = gram(people.features, people.row_counts / people.headcount)
        return self.prior_people * moments / people.inherent_variance

    def _cost_scale(self, mean_kept: float) -> float:
        people, costs, known = self.uncalibrated, self.costs, self.source.cost_scales
        depends_on = replace(costs, honest_price=None), costs.spread and self.seed
        known_as = repr((*depends_on, people.inherent_variance))
        if known_as not in known:
            game = self._of_size(people, costs.at_people or people.headcount).gls_game()
            known[known_as] = float(scale_for_mean_kept(game, mean_kept))
        return known[known_as]

    def _like(self, model: Respondents, population: Population) -> Respondents:
        """Return other people with the same truth, cost scale and worth of money."""
        people = self._respondents(population, model.beta, model.inherent_variance)
        if self.costs.mean_kept and model.cost_scale:
            people = people.at_scale(model.cost_scale)
        if self.prior_people:
            people = people.changed(prior_precision=model.contributors.prior_precision)
        return replace(people, money_value=model.money_value)

    def _respondents(self, population: Population, beta: Array, variance: float) -> Respondents:
        return Respondents(
            **{each.name: getattr(population, each.name) for each in fields(Population)},
            contributors=self.costs.contributors(population, variance, self.seed),
            criterion=self.costs.criterion,
            beta=beta,
            answer_kind=self.answers.kind,
            cost_scale=self.costs.scale if isinstance(self.costs.scale, float) else None,
            copy_length=len(population),
        )


def _copied(baseline: Respondents, people: int, seed: int) -> Respondents:
    if not baseline.one_each:
        copies = baseline.in_proportion(people)
        return copies.changed(counts=apportioned(copies.row_counts)) if baseline.whole else copies
    copies = baseline.take(copied_rows(len(baseline), people, seed))
    if (design := copies.survey_design) is None:
        return copies
    clusters = design.clusters
    if clusters is not None:  # a larger survey has more clusters, and not larger ones
        clusters = clusters + np.arange(people) // len(baseline) * len(baseline)
    if design.outside is None:
        design = SurveyDesign.of(
            people, weights=design.weights, strata=design.strata, clusters=clusters
        )
    else:  # a subpopulation's strata may have a single cluster in use
        outside = np.ceil(design.outside * people / len(baseline))
        design = replace(design, clusters=clusters, outside=outside).take(np.arange(people))
    return replace(copies, survey_design=design)
