"""Monte Carlo replicates at 10,000 people and 10 features: their time, and their memory."""

import resource
import sys
import tracemalloc
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import noisegame as ng
import timing
from noisegame._sweep import Block, blocks
from timing import Row, best_times, duration

FEATURES = 10
BETA = np.ones(FEATURES)


def only_draw(people: int, replicates: int) -> None:
    """Draw every answer and every noise from the study's own generator, and do nothing else."""
    rng, buffer = Block(0, 0, replicates).rng(), np.empty((2, people))
    for _ in range(replicates):
        rng.standard_normal(out=buffer)


def statsmodels_loop(game: ng.Game, replicates: int, **options: bool) -> np.ndarray:
    """Return the estimates and standard errors of WLS, on the study's own random numbers."""
    from statsmodels.api import WLS  # here, so that it counts in no process's memory below

    precisions, expected = game.equilibrium().precisions, game.features @ BETA
    noise_sd, fits = np.sqrt(np.maximum(1 / precisions - 1, 0)), []
    for block in blocks(0, 0, replicates):
        answer_rng, noise_rng = block.rng(0), block.rng(1)
        for _ in range(block.replicates):
            answers = expected + answer_rng.standard_normal(len(expected))
            reports = answers + noise_sd * noise_rng.standard_normal(len(expected))
            model = WLS(reports, game.features, weights=precisions, **options)
            fit = model.fit(cov_type="fixed scale")
            fits.append((fit.params, fit.bse))
    return np.array(fits)


def speed(people: int, replicates: int, looped: int) -> Iterator[Row]:
    features, scales = timing.population(people, FEATURES)
    game = ng.Game(features, cost=ng.PowerCost(scale=scales, exponent=2))
    simulate = partial(ng.monte_carlo, game, beta=BETA, rng=0)
    summary = simulate(replicates=looped).summary
    estimates, errors = statsmodels_loop(game, looped).transpose(1, 0, 2)
    np.testing.assert_allclose(summary["empirical_se"], estimates.std(axis=0, ddof=1), rtol=1e-8)
    np.testing.assert_allclose(summary["reported_se"], errors.mean(axis=0), rtol=1e-8)
    times = best_times(
        lambda: simulate(replicates=replicates),
        lambda: only_draw(people, replicates),
        lambda: simulate(replicates=replicates, hc3=True),
        lambda: statsmodels_loop(game, looped),
        lambda: statsmodels_loop(game, looped, hasconst=False),
        repeats=5,
    )
    ours, drawing, with_hc3, loop, hinted = np.divide(times, 3 * [replicates] + 2 * [looped])
    work, floor = f"Monte Carlo, {people:,} people", "drawing its random numbers with NumPy"
    yield Row(work, floor, ours / drawing, at_most=1.35, note=f"{duration(ours)} a replicate")
    yield Row(f"{work}, with HC3", floor, with_hc3 / drawing)
    yield Row(work, "a loop over statsmodels' WLS", loop / ours, note="times faster")
    yield Row(work, "the same, told hasconst=False", hinted / ours, note="times faster")


def peak_memory(people: int, replicates: int) -> tuple[int, int]:
    """Return a study's own peak in bytes, which shows small growth, and its whole process's."""
    population = {"data.synthetic.size": people, "data.synthetic.features": FEATURES - 1}
    settings = population | {"sweep": None, "study.hc3": True, "study.replicates": 2}
    scenario = ng.Scenario.load("synthetic", settings=settings)
    ng.study(scenario)  # so that imports are not traced
    tracemalloc.start()
    ng.study(scenario.with_settings({"study.replicates": replicates}))
    unit = 1 if sys.platform == "darwin" else 1024
    whole = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return tracemalloc.get_traced_memory()[1], whole


def memory(people: int, few: int, many: int) -> Iterator[Row]:
    # Linux carries a parent's peak over to a spawned child, so these come from a small server.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
        (small, _), (large, whole) = fresh.map(partial(peak_memory, people), (few, many))
    work = f"Memory of {many:,} replicates, {people:,} people, GLS and OLS with HC3"
    yield Row(
        work, f"{few:,} replicates", large / small, at_most=1.05, note=f"{large / 1e6:.1f} MB"
    )
    yield Row("The same, the whole process", "1 GB", whole / 1e9, at_most=1)


def measure(small: bool) -> Iterator[Row]:
    yield from speed(200, 100, 5) if small else speed(10_000, 2000, 100)
    yield from memory(200, 100, 500) if small else memory(10_000, 5000, 50_000)


if __name__ == "__main__":
    timing.main(measure)
