"""People who copy those who are better off."""

import math

from noisegame._simulation import Contributor, Simulation
from noisegame.behaviours._parameter import Parameter

_TEMPERATURE = Parameter(1.0, above=0)


class Imitator(Contributor):
    """Looks at one neighbour at random, and tends to copy their share if they are better off.

    The chance is 1/(1 + exp((their cost − own cost)/T)), which is known as the Fermi rule. T is
    `temperature` times the mean privacy cost at the equilibrium of the first game, with no policy.

    Args:
        model: The `Simulation`.
        person: Their number.
        temperature: Near 0 they copy just those who are better off, and when it is large, anyone.
            By default it is 1, or a subclass's own `temperature`.

    Example:
        >>> import noisegame as ng
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> model = ng.Simulation(game, contributor=[Imitator, ng.Contributor], rng=0)
        >>> model.run(100).precisions.round(2)
        array([0.5, 0.5])
    """

    behaviour = "imitator"
    description = "Looks at a neighbour, and tends to copy their share if they are better off."
    temperature = _TEMPERATURE
    _USES = ("cost_at", "neighbours")
    _HAS_POTENTIAL = False

    def __init__(self, model: Simulation, person: int, temperature: float | None = None) -> None:
        _TEMPERATURE.set_up(self, temperature)
        super().__init__(model, person)

    def choose(self) -> float:
        """Return a neighbour's precision, or their own. While no estimate exists, stay put."""
        precision = self.precision
        own = self.cost_at(precision)
        if own == math.inf:
            return precision
        other = self._any_neighbour()
        if other.person == self.person:  # they have none
            return precision
        excess = other.cost_at(other.precision) - own
        heat = self.temperature * self._cost_unit()
        # 1/(1 + eˣ) by way of tanh, which cannot overflow.
        chance = (1 - math.tanh(excess / heat / 2)) / 2 if heat > 0 else 1.0 if excess < 0 else 0.0
        return self._allowed(other.precision) if self._uniform() < chance else precision
