"""Designs on which the normal equations give no correct digit."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import noisegame as ng


def powers(low, high):
    return np.vander(np.linspace(low, high, 82), 11, increasing=True)


def exact_standard_errors(X, precisions):
    with mp.workdps(120):
        rows = mp.matrix(X.tolist())
        covariance = (rows.T * mp.diag(precisions.tolist()) * rows) ** -1
        return [float(mp.sqrt(covariance[j, j])) for j in range(X.shape[1])]


@pytest.mark.parametrize("criterion", ["trace", "prediction", "frobenius_squared"])
@pytest.mark.parametrize(("exponent", "min_kept"), [(2, 0), (1, 0), (2, 1)])
def test_a_tenth_degree_polynomial_keeps_six_digits(criterion, exponent, min_kept):
    X = powers(-9, -3)
    cost = ng.PowerCost(
        {"trace": 1e11, "prediction": 1, "frobenius_squared": 1e22}[criterion], exponent
    )
    nash = ng.Game(X, cost=cost, criterion=criterion, min_kept=min_kept).equilibrium()
    assert nash.certified
    assert_allclose(nash.standard_errors, exact_standard_errors(X, nash.precisions), rtol=1e-6)


def test_powers_of_years_are_refused_with_the_cure():
    with pytest.raises(ng.InputError, match="centring"):
        ng.Game(powers(1990, 2020), cost=ng.PowerCost())


def test_a_design_that_may_lose_digits_warns_with_the_cure():
    with pytest.warns(ng.NoisegameWarning, match="centring"):
        ng.Game(powers(1990, 2020)[:, :5], cost=ng.PowerCost())


def test_a_weight_matrix_keeps_six_digits_or_warns():
    def honest_prediction_error(X):  # is d/n, for any design
        game = ng.Game(X, cost=ng.PowerCost(), criterion=X.T @ X / len(X))
        return game.evaluate(1).estimation_cost

    assert_allclose(honest_prediction_error(powers(-9, -3)[:, :5]), 5 / 82, rtol=1e-6)
    with pytest.warns(ng.NoisegameWarning, match='weight matrix.*"prediction"'):
        honest_prediction_error(powers(-9, -3))
