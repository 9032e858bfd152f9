"""How much each person has given away, over all the rounds in which they reported one answer."""

import numpy as np
from numpy.typing import NDArray

from noisegame._privacy.noise import Noise


class Accountant:
    """Each person's total privacy loss, which is infinite after a report with no noise."""

    def __init__(self, people: int, noise: Noise) -> None:
        self.noise = noise
        self.spent = np.zeros(people)
        self.reports = np.zeros(people, dtype=int)

    def add(self, added_variances: NDArray) -> None:
        """Count a round of reports."""
        with np.errstate(divide="ignore"):
            self.spent += self.noise.loss(added_variances)
        self.reports += np.isfinite(added_variances)

    def take(self, rows: NDArray) -> None:
        """Keep only these people's accounts."""
        self.spent, self.reports = self.spent[rows], self.reports[rows]

    def extend(self, newcomers: int) -> None:
        """Open accounts for people who have not reported yet."""
        self.spent = np.pad(self.spent, (0, newcomers))
        self.reports = np.pad(self.reports, (0, newcomers))

    def epsilons(self, width: float, delta: float) -> NDArray:
        """Return each person's ε for everything that they have reported."""
        return self.noise.epsilon_of_loss(self.spent, width, delta)
