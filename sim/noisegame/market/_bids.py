"""Who is in the market, and what each has told the seller."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, choice, real_number
from noisegame.market._inputs import member_list
from noisegame.market._market import Market, lottery_of

BEHAVIOURS = {"truthful": "Truthful", "best_response": "Best response", "coalition": "Coalition"}
# Nobody changes their report for less than this share of max_valuation.
WORTH_MOVING = 1e-12


class Bids:
    """The latest reports in one market, and the distribution of the price that follows."""

    def __init__(self, market: Market, agreed: NDArray, reports: NDArray) -> None:
        self.market, self.agreed = market, agreed
        self.lottery = lottery_of(market, reports)
        self.truthful_utilities = market.expected_utilities()

    def submit(self, row: int, report: float, buyer: int) -> None:
        if report != self.lottery.reports[row]:
            name = f"The report of buyer {buyer}"
            checked = real_number(report, name, at_least=0, at_most=self.market.max_valuation)
            self.lottery.revise(row, checked)

    def best_response(self, row: int) -> float:
        lottery, me = self.lottery, np.array([row])
        valuation, present = self.market.valuations[me], float(lottery.reports[row])
        staying = lottery.utilities(valuation, me)[0]
        lottery.revise(row, valuation[0])
        (lie,), (gain,) = lottery.best_lies(me)
        best = lottery.utilities(valuation, me)[0] + max(gain, 0.0)
        lottery.revise(row, present)
        threshold = WORTH_MOVING * self.market.max_valuation
        if best <= staying + threshold:
            return present
        return float(lie if gain > threshold else valuation[0])


class Roster:
    """Everyone who has ever been a buyer. An `index` is a place in its arrays, for good."""

    def __init__(self, market: Market, behaviour: str, coalition: Iterable[int] | None) -> None:
        self.behaviour = choice(behaviour, BEHAVIOURS, "behaviour")
        if (behaviour == "coalition") != (coalition is not None):
            raise InputError('Give behaviour="coalition" and coalition=[its buyers] together.')
        self.terms, self.valuations = market, market.valuations
        self._members: list[int] | NDArray = (
            [] if coalition is None else member_list(coalition, len(self.valuations))
        )
        self.here = np.ones(len(self.valuations), bool)
        self._carried = self.valuations.copy()  # the reports with which the next market starts
        self.expected: int | None = None  # the buyer whose agent is being built
        self.built_in = True  # nobody has a method of their own
        vars(self)["bids"] = self._bids_in(market)

    @cached_property
    def bids(self) -> Bids:
        """Those of the buyers present. Built when needed, so that many can come or go at once."""
        if not self.here.any():
            raise InputError("Every buyer has left, so there is no market. Call add_buyer().")
        return self._bids_in(self.terms.replace(valuations=self.valuations[self.here]))

    @cached_property
    def present(self) -> NDArray:
        return np.flatnonzero(self.here)

    @property
    def reports(self) -> NDArray:
        return self.bids.lottery.reports if self.here.any() else np.empty(0)

    def row(self, index: int) -> int:
        if not self.here[index]:
            raise InputError(f"Buyer {index} has left the market.")
        return int(self.present.searchsorted(index))

    def remove(self, index: int) -> None:
        self._close()
        self.here[index] = False

    def add(self, valuation: float) -> int:
        """Return the index of a new buyer, who starts by telling the truth."""
        valuation = real_number(
            valuation, "valuation", at_least=0, at_most=self.terms.max_valuation
        )
        self._close()
        self.valuations = np.append(self.valuations, valuation)
        self._carried, self.here = np.append(self._carried, valuation), np.append(self.here, True)
        return len(self.here) - 1

    def announce(self, changes: dict[str, Any]) -> bool:
        """Change the seller's terms, or refuse to. Return whether they are any different."""
        for name in changes:
            choice(name, ("epsilon", "prices", "mechanism"), "What is announced")
        before, terms = self.terms, self.terms.replace(**changes)
        if all(np.array_equal(getattr(terms, name), getattr(before, name)) for name in changes):
            return False
        self._close()
        if self.here.any():
            self.bids = self._bids_in(terms.replace(valuations=self.valuations[self.here]))
        self.terms = terms
        return True

    def _close(self) -> None:
        """Prepare for a change of the buyers or the terms."""
        if (bids := vars(self).pop("bids", None)) is not None:
            self._carried[self.here] = bids.lottery.reports
        vars(self).pop("present", None)

    def _bids_in(self, market: Market) -> Bids:
        members = [self.row(member) for member in self._members if self.here[member]]
        agreed = _agreed_reports(market, self.behaviour, members)
        return Bids(market, agreed, self._carried[self.here])


def _agreed_reports(market: Market, behaviour: str, coalition: list[int]) -> NDArray:
    """Return the truth, but for a coalition's joint lie. Refuse play that cannot be simulated."""
    most = lottery_of(market, market.valuations).max_responders()
    if behaviour == "best_response" and len(market.valuations) > most:
        raise InputError(
            f"With this mechanism and these prices, best responses in turn are limited to {most:,} "
            f"buyers, and there are {len(market.valuations):,}. Use fewer, or behaviour = "
            '"truthful", which still gives each buyer\'s best lie.'
        )
    reports = market.valuations.copy()
    if coalition:
        plot = market.coalition(coalition)
        if plot.reports is None:
            raise InputError(
                f"A coalition of {len(plot.members):,} is too large to solve with this mechanism "
                f"and {len(market.prices):,} prices; it gains at most {plot.bound:.4g}. Use fewer "
                'members or prices, or behaviour = "truthful" for the bound alone.'
            )
        reports[list(plot.members)] = plot.reports
    return reports
