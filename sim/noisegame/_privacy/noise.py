"""The noise that a contributor adds: how much, and of what shape."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

NOISES = ("gaussian", "laplace", "uniform")


def unit_noise(rng: np.random.Generator, kind: str, size: int | tuple[int, ...]) -> NDArray:
    """Return independent draws with mean 0 and variance 1, of a kind named in NOISES."""
    if kind == "gaussian":
        return rng.standard_normal(size)
    if kind == "laplace":
        return rng.laplace(0.0, math.sqrt(0.5), size)
    if kind == "uniform":
        return rng.uniform(-math.sqrt(3), math.sqrt(3), size)
    raise ValueError(f"unknown noise {kind!r}")


def added_variance(precisions: ArrayLike, inherent_variance: float) -> NDArray:
    """Return 1/λ − σ²: exactly 0 at the cap, and infinite for someone who gives nothing."""
    precisions = np.asarray(precisions, dtype=float)
    with np.errstate(divide="ignore", over="ignore"):
        variance = np.maximum(1 / precisions - inherent_variance, 0.0)
    return np.where(precisions >= 1 / inherent_variance, 0.0, variance)
