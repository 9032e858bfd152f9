"""The people of a scenario before costs come into it: a table's rows, or a synthetic draw."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from noisegame._common import InputError, check_size, stream
from noisegame._game import Design
from noisegame._scenario.keys.regression import CostKeys, DataKeys, SyntheticKeys
from noisegame._tables import ModelData, Table, model_data

# Residuals this small beside the answers are rounding error.
_PERFECT_FIT = 1e-12


@dataclass(frozen=True, eq=False)
class Population:
    """People's features and, if they come from a table, what else it says of them."""

    design: Design
    coefficient_names: tuple[str, ...]
    answer_name: str
    answers: np.ndarray | None
    columns: dict[str, np.ndarray]
    source_rows: np.ndarray | None
    rows_dropped: int
    caveats: tuple[str, ...] = ()

    def per_person(self, value: float | str) -> float | np.ndarray:
        """Return a key's number, or the column that it names."""
        return self.columns[value] if isinstance(value, str) else value

    def beta(self, keys: DataKeys) -> np.ndarray:
        """Return the true coefficients: the scenario's, or else the table's own fit."""
        names = self.coefficient_names
        if isinstance(keys.beta, list):
            if len(keys.beta) != len(names):
                raise InputError(
                    f"data.beta has {len(keys.beta)} values for {len(names)} coefficients. "
                    f"Give one for each of: {', '.join(names)}."
                )
            return np.array(keys.beta)
        answers = self.answers
        beta = np.ones(len(names)) if answers is None else self.design.least_squares(answers)
        for name, value in (keys.beta or {}).items():
            if name not in names:
                nearest = get_close_matches(name, names, 1, cutoff=0)[0]
                raise InputError(
                    f'data.beta names "{name}", which is not a coefficient. '
                    f'Did you mean "{nearest}"?'
                )
            beta[names.index(name)] = value
        return beta

    def inherent_variance(self, keys: DataKeys) -> float:
        """Return σ²: the scenario's, or else the table's residual variance."""
        if keys.inherent_variance is not None or self.answers is None:
            return keys.inherent_variance or 1.0
        basis = self.design.rows
        people, coefficients = basis.shape
        with np.errstate(over="ignore", invalid="ignore"):
            residual = np.linalg.norm(self.answers - basis @ (basis.T @ self.answers))
            size = np.linalg.norm(self.answers)
        if not np.isfinite(size):
            raise InputError(f'The answers in "{self.answer_name}" are too large. Rescale them.')
        if people == coefficients or residual <= _PERFECT_FIT * size:
            raise InputError(
                f'The formula fits "{self.answer_name}" perfectly, so the table shows no inherent '
                "variance. Set data.inherent_variance, or remove the features that give the "
                "answer away."
            )
        return float(residual**2 / (people - coefficients))


def table_population(table: Table, keys: DataKeys, cost: CostKeys) -> Population:
    """Return a table's people, with the further columns that the costs name."""
    if keys.formula is None:
        raise InputError('data.formula is missing. Add one such as formula = "answer ~ age".')
    data = model_data(table, keys.formula, keys, extra_columns=tuple(cost.columns.values()))
    _check_cost_columns(table, data, cost)
    names = tuple(data.coefficient_names)
    return Population(
        design=Design.of(data.features, names=names),
        coefficient_names=names,
        answer_name=data.answer_name,
        answers=data.answers,
        columns=dict(data.extra),
        source_rows=data.source_rows,
        rows_dropped=data.rows_dropped,
        caveats=data.caveats,
    )


def _check_cost_columns(table: Table, data: ModelData, cost: CostKeys) -> None:
    for key, allowed, rule in [
        ("scale", lambda values: values >= 0, "cannot be negative"),
        ("exponent", lambda values: values >= 1, "must be at least 1"),
        ("rate", lambda values: values > 0, "must be above 0"),
    ]:
        column = getattr(cost, key)
        if isinstance(column, str) and (faulty := ~allowed(data.extra[column])).any():
            raise InputError(
                f"{table.place(column, data.source_rows[faulty])}: a cost's {key} {rule}, and "
                f"{data.extra[column][faulty][0]:g} was found. Correct the table, or cost.{key}."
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
    return Population(Design.of(features, names=names), names, "y", None, {}, None, 0)
