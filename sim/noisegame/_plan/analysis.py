"""The test or interval that `fit` will give, and what it costs beside the normal approximation."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from noisegame._common import Array, InputError
from noisegame._inference import Fit, few_cluster_correction
from noisegame._plan.binomial import BinomialTest
from noisegame._plan.composition import Composition
from noisegame._plan.goal import NO_TEST, NORMAL, Goal, Student
from noisegame._plan.remembering import remembered
from noisegame._privacy import Flips
from noisegame._survey import Sample, Survey

# Past both of these, Student's t and HC3 take about a point of power at most.
_SMALL_SAMPLE, _NOTICEABLE_LEVERAGE = 300, 0.02
_NOTICEABLE_SKEWNESS = 0.04  # which costs about as much
_NOTICEABLY_SHORT, _ONE_CLUSTER = 0.9, 0.25  # shares of the true variance that a pilot finds


@dataclass(frozen=True, eq=False)
class Analysis:
    """How the goal's estimate is judged in a survey of any size."""

    survey: Survey
    goal: Goal
    # A goal remembers what each law costs by its identity, so equal laws must be one object.
    _skewed: dict[tuple[Student, float], Student] = field(default_factory=dict, init=False)

    @cached_property
    def prevalence(self) -> float | None:
        """The truth, if the survey is of one group's yeses and noes."""
        people = self.survey.people.uncalibrated
        one_group = people.features.shape[1] == 1 and np.all(people.features == 1)
        if not (people.answer_kind.yes_no and one_group):
            return None
        return float(np.clip(people.beta[0], 0, 1))

    @cached_property
    def null(self) -> float | None:
        """The value that a one-group test of a prevalence is against."""
        if self.prevalence is None or self.goal.effect is None:
            return None
        return round(self.prevalence - self.goal.effect / float(self.goal.contrast[0]), 15)

    @cached_property
    def truth(self) -> Array:
        """The coefficients that the plan supposes: the survey's own, but for the goal's effect."""
        beta, goal = self.survey.people.uncalibrated.beta.copy(), self.goal
        # One group keeps its truth, and is tested against that less the effect.
        if goal.effect and len(beta) > 1:
            *others, last = np.flatnonzero(goal.contrast)
            # Chances must stay near the survey's own, unless that would give a few answers away.
            if not self.survey.answers.kind.yes_no or self.survey.withheld_truths:
                beta[others] = 0.0
            rest = goal.contrast[others] @ beta[others]
            beta[last] = (goal.effect - rest) / goal.contrast[last]
        return beta

    def chances(self, sample: Sample) -> Array:
        """Return the chance of a yes in each row of a sample's game, under that `truth`."""
        return np.clip(sample.game.features @ self.truth, 0, 1)

    @property
    def variance_at_effect(self) -> float:
        """The factor by which the goal's effect raises a yes/no variance, or 1 if it does not."""
        people = self.survey.people.uncalibrated
        if people.answer_kind.equal_variances or np.array_equal(self.truth, people.beta):
            return 1.0
        fit, contrast = self._fit, self.goal.contrast
        chances = (np.clip(people.features @ beta, 0, 1) for beta in (self.truth, people.beta))
        planned, seen = (contrast @ fit.covariance(p * (1 - p)) @ contrast for p in chances)
        return max(float(planned / seen), 1.0) if seen > 0 else 1.0

    @property
    def clustered(self) -> bool:
        return "clusters" in self.survey.sampling.columns

    def student(self, people: int, *, flipped: bool) -> Student:
        """Return the law of the test statistic. Answers that are `flipped` stay yeses and noes."""
        if self.survey.sampling.fit_variance == "model":  # which takes the variance as known
            return NORMAL
        if not self.clustered:
            small = people < max(_SMALL_SAMPLE, self._composition.leverage / _NOTICEABLE_LEVERAGE)
            if not small or (flipped and self.prevalence is not None):
                return NORMAL
        return self._of_clusters(people) if self.clustered else self._of_few(people)

    def law(self, people: int, error: float, flips: Flips | None) -> Student:
        """Return `student`, with the skewness of an estimate that has this error."""
        student = self.student(people, flipped=flips is not None)
        if (skewness := round(self._skewness(people, error, flips), 4)) > -_NOTICEABLE_SKEWNESS:
            return student
        return self._skewed.setdefault((student, skewness), replace(student, skewness=skewness))

    def for_few(self, people: int, error: float, flips: Flips | None) -> float:
        """Return the factor by which an estimated error must be smaller than a known one."""
        return self.goal.spanned(self.law(people, error, flips)) / self.goal.spanned(NORMAL)

    def for_a_share(self, people: int, error: float) -> float:
        """Return the like factor of a binomial test, for chances that differ between people.

        That test has the variance of its null value, and moves in whole reports.
        """
        goal, true, null = self.goal, self.prevalence, self.null
        if true is None or null is None or not 0 < error < math.inf:
            return 1.0
        own, error = true * (1 - true), error / abs(float(goal.contrast[0]))
        at_null = math.sqrt(max(error**2 + (null * (1 - null) - own) / people, 0.0))
        step = math.sqrt(1 + 4 * max(people * error**2 - own, 0.0)) / people
        extra = goal.quantile * (at_null - error) + step / 2
        return max(1 + extra / (goal.spanned(NORMAL) * error), 1.0)

    def binomial(self, stated: Flips, null: float, real: Flips | None = None) -> BinomialTest:
        """Return the test of a `null` prevalence, from reports sent with the `real` chances."""
        assert self.prevalence is not None
        true = float((real or stated).chance_of_one(self.prevalence))
        above = (self.prevalence >= null) == (stated.slope > 0)
        return BinomialTest(self.goal, true, float(stated.chance_of_one(null)), bool(above))

    def report_sd(self, flips: Flips) -> float:
        """Return the standard deviation of one report, on the goal's scale."""
        assert self.prevalence is not None
        ones = flips.chance_of_one(self.prevalence)
        return math.sqrt(ones * (1 - ones)) * abs(float(self.goal.contrast[0] / flips.slope))

    def _skewness(self, people: int, error: float, flips: Flips | None) -> float:
        """Return that of an estimate from yeses and noes, towards the effect.

        Noise is taken to add the same variance for everyone. Only `flips` add to the skewness.
        """
        if self._moments is None or not 0 < error < math.inf:
            return 0.0
        (squares, own), cubes = self._moments
        added = max(people * error**2 - own, 0.0) / squares
        # A two-valued report has the third moment v·(1 − 2p + (b − a)/(1 − a − b)).
        lean = (flips.false_no - flips.false_yes) / flips.slope if flips else 0.0
        third = [added if flips else 0.0, 1] @ cubes @ [lean, 1]
        return float(third / (people * error) ** 2 / error)

    @remembered()
    def _of_few(self, people: int) -> Student:
        """Assumed arms have whole people, and a table's are drawn at random from its like."""
        pool, composition = self.survey.people, self._composition
        law = composition.drawn if pool.from_table else composition.allotted
        student = law(people, by_design=bool(self.survey.sampling.columns))
        # The planned error of synthetic people is already that of the very ones who are drawn.
        return replace(student, understated=1.0) if pool.source.fresh else student

    @remembered()
    def _of_clusters(self, people: int) -> Student:
        """A larger survey has more clusters in the same strata."""
        design, (found, freedom) = self._fit.design, self._correction
        assert design.clusters is not None
        clusters, usual = int(design.clusters.max()) + 1, design.degrees_of_freedom
        multiple = people / self.survey.population.headcount
        in_all = clusters * multiple - (clusters - usual)
        freedom = min(freedom * in_all / usual, (freedom + 1) * multiple - 1)
        understated = found if found < _NOTICEABLY_SHORT else 1.0
        return Student(freedom, freedom, understated=understated) if freedom >= 1 else NO_TEST

    @cached_property
    def _correction(self) -> tuple[float, float]:
        fit = self._fit.with_contrasts(self.goal.contrast[None])
        found, freedom = (ends[-1] for ends in few_cluster_correction(fit))
        if not found >= _ONE_CLUSTER:
            raise InputError(
                f'In the pilot, "{self.goal.label}" rests on one cluster, so its variance is '
                "unknown. Use a pilot with more clusters on each side, or [data.assumed] with "
                "design.cluster_effect."
            )
        return float(found), float(freedom)

    @cached_property
    def _composition(self) -> Composition:
        return Composition.of(self._fit, self.goal.contrast)

    @cached_property
    def _moments(self) -> tuple[Array, Array] | None:
        """Means of z²·(1, v) and z³·(1, v)'(1, 1 − 2p), for influences z and v = p(1 − p)."""
        people, goal = self.survey.people.uncalibrated, self.goal
        estimated = self.survey.sampling.fit_variance != "model" and self.prevalence is None
        if not (people.answer_kind.yes_no and goal.effect and estimated):
            return None
        fit, chances = self._fit, np.clip(people.features @ self.truth, 0, 1)
        totals, ones = goal.contrast @ fit.weights, np.ones(len(chances))
        z = totals * fit.per_person * people.headcount
        variances = np.array([ones, chances * (1 - chances)]) * totals * z
        leans = np.array([ones, 1 - 2 * chances]) * math.copysign(1, goal.effect)
        return variances.sum(axis=1), variances * z @ leans.T

    @cached_property
    def _fit(self) -> Fit:
        people = self.survey.people.uncalibrated
        fit = Fit.announced(people.gls_game(), np.ones(len(people)), people.survey_design)
        assert fit is not None, "an estimate exists if everyone answers"
        return fit
