"""One way to ask: the people that it needs, and what it delivers."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np

from noisegame._game import people_of
from noisegame._plan.analysis import Analysis
from noisegame._plan.bias import Accuracy, accuracy
from noisegame._plan.binomial import BinomialTest
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.curve import MOST_PEOPLE, Curve, Fixed, Point, Strategic, rounds_for
from noisegame._plan.policies import Keys
from noisegame._plan.search import (
    TWO_DIGITS,
    Need,
    people_by_usual_rule,
    people_needed,
    people_needed_roughly,
)
from noisegame._plan.sensitivity import Range
from noisegame._privacy import RESPONSE_DESIGNS, Flips, Noise, added_variance
from noisegame._survey import FixedNoise

HONEST, AS_FIELDED, CHOSEN, CHOSEN_PAID = "honest", "as_fielded", "chosen", "chosen_paid"
QUESTIONNAIRE = "questionnaire"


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
    questionnaire: Keys | None
    bias: float
    coverage: float
    power: float | None
    margin: float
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
    level: FixedNoise | None = None  # if a questionnaire can give it


class Delivery(TypedDict):
    bias: float
    coverage: float
    power: float | None
    margin: float


def level_keys(level: FixedNoise) -> Keys:
    """Return the keys of [questionnaire] that give this noise."""
    name = level.design.name if level.design else None
    return ({"design": name} if name in RESPONSE_DESIGNS else {}) | {**level.stated}


@dataclass(frozen=True, eq=False)
class WayToAsk:
    """A design's curve, and the keys that make `run` or `study` play it, if any do."""

    name: str
    curve: Curve
    analysis: Analysis
    keys: Keys | None
    fixed_noise: Blurring = field(default_factory=Blurring)  # unless people choose
    flips: Flips | None = None  # if everyone has this one pair of chances
    row_flips: Flips | None = None  # or else those of the table's rows

    @cached_property
    def need(self) -> Need:
        curve = self.curve
        if self._test and self._independent:
            return Need(self._binomial_people, curve.at(curve.pilot).basis)
        if not isinstance(curve, Strategic):
            return people_needed(curve, self._wanted)
        reported = curve.pilot, people_by_usual_rule(curve, self._wanted), curve.survey.size
        return people_needed(curve, self._wanted, reported)

    def outcome(self, point: Point) -> tuple[float | None, float]:
        """Return the power and the margin of a survey in which everyone obeys."""
        delivery = self._delivery(Accuracy(point.people, 0.0, point.standard_error), self.flips)
        return delivery["power"], delivery["margin"]

    def accuracy(self, people: int) -> Accuracy:
        return accuracy(self.curve, self.analysis, self.flips or self.row_flips, people)

    @property
    def steady_from(self) -> int | None:
        """The size from which an exact test's power never again dips under the goal's."""
        people = self.need.people
        return (
            self._test.steady_from(people) if self._test and self._independent and people else None
        )

    def _delivery(self, found: Accuracy, real: Flips | None) -> Delivery:
        """Judge an estimate by the test and interval of `fit`. `real` are the true `flips`."""
        analysis, goal, curve = self.analysis, self.analysis.goal, self.curve
        (people, bias, error), null = found, analysis.null
        student = analysis.law(people, error, curve.recruits.stated_flips)
        power, coverage = goal.power(error, student, bias), goal.coverage(bias, error, student)
        obeyed = curve.judged(curve.finished_at(people))
        if self.flips and analysis.prevalence is not None and 0 < obeyed < math.inf:
            effective = min((analysis.report_sd(self.flips) / obeyed) ** 2, MOST_PEOPLE)
            size = np.array([float(people if self._independent else max(int(effective), 1))])
            covering = analysis.binomial(self.flips, analysis.prevalence, real)
            if self._test and null is not None:
                covering = replace(covering, rejects_above=self._test.rejects_above)
                power = float(analysis.binomial(self.flips, null, real).power(size)[0])
            coverage = 1 - float(covering.power(size)[0])
        elif null is not None:
            power = goal.power(curve.judged(Point(people, error)), bias=bias)
        margin = goal.margin(error, student)
        return {"bias": bias, "coverage": coverage, "power": power, "margin": margin}

    def row(self) -> DesignRow:
        """Return the design's figures, but for their ranges."""
        curve, people, survey = self.curve, self.need.people, self.curve.survey
        point, pilot = curve.finished_at(people or curve.pilot), curve.finished_at(curve.pilot)
        noise, variance, epsilon, median_epsilon, level = self._blurring()
        described = {noise.setting_name: float(noise.setting(variance))} if noise else {}
        if flips := self.flips if level else None:  # one chance does not describe every design
            alike = flips.false_yes == flips.false_no < 0.5
            described = {"flip_chance": float(flips.false_yes)} if alike else {}
        real = self.flips and survey.play.violations.reporting(self.flips).true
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
            "questionnaire": level_keys(level) if level else None,
            **self._delivery(self.accuracy(survey.size or people or curve.pilot), real),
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

    @cached_property
    def _test(self) -> BinomialTest | None:
        """The exact test, if the goal is one of a prevalence and everyone has the same chances."""
        null = self.analysis.null
        return (
            None if self.flips is None or null is None else self.analysis.binomial(self.flips, null)
        )

    @property
    def _independent(self) -> bool:
        sampling = self.curve.survey.sampling
        return not (sampling.columns or sampling.effects)

    @cached_property
    def _binomial_people(self) -> int | None:
        return self._test.fewest_people() if self._test else None

    @property
    def _wanted(self) -> float:
        """The error that meets the goal. A binomial test's is that of its effective size."""
        if self.flips and (people := self._binomial_people):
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
        largest, median = epsilons or (math.inf, math.inf)
        return Blurring(asked.noise, ends[1], largest, median)
