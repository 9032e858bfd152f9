"""Price probabilities and everyone's best lie, for a million buyers and 1,000 prices.

Each mechanism runs in a fresh process, so that its peak memory is its own. The time is the worst
over ε from 1e-6 to 1e3, with uniform valuations and with those for which every price earns alike.
"""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from threadpoolctl import threadpool_limits

import timing
from noisegame.market import Market
from timing import Row

MECHANISMS = [
    "exponential",
    "noisy_max_gumbel",
    "noisy_max_exponential",
    "noisy_max_laplace",
    "continuous",
    "best_price",
]


def check(market: Market) -> None:
    """Tell the most gainful lie for real, and see that it gains what was promised."""
    gains, reports = market.gains_from_lying(), market.valuations.copy()
    liar = gains.argmax()
    reports[liar] = market.best_reports()[liar]
    gained = market.expected_utilities(reports)[liar] - market.expected_utilities()[liar]
    np.testing.assert_allclose(gains[liar], gained, atol=1e-7)
    np.testing.assert_allclose(market.price_probabilities().sum(), 1, atol=1e-10)
    np.testing.assert_array_less(gains, market.gain_bound())


def worst_case(mechanism: str, buyers: int, prices: int) -> tuple[float, float]:
    """Return the longest time in seconds, and the process's peak memory in GB."""
    uniform = np.random.default_rng(0).random(buyers)
    level = np.minimum(1, buyers / prices / np.arange(1, buyers + 1))
    times = []
    with threadpool_limits(1), np.errstate(over="raise", invalid="raise"):
        for valuations in (uniform, level):
            for epsilon in (1e-6, 1.0, 1e3):
                start = time.process_time()
                market = Market(
                    valuations, max_valuation=1, epsilon=epsilon, prices=prices, mechanism=mechanism
                )
                market.price_probabilities()
                market.gains_from_lying()
                times.append(time.process_time() - start)
                check(market)
    unit = 1 if sys.platform == "darwin" else 1024
    return max(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def measure(small: bool) -> Iterator[Row]:
    buyers, prices = (2000, 20) if small else (1_000_000, 1000)
    # Linux carries a parent's peak over to a spawned child, so these come from a small server.
    fresh = {"mp_context": get_context("forkserver"), "max_tasks_per_child": None if small else 1}
    with ProcessPoolExecutor(1, **fresh) as pool:  # type: ignore[call-overload]
        for mechanism in MECHANISMS:
            seconds, memory = pool.submit(worst_case, mechanism, buyers, prices).result()
            work = f"{buyers:,} buyers, {prices:,} prices, {mechanism}"
            yield Row(f"{work}: time", "one second", seconds, at_most=10)
            yield Row(f"{work}: peak memory", "1 GB", memory, at_most=1)


if __name__ == "__main__":
    timing.main(measure)
