"""What the mechanisms on a grid of prices share, and the one that has no privacy.

A report matters only through its *level*, the number of prices that it accepts.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from itertools import combinations_with_replacement, islice

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame.market._lottery import EQUAL_REVENUE, Lottery, Terms, shortfalls

# Work is counted in elements of an array of exponentials; this much takes some seconds.
MAX_WORK = 500_000_000
CHUNK = 1_000_000


def accepting(levels: NDArray, prices: int) -> NDArray:
    """Return how many of the reports at these levels accept each price."""
    return np.cumsum(np.bincount(levels, minlength=prices + 1)[::-1])[::-1][1:]


def running_sum(values: NDArray) -> NDArray:
    """Return the sums of the first 0, 1, 2, … values."""
    return np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])


class GridLottery(Lottery):
    """A mechanism that picks one of the announced prices, by their revenues."""

    # The work of one price's probability.
    effort = 1

    def __init__(self, terms: Terms, reports: NDArray) -> None:
        super().__init__(terms, reports)
        self.prices = terms.prices
        self.levels = self.level_of(self.reports)
        self.counts = accepting(self.levels, len(self.prices))

    @abstractmethod
    def log_probabilities(self, counts: NDArray) -> NDArray:
        """Return log P(price) for each row of counts of the buyers who accept each price."""

    @abstractmethod
    def lower_reports(self, levels: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        """For a buyer at each level t, yield the `purchases` on moving to levels 0, 1, …, t."""

    def level_of(self, reports: NDArray | float) -> NDArray:
        return np.searchsorted(self.prices, np.asarray(reports), side="right")

    def report_at(self, levels: NDArray | int) -> NDArray:
        """Return the lowest report at each level."""
        return np.where(levels, self.prices[np.asarray(levels) - 1], 0.0)

    def scores(self, counts: NDArray) -> NDArray:
        """Return ε·revenue/V, less the largest of each row."""
        return -self.terms.rate * shortfalls(self.prices * counts)

    def revise(self, buyer: int, report: float) -> None:
        super().revise(buyer, report)
        self.counts[: self.levels[buyer]] -= 1
        self.levels[buyer] = self.level_of(report)
        self.counts[: self.levels[buyer]] += 1

    def max_responders(self) -> int:
        return min(100_000, 200_000_000 // len(self.prices))

    def probabilities(self) -> NDArray:
        return np.exp(self.log_probabilities(self.counts[None])[0])

    def purchases(self, reports: NDArray) -> tuple[NDArray, NDArray]:
        chances, levels = self.probabilities(), self.level_of(reports)
        return running_sum(chances)[levels], running_sum(chances * self.prices)[levels]

    def best_sale(self) -> tuple[float, float]:
        revenues = self.prices * self.counts
        best = np.argmin(shortfalls(revenues))
        return float(self.prices[best]), float(revenues[best])

    def revenue_at_risk(self) -> float:
        return math.log(len(self.prices)) / self.terms.rate

    def best_lies(self, buyers: NDArray) -> tuple[NDArray, NDArray]:
        # Overbidding never pays: it only favours prices at which buying is a loss.
        order = np.argsort(self.reports[buyers])
        valuations = self.reports[buyers][order]
        levels, starts = np.unique(self.levels[buyers][order], return_index=True)
        self._afford(len(levels) * len(self.prices), "Every buyer's best lie")
        lies, gains = np.empty(len(buyers)), np.empty(len(buyers))
        groups = zip(starts, [*starts[1:], len(buyers)], self.lower_reports(levels), strict=True)
        for start, stop, (chance, payment) in groups:
            values = valuations[start:stop]
            best = _highest_lines(values, chance, payment)
            lies[order[start:stop]] = self.report_at(best)
            gains[order[start:stop]] = values * (chance[best] - chance[-1]) - (
                payment[best] - payment[-1]
            )
        return lies, gains

    def joint_lie(self, members: NDArray) -> NDArray | None:
        size, prices = len(members), len(self.prices)
        work = prices * (self.effort + size)
        if work > MAX_WORK or math.comb(prices + size, size) * work > MAX_WORK:
            return None
        others = self.counts - accepting(self.levels[members], prices)
        worth = running_sum(self.reports[members])
        # Whatever the reports, the highest are best made by those who value the good most.
        choices = combinations_with_replacement(range(prices, -1, -1), size)
        best, best_total = self.levels[members], -np.inf
        while batch := list(islice(choices, 1 + CHUNK // work)):
            levels = np.array(batch)
            buying = (levels[:, :, None] > np.arange(prices)).sum(axis=1)
            chances = np.exp(self.log_probabilities(others + buying))
            totals = (chances * (worth[buying] - buying * self.prices)).sum(axis=1)
            if totals.max() > best_total:
                best, best_total = levels[totals.argmax()], totals.max()
        return self.report_at(best)

    def worst_change(self) -> tuple[float, int, float, float]:
        changes = self._extreme_changes()
        work = len(self.prices) * self.effort
        self._afford(len(changes) * work, "The audit")
        before, index = self.log_probabilities(self.counts[None]), np.arange(len(self.prices))
        worst = (-1.0, 0, 0, 0)
        for batch in np.array_split(changes, min(len(changes), 1 + len(changes) * work // CHUNK)):
            counts = self.counts - (index < batch[:, :1]) + (index < batch[:, 1:])
            after = self.log_probabilities(counts)
            # A price that is impossible both before and after reveals nothing.
            ratios = np.subtract(after, before, out=np.zeros_like(after), where=after != before)
            row, price = divmod(int(np.abs(ratios).argmax()), len(index))
            if abs(ratios[row, price]) > worst[0]:
                worst = (float(abs(ratios[row, price])), batch[row, 0], batch[row, 1], price)
        ratio, old, new, price = worst
        buyer = int(np.argmax(self.levels == old))
        return ratio, buyer, float(self.report_at(new)), float(self.prices[price])

    def _extreme_changes(self) -> NDArray:
        """Return the (old, new) levels among which each price's largest log-ratio must lie.

        A price's probability rises with its own score and falls with every other, so the range of
        prices that a change touches is best as wide, or as narrow, as the buyers allow.
        """
        held = np.unique(self.levels)
        new = np.arange(int(self.prices[0] == 0), len(self.prices) + 1)  # everyone accepts 0
        above = np.searchsorted(held, new, side="right").clip(max=len(held) - 1)
        below = (np.searchsorted(held, new, side="left") - 1).clip(min=0)
        pairs = [(old, new) for old in (held[0], held[-1], held[above], held[below])]
        pairs += [(held, new[0]), (held, new[-1])]
        stacked = [np.column_stack(np.broadcast_arrays(*pair)) for pair in pairs]
        return np.unique(np.concatenate(stacked), axis=0)

    def _afford(self, work: int, task: str) -> None:
        if work > MAX_WORK:
            raise InputError(
                f"{task} would take too long with {len(self.prices):,} prices and this mechanism. "
                'Use fewer prices, or mechanism = "continuous".'
            )


class DrawnWithNoise(GridLottery):
    """Report-noisy-max: the price whose score is highest, after fresh noise is added to each."""

    noise: str  # the generator's method that draws it

    def draw(self, size: int, rng: np.random.Generator) -> NDArray:
        scores, noise = self.scores(self.counts), getattr(rng, self.noise)
        step = 1 + CHUNK // len(scores)
        shapes = [(min(step, size - start), len(scores)) for start in range(0, size, step)]
        return self.prices[np.concatenate([(scores + noise(size=s)).argmax(1) for s in shapes])]


def _highest_lines(values: NDArray, slopes: NDArray, offsets: NDArray) -> NDArray:
    """Return the argmax of slopes·v − offsets for each v. Both v and the slopes increase."""
    first, last = sorted((values[[0, -1], None] * slopes - offsets).argmax(axis=1))
    slopes, offsets = slopes[first : last + 1], offsets[first : last + 1]
    parts = np.array_split(values, 1 + len(values) * len(slopes) // CHUNK)
    return first + np.concatenate([(v[:, None] * slopes - offsets).argmax(axis=1) for v in parts])


class BestPrice(GridLottery):
    """The baseline without privacy: always the lowest price that earns the most."""

    title = "No privacy"
    words = "charges whichever of {prices} earns the most, with no privacy"

    def log_probabilities(self, counts: NDArray) -> NDArray:
        best = shortfalls(self.prices * counts).argmin(axis=1)
        return np.where(np.arange(len(self.prices)) == best[:, None], 0.0, -np.inf)

    def draw(self, size: int, rng: np.random.Generator) -> NDArray:
        return np.full(size, self.best_sale()[0])

    def gain_bound(self, colluders: int) -> float:
        return self.terms.max_valuation

    def revenue_at_risk(self) -> float:
        return 0.0

    def lower_reports(self, levels: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        revenues, lowered = self.prices * self.counts, self.prices * (self.counts - 1)
        best_so_far = np.maximum.accumulate(revenues)
        for level in levels:
            accepted = np.append(0.0, best_so_far[:level])
            given_up = np.append(np.maximum.accumulate(lowered[:level][::-1])[::-1], 0.0)
            best = np.maximum(np.maximum(accepted, given_up), revenues[level:].max(initial=0.0))
            chosen = np.searchsorted(best_so_far, best * (1 - EQUAL_REVENUE))
            buys = chosen < np.arange(level + 1)
            yield buys.astype(float), buys * self.prices[chosen]
