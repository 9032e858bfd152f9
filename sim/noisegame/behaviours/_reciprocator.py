"""People who give in proportion to what others give."""

from noisegame._simulation import Contributor, Simulation
from noisegame.behaviours._parameter import Parameter

_RATIO = Parameter(1.0, at_least=0)


class Reciprocator(Contributor):
    """Keeps a multiple of the mean share that their neighbours keep: a conditional cooperator.

    Args:
        model: The `Simulation`.
        person: Their number.
        ratio: The multiple. Below 1 they give a little less than others do.
            By default it is 1, or a subclass's own `ratio`.

    Example:
        >>> from functools import partial
        >>> import noisegame as ng
        >>> from noisegame.behaviours import Honest
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> people = [Honest, partial(Reciprocator, ratio=0.8)]
        >>> ng.Simulation(game, contributor=people).run().precisions
        array([1. , 0.8])
    """

    behaviour = "reciprocator"
    description = "Keeps a share in proportion to what the neighbours keep."
    ratio = _RATIO
    _USES = ("neighbours",)
    _HAS_POTENTIAL = False

    def __init__(self, model: Simulation, person: int, ratio: float | None = None) -> None:
        _RATIO.set_up(self, ratio)
        super().__init__(model, person)

    def choose(self) -> float:
        """Return `ratio` times the neighbours' mean precision. With no neighbours, stay put."""
        others, total = self._neighbours_total()
        return self._allowed(self.ratio * total / others) if others else self.precision
