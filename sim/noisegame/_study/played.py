"""One replicate's simulation, played to its end, and the round that stands for it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._common import Array, Indices, InputError
from noisegame._game import Game
from noisegame._simulation import (
    cycle_length_of,
    disclosed,
    equilibrium_kept_of,
    has_game,
    is_over,
    play_out,
    rows_of,
    start_of,
)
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
    disclosed: NDArray[np.bool_]  # who has no ε

    @classmethod
    def of(cls, model: Simulation) -> Round:
        game, estimate = _game_of(model), model.analyst.estimate
        estimate = None if estimate is None else estimate.copy()
        return cls(model.round, game, rows_of(model), model.people, estimate, disclosed(model))


@dataclass(frozen=True, eq=False)
class PlayedOut:
    round: Round
    measures: dict[str, float]
    history: Array  # a row for each of the curves, and the equilibrium's share kept, from round 0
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
    build: Callable[..., Simulation], max_rounds: int, phase: int, lateness: float, *, exact: bool
) -> PlayedOut:
    """Play to the end, and take the last round, or go `phase` rounds further into a cycle.

    Of play that goes on and on in one game, take the round that lies a share `lateness` back into
    its second half. If the number of rounds is `exact`, always take the last.
    """
    late = None if exact else max_rounds - int(lateness * ((max_rounds + 1) // 2))
    kept: dict[str, Round] = {}

    def keep(model: Simulation) -> float:
        if not np.array_equal(np.asarray(model.prior_mean), np.asarray(known)):
            raise InputError(
                "A study measures errors from one truth and one prior, so it cannot follow "
                "new_wave() or a prior that is announced in play. Use ng.experiment for that."
            )
        if model.round == late:
            kept["late"] = Round.of(model)
        if "late" in kept and (model.outcome or _game_of(model) is not kept["late"].game):
            del kept["late"]
        if is_over(model) or not model.running:
            kept["last"] = Round.of(model)
        return equilibrium_kept_of(model)

    model = build(model_reporters={"_study": keep})
    known = model.prior_mean
    start = {"_study": equilibrium_kept_of(model)}
    play_out(model, max_rounds, exact=exact)
    history, last = model.datacollector.model_vars, kept.get("last")
    measures = {"rounds": float(model.round), "converged": float(model.outcome == "converged")}
    unending = model.outcome == "max_rounds" and not exact and model.round == max_rounds
    period = None if unending else 1 if exact else cycle_length_of(model) or 1
    if last is None or last.number < model.round:  # the analyst stopped it
        kept["last"] = Round.of(model)
    for _ in range(phase % (period or 1)):
        model.step()
    chosen = kept.get("late", kept["last"]) if unending else kept["last"]
    measured = {name: history[name][chosen.number - 1] for name in OF_THE_HISTORY}
    measures |= {name: value for name, value in measured.items() if value < np.inf}
    start |= start_of(model)
    curves = np.array([[start[name], *history[name]] for name in (*CURVES, "_study")])
    return PlayedOut(chosen, measures, curves, period)


def _game_of(model: Simulation) -> Game | None:
    return model.game if has_game(model) else None
