"""The test or interval that `fit` will give, and what it costs beside the normal approximation."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc, ndtri

from noisegame._common import Array, InputError
from noisegame._inference import Fit, few_cluster_correction
from noisegame._plan.goal import NORMAL, Goal, Student
from noisegame._privacy import Flips
from noisegame._survey import Survey

# Past both of these, Student's t and HC3 take about a point of power at most.
_SMALL_SAMPLE, _NOTICEABLE_LEVERAGE = 300, 0.02
_NOTICEABLY_SHORT, _ONE_CLUSTER = 0.9, 0.25  # shares of the true variance that a pilot finds
_SIZES_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Analysis:
    """How the goal's estimate is judged in a survey of any size."""

    survey: Survey
    goal: Goal

    @cached_property
    def prevalence(self) -> float | None:
        """The truth, if the survey is of one group's yeses and noes."""
        people = self.survey.people.uncalibrated
        one_group = people.features.shape[1] == 1 and np.all(people.features == 1)
        if not (people.answer_kind.yes_no and one_group):
            return None
        return float(np.clip(people.beta[0], 0, 1))

    @property
    def null(self) -> float | None:
        """The value that a one-group test of a prevalence is against."""
        if self.prevalence is None or self.goal.effect is None:
            return None
        return round(self.prevalence - self.goal.effect / float(self.goal.contrast[0]), 15)

    @property
    def clustered(self) -> bool:
        return "clusters" in self.survey.sampling.columns

    def student(self, people: int, *, flipped: bool) -> Student:
        """Return the law of the test statistic. Answers that are `flipped` stay yeses and noes."""
        if self.survey.sampling.fit_variance == "model":  # which takes the variance as known
            return NORMAL
        if self.clustered:
            return self._of_clusters(people)
        leverage, evenness = self._influence
        small = people < _SMALL_SAMPLE or leverage / people > _NOTICEABLE_LEVERAGE
        if not small or (flipped and self.prevalence is not None):
            return NORMAL
        freedom = people - len(self.goal.contrast)
        if people <= leverage:
            return Student(0, 0)
        # HC3 divides each squared residual by (1 − h)², where 1 − h would make it unbiased.
        return Student(freedom, freedom * evenness, (1 - leverage / people) ** -0.5)

    def for_few(self, people: int, *, flipped: bool) -> float:
        """Return the factor by which an estimated error must be smaller than a known one."""
        return self.goal.spanned(self.student(people, flipped=flipped)) / self.goal.spanned(NORMAL)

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

    def binomial_people(self, flips: Flips) -> int | None:
        """Return the fewest independent reports whose exact interval has the goal's power."""
        true, null = self._shares_of_yes(flips)
        spread = self.goal.quantile * math.sqrt(null * (1 - null))
        spread += max(float(ndtri(self.goal.wanted_power)), 0) * math.sqrt(true * (1 - true))
        gap = abs(true - null)
        if not gap or (most := 2 * (spread / gap) ** 2 + 20 / gap) > 1e15:
            return None
        fewest = 1.0
        while True:  # The power rises in a sawtooth, so sizes are scanned and not bisected.
            sizes = np.unique(np.linspace(fewest, math.ceil(most), _SIZES_AT_ONCE).round())
            if not (enough := self.binomial_power(sizes, flips) >= self.goal.wanted_power).any():
                fewest, most = sizes[-1], 2 * most
            elif (first := int(enough.argmax())) and sizes[first] - sizes[first - 1] > 1:
                fewest, most = sizes[max(first - _SIZES_AT_ONCE // 8, 0)], sizes[first]
            else:
                return int(sizes[first])

    def binomial_power(self, people: Array, flips: Flips) -> Array:
        """Return the chance that Clopper and Pearson's interval leaves out the null value."""
        true, null = self._shares_of_yes(flips)
        if true < null:
            true, null = 1 - true, 1 - null
        tail = self.goal.alpha / self.goal.sides
        power = _at_least(_fewest_to_reject(people, null, tail), people, true)
        if self.goal.sides == 2:
            power += _at_least(_fewest_to_reject(people, 1 - null, tail), people, 1 - true)
        return power

    def report_sd(self, flips: Flips) -> float:
        """Return the standard deviation of one report, on the goal's scale."""
        true, _ = self._shares_of_yes(flips)
        scale = self.goal.contrast[0] / (1 - flips.false_yes - flips.false_no)
        return math.sqrt(true * (1 - true)) * abs(float(scale))

    def _shares_of_yes(self, flips: Flips) -> tuple[float, float]:
        """Return the chance that a report says yes, in truth and at the null value."""
        assert self.prevalence is not None and self.null is not None
        a, b = float(flips.false_yes), float(flips.false_no)
        return a + (1 - a - b) * self.prevalence, a + (1 - a - b) * self.null

    def _of_clusters(self, people: int) -> Student:
        """A larger survey has more clusters in the same strata."""
        design, (found, freedom) = self._fit.design, self._correction
        assert design.clusters is not None
        clusters, usual = int(design.clusters.max()) + 1, design.degrees_of_freedom
        multiple = people / self.survey.population.headcount
        in_all = clusters * multiple - (clusters - usual)
        freedom = min(freedom * in_all / usual, (freedom + 1) * multiple - 1)
        return Student(freedom, freedom, understated=found if found < _NOTICEABLY_SHORT else 1.0)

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
    def _influence(self) -> tuple[float, float]:
        """Of those who inform the goal: their leverage times the size, and how evenly they do."""
        fit = self._fit
        counts = np.broadcast_to(fit.counts, len(fit.features))
        each = np.divide(fit.weights, counts, out=np.zeros_like(fit.weights), where=counts > 0)
        squares = (self.goal.contrast @ each) ** 2
        shares = counts * squares / (counts @ squares)
        leverage = shares @ np.einsum("ij,ji->i", fit.features, each) * counts.sum()
        return float(leverage), float(counts @ squares / (shares @ squares) / counts.sum())

    @cached_property
    def _fit(self) -> Fit:
        people = self.survey.people.uncalibrated
        fit = Fit.announced(people.gls_game(), np.ones(len(people)), people.survey_design)
        assert fit is not None, "an estimate exists if everyone answers"
        return fit


def _at_least(yeses: Array, people: Array, chance: float) -> Array:
    """Return the binomial chance of so many yeses or more, for at least one."""
    return np.where(yeses > people, 0.0, betainc(yeses, np.maximum(people - yeses + 1, 1), chance))


def _fewest_to_reject(people: Array, null: float, tail: float) -> Array:
    """Return the fewest yeses that put the interval above `null`, which may be more than all."""
    reach = 10 * np.sqrt(people * null * (1 - null)) + 50
    low = np.maximum(np.floor(people * null - reach), 0)
    high = np.minimum(np.ceil(people * null + reach), people + 1)
    while (high - low > 1).any():
        middle = np.ceil((low + high) / 2)
        rejects = _at_least(middle, people, null) <= tail
        low, high = np.where(rejects, low, middle), np.where(rejects, middle, high)
    return high
