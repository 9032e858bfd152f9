"""The people of a survey of any size, and the error of the goal's estimate among them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game import Game, Solution, one_row_each, people_of
from noisegame._inference import Fit
from noisegame._privacy import added_variance
from noisegame._scenario import ResolvedScenario
from noisegame._survey import MOST_FRESH, Respondents

_PLAYED_PEOPLE, _PLAYED_ENTRIES, _PLAYED_PILOT = 20_000, 200_000, 100_000


@dataclass(frozen=True, eq=False)
class Sample:
    """A game under GLS, with what the errors need to know of each of its rows."""

    game: Game
    pilot_rows: Indices
    answer_variances: Array


class Recruits:
    """A table's rows or assumed arms with counts in proportion, or a synthetic population's draws.

    They are under the scenario's ceiling and policies if `ruled`, and their costs are multiplied by
    `cost_factor`.
    """

    def __init__(
        self,
        scenario: ResolvedScenario,
        contrast: Array,
        *,
        ruled: bool = True,
        cost_factor: float = 1.0,
    ) -> None:
        self.scenario, self.settings, self.contrast = scenario, scenario.settings, contrast
        self._ruled, self._cost_factor = ruled, cost_factor
        self.baseline = scenario.survey.baseline
        self.size = max(round(self.baseline.headcount), 1)
        self.coefficients = len(contrast)
        self.fresh = self.settings.data.synthetic is not None
        self.from_table = self.settings.data.without_table is None

    def copies(self, people: int) -> bool:
        """Whether a survey of this size has the rows of `copied`, with other counts."""
        return not self.fresh or people >= MOST_FRESH

    def sample(self, people: int) -> Sample:
        """Return so many people, of every kind in proportion unless they are fresh draws."""
        if not self.copies(people):
            return self._sample_of(self.scenario.survey.people.of_size(people))
        game = self.copied.game
        counts = game.counts * (people / people_of(game).headcount)
        return replace(self.copied, game=game.replace(counts=counts))

    @cached_property
    def copied(self) -> Sample:
        """The people of whom the largest surveys are copies."""
        survey = self.scenario.survey.people.of_size(MOST_FRESH) if self.fresh else self.baseline
        return self._sample_of(survey, in_proportion=not self.fresh)

    @cached_property
    def unruled(self) -> "Recruits":
        """The same people with no ceiling and no policy."""
        return Recruits(self.scenario, self.contrast, ruled=False)

    def under(self, keys: Mapping[str, object]) -> "Recruits":
        """Return the people of the scenario with these keys changed."""
        return Recruits(self.scenario.with_settings(keys), self.contrast)

    def one_by_one(self, people: int) -> Sample:
        """Return the people who play with `data.people`, with a row for each."""
        sample = self._sample_of(
            self.scenario.with_settings({"data.people": people}).survey.players
        )
        game, rows = one_row_each(sample.game)
        return Sample(game, sample.pilot_rows[rows], sample.answer_variances[rows])

    @property
    def most_played(self) -> int:
        """The most people who can be played one by one, many times over, in a few seconds."""
        affordable = min(_PLAYED_PEOPLE, _PLAYED_ENTRIES // self.coefficients)
        return max(affordable, self.size) if self.size <= _PLAYED_PILOT else affordable

    @property
    def plain(self) -> bool:
        """Whether the errors are the game's own: equal variances, in a simple random sample."""
        design = self.settings.design
        return (
            not (self.scenario.survey.sampling.robust or design.columns)
            and design.design_effect == 1
        )

    def declared_variance(self, solution: Solution) -> float:
        """Return the variance of the goal's estimate in the game itself."""
        return self._of_goal(solution.covariance)

    def variances(self, sample: Sample, solution: Solution) -> tuple[float, float]:
        """Return the estimate's variance, and what it would be if each report's were 1/λ."""
        if self.plain:
            return (self.declared_variance(solution),) * 2
        game, precisions, rows = sample.game, solution.precisions, sample.pilot_rows
        sampling, effect = self.baseline.survey_design, self.settings.design.design_effect
        if (fit := Fit.announced(game, precisions, sampling and sampling.take(rows))) is None:
            return math.inf, math.inf
        if self.scenario.survey.sampling.robust and self.from_table:
            assert self.baseline.pilot
            covariance = self.baseline.pilot.covariance(game, precisions, rows, effect)
        else:
            own = (
                sample.answer_variances
                if self.scenario.survey.sampling.robust
                else game.inherent_variance
            )
            added = np.nan_to_num(added_variance(precisions, game.inherent_variance), posinf=0)
            covariance = fit.covariance(effect * own + added)
        return self._of_goal(covariance), self._of_goal(fit.covariance_at(precisions))

    def _of_goal(self, covariance: Array | None) -> float:
        if covariance is None or not np.isfinite(covariance).all():
            return math.inf
        return max(float(self.contrast @ covariance @ self.contrast), 0.0)

    def _sample_of(self, survey: Respondents, *, in_proportion: bool = False) -> Sample:
        if self._cost_factor != 1:
            survey = survey.at_scale(self._cost_factor)
        whole = self.scenario.survey if self._ruled else self.scenario.survey.unruled
        sample = whole.sample(survey, in_proportion=in_proportion, announced=False)
        return Sample(sample.game, sample.pilot_rows, sample.people.answer_variances)
