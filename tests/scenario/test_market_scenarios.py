"""The [market] section: where valuations come from, and what is refused."""

from typing import get_args

import numpy as np
import pytest
from scipy import stats

import noisegame as ng
from market_oracle import MECHANISMS, pricing
from noisegame._scenario.keys.market import MarketKeys


def load(folder, keys, table=None):
    if table is not None:
        (folder / "bids.csv").write_text(table)
        keys += '\nfile = "bids.csv"\ncolumn = "worth"'
    (folder / "sale.toml").write_text(f"[market]\nmax_valuation = 4\n{keys}")
    return ng.Scenario.load(folder / "sale.toml")


def test_a_scenario_offers_every_mechanism():
    assert set(get_args(MarketKeys.model_fields["mechanism"].annotation)) == set(MECHANISMS)


@pytest.mark.parametrize("table", ["id,worth\n1,1\n2,2.01\n", "id;worth\r\n1;1\r\n2;2,01\r\n"])
def test_valuations_from_a_table(tmp_path, table):
    market = load(tmp_path, "", table).market()
    assert market.valuations.tolist() == [1, 2.01]
    assert (market.epsilon, len(market.prices), market.mechanism) == (1, 100, "exponential")


@pytest.mark.parametrize(
    ("keys", "whole"),
    [
        ({"distribution": "uniform"}, stats.uniform(0, 4)),
        ({"distribution": "normal", "mean": 3, "sd": 2}, stats.norm(3, 2)),
        # A mean of 2 and a standard deviation of 2 need σ² = ln 2 and a median of √2.
        (
            {"distribution": "lognormal", "mean": 2, "sd": 2},
            stats.lognorm(np.log(2) ** 0.5, scale=2**0.5),
        ),
    ],
)
def test_drawn_valuations_follow_the_distribution_within_the_range(keys, whole):
    scenario = pricing(**keys, buyers=20_000)
    valuations = scenario.market().valuations
    low, high = whole.cdf([0, 4])
    assert stats.kstest(valuations, lambda v: (whole.cdf(v) - low) / (high - low)).pvalue > 1e-3
    assert (scenario.with_settings({"market.epsilon": 3}).market().valuations == valuations).all()
    assert (scenario.with_settings({"seed": 2}).market().valuations != valuations).all()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("", "give one of valuations, file and distribution"),
        ("valuations = []", "no buyers"),
        ("valuations = [1, 5]", r"valuations\[1\] is 5"),
        ("valuations = [nan]", "valuations"),
        ("valuations = [1]\nprices = []", "no prices"),
        ("valuations = [1]\nprices = [9]", r"prices\[0\] is 9"),
        ("valuations = [1]\nepsilon = -1", "market.epsilon"),
        ("valuations = [1]\ncoalition = [1]", "numbered from 0 to 0"),
        ('valuations = [1]\nbehaviour = "coalition"', "needs its buyers"),
        ("valuations = [1]\nbuyers = 3", "buyers goes only with distribution"),
        ('distribution = "normal"\nbuyers = 3\nmean = 1', "needs sd"),
        ('file = "bids.csv"', "needs column"),
        ("valuations = [1]\n[privacy]\nanswer_range = [0, 1]", "belongs to a regression"),
    ],
)
def test_bad_keys_are_refused_with_the_cause(tmp_path, keys, cause):
    with pytest.raises(ng.InputError, match=cause):
        load(tmp_path, keys)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,worth\n1,1\n2,4.5\n", "line 3.*4.5 is outside the range"),
        ("id,worth\n1,1\n2,-1\n", "line 3.*outside the range"),
        ("id,worth\n1,1\n2,\n", "line 3"),
        ("id,value\n1,1\n2,2\n", "worth"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(tmp_path, table, cause):
    with pytest.raises(ng.InputError, match=cause):
        load(tmp_path, "", table)
