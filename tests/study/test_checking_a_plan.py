"""A study judges the interval that fit gives, and tests the value that was planned."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import noisegame as ng

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")


def first_row(tmp_path, text, **settings):
    (path := tmp_path / "one.toml").write_text(text)
    settings = {"policy.honest_share": 1, "study.replicates": 4000} | settings
    return ng.study(ng.Scenario.load(path, settings=settings)).results.iloc[0]


@pytest.mark.parametrize(("effect", "sides"), [(-0.05, 2), (0.03, 2), (-0.05, 1)])
def test_a_prevalence_has_the_power_and_coverage_of_the_exact_test(tmp_path, effect, sides):
    text = f"[data.assumed]\nprevalence = 0.05\n[goal]\neffect = {effect}\nsides = {sides}"
    row = first_row(tmp_path, text, **{"data.people": 150})
    yeses = np.arange(151)

    def rejecting(value, tail):
        low, high = stats.binom.cdf(yeses, 150, value), stats.binom.sf(yeses - 1, 150, value)
        return stats.binom.pmf(yeses, 150, 0.05) @ (np.minimum(low, high) < tail)

    assert row["power"] == pytest.approx(rejecting(0.05 - effect, 0.05 / sides), abs=0.025)
    assert row["coverage"] == pytest.approx(1 - rejecting(0.05, 0.025), abs=0.01)


def test_a_mean_is_tested_against_the_planned_value_at_the_goals_level(tmp_path):
    text = "[data]\nbeta = [40]\n[data.assumed]\nsd = 2\n[goal]\neffect = 0.5\nalpha = 0.01"
    row = first_row(tmp_path, text, **{"data.people": 100})
    power = stats.norm.sf(stats.norm.isf(0.005) - 2.5)
    assert row["exact_power"] == pytest.approx(power, abs=1e-5)
    assert row["power"] == pytest.approx(power, abs=0.025)


@pytest.mark.parametrize("key", ["design_effect", "cluster_effect"])
def test_a_factor_on_the_variance_cannot_be_simulated(tmp_path, key):
    with pytest.raises(ng.InputError, match=f"cannot simulate design.{key}"):
        first_row(tmp_path, f"[data.assumed]\nsd = 1\n[design]\n{key} = 1.5")


def test_an_exact_error_that_rests_on_vanishing_precisions_is_blank():
    features = pd.DataFrame({"one": np.ones(20)})
    game = ng.Game(features, cost=ng.PowerCost(np.geomspace(10, 1000, 20), 1.05))
    rows = ng.monte_carlo(game, fit=["gls", "ols"], replicates=20, rng=0).summary
    gls, ols = (rows[rows["estimator"] == name].iloc[0] for name in ("gls", "ols"))
    assert gls["exact_se"] == pytest.approx(game.equilibrium().precisions.sum() ** -0.5)
    assert ols[["exact_se", "exact_rmse", "exact_coverage", "exact_power"]].isna().all()
