"""The [study] and [violations] sections."""

from typing import Literal

from pydantic import Field, field_validator

from noisegame._common import Section
from noisegame._scenario.keys.noise import Chance, DisobedienceName

MAX_REPLICATES = 10**9


class StudyKeys(Section):
    """How `study` repeats the survey."""

    replicates: int = Field(default=1000, ge=2, le=MAX_REPLICATES, strict=True)
    """How many times each cell is repeated. Raising it extends a finished study."""

    fit: tuple[Literal["gls", "ols", "best"], ...] | None = None
    """The estimators fitted to the same reports, which changes nobody's play. By default, the
    announced one."""

    hc3: bool = False
    """Also judge HC3 intervals, which estimate the variances from the residuals."""

    alpha: float = Field(default=0.05, gt=0, lt=1, strict=True)
    """Intervals have level 1 − alpha, and tests the level alpha. If left out, any `goal.alpha`."""

    play: Literal["equilibrium", "simulated"] | None = None
    """Whether people play the certified `"equilibrium"`, or each replicate is `"simulated"` in
    rounds. By default the first, unless the scenario has behaviours."""

    @field_validator("fit", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, fit: object) -> object:
        return (fit,) if isinstance(fit, str) else fit

    @field_validator("fit")
    @classmethod
    def _each_once(cls, fit: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if fit is not None and (not fit or len(set(fit)) < len(fit)):
            raise ValueError('name at least one estimator, and each once, as in ["gls", "ols"]')
        return fit


class ViolationKeys(Section):
    """Ways in which a real survey breaks the model's assumptions. By default none is broken."""

    understating_share: float = Field(default=0.0, ge=0, le=1, strict=True)
    """The share of people, chosen by the seed, who declare less noise than they add."""

    declared_fraction: float = Field(default=0.0, ge=0, le=1, strict=True)
    """How much of their added variance those people declare: 0 claims none."""

    extreme_sensitivity: float = Field(default=0.0, ge=0, le=10, strict=True)
    """People with extreme answers care more for privacy: each standard deviation between an
    answer and the mean answer multiplies that person's cost by exp(this)."""

    clip_reports: tuple[float, float] | None = None
    """The questionnaire's scale, as [lowest, highest]. Noisy answers are clipped to it."""

    disobedience: DisobedienceName | None = None
    """What people do who [ignore a yes/no design](studies.md#people-who-disobey): `"deny"`,
    `"say_no"` or `"random"`."""

    disobeying_share: Chance = 0.0
    """The share who do so: of those with the trait for `"deny"`, and otherwise of everyone."""

    direct_denial: Chance = 0.0
    """The share of those with the trait who deny it when they are asked with no noise."""

    @field_validator("clip_reports")
    @classmethod
    def _ordered(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale is not None and scale[0] >= scale[1]:
            raise ValueError("give the lowest answer first and then a higher one, as in [1, 7]")
        return scale
