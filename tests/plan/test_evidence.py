"""Costs recovered from what people chose in a pilot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import noisegame as ng
from caveat_codes import caveat, codes
from planned_surveys import features_of, pilot_table, scenario_of

PILOT, VARIANCE = pilot_table(60), 2.0
SCALES = PILOT.worry.to_numpy() * 0.01


def simulated(cost, criterion="prediction"):
    game = ng.Game(features_of(PILOT), cost=cost, inherent_variance=VARIANCE, criterion=criterion)
    model = ng.Simulation(game, beta=np.ones(4), rng=1, engine="arrays")
    run = model.run(max_rounds=5000)
    assert run.outcome == "converged"
    return run.precisions


def recovered(precisions, **keys):
    frame = PILOT.assign(chosen=precisions)
    keys = {"data__inherent_variance": VARIANCE, "cost__chosen_precision": "chosen"} | keys
    return scenario_of(frame, **keys)


@pytest.mark.parametrize("criterion", ["prediction", "frobenius_squared"])
@pytest.mark.parametrize(
    "cost, keys",
    [
        (ng.PowerCost(SCALES, 2), {}),
        (ng.PowerCost(SCALES, 1), {"cost__exponent": 1}),
        (ng.PowerCost(SCALES, PILOT["shape"]), {"cost__exponent": "shape"}),
        (ng.ExponentialCost(SCALES / 3, 2), {"cost__family": "exponential", "cost__rate": 2}),
    ],
)
def test_costs_recovered_from_a_simulated_equilibrium_give_it_back(cost, keys, criterion):
    chosen = simulated(cost, criterion)
    game = recovered(chosen, contributors__criterion=criterion, **keys).game()
    assert_allclose(game.equilibrium().precisions, chosen, atol=1e-6)
    at_cap, out = chosen == 1 / VARIANCE, chosen == 0
    between = ~at_cap & ~out
    assert between.any() and at_cap.any()
    ratios = game.cost.scale / np.asarray(cost.scale)
    assert_allclose(ratios[between], 1, rtol=2e-3)
    # At a bound, the scale is the edge of those that fit.
    assert (ratios[at_cap] > 0.998).all() and (ratios[out] < 1.002).all()


def test_the_noise_that_people_added_is_the_same_evidence():
    chosen = simulated(ng.PowerCost(SCALES, 2))
    frame = PILOT.assign(sd=np.sqrt(1 / chosen - VARIANCE))
    scenario = scenario_of(frame, data__inherent_variance=VARIANCE, cost__chosen_noise_sd="sd")
    assert_allclose(scenario.game().equilibrium().precisions, chosen, atol=1e-7)


def test_results_say_how_people_at_a_bound_were_treated():
    chosen = np.resize([0.5, 0.5, 0.2, 0.1, 0.0], 60)
    scenario = recovered(chosen, goal__coefficient="x", goal__margin=0.4)
    plan = ng.plan(scenario)
    for result in (plan, ng.run(scenario)):
        assert "24 of 60" in caveat(result, "honest_in_pilot")
        assert "12 of 60" in caveat(result, "opted_out_of_pilot")
    assert plan.summary["pilot"]["mean_kept"] == pytest.approx(0.52, rel=1e-5)
    forcing = plan.policies.policy.str.contains("Compulsory|not strategic")
    assert plan.policies.privacy_cost_ratio.isna().equals(forcing)


@pytest.mark.parametrize(
    "value, cause", [(-0.1, "cannot be negative"), (0.6, "above an honest answer's")]
)
def test_a_choice_that_nobody_can_make_is_refused_with_its_row(value, cause):
    chosen = np.where(np.arange(60) == 6, value, 0.2)
    with pytest.raises(ng.InputError, match=f'"chosen", row 7: .*{cause}'):
        recovered(chosen).game()


def test_choices_that_leave_no_estimate_are_refused():
    with pytest.raises(ng.InputError, match="so many people opted out"):
        recovered(np.where(PILOT.group == "c", 0, 0.2)).game()


def test_linear_costs_give_back_the_errors_and_say_that_the_choices_may_differ():
    frame = pilot_table(60).assign(chosen=np.resize([0.1, 0.3, 0.6, 1, 0.2], 60))
    keys = {"cost__chosen_precision": "chosen", "data__inherent_variance": 1}
    run, features = ng.run(scenario_of(frame, cost__exponent=1, **keys)), features_of(frame)
    variances = np.diag(np.linalg.inv(features.T * frame.chosen.to_numpy() @ features))
    assert run.coefficients.strategic_se.to_numpy() == pytest.approx(np.sqrt(variances))
    assert "many_equilibria" in codes(run)
    assert "many_equilibria" not in codes(ng.run(scenario_of(frame, **keys)))


@pytest.mark.parametrize("estimator, least", [("ols", 0), ("ols", 0.1), ("gls", 0)])
def test_ols_is_flagged_where_it_needs_people_whose_cost_is_unknown(estimator, least):
    frame = pilot_table(60).assign(chosen=np.resize([least, 0.3, 0.6, 1, 0.2], 60))
    keys = {"cost__chosen_precision": "chosen", "data__inherent_variance": 1}
    run = ng.run(scenario_of(frame, analyst__estimator=estimator, **keys))
    assert ("ols_needs_leavers" in codes(run)) == ((estimator, least) == ("ols", 0))
