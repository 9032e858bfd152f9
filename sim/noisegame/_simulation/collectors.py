"""What is measured after each round, and the tables that hold it."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import mesa
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._game import problem_of
from noisegame._privacy import added_variance
from noisegame._simulation.activation import Status

if TYPE_CHECKING:
    from noisegame._simulation.model import Simulation

_MEASURES = (
    "round",
    "potential",
    "potential_gap",
    "relative_gap",
    "distance",
    "max_regret",
    "estimation_cost",
    "privacy_cost",
    "social_cost",
    "mean_kept",
    "opted_out",
    "squared_error",
    "expected_squared_error",
)


def collector(coefficients: int) -> mesa.DataCollector:
    """Return a collector with a column for each measure and each estimated coefficient."""
    columns = [*_MEASURES, *_estimate_columns(coefficients)]
    return mesa.DataCollector(
        model_reporters={column: partial(_latest, column) for column in columns},
        tables={"people": ["round", "precision", "reported"]},
    )


def measure(model: Simulation, status: Status, added_variances: NDArray) -> dict[str, float]:
    """Return this round's row of the history."""
    now, minimiser, play = status.solution, model._minimiser, model._dynamics.play
    if (estimate := model.analyst.estimate) is None:
        estimate = np.full(len(model.beta), np.nan)
    return {
        "round": model.round,
        "potential": now.potential,
        "potential_gap": now.potential - minimiser.potential,
        # The certificate is for the convex game, which a refusable minimum is not.
        "relative_gap": math.nan if play.minimum else now.relative_gap,
        "distance": math.sqrt(np.mean((now.kept - minimiser.kept) ** 2)),
        "max_regret": play.max_regret(status.profile),
        "estimation_cost": now.estimation_cost,
        "privacy_cost": now.privacy_cost,
        "social_cost": now.social_cost,
        "mean_kept": float(now.kept.mean()),
        "opted_out": int(np.count_nonzero(now.precisions == 0)),
        "squared_error": float(np.sum((estimate - model.beta) ** 2)),
        "expected_squared_error": _expected_squared_error(model, added_variances),
        **dict(zip(_estimate_columns(len(estimate)), estimate.tolist(), strict=True)),
    }


def people(model: Simulation) -> pd.DataFrame:
    """Return a row for each person."""
    precisions, variance = model.precisions, model.game.inherent_variance
    columns = {
        "precision": precisions,
        "kept": precisions / problem_of(model.game).cap,
        "noise_sd": np.sqrt(added_variance(precisions, variance)),
        "answer": model.answers,
        "reported": model._reports,
        "declared_precision": model._declared,
        "privacy_cost": problem_of(model.game).costs.value(precisions),
    }
    return pd.DataFrame(columns).rename_axis("person")


def add_people(model: Simulation) -> None:
    """Record everyone in one row of arrays: Mesa's agent rows would take over five times more."""
    row = {"round": model.round, "precision": model.precisions, "reported": model._reports.copy()}
    model.datacollector.add_table_row("people", row)


def people_history(model: Simulation) -> pd.DataFrame:
    """Return a row for each round and person."""
    table, count = model.datacollector.tables["people"], len(model.answers)
    precisions = np.concatenate(table["precision"])
    return pd.DataFrame(
        {
            "round": np.repeat(table["round"], count),
            "person": np.tile(np.arange(count), len(table["round"])),
            "precision": precisions,
            "kept": precisions / problem_of(model.game).cap,
            "reported": np.concatenate(table["reported"]),
        }
    )


def _expected_squared_error(model: Simulation, added_variances: NDArray) -> float:
    """Return |Ly − β|² + Σ|lᵢ|²sᵢ²: the answers are fixed, and only the added noise is drawn."""
    weights = model.analyst._weights
    if weights is None or not model._reports_are_linear:
        return math.nan
    bias = weights @ model.answers - model.beta
    variances = np.where(np.isfinite(added_variances), added_variances, 0.0)
    return float(bias @ bias + np.einsum("ji,ji->i", weights, weights) @ variances)


def _estimate_columns(coefficients: int) -> list[str]:
    return [f"estimate_{index}" for index in range(coefficients)]


def _latest(column: str, model: Simulation) -> float:
    return model._measures[column]
