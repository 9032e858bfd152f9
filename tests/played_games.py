"""Random small games of every kind, each with its costs written out as in the paper."""

from dataclasses import dataclass

import numpy as np

import noisegame as ng

COSTS = ("power", "exponential", "custom")
CRITERIA = ("trace", "frobenius_squared", "prediction", "weights")
ESTIMATORS = ("gls", "ols", "offset")


@dataclass
class Case:
    """A game, and a direct computation of its costs that shares no code with the package."""

    game: ng.Game
    privacy: object  # (person or slice, precision) -> cost
    weights: np.ndarray | None
    adaptive: bool
    offsets: np.ndarray
    floor: np.ndarray
    cap: float

    def estimation_cost(self, precisions):
        X, present = self.game.features, precisions > 0
        if self.offsets[~present].any() or np.linalg.matrix_rank(X.T * present) < X.shape[1]:
            return np.inf
        used = self.offsets[present]
        V = (used.T / precisions[present]) @ used
        if self.adaptive:
            V = V + np.linalg.inv((X.T * precisions) @ X)
        return np.sum(V * V) if self.weights is None else np.trace(self.weights @ V)

    def potential(self, precisions):
        return self.estimation_cost(precisions) + self.privacy(slice(None), precisions).sum()

    def cost_to(self, person, precisions, choice):
        changed = precisions.copy()
        changed[person] = choice
        return self.estimation_cost(changed) + self.privacy(person, choice)

    def alternatives(self, person, near, minimum=0.0):
        """Return allowed choices all over the range, and close to one of them."""
        low = max(self.floor[person], minimum)
        spread = self.cap * np.geomspace(1e-4, 1, 12)
        choices = np.clip([*spread, near * 0.999, near * 1.001], low, self.cap)
        return [*choices, self.floor[person]] if self.floor[person] == 0 else list(choices)


def random_case(seed, cost=None, criterion=None, estimator=None, exponents=(1, 1.1, 1.5, 2, 4)):
    rng = np.random.default_rng(seed)
    cost, criterion, estimator = (
        given or str(rng.choice(options))
        for given, options in ((cost, COSTS), (criterion, CRITERIA), (estimator, ESTIMATORS))
    )
    size = int(rng.integers(1, 4))
    people = size + int(rng.integers(0, 7))
    X = rng.normal(size=(people, size))
    X[:size] += 2 * np.eye(size) * np.sign(X[:size].diagonal())
    if people > size + 1 and rng.random() < 0.3:
        X[:-1, -1] = 0  # the last person alone informs the last coefficient
        X[-1, -1] = 1
    variance = float(rng.choice([0.3, 1, 4]))
    kept = rng.choice([0, 0, 0.2, 1], people) * (rng.random() < 0.4)

    scale, shape = rng.lognormal(0, 1.5, people), rng.choice(exponents, people).astype(float)
    family, privacy = {
        "power": (ng.PowerCost(scale, shape), lambda i, p: scale[i] * p ** shape[i]),
        "exponential": (
            ng.ExponentialCost(scale, shape),
            lambda i, p: scale[i] * np.expm1(shape[i] * p),
        ),
        "custom": (
            ng.CustomCost(
                lambda p, c: c * (p * p + p**3),
                lambda p, c: c * (2 * p + 3 * p * p),
                parameters=[scale],
            ),
            lambda i, p: scale[i] * (p * p + p**3),
        ),
    }[cost]

    half = rng.normal(size=(size + 2, size))
    weights = {"trace": np.eye(size), "prediction": X.T @ X / people, "weights": half.T @ half}
    offsets, announced = np.zeros_like(X), estimator
    if estimator == "ols":
        offsets = np.linalg.pinv(X).T
    elif estimator == "offset":
        if people > size + 1:  # the first person's row stays zero, so they may opt out
            blind = np.linalg.svd(X[1:])[0][:, size:]
            offsets[1:] = 0.3 * blind @ rng.normal(size=(blind.shape[1], size))
        announced = ng.Estimator.offset(offsets)
    game = ng.Game(
        X,
        cost=family,
        inherent_variance=variance,
        criterion=weights["weights"] if criterion == "weights" else criterion,
        estimator=announced,
        min_kept=kept,
    )
    cap = 1 / variance
    return Case(game, privacy, weights.get(criterion), estimator != "ols", offsets, kept * cap, cap)


def identical_people(people=5, scale=1.0, exponent=2, **options):
    """Return the game of estimating a mean."""
    return ng.Game(np.ones((people, 1)), cost=ng.PowerCost(scale, exponent), **options)


def line(people=30, **options):
    """Return the game of fitting a line, in which nearly everyone adds some noise."""
    rng = np.random.default_rng(people)
    X = np.column_stack([np.ones(people), rng.normal(size=people)])
    scale = rng.lognormal(0, 0.5, people) * 30 / people**2
    return ng.Game(X, cost=ng.PowerCost(scale, 2), **options)
