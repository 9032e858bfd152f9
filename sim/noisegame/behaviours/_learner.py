"""People who learn by trial and error."""

import math

from noisegame._simulation import Contributor, Simulation
from noisegame.behaviours._parameter import Parameter

_STEP_SIZE = Parameter(0.3, above=0, at_most=50)


class Learner(Contributor):
    """Tries λ·exp(step·N(0, 1)), and stays there if their own cost is lower.

    They see nothing but their own cost. Someone who starts by giving nothing has nothing to vary.

    Args:
        model: The `Simulation`.
        person: Their number.
        step: The standard deviation of the logarithm of a trial. It is kept as `step_size`.
            By default it is 0.3, or a subclass's own `step_size`.

    Example:
        >>> import noisegame as ng
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> ng.Simulation(game, contributor=Learner, rng=0).run(300).precisions.round(1)
        array([0.5, 0.5])
    """

    behaviour = "learner"
    description = "Tries a little more or less, and stays there if it costs them less."
    step_size = _STEP_SIZE
    _USES = ("cost_at",)

    def __init__(self, model: Simulation, person: int, step: float | None = None) -> None:
        _STEP_SIZE.set_up(self, step)
        super().__init__(model, person)

    def choose(self) -> float:
        """Return the trial if it costs less, and the present precision if not."""
        precision = self.precision
        own = self.cost_at(precision)
        if own == math.inf:  # no trial can bring an estimate back
            return precision
        # Box and Muller's normal draw.
        radius = math.sqrt(-2 * math.log(1 - self._uniform()))
        normal = radius * math.cos(2 * math.pi * self._uniform())
        trial = self._allowed(precision * math.exp(self.step_size * normal))
        return trial if self.cost_at(trial) < own else precision
