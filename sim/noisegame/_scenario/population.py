"""The people of a scenario before costs come into it: a table's rows, or a drawn population."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import Array, Indices, InputError, check_size, stream
from noisegame._game import DesignMatrix, PerPerson
from noisegame._inference import FittedReports, SurveyDesign, fit_reports
from noisegame._scenario.keys.data import AssumedKeys, SyntheticKeys
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.reports import Reports
from noisegame._tables import ColumnSummary, ModelData, Table, model_data

_BOUNDS = {
    "above": (np.less_equal, "must be above {:g}"),
    "at_least": (np.less, "must be at least {:g}"),
    "at_most": (np.greater, "must be at most {:g}"),
}


@dataclass(frozen=True, eq=False)
class Population:
    """People's features and, if they come from a table, what else it says of them."""

    design: DesignMatrix
    coefficient_names: tuple[str, ...]
    answer_name: str = "y"
    counts: PerPerson = 1.0
    table_answers: Array | None = None  # honest ones: a table of reports has none
    reports: Reports | None = None
    sampling: SurveyDesign | None = None
    columns: dict[str, Array] = field(default_factory=dict)  # those that keys name
    columns_read: tuple[ColumnSummary, ...] = ()
    source_rows: Indices | None = None
    rows_dropped: int = 0
    caveats: tuple[str, ...] = ()

    @property
    def features(self) -> Array:
        return self.design.features

    @property
    def people(self) -> int:
        """How many rows there are. With counts, `headcount` says how many they stand for."""
        return len(self.features)

    @property
    def headcount(self) -> float:
        return float(np.broadcast_to(self.counts, self.people).sum())

    @property
    def one_each(self) -> bool:
        """Whether every row is one person."""
        return bool(np.all(self.counts == 1))

    @cached_property
    def fitted(self) -> FittedReports:
        """The model fitted to the real reports."""
        assert self.reports is not None
        reports = self.reports
        return fit_reports(self.design, reports.values, reports.added_variances, self.sampling)

    def per_person(self, value: float | str) -> PerPerson:
        """Return a key's number, or the column that it names."""
        return self.columns[value] if isinstance(value, str) else value

    def fields_at(self, rows: Indices) -> dict[str, Any]:
        """Return, for these rows, the fields beside the design that have a value for each."""
        own = {
            name: values.take(rows)
            for name in ("table_answers", "reports", "sampling", "source_rows")
            if (values := getattr(self, name)) is not None
        }
        return own | {
            "counts": np.take(self.counts, rows) if np.ndim(self.counts) else self.counts,
            "columns": {name: values[rows] for name, values in self.columns.items()},
        }


def table_population(table: Table, settings: Settings) -> Population:
    """Return a table's people, with the further columns that keys name."""
    keys, named, design = settings.data, settings.columns, settings.design
    if keys.formula is None:
        raise InputError('data.formula is missing. Add one such as formula = "answer ~ age".')
    blurred = settings.reports
    noise = {
        f"reports.{k}": v
        for k, v in (blurred.noise if blurred else {}).items()
        if isinstance(v, str)
    }
    numbers = named | ({"design.weights": design.weights} if design.weights else {})
    data = model_data(
        table,
        keys.formula,
        keys,
        extra_columns=tuple(numbers.values()),
        label_columns=tuple(filter(None, (design.strata, design.clusters))),
        noise_columns=tuple(noise.values()),
        reserved=tuple(filter(None, (design.weights, keys.counts))),
        yes_no=settings.yes_no and (blurred is None or blurred.noise_sd is None),
        refusals=blurred is not None,
    )
    for key, column in (numbers | noise).items():
        _check_bounds(table, data, key, column, settings)
    counts = data.extra[keys.counts] if keys.counts else None
    if keys.counts and not data.extra[keys.counts].any():
        raise InputError(
            f"{table.place(keys.counts)}: every count is 0, so there is nobody. In data.counts, "
            "name the column that says how many people each row stands for."
        )
    if blurred and keys.counts:
        data, counts = _one_report_a_row(table, data, keys.counts), None
    return Population(
        design=DesignMatrix.of(data.features, names=data.coefficient_names),
        coefficient_names=data.coefficient_names,
        answer_name=data.answer_name,
        counts=1.0 if counts is None else counts,
        table_answers=None if blurred else data.answers,
        reports=Reports.of(table, data, settings) if blurred else None,
        sampling=_sampling(data, counts, settings),
        columns=data.extra,
        columns_read=data.columns,
        source_rows=data.source_rows,
        rows_dropped=data.rows_dropped,
        caveats=data.caveats,
    )


def _check_bounds(table: Table, data: ModelData, key: str, column: str, settings: Settings) -> None:
    for bound, limit in settings.column_bounds(key).items():
        breaks, rule = _BOUNDS[bound]
        if (faulty := breaks(data.extra[column], limit)).any():
            rule = rule.format(limit).replace("must be at least 0", "cannot be negative")
            raise InputError(
                f"{table.place(column, data.source_rows[faulty])}: {key} {rule}, and "
                f"{data.extra[column][faulty][0]:g} was found. Correct the table, or {key}. If "
                "the value marks a gap, list it in data.missing_codes."
            )


def _sampling(data: ModelData, counts: Array | None, settings: Settings) -> SurveyDesign | None:
    if not (columns := settings.design.columns):
        return None
    labels = {
        key: np.asarray(data.labels[column].levels, dtype=object)[data.labels[column].codes]
        for key, column in columns.items()
        if key != "weights"
    }
    return SurveyDesign.of(
        len(data.answers),
        weights=data.extra[columns["weights"]] if "weights" in columns else None,
        counts=counts,
        names=columns,
        source_rows=data.source_rows,
        **labels,
    )


def _one_report_a_row(table: Table, data: ModelData, column: str) -> ModelData:
    """Repeat the rows of a table that counts equal reports."""
    counts = data.extra[column]
    if (faulty := counts % 1 != 0).any():
        raise InputError(
            f"{table.place(column, data.source_rows[faulty])}: data.counts is "
            f"{counts[faulty][0]:g}, but real reports come from whole people. If the column holds "
            "sampling weights, name it in design.weights instead."
        )
    check_size(int(counts.sum()), len(data.coefficient_names))
    rows = np.repeat(np.arange(len(counts)), counts.astype(int))
    labels = {name: replace(each, codes=each.codes[rows]) for name, each in data.labels.items()}
    return replace(
        data,
        features=data.features[rows],
        answers=data.answers[rows],
        extra={name: values[rows] for name, values in data.extra.items()},
        labels=labels,
        source_rows=data.source_rows[rows],
    )


def synthetic_population(keys: SyntheticKeys, people: int, seed: int) -> Population:
    """Draw people. A larger population starts with the people of a smaller one."""
    count, correlation = keys.features, keys.correlation
    check_size(people, count + 1)
    features = np.ones((people, count + 1))
    features[:, 1:] = stream(seed, "features").standard_normal((people, count))
    if correlation and count:
        # The square root of (1 − ρ)I + ρ11' is aI + (b − a)11'/k, a² and b² being its eigenvalues.
        a, b = np.sqrt(1 - correlation), np.sqrt(1 + (count - 1) * correlation)
        shared = (b - a) * features[:, 1:].mean(axis=1, keepdims=True)
        features[:, 1:] *= a
        features[:, 1:] += shared
    names = ("Intercept", *(f"x{j + 1}" for j in range(count)))
    return Population(DesignMatrix.of(features, names=names), names)


def assumed_population(keys: AssumedKeys, people: int, *, exact: bool = False) -> Population:
    """Return one group or two. If `exact`, counts make up for shares that whole people miss."""
    check_size(people, 2)
    features, names = np.ones((people, 1)), ("Intercept", "treated")
    if (share := keys.treated_share) is None:
        return Population(DesignMatrix.of(features, names=names[:1]), names[:1])
    size = min(max(round(share * people), 1), people - 1)
    treated = apportioned(np.full(people, size / people))
    counts = np.where(treated, share / size, (1 - share) / (people - size)) * people
    design = DesignMatrix.of(np.column_stack([features, treated]), names=names)
    missed = exact and not np.isclose(size, share * people, rtol=1e-12)
    return Population(design, names, counts=counts if missed else 1.0)


def apportioned(counts: Array) -> Array:
    """Return whole numbers, each within 1 of its count, with the nearest whole total."""
    return np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0)
