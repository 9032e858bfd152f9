"""The market on the page: a round draws a price, and the charts show every price it could be."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._app.chart import Axis, Chart, Props, as_number, as_share
from noisegame._app.view import MOST_DRAWN, View, figure, outcome_figure
from noisegame._common import counted, number, percent
from noisegame._pricing import highest_in_each_part, price_density, revenue_curve
from noisegame._report import BLUE, GREY, INK, STRATEGIC
from noisegame._scenario import MarketSetup, ResolvedScenario
from noisegame.market import caveats_of, lottery_of

_EPSILONS = np.logspace(-2, 2, 17)
_MOST_PAIRS = 20_000  # of buyers and prices, for which the best lies are found at every ε
_MOST_COUNTED, _FEWEST_DRAWS = 40, 10  # prices and rounds, for showing how often each was drawn


class MarketView(View):
    premise = "If all are truthful"

    def __init__(self, scenario: ResolvedScenario) -> None:
        self.scenario = scenario
        self._setup = setup = MarketSetup.of(scenario)
        self.model = setup.simulation()
        self._market = market = setup.market
        self._private = market.mechanism != "best_price"
        self._gains = market.gains_from_lying()
        self._open_gains = market.replace(mechanism="best_price").gains_from_lying()
        self._gain_chart, self._epsilon_chart = self._draw_gains(), self._draw_epsilons()

    def step(self) -> bool:
        self.model.step()  # reports settle at once, but every round draws a fresh price
        return self.model.round % self._setup.keys.max_rounds != 0

    def history(self) -> pd.DataFrame:
        return self.model.datacollector.get_model_vars_dataframe()

    def results(self, feature: str | None) -> dict[str, str]:
        revenue, gain = self._market.expected_revenue(), self._gains.max()
        return {"revenue": number(revenue, 3), "a lie’s gain": number(gain, 3)}

    def props(self, feature: str | None) -> Props:
        market, model, history = self._market, self.model, self.history()
        drawn = history["price"].to_numpy(float)
        price = drawn[-1] if len(drawn) else np.nan
        revenue = history["expected_revenue"].iloc[-1] if len(drawn) else market.expected_revenue()
        share = percent(revenue / market.best_revenue()) if market.best_revenue() else "all"
        gain, buyers = number(self._gains.max(), 3), counted(len(market.valuations), "buyer")
        sale = f"price {price:.3g}, {history['sales'].iloc[-1]:,} sold" if len(drawn) else buyers
        how = f"draws a price with privacy ε = {market.epsilon:g}"
        return {
            "round": model.round,
            "sentence": (
                f"A seller {how if self._private else 'takes the best price, with no privacy'}: "
                f"it earns {share} of the best revenue, and a lie gains a buyer at most {gain}."
            ),
            "figures": [
                figure("round", "Round", f"{model.round:,}", sale),
                outcome_figure(model.outcome, model.round, self._setup.keys.max_rounds),
                figure(
                    "revenue",
                    "Expected revenue",
                    number(revenue, 3),
                    f"the best price earns {number(market.best_revenue(), 3)}",
                ),
                figure(
                    "gain",
                    "Most a lie gains",
                    gain,
                    f"without privacy {number(self._open_gains.max(), 3)}",
                ),
            ],
            "features": [],
            "main": [self._draw_revenue(revenue, price), self._draw_prices(drawn)],
            "side": [self._draw_valuations(price), self._gain_chart, self._epsilon_chart],
            "caveats": [*self.scenario.caveats, *caveats_of(market)],
        }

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
        title, across = "How likely each price is, given the reports", self._money_axis("Price", 9)
        if market.mechanism == "continuous":
            edges, density = price_density(market.replace(valuations=reports))
            chart = Chart("prices", title, across, Axis.from_zero(density, label="Density"))
            chart.band((edges[1:] + edges[:-1]) / 2, 0, density, BLUE, opacity=0.8)
        else:
            lottery = lottery_of(market, reports)
            prices, chances = lottery.terms.prices, lottery.probabilities()
            counting = len(prices) <= _MOST_COUNTED and len(drawn) >= _FEWEST_DRAWS
            seen = (drawn[:, None] == prices).mean(axis=0) if counting else np.zeros(1)
            top = np.ceil(10 * seen) / 10
            axis = Axis.from_zero(chances, top, label="Probability", text=as_share)
            chart, shown = Chart("prices", title, across, axis), highest_in_each_part(chances)
            radius = _radius(len(shown))
            chart.stems(prices[shown], 0, chances[shown], BLUE, width=0.6 * radius, opacity=0.7)
            chart.dots(prices[shown], chances[shown], BLUE, radius, label="Exact")
            if counting:
                label = "Share of the draws so far"
                chart.dots(prices, seen, INK, 0.3, hollow=True, width=0.1, label=label)
        chart.upright(drawn[-1] if len(drawn) else np.nan, STRATEGIC)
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

    def _draw_gains(self) -> Props:
        valuations = self._market.valuations
        order = np.argsort(valuations)
        axis = Axis.around(self._gains, self._open_gains, 0, margin=0.1)
        title = "What each buyer gains by lying"
        chart = Chart("gains", title, self._money_axis("Value", 5), axis)
        series: list[tuple[NDArray, str, Props]] = [
            (self._open_gains, STRATEGIC, {"hollow": True, "label": "Without privacy"}),
            (self._gains, BLUE, {"label": f"With ε = {self._market.epsilon:g}"}),
        ]
        for gains, colour, style in series[: 1 + self._private]:
            shown = order[highest_in_each_part(gains[order])]
            chart.dots(valuations[shown], gains[shown], colour, _radius(len(shown)), **style)
        return chart.props()

    def _draw_epsilons(self) -> Props:
        market = self._market
        small = len(market.valuations) * len(market.prices) <= _MOST_PAIRS
        revenues, gains = [], []
        for other in (market.replace(epsilon=epsilon) for epsilon in _EPSILONS):
            revenues.append(other.expected_revenue())
            gains.append(other.gains_from_lying().max() if small else np.nan)
        across = Axis(_EPSILONS[0] / 1.6, 1.6 * _EPSILONS[-1], "ε", log=True, text=as_number)
        axis = Axis.from_zero(market.best_revenue(), gains)
        chart = Chart("epsilon", "As ε moves", across, axis)
        chart.line(_EPSILONS, revenues, BLUE, label="Revenue")
        if small:
            chart.line(_EPSILONS, gains, STRATEGIC, label="A lie’s gain")
        chart.level(market.best_revenue(), INK, dashed=True, label="Best")
        here = market.epsilon if _EPSILONS[0] <= market.epsilon <= _EPSILONS[-1] else np.nan
        now = [market.expected_revenue(), self._gains.max() if small else np.nan]
        chart.dots([here, here], now, INK, 0.28, label="Now")
        return chart.props()


def _radius(points: int) -> float:
    return float(np.clip(0.8 * points**-0.35, 0.12, 0.33))
