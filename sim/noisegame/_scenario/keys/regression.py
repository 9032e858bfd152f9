"""The keys that describe a regression game: its costs, its rules and its promise of privacy."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from noisegame._common import Section
from noisegame._game import COST_FAMILIES, CostFamily
from noisegame._scenario.keys.data import Column, Positive

_LARGEST_ANSWER = 1e100  # the variance of its noise must still be a number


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
    at_people: int | None = Field(default=None, ge=1, le=10**12)
    """The size of the survey at which `mean_kept` holds. By default the table's, a synthetic
    population's `size`, or 1,000 for an assumed one."""
    honest_price: float | None = Field(default=None, ge=1e-15, le=1e15)
    """What the median person must be paid to add no noise, in your own currency."""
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


class ContributorKeys(Section):
    """What people care for beside their privacy, and how they blur an answer."""

    criterion: (
        Literal["trace", "frobenius_squared", "prediction", "determinant"]
        | list[list[float]]
        | None
    ) = None
    """How people judge the estimate's covariance, by name or as a weight matrix. By default
    `"prediction"` for a table, since that does not depend on the features' units, and otherwise
    `"trace"`."""
    noise: Literal["gaussian", "laplace", "uniform", "randomised_response"] = "gaussian"
    """The distribution of the added noise. If the key is left out, a yes/no answer gets
    `"randomised_response"`, which flips it."""
    accuracy_value: Positive | Column = 1.0
    """The weight that a person puts on the estimate's error: a number or a column."""


class PolicyKeys(Section):
    """What the survey's designer does about free-riding."""

    min_kept: float = Field(default=0.0, ge=0, le=1)
    """A compulsory floor on the share of precision that everyone keeps."""
    refusable_min_kept: float = Field(default=0.0, ge=0, le=1)
    """A minimum that people may refuse by opting out. Its results have no certificate."""
    honest_share: float = Field(default=0.0, ge=0, le=1)
    """The share of people who are not strategic, and add only the noise that `max_epsilon` needs.
    They are spread evenly over the copies of a table's rows, and the seed picks the remainder."""
    pay: float = Field(default=0.0, ge=0, le=1e15)
    """Money for an honest answer, paid pro rata in the share kept. It needs `cost.honest_price`."""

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
    uses the fixed weights that give the least error once people have responded. Real reports
    are fitted by OLS unless `"gls"` is stated."""


class PrivacyKeys(Section):
    """What each contributor's noise buys in differential privacy."""

    answer_range: tuple[float, float] | None = None
    """The lowest and highest possible answer, known in public. Drawn answers are clipped to it."""
    delta: float = Field(default=1e-6, ge=1e-15, lt=1)
    """The δ at which the ε of Gaussian noise is given."""
    max_epsilon: float | None = Field(default=None, ge=1e-6, le=500)
    """A promise: everyone adds at least the noise that gives one report this ε. It needs
    `answer_range`, unless the answer is yes/no."""

    @model_validator(mode="after")
    def _a_range(self) -> Self:
        if self.answer_range is not None and self.answer_range[0] >= self.answer_range[1]:
            raise ValueError("answer_range must be [lowest, highest], with the lowest first")
        if self.answer_range is not None and max(map(abs, self.answer_range)) > _LARGEST_ANSWER:
            raise ValueError(f"answer_range must lie within ±{_LARGEST_ANSWER:g}. Use larger units")
        return self
