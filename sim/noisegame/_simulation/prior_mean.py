"""The estimate that the analyst holds before anyone answers."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from noisegame._common import Array, InputError, read_only, stream
from noisegame._game import Game, people_of
from noisegame._simulation.answers import vector


@dataclass(frozen=True, eq=False)
class PriorMean:
    """The estimate that the analyst starts from: given, or else the truth with a seeded error."""

    given: Array | None
    seed: int = 0

    @classmethod
    def of(cls, game: Game, given: ArrayLike | None, seed: int) -> PriorMean:
        if given is None:
            return cls(None, seed)
        if people_of(game).prior is None:
            raise InputError(
                "prior_mean would have no weight, since the game has no prior. Say how precise it "
                "is, with Game(..., prior_precision=...)."
            )
        return cls(read_only(vector(given, "prior_mean", game.features.shape[1], "coefficient")))

    def under(self, game: Game, beta: Array) -> Array | None:
        """Return m, or None with no prior. A drawn one is as precise as the game now says."""
        if (prior := people_of(game).prior) is None:
            return None
        if self.given is not None:
            return self.given
        return read_only(prior.draw_mean(stream(self.seed, "prior"), beta))
