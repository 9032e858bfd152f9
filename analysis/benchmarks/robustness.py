"""How many seeded hard games are certified, and whether the certificates survive 60 digits."""

import warnings
from collections.abc import Iterator
from decimal import Decimal, localcontext

import numpy as np
from numpy.typing import NDArray

import noisegame as ng
from timing import Row, main

exact = np.frompyfunc(Decimal, 1, 1)
rounded = np.frompyfunc(lambda value: np.longdouble(str(value)), 1, 1)


def hard_features(rng: np.random.Generator) -> NDArray:
    """Heavy tails, duplicate rows, rare dummies and columns scaled from 1e-6 to 1e6."""
    d = int(rng.integers(1, 9))
    n = d if rng.random() < 0.05 else int(d * np.exp(rng.uniform(0, np.log(300))))
    while True:
        features = rng.standard_t(rng.choice([1, 2, 30]), (n, d))
        if rng.random() < 0.3 and n > 2 * d:
            features = features[rng.integers(0, max(2 * d, n // 10), n)]
        if rng.random() < 0.7:
            features[:, 0] = 1
        if rng.random() < 0.3 and d > 1:
            features[:, -1] = np.isin(np.arange(n), rng.integers(0, n, rng.integers(1, 4)))
        if np.linalg.matrix_rank(features) == d:
            return features * 10 ** (rng.choice([0, 2, 6]) * rng.uniform(-1, 1, d))


def hard_game(seed: int) -> ng.Game:
    """Costs over up to twelve orders of magnitude, and exponents from 1 to 10."""
    rng = np.random.default_rng(seed)
    features = hard_features(rng)
    n = len(features)
    exponents = [1, 1, 1.001, 1.02, 1.1, 1.5, 2, 3, 10]
    return ng.Game(
        features,
        cost=ng.PowerCost(
            scale=10 ** (rng.choice([0, 1, 3, 6]) * rng.uniform(-1, 1, n) + rng.uniform(-3, 3)),
            exponent=rng.choice(exponents, n if rng.random() < 0.25 else None),
        ),
        inherent_variance=10 ** rng.uniform(-2, 2),
        criterion=str(rng.choice(["trace", "frobenius_squared", "prediction"])),
        estimator="ols" if rng.random() < 0.1 else "gls",
        min_kept=10 ** rng.uniform(-4, -0.5) if rng.random() < 0.15 else 0.0,
    )


def inverse(matrix: NDArray) -> NDArray:
    """Gauss-Jordan elimination, which a positive definite matrix allows without pivoting."""
    size = len(matrix)
    work = np.hstack([matrix, exact(np.eye(size))])
    for row in range(size):
        work[row] = work[row] / work[row, row]
        others = np.arange(size) != row
        work[others] -= np.outer(work[others, row], work[row])
    return work[:, size:]


def cost_and_gains(game: ng.Game, precisions: NDArray) -> tuple[np.longdouble, NDArray]:
    """Return f and −∇f from their definitions, computed with 60 digits."""
    with localcontext(prec=60):
        x, weights = exact(game.features), exact(precisions)[:, None]
        if game.estimator == "gls":
            covariance = inverse(x.T @ (weights * x))
            influence = x @ covariance
        else:
            influence = x @ inverse(x.T @ x) / weights
            covariance = influence.T @ (weights * influence)
        if game.criterion == "frobenius_squared":
            slope, cost = 2 * covariance, (covariance**2).sum()
        else:
            slope = (
                x.T @ x / len(x) if game.criterion == "prediction" else exact(np.eye(x.shape[1]))
            )
            cost = (slope * covariance).sum()
        gains = ((influence @ slope) * influence).sum(axis=1)
    return rounded(cost), rounded(gains).astype(np.longdouble)


def independent_gap(game: ng.Game, precisions: NDArray) -> float:
    """Return a proven bound on (Φ − Φ*)/Φ, from tangents of f at multiples of the precisions."""
    cost, gains = cost_and_gains(game, precisions)
    scale, k = (np.asarray(each, np.longdouble) for each in (game.cost.scale, game.cost.exponent))
    cap, q = 1 / game.inherent_variance, 1 + (game.criterion == "frobenius_squared")
    potential = cost + (scale * precisions.astype(np.longdouble) ** k).sum()

    def lower_bound(t: np.longdouble) -> float:
        with np.errstate(all="ignore"):
            best = np.nan_to_num((t * gains / (scale * k)) ** (1 / (k - 1)), posinf=cap)
        best = np.clip(best, game.min_kept * cap, cap)
        return (q + 1) * cost * t ** (q / np.longdouble(q + 1)) + (
            scale * best**k - t * gains * best
        ).sum()

    # Every t gives a true bound. The best lies at a kink, where a linear cost's slope meets t·gain.
    with np.errstate(all="ignore"):
        kinks = (scale / gains)[np.broadcast_to(k == 1, len(gains))] * (1 - np.longdouble(1e-18))
    shrinks = 1 - np.array([0, 1e-14, 1e-12, 1e-11, 1e-10, 3e-10, 1e-9], np.longdouble)
    multiples = [*shrinks, *np.sort(kinks[(kinks > 1 - 1e-6) & (kinks < 1)])[:5]]
    return float(1 - max(map(lower_bound, multiples)) / potential)


def measure(small: bool) -> Iterator[Row]:
    games = 30 if small else 5000
    certified = silent = false = 0
    for seed in range(games):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            game = hard_game(seed)
            nash = game.equilibrium()
        if nash.certified:
            certified += 1
            false += not independent_gap(game, nash.precisions) <= 1e-9
        else:
            silent += not any("not certified" in str(each.message) for each in caught)
    assert not silent, f"{silent} uncertified games did not say so"
    assert not false, f"{false} certificates fail in higher precision"
    yield Row(
        f"Certified, of {games:,} hard games",
        "all, in %",
        100 * certified / games,
        at_least=99.8,
        note="every certificate holds when recomputed with 60 digits",
    )


if __name__ == "__main__":
    main(measure)
