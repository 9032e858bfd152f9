"""A survey at any size, and the variance of the goal's estimate in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from noisegame._common import Array, InputError
from noisegame._game import Solution, reciprocal
from noisegame._inference import Fit
from noisegame._plan.analysis import Analysis
from noisegame._privacy import Flips, Noise
from noisegame._survey import MOST_FRESH, Sample, Survey

_PLAYED_PEOPLE, _PLAYED_ENTRIES, _PLAYED_PILOT = 20_000, 200_000, 100_000
_NO_VARIANCE = 1e-9  # of the variance in the model
_AS_GOOD_AS_GONE = 1e-6  # of the largest precision


@dataclass(frozen=True, eq=False)
class Recruits:
    """A table's rows or assumed arms with counts in proportion, or else fresh draws."""

    survey: Survey
    contrast: Array  # the goal's weight on each coefficient
    patient: bool = True  # whether play may go on past the survey's `max_rounds`
    analysis: Analysis | None = None  # without one, errors are judged by the normal law
    sought: float | None = None  # an error. If set, those far from it may be rough
    other_costs: "Recruits | None" = None  # the same people, who share what costs do not change
    flips: Flips | None = None  # one pair for all, with which a one-group test is sized exactly

    @cached_property
    def size(self) -> int:
        return max(round(self.survey.population.headcount), 1)

    @property
    def coefficients(self) -> int:
        return len(self.contrast)

    @property
    def fresh(self) -> bool:
        return self.survey.people.source.fresh

    @property
    def most_played(self) -> int:
        """The most people who can be played one by one, many times over, in a few seconds."""
        affordable = min(_PLAYED_PEOPLE, _PLAYED_ENTRIES // self.coefficients)
        return max(affordable, self.size) if self.size <= _PLAYED_PILOT else affordable

    @cached_property
    def unruled(self) -> "Recruits":
        return replace(self, survey=self.survey.unruled)

    def under(self, rules: Mapping[str, Any]) -> "Recruits":
        """Return the same people with these rules on top of the survey's own."""
        return replace(self, survey=self.survey.under({**self.survey.play.rules, **rules}))

    def changed(self, **parts: Any) -> "Recruits":
        """Return the recruits of the survey with these of its parts changed."""
        return replace(self, survey=replace(self.survey, **parts))

    def asking(self, noise: Noise, flips: Flips | None) -> "Recruits":
        """Return the same people under fixed noise, with its one pair of chances if it has one."""
        questionnaire = replace(self.survey.questionnaire, noise=noise)
        return replace(self.changed(questionnaire=questionnaire), flips=flips)

    @property
    def flipped(self) -> bool:
        """Whether the reports are yeses and noes."""
        return self.flips is not None or self.survey.questionnaire.noise.yes_no_only

    @property
    def stated_flips(self) -> Flips | None:
        """Those of yeses and noes. Chances that differ between people are the same both ways."""
        return self.flips or (Flips(0.0, 0.0) if self.flipped else None)

    def widening(self, people: int, error: float) -> float:
        """Return the factor by which the real test needs a smaller error than the normal one."""
        if self.analysis is None:
            return 1.0
        factor = self.analysis.for_few(people, error, self.stated_flips)
        if self.flipped and self.flips is None:
            factor *= self.analysis.for_a_share(people, error)
        return factor

    def copies(self, people: int) -> bool:
        """Whether a survey of this size has the rows of `copied`, with other counts."""
        return not self.fresh or people >= MOST_FRESH

    @cached_property
    def copied(self) -> Sample:
        """The people of whom the largest surveys are copies, under GLS."""
        people = self.survey.people.of_size(MOST_FRESH) if self.fresh else self.survey.baseline
        sample = self.survey.sample(people, in_proportion=not self.fresh, announced=False)
        return replace(sample, baseline=(self.other_costs or self).survey.baseline)

    @cached_property
    def honest_error(self) -> float:
        """The goal's standard error at the pilot's size, with no noise and no rules."""
        if self.other_costs:
            return self.other_costs.honest_error
        sample = self.unruled.sample(self.size)
        honest = sample.game.evaluate(1 / sample.game.inherent_variance)
        return math.sqrt(self.variance(sample, honest))

    def sample(self, people: int) -> Sample:
        """Return so many people under GLS, of every kind in proportion unless they are fresh."""
        if self.copies(people):
            return self.copied.in_proportion(people)
        return self.survey.sample(self.survey.people.of_size(people), announced=False)

    def check_pilot(self) -> None:
        """Refuse blurred reports whose noise leaves the goal no variance of the answers' own."""
        if self.survey.population.reports is None:
            return
        sample = self.unruled.copied
        modelled = self.of_goal(sample.game.evaluate(1 / sample.game.inherent_variance).covariance)
        if self.of_goal(sample.honest_covariance()) <= _NO_VARIANCE * modelled:
            raise InputError(
                "For the goal, the pilot's reports vary no more than their declared noise alone "
                "would make them, so they do not show how honest answers vary. Check the answer's "
                'column and [reports], or set design.variance = "model".'
            )

    def variance(self, sample: Sample, solution: Solution) -> float:
        """Return the true variance of the goal's estimate."""
        if sample.sampling.plain:
            return self.of_goal(solution.covariance)
        variance = sample.covariance(solution.precisions, self.contrast[None]).item()
        if not math.isfinite(variance):
            return math.inf
        return max(variance, 0.0) + self._luck_of_those_who_stay(sample, solution.precisions)

    def _luck_of_those_who_stay(self, sample: Sample, precisions: Array) -> float:
        """Return what the robust variance may lack, where it rests on the few rows that stay.

        If their residuals are smaller than everyone's, up to two standard errors of that are put
        down to luck, in proportion to the rows that leave.
        """
        pilot = sample.sampling.pilot_of(sample.baseline) if sample.sampling.robust else None
        rows, counts = sample.pilot_rows, np.broadcast_to(sample.game.counts, len(precisions))
        stays = precisions > _AS_GOOD_AS_GONE * precisions.max()
        if pilot is None or stays.all():
            return 0.0
        if (fit := Fit.announced(sample.game, precisions, sample.design)) is None:
            return 0.0
        by_row = partial(np.bincount, rows, minlength=len(sample.baseline))
        influence = by_row((self.contrast @ fit.weights) ** 2 * reciprocal(counts * 1.0))
        usual = influence * sample.baseline.answer_variances
        seen = influence @ (pilot.residuals**2 - pilot.noise_variances + pilot.unseen_variances)
        error = math.sqrt(2 * np.sum(usual**2 / np.maximum(sample.baseline.row_counts, 1)))
        leaving = 1 - np.count_nonzero(by_row(stays)) / np.count_nonzero(by_row())
        return leaving * float(np.clip(usual.sum() - seen, 0, 2 * error))

    def of_goal(self, covariance: Array | None) -> float:
        if covariance is None or not np.isfinite(covariance).all():
            return math.inf
        return max(float(self.contrast @ covariance @ self.contrast), 0.0)
