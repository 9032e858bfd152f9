"""The ways to ask: with no noise, with the least that keeps a promise, or as people choose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from noisegame._game import people_of
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.curve import Curve, Fixed, Strategic
from noisegame._plan.money import PAY
from noisegame._plan.policies import Keys, in_place_of
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.search import TWO_DIGITS, Need, people_needed, people_needed_roughly
from noisegame._plan.sensitivity import Range
from noisegame._privacy import NOISES, Noise, added_variance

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
class Design:
    """A design's curve, and the keys that make `run` or `study` play it."""

    name: str
    curve: Curve
    noise: Noise | None
    keys: Keys
    goal: float

    @cached_property
    def need(self) -> Need:
        return people_needed(self.curve, self.goal)

    def row(self) -> DesignRow:
        """Return the design's figures, but for their ranges."""
        settings, people = self.curve.recruits.settings, self.need.people
        least, median = self._added_variances()
        described = (
            {self.noise.setting_name: float(self.noise.setting(median))} if self.noise else {}
        )
        rounds = {"dynamics.max_rounds": self.curve.most_rounds} if self.curve.most_rounds else {}
        promised = self.noise is not None and settings.answer_range is not None
        return {
            "design": self.name,
            "people_needed": people,
            "invitations_needed": invitations(people, settings.design.response_rate),
            "epsilon": self._epsilon(least),
            "median_epsilon": self._epsilon(median),
            "delta": self.noise.delta(settings.privacy.delta) if self.noise and promised else None,
            "noise": self.noise.name if self.noise else None,
            "noise_sd": described.get("noise_sd"),
            "flip_chance": described.get("flip_chance"),
            "total_cost": self._total_cost(),
            "guessed": isinstance(self.curve, Strategic),
            "guess_range": None,
            "pilot_range": None,
            "basis": self.need.basis,
            "settings": self.keys | rounds,
        }

    def pilot_range(self, bootstrap: Bootstrap) -> Range:
        """Return the people needed at both ends of the 95% interval for the error."""
        curve, recruits = self.curve, self.curve.recruits
        people = self.need.people or curve.pilot
        honest = Fixed(recruits.unruled, 0.0).at(people).standard_error
        error = curve.at(people).standard_error
        noise_share = max(1 - (honest / error) ** 2, 0.0) if error else 0.0
        follows = isinstance(curve, Strategic) and not recruits.settings.recovers_costs
        factors = bootstrap.factors(noise_share, noise_follows_variance=follows)
        goals = (self.goal / math.sqrt(factor) for factor in factors)
        return [people_needed_roughly(curve, goal, TWO_DIGITS).people for goal in goals]

    def _added_variances(self) -> tuple[float, float]:
        """Return the least that anyone adds, and what the median person does."""
        curve = self.curve
        if isinstance(curve, Fixed):
            return (curve.added_variance or 0.0,) * 2
        if self.need.people is None or not isinstance(curve, Strategic):
            return math.nan, math.nan
        sample, solution = curve.play(self.need.people)
        people, given = people_of(sample.game), solution.precisions
        minimum = curve.recruits.settings.policy.refusable_min_kept * people.cap
        added = added_variance(np.maximum(given, minimum * (given > 0)), people.inherent_variance)
        return float(added.min()), people.median(added)

    def _epsilon(self, variance: float) -> float:
        recruits, chosen = self.curve.recruits, isinstance(self.curve, Strategic)
        settings, guarantee = (
            recruits.settings,
            recruits.scenario.survey.guarantee_for(recruits.baseline),
        )
        if self.noise is None or guarantee is None or (chosen and guarantee.fails_because):
            return math.inf
        if not chosen and settings.privacy.max_epsilon:
            return settings.privacy.max_epsilon
        if math.isnan(variance):
            return settings.privacy.max_epsilon or math.nan
        low, high = guarantee.questionnaire.answer_range or (0, 0)
        epsilon = float(
            self.noise.epsilon([variance], high - low, guarantee.questionnaire.delta)[0]
        )
        return min(
            epsilon, settings.privacy.max_epsilon or math.inf
        )  # but for rounding, it is less

    def _total_cost(self) -> float | None:
        settings, people = self.curve.recruits.settings, self.need.people
        if settings.budget is None or people is None:
            return None
        paid = self.name == CHOSEN_PAID
        pay = settings.policy.pay * self.curve.at(people).mean_kept if paid else 0.0
        return people * (settings.budget.per_person + pay)


def invitations(people: int | None, response_rate: float) -> int | None:
    return people and math.ceil(people / response_rate * (1 - 1e-15))


def designs_of(own: Strategic, goal: float) -> Iterator[Design]:
    """Yield the designs that the scenario has the keys for. Its own plan is the last."""
    recruits, settings = own.recruits, own.recruits.settings
    fixed = in_place_of(settings, _NOBODY_CHOOSES)
    promise, span = settings.privacy.max_epsilon, settings.answer_range
    no_promise = {} if promise is None else {"privacy.max_epsilon": None}
    yield Design(HONEST, Fixed(recruits.unruled, 0.0), None, fixed | no_promise, goal)
    if promise is not None and span is not None:
        variances = {
            noise: noise.least_variance(promise, span[1] - span[0], settings.privacy.delta)
            for noise in NOISES.values()
            if not noise.fails_because and (settings.yes_no or not noise.yes_no_only)
        }
        for noise in sorted(variances, key=variances.__getitem__):
            curve, keys = (
                Fixed(recruits.unruled, variances[noise]),
                {"contributors.noise": noise.name},
            )
            yield Design(f"fixed_{noise.name}", curve, noise, fixed | keys, goal)
    if settings.policy.pay:
        yield Design(
            CHOSEN, strategic_curve(recruits.under({PAY: 0})), settings.noise, {PAY: 0}, goal
        )
    yield Design(CHOSEN_PAID if settings.policy.pay else CHOSEN, own, settings.noise, {}, goal)
