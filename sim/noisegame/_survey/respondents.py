"""A population with its costs and bounds, and the truth that the analyst is after."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import Array, Flags, Indices
from noisegame._game import Game, People, game_of
from noisegame._inference import Pilot, SurveyDesign
from noisegame._simulation import AnswerKind
from noisegame._survey.population import Population

_NOTICEABLE, _ALONE = 0.02, 1 - 1e-7  # leverages


@dataclass(frozen=True, eq=False, kw_only=True)
class Respondents(Population):
    """Everything about some people that a game needs."""

    contributors: People
    criterion: str | list[list[float]]
    beta: Array
    answer_kind: AnswerKind
    cost_scale: float | None  # the factor that their costs share; None if a column gives them whole
    copy_length: int  # the rows repeat after so many, if they are made of copies
    money_value: float | None = None  # of one unit of money, in the cost's units
    pilot_rows: Indices | None = None  # the row behind each, if they were taken from others
    honest_rows: Flags | None = None  # set once rows with counts are split by policy.honest_share
    ruled: bool = False  # whether they are under the promise and the policies

    @property
    def inherent_variance(self) -> float:
        return self.contributors.inherent_variance

    @property
    def means(self) -> Array:
        """Each row's expected answer."""
        return self.features @ self.beta

    @cached_property
    def answer_variances(self) -> Array:
        """The variance of each row's honest answer, if it is drawn from the model."""
        return self.answer_kind.variances(self.means, self.inherent_variance)

    @property
    def honest_variances(self) -> Array:
        """The diagonal of σ²(X'X)⁻¹: each coefficient's variance if nobody adds noise."""
        inverse_root = self.design.weighted(self.counts).to_coefficients
        return self.inherent_variance * np.square(inverse_root).sum(axis=1)

    @cached_property
    def pilot(self) -> Pilot | None:
        """What the table, if they come from one, shows of the answers' own variance."""
        reports = self.reports
        if (answers := reports.values if reports else self.table_answers) is None:
            return None
        counts = None if self.one_each else self.row_counts
        design = self.survey_design or SurveyDesign(len(self), counts=counts)
        added = reports.added_variances if reports else None
        return Pilot.of(self.design, answers, design, self.inherent_variance, added)

    @cached_property
    def unshrunk_pilot(self) -> Pilot | None:
        """The `pilot`, with residuals that stand for the errors even in a small category.

        A fit takes the share h of a person's squared error, and of a lone person's all of it.
        """
        if (pilot := self.pilot) is None or pilot.design.clusters is not None:
            return pilot
        counts, heard = self.row_counts, pilot.unseen_variances == 0
        basis = self.design.weighted(pilot.design.weighted(counts * heard)).rows
        leverage = np.square(basis).sum(axis=1) / np.maximum(counts, 1)
        alone = leverage > _ALONE
        # Taylor's formula already allows for one coefficient.
        room = np.where(alone, np.inf, (1 - leverage) / (1 - 1 / max(self.headcount, 2)))
        return replace(
            pilot,
            residuals=pilot.residuals / np.sqrt(np.where(leverage > _NOTICEABLE, room, 1)),
            noise_variances=pilot.noise_variances * ~alone,
            unseen_variances=np.where(alone, self.inherent_variance, pilot.unseen_variances),
        )

    def gls_game(self) -> Game:
        """Return the game of these people just as they are. `Survey.sample` adds the rules."""
        return game_of(self.contributors, criterion=self.criterion)

    def changed(self, **changes: Any) -> "Respondents":
        """Return the people with some of the contributors' fields changed."""
        contributors, design = replace(self.contributors, **changes), self.survey_design
        if design is not None and "counts" in changes:
            design = replace(design, counts=np.broadcast_to(contributors.counts, len(self)))
        return replace(
            self, contributors=contributors, counts=contributors.counts, survey_design=design
        )

    def at_scale(self, factor: float) -> "Respondents":
        """Return the people with every cost multiplied. An honest answer keeps its price."""
        contributors = self.contributors.with_costs_times(factor)
        money_value = self.money_value and self.money_value * factor
        return replace(self, contributors=contributors, cost_scale=factor, money_value=money_value)

    def in_proportion(self, people: float) -> "Respondents":
        """Return so many people with the same mix as these, by giving the rows counts."""
        return self.changed(counts=self.counts * (people / self.headcount))

    def take(self, rows: Indices) -> "Respondents":
        """Return the people of these rows, repeats allowed. The truth stays as it is."""
        contributors = self.contributors.take(rows)
        return replace(
            self,
            design=contributors.design,
            contributors=contributors,
            pilot_rows=rows if self.pilot_rows is None else self.pilot_rows[rows],
            honest_rows=None if self.honest_rows is None else np.take(self.honest_rows, rows),
            **self.fields_at(rows),
        )
