"""The market on the page: a round draws a price, and the charts show every price it could be."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from noisegame._app.chart import Axis, Chart, Props, as_number, as_share
from noisegame._app.view import (
    MOST_DRAWN,
    View,
    figure,
    outcome_figure,
    shifts,
    short,
    shown_caveats,
)
from noisegame._common import Caveat, counted, percent
from noisegame._figures import BLUE, GREY, INK, STRATEGIC
from noisegame._pricing import highest_in_each_part, price_density, revenue_curve
from noisegame._scenario import MarketSetup
from noisegame.market import caveats_of, lottery_of

_EPSILONS = np.logspace(-2, 2, 17)
_MOST_PAIRS = 20_000  # of buyers and prices, for which the best lies are found at every ε
_MOST_COUNTED, _BINS = 40, 20  # more prices than this are counted in so many bins
_LEAST_GAP = 0.04  # between two prices, as a share of their axis
_FEWEST_DRAWS = 10  # before their shares are shown
_LYING_PAYS_MORE = (
    "At this ε, lying pays more than with no privacy. With none, a lie pays only if it changes "
    "which price is best. In a draw, it also pays by making the high prices less likely."
)


class MarketView(View):
    def __init__(self, setup: MarketSetup, caveats: Sequence[Caveat]) -> None:
        self._setup = setup
        self.model = setup.simulation()
        self._market = market = setup.market
        self._private = market.mechanism != "best_price"
        self._gains = market.gains_from_lying()
        self._open_gains = market.replace(mechanism="best_price").gains_from_lying()
        self._caveats = shown_caveats([*caveats, *caveats_of(market)])
        self._epsilon_chart = self._draw_epsilons()

    @property
    def played(self) -> int:
        return self.model.round

    def step(self) -> bool:
        self.model.step()  # reports settle at once, but every round draws a fresh price
        return self.model.round % self._setup.keys.max_rounds != 0

    def history(self) -> pd.DataFrame:
        return self.model.datacollector.get_model_vars_dataframe()

    def effect(self, before: Self, feature: str | None) -> str:
        moved = shifts(before._if_truthful(), self._if_truthful())
        return moved and f"Starting from truthful buyers, {moved}."

    def props(self, feature: str | None) -> Props:
        market, model, history = self._market, self.model, self.history()
        drawn = history["price"].to_numpy(float)
        price = drawn[-1] if len(drawn) else np.nan
        revenue = history["expected_revenue"].iloc[-1] if len(drawn) else market.expected_revenue()
        buyers = counted(len(market.valuations), "buyer")
        sale = f"price {price:.3g}, {history['sales'].iloc[-1]:,} sold" if len(drawn) else buyers
        liars = np.flatnonzero(model.reports != market.valuations)
        played = (market.expected_utilities(model.reports) - market.expected_utilities())[liars]
        lone, without = short(self._gains.max()), short(self._open_gains.max())
        figures = [
            figure("round", "Round", f"{model.round:,}", sale),
            outcome_figure(model.outcome, model.round, self._setup.keys.max_rounds)
            | ({"note": "prices are still drawn"} if model.outcome else {}),
            figure(
                "revenue",
                "Revenue with lies" if len(liars) else "Revenue if truthful",
                short(revenue),
                f"expected; the best price earns {short(market.best_revenue())}",
            ),
            self._played_figure(played)
            if len(liars)
            else figure("gain", "A lone liar’s gain", lone, f"at most; without privacy {without}"),
        ]
        pays_more = self._gains.max() > self._open_gains.max() and lone != without
        gains = self._draw_gains(liars, played)
        return {
            "round": model.round,
            "sentence": self._sentence(revenue, played),
            "remark": _LYING_PAYS_MORE if pays_more else "",
            "figures": figures,
            "features": [],
            "main": [self._draw_revenue(revenue, price), self._draw_prices(drawn)],
            "side": [self._draw_valuations(price), gains, self._epsilon_chart],
            "caveats": self._caveats,
        }

    def _if_truthful(self) -> dict[str, str]:
        revenue, gain = self._market.expected_revenue(), self._gains.max()
        return {"revenue": short(revenue), "a lone liar’s gain": short(gain)}

    def _sentence(self, revenue: float, played: NDArray) -> str:
        market = self._market
        share = percent(revenue / market.best_revenue()) if market.best_revenue() else "all"
        how = f"draws a price with privacy ε = {market.epsilon:g}"
        seller = f"A seller {how if self._private else 'takes the best price, with no privacy'}."
        if len(played):
            liars = counted(len(played), "buyer")
            return f"{seller} With lies from {liars}, it earns {share} of the best revenue."
        waiting = self._setup.keys.behaviour != "truthful" and not self.model.round
        lone = f"One who lied alone would gain at most {short(self._gains.max())}."
        return (
            f"{seller} From truthful buyers it earns {share} of the best revenue. "
            f"{'Press Play for their lies.' if waiting else lone}"
        )

    def _played_figure(self, gains: NDArray) -> Props:
        """Set what the liars gain together, over everyone's being truthful, beside its bound."""
        liars, market = len(gains), self._market
        bound = liars * lottery_of(market, market.valuations).gain_bound(liars)
        note = f"in all; the bound for {counted(liars, 'liar')} is {short(bound)}"
        return figure("gain", "These lies gain", short(gains.sum()), note)

    def _money_axis(self, label: str, steps: int) -> Axis:
        return Axis.around([0, self._market.max_valuation], label=label, steps=steps)

    def _draw_revenue(self, expected: float, price: float) -> Props:
        market = self._market
        prices, revenues = revenue_curve(market)
        axis = Axis.from_zero(revenues, label="Revenue", steps=5)
        chart = Chart("revenue", "What each price earns", self._money_axis("", 9), axis)
        chart.band(prices, 0, revenues, GREY, opacity=0.12)
        chart.line(prices, revenues, GREY, label="From truthful buyers")
        if market.mechanism != "continuous":
            shown = highest_in_each_part(market.revenues())
            radius = _radius(len(shown))
            chart.dots(
                market.prices[shown], market.revenues()[shown], BLUE, radius, label="Candidate"
            )
        chart.level(expected, INK, dashed=True, label="Expected")
        chart.upright(price, STRATEGIC, label="Price drawn")
        return chart.props()

    def _draw_prices(self, drawn: NDArray) -> Props:
        market, reports = self._market, self.model.reports
        if continuous := market.mechanism == "continuous":
            edges, heights = price_density(market.replace(valuations=reports))
            prices, unit = edges[1:], edges[1]
        else:
            lottery = lottery_of(market, reports)
            prices, heights, unit = lottery.terms.prices, lottery.probabilities(), 1.0
        at = prices - unit / 2 if continuous else _apart(prices, market.max_valuation)
        positions = np.searchsorted(prices, drawn)
        places, shares, chances = _shares_drawn(at, heights, positions)
        tallest = heights.max()  # the axis grows in steps of this
        top = (tallest * np.ceil(2 * shares / (unit * tallest)) / 2).clip(max=1 / unit)
        options = {"label": "Density"} if continuous else {"label": "Probability", "text": as_share}
        title, across = "How likely each price is, given the reports", self._money_axis("Price", 9)
        chart = Chart("prices", title, across, Axis.from_zero(heights, top, **options))
        if not (continuous or np.allclose(at, prices)):
            chart.note = "close prices are drawn apart"
        binned = 0 < len(shares) < len(prices)
        if continuous:
            chart.band(at, 0, heights, BLUE, opacity=0.2 if binned else 0.5)
        else:
            shown = highest_in_each_part(heights)
            radius = _radius(len(shown))
            faint = 0.25 if binned else 1
            chart.stems(at[shown], 0, heights[shown], BLUE, width=0.6 * radius, opacity=0.7 * faint)
            chart.dots(at[shown], heights[shown], BLUE, radius, opacity=faint, label="Exact")
        if binned:
            chart.line(places, chances, BLUE, width=0.18, label=f"Averaged in {_BINS} bins")
        if len(shares):
            label = f"Share of the draws so far{', in those bins' if binned else ''}"
            chart.dots(places, shares / unit, INK, 0.3, hollow=True, width=0.1, label=label)
        chart.upright(at[positions[-1]] if len(drawn) else np.nan, STRATEGIC)
        return chart.props()

    def _draw_valuations(self, price: float) -> Props:
        valuations = self._market.valuations
        ranks = np.arange(0, len(valuations), 1 + (len(valuations) - 1) // MOST_DRAWN)
        shown, x = np.argsort(-valuations, kind="stable")[ranks], ranks + 1.0
        across = Axis.around(x - 0.4, x + 0.4, label="Rank", whole=True, steps=5)
        axis = Axis.from_zero(self._market.max_valuation)
        chart = Chart("valuations", "What it is worth to each buyer", across, axis)
        width = float(np.clip(10 / len(x), 0.06, 1.6))
        chart.stems(x, 0, valuations[shown], BLUE, width=width, opacity=0.55, label="Valuation")
        chart.dots(x, self.model.reports[shown], INK, 0.7 * _radius(len(x)), label="Report")
        chart.level(price, STRATEGIC, label="Price")
        return chart.props()

    def _draw_gains(self, liars: NDArray, played: NDArray) -> Props:
        valuations = self._market.valuations
        order = np.argsort(valuations)
        axis = Axis.around(self._gains, self._open_gains, played, 0, margin=0.1)
        title = "What a lie gains each buyer"
        chart = Chart("gains", title, self._money_axis("Value", 5), axis)
        series: list[tuple[NDArray, str, Props]] = [
            (self._open_gains, STRATEGIC, {"hollow": True, "label": "Alone, no privacy"}),
            (self._gains, BLUE, {"label": f"Alone, ε = {self._market.epsilon:g}"}),
        ]
        for gains, colour, style in series[: 1 + self._private]:
            shown = order[highest_in_each_part(gains[order])]
            chart.dots(valuations[shown], gains[shown], colour, _radius(len(shown)), **style)
        if len(liars):
            chart.dots(valuations[liars], played, INK, _radius(len(order)), label="Played")
        return chart.props()

    def _draw_epsilons(self) -> Props:
        market = self._market if self._private else self._market.replace(mechanism="exponential")
        small = len(market.valuations) * len(market.prices) <= _MOST_PAIRS
        revenues, gains = [], []
        for other in (market.replace(epsilon=epsilon) for epsilon in _EPSILONS):
            revenues.append(other.expected_revenue())
            gains.append(other.gains_from_lying().max() if small else np.nan)
        across = Axis(_EPSILONS[0] / 1.6, 1.6 * _EPSILONS[-1], "ε", log=True, text=as_number)
        axis = Axis.from_zero(market.best_revenue(), gains)
        chart = Chart("epsilon", "As ε moves, if the others are truthful", across, axis)
        chart.line(_EPSILONS, revenues, BLUE, label="Revenue")
        if small:
            chart.line(_EPSILONS, gains, STRATEGIC, label="A lone lie")
        chart.level(market.best_revenue(), INK, dashed=True, label="Best")
        if not self._private:
            return chart.props()
        here = market.epsilon if _EPSILONS[0] <= market.epsilon <= _EPSILONS[-1] else np.nan
        now = [market.expected_revenue(), self._gains.max() if small else np.nan]
        chart.dots([here, here], now, INK, 0.28, label="Now")
        return chart.props()


def _shares_drawn(places: NDArray, chances: NDArray, positions: NDArray) -> NDArray:
    """Return places, each one's share of the draws and its chance, averaged in the same bins."""
    if len(positions) < _FEWEST_DRAWS:
        return np.empty((3, 0))
    shares = np.bincount(positions, minlength=len(places)) / len(positions)
    bins = len(places) if len(places) <= _MOST_COUNTED else _BINS
    parts = np.array_split(np.column_stack([places, shares, chances]), bins)
    return np.array([part.mean(axis=0) for part in parts]).T


def _apart(prices: NDArray, width: float) -> NDArray:
    """Move rising prices as little as leaves a gap between their marks."""
    steps = width * min(_LEAST_GAP, 0.5 / len(prices)) * np.arange(len(prices))
    return isotonic_regression(prices - steps).x + steps


def _radius(points: int) -> float:
    return float(np.clip(0.8 * points**-0.35, 0.12, 0.33))
