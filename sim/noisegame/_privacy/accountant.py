"""How much each person has given away, over all the rounds in which they reported one answer."""

import numpy as np
from numpy.typing import NDArray


class Accountant:
    """Sums over rounds of 1/s and 1/s², s being the added noise's standard deviation.

    They are infinite after a report with no noise. Laplace guarantees compose by the first, and
    Gaussian ones by the second.
    """

    def __init__(self, people: int) -> None:
        self.inverse_sd = np.zeros(people)
        self.inverse_variance = np.zeros(people)
        self.reports = np.zeros(people, dtype=int)

    def add(self, added_variances: NDArray) -> None:
        with np.errstate(divide="ignore"):
            inverse = 1 / added_variances
        self.inverse_variance += inverse
        self.inverse_sd += np.sqrt(inverse)
        self.reports += inverse > 0
