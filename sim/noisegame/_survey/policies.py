"""What a survey's designer can do about free-riding. Each policy is one key of [policy]."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from noisegame._common import percent, stream
from noisegame._survey.population import apportioned
from noisegame._survey.respondents import Respondents


class Situation(NamedTuple):
    """What a plan knows when it picks the levels of a policy to try."""

    kept: float  # with no policy, at the size needed
    pilot_kept: float
    estimator: str
    honest_price: float | None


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
    is_minimum = False  # of the share kept, which a promise's ceiling must leave room for
    needs_price = False  # that of an honest answer, to say what money is worth
    solvable = True  # False if it is a rule of play, and no change to the solver's game

    def apply(self, value: float, people: Respondents, seed: int) -> Respondents:
        """Return the people under this policy."""
        assert not self.solvable, "a policy that the solver sees must change the people"
        return people

    @abstractmethod
    def levels(self, situation: Situation) -> Sequence[float]:
        """Return the values worth a row in a plan."""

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
    is_minimum = True

    def apply(self, value: float, people: Respondents, seed: int) -> Respondents:
        return people.changed(min_kept=value)

    def levels(self, situation: Situation) -> Sequence[float]:
        # A floor near what the pilot kept makes the usual rule true; a lower one may still bind.
        lowest = max(1.25 * situation.kept, situation.pilot_kept / 3)
        binding = [floor for floor in (0.01, 0.05, 0.1, 0.25, 0.5) if floor > lowest]
        return [*binding, 0.75, 0.9][:2]


class RefusableMinimum(Policy):
    key, title = "policy.refusable_min_kept", "Refusable minimum"
    help = "People keep at least this much, or opt out."
    wording = "refusable minimum of {}"
    excludes = ("policy.min_kept",)
    is_minimum, solvable = True, False

    def levels(self, situation: Situation) -> Sequence[float]:
        if situation.estimator == "ols":  # nobody can leave, so it would be a floor
            return ()
        # Identical people with quadratic costs gain up to twice what they keep, and then all at
        # once begin to leave. People who differ can bear more.
        kept = situation.kept
        minima = min(1.5 * kept, (1 + 2 * kept) / 3), min(4 * kept, (2 + kept) / 3)
        return [_rounded(minimum) for minimum in minima]


class HonestShare(Policy):
    key, title = "policy.honest_share", "Honest people"
    help = "The share who add no noise, whatever it costs."
    wording = "{} not strategic"
    adoptable = False
    compels = True

    def apply(self, value: float, people: Respondents, seed: int) -> Respondents:
        if people.honest_rows is None and not people.one_each:
            people = split_by_honesty(people, value)
        if (honest := people.honest_rows) is None:
            # Whole copies of the table are honest first, so that no kind of person is favoured.
            length = people.copy_length
            copies, remainder = divmod(round(value * len(people)), length)
            honest = np.arange(len(people)) < copies * length
            next_copy = honest[copies * length :][:length]
            # A larger share keeps the honest people of a smaller one.
            next_copy[stream(seed, "honest people").permutation(len(next_copy))[:remainder]] = True
        own = people.contributors
        return people.changed(min_kept=np.where(honest, own.max_kept, own.min_kept))

    def levels(self, situation: Situation) -> Sequence[float]:
        return 0.1, 0.25


class Pay(Policy):
    key, title = "policy.pay", "Pay"
    help = "Money for an honest answer, paid pro rata."
    stops = (0, 0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40, 60, 100)
    wording = "pay of {}"
    needs_price = True

    def apply(self, value: float, people: Respondents, seed: int) -> Respondents:
        assert people.money_value is not None, "the keys refuse pay with no honest price"
        return people.changed(pay=value * people.money_value)

    def levels(self, situation: Situation) -> Sequence[float]:
        price = situation.honest_price
        return () if price is None else (_rounded(price / 4), _rounded(price))

    def text(self, value: float) -> str:
        return f"{value:,.10g}"


POLICIES: dict[str, Policy] = {
    policy.key: policy for policy in (Floor(), RefusableMinimum(), HonestShare(), Pay())
}


def split_by_honesty(people: Respondents, share: float, *, whole: bool = False) -> Respondents:
    """Return rows with counts in two parts: their strategic people, then their honest ones."""
    counts = people.row_counts
    honest = apportioned(share * counts) if whole else share * counts
    parts = np.concatenate([counts - honest, honest])
    rows = np.flatnonzero(parts > 0)
    halves = people.take(rows % len(people)).changed(counts=parts[rows])
    return replace(halves, honest_rows=rows >= len(people))


def policy_label(keys: Mapping[str, Any]) -> str:
    """Return some policies in words, with "analyst.estimator" if that is among the keys."""
    parts = [policy.label(keys[key]) for key, policy in POLICIES.items() if keys.get(key)]
    if estimator := keys.get("analyst.estimator"):
        parts.append("best estimator" if estimator == "best" else estimator.upper())
    label = ", ".join(parts) or "no policy"
    return label[0].upper() + label[1:]


def _rounded(value: float) -> float:
    """Return the nearest number that someone would announce."""
    decade = math.floor(math.log10(value))
    nearby = (float(f"{digits}e{decade}") for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10))
    return min(nearby, key=lambda level: abs(level - value))
