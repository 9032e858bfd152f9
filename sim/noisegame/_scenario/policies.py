"""What a survey's designer can do about free-riding. Each policy is one key of [policy]."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from noisegame._common import percent
from noisegame._scenario.keys.settings import Settings


class Policy(ABC):
    """A policy's key, its words, and the values at which the page and a plan try it."""

    key: str
    title: str  # of its slider on the page
    help: str
    stops: Sequence[float] = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)
    wording: str  # its label, with {} for the value
    adoptable = True  # False for an assumption about people, which nobody can decree
    compels = False  # makes people answer who would rather not
    excludes: tuple[str, ...] = ()  # the policies that cannot stand beside it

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
    excludes = ("policy.refusable_min_kept",)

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

    def levels(self, kept: float, pilot_kept: float, settings: Settings) -> Sequence[float]:
        return 0.1, 0.25


POLICIES: dict[str, Policy] = {
    policy.key: policy for policy in (Floor(), RefusableMinimum(), HonestShare())
}


def stated_policies(settings: Settings) -> dict[str, float]:
    """Return the policies in force, by their dotted keys."""
    return {f"policy.{name}": value for name, value in settings.policy if value}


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
