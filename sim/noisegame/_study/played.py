"""One replicate's simulation, played to its end, and the round that stands for it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from noisegame._common import Array, Indices
from noisegame._game import Game
from noisegame._simulation import cycle_length_of, has_game, rows_of, start_of
from noisegame._study.response import Choice

if TYPE_CHECKING:
    from noisegame._simulation import Simulation

CURVES = ("mean_kept", "distance")
OF_THE_HISTORY = ("mean_kept", "opted_out", "people", "distance", "estimation_cost")


@dataclass(frozen=True, eq=False)
class Round:
    """A round as it was recorded, before the analyst could change the people or the rules."""

    number: int
    game: Game | None
    rows: Indices
    people: pd.DataFrame
    estimate: Array | None

    @classmethod
    def of(cls, model: Simulation) -> Round:
        game, estimate = model.game if has_game(model) else None, model.analyst.estimate
        estimate = None if estimate is None else estimate.copy()
        return cls(model.round, game, rows_of(model), model.people, estimate)


@dataclass(frozen=True, eq=False)
class PlayedOut:
    round: Round
    measures: dict[str, float]
    history: Array  # a row for each of the curves, from round 0 on
    period: int | None  # 1 for play at rest, and None for play that never ended

    @cached_property
    def choice(self) -> Choice:
        assert self.round.game is not None
        precisions = self.round.people["precision"].to_numpy()
        return Choice(self.round.game, precisions, certified=bool(self.measures["converged"]))

    def curves_at(self, rounds: Array) -> Array:
        """Play that has ended stays as it is, or goes on cycling."""
        last = self.history.shape[1] - 1
        cycled = last - (last - rounds) % (self.period or 1)
        return self.history[:, np.where(rounds <= last, rounds, cycled)]


def play(
    build: Callable[..., Simulation], max_rounds: int, phase: int, lateness: float
) -> PlayedOut:
    """Play to the end, and take the last round, or go `phase` rounds further into a cycle.

    Of play that never ends, take the round that lies a share `lateness` back into its second half.
    """
    late, kept = max_rounds - int(lateness * ((max_rounds + 1) // 2)), {}

    def keep(model: Simulation) -> None:
        if model.round == late:
            kept["late"] = Round.of(model)
        if model.outcome is not None:
            kept["last"] = Round.of(model)

    model = build(model_reporters={"_study": keep})
    while model.outcome is None and model.round < max_rounds:
        model.step()
    measures = {"rounds": float(model.round), "converged": float(model.outcome == "converged")}
    period = None if model.outcome is None else cycle_length_of(model) or 1
    for _ in range(phase % (period or 1)):
        model.step()
    chosen, history = kept["last" if period else "late"], model.datacollector.model_vars
    measured = {name: history[name][chosen.number - 1] for name in OF_THE_HISTORY}
    measures |= {name: value for name, value in measured.items() if value < np.inf}
    start = start_of(model)
    return PlayedOut(chosen, measures, np.array([[start[c], *history[c]] for c in CURVES]), period)
