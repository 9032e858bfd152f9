"""The keys that say who takes part: [data], and the [design] and [reports] of its table."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from noisegame._common import Section
from noisegame._tables import TableKeys

Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Column = Annotated[str, Field(min_length=1)]


class SyntheticKeys(Section):
    """A seeded population with an intercept and standard normal features x1, x2 and so on."""

    size: int = Field(default=1000, ge=1)
    """How many people there are. By default `mean_kept` holds at this size."""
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


class AssumedKeys(Section):
    """What a designer with no pilot assumes of the answers, in one group or in two."""

    prevalence: float | None = Field(default=None, gt=0, lt=1)
    """The share who would say yes. It makes the answer a yes/no one."""
    sd: float | None = Field(default=None, ge=1e-15, le=1e15)
    """The standard deviation of an answer that is a number, in place of `prevalence`."""
    treated_share: float | None = Field(default=None, gt=0, lt=1)
    """The share of people in a second group. It adds the coefficient "treated" to "Intercept",
    whose true value is `goal.effect`."""

    @model_validator(mode="after")
    def _one_kind_of_answer(self) -> Self:
        if len(self.given("prevalence", "sd")) != 1:
            raise ValueError(
                "give either prevalence, for a yes/no answer, or sd, for an answer that is a number"
            )
        return self


class DataKeys(TableKeys):
    """Who takes part, and the regression that the analyst fits."""

    file: str | None = Field(default=None, min_length=1)
    """A table with a row for each person, relative to the scenario file."""
    example: str | None = None
    """A built-in table, such as `"anes96"`, in place of `file`."""
    synthetic: SyntheticKeys | None = None
    assumed: AssumedKeys | None = None
    formula: str | None = None
    """The regression, as in `"answer ~ age + C(region)"`. Every table needs one."""
    answer_type: Literal["number", "yes_no"] | None = None
    """A `"yes_no"` answer is read and drawn as 0 or 1. By default a table's answer is that if it
    holds only 0 and 1, or words for yes and no. Any other is a `"number"`."""
    counts: Column | None = None
    """A column that says how many people each row stands for. They may be fractional."""
    group_prefixes: bool | None = None
    """If true, a name such as `used` also finds the column `health/used` or `health-used`, as
    KoboToolbox and ODK Central export a question in a group."""
    headers: dict[str, Column] | None = None
    """For a name that no column has, the header to look for instead, as in
    `{ age = "How old are you?" }`."""
    inherent_variance: Positive | None = None
    """The variance of an honest answer. By default the table's residual variance, or 1."""
    beta: list[float] | dict[str, float] | None = None
    """The true coefficients: a list in the formula's order, or some of them by name. By default
    the fit to the table, or all 1 for a synthetic population."""
    answers: Literal["model", "table", "resample"] = "model"
    """Draw the answers from the model, use the table's own, or resample its rows in a study."""
    people: int | None = Field(default=None, ge=1)
    """Play with this many people at the same cost scale: whole copies of the table and a seeded
    remainder, `counts` in proportion, or more of a synthetic or assumed population."""

    @model_validator(mode="after")
    def _keys_that_go_together(self) -> Self:
        if len(sources := self.given("file", "example", "synthetic", "assumed")) > 1:
            raise ValueError(f"{' and '.join(sources)} are both given. Keep one of them")
        if kind := self.without_table:
            if unused := self.given(
                "formula", "counts", "group_prefixes", "headers", *TableKeys.model_fields
            ):
                raise ValueError(f"{kind} has no use for {unused[0]}. Remove it")
            if self.answers != "model":
                raise ValueError(
                    f'answers = "{self.answers}" needs a table, and this is {kind}. '
                    'Set answers = "model"'
                )
        if self.assumed is not None and self.inherent_variance is not None:
            raise ValueError("[data.assumed] already sets the inherent_variance. Remove that")
        if self.beta is not None and self.answers != "model":
            raise ValueError(
                f'with answers = "{self.answers}" the truth is the table\'s own fit. '
                'Remove beta, or set answers = "model"'
            )
        return self

    @property
    def without_table(self) -> str | None:
        """The kind of population in words, if it is one that has no table."""
        if self.synthetic is not None:
            return "a synthetic population"
        return None if self.assumed is None else "an assumed population"


class DesignKeys(Section):
    """How people are sampled, which enters the analyst's fit and its errors, but never play."""

    weights: Column | None = None
    """A column of sampling weights."""
    strata: Column | None = None
    """A column that names each person's stratum."""
    clusters: Column | None = None
    """A column that names each person's cluster. Its labels count within their stratum."""
    variance: Literal["model", "robust"] | None = None
    """`"model"` takes every honest answer to have the same variance, and `"robust"` does not. By
    default `"robust"` with a column above or a yes/no answer, and otherwise `"model"`."""
    design_effect: float = Field(default=1.0, gt=0, le=1e6)
    """In place of the columns: a factor on the whole variance, as unequal weights give."""
    cluster_effect: float = Field(default=1.0, gt=0, le=1e6)
    """In place of `clusters`: a factor on the answers' own variance, and not on the noise."""
    response_rate: float = Field(default=1.0, ge=1e-6, le=1)
    """The share of those invited who take part. A plan gives the invitations that it needs."""

    @model_validator(mode="after")
    def _columns_or_an_effect(self) -> Self:
        if self.columns and self.design_effect != 1:
            raise ValueError(
                f"design_effect stands in for the design's columns, and beside "
                f"{next(iter(self.columns))} it would count the design twice. Keep one of them"
            )
        if self.clusters is not None and self.cluster_effect != 1:
            raise ValueError(
                "cluster_effect stands in for clusters, and beside them it would count the design "
                "twice. Keep one of them"
            )
        return self

    @property
    def columns(self) -> dict[str, str]:
        """The columns that are named, by key."""
        return {key: getattr(self, key) for key in self.given("weights", "strata", "clusters")}
