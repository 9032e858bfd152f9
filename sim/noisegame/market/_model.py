"""The market as a Mesa model: in each round the buyers report in turn, then the seller sells."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Self

import mesa
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._common import InputError, Seed, choice, seed_from, whole_number
from noisegame.market._agents import Bids, Buyer, Seller
from noisegame.market._market import Market, lottery_of

HISTORY = (
    "round",
    "price",
    "sales",
    "revenue",
    "welfare",
    "expected_revenue",
    "liars",
    "gain_from_lying",
)


@dataclass(frozen=True, eq=False)
class MarketRun:
    """How a market simulation ended."""

    outcome: str
    """"settled" (nobody changes their report), "cycle" or "max_rounds"."""
    cycle_length: int | None
    """After how many rounds the reports repeat, if they cycle."""
    history: pd.DataFrame = field(repr=False)
    """A row for each round."""
    people: pd.DataFrame = field(repr=False)
    """A row for each buyer, in the last round."""


class MarketSimulation(mesa.Model):
    """Buyers and a seller who play a `Market`, round by round.

    Args:
        market: The valuations and the seller's mechanism.
        behaviour: "truthful"; "best_response" to the others' latest reports, in turn, starting
            from the truth; or "coalition", whose members tell their best joint lie.
        coalition: The members, counted from 0.
        rng: The seed of the seller's draws.
        engine: "arrays" gives the same results without an agent for each buyer.
        buyer: A subclass of `Buyer`, for another behaviour.

    Attributes:
        round: How many rounds have been played.
        outcome: None while reports still change, then "settled" or "cycle". `step` goes on after
            that, and draws a fresh price each time.
        seller: The agent who holds the latest `price`, and in `customers` who bought at it.

    Example:
        >>> from noisegame.market import Market, MarketSimulation
        >>> market = Market([1, 1, 2, 4], max_valuation=4, epsilon=1, prices=4)
        >>> MarketSimulation(market, behaviour="best_response", rng=0).run().outcome
        'settled'
    """

    def __init__(
        self,
        market: Market,
        *,
        behaviour: str = "truthful",
        coalition: Iterable[int] | None = None,
        rng: Seed = None,
        engine: str = "agents",
        buyer: type[Buyer] = Buyer,
    ) -> None:
        if not isinstance(market, Market):
            raise InputError(
                f"A MarketSimulation needs a Market, not {type(market).__name__}. Build one with "
                "Market(valuations, ...) or scenario.market()."
            )
        if not (isinstance(buyer, type) and issubclass(buyer, Buyer)):
            raise InputError(f"buyer must be a subclass of Buyer, not {buyer!r}.")
        super().__init__(rng=seed_from(rng))
        self.market = market
        self._engine = choice(engine, ("agents", "arrays"), "engine")
        self._built_in = buyer is Buyer
        if engine == "arrays" and not self._built_in:
            raise InputError('The array engine cannot run your Buyer. Use engine="agents".')
        self._bids = Bids(market, behaviour, coalition)
        self._truthful_utilities = market.expected_utilities()
        self._round_of_state = {self._state(): 0}
        self.round = 0
        self.outcome: str | None = None
        self._cycle_length: int | None = None

        if engine == "agents":
            for index in range(len(market.valuations)):
                buyer(self, index)
        self._buyer = buyer
        self.seller = Seller(self)
        # Mesa 3.3 numbers agents in a table that would keep every model alive for good.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
        self._figures: dict[str, float] = {}
        self.datacollector = mesa.DataCollector(
            model_reporters={name: [self._figure, [name]] for name in HISTORY}
        )

    @property
    def reports(self) -> NDArray:
        """Each buyer's latest report."""
        return self._bids.lottery.reports.copy()

    def step(self) -> None:
        """Play one round."""
        if self._engine == "agents":
            self.agents_by_type[self._buyer].do("step")
        elif self._bids.behaviour == "best_response":
            for index in range(len(self.market.valuations)):
                self._bids.lottery.revise(index, self._bids.best_response(index))
        else:
            self._bids.lottery = lottery_of(self.market, self._bids.agreed)
        self.seller.step()
        self.round += 1
        self._judge()
        self._figures = self._measure()
        self.datacollector.collect(self)

    def run(
        self, max_rounds: int = 50, *, on_round: Callable[[Self], object] | None = None
    ) -> MarketRun:
        """Play until the reports settle or cycle, or for `max_rounds` more rounds.

        `on_round` is called with this model after each round.
        """
        for _ in range(whole_number(max_rounds, "max_rounds")):
            if self.outcome is not None:
                break
            before = self.round
            self.step()
            if self.round == before:  # once a step has raised, Mesa 3.5 skips every later one
                raise RuntimeError("An earlier round stopped part way. Build a new model.")
            if on_round is not None:
                on_round(self)
        history = self.datacollector.get_model_vars_dataframe()
        return MarketRun(self.outcome or "max_rounds", self._cycle_length, history, self._people())

    def _state(self) -> bytes:
        return blake2b(self._bids.lottery.reports.tobytes(), digest_size=16).digest()

    def _judge(self) -> None:
        """Set the outcome. The order is fixed, so reports that come back will do so for ever."""
        state = self._state()
        length = self.round - self._round_of_state.get(state, self.round)
        self._round_of_state[state] = self.round
        if length == 1 or (self._built_in and self._bids.behaviour != "best_response"):
            self.outcome, self._cycle_length = "settled", None
        elif length > 1 and self._built_in:  # a user's own buyer may remember, or toss coins
            self.outcome, self._cycle_length = "cycle", length
        else:
            self.outcome, self._cycle_length = None, None
        self.running = self.outcome is None

    def _measure(self) -> dict[str, float]:
        valuations, reports = self.market.valuations, self._bids.lottery.reports
        customers, lying = self.seller.customers, reports != valuations
        chance, payment = self._bids.lottery.purchases(reports)
        gains = valuations * chance - payment - self._truthful_utilities
        return {
            "round": self.round,
            "price": self.seller.price,
            "sales": int(customers.sum()),
            "revenue": float(self.seller.price * customers.sum()),
            "welfare": float(valuations[customers].sum()),
            "expected_revenue": float(payment.sum()),
            "liars": int(lying.sum()),
            "gain_from_lying": float(gains[lying].sum()),
        }

    def _figure(self, name: str) -> float:
        return self._figures[name]

    def _people(self) -> pd.DataFrame:
        valuations, customers = self.market.valuations, self.seller.customers
        return pd.DataFrame(
            {
                "valuation": valuations,
                "reported": self.reports,
                "bought": customers,
                "utility": np.where(customers, valuations - self.seller.price, 0.0),
                "expected_utility": self._bids.lottery.utilities(valuations),
                "truthful_utility": self._truthful_utilities,
            }
        ).rename_axis("buyer")
