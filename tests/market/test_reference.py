"""The markets of tests/reference/markets.json, to the tolerance stated there."""

import json
from pathlib import Path

import numpy as np
import pytest

from noisegame.market import Market

CASES = json.loads((Path(__file__).parents[1] / "reference" / "markets.json").read_text())[
    "markets"
]


def assert_meets(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


def market_of(case, **changes):
    settings = {key: case[key] for key in ("max_valuation", "epsilon", "prices")}
    return Market(case["valuations"], **{**settings, **changes})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
class TestReference:
    @pytest.mark.parametrize("mechanism", ["exponential", "noisy_max_gumbel"])
    def test_private_price(self, case, mechanism):
        market = market_of(case, mechanism=mechanism)
        assert_meets(market.price_probabilities(), case["probabilities"])
        assert_meets(market.expected_revenue(), case["expected_revenue"])
        assert_meets(market.expected_utilities(), case["truthful_utility"])
        assert_meets(market.gains_from_lying(), case["max_gain"])

    def test_best_price(self, case):
        market = market_of(case, mechanism="best_price")
        assert market.best_price() == case["optimal_price"]
        assert_meets(market.best_revenue(), case["optimal_revenue"])
        assert_meets(market.expected_revenue(), case["optimal_revenue"])
        assert_meets(market.gains_from_lying(), case["max_gain_nonprivate"])

    def test_best_of_any_price(self, case):
        market = market_of(case, mechanism="continuous", prices=1)
        assert_meets(market.best_revenue(), case["optimal_revenue_any_price"])

    def test_a_coalition_of_one_is_a_lone_liar(self, case):
        market = market_of(case)
        buyers = np.unique(case["valuations"], return_index=True)[1]
        gains = [market.coalition([buyer]).gain for buyer in buyers]
        assert_meets(gains, np.take(case["max_gain"], buyers))
