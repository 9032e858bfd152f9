"""The people of a scenario before costs come into it: a table's rows, or a synthetic draw."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import numpy as np

from noisegame._common import Array, Indices, InputError, check_size, stream
from noisegame._game import Design
from noisegame._scenario.keys.data import SyntheticKeys
from noisegame._scenario.keys.settings import Settings
from noisegame._tables import Table, model_data

# Residuals this small beside the answers are rounding error.
_PERFECT_FIT = 1e-12
_BOUNDS = {
    "above": (np.greater, "must be above {:g}"),
    "at_least": (np.greater_equal, "must be at least {:g}"),
    "at_most": (np.less_equal, "must be at most {:g}"),
}


@dataclass(frozen=True, eq=False)
class Population:
    """People's features and, if they come from a table, what else it says of them."""

    design: Design
    coefficient_names: tuple[str, ...]
    answer_name: str = "y"
    table_answers: Array | None = None
    columns: dict[str, Array] = field(default_factory=dict)  # those that keys name
    source_rows: Indices | None = None
    rows_dropped: int = 0
    caveats: tuple[str, ...] = ()

    @property
    def features(self) -> Array:
        return self.design.features

    @property
    def people(self) -> int:
        return len(self.features)

    def per_person(self, value: float | str) -> float | Array:
        """Return a key's number, or the column that it names."""
        return self.columns[value] if isinstance(value, str) else value

    def fields_at(self, rows: Indices) -> dict[str, Any]:
        """Return, for these rows, the fields beside the design that have a value for each."""
        own = {"table_answers": self.table_answers, "source_rows": self.source_rows}
        return {name: values.take(rows) for name, values in own.items() if values is not None} | {
            "columns": {name: values[rows] for name, values in self.columns.items()}
        }


def true_coefficients(population: Population, settings: Settings) -> Array:
    """Return β: the scenario's, or else the table's own fit."""
    names, stated = population.coefficient_names, settings.data.beta
    if isinstance(stated, list):
        if len(stated) != len(names):
            raise InputError(
                f"data.beta has {len(stated)} values for {len(names)} coefficients. "
                f"Give one for each of: {', '.join(names)}."
            )
        return np.array(stated)
    answers = population.table_answers
    beta = np.ones(len(names)) if answers is None else population.design.least_squares(answers)
    for name, value in (stated or {}).items():
        if name not in names:
            nearest = get_close_matches(name, names, 1, cutoff=0)[0]
            raise InputError(
                f'data.beta names "{name}", which is not a coefficient. Did you mean "{nearest}"?'
            )
        beta[names.index(name)] = value
    return beta


def inherent_variance(population: Population, settings: Settings) -> float:
    """Return σ²: the scenario's, or else the table's residual variance."""
    answers, name = population.table_answers, population.answer_name
    if settings.data.inherent_variance is not None or answers is None:
        return settings.data.inherent_variance or 1.0
    basis = population.design.rows
    people, coefficients = basis.shape
    with np.errstate(over="ignore", invalid="ignore"):
        residual = np.linalg.norm(answers - basis @ (basis.T @ answers))
        size = np.linalg.norm(answers)
    if not np.isfinite(size):
        raise InputError(f'The answers in "{name}" are too large. Rescale them.')
    if people == coefficients or residual <= _PERFECT_FIT * size:
        raise InputError(
            f'The formula fits "{name}" perfectly, so the table shows no inherent variance. Set '
            "data.inherent_variance, or remove the features that give the answer away."
        )
    return float(residual**2 / (people - coefficients))


def table_population(table: Table, settings: Settings) -> Population:
    """Return a table's people, with the further columns that keys name."""
    keys, named = settings.data, settings.columns
    if keys.formula is None:
        raise InputError('data.formula is missing. Add one such as formula = "answer ~ age".')
    data = model_data(table, keys.formula, keys, extra_columns=tuple(named.values()))
    for key, column in named.items():
        for bound, limit in settings.column_bounds(key).items():
            allowed, rule = _BOUNDS[bound]
            if (faulty := ~allowed(data.extra[column], limit)).any():
                rule = rule.format(limit).replace("must be at least 0", "cannot be negative")
                raise InputError(
                    f"{table.place(column, data.source_rows[faulty])}: {key} {rule}, and "
                    f"{data.extra[column][faulty][0]:g} was found. Correct the table, or {key}."
                )
    return Population(
        design=Design.of(data.features, names=data.coefficient_names),
        coefficient_names=data.coefficient_names,
        answer_name=data.answer_name,
        table_answers=data.answers,
        columns=data.extra,
        source_rows=data.source_rows,
        rows_dropped=data.rows_dropped,
        caveats=data.caveats,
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
    return Population(Design.of(features, names=names), names)
