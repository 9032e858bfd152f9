"""How the solver's time and memory grow with people and with features."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

from numpy.typing import NDArray

import noisegame as ng
from timing import Row, best_times, duration, main, one_pass, population


def solve(features: NDArray, scales: NDArray, exponent: float) -> None:
    assert ng.Game(features, cost=ng.PowerCost(scales, exponent)).equilibrium().certified


def peak_bytes(features: NDArray, scales: NDArray, exponent: float) -> int:
    """Return the most memory held at once, the features and the scales included."""
    tracemalloc.start()
    solve(features, scales, exponent)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak + features.nbytes + scales.nbytes


def measure(small: bool) -> Iterator[Row]:
    shapes = [(10**power, 10) for power in (4, 5, 6, 7)]
    shapes += [(100_000, size) for size in (2, 5, 20, 50, 100, 200)]
    for people, size in [(1000, 2)] if small else shapes:
        features, scales = population(people, size)
        tasks = partial(solve, features, scales, 2), partial(one_pass, features, scales)
        ours, least = best_times(*tasks, repeats=1 if features.size >= 10**7 else 3)
        peak = peak_bytes(features, scales, 2)
        work = f"Growth: {people:,} people, {size} features"
        note = f"{duration(ours)}; {peak / 1e6:,.0f} MB, {peak / features.nbytes:.1f} times X"
        yield Row(work, "a pass", ours / least, note=note)
        if people == 10**7 or size == 100:
            for exponent, used in {2: peak, 1: peak_bytes(features, scales, 1)}.items():
                case = f"{work}, exponent {exponent}"
                if size == 100:
                    yield Row(case, "memory, in GB", used / 1e9, at_most=2)
                else:
                    yield Row(case, "the memory of X", used / features.nbytes, at_most=4)


if __name__ == "__main__":
    main(measure)
