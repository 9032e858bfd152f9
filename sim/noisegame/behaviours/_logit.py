"""People who best-respond with noise."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, bounded_array, read_only
from noisegame._game import nearest_actions
from noisegame._simulation import Contributor, Simulation
from noisegame.behaviours._parameter import Parameter

# The default levels are m·sinh(k × this): even up to the equilibrium's mean m, and geometric above.
_SPACING = 1 / 24
_LEAST_MEAN = 1e-12  # which keeps the levels under 700


class Logit(Contributor):
    """Draws one of several levels, with chances ∝ exp(−own cost/T).

    T is `temperature` times the mean privacy cost at the equilibrium of the first game, with no
    policy. If everyone does so in turn, and values accuracy at 1, the long-run law of the
    precisions is ∝ exp(−potential/T). This is the logit response of Blume, "The Statistical
    Mechanics of Strategic Interaction" (1993).

    Args:
        model: The `Simulation`.
        person: Their number.
        temperature: Near 0 they choose the best level, and when it is large, any level.
        levels: The shares that they may keep, each taken to the nearest that the rules allow. By
            default they run from 0 to 1, about 6% apart near the equilibrium's mean share.

    Example:
        >>> from functools import partial
        >>> import noisegame as ng
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> careful = partial(Logit, temperature=0.001, levels=[0.1, 0.5, 1.0])
        >>> ng.Simulation(game, contributor=careful, rng=0).run(10).precisions
        array([0.5, 0.5])
    """

    behaviour = "logit"
    description = "Chooses at random, and is the more likely to pick a level the less it costs."
    temperature = Parameter(above=0)
    _USES = ("cost_at",)
    _HAS_POTENTIAL = False  # to be at the equilibrium is a chance, and does not last

    def __init__(
        self,
        model: Simulation,
        person: int,
        temperature: float = 1.0,
        levels: ArrayLike | None = None,
    ) -> None:
        self.temperature = temperature
        self.levels = levels
        super().__init__(model, person)

    @property
    def levels(self) -> tuple[float, ...] | None:
        """The shares that they choose from, or None for the default."""
        return self._levels

    @levels.setter
    def levels(self, levels: ArrayLike | None) -> None:
        self._levels = None
        if levels is not None:
            shares = bounded_array(levels, "levels", at_least=0, at_most=1)
            if shares.ndim != 1 or not len(shares):
                raise InputError("levels must be a list of shares kept, such as [0.1, 0.5, 1].")
            self._levels = tuple(shares.tolist())

    def choose(self) -> float:
        """Return a precision drawn by its cost. While none gives an estimate, stay put."""
        now, row = self._place()
        mean_kept, play = now.equilibrium_kept if now.determined else 1.0, now.play
        rules = play.problem.floor.item(row), play.minimum, now.highest[row]
        precisions = _choices(self._levels, mean_kept, play.problem.cap, *rules)
        costs = np.asarray(self.cost_at(precisions))
        best = costs.argmin()
        if costs[best] == math.inf:
            return self.precision
        if not (heat := self.temperature * self._state.temperature_scale):
            return precisions.item(best)
        # Clipped, since nothing that dear is ever drawn, and the quotient could overflow.
        odds = np.exp(np.maximum(costs[best] - costs, -700 * heat) / heat).cumsum()
        return precisions.item(odds.searchsorted((1 - self.random.random()) * odds.item(-1)))


@lru_cache(maxsize=256)
def _choices(
    levels: tuple[float, ...] | None, mean_kept: float, cap: float, *rules: float
) -> NDArray:
    """Return the distinct precisions that the levels give, within a floor, minimum and ceiling."""
    if levels is None:
        scale = max(mean_kept, _LEAST_MEAN)
        levels = (*scale * np.sinh(np.arange(0, math.asinh(1 / scale), _SPACING)), 1.0)
    allowed, _ = nearest_actions(np.multiply(levels, cap), *rules)
    return read_only(np.unique(allowed))
