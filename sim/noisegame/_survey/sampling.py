"""How people are drawn, and which variance, degrees of freedom and interval follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game import Game, one_row_each, people_of
from noisegame._inference import Fit, FitVariance, Pilot, SurveyDesign
from noisegame._privacy import added_variance
from noisegame._simulation import Violations
from noisegame._survey.answers import Answers
from noisegame._survey.respondents import Respondents


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """The one place that says which variance applies."""

    stated_variance: Literal["model", "robust"] | None = None
    equal_variances: bool = True  # whether the kind of answer can have them
    columns: Mapping[str, str] = field(default_factory=dict)  # of weights, strata and clusters
    design_effect: float = 1.0  # on the whole variance
    cluster_effect: float = 1.0  # on the answers' own variance, and not on the noise
    response_rate: float = 1.0
    variance_at_effect: float = 1.0  # on yeses and noes, whose variance a goal's effect moves
    planning: bool = False  # whether the table is a pilot, whose residuals stand for errors

    def of_a_plan(self, answers: Answers) -> "Sampling":
        """Return the sampling of a plan from a table: robust, unless a variance is stated."""
        return replace(
            self,
            planning=True,
            equal_variances=self.equal_variances and answers.stated_variance is not None,
        )

    def pilot_of(self, people: Respondents) -> Pilot | None:
        """Return what a table shows of the answers' own variance."""
        return people.unshrunk_pilot if self.planning else people.pilot

    @property
    def robust(self) -> bool:
        """Whether a future survey's errors allow for unequal variances and for the design."""
        if self.stated_variance is None:
            return bool(self.columns) or not self.equal_variances
        return self.stated_variance == "robust"

    @property
    def variance(self) -> Literal["model", "robust"]:
        return "robust" if self.robust else "model"

    @property
    def fit_variance(self) -> FitVariance:
        """The errors of real reports, which trust the model only when told to."""
        if self.stated_variance == "model":
            return "model"
        return "design" if self.columns else "hc3"

    @property
    def effects(self) -> dict[str, float]:
        """The stated factors on the variance that are not 1, by their keys under [design]."""
        stated = {"design_effect": self.design_effect, "cluster_effect": self.cluster_effect}
        return {key: effect for key, effect in stated.items() if effect != 1}

    @property
    def plain(self) -> bool:
        """Whether the errors are the game's own: equal variances, in a simple random sample."""
        return not (self.robust or self.columns or self.effects)


@dataclass(frozen=True, eq=False)
class Sample:
    """People under a survey's rules, their game, and the error of its estimate."""

    people: Respondents
    game: Game
    rows: Indices  # the row of `people` behind each of the game's
    sampling: Sampling
    baseline: Respondents  # whose table, if any, is the evidence for robust errors
    violations: Violations | None = None  # if the errors are to allow for false declarations

    @property
    def design(self) -> SurveyDesign | None:
        """The weights, strata and clusters of the game's rows."""
        design = self.people.survey_design
        return design and design.take(self.rows)

    @property
    def pilot_rows(self) -> Indices:
        """The row of the baseline behind each of the game's."""
        behind = self.people.pilot_rows
        return self.rows if behind is None else behind[self.rows]

    def with_game(self, game: Game, rows: Indices | None = None) -> "Sample":
        """Return the sample with a game that was made of its own, or of these rows of its own."""
        return replace(self, game=game, rows=self.rows if rows is None else self.rows[rows])

    def one_by_one(self) -> "Sample":
        """Return the sample with a row for each person."""
        return self.with_game(*one_row_each(self.game))

    def in_proportion(self, people: float) -> "Sample":
        """Return so many people with the same mix, by changing the game's counts."""
        counts = self.game.counts * (people / people_of(self.game).headcount)
        return self.with_game(self.game.replace(counts=counts))

    def covariance(self, precisions: Array, contrasts: Array | None = None) -> Array:
        """Return the true covariance of the announced estimate: infinite if none exists.

        With `contrasts`, it is that of the combinations in their rows.
        """
        game, sampling, declared = self.game, self.sampling, precisions
        pilot = sampling.pilot_of(self.baseline) if sampling.robust else None
        if self.violations is not None:
            declared = self.violations.declared(precisions, game.inherent_variance)
        covariance, effect = None, sampling.cluster_effect * sampling.variance_at_effect
        if pilot is not None:
            covariance = pilot.covariance(
                game, precisions, self.pilot_rows, effect, declared, contrasts
            )
        elif fit := Fit.announced(game, declared, self.design):
            variance = game.inherent_variance
            own = self.people.answer_variances[self.rows] if sampling.robust else variance
            added = np.nan_to_num(added_variance(precisions, variance), posinf=0)
            covariance = fit.of_contrasts(contrasts).covariance(effect * own + added)
        if covariance is None:
            size = game.features.shape[1] if contrasts is None else len(contrasts)
            return np.full((size, size), np.inf)
        covariance = sampling.design_effect * covariance
        if people_of(game).prior:  # its own error, which no design inflates
            fit = Fit.announced(game, declared, self.design)
            assert fit is not None
            covariance += fit.of_contrasts(contrasts).prior_covariance
        return covariance

    def honest_covariance(self) -> Array:
        """Return that of least squares, with any prior, when nobody adds any noise."""
        game = self.game if self.game.estimator == "gls" else self.game.replace(estimator="gls")
        honest = replace(self, game=game, violations=None)
        return honest.covariance(np.full(len(self.rows), 1 / game.inherent_variance))

    def errors(self, precisions: Array) -> Array:
        return np.sqrt(self.covariance(precisions).diagonal())

    def honest_errors(self) -> Array:
        return np.sqrt(self.honest_covariance().diagonal())
