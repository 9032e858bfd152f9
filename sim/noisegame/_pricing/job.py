"""`run` for a market: the exact figures, the trade-off over ε, and the buyers' play."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from noisegame._common import InputError, Progress, jsonable
from noisegame._pricing import words as market_words
from noisegame._report import FORMAT, Brief, ScenarioResult
from noisegame._scenario import MarketSetup, ResolvedScenario
from noisegame._survey import FEWEST_SHOWN
from noisegame.market import Market, MarketRun, caveats_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MANY_BUYERS = 100_000  # With more, the trade-off tries one ε a decade and not two.


@dataclass(frozen=True, eq=False, repr=False)
class MarketResult(ScenarioResult):
    """What `run` found for a market. In a notebook it shows as the finding and a table."""

    summary: market_words.MarketSummary
    """What `noisegame run --json` prints."""
    history: pd.DataFrame
    """A row for each round."""
    people: pd.DataFrame
    """A row for each buyer: the last round, then their best lie among truthful buyers."""
    prices: pd.DataFrame
    """A row for each distinct price: its revenue and probability, if all are truthful."""
    _market: Market = field(kw_only=True)
    _baseline: Market = field(kw_only=True)
    _job, _template = "run", "_pricing/market.html"

    def figures(self) -> dict[str, "Figure"]:
        """Return the report's figures by name: prices, gains, tradeoff and perhaps play."""
        from noisegame._pricing import figures as market_figures  # the terminal need not wait

        market, summary = self._market, self.summary
        chosen = None if market.mechanism == "best_price" else market.epsilon
        tradeoff = pd.DataFrame(summary["tradeoff"])
        fewest = 1 if self._scenario.table is None else FEWEST_SHOWN  # a table's buyers are real
        figures = {
            "prices": market_figures.prices(market, self.prices, fewest),
            "gains": market_figures.gains(market, self._baseline, fewest),
            "tradeoff": market_figures.tradeoff(tradeoff, chosen, summary["best_revenue"]),
        }
        if len(self.history) > 1:
            figures["play"] = market_figures.play(self.history, summary["expected_revenue"])
        return figures

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        return {
            "history.csv": self.history,
            "people.csv": self.people,
            "people_history.csv": None,
            "prices.csv": self.prices,
        }

    def _words(self) -> dict[str, Any]:
        return market_words.describe(self.summary, real_buyers=self._scenario.table is not None)

    def _brief(self) -> Brief:
        words = self._words()
        heading = "As ε moves:" if words["private"] else "With the exponential mechanism instead:"
        passages = [*words["explanations"].values(), heading, words["tradeoff"]]
        return Brief(words["finding"], passages)


def run_market(scenario: ResolvedScenario, *, progress: Progress) -> MarketResult:
    progress("Finding the best lies", 0, None)
    setup = scenario.market
    market, keys, model = setup.market, setup.keys, setup.simulation()
    baseline = market.replace(mechanism="best_price")
    figures = _exact_figures(market, baseline)
    coalition = None if keys.coalition is None else asdict(market.coalition(keys.coalition))
    progress("Auditing", 0, None)
    audit = None
    with suppress(InputError):  # out of reach, which the caveats say
        audit = asdict(market.audit())
    progress("Playing rounds", 0, keys.max_rounds)
    play = model.run(
        keys.max_rounds,
        on_round=lambda model: progress("Playing rounds", model.round, keys.max_rounds),
    )
    summary: market_words.MarketSummary = jsonable(
        {
            "format": FORMAT,
            "scenario": scenario.name,
            "seed": setup.seed,
            "people": len(market.valuations),
            "rows_dropped": setup.rows_dropped,
            **figures,
            "audit": audit,
            "coalition": coalition,
            "behaviour": keys.behaviour,
            "outcome": play.outcome,
            "rounds": model.round,
            "cycle_length": play.cycle_length,
            "last_round": play.history.drop(columns="round").to_dict("records")[-1],
            "tradeoff": _tradeoff(market, progress).to_dict("records"),
        }
    )
    summary["caveats"] = [*market_words.caveats(summary), *scenario.caveats, *caveats_of(market)]
    tables = play.history, _people(setup, play, baseline), _prices(market)
    return MarketResult(summary, *tables, _scenario=scenario, _market=market, _baseline=baseline)


def _exact_figures(market: Market, baseline: Market) -> dict[str, Any]:
    gains = market.gains_from_lying()
    return {
        "mechanism": market.mechanism,
        "epsilon": market.epsilon,
        "max_valuation": market.max_valuation,
        "prices": len(np.unique(market.prices)),
        "best_price": market.best_price(),
        "best_revenue": market.best_revenue(),
        "expected_revenue": market.expected_revenue(),
        "revenue_bound": market.revenue_bound(),
        "people_who_gain": np.count_nonzero(gains),
        "largest_gain": gains.max(),
        "gain_bound": market.gain_bound(),
        "largest_gain_without_privacy": baseline.gains_from_lying().max(),
    }


def _tradeoff(market: Market, progress: Progress) -> pd.DataFrame:
    """Go from an ε at which the price is nearly uniform to one at which it is nearly the best."""
    if market.mechanism == "best_price":
        market = market.replace(mechanism="exponential")
    best_score = max(market.best_revenue() / market.max_valuation, 0.01)  # at ε = 1
    first = -1 - round(np.log10(best_score))
    steps = (1,) if len(market.valuations) > _MANY_BUYERS else (1, 3)
    last = max(first + 3, 0)
    tried = {float(f"{step}e{power}") for power in range(first, last + 1) for step in steps}
    epsilons = sorted(tried | {market.epsilon})
    rows = []
    for done, epsilon in enumerate(epsilons):
        progress("Trying other values of ε", done, len(epsilons))
        rows.append(market.tradeoff([epsilon]))
    return pd.concat(rows, ignore_index=True)


def _prices(market: Market) -> pd.DataFrame:
    listed = pd.DataFrame(
        {
            "price": market.prices,
            "revenue": market.revenues(),
            "probability": market.price_probabilities(),
        }
    )
    return listed.groupby("price", as_index=False).agg({"revenue": "first", "probability": "sum"})


def _people(setup: MarketSetup, play: MarketRun, baseline: Market) -> pd.DataFrame:
    people = play.people.reset_index()
    if setup.source_rows is not None:
        people.insert(1, "source_row", setup.source_rows)
    return people.assign(
        best_report=setup.market.best_reports(),
        best_gain=setup.market.gains_from_lying(),
        best_gain_without_privacy=baseline.gains_from_lying(),
    )
