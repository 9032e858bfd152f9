"""People who best-respond with noise."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, bounded_array
from noisegame._game import kernel
from noisegame._simulation import Contributor, Simulation
from noisegame.behaviours._parameter import Parameter

_TEMPERATURE = Parameter(1.0, above=0)

# The default levels are m·sinh(k × this): even up to the equilibrium's mean m, and geometric above.
_SPACING = 1 / 24
_LEAST_MEAN = 1e-12  # which keeps the levels under 700
_NEVER = 45.0  # a chance of e⁻⁴⁵ is finer than a random float can tell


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
            By default it is 1, or a subclass's own `temperature`.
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
    temperature = _TEMPERATURE
    _levels: tuple[float, ...] | None = None
    _USES = ("cost_at",)
    _HAS_POTENTIAL = False  # to be at the equilibrium is a chance, and does not last

    def __init__(
        self,
        model: Simulation,
        person: int,
        temperature: float | None = None,
        levels: ArrayLike | None = None,
    ) -> None:
        _TEMPERATURE.set_up(self, temperature)
        if levels is not None:
            self.levels = levels
        super().__init__(model, person)

    @property
    def levels(self) -> tuple[float, ...] | None:
        """The shares that they choose from, or None for the default."""
        return self._levels

    @levels.setter
    def levels(self, levels: ArrayLike | None) -> None:
        self._levels = _checked(levels)

    def choose(self) -> float:
        """Return a precision drawn by its cost. While none gives an estimate, stay put."""
        precisions, costs = self._options()
        best = _cheapest(costs)
        if costs[best] == math.inf:
            return self.precision
        heat = self.temperature * self._cost_unit()
        return precisions[_drawn(costs, costs[best], heat, self._uniform()) if heat > 0 else best]

    def _grid(self) -> NDArray:
        now, levels = self._state.now, self.levels
        if levels is not self._levels:  # a subclass's own
            levels = _checked(levels)
        mean_kept = now.equilibrium_kept if now.determined and levels is None else 1.0
        return _precisions(levels, mean_kept, now.play.problem.cap)


def _checked(levels: ArrayLike | None) -> tuple[float, ...] | None:
    if levels is None:
        return None
    shares = bounded_array(levels, "levels", at_least=0, at_most=1)
    if shares.ndim != 1 or not len(shares):
        raise InputError("levels must be a list of shares kept, such as [0.1, 0.5, 1].")
    return tuple(shares.tolist())


@kernel
def _cheapest(costs: NDArray) -> int:
    best = 0
    for level in range(len(costs)):
        if costs[level] < costs[best]:
            best = level
    return best


@kernel
def _drawn(costs: NDArray, least: float, heat: float, uniform: float) -> int:
    """Return a level, with chances ∝ exp(−cost/heat). The costs become running sums of those."""
    total = 0.0
    for level in range(len(costs)):
        excess = (costs[level] - least) / heat
        if excess < _NEVER:
            total += math.exp(-excess)
        costs[level] = total
    level = 0
    while costs[level] < (1 - uniform) * total:
        level += 1
    return level


@lru_cache(maxsize=256)
def _precisions(levels: tuple[float, ...] | None, mean_kept: float, cap: float) -> NDArray:
    """Return the levels as precisions, in rising order."""
    if levels is None:
        scale = max(mean_kept, _LEAST_MEAN)
        levels = (*scale * np.sinh(np.arange(0, math.asinh(1 / scale), _SPACING)), 1.0)
    return np.sort(np.multiply(levels, cap))
