"""People who add no more noise than they must."""

import math

from noisegame._simulation import Contributor


class Honest(Contributor):
    """Adds no noise, or under a ceiling (`max_kept`) the least that is allowed.

    Args:
        model: The `Simulation`.
        person: Their number.

    Example:
        >>> import noisegame as ng
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> ng.Simulation(game, contributor=[Honest, ng.Contributor]).run().precisions.round(3)
        array([1.   , 0.297])
    """

    behaviour = "honest"
    description = "Adds no more noise than the rules demand, whatever it costs."
    _USES = ()

    def choose(self) -> float:
        """Return the highest precision that is allowed."""
        return self._allowed(math.inf)
