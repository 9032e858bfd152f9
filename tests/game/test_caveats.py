"""Precisions that vanish, and people who stay only because the analyst is committed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import noisegame as ng
from noisegame._game import share_leaving, vanishing


def crowd(people, exponent, scale=1.0, **options):
    rng = np.random.default_rng(people)
    X = np.column_stack([np.ones(people), rng.normal(size=(people, 2))])
    return ng.Game(X, cost=ng.PowerCost(scale * rng.lognormal(0, 0.5, people), exponent), **options)


@pytest.mark.parametrize(
    "cost", [ng.PowerCost([1, 0.25], 1), ng.ExponentialCost([1, 0.25], [1, 0.01])]
)
def test_a_person_who_only_just_opts_out_gives_exactly_nothing(cost):
    game = ng.Game([[1], [1]], cost=cost)
    assert game.equilibrium().precisions.tolist() == [0, 1]
    assert not vanishing(game, game.equilibrium().precisions).any()


@pytest.mark.parametrize("people", [50, 1000])
@pytest.mark.parametrize("exponent", [1.0001, 1.002, 1.02])
def test_nobody_opts_out_of_a_strictly_convex_power(people, exponent):
    game = crowd(people, exponent, scale=0.01)
    nash = game.equilibrium()
    gains = np.square(game.features @ nash.covariance).sum(axis=1)
    logs = np.log(gains / (exponent * game.cost.scale)) / (exponent - 1)
    assert_allclose(np.log(nash.precisions), np.clip(logs, -230, 0), atol=1e-2)
    assert vanishing(game, nash.precisions)[logs < -30].all()
    assert vanishing(game, np.where(logs < -30, 0, nash.precisions))[logs < -30].all()


@pytest.mark.parametrize("exponent", [1, 2])
def test_true_zeros_and_ordinary_precisions_need_no_caveat(exponent):
    game = crowd(1000, exponent)
    assert not vanishing(game, game.equilibrium().precisions).any()


@pytest.mark.parametrize("criterion", ["trace", "frobenius_squared"])
@pytest.mark.parametrize("pay", [0, 0.002])
def test_the_share_who_would_leave_is_that_of_refitting_for_each_in_turn(criterion, pay):
    counts = np.random.default_rng(0).integers(1, 4, 30)
    game = crowd(30, 1.5, 0.01, criterion=criterion, estimator="ols", counts=counts, pay=pay)
    X, z = game.features, game.equilibrium().precisions

    def score(m):
        bread = np.linalg.inv((X.T * m) @ X)
        V = bread @ (X.T * m / z) @ X @ bread
        return np.trace(V) if criterion == "trace" else np.sum(V * V)

    rises = np.array([score(counts - one) - score(counts) for one in np.eye(30)])
    leaves = rises < game.cost.scale * z**1.5 - pay * z
    assert 0 < leaves.mean() < 1
    assert share_leaving(game) == pytest.approx(np.average(leaves, weights=counts))
    assert share_leaving(game.replace(min_kept=0.01)) == 0
    assert share_leaving(game.replace(estimator="gls")) == 0
