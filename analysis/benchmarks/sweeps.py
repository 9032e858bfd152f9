"""A sweep on two workers against one, and what each cell of a large sweep costs."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import noisegame as ng
import timing
from timing import Row, duration


def timed(task: Callable[[], pd.DataFrame]) -> tuple[float, pd.DataFrame]:
    start = time.perf_counter()
    results = task()
    return time.perf_counter() - start, results


def busy(millions: int) -> None:
    rng, buffer = np.random.default_rng(0), np.empty(10_000)
    for _ in range(100 * millions):
        rng.standard_normal(out=buffer)


def ceiling(millions: int) -> float:
    """Return what this machine gains from a second process that shares nothing with the first."""
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        _, one, two = (
            timed(lambda count=count: pd.DataFrame(pool.map(busy, [millions] * count)))[0]
            for count in (2, 1, 2)
        )
    return 2 * one / two


def two_workers(small: bool) -> Row:
    """The time includes checking the grid, starting the workers and sending them the data."""
    settings = {
        "data.synthetic.size": 200 if small else 10_000,
        "data.synthetic.features": 9,
        "data.people": None,
        "study.replicates": 100 if small else 20_000,
        "sweep.cost.exponent": [1.5, 2, 3],
        "sweep.cost.mean_kept": [0.1, 0.25, 0.5],
        "sweep.analyst.estimator": ["gls", "ols"],
    }
    scenario = ng.Scenario.load("synthetic", settings=settings)
    ng.study(scenario.with_settings({"study.replicates": 2}))
    alone, serial = timed(lambda: ng.study(scenario, workers=1).results)
    together, parallel = timed(lambda: ng.study(scenario, workers=2).results)
    pd.testing.assert_frame_equal(serial, parallel, check_exact=True)
    note = (
        f"{duration(alone)} against {duration(together)}; two processes that only draw numbers "
        f"gain {ceiling(1 if small else 100):.2f}"
    )
    return Row("A sweep on two workers", "one worker", alone / together, at_least=1.7, note=note)


def fickle(rng: int, people: int) -> ng.Simulation:
    game = ng.Game(np.ones((people, 1)), cost=ng.PowerCost())
    return ng.Simulation(game, contributor=Fickle, rng=rng)


class Fickle(ng.Contributor):
    def choose(self) -> float:
        return self.best_response() * self.random.uniform(0.5, 1)


def one_cell(small: bool) -> Row:
    """Fewer replicates than a block, of a class whose cost nobody has estimated."""
    grid, size = {"people": 10 if small else 400}, {"replicates": 60, "rounds": 2 if small else 200}
    ng.experiment(fickle, grid, replicates=1, rounds=1)
    (alone, serial), (together, parallel) = (
        timed(lambda n=workers: ng.experiment(fickle, grid, workers=n, **size).replicates)
        for workers in (1, 2)
    )
    pd.testing.assert_frame_equal(serial, parallel, check_exact=True)
    note = f"{duration(alone)} against {duration(together)}"
    return Row(
        "One cell of 60 replicates on two workers", "one worker", alone / together, note=note
    )


def many_cells(cells: int) -> Row:
    """Each cell finds its cost scale, solves its game, and is stored. The report is counted."""
    settings = {
        "data.synthetic.size": 20,
        "data.synthetic.features": 2,
        "data.people": None,
        "study.replicates": 100,
        "sweep.cost.exponent": np.linspace(1.5, 3, cells // 10),
        "sweep.cost.mean_kept": np.linspace(0.1, 0.5, 10),
    }
    scenario = ng.Scenario.load("synthetic", settings=settings)
    with TemporaryDirectory() as folder:
        seconds, results = timed(lambda: ng.study(scenario, folder=folder).results)
    assert results["certified"].all()
    work = f"A cell in a sweep of {cells:,}: 20 people, 100 replicates"
    return Row(work, "one millisecond", 1000 * seconds / cells)


def measure(small: bool) -> Iterator[Row]:
    yield two_workers(small)
    yield one_cell(small)
    yield many_cells(20 if small else 500)


if __name__ == "__main__":
    timing.main(measure)
