"""How many seeded hard games are certified, and whether the certificates survive 60 digits."""

import warnings
from collections.abc import Callable, Iterator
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


def wider_game(seed: int) -> ng.Game:
    """A hard game with some of: counts, unequal values, pay, ceilings and the determinant."""
    game, rng = hard_game(seed), np.random.default_rng([seed, 1])
    n, cap = len(game.features), 1 / game.inherent_variance

    def spread(*orders: float) -> NDArray:
        return 10 ** (rng.choice(orders) * rng.uniform(-1, 1, n))

    honest_costs = game.cost.scale * cap**game.cost.exponent
    options = {
        "counts": spread(0, 1, 3) * 10 ** rng.uniform(0, 6),
        "accuracy_value": spread(0, 1, 3) * 10 ** rng.uniform(-2, 2),
        "pay": (honest_costs if rng.random() < 0.5 else np.median(honest_costs)) * spread(0.5, 3),
        "max_kept": np.maximum(game.min_kept, np.minimum(spread(0, 1, 3) * rng.random(), 1)),
    }
    if game.estimator == "gls" and rng.random() < 0.25:
        game = game.replace(criterion="determinant")
    return game.replace(**{name: value for name, value in options.items() if rng.random() < 0.6})


def prior_game(seed: int) -> ng.Game:
    """A wider game with a prior worth 1e-4 to 1e3 times its people, who may be very few."""
    game, rng = wider_game(seed), np.random.default_rng([seed, 2])
    (n, d), x = game.features.shape, game.features
    kind, worth = rng.choice(["alike", "diagonal", "dense", "singular"]), 10 ** rng.uniform(-4, 3)
    lengths = np.sqrt(per_row(game, "counts") @ x**2)
    if kind == "alike":
        root = x * np.sqrt(per_row(game, "counts"))[:, None]
    elif kind == "dense":
        root = rng.standard_normal((d + 2, d)) * lengths
    else:
        root = np.diag(lengths * (rng.random(d) < 0.5 if kind == "singular" else 1))
    few = kind != "singular" and rng.random() < 0.25
    rows = slice(rng.integers(1, d + 1) if few else n)
    own = ("min_kept", "max_kept", "counts", "accuracy_value", "pay")
    return ng.Game(
        x[rows] if x[rows].any() else x[rows] + 1,
        cost=ng.PowerCost(game.cost.scale[rows], np.broadcast_to(game.cost.exponent, n)[rows]),
        inherent_variance=game.inherent_variance,
        criterion=game.criterion,
        prior_precision=worth * root.T @ root / game.inherent_variance,
        **{name: per_row(game, name)[rows] for name in own},
    )


def per_row(game: ng.Game, name: str) -> NDArray:
    return np.broadcast_to(getattr(game, name), len(game.features))


def inverse(matrix: NDArray) -> tuple[NDArray, Decimal]:
    """Return it with the determinant. A positive definite matrix needs no pivoting."""
    size, determinant = len(matrix), Decimal(1)
    work = np.hstack([matrix, exact(np.eye(size))])
    for row in range(size):
        determinant *= work[row, row]
        work[row] = work[row] / work[row, row]
        others = np.arange(size) != row
        work[others] -= np.outer(work[others, row], work[row])
    return work[:, size:], determinant


def cost_and_gains(game: ng.Game, precisions: NDArray) -> tuple[np.longdouble, NDArray]:
    """Return f, and −∇f for one person of each row, from their definitions, with 60 digits."""
    with localcontext(prec=60):
        x, weights = exact(game.features), exact(precisions)[:, None]
        counts, size = exact(per_row(game, "counts"))[:, None], x.shape[1]
        moments = x.T @ (counts * x)
        if game.estimator == "gls":
            information = x.T @ (counts * weights * x) + exact(game.prior_precision)
            covariance, determinant = inverse(information)
            influence = x @ covariance
        else:
            influence = x @ inverse(moments)[0] / weights
            covariance = influence.T @ (counts * weights * influence)
        if game.criterion == "frobenius_squared":
            slope, cost = 2 * covariance, (covariance**2).sum()
        elif game.criterion == "determinant":
            cost = determinant ** (Decimal(-1) / size)
            slope = cost / size * information
        else:
            slope = exact(np.eye(size)) if game.criterion == "trace" else moments / counts.sum()
            cost = (slope * covariance).sum()
        gains = ((influence @ slope) * influence).sum(axis=1)
    return rounded(cost), rounded(gains).astype(np.longdouble)


def independent_gap(game: ng.Game, precisions: NDArray) -> float:
    """Return a proven bound on Φ − Φ* over Φ before pay, from tangents of f at multiples of λ."""
    cost, gains = cost_and_gains(game, precisions)
    scale, k = (np.asarray(each, np.longdouble) for each in (game.cost.scale, game.cost.exponent))
    cap, q = 1 / game.inherent_variance, 1 + (game.criterion == "frobenius_squared")
    values = per_row(game, "accuracy_value").astype(np.longdouble)
    weights, rates = per_row(game, "counts") / values, np.longdouble(1) / cap * game.pay
    gross = cost + weights @ (scale * precisions.astype(np.longdouble) ** k)

    def gap(t: np.longdouble) -> float:
        rewards = t * values * gains + rates
        with np.errstate(all="ignore"):
            best = np.nan_to_num((rewards / (scale * k)) ** (1 / (k - 1)), posinf=cap)
        best = np.clip(best, game.min_kept * cap, game.max_kept * cap)
        own = scale * (precisions.astype(np.longdouble) ** k - best**k)
        below = cost * (1 + q * t - (q + 1) * t ** (q / np.longdouble(q + 1)))
        return below + weights @ (own - rewards * (precisions - best))

    # Every t gives a true bound. The best lies at a kink, where a linear cost's slope meets t·gain.
    with np.errstate(all="ignore"):
        kinks = (scale * (1 - np.longdouble(1e-18)) - rates) / (values * gains)
    kinks = kinks[np.broadcast_to(k == 1, len(gains))]
    shrinks = 1 - np.array([0, 1e-14, 1e-12, 1e-11, 1e-10, 3e-10, 1e-9], np.longdouble)
    multiples = [*shrinks, *np.sort(kinks[(kinks > 1 - 1e-6) & (kinks < 1)])[:5]]
    return float(min(map(gap, multiples)) / gross)


def certified_share(name: str, build: Callable[[int], ng.Game], games: int) -> Row:
    certified = silent = false = 0
    for seed in range(games):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            game = build(seed)
            nash = game.equilibrium()
        if nash.certified:
            certified += 1
            false += not independent_gap(game, nash.precisions) <= 1e-9
        else:
            silent += "uncertified" not in {getattr(w.message.args[0], "code", "") for w in caught}
    assert not silent, f"{silent} uncertified games did not say so"
    assert not false, f"{false} certificates fail in higher precision"
    return Row(
        f"Certified, of {games:,} {name}",
        "all, in %",
        100 * certified / games,
        at_least=99.8,
        note="every certificate holds when recomputed with 60 digits",
    )


def measure(small: bool) -> Iterator[Row]:
    games = 10 if small else 2500
    yield certified_share("hard games", hard_game, games)
    yield certified_share("hard games with counts, values, pay or ceilings", wider_game, games)
    yield certified_share("hard games with a prior", prior_game, games)


if __name__ == "__main__":
    main(measure)
