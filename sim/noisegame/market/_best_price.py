"""The baseline without privacy: always the lowest price that earns the most."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from noisegame.market._grid import GridLottery
from noisegame.market._lottery import EQUAL_REVENUE, shortfalls


class BestPrice(GridLottery):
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
