"""The people of the game: contributors who blur their answers, and the analyst who fits them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import mesa
import numpy as np
from numpy.typing import NDArray

from noisegame._inference import Fit
from noisegame._simulation.state import state_of

if TYPE_CHECKING:
    from noisegame._simulation.model import Simulation


@dataclass(slots=True)
class Report:
    """What the analyst is told: a noisy answer, and its precision. Precision 0 means no answer."""

    answer: float
    precision: float


class Contributor(mesa.Agent):
    """A person who blurs their answer, weighing their privacy against the estimate's quality."""

    model: Simulation

    def __init__(self, model: Simulation, person: int) -> None:
        super().__init__(model)
        self._person = person
        self._answer = float(model.answers[person])
        self._play = state_of(model).play

    @property
    def person(self) -> int:
        """i: this person's row in the game's features and in a run's `people`."""
        return self._person

    @property
    def features(self) -> NDArray:
        """xᵢ, which is public."""
        return self.model.game.features[self._person]

    @property
    def answer(self) -> float:
        """yᵢ, which is private, and the same in every round."""
        return self._answer

    @property
    def precision(self) -> float:
        """λᵢ = 1/(σ² + the variance that this person adds). 0 means that they opt out."""
        return self._play.precisions.item(self._person)

    def privacy_cost(self, precision: float) -> float:
        """Return cᵢ(λ), what it costs this person to answer with a given precision."""
        value, _ = self._play.problem.costs.of_person(self._person)
        return float(value(precision))

    def best_response(self) -> float:
        """Return the λᵢ that minimises cᵢ(λᵢ) + f(λ), given everyone else's precision."""
        return self._play.best_response(self._person)

    def choose(self) -> float:
        """Return the precision to use this round. Override this for another behaviour."""
        return self.best_response()

    def report(self) -> Report:
        """Return the answer with this round's noise added, and the precision that it declares."""
        return Report(self._answer + state_of(self.model).noise.item(self._person), self.precision)


class Analyst(mesa.Agent):
    """Fits the announced estimator, knowing only the features and what people report.

    Attributes:
        estimate: the latest coefficients, or None while the reports do not determine them.
    """

    def __init__(self, model: Simulation) -> None:
        super().__init__(model)
        self.estimate: NDArray | None = None

    def fit(self, reports: NDArray, precisions: NDArray) -> None:
        """Estimate β as Lỹ. Under GLS, L = (X'ΛX)⁻¹X'Λ for the declared precisions Λ."""
        fit = state_of(self.model).fit = Fit.announced(self.model.game, precisions)
        self.estimate = fit.estimates(np.where(precisions > 0, reports, 0.0)) if fit else None
