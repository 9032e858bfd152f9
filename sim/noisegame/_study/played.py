"""One replicate's simulation, played to its end, and the round that stands for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Indices, InputError
from noisegame._game import Game
from noisegame._simulation import (
    BarePlay,
    cycle_length_of,
    disclosed,
    equilibrium_kept_of,
    has_game,
    is_over,
    people_columns_of,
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
    people: Mapping[str, NDArray]
    estimate: Array | None
    disclosed: NDArray[np.bool_]  # who has no ε

    @classmethod
    def of(cls, model: Simulation) -> Round:
        game, estimate = _game_of(model), model.analyst.estimate
        estimate = None if estimate is None else estimate.copy()
        people = people_columns_of(model)
        return cls(model.round, game, rows_of(model), people, estimate, disclosed(model))

    @classmethod
    def of_bare(cls, bare: BarePlay) -> Round:
        nobody = np.zeros(len(bare.rows), bool)
        return cls(bare.round, bare.game, bare.rows, bare.people(), None, nobody)


@dataclass(frozen=True, eq=False)
class PlayedOut:
    round: Round
    measures: dict[str, float]
    history: Array  # a row for each of the curves, and the equilibrium's share kept, from round 0
    period: int | None  # 1 for play at rest, and None for play that never ended

    @cached_property
    def choice(self) -> Choice:
        assert self.round.game is not None
        precisions = self.round.people["precision"]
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
    late = None if exact else _late_round(max_rounds, lateness)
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


def play_bare(
    build: Callable[[], BarePlay], max_rounds: int, phase: int, lateness: float, *, exact: bool
) -> PlayedOut:
    """Return what `play` would, where nobody has code of their own, so the game stays."""
    bare, late = build(), None if exact else _late_round(max_rounds, lateness)
    chosen = None
    while bare.round < max_rounds and (exact or bare.outcome is None):
        bare.step()
        if bare.round == late:
            chosen = Round.of_bare(bare), bare.measures()
    measures = {"rounds": float(bare.round), "converged": float(bare.outcome == "converged")}
    period = 1 if exact else (bare.cycle_length or 1) if bare.outcome else None
    if period or chosen is None:
        for _ in range(phase % (period or 1)):
            bare.step()
        chosen = Round.of_bare(bare), bare.measures()
    measures |= {name: value for name, value in chosen[1].items() if value < np.inf}
    curves = np.array([(*each, bare.equilibrium_kept) for each in bare.curves]).T
    return PlayedOut(chosen[0], measures, curves, period)


def _late_round(max_rounds: int, lateness: float) -> int:
    return max_rounds - int(lateness * ((max_rounds + 1) // 2))


def _game_of(model: Simulation) -> Game | None:
    return model.game if has_game(model) else None
