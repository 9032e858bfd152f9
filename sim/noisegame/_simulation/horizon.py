"""How long a model plays. A rest ends play only if nobody in the model may move again."""

import math
from typing import NamedTuple

import mesa

from noisegame._simulation.overrides import has_own_code


class Horizon(NamedTuple):
    """The last round to play, and whether an outcome may end play before it."""

    last_round: float = math.inf
    exact: bool = False  # no outcome does
    wary: bool = False  # only if everything in the model `stops_at_rest`

    def ends_early(self, model: mesa.Model) -> bool:
        """Say whether an outcome ends this model's play."""
        return not self.exact and (not self.wary or stops_at_rest(model))


def stops_at_rest(model: mesa.Model) -> bool:
    """Say whether the model and its agents are all built in, or say that a rest is final."""
    return all(map(_stops, (model, *model._built)))  # noqa: SLF001


def _stops(part: object) -> bool:
    said = getattr(part, "stops_at_rest", None)
    return not has_own_code(part) if said is None else bool(said)
