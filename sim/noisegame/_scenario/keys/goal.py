"""The keys of [goal]."""

from typing import Self

from pydantic import Field, model_validator

from noisegame._common import Section


class GoalKeys(Section):
    """What `plan` should reach: a power for an effect, or a margin of error."""

    coefficient: str
    """The coefficient that the goal is about, as `run` names it."""
    effect: float | None = None
    """The smallest value of the coefficient that is worth detecting. Its sign does not matter."""
    power: float = 0.8
    """The chance of detecting that effect in a two-sided test, between `alpha` and 1."""
    margin: float | None = Field(default=None, gt=0)
    """Half the width of the confidence interval. It takes the place of `effect` and `power`."""
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The level of the test, or one minus that of the interval."""

    @model_validator(mode="after")
    def _one_goal_that_can_be_met(self) -> Self:
        if self.margin is not None:
            if others := self.given("effect", "power"):
                raise ValueError(f"margin and {others[0]} belong to two goals. Keep one of them")
        elif self.effect is None:
            raise ValueError(
                "there is nothing to reach. Add effect (the smallest worth detecting) or margin "
                "(half the width of the confidence interval)"
            )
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
