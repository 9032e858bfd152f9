"""The exponential mechanism on a grid: P(price) ∝ exp(ε·revenue/V).

There is no factor 2, because one report moves every revenue in the same direction.

The best joint lie needs no enumeration. If c(p) members accept the price p, their total utility is
∫u·f·e^{apc} / ∫f·e^{apc}, with a = ε/V, u = Σ(v − p) over the c highest valuations, and f the
weight from everyone else. That reaches a target T just when ∫(u − T)·f·e^{apc} ≥ 0, which each
price can maximise alone. The best c never rises with p, so it is a set of reports, and bisection
finds the highest T within reach.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from noisegame.market._grid import MAX_WORK, DrawnWithNoise, GridLottery, accepting
from noisegame.market._lottery import log_of

BISECTIONS = 52


def log_running_sum(logs: NDArray) -> NDArray:
    """Return the logarithms of the sums of the first 0, 1, 2, … exponentials."""
    return np.concatenate([[-np.inf], np.logaddexp.accumulate(logs)])


class Exponential(GridLottery):
    title = "Exponential"
    words = "draws from {prices} by the exponential mechanism"

    def log_probabilities(self, counts: NDArray) -> NDArray:
        scores = self.scores(counts)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def draw(self, size: int, rng: np.random.Generator) -> NDArray:
        return rng.choice(self.prices, size, p=self.probabilities())

    def lower_reports(self, levels: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        # In logs throughout: a lie can favour a price whose truthful weight underflows.
        scores = self.scores(self.counts)
        lowered = scores - self.terms.rate * self.prices
        accepted = log_running_sum(scores)
        paid = log_running_sum(scores + log_of(self.prices))
        too_dear = log_running_sum(scores[::-1])[::-1]
        for level in levels:
            given_up = log_running_sum(lowered[:level][::-1])[::-1]
            total = np.logaddexp(np.logaddexp(accepted[: level + 1], given_up), too_dear[level])
            yield np.exp(accepted[: level + 1] - total), np.exp(paid[: level + 1] - total)

    def joint_lie(self, members: NDArray) -> NDArray | None:
        if 100 * len(members) * len(self.prices) > MAX_WORK:
            return None
        valuations = self.reports[members]
        others = self.counts - accepting(self.levels[members], len(self.prices))

        def aiming_at(target: float) -> tuple[NDArray, float]:
            best = best_number_buying(self.prices, valuations, target, self.terms.rate)
            # The number falls as the price rises, but for ties and rounding.
            levels = accepting(np.maximum.accumulate(best[::-1]), len(members))
            buying = accepting(levels, len(self.prices))
            surplus = np.append(0.0, np.cumsum(valuations))[buying] - buying * self.prices
            chances = np.exp(self.log_probabilities((others + buying)[None])[0])
            return self.report_at(levels), float(chances @ surplus)

        return best_joint_reports(aiming_at, valuations)


class GumbelNoisyMax(DrawnWithNoise, Exponential):
    """Report-noisy-max with Gumbel noise: another way to draw from the same distribution."""

    title = "Noisy max, Gumbel"
    words = "picks from {prices} by report-noisy-max with Gumbel noise"
    noise = "gumbel"


def best_number_buying(prices: NDArray, valuations: NDArray, target: float, rate: float) -> NDArray:
    """Return the c that maximises (u − T)·e^{apc} at each price. Valuations decrease."""
    buying = np.arange(len(valuations) + 1)
    spent = prices[:, None] * buying
    excess = np.append(0.0, np.cumsum(valuations)) - spent - target
    size = log_of(np.abs(excess)) + rate * spent
    largest_gain = np.where(excess > 0, size, -np.inf).argmax(axis=1)
    return np.where((excess > 0).any(axis=1), largest_gain, size.argmin(axis=1))


def best_joint_reports(
    aiming_at: Callable[[float], tuple[NDArray, float]], valuations: NDArray
) -> NDArray:
    """Return the best reports, given the reports that aim at a target and what they reach."""
    best, best_total = valuations, 0.0
    low, high = 0.0, float(valuations.sum())
    margin = 4 * np.finfo(float).eps * high
    for attempt in range(2 * BISECTIONS):
        if high <= low + margin:
            break
        # Aiming just above the best so far usually ends the search. Halving makes sure of it.
        target = low + margin if attempt % 2 else (low + high) / 2
        reports, total = aiming_at(target)
        if total > best_total:
            best, best_total = reports, total
        low, high = max(low, total), (high if total >= target else target)
    return best
