"""The ways to ask: with no noise, with the least that keeps a promise, or as people choose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

import numpy as np

from noisegame._game import people_of
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.curve import Curve, Fixed, Strategic, rounds_for
from noisegame._plan.goal import Goal
from noisegame._plan.money import PAY
from noisegame._plan.policies import Keys, in_place_of
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.search import (
    TWO_DIGITS,
    Need,
    people_by_usual_rule,
    people_needed,
    people_needed_roughly,
)
from noisegame._plan.sensitivity import Range
from noisegame._privacy import added_variance
from noisegame._survey import Questionnaire

HONEST, CHOSEN, CHOSEN_PAID = "honest", "chosen", "chosen_paid"
_NOBODY_CHOOSES = {"policy.honest_share": 1}  # all add the least noise that they may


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


@dataclass(frozen=True, eq=False)
class WayToAsk:
    """A design's curve, and the keys that make `run` or `study` play it."""

    name: str
    curve: Curve
    questionnaire: Questionnaire | None  # None if no noise is added
    keys: Keys
    goal: Goal

    @cached_property
    def need(self) -> Need:
        curve, goal = self.curve, self.goal.standard_error
        reported = curve.pilot, people_by_usual_rule(curve, goal), curve.survey.size
        return people_needed(curve, goal, reported if self.name in (CHOSEN, CHOSEN_PAID) else ())

    def row(self) -> DesignRow:
        """Return the design's figures, but for their ranges."""
        curve, asked, people = self.curve, self.questionnaire, self.need.people
        point, pilot = curve.finished_at(people or curve.pilot), curve.finished_at(curve.pilot)
        (_, median), (epsilon, median_epsilon) = self._noise()
        described = {asked.noise.setting_name: float(asked.noise.setting(median))} if asked else {}
        pay = curve.survey.play.pay * point.mean_kept if self.name == CHOSEN_PAID else 0.0
        each, rate = self.goal.per_person, curve.survey.sampling.response_rate
        return {
            "design": self.name,
            "people_needed": people,
            "invitations_needed": people and math.ceil(people / rate * (1 - 1e-15)),
            "epsilon": epsilon,
            "median_epsilon": median_epsilon,
            "delta": asked.delta if asked and asked.answer_range else None,
            "noise": asked.noise.name if asked else None,
            "noise_sd": described.get("noise_sd"),
            "flip_chance": described.get("flip_chance"),
            "total_cost": None if each is None or people is None else people * (each + pay),
            "guessed": isinstance(curve, Strategic),
            "guess_range": None,
            "pilot_range": None,
            "basis": self.need.basis,
            "settings": self.keys | rounds_for(point, pilot),
        }

    def pilot_range(self, bootstrap: Bootstrap) -> Range:
        """Return the people needed at both ends of the 95% interval for the error."""
        curve, recruits = self.curve, self.curve.recruits
        people = self.need.people or curve.pilot
        honest = Fixed(recruits.unruled, 0.0).at(people).standard_error
        error = curve.finished_at(people).standard_error
        noise_share = max(1 - (honest / error) ** 2, 0.0) if error else 0.0
        follows = isinstance(curve, Strategic) and curve.survey.people.costs.evidence is None
        factors = bootstrap.factors(noise_share, noise_follows_variance=follows)
        goals = (self.goal.standard_error / math.sqrt(factor) for factor in factors)
        return [
            people_needed_roughly(curve, goal, TWO_DIGITS, self.need.tried).people for goal in goals
        ]

    def _noise(self) -> tuple[list[float], list[float]]:
        """Return the least variance that anyone adds and the median person's, and the ε of each."""
        curve, asked, survey = self.curve, self.questionnaire, self.curve.survey
        if asked is None:
            return [0.0] * 2, [math.inf] * 2
        promise = asked.max_epsilon or math.inf
        if not isinstance(curve, Strategic):
            return [asked.least_variance] * 2, [promise] * 2
        guarantee = survey.guarantee_for(survey.baseline)
        holds = guarantee is not None and not guarantee.fails_because
        if self.need.people is None:
            return [math.nan] * 2, [promise if holds else math.inf] * 2
        sample, solution = curve.play(self.need.people)
        people, given = people_of(sample.game), solution.precisions
        minimum = survey.play.refusable_minimum * people.cap
        added = added_variance(np.maximum(given, minimum * (given > 0)), people.inherent_variance)
        ends = [float(added.min()), people.median(added)]
        # Only rounding could take an ε past the promise.
        return ends, np.minimum(asked.epsilons(ends), promise).tolist() if holds else [math.inf] * 2


def designs_of(own: Strategic, goal: Goal) -> Iterator[WayToAsk]:
    """Yield the designs that the survey allows for. Its own plan is the last."""
    unruled, play, asked = own.recruits.unruled, own.survey.play, own.survey.questionnaire
    fixed = in_place_of(play, _NOBODY_CHOOSES)
    no_promise = {} if asked.max_epsilon is None else {"privacy.max_epsilon": None}
    yield WayToAsk(HONEST, Fixed(unruled, 0.0), None, fixed | no_promise, goal)
    promising = [replace(asked, noise=noise) for noise in asked.promising_noises if no_promise]
    for each in sorted(promising, key=lambda each: each.least_variance):
        name, curve = each.noise.name, Fixed(unruled, each.least_variance)
        yield WayToAsk(f"fixed_{name}", curve, each, fixed | {"contributors.noise": name}, goal)
    if play.pay:
        yield WayToAsk(CHOSEN, strategic_curve(own.recruits.under({PAY: 0})), asked, {PAY: 0}, goal)
    yield WayToAsk(CHOSEN_PAID if play.pay else CHOSEN, own, asked, {}, goal)
