"""The kinds of noise that a contributor can add, and the differential privacy that each buys.

Every variance here is an added one, s²: 0 with no noise, and infinite for someone who sends
nothing. `width` is Δ, that of the answers' public range.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._privacy.flips import flip_chance
from noisegame._privacy.gaussian import gaussian_epsilon, largest_ratio

Shape = int | tuple[int, ...]


class Noise(ABC):
    """A way to blur an answer that leaves the report unbiased."""

    name: str
    label: str
    setting_name = "noise_sd"
    additive = True  # what is added does not depend on the answer
    yes_no_only = False
    fails_because: str | None = None  # why it gives no ε, whatever its variance

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: Shape) -> NDArray:
        """Return the randomness that `added` takes."""

    @abstractmethod
    def loss(self, variances: NDArray) -> NDArray:
        """Return the measure of a report's privacy loss that adds up over reports."""

    @abstractmethod
    def epsilon_of_loss(self, loss: NDArray, width: float, delta: float) -> NDArray:
        """Return the ε of reports whose losses add up to `loss`."""

    @abstractmethod
    def least_variance(self, epsilon: float, width: float, delta: float) -> float:
        """Return the variance at which one report has this ε."""

    def added(self, draws: NDArray, variances: NDArray, answers: NDArray) -> NDArray:
        """Return each report less its answer, or NaN for someone who sends nothing."""
        return np.sqrt(np.where(np.isfinite(variances), variances, np.nan)) * draws

    def epsilon(self, variances: ArrayLike, width: float, delta: float) -> NDArray:
        """Return the ε of one report."""
        with np.errstate(divide="ignore"):
            loss = self.loss(np.asarray(variances, dtype=float))
        return self.epsilon_of_loss(loss, width, delta)

    def delta(self, stated: float) -> float:
        """Return the δ at which this noise's ε holds, if the scenario allows `stated`."""
        return 0.0

    def setting(self, variances: ArrayLike) -> NDArray:
        """Return what a questionnaire is set to for these variances: see `setting_name`."""
        return np.sqrt(variances)


class Gaussian(Noise):
    """Guarantees compose by μ² = Σ(Δ/s)²."""

    name, label = "gaussian", "Gaussian noise"

    def draw(self, rng: np.random.Generator, size: Shape) -> NDArray:
        return rng.standard_normal(size)

    def loss(self, variances: NDArray) -> NDArray:
        return 1 / variances

    def epsilon_of_loss(self, loss: NDArray, width: float, delta: float) -> NDArray:
        return gaussian_epsilon(width * np.sqrt(loss), delta)

    def least_variance(self, epsilon: float, width: float, delta: float) -> float:
        return (width / largest_ratio(epsilon, delta)) ** 2

    def delta(self, stated: float) -> float:
        return stated


class Laplace(Noise):
    """ε = √2·Δ/s, and the values of ε add up."""

    name, label = "laplace", "Laplace noise"

    def draw(self, rng: np.random.Generator, size: Shape) -> NDArray:
        return rng.laplace(0.0, math.sqrt(0.5), size)

    def loss(self, variances: NDArray) -> NDArray:
        return np.sqrt(1 / variances)

    def epsilon_of_loss(self, loss: NDArray, width: float, delta: float) -> NDArray:
        return math.sqrt(2) * (width * loss)

    def least_variance(self, epsilon: float, width: float, delta: float) -> float:
        return 2 * (width / epsilon) ** 2


class Uniform(Noise):
    """Only someone who sends nothing has a guarantee."""

    name, label = "uniform", "uniform noise"
    fails_because = "uniform noise is bounded, so a report rules some answers out for certain"

    def draw(self, rng: np.random.Generator, size: Shape) -> NDArray:
        return rng.uniform(-math.sqrt(3), math.sqrt(3), size)

    def loss(self, variances: NDArray) -> NDArray:
        return np.where(np.isfinite(variances), np.inf, 0.0)

    def epsilon_of_loss(self, loss: NDArray, width: float, delta: float) -> NDArray:
        return loss.copy()

    def least_variance(self, epsilon: float, width: float, delta: float) -> float:
        return math.inf

    def delta(self, stated: float) -> float:
        return stated


class RandomisedResponse(Noise):
    """A 0 or 1 is flipped with the chance q, and z is sent. The report is (z − q)/(1 − 2q).

    ε = ln((1 − q)/q) = 2·asinh(1/(2s)), and the values of ε add up.
    """

    name, label = "randomised_response", "randomised response"
    setting_name = "flip_chance"
    additive = False
    yes_no_only = True

    def draw(self, rng: np.random.Generator, size: Shape) -> NDArray:
        return rng.random(size)

    def added(self, draws: NDArray, variances: NDArray, answers: NDArray) -> NDArray:
        chances = flip_chance(variances)
        stretch = np.sqrt(1 + 4 * np.where(np.isfinite(variances), variances, np.nan))
        return (1 - 2 * answers) * ((draws < chances) - chances) * stretch

    def loss(self, variances: NDArray) -> NDArray:
        return 2 * np.arcsinh(0.5 / np.sqrt(variances))

    def epsilon_of_loss(self, loss: NDArray, width: float, delta: float) -> NDArray:
        return loss.copy()

    def least_variance(self, epsilon: float, width: float, delta: float) -> float:
        return math.exp(-epsilon) / math.expm1(-epsilon) ** 2

    def setting(self, variances: ArrayLike) -> NDArray:
        return flip_chance(variances)


NOISES: dict[str, Noise] = {
    noise.name: noise for noise in (Gaussian(), Laplace(), Uniform(), RandomisedResponse())
}


def added_variance(precisions: ArrayLike, inherent_variance: float) -> NDArray:
    """Return 1/λ − σ²: exactly 0 at the cap, and infinite for someone who gives nothing."""
    precisions = np.asarray(precisions, dtype=float)
    with np.errstate(divide="ignore", over="ignore"):
        variance = np.maximum(1 / precisions - inherent_variance, 0.0)
    return np.where(precisions >= 1 / inherent_variance, 0.0, variance)
