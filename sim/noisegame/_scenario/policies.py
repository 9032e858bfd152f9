"""What a survey's designer can do about free-riding. Each policy is one key of [policy]."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from noisegame._common import Array, percent, stream
from noisegame._game import Game
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import apportioned
from noisegame._scenario.privacy import ceiling_of
from noisegame._scenario.survey import Survey


class Policy(ABC):
    """A policy's key, its words, and the values at which the page and a plan try it."""

    key: str
    title: str  # of its slider on the page
    help: str
    stops: Sequence[float] = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)
    wording: str  # its label, with {} for the value
    adoptable = True  # False for an assumption about people, which nobody can decree
    compels = False  # makes people answer who would rather not
    voluntary: str | None = None  # the policy that it becomes if people may leave
    excludes: tuple[str, ...] = ()  # the policies that cannot stand beside it

    @abstractmethod
    def apply(self, value: float, survey: Survey, seed: int) -> Survey:
        """Return the survey with its people under this policy."""

    @abstractmethod
    def levels(self, kept: float, pilot_kept: float, settings: Settings) -> Sequence[float]:
        """Return the values worth a row in a plan.

        With no policy, people keep `kept` at the size needed and `pilot_kept` at the pilot's.
        """

    def available(self, settings: Settings) -> bool:
        """Say whether the scenario has the other keys that this policy needs."""
        return True

    def text(self, value: float) -> str:
        return percent(value, 10)

    def label(self, value: float) -> str:
        return self.wording.format(self.text(value))


class Floor(Policy):
    key, title = "policy.min_kept", "Floor"
    help = "The least precision that anyone may keep."
    wording = "compulsory floor of {}"
    compels = True
    voluntary = "policy.refusable_min_kept"
    excludes = ("policy.refusable_min_kept",)

    def apply(self, value: float, survey: Survey, seed: int) -> Survey:
        return survey.changed(min_kept=value)

    def levels(self, kept: float, pilot_kept: float, settings: Settings) -> Sequence[float]:
        # A floor near what the pilot kept makes the usual rule true; a lower one may still bind.
        lowest = max(1.25 * kept, pilot_kept / 3)
        binding = [floor for floor in (0.01, 0.05, 0.1, 0.25, 0.5) if floor > lowest]
        return [*binding, 0.75, 0.9][:2]


class RefusableMinimum(Policy):
    key, title = "policy.refusable_min_kept", "Refusable minimum"
    help = "People keep at least this much, or opt out."
    wording = "refusable minimum of {}"
    excludes = ("policy.min_kept",)

    def apply(self, value: float, survey: Survey, seed: int) -> Survey:
        return survey  # it is no bound on anyone: a simulation plays it

    def levels(self, kept: float, pilot_kept: float, settings: Settings) -> Sequence[float]:
        if settings.analyst.estimator == "ols":  # nobody can leave, so it would be a floor
            return ()
        # Identical people with quadratic costs gain up to twice what they keep, and then all at
        # once begin to leave. People who differ can bear more.
        minima = min(1.5 * kept, (1 + 2 * kept) / 3), min(4 * kept, (2 + kept) / 3)
        return [_rounded(minimum) for minimum in minima]


class HonestShare(Policy):
    key, title = "policy.honest_share", "Honest people"
    help = "The share who add no noise, whatever it costs."
    wording = "{} not strategic"
    adoptable = False
    compels = True

    def apply(self, value: float, survey: Survey, seed: int) -> Survey:
        if survey.honest_rows is None and not survey.one_each:
            survey = split_by_honesty(survey, value)
        if (honest := survey.honest_rows) is None:
            # Whole copies of the table are honest first, so that no kind of person is favoured.
            length = survey.copy_length
            copies, remainder = divmod(round(value * survey.people), length)
            honest = np.arange(survey.people) < copies * length
            next_copy = honest[copies * length :][:length]
            # A larger share keeps the honest people of a smaller one.
            next_copy[stream(seed, "honest people").permutation(len(next_copy))[:remainder]] = True
        people = survey.contributors
        return survey.changed(min_kept=np.where(honest, people.max_kept, people.min_kept))

    def levels(self, kept: float, pilot_kept: float, settings: Settings) -> Sequence[float]:
        return 0.1, 0.25


class Pay(Policy):
    key, title = "policy.pay", "Pay"
    help = "Money for an honest answer, paid pro rata."
    stops = (0, 0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40, 60, 100)
    wording = "pay of {}"

    def apply(self, value: float, survey: Survey, seed: int) -> Survey:
        assert survey.money_value is not None, "the settings refuse pay with no honest price"
        return survey.changed(pay=value * survey.money_value)

    def levels(self, kept: float, pilot_kept: float, settings: Settings) -> Sequence[float]:
        price = settings.cost.honest_price
        return () if price is None else (_rounded(price / 4), _rounded(price))

    def available(self, settings: Settings) -> bool:
        return settings.cost.honest_price is not None

    def text(self, value: float) -> str:
        return f"{value:,.10g}"


POLICIES: dict[str, Policy] = {
    policy.key: policy for policy in (Floor(), RefusableMinimum(), HonestShare(), Pay())
}


def stated_policies(settings: Settings) -> dict[str, float]:
    """Return the policies in force, by their dotted keys."""
    return {f"policy.{name}": value for name, value in settings.policy if value}


def under_policies(survey: Survey, settings: Settings, *, in_proportion: bool = False) -> Survey:
    """Return the survey under the promised ceiling and every policy in force.

    With `in_proportion`, the same share of every row is honest, and the seed picks nobody.
    """
    if in_proportion and (share := settings.policy.honest_share):
        survey = split_by_honesty(survey, share)
    if (ceiling := ceiling_of(settings, survey.inherent_variance)) < 1:
        survey = survey.changed(max_kept=ceiling)
    for key, value in stated_policies(settings).items():
        survey = POLICIES[key].apply(value, survey, settings.seed)
    return survey


def split_by_honesty(survey: Survey, share: float, *, whole: bool = False) -> Survey:
    """Return a survey with counts in two parts: its strategic people, then its honest ones."""
    counts = np.broadcast_to(survey.counts, survey.people)
    honest = apportioned(share * counts) if whole else share * counts
    parts = np.concatenate([counts - honest, honest])
    rows = np.flatnonzero(parts > 0)
    split = survey.take(rows % survey.people).changed(counts=parts[rows])
    return replace(split, honest_rows=rows >= survey.people)


def policy_label(keys: Mapping[str, Any]) -> str:
    """Return some policies in words, with "analyst.estimator" if that is among the keys."""
    parts = [policy.label(keys[key]) for key, policy in POLICIES.items() if keys.get(key)]
    if estimator := keys.get("analyst.estimator"):
        parts.append("best estimator" if estimator == "best" else estimator.upper())
    label = ", ".join(parts) or "no policy"
    return label[0].upper() + label[1:]


def play_refusable(game: Game, settings: Settings, max_rounds: int) -> tuple[Array, str]:
    """Return the precisions and the outcome of play in turn, from the honest start."""
    from noisegame._simulation import settle  # numba is slow to import

    return settle(
        game,
        refusable_min_kept=settings.policy.refusable_min_kept,
        rng=settings.seed,
        order="fixed" if settings.dynamics.order == "fixed" else "shuffled",
        max_rounds=max_rounds,
    )


def _rounded(value: float) -> float:
    """Return the nearest number that someone would announce."""
    decade = math.floor(math.log10(value))
    nearby = (float(f"{digits}e{decade}") for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10))
    return min(nearby, key=lambda level: abs(level - value))
