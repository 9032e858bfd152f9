"""[prior] in every job, and a game's prior in `monte_carlo`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import noisegame as ng

TABLE = pd.read_csv(Path(__file__).parents[1] / "reference" / "fielded.csv").iloc[::4]
SMALL = {"sweep": None, "data.synthetic.size": 30, "prior.honest_people": 6}
SMALL |= {"data.synthetic.features": 1, "contributors.criterion": "prediction"}


def crowding(changes=None):
    return ng.Scenario.load("crowding_out").with_settings(SMALL | (changes or {}))


def assert_covers(rows, replicates):
    assert_allclose(rows["coverage"], 0.95, atol=3.5 * np.sqrt(0.95 * 0.05 / replicates))
    assert (rows["bias"].abs() < 4 * rows["bias_mcse"]).all()


def test_a_prior_is_worth_so_many_honest_people_and_leaves_their_costs_alone():
    stated = {"data.inherent_variance": 3}
    plain, game = (crowding(stated | {"prior.honest_people": k}).game() for k in (0, 6))
    X = game.features
    assert_allclose(game.prior_precision, 6 * X.T @ X / (30 * 3))
    assert_array_equal(game.cost.scale, plain.cost.scale)
    assert plain.equilibrium().kept.mean() == pytest.approx(0.25)
    for people in (1, 90):
        resized = crowding(stated | {"data.people": people}).game()
        assert len(resized.features) == people
        assert_array_equal(resized.prior_precision, game.prior_precision)


def test_a_run_says_how_much_is_crowded_out():
    changes = {"data.synthetic.features": 0, "cost.exponent": 1}
    result = ng.run(crowding(changes))
    summary = result.summary  # 30 people give 7.5 honest answers' worth, less the prior's 6
    assert summary["mean_kept"] == pytest.approx(1.5 / 30)
    assert summary["coefficients"]["Intercept"]["honest_se"] == pytest.approx(36**-0.5)
    assert summary["coefficients"]["Intercept"]["strategic_se"] == pytest.approx(7.5**-0.5)
    assert summary["prior"] == pytest.approx(
        {
            "honest_people": 6,
            "mean_kept_without": 0.25,
            "error_ratio": 1,
            "unresponsive_error_ratio": np.sqrt(7.5 / 13.5),
        }
    )
    assert "worth 1.5 honest answers" in " ".join(repr(result).split())


@pytest.mark.parametrize(
    "changes", [{"data.people": 1}, {"cost.exponent": 1, "prior.honest_people": 1000}]
)
def test_a_run_is_saved_with_too_few_people_or_with_no_reports(changes, tmp_path):
    result = ng.run(crowding(changes))
    assert result.summary["outcome"] == "converged"
    assert np.isfinite(result.coefficients.to_numpy()).all()
    result.save(tmp_path)
    assert "public data worth" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("changes", [{}, {"data.people": 1}])
def test_a_study_covers(changes):
    rows = ng.study(crowding(changes | {"study.replicates": 3000})).results
    assert_covers(rows, 3000)
    exact = crowding(changes).game().equilibrium().standard_errors
    assert_allclose(rows["empirical_se"], exact, rtol=0.05)


@pytest.mark.parametrize("people", [1, 30])
def test_robust_intervals_count_the_prior_s_variance_as_known(people):
    changes = {"design.variance": "robust", "data.people": people, "study.replicates": 3000}
    assert_covers(ng.study(crowding(changes | {"prior.honest_people": 20})).results, 3000)


def test_simulated_play_covers():
    changes = {"study.play": "simulated", "dynamics.order": "fixed", "cost.exponent": 3}
    assert_covers(ng.study(crowding(changes | {"study.replicates": 300})).results, 300)


@pytest.mark.filterwarnings("ignore:Your analyst gives an estimate and no standard error")
def test_an_analyst_of_ones_own_gets_each_replicate_s_prior_mean():
    class Same(ng.Analyst):
        stops_at_rest = True

        def fit(self, reports, precisions):
            super().fit(reports, precisions)

    changes = {"study.replicates": 5, "study.fit": ["gls"], "cost.exponent": 3}
    biases = ng.study(crowding(changes), analyst=Same).results.set_index("estimator")["bias"]
    assert_allclose(biases["analyst"], biases["gls"])


def test_a_study_refuses_waves_since_its_truth_is_fixed():
    class Again(ng.Analyst):
        def step(self):
            self.model.new_wave(0.1)

    with pytest.raises(ng.InputError, match="new_wave"):
        ng.study(crowding({"study.replicates": 2, "dynamics.max_rounds": 3}), analyst=Again)


def test_the_scale_of_sampling_weights_does_not_outweigh_the_prior():
    settings = {"design.weights": "weight", "prior.honest_people": 40, "cost.at_people": 120}
    errors = [
        ng.run(
            ng.Scenario.from_frame(table, formula="drinks ~ night", settings=settings)
        ).coefficients["strategic_se"]
        for table in (TABLE, TABLE.assign(weight=TABLE.weight * 1000))
    ]
    assert_allclose(*errors)


@pytest.mark.parametrize(("people", "noise"), [(2, "gaussian"), (40, "laplace")])
def test_monte_carlo_meets_the_posterior_covariance(people, noise):
    X = np.random.default_rng(0).normal(size=(people, 3))
    prior = np.array([[6.0, 1, 0], [1, 2, 0], [0, 0, 0]])  # silent on the last
    game = ng.Game(X, cost=ng.PowerCost(0.1, 2), prior_precision=prior)
    found = ng.monte_carlo(game, beta=[3, -2, 1], replicates=4000, noise=noise, rng=0)
    covariance = np.linalg.inv(prior + X.T * game.equilibrium().precisions @ X)
    assert_allclose(found.exact_covariances["gls"], covariance)
    assert_allclose(found.summary["empirical_se"] ** 2, covariance.diagonal(), rtol=0.1)
    assert_covers(found.summary, 4000)


def test_what_has_no_place_for_a_prior_refuses_it():
    for changes in ({"analyst.estimator": "ols"}, {"study.fit": ["gls", "best"]}):
        with pytest.raises(ng.InputError, match="honest_people"):
            crowding(changes)
    for job, name in ((ng.plan, "anes96"), (ng.fit, "fielded")):
        with pytest.raises(ng.InputError, match=r"\[prior\]"):
            job(ng.Scenario.load(name).with_settings({"prior.honest_people": 5}))
    with pytest.raises(ng.InputError, match="gls"):
        ng.monte_carlo(crowding().game(), fit=["gls", "ols"])
