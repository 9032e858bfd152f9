"""The market as a Mesa model: in each round the buyers report in turn, then the seller sells."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, ClassVar, Self

import mesa
import numpy as np
import pandas as pd
from mesa.agent import AgentSet
from numpy.typing import NDArray

from noisegame._common import InputError, Seed, choice
from noisegame._simulation import RoundModel, explained, seed_of
from noisegame.market._agents import Buyer, Seller
from noisegame.market._bids import Roster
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
    """"settled" (nobody changes their report), "cycle", "max_rounds", or "trivial" if every
    buyer or the seller has left."""
    cycle_length: int | None
    """After how many rounds the reports repeat, if they cycle."""
    history: pd.DataFrame = field(repr=False)
    """A row for each round."""
    people: pd.DataFrame = field(repr=False)
    """A row for each buyer, in the last round."""


class MarketSimulation(RoundModel):
    """Buyers and a seller who play a `Market`, round by round.

    Args:
        market: The valuations and the seller's mechanism.
        behaviour: "truthful"; "best_response" to the others' latest reports, in turn, starting
            from the truth; or "coalition", whose members tell their best joint lie.
        coalition: The members, counted from 0.
        rng: The seed of the seller's draws. Mesa's older name for it, `seed`, works too.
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

    _FIXED: ClassVar[dict[str, str]] = {
        "market": "Call model.announce() with what changes, as in announce(epsilon=2).",
        "reports": "Override Buyer.choose() to return each.",
        "buyers": "Call agent.remove() or model.add_buyer().",
        **dict.fromkeys(
            ("behaviour", "coalition", "engine"),
            "It is an argument of MarketSimulation, so build a new one.",
        ),
    }

    def __init__(
        self,
        market: Market,
        *,
        behaviour: str = "truthful",
        coalition: Iterable[int] | None = None,
        rng: Seed = None,
        engine: str = "agents",
        buyer: type[Buyer] = Buyer,
        **kwargs: Seed,
    ) -> None:
        if not isinstance(market, Market):
            raise InputError(
                f"A MarketSimulation needs a Market, not {type(market).__name__}. Build one with "
                "Market(valuations, ...) or scenario.market()."
            )
        if not (isinstance(buyer, type) and issubclass(buyer, Buyer)):
            raise InputError(f"buyer must be a subclass of Buyer, not {buyer!r}.")
        super().__init__(seed_of(rng, kwargs))
        self._engine = choice(engine, ("agents", "arrays"), "engine")
        if engine == "arrays" and buyer is not Buyer:
            raise InputError('The array engine cannot run your Buyer. Use engine="agents".')
        self._roster = Roster(market, behaviour, coalition)
        self._round_of_state = {self._state(): 0}
        self._cycle_length: int | None = None

        self._buyer = buyer
        self._buyers: list[Buyer | None] = []
        if engine == "agents":
            for index in range(len(market.valuations)):
                self._build(buyer, index)
        self.seller = Seller(self, self._roster)
        self._figures: dict[str, float] = {}
        self.datacollector = mesa.DataCollector(
            model_reporters={name: [self._figure, [name]] for name in HISTORY}
        )

    @property
    def market(self) -> Market:
        """The market among the buyers present, under the terms last announced."""
        return self._roster.bids.market

    @property
    def buyers(self) -> AgentSet:
        """The buyers who are present, without the seller. Empty under the array engine."""
        return self._players(self._buyers)

    @property
    def reports(self) -> NDArray:
        """The latest report of each buyer present."""
        return self._roster.reports.copy()

    def step(self) -> None:
        """Play one round."""
        roster, when, earlier = self._roster, f"in round {self.round + 1}", self._round_of_state
        if self._engine == "agents":
            self._give_turns([*filter(None, self._buyers)], when)
        elif roster.behaviour == "best_response":
            for row in range(len(roster.present)):
                roster.bids.lottery.revise(row, roster.bids.best_response(row))
        else:
            roster.bids.lottery = lottery_of(self.market, roster.bids.agreed)
        self.seller.offer(math.nan)
        if roster.here.any():
            self._give_turns([self.seller], when)
        self.__dict__["round"] += 1
        self._outcome, self._cycle_length = self._judge(changed=self._round_of_state is not earlier)
        self._figures = self._measure()
        self.datacollector.collect(self)
        self._step_all_but(Buyer, Seller)

    def run(
        self, max_rounds: int = 50, *, on_round: Callable[[Self], object] | None = None
    ) -> MarketRun:
        """Play until the reports settle or cycle, or for `max_rounds` more rounds.

        `on_round` is called with this model after each round.
        """
        self._play_on(max_rounds, on_round)
        history = self.datacollector.get_model_vars_dataframe()
        return MarketRun(self.outcome or "max_rounds", self._cycle_length, history, self._people())

    def announce(self, **changes: Any) -> None:
        """Change the seller's terms. Play is then judged in the new market.

        Args:
            **changes: Any of `epsilon`, `prices` and `mechanism`.
        """
        if self._roster.announce(changes):
            self._reopen()

    def add_buyer(self, valuation: float, *, like: Buyer | None = None) -> Buyer:
        """Bring a new buyer into the market, outside any coalition, and return their agent.

        Args:
            valuation: What the good is worth to them.
            like: The agent whose class they have. By default it is the model's `buyer`.
        """
        if self._engine == "arrays":
            raise InputError('The array engine has no agents to add to. Use engine="agents".')
        if not isinstance(like, Buyer | None):
            raise InputError(f"like must be one of the buyers, not {like!r}.")
        index = self._roster.add(valuation)
        self._reopen()
        return self._build(self._buyer if like is None else type(like), index)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        """Take an agent out of the model, and a buyer out of the market."""
        if agent in self.agents and isinstance(agent, Buyer | Seller):
            if isinstance(agent, Buyer):
                self._roster.remove(agent.index)
                self._buyers[agent.index] = None
            self._reopen()
        super().deregister_agent(agent)

    def _build(self, kind: type[Buyer], index: int) -> Buyer:
        self._roster.expected = index
        with explained(kind.__name__, "as it was built"):
            self._buyers.append(buyer := kind(self, index))
        if self._roster.expected is not None:
            raise InputError(f"{kind.__name__} must call super().__init__(model, index).")
        return buyer

    def _reopen(self) -> None:
        super()._reopen()
        self._round_of_state, self._cycle_length = {}, None

    def _state(self) -> bytes:
        return blake2b(self._roster.reports.tobytes(), digest_size=16).digest()

    def _judge(self, *, changed: bool) -> tuple[str | None, int | None]:
        """Return the outcome and any cycle's length. The order is fixed, so a cycle lasts."""
        roster, state = self._roster, self._state()
        length = self.round - self._round_of_state.get(state, self.round)
        self._round_of_state[state] = self.round
        if not roster.here.any() or self.seller not in self.agents:
            return "trivial", None
        if length == 1 or (roster.built_in and roster.behaviour != "best_response" and not changed):
            return "settled", None
        # A user's own buyer may remember, or toss coins.
        return ("cycle", length) if length > 1 and roster.built_in else (None, None)

    def _prospects(self) -> tuple[NDArray, NDArray, NDArray]:
        """Return each buyer's expected payment and utility, and the utility if nobody lied."""
        if not self._roster.here.any():
            return np.empty(0), np.empty(0), np.empty(0)
        bids, selling = self._roster.bids, self.seller in self.agents
        chance, payment = np.multiply(bids.lottery.purchases(bids.lottery.reports), selling)
        return payment, bids.market.valuations * chance - payment, bids.truthful_utilities * selling

    def _measure(self) -> dict[str, float]:
        valuations, reports = self._roster.valuations[self._roster.here], self._roster.reports
        price, lying = self.seller.price, reports != valuations
        customers, (payment, utility, truthful) = reports >= price, self._prospects()
        return {
            "round": self.round,
            "price": price,
            "sales": int(customers.sum()),
            "revenue": float(price * customers.sum()) if customers.any() else 0.0,
            "welfare": float(valuations[customers].sum()),
            "expected_revenue": float(payment.sum()),
            "liars": int(lying.sum()),
            "gain_from_lying": float((utility - truthful)[lying].sum()),
        }

    def _figure(self, name: str) -> float:
        return self._figures[name]

    def _people(self) -> pd.DataFrame:
        valuations, reports = self._roster.valuations[self._roster.here], self.reports
        bought, (_, utility, truthful) = reports >= self.seller.price, self._prospects()
        columns = {
            "valuation": valuations,
            "reported": reports,
            "bought": bought,
            "utility": np.where(bought, valuations - self.seller.price, 0.0),
            "expected_utility": utility,
            "truthful_utility": truthful,
        }
        return pd.DataFrame(columns, index=pd.Index(self._roster.present, name="buyer"))
