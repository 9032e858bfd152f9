"""A survey at any size, and the variance of the goal's estimate in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import Array
from noisegame._game import Solution
from noisegame._plan.analysis import Analysis
from noisegame._privacy import Flips, Noise
from noisegame._survey import MOST_FRESH, Sample, Survey

_PLAYED_PEOPLE, _PLAYED_ENTRIES, _PLAYED_PILOT = 20_000, 200_000, 100_000


@dataclass(frozen=True, eq=False)
class Recruits:
    """A table's rows or assumed arms with counts in proportion, or else fresh draws."""

    survey: Survey
    contrast: Array  # the goal's weight on each coefficient
    patient: bool = True  # whether play may go on past the survey's `max_rounds`
    analysis: Analysis | None = None  # without one, errors are judged by the normal law
    binomial: bool = False  # whether a one-group test is sized exactly, and so needs no allowance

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
        return replace(self.changed(questionnaire=questionnaire), binomial=flips is not None)

    @property
    def flipped(self) -> bool:
        """Whether the reports are yeses and noes."""
        return self.binomial or self.survey.questionnaire.noise.yes_no_only

    def widening(self, people: int, error: float) -> float:
        """Return the factor by which the real test needs a smaller error than the normal one."""
        if self.analysis is None:
            return 1.0
        factor = self.analysis.for_few(people, flipped=self.flipped)
        if self.flipped and not self.binomial:
            factor *= self.analysis.for_a_share(people, error)
        return factor

    def copies(self, people: int) -> bool:
        """Whether a survey of this size has the rows of `copied`, with other counts."""
        return not self.fresh or people >= MOST_FRESH

    @cached_property
    def copied(self) -> Sample:
        """The people of whom the largest surveys are copies, under GLS."""
        people = self.survey.people.of_size(MOST_FRESH) if self.fresh else self.survey.baseline
        return self.survey.sample(people, in_proportion=not self.fresh, announced=False)

    def sample(self, people: int) -> Sample:
        """Return so many people under GLS, of every kind in proportion unless they are fresh."""
        if self.copies(people):
            return self.copied.in_proportion(people)
        return self.survey.sample(self.survey.people.of_size(people), announced=False)

    def variance(self, sample: Sample, solution: Solution) -> float:
        """Return the true variance of the goal's estimate."""
        known = sample.sampling.plain
        return self.of_goal(
            solution.covariance if known else sample.covariance(solution.precisions)
        )

    def of_goal(self, covariance: Array | None) -> float:
        if covariance is None or not np.isfinite(covariance).all():
            return math.inf
        return max(float(self.contrast @ covariance @ self.contrast), 0.0)
