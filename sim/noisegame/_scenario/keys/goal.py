"""The keys of [goal] and [budget]."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from noisegame._common import Array, InputError, Section
from noisegame._survey import by_coefficient


class GoalKeys(Section):
    """What matters most, and what `plan` should reach for it: a power, or a margin of error."""

    coefficient: str | None = None
    """The coefficient that the goal is about, as `run` names it. It may be left out if the
    regression has only one."""
    contrast: dict[str, float] | None = None
    """A weighted sum of coefficients, in place of `coefficient`, as in `{ a = 1, b = -1 }`."""
    effect: float | None = None
    """The smallest value of the coefficient that is worth detecting. Its sign matters only
    for the treated group of an assumed prevalence."""
    power: float = 0.8
    """The chance of detecting that effect, between `alpha` and 1."""
    margin: float | None = Field(default=None, gt=0)
    """Half the width of the confidence interval. It takes the place of `effect` and `power`."""
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The level of the test, or one minus that of the interval."""
    sides: Literal[1, 2] = 2
    """Whether the test or the interval has 1 side or 2."""

    @model_validator(mode="after")
    def _about_one_thing(self) -> Self:
        if len(self.given("coefficient", "contrast")) > 1:
            raise ValueError("coefficient and contrast both say what to estimate. Keep one of them")
        if self.contrast is not None and not any(self.contrast.values()):
            raise ValueError("a contrast needs a weight that is not 0, as in { a = 1, b = -1 }")
        return self

    @model_validator(mode="after")
    def _one_goal_that_can_be_met(self) -> Self:
        if self.margin is not None:
            if others := self.given("effect", "power"):
                raise ValueError(f"margin and {others[0]} belong to two goals. Keep one of them")
        elif self.effect == 0:
            raise ValueError(
                "an effect of zero cannot be detected by any number of people. Give the smallest "
                "effect that matters, or a margin of error"
            )
        elif not self.alpha < self.power < 1:
            raise ValueError(
                f"power must lie between alpha ({self.alpha:g}) and 1, not at {self.power:g}: a "
                "test rejects with chance alpha even with no data, and never for certain. "
                "Write 80% as 0.8"
            )
        return self

    @property
    def weights(self) -> dict[str, float]:
        """The weight on each coefficient that the goal names."""
        if self.coefficient is not None:
            return {self.coefficient: 1.0}
        return {name: weight for name, weight in (self.contrast or {}).items() if weight}

    @property
    def label(self) -> str:
        """What the goal is about, as in "a − 2·b". Empty if it names nothing."""
        terms = (
            ("−" if weight < 0 else "+")
            + (f" {abs(weight):g}·" if abs(weight) != 1 else " ")
            + name
            for name, weight in self.weights.items()
        )
        return " ".join(terms).removeprefix("+ ")

    def vector(self, names: Sequence[str]) -> Array:
        """Return the goal's weight on each of a regression's coefficients."""
        if not self.weights and len(names) > 1:
            raise InputError(
                "goal.coefficient is missing. Add it, or goal.contrast. The coefficients are: "
                f"{', '.join(names[:20])}."
            )
        key = "goal.contrast" if self.contrast else "goal.coefficient"
        return by_coefficient(self.weights or {names[0]: 1.0}, names, np.zeros(len(names)), key)


class BudgetKeys(Section):
    """What a survey costs to field, in the currency of `cost.honest_price`."""

    per_person: float = Field(ge=0, le=1e15)
    """The money that it takes to recruit one person, before any pay."""
