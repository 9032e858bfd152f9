"""[questionnaire]: how the next survey will ask."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from noisegame._scenario.keys.data import NotNegative
from noisegame._scenario.keys.noise import Chance, NoiseKeys

_MOST_LEVELS = 10
_TAKEN = ("data", "meta", "instanceid", "start", "end", "today", "action", "submit")
_CHANCE = TypeAdapter(Chance)


def _as_level(value: object) -> object:
    """Read "1/6" and "25%" as chances. A plain number may be a standard deviation above 1."""
    return _CHANCE.validate_python(value) if re.search("[/%]", str(value)) else value


class QuestionnaireKeys(NoiseKeys):
    """How the next survey will ask. With no noise of its own, it takes the plan's."""

    levels: list[Annotated[NotNegative, BeforeValidator(_as_level)]] | None = None
    """In place of a design: the flip chances, or standard deviations, that a respondent picks
    from."""
    name: str = "report"
    """The report's column: up to 24 letters, digits and underscores."""
    question: str | None = Field(default=None, min_length=1, max_length=2000)
    """The sensitive question, as the respondent reads it."""
    words: dict[str, str] | None = None
    """[Sentences](questionnaire.md#the-words) to show in place of the built-in ones, by name."""

    @field_validator("name")
    @classmethod
    def _a_column_name(cls, name: str) -> str:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,23}", name):
            raise ValueError(
                "a form's field is named by a letter from a to z, and then up to 23 letters, "
                'digits and underscores, as in "used_drugs"'
            )
        if name.lower() in _TAKEN:
            raise ValueError("forms have a use of their own for that name. Choose another")
        if name.lower().endswith(("_private", "_level")):
            raise ValueError("the form gives that ending to a field of its own. Choose another")
        return name

    @field_validator("levels")
    @classmethod
    def _a_choice(cls, levels: list[float] | None) -> list[float] | None:
        if levels is not None and not 2 <= len({*levels}) == len(levels) <= _MOST_LEVELS:
            raise ValueError(
                f"give from 2 to {_MOST_LEVELS} different levels. For one, set flip_chance or "
                "noise_sd"
            )
        return levels

    @model_validator(mode="after")
    def _one_way_to_ask(self) -> Self:
        for key, value in self.noise.items():
            if self.levels:
                raise ValueError(f"levels stands in place of {key}. Remove one of them")
            if isinstance(value, str):
                raise ValueError(
                    f'{key} is "{value}", but the next survey has no table whose column that '
                    "could be. Give a number, or levels for people to pick from"
                )
        return self

    @property
    def needs_noise(self) -> bool:
        return False
