"""The keys that describe how an answer is blurred, and [reports], which has them for a table."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from noisegame._common import Section, written_number
from noisegame._privacy import DISOBEDIENCE, RESPONSE_DESIGNS, UNNAMED_DESIGNS, ResponseDesign
from noisegame._scenario.keys.data import Column, NotNegative


def _as_number(value: object) -> object:
    """Read "1/6", "25%" and "0.25" as numbers, and leave any other text to name a column."""
    if isinstance(value, str) and (number := written_number(value)) is not None:
        value = number
    if isinstance(value, int | float) and value > 1:
        raise ValueError(f'a chance is at most 1, not {value:g}. Write 25% as 0.25 or "25%"')
    return value


Chance = Annotated[NotNegative, BeforeValidator(_as_number)]
ChanceOrColumn = Annotated[NotNegative | Column, BeforeValidator(_as_number)]
DisobedienceName = Literal["deny", "say_no", "random"]


class NoiseKeys(Section):
    """How an answer is blurred: by noise that is added, or by one design of randomised response."""

    noise_sd: NotNegative | Column | None = None
    """The standard deviation of the noise that is added to a number."""
    flip_chance: ChanceOrColumn | None = None
    """The chance, below ½, with which a yes/no answer is flipped."""
    false_yes: ChanceOrColumn | None = None
    """The chance that a no is sent as a yes, where that differs from `false_no`."""
    false_no: ChanceOrColumn | None = None
    """The chance that a yes is sent as a no. The two add up to less than 1."""
    design: Literal["warner", "crosswise", "triangular", "unrelated", "forced"] | None = None
    """A [named design](fitting.md#named-designs), with the literature's own codes."""
    p: ChanceOrColumn | None = None
    """The design's chance that the sensitive statement is shown (`"warner"`, `"unrelated"`), or
    that the harmless one is true (`"crosswise"`, `"triangular"`)."""
    p_yes: ChanceOrColumn | None = None
    """The chance of a forced yes (`"forced"`), or of a yes to the other question
    (`"unrelated"`)."""
    p_no: ChanceOrColumn | None = None
    """The chance of a forced no (`"forced"`)."""

    @model_validator(mode="after")
    def _one_kind_of_noise(self) -> Self:
        stated, design = self.noise, self.response_design
        found = " and ".join(stated) or "none"
        if self.design and design and stated.keys() != design.keys.keys():
            needs = ", and ".join(f"{k}, the chance that {v}" for k, v in design.keys.items())
            raise ValueError(f'design = "{self.design}" takes {needs} (found {found})')
        if not design and list(stated) != ["noise_sd"] and (stated or self.needs_noise):
            raise ValueError(
                "say how the answers are blurred, with a design and its chances, or noise_sd, or "
                f"flip_chance, or both false_yes and false_no (found {found})"
            )
        numbers = {key: value for key, value in stated.items() if not isinstance(value, str)}
        if design and numbers == stated:
            for _, fault in design.faults(numbers):
                raise ValueError(fault)
        return self

    @property
    def needs_noise(self) -> bool:
        """Whether the section means nothing unless these keys describe some noise."""
        return True

    @property
    def noise(self) -> dict[str, float | str]:
        """The numbers or columns that describe the noise, by key."""
        stated = self.given(*(key for key in NoiseKeys.model_fields if key != "design"))
        return {key: getattr(self, key) for key in stated}

    @property
    def response_design(self) -> ResponseDesign | None:
        """The design that turns `noise` into two chances, or None if nothing is flipped."""
        if self.design:
            return RESPONSE_DESIGNS[self.design]
        return next((d for d in UNNAMED_DESIGNS if d.keys.keys() == self.noise.keys()), None)


def displaced_noise(key: str, value: object) -> list[str]:
    """Return the keys of `NoiseKeys` that cannot stay once this one is set."""
    ways = [{"noise_sd"}, *({*design.keys} for design in UNNAMED_DESIGNS)]
    ways += [
        {"design", *d.keys} for d in RESPONSE_DESIGNS.values() if key != "design" or d.name == value
    ]
    kept = {other for way in ways if key in way for other in way}
    return [other for other in NoiseKeys.model_fields if kept and other not in kept]


class ReportKeys(NoiseKeys):
    """The noise in a table whose answers were really blurred. A blank answer is a refusal."""

    assigned: bool | None = None
    """Whether the noise was given to people, and not chosen by them. By default it was if there is
    one level for all, a named design or `disobedience`."""
    link: Literal["linear", "logit"] = "linear"
    """What `fit` takes to be linear in the features: the answer's mean (`"linear"`), or the
    log-odds of a yes (`"logit"`). The game is always linear."""
    disobedience: DisobedienceName | None = None
    """How some people [ignored the design](fitting.md#disobedience)."""
    disobeying_share: Chance | None = None
    """The share who did, below 1. Leave it out for `fit` to estimate it from assigned arms."""
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The intervals of `fit` have level 1 − alpha."""

    @model_validator(mode="after")
    def _a_design_to_disobey(self) -> Self:
        if self.disobeying_share is not None and self.disobedience is None:
            raise ValueError(
                "disobeying_share needs disobedience, to say what those people did. Choose from: "
                + ", ".join(DISOBEDIENCE)
            )
        if self.disobeying_share == 1:
            raise ValueError("if everyone disobeys, the reports say nothing. Write 1% as 0.01")
        if self.disobedience and self.noise_sd is not None:
            raise ValueError(
                "disobedience is of a yes/no answer, and noise_sd of a number. For a yes/no "
                "question that was asked directly, give flip_chance = 0"
            )
        return self
