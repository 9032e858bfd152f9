"""A market under `study`: the buyers play once, and each replicate runs the mechanism afresh."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import InputError
from noisegame._scenario import MarketSetup, ResolvedScenario
from noisegame._study.experiment import Block, Draws
from noisegame._study.moments import Moments
from noisegame._study.performance import mean_columns
from noisegame.market import MarketRun, running_sum


class MarketExperiment:
    def __init__(self, scenario: ResolvedScenario) -> None:
        if unused := scenario.settings.study.given("fit", "hc3", "alpha"):
            raise InputError(f"study.{unused[0]} has no effect on a market. Remove it.")
        self._setup = MarketSetup.of(scenario)
        self._model = self._setup.simulation()

    @cached_property
    def _play(self) -> MarketRun:
        return self._model.run(self._setup.keys.max_rounds)

    @cached_property
    def _demand(self) -> tuple[np.ndarray, np.ndarray]:
        """The reports in increasing order, and the total valuation from each one upwards."""
        people = self._play.people.sort_values("reported")
        valuations = people["valuation"].to_numpy()
        return people["reported"].to_numpy(), running_sum(valuations[::-1])[::-1]

    def draw(self, block: Block) -> Draws:
        reports, worth = self._demand
        prices = self._model._lottery.draw(block.replicates, block.rng())
        refusing = np.searchsorted(reports, prices)
        revenues = prices * (len(reports) - refusing)
        return Draws({"revenue": revenues, "welfare": worth[refusing], "price": prices})

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        market, last = self._setup.market, self._play.history.iloc[-1]
        _, mean_price = self._model._lottery.purchases(np.array([market.max_valuation]))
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
