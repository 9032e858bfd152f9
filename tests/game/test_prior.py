"""Games in which the analyst already holds an estimate."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq

import noisegame as ng


def mean_game(people, scale, exponent, prior):
    return ng.Game(np.ones((people, 1)), cost=ng.PowerCost(scale, exponent), prior_precision=prior)


def regression(seed, people, size=3, exponent=2, **more):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(size + 1, size))
    cost = ng.PowerCost(rng.lognormal(-2, 1, people), exponent)
    more = {"prior_precision": root.T @ root} | more
    return ng.Game(rng.normal(size=(people, size)), cost=cost, inherent_variance=2, **more)


@pytest.mark.parametrize("k", [1.2, 2, 3])
@pytest.mark.parametrize("prior", [0.5, 10, 1000])
def test_a_mean_meets_its_closed_form(k, prior):
    n, c = 50, 0.01
    each = brentq(lambda z: c * k * z ** (k - 1) - (prior + n * z) ** -2, 0, 1, xtol=1e-300)
    nash = mean_game(n, c, k, prior).equilibrium()
    assert_allclose(nash.precisions, each, rtol=1e-7)
    assert_allclose(nash.covariance, 1 / (prior + n * each), rtol=1e-8)


@pytest.mark.parametrize("people", [50, 2000])
@pytest.mark.parametrize("prior", [0, 3, 9.5, 10.5, 40])
def test_with_linear_costs_public_data_displaces_private_data_one_for_one(people, prior):
    nash = mean_game(people, 0.01, 1, prior).equilibrium()
    assert nash.certified
    assert prior + nash.precisions.sum() == pytest.approx(max(prior, 1 / np.sqrt(0.01)))
    assert nash.precisions.any() == (prior < 10)


def test_a_prior_is_rows_that_cannot_move_and_cost_nothing():
    game = regression(0, 12)
    rows = np.linalg.cholesky(game.prior_precision * game.inherent_variance).T
    plain = ng.Game(
        np.vstack([game.features, rows]),
        cost=ng.PowerCost(np.append(game.cost.scale, [0, 0, 0]), 2),
        inherent_variance=2,
        min_kept=[0] * 12 + [1] * 3,
    )
    assert_allclose(game.equilibrium().precisions, plain.equilibrium().precisions[:12], rtol=1e-7)
    assert game.efficiency().bounds[0].value == 12


@pytest.mark.parametrize("people", [1, 2, 20])
def test_there_is_an_estimate_with_few_people_and_with_no_reports(people):
    game = regression(1, people, criterion="prediction")
    X, nash = game.features, game.equilibrium()
    covariance = np.linalg.inv(game.prior_precision + X.T * nash.precisions @ X)
    assert nash.certified
    assert_allclose(nash.covariance, covariance, rtol=1e-8)
    assert nash.estimation_cost == pytest.approx(np.trace(X @ covariance @ X.T) / people)
    assert_allclose(game.evaluate(0).covariance, np.linalg.inv(game.prior_precision))


@pytest.mark.parametrize("seed", range(12))
def test_the_bounds_and_the_optimal_pay_hold(seed):
    criterion = ["trace", "frobenius_squared", "determinant"][seed % 3]
    game = regression(seed, 2 + 2 * seed, exponent=[1, 1.5, 2, 4][seed % 4], criterion=criterion)
    efficiency = game.efficiency()
    assert 1 - 1e-9 <= efficiency.price_of_stability <= efficiency.tightest.value
    assert game.replace(pay=game.optimal_pay()).price_of_stability() == pytest.approx(1)


@pytest.mark.parametrize(
    ("exponent", "size", "method"),
    [(2, 3, "dual_newton"), (1, 3, "working_set"), (1, 26, "proximal")],
)
def test_large_games_keep_their_fast_methods(exponent, size, method):
    nash = regression(2, 15_000 if size == 3 else 600, size, exponent).equilibrium()
    assert (nash.certified, nash.method) == (True, method)


def test_a_prior_can_be_given_and_taken_away():
    plain = regression(3, 8, prior_precision=None)
    back = plain.replace(prior_precision=2).replace(prior_precision=np.zeros((3, 3)))
    assert_array_equal(back.equilibrium().precisions, plain.equilibrium().precisions)
    with pytest.raises(ng.InputError, match="fewer people"):
        regression(3, 2).replace(prior_precision=0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"prior_precision": -1}, "at least 0"),
        ({"prior_precision": np.nan}, "prior_precision"),
        ({"prior_precision": [1, 2, 3]}, "np.diag"),
        ({"prior_precision": np.zeros((2, 2))}, "3 × 3"),
        ({"prior_precision": np.triu(np.ones((3, 3)))}, "symmetric"),
        ({"prior_precision": 2 * np.ones((3, 3)) - np.eye(3)}, "semidefinite"),
        ({"estimator": "ols"}, "gls"),
    ],
)
def test_what_is_no_prior_or_cannot_use_one_is_refused(changes, cause):
    with pytest.raises(ng.InputError, match=cause):
        regression(4, 8, **changes)


def test_the_best_estimator_is_refused():
    with pytest.raises(ng.InputError, match="prior"):
        regression(4, 8).best_estimator()
