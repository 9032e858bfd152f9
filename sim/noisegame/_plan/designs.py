"""The ways to ask: with no noise, with noise that is fixed, or as people choose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np

from noisegame._game import people_of
from noisegame._plan.analysis import Analysis
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.curve import Curve, Fixed, Point, Strategic, rounds_for
from noisegame._plan.money import PAY
from noisegame._plan.policies import Keys, in_place_of
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.search import (
    TWO_DIGITS,
    Need,
    people_by_usual_rule,
    people_needed,
    people_needed_roughly,
)
from noisegame._plan.sensitivity import Range
from noisegame._privacy import Flips, Noise, added_variance, flip_chance
from noisegame._survey import Reports

HONEST, AS_FIELDED, CHOSEN, CHOSEN_PAID = "honest", "as_fielded", "chosen", "chosen_paid"
_NOBODY_CHOOSES = {"policy.honest_share": 1}  # all add the least noise that they may
_FAR_BELOW = 1e-3  # people who would keep this part of a floor all stay on it


class Asked(NamedTuple):
    """What a scenario asks of a plan, beside its goal."""

    chosen_noise: bool
    fielded: Reports | None  # the table's, if their noise was assigned
    keys: Keys  # that a study needs to check any of the designs


class DesignRow(TypedDict):
    design: str
    people_needed: int | None
    invitations_needed: int | None
    epsilon: float
    median_epsilon: float
    delta: float | None
    noise: str | None
    noise_sd: float | None
    flip_chance: float | None
    total_cost: float | None
    guessed: bool
    guess_range: Range | None
    pilot_range: Range | None
    basis: str
    settings: Keys


class Blurring(NamedTuple):
    """The noise of a design. A variance is NaN if no one setting describes it."""

    noise: Noise | None = None
    median_variance: float = 0.0
    epsilon: float = math.inf
    median_epsilon: float = math.inf


@dataclass(frozen=True, eq=False)
class WayToAsk:
    """A design's curve, and the keys that make `run` or `study` play it, if any do."""

    name: str
    curve: Curve
    analysis: Analysis
    keys: Keys | None
    fixed_noise: Blurring = field(default_factory=Blurring)  # unless people choose
    flips: Flips | None = None  # if everyone has this one pair of chances

    @cached_property
    def need(self) -> Need:
        curve = self.curve
        if self._binomial and self._independent:
            return Need(self._binomial_people, curve.at(curve.pilot).basis)
        if not isinstance(curve, Strategic):
            return people_needed(curve, self._wanted)
        reported = curve.pilot, people_by_usual_rule(curve, self._wanted), curve.survey.size
        return people_needed(curve, self._wanted, reported)

    def outcome(self, point: Point) -> tuple[float | None, float]:
        """Return the power and the margin of a survey."""
        goal, error = self.analysis.goal, point.standard_error
        student = self.analysis.student(point.people, flipped=self.curve.recruits.flipped)
        power = goal.power(error, student)
        if self._binomial and self.flips and error:
            effective = (self.analysis.report_sd(self.flips) / self.curve.judged(point)) ** 2
            people = point.people if self._independent else max(int(effective), 1)
            power = float(self.analysis.binomial_power(np.array([float(people)]), self.flips)[0])
        elif self.analysis.null is not None:
            power = goal.power(self.curve.judged(point))
        return power, goal.margin(error, student)

    def row(self) -> DesignRow:
        """Return the design's figures, but for their ranges."""
        curve, people, survey = self.curve, self.need.people, self.curve.survey
        point, pilot = curve.finished_at(people or curve.pilot), curve.finished_at(curve.pilot)
        noise, variance, epsilon, median_epsilon = self._blurring()
        described = {noise.setting_name: float(noise.setting(variance))} if noise else {}
        pay = survey.play.pay * point.mean_kept if self.name == CHOSEN_PAID else 0.0
        each, rate = self.analysis.goal.per_person, survey.sampling.response_rate
        asked, size = survey.questionnaire, {"data.people": people} if people else {}
        return {
            "design": self.name,
            "people_needed": people,
            "invitations_needed": people and math.ceil(people / rate * (1 - 1e-15)),
            "epsilon": epsilon,
            "median_epsilon": median_epsilon,
            "delta": noise.delta(asked.allowed_delta) if noise and asked.answer_range else None,
            "noise": noise.name if noise else None,
            "noise_sd": described.get("noise_sd"),
            "flip_chance": described.get("flip_chance"),
            "total_cost": None if each is None or people is None else people * (each + pay),
            "guessed": isinstance(curve, Strategic),
            "guess_range": None,
            "pilot_range": None,
            "basis": self.need.basis,
            "settings": {} if self.keys is None else self.keys | rounds_for(point, pilot) | size,
        }

    def pilot_range(self, bootstrap: Bootstrap) -> Range:
        """Return the people needed at the error's lower bound. No pilot gives an upper one."""
        curve, recruits = self.curve, self.curve.recruits
        people = self.need.people or curve.pilot
        honest = Fixed(recruits.unruled, 0.0).at(people).standard_error
        error = curve.finished_at(people).standard_error
        noise_share = max(1 - (honest / error) ** 2, 0.0) if error else 0.0
        follows = isinstance(curve, Strategic) and curve.survey.people.costs.evidence is None
        factor = bootstrap.least_factor(noise_share, noise_follows_variance=follows)
        goal = self._wanted / math.sqrt(factor)
        fewest = people_needed_roughly(curve, goal, TWO_DIGITS, self.need.tried).people
        return [fewest and min(fewest, self.need.people or fewest), None]

    @property
    def _binomial(self) -> bool:
        return self.flips is not None and self.analysis.null is not None

    @property
    def _independent(self) -> bool:
        sampling = self.curve.survey.sampling
        return not (sampling.columns or sampling.effects)

    @cached_property
    def _binomial_people(self) -> int | None:
        assert self.flips is not None
        return self.analysis.binomial_people(self.flips)

    @property
    def _wanted(self) -> float:
        """The error that meets the goal. A binomial test's is that of its effective size."""
        if self._binomial and self.flips and (people := self._binomial_people):
            return self.analysis.report_sd(self.flips) / math.sqrt(people) or math.ulp(1.0)
        return self.analysis.goal.standard_error

    def _blurring(self) -> Blurring:
        curve, survey = self.curve, self.curve.survey
        if not isinstance(curve, Strategic):
            return self.fixed_noise
        asked, guarantee = survey.questionnaire, survey.guarantee_for(survey.baseline)
        holds = guarantee is not None and not guarantee.fails_because
        promise = (asked.max_epsilon if holds else None) or math.inf
        if self.need.people is None:
            return Blurring(asked.noise, math.nan, promise, promise)
        sample, solution = curve.play(self.need.people)
        people, given = people_of(sample.game), solution.precisions
        minimum = survey.play.refusable_minimum * people.cap
        added = added_variance(np.maximum(given, minimum * (given > 0)), people.inherent_variance)
        ends = [float(added.min()), people.median(added)]
        # Only rounding could take an ε past the promise.
        epsilons = np.minimum(asked.epsilons(ends), promise).tolist() if holds else []
        return Blurring(asked.noise, ends[1], *epsilons)


def designs_of(
    recruits: Recruits, analysis: Analysis, asked: Asked, own: Strategic | None
) -> Iterator[WayToAsk]:
    """Yield the designs that the survey allows for. That of its `own` chosen noise is the last."""
    play, questionnaire = recruits.survey.play, recruits.survey.questionnaire
    promise, unruled = questionnaire.max_epsilon, recruits.unruled
    no_promise: Keys = {} if promise is None else {"privacy.max_epsilon": None}
    fixed = asked.keys | in_place_of(play, _NOBODY_CHOOSES)
    if asked.fielded and own is None:  # else a study would take the assigned noise for choices
        fixed["cost.scale"] = 1
    unflipped = Flips(0.0, 0.0) if questionnaire.answer_kind.yes_no else None
    curve = Fixed(unruled.asking(questionnaire.noise, unflipped), 0.0)
    yield WayToAsk(HONEST, curve, analysis, fixed | no_promise, flips=unflipped)
    promising = [replace(questionnaire, noise=noise) for noise in questionnaire.promising_noises]
    for each in sorted(promising if promise else [], key=lambda each: each.least_variance):
        noise, variance = each.noise, each.least_variance
        flips = Flips(*[float(flip_chance(variance))] * 2) if noise.yes_no_only else None
        curve, keys = (
            Fixed(unruled.asking(noise, flips), variance),
            {"contributors.noise": noise.name},
        )
        blurring = Blurring(noise, variance, promise or math.inf, promise or math.inf)
        yield WayToAsk(f"fixed_{noise.name}", curve, analysis, fixed | keys, blurring, flips)
    if asked.fielded and asked.fielded.added_variances.any():  # or else it is the honest design
        yield _as_fielded(unruled, analysis, asked.fielded, fixed | no_promise)
    if own is None:
        return
    if play.pay:
        unpaid = strategic_curve(recruits.under({PAY: 0}))
        yield WayToAsk(CHOSEN, unpaid, analysis, asked.keys | {PAY: 0})
    yield WayToAsk(CHOSEN_PAID if play.pay else CHOSEN, own, analysis, asked.keys)


def _as_fielded(recruits: Recruits, analysis: Analysis, reports: Reports, fixed: Keys) -> WayToAsk:
    people, flips = recruits.survey.baseline, None
    heard, inherent = ~reports.refused, people.inherent_variance
    one_setting = not np.ptp(reports.added_variances[heard])
    if reports.flips is not None:
        a, b = (np.asarray(c)[heard] for c in (reports.flips.false_yes, reports.flips.false_no))
        flips = None if np.ptp(a) or np.ptp(b) else Flips(float(a[0]), float(b[0]))
        one_setting = flips is not None and math.isclose(a[0], b[0])
    # Sizes count completed answers, so a refusal stands for a report with the mean noise.
    mean = float(np.average(reports.added_variances, weights=heard * people.row_counts))
    added = np.where(heard, reports.added_variances, mean)
    curve = Fixed(recruits.asking(reports.noise, flips), added, ols=reports.estimator == "ols")
    epsilons = []
    if reports.epsilons is not None:
        epsilons = [float(end(reports.epsilons[heard])) for end in (np.max, np.median)]
    keys = None
    if one_setting:  # a floor that nobody would pass holds everyone at this noise
        kept = inherent / (inherent + mean)
        keys = {key: value for key, value in fixed.items() if key != "cost.scale"}
        keys |= {"contributors.noise": reports.noise.name, "policy.honest_share": 0}
        keys |= {"policy.min_kept": kept, "cost.mean_kept": _FAR_BELOW * kept, "cost.at_people": 2}
    blurring = Blurring(reports.noise, mean if one_setting else math.nan, *epsilons)
    return WayToAsk(AS_FIELDED, curve, analysis, keys, blurring, flips)
