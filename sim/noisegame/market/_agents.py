"""The buyers and the seller."""

from typing import TYPE_CHECKING

import mesa

if TYPE_CHECKING:
    from noisegame.market._model import MarketSimulation


class Buyer(mesa.Agent):
    """Someone who knows what the good is worth to them, and may say that it is worth less."""

    model: "MarketSimulation"

    def __init__(self, model: "MarketSimulation", index: int) -> None:
        super().__init__(model)
        self.index = index
        self.valuation = float(model.market.valuations[index])

    @property
    def reported(self) -> float:
        """What the seller has been told."""
        return float(self.model._lottery.reports[self.index])

    def best_response(self) -> float:
        """Return the best report against the others' reports: the present one, unless beaten."""
        return self.model._best_response(self.index)

    def choose(self) -> float:
        """Return the report to make this round. Override this for another behaviour."""
        if self.model._behaviour == "best_response":
            return self.best_response()
        return float(self.model._agreed_reports[self.index])

    def step(self) -> None:
        """Tell the seller this round's report."""
        self.model._submit(self.index, self.choose())


class Seller(mesa.Agent):
    """Sees only the reports, draws a price, and sells to all whose report reaches it."""

    model: "MarketSimulation"

    def __init__(self, model: "MarketSimulation") -> None:
        super().__init__(model)
        self.price = float("nan")
        self.customers = model._lottery.reports >= self.price

    def step(self) -> None:
        """Run the mechanism once, and sell."""
        self.price = float(self.model._lottery.draw(1, self.model.rng)[0])
        self.customers = self.model._lottery.reports >= self.price
