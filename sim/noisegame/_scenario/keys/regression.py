"""The keys that describe a regression game and how it is played."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from noisegame._common import Section
from noisegame._game import COST_FAMILIES, CostFamily
from noisegame._tables import TableKeys

DEFAULT_MEAN_KEPT = 0.25

Positive = Annotated[float, Field(gt=0)]


class SyntheticKeys(Section):
    """A seeded population with an intercept and standard normal features x1, x2 and so on."""

    size: int = Field(default=1000, ge=1)
    """How many people there are. `mean_kept` fixes the cost scale at this size."""
    features: int = Field(default=3, ge=0)
    """How many features there are beside the intercept. Zero estimates a plain mean."""
    correlation: float = Field(default=0.0, gt=-1, lt=1)
    """The correlation between every two features."""

    @model_validator(mode="after")
    def _a_possible_correlation(self) -> Self:
        if 1 + (self.features - 1) * self.correlation <= 0:
            raise ValueError(
                f"{self.features} features cannot all have the correlation {self.correlation}. "
                f"Choose one above {-1 / (self.features - 1):.4g}"
            )
        return self


class DataKeys(TableKeys):
    """Who takes part, and the regression that the analyst fits."""

    file: str | None = Field(default=None, min_length=1)
    """A table with a row for each person, relative to the scenario file."""
    example: str | None = None
    """A built-in table, such as `"anes96"`, in place of `file`."""
    synthetic: SyntheticKeys | None = None
    formula: str | None = None
    """The regression, as in `"answer ~ age + C(region)"`. Every table needs one."""
    inherent_variance: Positive | None = None
    """The variance of an honest answer. By default the table's residual variance, or 1."""
    beta: list[float] | dict[str, float] | None = None
    """The true coefficients: a list in the formula's order, or some of them by name. By default
    the table's least-squares fit, or all 1 for a synthetic population."""
    answers: Literal["model", "table", "resample"] = "model"
    """Draw the answers from the model, use the table's own, or resample its rows in a study."""
    people: int | None = Field(default=None, ge=1)
    """Play with this many people at the same cost scale: whole copies of the table and a seeded
    remainder, or more of a synthetic population."""

    @model_validator(mode="after")
    def _keys_that_go_together(self) -> Self:
        if len(sources := self.given("file", "example", "synthetic")) > 1:
            raise ValueError(f"{' and '.join(sources)} are both given. Keep one of them")
        if self.synthetic is not None:
            if unused := self.given("formula", *TableKeys.model_fields):
                raise ValueError(f"a synthetic population has no use for {unused[0]}. Remove it")
            if self.answers != "model":
                raise ValueError(
                    f'answers = "{self.answers}" needs a table, and this population is '
                    'synthetic. Set answers = "model"'
                )
        if self.beta is not None and self.answers != "model":
            raise ValueError(
                f'with answers = "{self.answers}" the truth is the table\'s own fit. '
                'Remove beta, or set answers = "model"'
            )
        return self


class CostKeys(Section):
    """What it costs a person to report with precision λ."""

    family: Literal["power", "exponential"] = "power"
    """The cost is scale·λ^exponent, or scale·(e^(rate·λ) − 1)."""
    exponent: Annotated[float, Field(ge=1)] | str = 2.0
    """The exponent of a power cost, at least 1: a number, or a column with one for each person."""
    rate: Positive | str = 1.0
    """The rate of an exponential cost: a number or a column."""
    scale: Annotated[float, Field(ge=0)] | str | None = None
    """The factor in the cost: a number or a column. Beside `mean_kept`, a column gives people's
    scales relative to one another."""
    mean_kept: float | None = Field(default=None, gt=0, lt=1)
    """Find the scale at which people keep this share of their precision on average. It is 0.25
    when nothing else sets the scale."""
    spread: float = Field(default=0.0, ge=0, le=10)
    """Make people differ: the standard deviation of the logarithm of their scales."""
    chosen_precision: str | None = None
    """A column of the precision that each person chose in a pilot, to recover their scales from."""
    chosen_noise_sd: str | None = None
    """The same, from a column of the standard deviation of the noise that each person added."""

    @model_validator(mode="after")
    def _one_way_to_the_scale(self) -> Self:
        for family in COST_FAMILIES.values():
            if family.shape_key != self.kind.shape_key and self.given(family.shape_key):
                raise ValueError(
                    f'{family.shape_key} goes with family = "{family.name}". Set that, or give '
                    f"{self.kind.shape_key} instead"
                )
        ways = self.given("chosen_precision", "chosen_noise_sd", "scale", "mean_kept")
        if ways == ["scale", "mean_kept"] and isinstance(self.scale, str):
            return self
        if self.evidence and self.spread:
            ways.append("spread")
        if len(ways) > 1:
            raise ValueError(f"{ways[0]} and {ways[1]} both set the scale. Keep one of them")
        return self

    @property
    def kind(self) -> type[CostFamily]:
        return COST_FAMILIES[self.family]

    @property
    def shape(self) -> float | str:
        """The exponent or the rate, whichever the family has."""
        return getattr(self, self.kind.shape_key)

    @property
    def evidence(self) -> str | None:
        """The column that the scales are recovered from."""
        return self.chosen_noise_sd if self.chosen_precision is None else self.chosen_precision

    @property
    def target(self) -> float | None:
        """The mean share kept that fixes the scale, or None if the scale is given."""
        if self.mean_kept is None and self.scale is None and self.evidence is None:
            return DEFAULT_MEAN_KEPT
        return self.mean_kept


class ContributorKeys(Section):
    """What people care for beside their privacy, and how they blur an answer."""

    criterion: Literal["trace", "frobenius_squared", "prediction"] | list[list[float]] = "trace"
    """How people judge the estimate's covariance, by name or as a weight matrix. `"prediction"`
    does not depend on the features' units."""
    noise: Literal["gaussian", "laplace", "uniform"] = "gaussian"
    """The distribution of the added noise. Its variance is the same for all three."""


class PolicyKeys(Section):
    """What the survey's designer does about free-riding."""

    min_kept: float = Field(default=0.0, ge=0, le=1)
    """A compulsory floor on the share of precision that everyone keeps."""
    refusable_min_kept: float = Field(default=0.0, ge=0, le=1)
    """A minimum that people may refuse by opting out. Its results have no certificate."""
    honest_share: float = Field(default=0.0, ge=0, le=1)
    """The share of people who are not strategic and add no noise. They are spread evenly over the
    copies of a table's rows, and the seed picks the remainder."""

    @model_validator(mode="after")
    def _one_minimum(self) -> Self:
        if self.min_kept and self.refusable_min_kept:
            raise ValueError(
                "nobody can refuse a minimum while min_kept is compulsory. "
                "Keep one of min_kept and refusable_min_kept"
            )
        return self


class AnalystKeys(Section):
    """What the analyst announces before people choose."""

    estimator: Literal["gls", "ols", "best"] = "gls"
    """`"gls"` weights reports by their declared precisions, `"ols"` ignores them, and `"best"`
    uses the fixed weights that give the least error once people have responded."""


class DynamicsKeys(Section):
    """How the rounds are played."""

    order: Literal["shuffled", "fixed", "simultaneous"] = "shuffled"
    """People move in turn, in a fresh or a fixed order, or all at once."""
    damping: float | None = Field(default=None, gt=0, le=1)
    """The share of the way that a person moves towards their best response."""
    start: Literal["honest", "random"] = "honest"
    """The precisions before the first round."""
    engine: Literal["auto", "agents", "arrays"] = "auto"
    """Mesa agents, or arrays for many people. Both give the same results; `"auto"` goes by size."""
    max_rounds: int = Field(default=200, ge=1, le=1_000_000)
    """Stop after this many rounds if play has neither converged nor cycled."""
    record_people: bool = False
    """Keep every person's choice in every round. `run` writes them to people_history.csv."""
