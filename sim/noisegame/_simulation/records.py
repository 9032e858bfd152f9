"""What is measured after each round, the tables that hold it, and what a run returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import mesa
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._game import Solution, problem_of
from noisegame._privacy import added_variance
from noisegame._simulation.activation import Status
from noisegame._simulation.state import state_of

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


_MEANINGS = {
    "converged": "a certified equilibrium",
    "settled": "nobody moves, but there is no certificate",
    "cycle": "play repeats itself without reaching an equilibrium",
    "trivial": "no estimate exists, and nobody moves",
    "max_rounds": "stopped while play was still going on",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """How play ended.

    Attributes:
        outcome: "converged", "settled", "cycle", "trivial" or "max_rounds".
        rounds: how many were played.
        precisions: everyone's precision in the last round, (n,).
        estimate: the analyst's last estimate, (d,), or None if none exists.
        history: a row for each round.
        people: a row for each person, in the last round.
        people_history: a row for each round and person, or None without `record_people`.
    """

    outcome: str
    rounds: int
    precisions: NDArray
    estimate: NDArray | None
    history: pd.DataFrame
    people: pd.DataFrame
    people_history: pd.DataFrame | None

    def __repr__(self) -> str:
        last = self.history.iloc[-1]
        return (
            f"Run of {len(self.people):,} people\n"
            f"  outcome          {self.outcome} ({_MEANINGS[self.outcome]})\n"
            f"  rounds           {self.rounds}\n"
            f"  mean kept        {last['mean_kept']:.4g}\n"
            f"  estimation cost  {last['estimation_cost']:.6g}"
        )


def collector(coefficients: int, latest: dict[str, float]) -> mesa.DataCollector:
    """Return a collector with a column for each measure and each estimated coefficient."""
    columns = [*_MEASURES, *_estimate_columns(coefficients)]
    return mesa.DataCollector(
        model_reporters={column: [latest.get, [column]] for column in columns},
        tables={"people": ["round", "precision", "reported"]},
    )


def measure(
    model: Simulation, status: Status, minimiser: Solution, added_variances: NDArray
) -> dict[str, float]:
    """Return this round's row of the history."""
    state = state_of(model)
    now, play, fit = status.solution, state.play, state.fit if state.linear_reports else None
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
        "expected_squared_error": fit.expected_squared_error(
            model.answers, model.beta, added_variances
        )
        if fit
        else math.nan,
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
        "reported": state_of(model).reports,
        "declared_precision": state_of(model).declared,
        "privacy_cost": problem_of(model.game).costs.value(precisions),
    }
    return pd.DataFrame(columns).rename_axis("person")


def add_people(model: Simulation) -> None:
    """Record everyone in one row of arrays: Mesa's agent rows would take over five times more."""
    row = {
        "round": model.round,
        "precision": model.precisions,
        "reported": state_of(model).reports.copy(),
    }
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


def _estimate_columns(coefficients: int) -> list[str]:
    return [f"estimate_{index}" for index in range(coefficients)]
