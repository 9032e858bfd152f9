"""The buyers and the seller."""

import math

import mesa

from noisegame._common import InputError
from noisegame._simulation import AssignmentError, RoundModel
from noisegame.market._bids import Roster

# What belongs to the market and not to a behaviour, each with the way to change it.
_FIXED = {
    "index": "It is their number for good.",
    "valuation": "Remove them, and call model.add_buyer(valuation).",
    "reported": "Override choose() to return the report.",
}
_METHODS = ("step", "advance", "choose", "best_response")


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

    def __init__(self, model: RoundModel, index: int) -> None:
        roster: Roster = model._roster  # noqa: SLF001
        if roster.expected is None or index != roster.expected:
            raise InputError(
                "A model builds its own buyers. Give MarketSimulation(buyer=...) the class, or "
                "call model.add_buyer(valuation)."
            )
        roster.expected, self._roster, self._index = None, roster, index
        if type(self) is not Buyer:
            self._check_overrides()
        super().__init__(model)

    @property
    def index(self) -> int:
        """This buyer's number in `people`, which never changes."""
        return self._index

    @property
    def valuation(self) -> float:
        """What the good is worth to them."""
        return self._roster.valuations.item(self._index)

    @property
    def reported(self) -> float:
        """What the seller has been told."""
        return self._roster.reports.item(self._roster.row(self._index))

    def best_response(self) -> float:
        """Return the best report against the others' reports: the present one, unless beaten."""
        return self._roster.bids.best_response(self._roster.row(self._index))

    def choose(self) -> float:
        """Return the report to make this round. Override this for another behaviour."""
        if self._roster.behaviour == "best_response":
            return self.best_response()
        return self._roster.bids.agreed.item(self._roster.row(self._index))

    def step(self) -> None:
        """Tell the seller this round's report."""
        report, roster = self.choose(), self._roster
        if roster.here[self._index]:
            roster.bids.submit(roster.row(self._index), report, self._index)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _FIXED:
            raise AssignmentError(f"A buyer's {name} cannot be assigned. {_FIXED[name]}")
        if name in _METHODS:
            self._check_overrides(name)
        object.__setattr__(self, name, value)

    def _check_overrides(self, *assigned: str) -> None:
        """Note that play is a user's own, and refuse what it would ignore."""
        kind, names = type(self), (*_FIXED, *_METHODS)
        own = {name for name in names if getattr(kind, name) is not getattr(Buyer, name)}
        own |= {*assigned, *vars(self)} & set(_METHODS)
        if fixed := sorted(own & set(_FIXED)):
            raise InputError(f"{kind.__name__}.{fixed[0]} cannot be overridden. {_FIXED[fixed[0]]}")
        if own == {"best_response"} and self._roster.behaviour != "best_response":
            raise InputError(
                f"{kind.__name__}.best_response() would never be used. Give "
                'behaviour="best_response", or override choose().'
            )
        self._roster.built_in = False


class Seller(mesa.Agent):
    """Sees only the reports, draws a price, and sells to all whose report reaches it."""

    def __init__(self, model: RoundModel, roster: Roster) -> None:
        super().__init__(model)
        self._roster = roster
        self.offer(math.nan)

    def step(self) -> None:
        """Run the mechanism once, and sell."""
        self.offer(float(self._roster.bids.lottery.draw(1, self.model.rng)[0]))

    def offer(self, price: float) -> None:
        """Sell at a price, or to nobody if it is NaN."""
        self.price, self.customers = price, self._roster.reports >= price
