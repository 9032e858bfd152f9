"""The keys of [goal]."""

from pydantic import Field

from noisegame._scenario.keys.section import Section


class GoalKeys(Section):
    """What `plan` should reach: a power for an effect, or a margin of error."""

    coefficient: str
    """The coefficient that the goal is about, as `run` names it."""
    effect: float | None = None
    """The smallest effect worth detecting."""
    power: float = Field(0.8, gt=0, lt=1)
    """The chance of detecting that effect in a two-sided test."""
    margin: float | None = Field(None, gt=0)
    """Half the width of the confidence interval. It takes the place of `effect` and `power`."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The level of the test, or one minus that of the interval."""
