"""Play with no Mesa model, for a study that keeps two curves and a single round."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Game
from noisegame._simulation import rounds
from noisegame._simulation.crowd import Crowd
from noisegame._simulation.records import people_columns
from noisegame._simulation.setup import begin_play
from noisegame._simulation.stopping import Status


class BarePlay:
    """Takes the arguments of a `Simulation` with no code of a user's, and plays as that would.

    Nobody fits, and reports are made only in a round whose people are asked for.
    """

    def __init__(self, game: Game, *, rng: int, **arguments: Any) -> None:
        del arguments["engine"], arguments["record_people"]
        self._state, cast, _ = begin_play(game, rng, **arguments)
        self._crowd = Crowd(self._state, cast)
        self._now = now = self._state.now
        self.game, self.rows = now.game, self._state.source_rows(now.persons)
        self.equilibrium_kept = now.equilibrium_kept
        self.round = 0
        self.outcome: str | None = None
        # The mean share kept and the distance from the equilibrium, from round 0.
        self.curves = [now.curves(now.play.precisions / now.play.problem.cap)]

    def step(self) -> None:
        now, by_chance = self._now, self._crowd.move()
        self._draws, status = rounds.draw_noise(self._state), Status(now.play)
        self.round += 1
        self.outcome = now.stopping_rule.judge(status, by_chance=by_chance)
        self.curves.append(now.curves(status.precisions / now.play.problem.cap))

    @property
    def cycle_length(self) -> int | None:
        return self._now.stopping_rule.period if self.outcome == "cycle" else None

    def people(self) -> dict[str, NDArray]:
        """Return the columns of `Simulation.people`, with this round's reports."""
        rounds.gather_reports(self._state, self._draws)
        return people_columns(self._state)

    def measures(self) -> dict[str, float]:
        """Return a few columns of this round's row in `Simulation.history`."""
        play, (mean_kept, distance) = self._now.play, self.curves[-1]
        profile = play.profile()
        return {
            "mean_kept": mean_kept,
            "distance": distance,
            "opted_out": int(np.count_nonzero(play.precisions == 0)),
            "people": len(play.precisions),
            "estimation_cost": profile.estimation_cost if profile else math.inf,
        }
