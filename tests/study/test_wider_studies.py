"""Counts, pay, yes/no answers, designs and goals in a study."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import noisegame as ng
from caveat_codes import warns
from study_scenarios import assert_identical, pilot, pilot_frame

FIELDED = pd.read_csv(Path(__file__).parents[1] / "reference/fielded.csv")
DESIGN = {"weights": "weight", "strata": "stratum", "clusters": "village"}
X = np.array([[1.0, 0], [1, 1], [1, 3]])
COST = ng.PowerCost(scale=np.array([0.1, 0.2, 0.3]), exponent=2)


def within_error(row, measure, expected):
    return np.all(np.abs(row[measure] - expected) <= 3.5 * row[f"{measure}_mcse"])


def study_of(name, settings):
    return ng.study(ng.Scenario.load(name, settings={"sweep": None} | settings))


def test_any_precisions_can_be_repeated():
    precisions = np.array([0.2, 0.9, 0.5])
    result = ng.monte_carlo(ng.Game(X, cost=COST), precisions=precisions, rng=0)
    exact = np.linalg.inv(X.T * precisions @ X)
    assert result.exact_covariances["gls"] == pytest.approx(exact)
    assert within_error(result.summary, "empirical_se", np.sqrt(np.diag(exact)))
    assert not result.summary["certified"].any()
    with pytest.raises(ng.InputError, match="precisions"):
        ng.monte_carlo(ng.Game(X, cost=COST), precisions=[0.2, 1.5, 0.5])


def test_whole_counts_are_repeated_rows():
    rows = np.repeat(range(3), [4, 1, 3])
    repeated = ng.Game(X[rows], cost=ng.PowerCost(COST.scale[rows], 2), pay=0.05)
    counted = ng.Game(X, cost=COST, counts=[4, 1, 3], pay=0.05)
    left, right = (ng.monte_carlo(g, rng=0, hc3=True, replicates=50) for g in (repeated, counted))
    pd.testing.assert_frame_equal(left.summary, right.summary, rtol=1e-6)


@pytest.mark.parametrize("counts", [[2.5, 0.5, 7.25], [10**8, 10**9, 10**7]])
def test_any_counts_give_the_variance_of_their_information(counts):
    game = ng.Game(X, cost=COST, counts=counts, criterion="determinant", max_kept=0.5)
    summary = ng.monte_carlo(game, rng=0).summary
    exact = np.sqrt(np.diag(np.linalg.inv(X.T * (counts * game.equilibrium().precisions) @ X)))
    assert summary["exact_se"].to_numpy() == pytest.approx(exact)
    assert within_error(summary, "empirical_se", exact)
    assert (summary["people"] == sum(counts)).all()


def test_the_total_paid_is_in_money():
    keys = {"cost.honest_price": 20, "sweep.policy.pay": [0, 10], "study.replicates": 2}
    with warns("pay_needs_verifying"):
        results = ng.study(pilot(keys)).results
    expected = results["policy.pay"] * 60 * results["mean_kept"]
    assert results["payments"].to_numpy() == pytest.approx(expected)
    assert results["mean_kept"].iloc[-1] > 0.3


def test_ols_is_not_spoilt_by_someone_who_opts_out(recwarn):
    results = study_of("gls_loses", {"study.fit": ["gls", "ols"]}).results
    assert results["exact_se"].tolist() == pytest.approx([1, 1])
    assert (results["opted_out"] == 1).all()


def test_an_error_that_rests_on_vanishing_precisions_says_so():
    keys = {"cost.exponent": 1.002, "study.replicates": 2, "study.fit": ["gls"]}
    assert (study_of("anes96", keys).results["opted_out"] == 0).all()
    with warns("vanishing_precision"):
        study_of("anes96", keys | {"study.fit": ["ols"]})


def test_flipped_answers_have_the_variance_of_randomised_response():
    keys = {"privacy.max_epsilon": np.log(3), "cost": {"scale": 1e-12}, "data.people": 400}
    row = study_of("prevalence", keys | {"study.replicates": 20_000}).results.iloc[0]
    sent_yes = 0.2 * 0.75 + 0.8 * 0.25
    exact = np.sqrt(sent_yes * (1 - sent_yes) / 400) / 0.5
    assert (row["exact_se"], row["largest_epsilon"]) == pytest.approx((exact, np.log(3)))
    assert within_error(row, "empirical_se", exact)
    assert within_error(row, "bias", 0)
    yeses = stats.binom(400, sent_yes)  # the exact interval covers unless a tail is under 2.5%
    tails = np.minimum(yeses.cdf(range(401)), yeses.sf(range(-1, 400)))
    coverage = yeses.pmf(range(401)) @ (tails >= 0.025)
    assert within_error(row, "coverage", coverage)


def test_answers_are_drawn_as_0_or_1():
    alone = ng.Game([[1.0]], cost=ng.PowerCost(1, 2), inherent_variance=0.25)
    summary = ng.monte_carlo(alone, beta=[0.5], noise="randomised_response", precisions=4).summary
    assert summary.loc[0, ["rmse", "rmse_mcse"]].tolist() == [0.5, 0]


def taylor_errors(answer):
    """The honest, weighted fit's errors, from the textbook formula."""
    x, w = np.column_stack([np.ones(len(FIELDED)), FIELDED[["age", "night"]]]), FIELDED["weight"]
    solve = np.linalg.solve(x.T * w.to_numpy() @ x, x.T * w.to_numpy())
    influence = pd.DataFrame(
        solve.T * (FIELDED[answer] - x @ solve @ FIELDED[answer]).to_numpy()[:, None]
    )
    strata = influence.groupby([FIELDED["stratum"], FIELDED["village"]]).sum().groupby(level=0)
    return np.sqrt((strata.var() * strata.count()).sum().to_numpy())


@pytest.mark.parametrize(("answer", "kind"), [("drinks", "number"), ("used", "yes_no")])
def test_a_design_is_resampled_with_its_taylor_variance(answer, kind, recwarn):
    keys = {
        "design": DESIGN,
        "data.answer_type": kind,
        "data.people": 3 * len(FIELDED),
        "data.beta": {"night": 0.05},
        "policy.min_kept": 1,
        "study.replicates": 300,
    }
    scenario = ng.Scenario.from_frame(FIELDED, formula=f"{answer} ~ age + night", settings=keys)
    results, exact = ng.study(scenario).results, taylor_errors(answer) / np.sqrt(3)
    assert results["truth"].iloc[2] == 0.05
    assert within_error(results, "bias", 0)
    assert within_error(results, "empirical_se", exact)
    assert results["reported_se"].to_numpy() == pytest.approx(exact, rel=0.04)


def test_the_pilot_s_chance_link_of_noise_and_answer_is_no_bias():
    keys = {"design.variance": "robust", "cost.spread": 2.0, "data.people": 1200}
    results = ng.study(pilot(keys | {"cost.mean_kept": 0.9, "study.replicates": 200})).results
    assert within_error(results, "bias", 0)


def test_a_study_of_reports_draws_fresh_answers_and_keeps_the_promise(recwarn):
    keys = {"privacy": {"answer_range": [-20, 40], "max_epsilon": 30}, "study.replicates": 20}
    results = study_of("fielded", keys).results
    fitted = ng.fit("fielded").summary["coefficients"]
    assert results["truth"].tolist() == pytest.approx([c["estimate"] for c in fitted.values()])
    assert (results["largest_epsilon"] <= 30 + 1e-6).all()
    assert (results["unprotected"] == 0).all()


def test_a_contrast_is_tested_on_one_side():
    goal = {"contrast": {"x": 2, "Intercept": -1}, "effect": 0.5, "sides": 1}
    scenario = pilot({"goal": goal, "data.beta": [0.1, 0.3]})
    study = ng.study(scenario)
    row, weights = study.results.iloc[-1], np.array([-1, 2])
    error = np.sqrt(weights @ scenario.game().equilibrium().covariance @ weights)
    power = stats.norm.sf(stats.norm.isf(0.05) - 0.5 / error)
    assert row[["truth", "exact_se", "exact_power"]].tolist() == pytest.approx([0.5, error, power])
    assert within_error(row, "power", power)
    assert "the goal asks for 80%" in repr(study)
    plain = ng.study(scenario.with_settings({"goal": None})).results
    assert_identical(plain[["total_squared_error"]], study.results[["total_squared_error"]][:2])


def test_a_goal_that_changes_the_results_is_part_of_the_study(tmp_path):
    scenario = ng.Scenario.load("two_arms", settings={"study.replicates": 2})
    ng.study(scenario).save(tmp_path)
    for change in ({"goal.effect": 0.3}, {"goal.sides": 1}):
        with pytest.raises(ng.InputError, match="another scenario"):
            ng.study(scenario.with_settings(change), folder=tmp_path)
    swept = ng.study(scenario.with_settings({"sweep.goal.effect": [0.1, 0.3]})).results
    assert swept["truth"].tolist() == [0, 0.1, 0, 0.3]
    with pytest.raises(ng.InputError, match="no effect"):
        ng.study(scenario.with_settings({"sweep.goal.power": [0.8, 0.9]}))


def test_a_study_at_another_level_than_the_goals_says_so():
    keys = {"goal": {"coefficient": "x", "effect": 1, "alpha": 0.01}, "study.alpha": 0.05}
    with warns("keys_left_out", "goal.alpha"):
        ng.study(pilot(keys | {"study.replicates": 2}))


@pytest.mark.parametrize(
    "keys",
    [
        {"data.answers": "table"},
        {"data.answers": "resample"},
        {"design.weights": "n"},
        {"design.variance": "robust", "study.play": "simulated"},
        {"policy.honest_share": 0.3, "contributors.noise": "laplace"},
    ],
)
def test_counts_are_people_wherever_answers_come_from(keys):
    frame = pilot_frame(20).assign(n=np.resize([1, 2, 3, 6], 20))
    keys = keys | {
        "data.counts": "n",
        "study.replicates": 10,
        "contributors.criterion": "prediction",
    }
    results = ng.study(ng.Scenario.from_frame(frame, formula="y ~ x", settings=keys)).results
    assert (results["people"] == 60).all()
    assert (results["failed"] == 0).all()
