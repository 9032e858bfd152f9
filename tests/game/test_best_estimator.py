"""The best estimator, against hand calculations, cvxpy, and playing the game under it."""

import pickle

import cvxpy as cp
import numpy as np
import pytest

import noisegame as ng
from noisegame._game.solvers import best_weights

PAIR = ng.Game([[1], [1]], cost=ng.PowerCost([1, 0.25], 1))


def random_game(seed, people=12, coefficients=3):
    rng = np.random.default_rng(seed)
    mixer = rng.standard_normal((coefficients, 2 * coefficients))
    exponents = [1, 2, 1.5, rng.choice([1, 1.5, 2, 3], people)][seed % 4]
    return ng.Game(
        rng.standard_normal((people, coefficients)),
        cost=ng.PowerCost(rng.lognormal(rng.uniform(-5, 0), 1, people), exponents),
        inherent_variance=rng.uniform(0.5, 2),
        criterion=["trace", "prediction", mixer @ mixer.T][seed % 3],
        min_kept=(np.arange(people) < 3) * float(seed % 5 == 0),
    )


def conic_minimum(game):
    x, (people, coefficients) = game.features, game.features.shape
    named = {"trace": np.eye(coefficients), "prediction": x.T @ x / people}
    matrix = named[game.criterion] if isinstance(game.criterion, str) else game.criterion
    weights, total = cp.Variable((coefficients, people)), 0
    own = np.broadcast_arrays(game.cost.scale, game.cost.exponent, game.min_kept)
    for person, (c, k, kept) in enumerate(zip(*own, strict=True)):
        size = cp.norm(np.linalg.cholesky(matrix).T @ weights[:, person])
        blurred = (1 - kept) * (k * c) ** (1 / (k + 1)) * size ** (2 * k / (k + 1))
        total += cp.maximum(blurred, game.inherent_variance * size**2)
    return cp.Problem(cp.Minimize(total), [weights @ x == np.eye(coefficients)]).solve(cp.CLARABEL)


def assert_keeps_its_promise(game):
    best = game.best_estimator()
    assert best.certified
    played = game.replace(estimator=best).equilibrium().estimation_cost
    assert played == pytest.approx(best.estimation_cost, rel=1e-9, abs=0)
    assert played <= game.replace(estimator="gls").equilibrium().estimation_cost * (1 + 1e-9)
    return best


@pytest.mark.parametrize(
    ("estimator", "cost"),
    [("gls", 1), (ng.Estimator.offset([[0.15], [-0.15]]), 0.9125), ("ols", 0.75)],
)
def test_the_best_estimator_of_the_pair_is_the_same_whatever_was_announced(estimator, cost):
    game = PAIR.replace(estimator=estimator)
    assert game.equilibrium().estimation_cost == pytest.approx(cost, rel=1e-9)
    best = assert_keeps_its_promise(game)
    assert (best.estimation_cost, best.gls_estimation_cost) == pytest.approx((0.75, 1), rel=1e-9)
    np.testing.assert_allclose(best.matrix, [[0.5, 0.5]], atol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_cvxpy(seed):
    game = random_game(seed)
    best = assert_keeps_its_promise(game)
    assert best.estimation_cost == pytest.approx(conic_minimum(game), rel=1e-6)


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_it_agrees_with_cvxpy_when_there_are_many_coefficients(seed):
    game = random_game(seed, people=30, coefficients=14)
    assert game.best_estimator().estimation_cost == pytest.approx(conic_minimum(game), rel=1e-6)


@pytest.mark.parametrize("exponent", [1, 1.001, 2, 8])
def test_it_only_ties_with_gls_under_one_exponent_and_no_cap(exponent):
    game = random_game(1).replace(cost=ng.PowerCost(3, exponent), inherent_variance=1e-8)
    expected = game.equilibrium().estimation_cost
    assert game.best_estimator().estimation_cost == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("changes", [{"min_kept": 1}, {"cost": ng.PowerCost(0, 1)}])
def test_it_is_ols_when_nobody_adds_noise(changes):
    game = random_game(1).replace(**changes)
    np.testing.assert_allclose(game.best_estimator().matrix, np.linalg.pinv(game.features), 1e-7)


HARD_FEATURES = {
    "zero rows": lambda x: x * (np.arange(len(x)) % 4 > 0)[:, None],
    "duplicate rows": lambda x: np.tile(x[:6], (10, 1)),
    "badly scaled columns": lambda x: x * [1e-5, 1, 1e3, 1e5],
    "badly scaled rows": lambda x: x * np.geomspace(1e-3, 1e3, len(x))[:, None],
    "a pivotal person": lambda x: np.column_stack([x[:, 1:], np.arange(len(x)) == 0]),
    "as many people as coefficients": lambda x: x[:4],
    "a quintic": lambda x: np.vander(np.linspace(1, 3, len(x)), 6),
}


@pytest.mark.parametrize("name", HARD_FEATURES)
@pytest.mark.parametrize("exponents", [[1], [1, 1.05, 2, 6]])
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_it_is_certified_on_hard_features(name, exponents, scale):
    rng = np.random.default_rng(0)
    features = HARD_FEATURES[name](rng.standard_normal((60, 4)))
    cost = ng.PowerCost(scale, rng.choice(exponents, len(features)))
    best = assert_keeps_its_promise(ng.Game(features, cost=cost))
    assert not best.matrix[:, ~features.any(axis=1)].any()


def test_simulated_people_reach_the_promised_cost():
    game = random_game(4)
    best = game.best_estimator()
    run = ng.Simulation(game.replace(estimator=best), rng=0).run()
    assert run.outcome == "converged"
    assert run.history["estimation_cost"].iloc[-1] == pytest.approx(best.estimation_cost, rel=1e-9)


@pytest.mark.parametrize("steps", [0, 6])
def test_an_unfinished_search_warns_and_its_gap_is_still_true(monkeypatch, steps):
    monkeypatch.setattr(best_weights, "_MAX_STEPS", steps)
    game = random_game(4)
    with pytest.warns(ng.NoisegameWarning, match="best estimator is not certified"):
        best = game.best_estimator()
    assert "NOT CERTIFIED" in repr(best)
    assert best.estimation_cost <= game.equilibrium().estimation_cost * (1 + 1e-9)
    assert best.estimation_cost * (1 - best.relative_gap) <= conic_minimum(game)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"criterion": "frobenius_squared"}, "Frobenius"),
        ({"criterion": np.diag([1.0, 1, 0])}, "singular"),
        ({"cost": ng.ExponentialCost()}, "power costs"),
        ({"cost": ng.CustomCost(np.square, lambda z: 2 * z)}, "power costs"),
        ({"min_kept": 0.1}, "floor"),
        ({"cost": ng.ExponentialCost(), "min_kept": 0.1}, "power costs.*floor"),
    ],
)
def test_it_says_why_it_does_not_apply(changes, reason):
    with pytest.raises(ng.InputError, match=f"does not apply.*{reason}"):
        random_game(1).replace(**changes).best_estimator()


def test_it_can_be_sent_to_a_worker():
    best = pickle.loads(pickle.dumps(PAIR.best_estimator()))
    assert best.certified
    assert PAIR.replace(estimator=best).equilibrium().estimation_cost == pytest.approx(0.75)
