"""A whole scenario file, and what follows from keys of several sections together."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from noisegame._common import Section
from noisegame._game import PER_PERSON
from noisegame._privacy import NOISES, Noise
from noisegame._scenario.keys.data import DataKeys, DesignKeys
from noisegame._scenario.keys.goal import BudgetKeys, GoalKeys
from noisegame._scenario.keys.market import MarketKeys
from noisegame._scenario.keys.noise import ReportKeys
from noisegame._scenario.keys.play import DynamicsKeys, MixtureKeys, NetworkKeys
from noisegame._scenario.keys.prior import PriorKeys
from noisegame._scenario.keys.questionnaire import QuestionnaireKeys
from noisegame._scenario.keys.regression import (
    AnalystKeys,
    ContributorKeys,
    CostKeys,
    PolicyKeys,
    PrivacyKeys,
)
from noisegame._scenario.keys.study import StudyKeys, ViolationKeys

FORMAT = 1
DEFAULT_MEAN_KEPT = 0.25


class Settings(Section):
    """The keys above the first section."""

    format: int = FORMAT
    """The version of the scenario format. Absent always means 1."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The seed of everything random. One seed gives one result."""
    data: DataKeys = DataKeys()
    design: DesignKeys = DesignKeys()
    reports: ReportKeys | None = None
    questionnaire: QuestionnaireKeys | None = None
    cost: CostKeys = CostKeys()
    contributors: ContributorKeys = ContributorKeys()
    policy: PolicyKeys = PolicyKeys()
    analyst: AnalystKeys = AnalystKeys()
    prior: PriorKeys = PriorKeys()
    dynamics: DynamicsKeys = DynamicsKeys()
    behaviours: MixtureKeys = MixtureKeys()
    network: NetworkKeys | None = None
    violations: ViolationKeys = ViolationKeys()
    privacy: PrivacyKeys = PrivacyKeys()
    study: StudyKeys = StudyKeys()
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """The values that `study` tries for each key, as in `"cost.exponent" = [1.5, 2, 3]`."""
    goal: GoalKeys | None = None
    budget: BudgetKeys | None = None
    market: MarketKeys | None = None

    @field_validator("format")
    @classmethod
    def _a_known_format(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(f"this version reads format {FORMAT} only. Upgrade noisegame")
        return number

    @property
    def columns(self) -> dict[str, str]:
        """The table's columns that give a number for each person, by the key that names them."""
        stated = {f"cost.{key}": value for key, value in self.cost if key != "family"}
        stated |= {f"contributors.{k}": v for k, v in self.contributors if k in PER_PERSON}
        if self.reports is not None:
            del stated["cost.chosen_noise_sd"]  # it can only repeat reports.noise_sd
        stated["data.counts"] = self.data.counts
        return {key: value for key, value in stated.items() if isinstance(value, str)}

    def column_bounds(self, key: str) -> Mapping[str, float]:
        """Return the bounds on the column that a key names."""
        name = key.rpartition(".")[2]
        known = PER_PERSON | {self.cost.kind.shape_key: self.cost.kind.shape_bounds}
        if key.startswith("reports."):
            return {"at_least": 0, "at_most": 1e100 if name == "noise_sd" else 1}
        return known.get(name, {"at_least": 0})

    @property
    def yes_no(self) -> bool:
        """Whether the answer is 0 or 1, as a prevalence and flipped reports imply."""
        assumed, reports = self.data.assumed, self.reports
        return (
            self.data.answer_type == "yes_no"
            or (assumed is not None and assumed.prevalence is not None)
            or (reports is not None and reports.noise_sd is None)
        )

    @property
    def table_decides_type(self) -> bool:
        """Whether only the table's own answers can say if they are yes/no. Blurred ones cannot."""
        data, blurred = self.data, self.reports is not None and self.reports.noise_sd != 0
        declared = data.answer_type or self.privacy.answer_range not in (None, (0, 1))
        return not (declared or blurred or data.without_table or self.market)

    @property
    def criterion(self) -> str | list[list[float]]:
        """What people mind. A table's features have units, on which the trace would depend."""
        stated = self.contributors.criterion
        default = "trace" if self.data.without_table else "prediction"
        return default if stated is None else stated

    @property
    def noise(self) -> Noise:
        """The kind of noise that people add."""
        flipped = self.yes_no and not self.contributors.given("noise")
        return NOISES["randomised_response" if flipped else self.contributors.noise]

    @property
    def answer_range(self) -> tuple[float, float] | None:
        return (0.0, 1.0) if self.yes_no else self.privacy.answer_range

    @property
    def simulated(self) -> bool:
        """Whether a study plays rounds. A share of 0 counts, so that a sweep's cells are alike."""
        if self.study.play is None:
            return bool(self.dynamics.rounds or self.behaviours.given(*MixtureKeys.model_fields))
        return self.study.play == "simulated"

    @property
    def study_alpha(self) -> float:
        """The level of a study's tests, which check the goal's unless told otherwise."""
        return self.goal.alpha if self.goal and not self.study.given("alpha") else self.study.alpha

    @property
    def recovers_costs(self) -> bool:
        """Whether the costs come from the noise that people chose."""
        from_reports = self.reports is not None and not self.cost.given("scale", "mean_kept")
        return from_reports or self.cost.evidence is not None

    @property
    def mean_kept(self) -> float | None:
        """The mean share kept that fixes the cost scale, or None if something else does."""
        if self.cost.given("scale", "mean_kept") or self.recovers_costs:
            return self.cost.mean_kept
        return DEFAULT_MEAN_KEPT

    @property
    def treated_effect(self) -> float:
        """How far an assumed population's treated group differs: by the effect to detect."""
        assumed, goal = self.data.assumed, self.goal
        if assumed and assumed.treated_share and goal and list(goal.weights) == ["treated"]:
            return (goal.effect or 0.0) / goal.weights["treated"]
        return 0.0

    @property
    def assumed_beta(self) -> list[float]:
        """An assumed population's mean, and how far its treated group differs if it has one."""
        if (assumed := self.data.assumed) is None:
            return []
        mean = assumed.prevalence or sum(self.answer_range or ()) / 2
        if assumed.treated_share:
            return [mean, self.treated_effect]
        return [mean or (self.goal and self.goal.effect) or 0.0]
