"""A market under `study`: the buyers play once, and each replicate runs the mechanism afresh."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Caveat, InputError, counted, number, percent
from noisegame._scenario import ResolvedScenario, Settings
from noisegame._sweep import (
    Block,
    CostEstimate,
    Details,
    Draws,
    Experiment,
    Measure,
    Moments,
    StudyKind,
    mean_columns,
    measures_table,
    where,
)
from noisegame.market import MarketRun, lottery_of, running_sum

_MEASURES = (
    Measure(
        "revenue",
        "Revenue",
        "The price times the number of buyers whose report reaches it.",
        "exact_revenue",
    ),
    Measure(
        "exact_largest_gain",
        "The most that a lie gains",
        "The largest expected gain of one buyer while the others are truthful. It does not "
        "depend on how the buyers really behave.",
        "exact_largest_gain",
        simulated=False,
    ),
    Measure(
        "welfare",
        "Welfare",
        "What the good is worth, in total, to those who buy it.",
        "exact_welfare",
    ),
    Measure("price", "Price", "The mean of the prices drawn.", "exact_price"),
)
_TABLES = {
    "The sale": (
        "revenue", "exact_revenue", "best_revenue", "welfare", "exact_welfare", "price",
        "exact_price",
    ),
    "One buyer who lies among truthful ones": ("exact_largest_gain", "gain_bound"),
    "The lies that were played": ("liars", "gain_from_lying", "outcome"),
}  # fmt: skip
_HEADINGS = {
    "exact_largest_gain": "Largest gain of one buyer",
    "gain_bound": "Bound on one buyer's gain, in any market",
    "gain_from_lying": "Total gain of all the liars",
}


class MarketStudy(StudyKind):
    headline_columns = (
        "revenue",
        "exact_revenue",
        "welfare",
        "exact_largest_gain",
        "liars",
        "outcome",
    )

    def experiment(self, scenario: ResolvedScenario) -> "MarketExperiment":
        return MarketExperiment(scenario)

    def cost(self, settings: Settings, people: int, coefficients: int) -> CostEstimate:
        return CostEstimate(setup=0.02, replicate=1e-5, memory=0)

    def measures(self, results: pd.DataFrame, settings: Settings) -> list[Measure]:
        return list(_MEASURES)

    def tables(
        self, results: pd.DataFrame, details: Details, swept: list[str]
    ) -> dict[str, pd.DataFrame]:
        return {
            title: measures_table(results, swept, names, _HEADINGS)
            for title, names in _TABLES.items()
        }

    def caveats(self, results: pd.DataFrame, settings: Settings) -> Iterator[Caveat]:
        if unsettled := (results["outcome"] != "settled").sum():
            yield Caveat(
                "not_settled",
                f"In {unsettled:,} of {len(results):,} cells the buyers' best responses cycle or "
                'did not settle: see the column "outcome". Their figures describe the last round, '
                "which is no equilibrium.",
            )

    def finding(self, results: pd.DataFrame, settings: Settings) -> str:
        """Return the exact revenue's range: in near ties, sampling could name the wrong cell."""
        revenue = results["exact_revenue"]
        low, high = results.loc[revenue.idxmin()], results.loc[revenue.idxmax()]
        if number(low["exact_revenue"]) == number(high["exact_revenue"]):
            everywhere = f" in all {counted(len(results), 'cell')}" if len(results) > 1 else ""
            share = ""
            if results["best_revenue"].nunique() == 1 and low["best_revenue"] > 0:
                share = f", {percent(low['exact_revenue'] / low['best_revenue'])} of the best"
            return f"The seller can expect a revenue of {number(revenue.min())}{everywhere}{share}."
        least, most = (
            number(row["exact_revenue"]) + "," + where(row, list(settings.sweep))
            for row in (low, high)
        )
        return f"The expected revenue runs from {least}, to {most}."


class MarketExperiment(Experiment):
    def __init__(self, scenario: ResolvedScenario) -> None:
        if unused := scenario.settings.study.given("fit", "hc3", "alpha"):
            raise InputError(f"study.{unused[0]} has no effect on a market. Remove it.")
        self._setup = scenario.market
        self._model = self._setup.simulation()

    @cached_property
    def _play(self) -> MarketRun:
        return self._model.run(self._setup.keys.max_rounds)

    @cached_property
    def _lottery(self) -> Any:
        return lottery_of(self._setup.market, self._play.people["reported"].to_numpy())

    @cached_property
    def _demand(self) -> tuple[np.ndarray, np.ndarray]:
        """The reports in increasing order, and the total valuation from each one upwards."""
        people = self._play.people.sort_values("reported")
        valuations = people["valuation"].to_numpy()
        return people["reported"].to_numpy(), running_sum(valuations[::-1])[::-1]

    def draw(self, block: Block) -> Draws:
        reports, worth = self._demand
        prices = self._lottery.draw(block.replicates, block.rng())
        refusing = np.searchsorted(reports, prices)
        revenues = prices * (len(reports) - refusing)
        return Draws({"revenue": revenues, "welfare": worth[refusing], "price": prices})

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        market, last = self._setup.market, self._play.history.iloc[-1]
        _, mean_price = self._lottery.purchases(np.array([market.max_valuation]))
        exact = {
            "revenue": last["expected_revenue"],
            "welfare": last["expected_revenue"] + self._play.people["expected_utility"].sum(),
            "price": mean_price[0],
        }
        columns: dict[str, Any] = {}
        for name, value in exact.items():
            columns |= mean_columns(name, moments[name]) | {f"exact_{name}": value}
        return columns | {
            "exact_largest_gain": market.gains_from_lying().max(),
            "gain_bound": market.gain_bound(),
            "best_revenue": market.best_revenue(),
            "liars": int(last["liars"]),
            "gain_from_lying": last["gain_from_lying"],
            "outcome": self._play.outcome,
            "rows_dropped": self._setup.rows_dropped,
        }
