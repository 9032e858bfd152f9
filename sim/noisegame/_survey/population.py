"""People before costs come into it: a table's rows, or a population that is drawn or assumed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Literal

import numpy as np

from noisegame._common import Array, Caveat, Flags, Indices, InputError
from noisegame._game import DesignMatrix, PerPerson
from noisegame._inference import FittedReports, SurveyDesign, fires, fit_reports, selection_check
from noisegame._privacy import Disobedience, Flips, Noise, ResponseDesign
from noisegame._tables import ColumnSummary, Regressors


@dataclass(frozen=True, eq=False)
class Reports:
    """Reports that people really blurred, each made unbiased for its answer, and their noise."""

    values: Array  # NaN for a refusal
    added_variances: Array  # 0 for a refusal
    epsilons: Array | None  # None if the answers' range is unknown
    noise: Noise
    flips: Flips | None = None  # each row's chances by design, if the reports are flipped
    estimator: Literal["ols", "gls"] = "ols"  # the one whose fit leads, and is later jobs' truth
    assigned: bool = False  # nobody chose their noise
    design: ResponseDesign | None = None
    disobedience: Disobedience | None = None
    disobeying_share: float | None = None  # if it is assumed; `values` then allow for it

    @property
    def refused(self) -> Flags:
        return np.isnan(self.values)

    @property
    def flips_in_effect(self) -> Flips | None:
        """The chances under which `values` are unbiased."""
        if self.flips and self.disobedience and self.disobeying_share:
            return self.disobedience.flips(self.flips, self.disobeying_share)
        return self.flips

    def take(self, rows: Indices) -> "Reports":
        epsilons = None if self.epsilons is None else self.epsilons[rows]
        flips = self.flips and Flips(
            np.take(self.flips.false_yes, rows), np.take(self.flips.false_no, rows)
        )
        values, added = self.values[rows], self.added_variances[rows]
        return replace(self, values=values, added_variances=added, epsilons=epsilons, flips=flips)


@dataclass(frozen=True, eq=False)
class Population:
    """People's features, a row each, and what else a table says of them."""

    design: DesignMatrix
    coefficient_names: tuple[str, ...]
    answer_name: str = "y"
    counts: PerPerson = 1.0
    table_answers: Array | None = None  # honest ones: a table of reports has none
    reports: Reports | None = None
    survey_design: SurveyDesign | None = None
    columns: dict[str, Array] = field(default_factory=dict)  # those that keys name
    columns_read: tuple[ColumnSummary, ...] = ()
    regressors: Regressors | None = None  # of a table of reports, whose fit can predict
    source_rows: Indices | None = None
    rows_dropped: int = 0
    caveats: tuple[Caveat, ...] = ()

    def __len__(self) -> int:
        """Return how many rows there are. `headcount` says how many people they stand for."""
        return len(self.features)

    @property
    def features(self) -> Array:
        return self.design.features

    @property
    def row_counts(self) -> Array:
        return np.broadcast_to(self.counts, len(self))

    @property
    def headcount(self) -> float:
        return float(self.row_counts.sum())

    @property
    def one_each(self) -> bool:
        """Whether every row is one person."""
        return bool(np.all(self.counts == 1))

    @property
    def whole(self) -> bool:
        """Whether every row is a whole number of people."""
        return bool(np.all(self.counts % 1 == 0))

    @cached_property
    def fitted(self) -> FittedReports:
        """The model fitted to the real reports."""
        reports = self.reports
        assert reports is not None
        values, added, design = reports.values, reports.added_variances, self.survey_design
        return fit_reports(self.design, values, added, design, self.counts, reports.estimator)

    @cached_property
    def noise_tells_of_answers(self) -> bool:
        """Whether the reports show that the noise which people chose goes with their answers."""
        reports = self.reports
        if reports is None or reports.assigned:
            return False
        fitted, heard = self.fitted, ~reports.refused
        if (strata := fitted.design.strata) is not None:
            levels = np.column_stack([strata, reports.added_variances])[heard]
            if len(np.unique(levels, axis=0)) == len(np.unique(strata[heard])):
                return False  # each stratum has one level, which its people then did not choose
        return not fitted.same_fits and fires(selection_check(fitted))

    def per_person(self, value: float | str) -> PerPerson:
        """Return a key's number, or the column that it names."""
        return self.columns[value] if isinstance(value, str) else value

    def fields_at(self, rows: Indices) -> dict[str, Any]:
        """Return, for these rows, the fields beside the design that have a value for each."""
        own = {
            name: values.take(rows)
            for name in ("table_answers", "reports", "survey_design", "source_rows")
            if (values := getattr(self, name)) is not None
        }
        return own | {
            "counts": np.take(self.counts, rows) if np.ndim(self.counts) else self.counts,
            "columns": {name: values[rows] for name, values in self.columns.items()},
        }


def apportioned(counts: Array) -> Array:
    """Return whole numbers, each within 1 of its count, with the nearest whole total."""
    return np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0)


def by_coefficient(
    stated: Mapping[str, float], names: Sequence[str], rest: Array, key: str
) -> Array:
    """Return `rest` with the values that a key gives by the coefficients' names."""
    values = rest.copy()
    for name, value in stated.items():
        if name not in names:
            nearest = get_close_matches(name, names, 1, cutoff=0)[0]
            raise InputError(
                f'{key} names "{name}", which is not a coefficient. Did you mean "{nearest}"?'
            )
        values[names.index(name)] = value
    return values
