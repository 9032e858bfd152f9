"""What holds for every game, checked against direct computation and independent solvers."""

import cvxpy as cp
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import noisegame as ng
from played_games import random_case

seeds = st.integers(0, 10**6)


def population(seed, people=25, size=3):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(people, size)), rng.lognormal(-3, 1, people)


@given(seeds)
def test_nobody_gains_by_any_other_choice(seed):
    case = random_case(seed)
    nash = case.game.equilibrium()
    assert nash.potential == pytest.approx(case.potential(nash.precisions), rel=1e-9)
    for person, chosen in enumerate(nash.precisions):
        paid = case.cost_to(person, nash.precisions, chosen)
        for other in case.alternatives(person, chosen):
            assert case.cost_to(person, nash.precisions, other) >= paid * (1 - 1e-9)


@given(seeds)
def test_no_single_change_lowers_the_social_cost_of_the_optimum(seed):
    case = random_case(seed)
    optimum = case.game.social_optimum()

    def social_cost(precisions):
        privacy = case.privacy(slice(None), precisions).sum()
        return len(precisions) * case.estimation_cost(precisions) + privacy

    assert optimum.social_cost == pytest.approx(social_cost(optimum.precisions), rel=1e-9)
    for person, chosen in enumerate(optimum.precisions):
        for other in case.alternatives(person, chosen):
            changed = optimum.precisions.copy()
            changed[person] = other
            assert social_cost(changed) >= optimum.social_cost * (1 - 1e-9)


@given(seeds)
def test_the_gap_of_any_precisions_bounds_their_excess_potential(seed):
    case = random_case(seed)
    shares = np.random.default_rng(seed).uniform(0.05, 1, len(case.floor))
    precisions = case.floor + shares * (case.cap - case.floor)
    potential, least = case.potential(precisions), case.game.equilibrium().potential
    assert case.game.evaluate(precisions).relative_gap >= 1 - least / potential - 1e-12


@given(seeds, st.sampled_from([1, 1.1, 2]), st.sampled_from(["gls", "ols"]))
def test_the_order_of_people_changes_nothing(seed, exponent, estimator):
    rng, X, scales = population(seed)
    first, second = (
        ng.Game(X[order], cost=ng.PowerCost(scales[order], exponent), estimator=estimator)
        for order in (slice(None), rng.permutation(len(X)))
    )
    first, second = first.equilibrium(), second.equilibrium()
    assert_allclose(first.covariance, second.covariance, atol=1e-8 * first.estimation_cost)
    for name in ("estimation_cost", "potential", "social_cost"):
        assert getattr(first, name) == pytest.approx(getattr(second, name), rel=1e-8)


@given(seeds, st.sampled_from([1, 1.5, 3]))
def test_units_change_nobodys_choice_under_prediction(seed, exponent):
    rng, X, scales = population(seed)
    first, second = (
        ng.Game(X * units, cost=ng.PowerCost(scales, exponent), criterion="prediction")
        for units in (1, 10 ** rng.uniform(-6, 6, 3))
    )
    assert_allclose(first.equilibrium().kept, second.equilibrium().kept, atol=1e-7)


@pytest.mark.parametrize("exponent", [1, 1.5, 2, 3])
@pytest.mark.parametrize("estimator", ["gls", "ols"])
def test_cvxpy_finds_the_same_minimum(exponent, estimator):
    _, X, scales = population(int(10 * exponent))
    precisions = cp.Variable(len(X))
    if estimator == "gls":
        estimation = cp.matrix_frac(np.eye(3), X.T @ cp.diag(precisions) @ X)
    else:
        estimation = np.square(np.linalg.pinv(X)).sum(axis=0) @ cp.inv_pos(precisions)
    potential = estimation + scales @ cp.power(precisions, exponent)
    bounds = [precisions >= 0.05 / 2, precisions <= 1 / 2]
    least = cp.Problem(cp.Minimize(potential), bounds).solve(cp.CLARABEL)
    cost = ng.PowerCost(scales, exponent)
    game = ng.Game(X, cost=cost, inherent_variance=2, estimator=estimator, min_kept=0.05)
    assert game.equilibrium().potential == pytest.approx(least, rel=1e-6)
    assert_allclose(game.equilibrium().precisions, precisions.value, atol=2e-3)


def test_statsmodels_gives_the_same_covariance():
    rng, X, scales = population(0)
    nash = ng.Game(X, cost=ng.PowerCost(scales, 2)).equilibrium()
    fit = sm.WLS(rng.normal(size=len(X)), X, weights=nash.precisions).fit()
    assert_allclose(nash.covariance, fit.normalized_cov_params, rtol=1e-10)
