"""Each cost, criterion and estimator, with and without binding bounds, against the plain case."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from timeit import timeit

import numpy as np
from numpy.typing import NDArray

import noisegame as ng
from timing import Row, best_times, main, population

LINEAR = ("exponent 1", "exponents 1 to 3")


def cost_families(rng: np.random.Generator, people: int) -> dict:
    def power(exponent):
        return lambda scales: ng.PowerCost(scales, exponent)

    return {
        "exponent 2": power(2),
        "exponent 1": power(1),
        "exponent 1.1": power(1.1),
        "exponent 10": power(10),
        "exponents 1.5 to 3": power(rng.uniform(1.5, 3, people)),
        "exponents 1 to 3": power(rng.choice([1, 1.5, 2, 3], people)),
        "exponential": lambda scales: ng.ExponentialCost(scales, 1),
        "a user's own": lambda scales: ng.CustomCost(
            lambda p, c: c * p * p * (1 + p), lambda p, c: c * p * (2 + 3 * p), parameters=[scales]
        ),
    }


def estimators(rng: np.random.Generator, features: NDArray) -> dict:
    noise = rng.standard_normal(features.shape) / len(features) / 10
    offsets = noise - features @ np.linalg.lstsq(features, noise)[0]
    return {
        "GLS": "gls",
        "OLS": "ols",
        "fixed weights": ng.Estimator.fixed(np.linalg.pinv(features) + offsets.T),
        "an offset": ng.Estimator.offset(offsets),
    }


def solve(features: NDArray, **options) -> ng.Solution:
    nash = ng.Game(features, **options).equilibrium()
    assert nash.certified
    return nash


def measure(small: bool) -> Iterator[Row]:
    people, size = (100, 3) if small else (100_000, 10)
    rng = np.random.default_rng(1)
    features, scales = population(people, size)
    plain = partial(solve, features, cost=ng.PowerCost(scales, 2))
    criteria = {name: name for name in ("trace", "frobenius_squared", "prediction")}
    criteria["a weight matrix"] = np.diag(np.arange(1, size + 1) / size)
    # At these scales a typical person's gain at the cap is close to their slope.
    cheap = dict.fromkeys(criteria, size / people**2) | {"frobenius_squared": 2 * size / people**3}
    announced = estimators(rng, features)
    for family, cost in cost_families(rng, people).items():
        ratios, untargeted = {}, {}
        (unit,) = best_times(plain)
        for estimator, criterion, bound in product(announced, criteria, (False, True)):
            corner = partial(
                solve,
                features,
                cost=cost(scales * (cheap[criterion] if bound else 1)),
                criterion=criteria[criterion],
                estimator=announced[estimator],
                min_kept=0.5 * bound,
            )
            ratio = timeit(corner, number=1) / unit
            # An offset has no target with linear costs, nor under the Frobenius norm.
            hard = family in LINEAR or criterion == "frobenius_squared"
            apart = estimator == "an offset" and hard
            if ratio > 5 and not apart:  # only the slowest decide, so only they are timed again
                ratio = np.divide(*best_times(corner, plain, repeats=2))
            name = estimator, criterion, "binding" if bound else "free"
            (untargeted if apart else ratios)[name] = ratio
        yield slowest(family, ratios, None if family == "a user's own" else 10)
        yield slowest(f"{family}, with an offset", untargeted, None)


def slowest(family: str, ratios: dict, at_most: float | None) -> Row:
    estimator, criterion, bounds = worst = max(ratios, key=ratios.get)
    note = f"slowest of {len(ratios)}: {estimator}, {criterion}, bounds {bounds}"
    note += f"; median {np.median(list(ratios.values())):.2g}"
    return Row(f"Corners: {family}", "the plain case", ratios[worst], at_most=at_most, note=note)


if __name__ == "__main__":
    main(measure)
