"""The games that several experiments play."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import noisegame as ng

DEGREES = {"trace": 1, "frobenius_squared": 2}  # q, in f(tλ) = t^−q·f(λ)
NO_CAP = 1e-6  # an inherent variance so small that nobody reaches the cap


def features(rng: np.random.Generator, people: int, coefficients: int) -> NDArray:
    """Return an intercept and Gaussian features."""
    return np.column_stack([np.ones(people), rng.standard_normal((people, coefficients - 1))])


def power_game(
    rng: np.random.Generator,
    people: int,
    coefficients: int,
    exponent: float | NDArray,
    **options: Any,
) -> ng.Game:
    """Return a game with random features, and cost scales spread log-normally around 1."""
    cost = ng.PowerCost(rng.lognormal(0, 0.7, people), exponent)
    return ng.Game(features(rng, people, coefficients), cost=cost, **options)


def identical_people(people: int, cost: ng.PowerCost | ng.CustomCost, **options: Any) -> ng.Game:
    """Return the game in which everyone has x = 1, so that the analyst estimates a mean."""
    return ng.Game(np.ones((people, 1)), cost=cost, **options)


def random_offsets(rng: np.random.Generator, game: ng.Game, size: float) -> NDArray:
    """Return a matrix D with D'X = 0, whose norm is `size` times that of the OLS weights."""
    draws = rng.standard_normal(game.features.shape)
    offsets = draws - game.features @ np.linalg.lstsq(game.features, draws)[0]
    return size * offsets * np.linalg.norm(np.linalg.pinv(game.features)) / np.linalg.norm(offsets)


def equilibrium_cost(game: ng.Game, estimator: str | ng.Estimator) -> float:
    """Return the estimation cost once people have responded to an announced estimator."""
    return game.replace(estimator=estimator).equilibrium().estimation_cost
