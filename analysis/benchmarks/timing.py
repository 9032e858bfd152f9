"""Side-by-side timing, and the table that every benchmark prints."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Row:
    """One measured ratio, with the bound that it should meet, if any."""

    work: str
    against: str
    ratio: float
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.ratio <= (self.at_most or np.inf)

    def __str__(self) -> str:
        bounds = [("≤", self.at_most), ("≥", self.at_least)]
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        verdict = "" if self.met else " (missed)"
        return (
            f"| {self.work} | {self.against} | {self.ratio:.4g}{verdict} | {target} | {self.note} |"
        )


def population(people: int, features: int = 10, seed: int = 0) -> tuple[NDArray, NDArray]:
    """Return an intercept with Gaussian features, and log-normal cost scales."""
    rng = np.random.default_rng(seed)
    matrix = rng.standard_normal((people, features))
    matrix[:, 0] = 1
    return matrix, rng.lognormal(0, 0.5, people)


def one_pass(features: NDArray, weights: NDArray) -> NDArray:
    """The least that any method must spend: one weighted Gram matrix."""
    return (features.T * weights) @ features


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def best_times(*tasks: Callable[[], object], repeats: int = 3) -> list[float]:
    """Return each task's shortest time in seconds, taking turns after one warm-up each."""
    times = np.empty((repeats + 1, len(tasks)))
    for turn in times:
        for index, task in enumerate(tasks):
            start = time.perf_counter()
            task()
            turn[index] = time.perf_counter() - start
    return times[1:].min(axis=0).tolist()


def main(benchmark: Callable[[bool], Iterable[Row]]) -> None:
    """Print the rows of a benchmark, on one thread. A missed target fails a full-size run."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--small", action="store_true", help="check that it runs; ignore targets")
    small = parser.parse_args().small
    print("| Work | Against | Ratio | Target | Note |\n|---|---|---|---|---|")
    missed = False
    with threadpool_limits(1):
        for row in benchmark(small):
            print(row, flush=True)
            missed |= not row.met
    sys.exit(missed and not small)
