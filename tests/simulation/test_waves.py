"""Play with a prior, and waves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import noisegame as ng

P = np.array([[3.0, 1, 0], [1, 2, 0.5], [0, 0.5, 1]])


def game_of(people, **more):
    features = np.random.default_rng(people).normal(size=(people, 3))
    return ng.Game(features, cost=ng.PowerCost(0.2, 2), **{"prior_precision": P} | more)


def posterior(model, mean):
    X, people = model.game.features, model.people
    precisions, prior = people["precision"].to_numpy(), model.game.prior_precision
    covariance = np.linalg.inv(prior + X.T * precisions @ X)
    reports = np.nan_to_num(people["reported"])
    return covariance @ (prior @ mean + X.T @ (precisions * reports)), covariance


@pytest.mark.parametrize("people", [2, 12])
@pytest.mark.parametrize("criterion", ["trace", "frobenius_squared", "prediction", "determinant"])
def test_both_engines_reach_the_equilibrium_and_the_posterior_mean(people, criterion):
    game, mean = game_of(people, criterion=criterion, inherent_variance=0.5), [1.0, -2, 0.5]
    agents, arrays = (
        ng.Simulation(game, prior_mean=mean, start=0, engine=engine, rng=0)
        for engine in ("agents", "arrays")
    )
    run = agents.run()
    assert run.outcome == "converged"
    assert_allclose(run.precisions, game.equilibrium().precisions, rtol=2e-3)
    assert_allclose(run.estimate, posterior(agents, mean)[0])
    assert_allclose(arrays.run().estimate, run.estimate)


def test_when_everyone_opts_out_the_estimate_is_the_prior_mean():
    game = ng.Game(np.ones((5, 1)), cost=ng.PowerCost(1, 1), prior_precision=4)
    run = ng.Simulation(game, beta=[1], prior_mean=[3], rng=0).run()
    assert (run.outcome, run.precisions.max()) == ("converged", 0)
    assert_allclose(run.estimate, 3)
    assert run.history["expected_squared_error"].iloc[-1] == pytest.approx(4)


def test_the_default_prior_mean_errs_as_its_precision_says():
    game, beta = game_of(2), np.array([1.0, 2, 3])
    means = [ng.Simulation(game, beta=beta, engine="arrays", rng=s).prior_mean for s in range(600)]
    whitened = (np.array(means) - beta) @ np.linalg.cholesky(P)
    assert_allclose(whitened.T @ whitened / 600, np.eye(3), atol=0.2)


def test_people_may_leave_and_join_below_the_number_of_coefficients():
    model = ng.Simulation(game_of(4), rng=0)
    for agent in list(model.contributors)[1:]:
        agent.remove()
    model.add_contributor([1, 0, 2], like=model.contributors[0])
    assert model.run().outcome == "converged"
    assert_allclose(model.analyst.estimate, posterior(model, model.prior_mean)[0])


@pytest.mark.parametrize("engine", ["agents", "arrays"])
def test_waves_reach_their_steady_variance(engine):
    game = ng.Game(np.ones((50, 1)), cost=ng.PowerCost(0.01, 2))
    model, variances = ng.Simulation(game, engine=engine, rng=0), []
    for _ in range(25):
        variances.append(model.run().history["estimation_cost"].iloc[-1])
        model.new_wave(drift=0.01)
    assert variances[0] == pytest.approx(0.073681, rel=1e-4)
    assert variances[-1] == pytest.approx(0.042416, rel=1e-4)


def test_a_wave_carries_the_estimate_and_asks_anew():
    model, drift = ng.Simulation(game_of(6), rng=1), np.diag([0.5, 0, 0.1])
    model.run()
    (estimate, covariance), beta = posterior(model, model.prior_mean), model.beta
    answers = model.answers
    model.new_wave(drift)
    assert_allclose(model.prior_mean, estimate)
    assert_allclose(np.linalg.inv(model.game.prior_precision), covariance + drift)
    assert_array_equal(model.beta == beta, [False, True, False])
    assert (model.answers != answers).all()
    assert_array_equal(model.contributors.get("answer"), model.answers)
    model.new_wave(drift)  # a wave that nobody answers adds nothing
    assert_allclose(np.linalg.inv(model.game.prior_precision), covariance + 2 * drift)
    assert_allclose(model.run().estimate, posterior(model, estimate)[0])


def test_intervals_cover_a_drifting_truth():
    game = ng.Game(np.ones((3, 1)), cost=ng.PowerCost(0.1, 2))
    model = ng.Simulation(game, engine="arrays", rng=2)
    for _ in range(500):
        model.step()
        model.new_wave(drift=1)
    history = model.history
    covered = history["squared_error"] < 1.96**2 * history["estimation_cost"]
    assert covered.mean() == pytest.approx(0.95, abs=0.035)


def test_what_cannot_be_honoured_is_refused():
    with pytest.raises(ng.InputError, match="no prior"):
        ng.Simulation(game_of(5, prior_precision=0), prior_mean=[0, 0, 0])
    with pytest.raises(ng.InputError, match="Give beta"):
        ng.Simulation(game_of(2), answers=[1, 2])
    model = ng.Simulation(game_of(5, prior_precision=0, estimator="ols"), rng=0)
    with pytest.raises(ng.InputError, match="no estimate"):
        model.new_wave()
    model.run()
    with pytest.raises(ng.InputError, match="drift"):
        model.new_wave(-1)
    with pytest.raises(ng.InputError, match="gls"):
        model.new_wave()
    assert model.outcome == "converged"
