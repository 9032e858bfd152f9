"""The unit in which a behaviour's temperature is stated."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from noisegame._common import InputError
from noisegame._game import Game

_NO_POLICY = {
    "estimator": "gls",
    "pay": 0.0,
    "min_kept": 0.0,
    "max_kept": 1.0,
    "prior_precision": 0.0,
}
_SCALES: WeakKeyDictionary[Game, float] = WeakKeyDictionary()  # replicates share their game


def temperature_scale(game: Game) -> float:
    """Return the mean privacy cost at the equilibrium with no policy and no public data.

    So a treatment changes what people choose between, and not how well they choose.
    """
    if game not in _SCALES:
        bare = game
        for name, value in _NO_POLICY.items():
            if np.any(getattr(bare, name) != value):
                with suppress(InputError):  # a custom cost may need its bounds, few people a prior
                    bare = bare.replace(**{name: value})
        solution = bare.equilibrium()
        _SCALES[game] = solution.privacy_cost / len(solution.kept)
    return _SCALES[game]
