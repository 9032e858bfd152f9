"""`study` on a market."""

import numpy as np
import pandas as pd
import pytest

import market_oracle as oracle
import noisegame as ng
from caveat_codes import warns
from market_oracle import MECHANISMS, RESTLESS, lecture, pricing


def swept(scenario, sweep, replicates=2000):
    return scenario.with_settings({"sweep": None}).with_settings(
        {"sweep": sweep, "study.replicates": replicates}
    )


def test_simulated_sales_meet_the_exact_values_for_every_mechanism():
    sweep = {"market.mechanism": MECHANISMS, "market.behaviour": ["truthful", "coalition"]}
    results = ng.study(swept(pricing(epsilon=4), sweep)).results
    assert len(results) == 12
    for name in ("revenue", "welfare", "price"):
        distance = (results[name] - results[f"exact_{name}"]).abs()
        assert (distance <= 4 * results[f"{name}_mcse"] + 1e-12).all()

    market, (truthful, lying) = lecture(epsilon=4), (results.iloc[0], results.iloc[1])
    chances = oracle.probabilities(market, market.valuations)
    worth = [market.valuations[market.valuations >= price].sum() for price in market.prices]
    assert truthful["exact_price"] == pytest.approx(chances @ market.prices)
    assert truthful["exact_welfare"] == pytest.approx(chances @ worth)
    assert lying["gain_from_lying"] == pytest.approx(oracle.best_gain(market, [2, 3]))


def test_a_study_can_be_extended_and_has_its_report(tmp_path):
    def scenario(replicates):
        return swept(pricing(), {"market.epsilon": [0, 1]}, replicates)

    ng.study(scenario(200), folder=tmp_path)
    extended = ng.study(scenario(400), folder=tmp_path)
    pd.testing.assert_frame_equal(extended.results, ng.study(scenario(400)).results)
    page = (tmp_path / "report.html").read_text()
    uniform = np.mean([2, 4, 3, 4, 4.02, 2.5, 3, 3.5, 4])
    assert f"The expected revenue runs from {uniform:.3f}" in page
    assert "The most that a lie gains" in page


def test_sweeping_the_seed_draws_other_buyers():
    scenario = swept(pricing(distribution="uniform", buyers=50), {"seed": [1, 2, 3]}, 100)
    assert ng.study(scenario).results["best_revenue"].nunique() == 3


def test_a_cycle_is_a_caveat():
    with warns("not_settled", "1 of 2"):
        study = ng.study(swept(pricing(**RESTLESS), {"market.epsilon": [0, 2]}, 100))
    assert study.results["outcome"].tolist() == ["settled", "cycle"]


def test_a_regressions_study_keys_are_refused():
    with pytest.raises(ng.InputError, match=r"study\.hc3 has no effect"):
        ng.study(pricing().with_settings({"study.hc3": True}))
