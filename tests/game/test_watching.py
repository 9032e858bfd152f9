"""A solution says how it was found, and the solvers log their progress."""

import logging

import numpy as np
import pytest

import noisegame as ng
from caveat_codes import codes
from noisegame._game.solvers import dispatch

rng = np.random.default_rng(0)
X, SCALES = rng.normal(size=(500, 3)), rng.lognormal(0, 0.5, 500)


def game(people=500, exponent=2, **options):
    exponents = np.resize(exponent, people)
    return ng.Game(X[:people], cost=ng.PowerCost(SCALES[:people], exponents), **options)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("dual_newton", {}),
        ("working_set", {"exponent": 1}),
        ("proximal", {"exponent": [1, 2]}),
        ("dominant_strategies", {"estimator": "ols"}),
        ("reweighting", {"estimator": "ols", "criterion": "frobenius_squared"}),
        ("interior_point", {"exponent": 1, "people": 20}),
    ],
)
def test_each_kind_of_game_names_its_method_and_logs_each_iteration(method, options, caplog):
    with caplog.at_level(logging.DEBUG, "noisegame.solver"):
        nash = game(**options).equilibrium()
    lines = [record.getMessage() for record in caplog.records]
    assert nash.certified
    assert nash.method == method
    assert 0 < nash.iterations == sum(line.startswith(f"{method}: ") for line in lines)
    assert any(line.startswith(f"{method} ended at iteration {nash.iterations},") for line in lines)
    assert np.array_equal(nash.precisions, game(**options).equilibrium().precisions)


def test_a_method_that_breaks_down_is_logged_and_the_next_is_named(monkeypatch, caplog):
    def broken(problem, start):
        raise np.linalg.LinAlgError("singular")

    monkeypatch.setattr(dispatch, "_dual", broken)
    with caplog.at_level(logging.INFO, "noisegame.solver"):
        assert game(50).social_optimum().method == "interior_point"
    assert "dual_newton broke down: singular" in caplog.text


def test_nothing_is_logged_unasked_and_given_precisions_have_no_method(caplog):
    given = game().evaluate(game().equilibrium().precisions)
    assert (given.method, given.iterations, caplog.records) == (None, 0, [])


def test_a_variance_that_the_gap_cannot_vouch_for_is_warned_of_at_every_call(monkeypatch):
    # The second coefficient's variance is 1e-14 of the cost, and its person is 10% off the 1 that
    # minimises 1e-14·(λ²/2 + 1/λ).
    def careless(problem):
        yield "careless", lambda problem, start: dispatch.Profile.of(problem, np.array([1.0, 0.9]))

    monkeypatch.setattr(dispatch, "methods", careless)
    monkeypatch.setattr(dispatch, "fits", lambda problem: False)
    lopsided = ng.Game([[1, 0], [0, 1e7]], cost=ng.PowerCost([0.5, 0.5e-14], 2))
    for _ in range(2):
        with pytest.warns(ng.NoisegameWarning) as caught:
            assert lopsided.equilibrium().certified
        assert codes(caught) == ["unbalanced"]
