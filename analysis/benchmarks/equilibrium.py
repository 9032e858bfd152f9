"""The solver, with building the game, against one pass over the data, cvxpy and L-BFGS-B."""

import time
import warnings
from collections.abc import Iterator
from functools import partial

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

import noisegame as ng
from timing import Row, best_times, duration, main, one_pass, population

AGREEMENT = 1e-6  # of the potential; ours is certified to 1e-9
PEER_SOLVERS = {
    cp.CLARABEL: {},
    cp.SCS: {"eps": 1e-6, "time_limit_secs": 30},
}


def solve(features: NDArray, scales: NDArray, exponent: float, **options: NDArray) -> float:
    nash = ng.Game(features, cost=ng.PowerCost(scales, exponent), **options).equilibrium()
    assert nash.certified
    return nash.potential


def survey(people: int) -> tuple[NDArray, NDArray]:
    """Return an intercept, age, a skewed income, children, sex and dummies for six regions."""
    rng = np.random.default_rng(0)
    region = rng.choice(6, people, p=[0.35, 0.3, 0.2, 0.1, 0.04, 0.01])
    columns = [np.ones(people), rng.integers(18, 91, people), rng.lognormal(0, 1, people)]
    columns += [rng.poisson(1.5, people), rng.random(people) < 0.5, region[:, None] == range(1, 6)]
    return np.column_stack(columns), rng.lognormal(0, 0.5, people)


def potential(features: NDArray, scales: NDArray, exponent: float, precisions: NDArray) -> float:
    covariance = np.linalg.inv(one_pass(features, precisions))
    return np.trace(covariance) + scales @ precisions**exponent


def typical_precision(features: NDArray, exponent: float) -> float:
    """The unit in which the peers work: they are slower, or fail, without it."""
    people, size = features.shape
    return (size / (exponent * people**2)) ** (1 / (exponent + 1))


def by_cvxpy(features: NDArray, scales: NDArray, exponent: float, solver: str) -> float:
    """Minimise tr T + Σc with T ⪰ (X'ΛX)⁻¹ written as a Schur complement."""
    (people, size), unit = features.shape, typical_precision(features, exponent)
    units, bound = cp.Variable(people, nonneg=True), cp.Variable((size, size), symmetric=True)
    products = np.einsum("ni,nj->ijn", features, features).reshape(size**2, people) / people
    information = cp.reshape(products @ units, (size, size), order="C")
    identity = np.eye(size)
    privacy = scales @ units if exponent == 1 else cp.sum_squares(cp.multiply(scales**0.5, units))
    objective = cp.trace(bound) + people * unit ** (exponent + 1) * privacy
    # No cap binds in these games, so the peer is spared those constraints.
    schur = cp.bmat([[information, identity], [identity, bound]]) >> 0
    with warnings.catch_warnings(action="ignore"):
        cp.Problem(cp.Minimize(objective), [schur]).solve(solver, **PEER_SOLVERS[solver])
    return potential(features, scales, exponent, unit * np.maximum(units.value, 0))


def by_lbfgsb(features: NDArray, scales: NDArray, exponent: float) -> float:
    people, unit = len(features), typical_precision(features, exponent)
    worth = people * unit

    def value_and_gradient(units: NDArray) -> tuple[float, NDArray]:
        precisions = unit * units
        covariance = np.linalg.inv(one_pass(features, precisions))
        influence = features @ covariance
        gains = np.einsum("ij,ij->i", influence, influence)
        slopes = exponent * scales * precisions ** (exponent - 1)
        value = np.trace(covariance) + slopes @ precisions / exponent
        return people * worth * value, people * worth * unit * (slopes - gains)

    bounds = Bounds(0, 1 / unit)
    options = {"ftol": 1e-10, "gtol": 0}
    found = minimize(
        value_and_gradient,
        np.ones(people),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options=options,
    )
    return potential(features, scales, exponent, unit * found.x)


def against_a_pass(small: bool) -> Iterator[Row]:
    people = 2000 if small else 1_000_000
    for kind, build in {"Gaussian features": population, "a survey's features": survey}.items():
        features, scales = build(people)
        for exponent, most in ((2, 12), (1.1, 25), (1, 25)):
            ours, least = best_times(
                partial(solve, features, scales, exponent),
                partial(one_pass, features, scales),
                repeats=4,
            )
            work = f"Equilibrium, {people:,} people, {kind}, exponent {exponent}"
            yield Row(work, "a pass", ours / least, at_most=most, note=duration(ours))


def with_pay(small: bool) -> Iterator[Row]:
    people = 2000 if small else 1_000_000
    features, scales = population(people)
    values = np.random.default_rng(1).lognormal(0, 0.5, people)
    for exponent in (2, 1):
        plain = partial(solve, features, scales, exponent)
        paid = {pay: partial(plain, pay=pay, accuracy_value=values) for pay in (1e-4, 0.3)}
        without, *times = best_times(plain, *paid.values())
        for pay, ours in zip(paid, times, strict=True):
            work = f"Equilibrium, {people:,} people, exponent {exponent}, pay {pay}, unequal values"
            yield Row(work, "neither", ours / without, at_most=1.5, note=duration(ours))


def with_counts(small: bool) -> Iterator[Row]:
    features, scales = population(1000)
    plain = partial(solve, features, scales, 2)
    shares = np.random.default_rng(1).dirichlet(np.full(1000, 5))
    for kind, counts in {"equal": 1e6, "unequal": 1e9 * shares}.items():
        times = best_times(partial(plain, counts=counts), plain, repeats=2 if small else 100)
        work = f"Equilibrium, a billion people in 1,000 rows of {kind} counts"
        # The work is the same, so the bound leaves room only for the timer's noise.
        yield Row(work, "1,000 people", times[0] / times[1], at_most=1.1, note=duration(times[0]))


def against_peers(small: bool) -> Iterator[Row]:
    people = 200 if small else 10_000
    features, scales = population(people)
    for exponent, least in ((2, 100), (1, 50)):
        game, times = (features, scales, exponent), {}
        for solver in PEER_SOLVERS:
            start = time.perf_counter()
            if by_cvxpy(*game, solver) < solve(*game) * (1 + AGREEMENT):
                times[solver] = time.perf_counter() - start
        fastest = min(times, key=times.get)
        ours, theirs = best_times(partial(solve, *game), partial(by_cvxpy, *game, fastest))
        work = f"Equilibrium, {people:,} people, exponent {exponent}"
        yield Row(work, f"cvxpy with {fastest}", theirs / ours, at_least=least, note=duration(ours))
    game = (features, scales, 2)
    assert by_lbfgsb(*game) < solve(*game) * (1 + AGREEMENT)
    ours, theirs = best_times(partial(solve, *game), partial(by_lbfgsb, *game), repeats=7)
    yield Row(f"Equilibrium, {people:,} people, exponent 2", "L-BFGS-B", theirs / ours, at_least=5)


def small_games(small: bool) -> Iterator[Row]:
    game = (*population(20, 3), 2)
    assert by_lbfgsb(*game) < solve(*game) * (1 + AGREEMENT)
    peers = {"L-BFGS-B": partial(by_lbfgsb, *game), "cvxpy": partial(by_cvxpy, *game, cp.CLARABEL)}
    for name, peer in peers.items():
        ours, theirs = best_times(partial(solve, *game), peer, repeats=2 if small else 50)
        yield Row("Equilibrium, 20 people, 3 features", name, theirs / ours, note=duration(ours))


def measure(small: bool) -> Iterator[Row]:
    for benchmark in (against_a_pass, with_pay, with_counts, against_peers, small_games):
        yield from benchmark(small)


if __name__ == "__main__":
    main(measure)
