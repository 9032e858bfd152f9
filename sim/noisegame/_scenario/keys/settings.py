"""A whole scenario file."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from noisegame._common import Section
from noisegame._game import PER_PERSON
from noisegame._scenario.keys.goal import GoalKeys
from noisegame._scenario.keys.market import MarketKeys, PrivacyKeys
from noisegame._scenario.keys.regression import (
    AnalystKeys,
    ContributorKeys,
    CostKeys,
    DataKeys,
    DynamicsKeys,
    PolicyKeys,
)
from noisegame._scenario.keys.study import StudyKeys, ViolationKeys

FORMAT = 1

_REGRESSION_SECTIONS = (
    "data", "cost", "contributors", "policy", "analyst", "dynamics", "violations", "privacy", "goal"
)  # fmt: skip


class Settings(Section):
    """The keys above the first section."""

    format: int = FORMAT
    """The version of the scenario format. Absent always means 1."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The seed of everything random. One seed gives one result."""
    data: DataKeys = DataKeys()
    cost: CostKeys = CostKeys()
    contributors: ContributorKeys = ContributorKeys()
    policy: PolicyKeys = PolicyKeys()
    analyst: AnalystKeys = AnalystKeys()
    dynamics: DynamicsKeys = DynamicsKeys()
    violations: ViolationKeys = ViolationKeys()
    privacy: PrivacyKeys = PrivacyKeys()
    study: StudyKeys = StudyKeys()
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """The values that `study` tries for each key, as in `"cost.exponent" = [1.5, 2, 3]`."""
    goal: GoalKeys | None = None
    market: MarketKeys | None = None

    @field_validator("format")
    @classmethod
    def _a_known_format(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(f"this version reads format {FORMAT} only. Upgrade noisegame")
        return number

    @model_validator(mode="after")
    def _one_kind_of_game(self) -> Self:
        if self.market is not None and (others := self.given(*_REGRESSION_SECTIONS)):
            raise ValueError(
                f"[{others[0]}] belongs to a regression scenario, and has no effect beside "
                "[market]. Remove one of them"
            )
        if self.data.synthetic is not None and self.columns:
            key, column = min(self.columns.items())
            raise ValueError(
                f'{key} names the column "{column}", but a synthetic population has no '
                "table. Give a number without quotes, and cost.spread to make people differ"
            )
        return self

    @property
    def columns(self) -> dict[str, str]:
        """The table's columns that give a number for each person, by the key that names them."""
        stated = {f"cost.{key}": value for key, value in self.cost if key != "family"}
        stated |= {f"contributors.{k}": v for k, v in self.contributors if k in PER_PERSON}
        return {key: value for key, value in stated.items() if isinstance(value, str)}

    def column_bounds(self, key: str) -> Mapping[str, float]:
        """Return the bounds on the column that a key names."""
        name = key.rpartition(".")[2]
        known = PER_PERSON | {self.cost.kind.shape_key: self.cost.kind.shape_bounds}
        return known.get(name, {"at_least": 0})
