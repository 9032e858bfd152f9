"""Running moments, from which every Monte Carlo figure and its standard error follow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Moments:
    """The count, the mean and the central sums of powers 2 to 4, along the first axis of `sums`.

    Each element has its own count. A figure that too few replicates define is NaN. The higher
    powers of a huge squared error may overflow, which harms neither its mean nor its spread.
    """

    sums: NDArray

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, values: NDArray) -> Moments:
        """Summarise a row per replicate, leaving out NaN."""
        defined = ~np.isnan(values)
        count = defined.sum(axis=0)
        # Measuring from one of the values gives a constant exactly no spread.
        origin = np.nan_to_num(np.fmax.reduce(values, axis=0, initial=np.nan))
        mean = origin + np.where(defined, values - origin, 0).sum(axis=0) / np.maximum(count, 1)
        deviations = np.where(defined, values - mean, 0)
        squares = deviations**2
        powers = [(squares * factor).sum(axis=0) for factor in (1, deviations, squares)]
        return cls(np.array([count, mean, *powers]))

    @np.errstate(over="ignore", invalid="ignore")
    def __add__(self, other: Moments) -> Moments:
        """Pool two samples, by the pairwise updates of Chan, Golub and LeVeque and of Pébay."""
        n_a, mean_a, a2, a3, a4 = self.sums
        n_b, mean_b, b2, b3, b4 = other.sums
        count = n_a + n_b
        p, q = n_a / np.maximum(count, 1), n_b / np.maximum(count, 1)
        step = mean_b - mean_a
        between = step**2 * n_a * q
        second = a2 + b2 + between
        third = a3 + b3 + step * (between * (p - q) + 3 * (p * b2 - q * a2))
        fourth = a4 + b4 + 4 * step * (p * b3 - q * a3)
        fourth += step**2 * (between * (p * p - p * q + q * q) + 6 * (p * p * b2 + q * q * a2))
        return Moments(np.array([count, mean_a + q * step, second, third, fourth]))

    @property
    def count(self) -> NDArray:
        return self.sums[0].astype(np.int64)

    @property
    def mean(self) -> NDArray:
        return np.where(self.sums[0] > 0, self.sums[1], np.nan)

    @property
    def mean_mcse(self) -> NDArray:
        return self.sd / np.sqrt(self._count_if_several)

    @property
    def sd(self) -> NDArray:
        return np.sqrt(self.sums[2] / (self._count_if_several - 1))

    @property
    def sd_mcse(self) -> NDArray:
        """Uses the sample's own fourth moment, so it holds for estimates that are not normal."""
        count, sd = self._count_if_several, self.sd
        variance_of_variance = (self.sums[4] / count - sd**4 * (count - 3) / (count - 1)) / count
        return root_mcse(sd, np.sqrt(np.maximum(variance_of_variance, 0)))

    @property
    def _count_if_several(self) -> NDArray:
        return np.where(self.sums[0] > 1, self.sums[0], np.nan)


def root_mcse(root: NDArray, square_mcse: NDArray) -> NDArray:
    """Return the standard error of a square root from that of its square (the delta method)."""
    return square_mcse / np.where(root > 0, 2 * root, 1)


def mean_columns(name: str, moments: Moments) -> dict[str, NDArray]:
    return {name: moments.mean, f"{name}_mcse": moments.mean_mcse}
