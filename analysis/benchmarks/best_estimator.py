"""The best estimator: its time for many people, and against a general conic solver."""

from collections.abc import Iterator
from functools import partial

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

import noisegame as ng
from timing import Row, best_times, main, population


def promised_cost(features: NDArray, scales: NDArray, exponents: NDArray | float) -> float:
    """Find the best estimator from scratch, which includes the equilibrium under GLS."""
    best = ng.Game(features, cost=ng.PowerCost(scales, exponents)).best_estimator()
    assert best.certified
    return best.estimation_cost


def conic_cost(features: NDArray, scales: NDArray) -> float:
    """Solve the same problem for linear costs with Clarabel."""
    people, coefficients = features.shape
    weights = cp.Variable((coefficients, people))  # n·L, which the solver finds better scaled
    sizes = cp.norm(weights, axis=0)
    costs = cp.maximum(cp.multiply(people * np.sqrt(scales), sizes), cp.square(sizes))
    unbiased = weights @ features / people == np.eye(coefficients)
    problem = cp.Problem(cp.Minimize(cp.sum(costs) / people), [unbiased])
    return problem.solve(cp.CLARABEL) / people


def measure(small: bool) -> Iterator[Row]:
    people = 1000 if small else 100_000
    features, scales = population(people)
    cheap = 20 * scales / people**2  # about half of the people are at the cap
    mixed = np.random.default_rng(1).choice([1, 1.5, 2, 3], people)
    cases = {
        "exponent 2, binding cap": (cheap, 2),
        "mixed exponents, binding cap": (cheap, mixed),
        "linear costs, binding cap": (cheap, 1),
        "linear costs, no cap": (scales * 1e3, 1),
    }
    for name, (scale, exponent) in cases.items():
        find = partial(promised_cost, features, scale, exponent)
        ours, gram = best_times(find, lambda: (features.T * scales) @ features, repeats=1)
        game = ng.Game(features, cost=ng.PowerCost(scale, exponent))
        best = game.best_estimator()
        played = game.replace(estimator=best).equilibrium().estimation_cost
        assert np.isclose(played, best.estimation_cost, rtol=1e-9, atol=0)
        saving = max(1 - played / best.gls_estimation_cost, 0)
        yield Row(
            f"Best estimator, {people:,} people, {name}",
            "one weighted Gram matrix",
            ours / gram,
            at_most=2500,
            note=f"{ours:.2g} s; error {saving:.1%} below GLS's",
        )

    people = 100 if small else 2000
    features, scales = population(people)
    cheap = 20 * scales / people**2
    find, conic = partial(promised_cost, features, cheap, 1), partial(conic_cost, features, cheap)
    assert np.isclose(find(), conic(), rtol=1e-6, atol=0)
    ours, theirs = best_times(find, conic, repeats=1)
    work = f"Best estimator, {people:,} people, linear costs"
    yield Row(work, "cvxpy with Clarabel (times faster)", theirs / ours, at_least=3)


if __name__ == "__main__":
    main(measure)
