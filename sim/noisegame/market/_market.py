"""A seller, a digital good, and buyers who may lie about what it is worth to them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from noisegame._common import (
    Caveat,
    InputError,
    Seed,
    choice,
    finite_array,
    read_only,
    real_number,
    seed_from,
    warn,
    whole_number,
)
from noisegame.market import _inputs
from noisegame.market._continuous import Continuous
from noisegame.market._exponential import Exponential, GumbelNoisyMax
from noisegame.market._grid import BestPrice, accepting
from noisegame.market._lottery import Lottery, Terms
from noisegame.market._noisy_max import ExponentialNoisyMax, LaplaceNoisyMax

MECHANISMS: dict[str, type[Lottery]] = {
    "exponential": Exponential,
    "continuous": Continuous,
    "noisy_max_gumbel": GumbelNoisyMax,
    "noisy_max_exponential": ExponentialNoisyMax,
    "noisy_max_laplace": LaplaceNoisyMax,
    "best_price": BestPrice,
}
# Beyond this, rounding in the scores would show in the probabilities.
MAX_EPSILON = 1e9
# A gain below this share of max_valuation is rounding, and the buyer tells the truth.
NO_GAIN = 1e-14


@dataclass(frozen=True)
class Audit:
    """The most that one buyer, by changing their report, changes any price's probability."""

    largest_log_ratio: float
    """The largest |log(P after / P before)|: infinite if a price becomes possible or impossible."""
    epsilon: float
    """The promise."""
    holds: bool
    """Whether the largest log-ratio is within the promise, up to rounding."""
    buyer: int
    """Who makes that change."""
    report: float
    """The report that they change to."""
    price: float
    """The price whose probability changes most."""


@dataclass(frozen=True, eq=False)
class Coalition:
    """The joint lie that raises the members' total expected utility most.

    `reports`, `gains` and `gain` are None for a coalition that is too large to solve.
    """

    members: tuple[int, ...]
    reports: NDArray | None
    """What each member reports."""
    gains: NDArray | None
    """What each member gains. Some may lose, for the others to repay."""
    gain: float | None
    """What they gain in total."""
    bound: float
    """The most that so many buyers could gain in total, in any market with this V and ε."""


class Market:
    """Exact price probabilities, revenue and incentives to lie, with no sampling.

    The seller picks one price from the buyers' reports, and sells to all whose report reaches it.
    The model follows Steven Wu, *Differential Privacy and Mechanism Design* (Algorithms for Private
    Data Analysis, lecture 8). The arguments can be read back as attributes.

    Args:
        valuations: What the good is worth to each buyer, in [0, max_valuation].
        max_valuation: The public upper bound V.
        epsilon: The privacy promised for one price. Zero gives a uniform price.
        prices: The public candidates, in any order, or a number m for V·j/m with j = 1 … m. A
            repeated price counts once. Never build them from the valuations.
        mechanism: "exponential" draws a price with probability ∝ exp(ε·revenue/V), and
            "continuous" does so on all of [0, V]. "noisy_max_gumbel", "noisy_max_exponential"
            and "noisy_max_laplace" take the highest of ε·revenue/V plus noise of scale 1.
            "best_price" has no privacy: it takes the lowest price that earns the most.

    Example:
        >>> from noisegame.market import Market
        >>> market = Market([1, 1, 2, 4], max_valuation=4, epsilon=1, prices=4)
        >>> market.revenues().tolist(), round(market.expected_revenue(), 2)
        ([4.0, 4.0, 3.0, 4.0], 3.79)
        >>> bool(market.gains_from_lying().max() <= market.gain_bound()), market.audit().holds
        (True, True)
    """

    def __init__(
        self,
        valuations: ArrayLike,
        *,
        max_valuation: float,
        epsilon: float,
        prices: int | ArrayLike = 100,
        mechanism: str = "exponential",
    ) -> None:
        top = real_number(max_valuation, "max_valuation", above=0, at_least=1e-100, at_most=1e100)
        epsilon = real_number(epsilon, "epsilon", at_least=0, at_most=MAX_EPSILON)
        self._mechanism = choice(mechanism, MECHANISMS, "mechanism")
        self._valuations = _inputs.amounts(valuations, "valuations", "buyers", top)
        self._prices = _inputs.price_list(prices, top, MECHANISMS[mechanism].max_prices, mechanism)
        distinct, self._position = np.unique(self._prices, return_inverse=True)
        self._terms = Terms(distinct, top, epsilon)
        self._coalitions: dict[tuple[int, ...], Coalition] = {}
        self._caveats: list[Caveat] = []
        if mechanism != "continuous":
            self._caveats += _inputs.near_misses(self._valuations, distinct)
        elif distinct[-1] < top:
            raise InputError(
                'With the "continuous" mechanism, prices only cut the whole range into intervals, '
                f"so the highest must be max_valuation. Add {top} to them."
            )
        warn(*self._caveats)

    @property
    def valuations(self) -> NDArray:
        return self._valuations

    @property
    def max_valuation(self) -> float:
        return self._terms.max_valuation

    @property
    def epsilon(self) -> float:
        return self._terms.epsilon

    @property
    def prices(self) -> NDArray:
        return self._prices

    @property
    def mechanism(self) -> str:
        return self._mechanism

    def replace(
        self,
        *,
        valuations: ArrayLike | None = None,
        epsilon: float | None = None,
        prices: int | ArrayLike | None = None,
        mechanism: str | None = None,
    ) -> "Market":
        """Return a market like this one, with some settings changed.

        Each of `valuations`, `epsilon`, `prices` and `mechanism` is as in `Market`. None keeps it.
        """
        return Market(
            self.valuations if valuations is None else valuations,
            max_valuation=self.max_valuation,
            epsilon=self.epsilon if epsilon is None else epsilon,
            prices=self.prices if prices is None else prices,
            mechanism=self.mechanism if mechanism is None else mechanism,
        )

    def revenues(self) -> NDArray:
        """Return what each of `prices` earns from truthful buyers."""
        prices = self._terms.prices
        counts = accepting(np.searchsorted(prices, self.valuations, side="right"), len(prices))
        return (prices * counts)[self._position]

    def price_probabilities(self) -> NDArray:
        """Return the probability of each of `prices`, when everybody is truthful.

        The copies of a repeated price share its probability. For the continuous mechanism it is
        the probability of the interval from the next lower price up to this one.
        """
        return (self._truthful.probabilities() / np.bincount(self._position))[self._position]

    def expected_revenue(self) -> float:
        """Return the mean revenue from truthful buyers."""
        return float(self._truthful.purchases(self.valuations)[1].sum())

    def best_price(self) -> float:
        """Return the lowest price that earns the most, among those that the mechanism can pick."""
        return self._truthful.best_sale()[0]

    def best_revenue(self) -> float:
        """Return what `best_price` earns."""
        return self._truthful.best_sale()[1]

    def revenue_bound(self) -> float:
        """Return the guaranteed expected revenue: on a grid, best_revenue − V·ln(m)/ε, or 0."""
        if self._terms.rate == 0 and self.mechanism != "best_price":
            return 0.0
        return max(self.best_revenue() - self._truthful.revenue_at_risk(), 0.0)

    def expected_utilities(self, reports: ArrayLike | None = None) -> NDArray:
        """Return each buyer's mean of valuation − price, counting 0 when they do not buy.

        Args:
            reports: One report for each buyer. By default all are truthful.
        """
        if reports is None:
            return self._truthful.utilities(self.valuations)
        reports = _inputs.amounts(reports, "reports", "buyers", self.max_valuation)
        if len(reports) != len(self.valuations):
            raise InputError(
                f"There are {len(reports):,} reports for {len(self.valuations):,} buyers. "
                "Give one for each."
            )
        return lottery_of(self, reports).utilities(self.valuations)

    def best_reports(self) -> NDArray:
        """Return each buyer's best report while the others are truthful: a lie only if it gains."""
        return self._best_lies[0].copy()

    def gains_from_lying(self) -> NDArray:
        """Return how much each buyer's best report raises their expected utility."""
        return self._best_lies[1].copy()

    def gain_bound(self) -> float:
        """Return the most that one buyer's lie gains in any market with this V, ε and mechanism.

        It sharpens the V·ε of the lecture's Claim 1.5, to V·tanh(ε/4) for "exponential".
        """
        return self._truthful.gain_bound(1)

    def coalition(self, members: Iterable[int]) -> Coalition:
        """Return the best joint lie of some buyers, the others being truthful.

        Args:
            members: The buyers who collude, counted from 0.
        """
        names = tuple(_inputs.member_list(members, len(self.valuations)).tolist())
        if names not in self._coalitions:  # only the latest is kept: a model asks for it again
            self._coalitions = {names: self._best_joint_lie(names)}
        return self._coalitions[names]

    def audit(self) -> Audit:
        """Return the largest log-ratio of price probabilities that one buyer's change can cause.

        It covers every neighbour of these valuations, not every possible market.
        """
        ratio, buyer, report, price = self._truthful.worst_change()
        rounding = 1e-11 + 1e-15 * self.epsilon * (len(self.valuations) + 10)
        return Audit(ratio, self.epsilon, ratio <= self.epsilon + rounding, buyer, report, price)

    def draw_prices(self, size: int, *, rng: Seed = None) -> NDArray:
        """Return prices drawn from truthful reports. Real releases would spend size·ε.

        Args:
            size: How many times to run the mechanism.
            rng: A seed, or a NumPy generator to take one from.
        """
        size = whole_number(size, "size")
        return self._truthful.draw(size, np.random.default_rng(seed_from(rng)))

    def tradeoff(self, epsilons: ArrayLike) -> pd.DataFrame:
        """Return the revenue and the largest gain from lying at each ε, beside their bounds.

        Args:
            epsilons: The values of ε, each of which gets a row.
        """
        tried = finite_array(epsilons, "epsilons").ravel()
        markets = (self if e == self.epsilon else self.replace(epsilon=e) for e in tried)
        rows = [
            (
                m.epsilon,
                m.expected_revenue(),
                m.revenue_bound(),
                m.gains_from_lying().max(),
                m.gain_bound(),
            )
            for m in markets
        ]
        columns = ["epsilon", "expected_revenue", "revenue_bound", "largest_gain", "gain_bound"]
        return pd.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return (
            f"Market({len(self.valuations):,} buyers, max_valuation={self.max_valuation:g}, "
            f"epsilon={self.epsilon:g}, {len(self.prices):,} prices, mechanism={self.mechanism!r})"
        )

    def _best_joint_lie(self, names: tuple[int, ...]) -> Coalition:
        chosen = np.array(names)
        values = self.valuations[chosen]
        bound = len(chosen) * self._truthful.gain_bound(len(chosen))
        ranked = chosen[np.argsort(-values, kind="stable")]
        lie = self._truthful.joint_lie(ranked)
        if lie is None:
            return Coalition(names, None, None, None, bound)
        reports = self.valuations.copy()
        reports[ranked] = lie
        lying = lottery_of(self, reports).utilities(values, chosen)
        gains = lying - self._truthful.utilities(values, chosen)
        if gains.sum() <= NO_GAIN * self.max_valuation * len(chosen):
            reports, gains = self.valuations, np.zeros(len(chosen))
        return Coalition(
            names, read_only(reports[chosen]), read_only(gains), float(gains.sum()), bound
        )

    @cached_property
    def _truthful(self) -> Lottery:
        return lottery_of(self, self.valuations)

    @cached_property
    def _best_lies(self) -> tuple[NDArray, NDArray]:
        lies, gains = self._truthful.best_lies(np.arange(len(self.valuations)))
        pays = gains > NO_GAIN * self.max_valuation
        return np.where(pays, lies, self.valuations), np.where(pays, gains, 0.0)


def lottery_of(market: Market, reports: NDArray) -> Lottery:
    """Return the distribution of the price, given a report from each buyer."""
    return MECHANISMS[market.mechanism](market._terms, reports)  # noqa: SLF001


def caveats_of(market: Market) -> list[Caveat]:
    """Return what building the market warned of."""
    return market._caveats  # noqa: SLF001
