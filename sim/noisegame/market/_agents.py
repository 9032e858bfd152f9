"""The buyers, the seller, and the reports that pass between them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import mesa
import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, choice, real_number
from noisegame.market._market import Market, lottery_of

if TYPE_CHECKING:
    from noisegame.market._model import MarketSimulation

BEHAVIOURS = {"truthful": "Truthful", "best_response": "Best response", "coalition": "Coalition"}
# Nobody changes their report for less than this share of max_valuation.
WORTH_MOVING = 1e-12


class Buyer(mesa.Agent):
    """Someone who knows what the good is worth to them, and may say that it is worth less.

    Args:
        model: The `MarketSimulation`, which builds its buyers itself.
        index: The buyer's place in the market's valuations.

    Example:
        >>> from noisegame.market import Buyer, Market, MarketSimulation
        >>> class Haggler(Buyer):
        ...     def choose(self):
        ...         return self.valuation / 2
        >>> market = Market([1, 4], max_valuation=4, epsilon=1)
        >>> MarketSimulation(market, buyer=Haggler).run().people["reported"].tolist()
        [0.5, 2.0]
    """

    model: "MarketSimulation"

    def __init__(self, model: "MarketSimulation", index: int) -> None:
        super().__init__(model)
        self.index = index
        self.valuation = float(model.market.valuations[index])
        self._bids = bids_of(model)

    @property
    def reported(self) -> float:
        """What the seller has been told."""
        return float(self._bids.lottery.reports[self.index])

    def best_response(self) -> float:
        """Return the best report against the others' reports: the present one, unless beaten."""
        return self._bids.best_response(self.index)

    def choose(self) -> float:
        """Return the report to make this round. Override this for another behaviour."""
        if self._bids.behaviour == "best_response":
            return self.best_response()
        return float(self._bids.agreed[self.index])

    def step(self) -> None:
        """Tell the seller this round's report."""
        self._bids.submit(self.index, self.choose())


class Seller(mesa.Agent):
    """Sees only the reports, draws a price, and sells to all whose report reaches it."""

    def __init__(self, model: "MarketSimulation") -> None:
        super().__init__(model)
        self._bids = bids_of(model)
        self.price = float("nan")
        self.customers = self._bids.lottery.reports >= self.price

    def step(self) -> None:
        """Run the mechanism once, and sell."""
        self.price = float(self._bids.lottery.draw(1, self.model.rng)[0])
        self.customers = self._bids.lottery.reports >= self.price


class Bids:
    """Everyone's latest report, and the distribution of the price that follows from them."""

    def __init__(self, market: Market, behaviour: str, coalition: Iterable[int] | None) -> None:
        self.market = market
        self.behaviour = choice(behaviour, BEHAVIOURS, "behaviour")
        self.agreed = _agreed_reports(market, behaviour, coalition)
        self.lottery = lottery_of(market, market.valuations)

    def submit(self, index: int, report: float) -> None:
        if report != self.lottery.reports[index]:
            name = f"The report of buyer {index}"
            checked = real_number(report, name, at_least=0, at_most=self.market.max_valuation)
            self.lottery.revise(index, checked)

    def best_response(self, index: int) -> float:
        lottery, me = self.lottery, np.array([index])
        valuation, present = self.market.valuations[me], float(lottery.reports[index])
        staying = lottery.utilities(valuation, me)[0]
        lottery.revise(index, valuation[0])
        (lie,), (gain,) = lottery.best_lies(me)
        best = lottery.utilities(valuation, me)[0] + max(gain, 0.0)
        lottery.revise(index, present)
        threshold = WORTH_MOVING * self.market.max_valuation
        if best <= staying + threshold:
            return present
        return float(lie if gain > threshold else valuation[0])


def bids_of(model: "MarketSimulation") -> Bids:
    return model._bids  # noqa: SLF001


def _agreed_reports(market: Market, behaviour: str, coalition: Iterable[int] | None) -> NDArray:
    """Return the truth, but for a coalition's joint lie. Refuse play that cannot be simulated."""
    if (behaviour == "coalition") != (coalition is not None):
        raise InputError('Give behaviour="coalition" and coalition=[its buyers] together.')
    most = lottery_of(market, market.valuations).max_responders()
    if behaviour == "best_response" and len(market.valuations) > most:
        raise InputError(
            f"With this mechanism and these prices, best responses in turn are limited to {most:,} "
            f"buyers, and there are {len(market.valuations):,}. Use fewer, or behaviour = "
            '"truthful", which still gives each buyer\'s best lie.'
        )
    reports = market.valuations.copy()
    if coalition is not None:
        plot = market.coalition(coalition)
        if plot.reports is None:
            raise InputError(
                f"A coalition of {len(plot.members):,} is too large to solve with this mechanism "
                f"and {len(market.prices):,} prices; it gains at most {plot.bound:.4g}. Use fewer "
                'members or prices, or behaviour = "truthful" for the bound alone.'
            )
        reports[list(plot.members)] = plot.reports
    return reports
