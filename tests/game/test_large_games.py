"""Each of the solver's methods, on games large enough to call for it."""

import numpy as np
import pytest

import noisegame as ng
from caveat_codes import codes
from noisegame._game import solve_equilibrium
from noisegame._game.solvers import dispatch as solver

PEOPLE = 1500
rng = np.random.default_rng(0)
X = rng.normal(size=(PEOPLE, 4))
SCALES = rng.lognormal(0, 0.5, PEOPLE)
NOISE = rng.normal(size=X.shape) / PEOPLE / 10
OFFSETS = NOISE - X @ np.linalg.lstsq(X, NOISE)[0]
EXPONENTS = {"linear": 1.0, "gentle": 1.1, "square": 2.0, "mixed": rng.choice([1, 1.5, 3], PEOPLE)}


def direct_gap(game, precisions):
    """Return the relative duality gap, from the definitions."""
    scale, k = game.cost.scale, np.asarray(game.cost.exponent)
    weighted = np.linalg.inv((X.T * precisions) @ X)
    shared, own = X @ weighted, np.zeros_like(X)
    if game.estimator == "ols":
        shared, weighted, own = 0 * X, 0 * weighted, np.linalg.pinv(X).T / precisions[:, None]
    elif game.estimator != "gls":
        own = OFFSETS / precisions[:, None]
    V = weighted + (own.T * precisions) @ own
    cost, slope = (np.trace(V), np.eye(4)) if game.criterion == "trace" else (np.sum(V * V), 2 * V)
    gains = (shared @ slope * shared + own @ slope * own).sum(axis=1)
    with np.errstate(all="ignore"):
        best = np.clip((gains / (scale * k)) ** (1 / (k - 1)), game.min_kept, 1)
    privacy = scale * precisions**k
    gaps = privacy - gains * precisions - (scale * best**k - gains * best)
    return gaps.sum() / (cost + privacy.sum())


@pytest.mark.parametrize("exponent", EXPONENTS)
@pytest.mark.parametrize("criterion", ["trace", "frobenius_squared"])
@pytest.mark.parametrize("estimator", ["gls", "ols", "offset"])
@pytest.mark.parametrize("bounds_bind", [False, True])
def test_the_certificate_holds_when_recomputed(
    exponent, criterion, estimator, bounds_bind, monkeypatch
):
    monkeypatch.setattr(solver, "fits", lambda problem: False)  # as in the largest games
    cheap = 20 / PEOPLE ** (2 if criterion == "trace" else 3)
    game = ng.Game(
        X,
        cost=ng.PowerCost(SCALES * (cheap if bounds_bind else 1), EXPONENTS[exponent]),
        criterion=criterion,
        estimator=ng.Estimator.offset(OFFSETS) if estimator == "offset" else estimator,
        min_kept=0.1 * bounds_bind,
    )
    assert direct_gap(game, game.equilibrium().precisions) <= 1e-9


@pytest.mark.parametrize("criterion", ["trace", "frobenius_squared"])
@pytest.mark.parametrize("offset", [False, True])
@pytest.mark.parametrize(
    ("family", "shape"), [(ng.PowerCost, 1), (ng.PowerCost, 1.1), (ng.ExponentialCost, 1)]
)
def test_a_game_that_starts_from_a_sample_equals_its_distinct_rows_with_counts(
    family, shape, offset, criterion, monkeypatch
):
    distinct, copies = 50, 300
    rows = np.repeat(np.arange(distinct), copies)
    offsets = NOISE[:distinct] - X[:distinct] @ np.linalg.lstsq(X[:distinct], NOISE[:distinct])[0]

    def solve(rows, counts, shared_by):
        estimator = ng.Estimator.offset(offsets[rows] / shared_by) if offset else "gls"
        cost = family(SCALES[rows], shape)
        game = ng.Game(X[rows], cost=cost, counts=counts, criterion=criterion, estimator=estimator)
        return game.equilibrium()

    few = solve(np.arange(distinct), copies, 1)
    monkeypatch.setattr(solver, "fits", lambda problem: False)
    many = solve(rows, 1, copies)
    assert many.certified
    assert many.potential == pytest.approx(few.potential, rel=2e-9)
    assert many.covariance == pytest.approx(few.covariance, abs=1e-6 * few.covariance.max())


def test_a_result_without_a_certificate_warns_and_is_marked(monkeypatch):
    monkeypatch.setattr(solver, "methods", lambda problem: [])
    with pytest.warns(ng.NoisegameWarning, match="not certified") as caught:
        nash = ng.Game(X, cost=ng.PowerCost(SCALES, 1)).equilibrium()
    assert (nash.certified, nash.method) == (False, "rough_start")
    assert "uncertified" in codes(caught)
    assert "NOT CERTIFIED" in repr(nash)


@pytest.mark.parametrize("exponent", [1, 1.0001])
@pytest.mark.parametrize("scale", [1, 20 / PEOPLE**2])
@pytest.mark.parametrize("change", [1e-8, 1e-5, 1e-3, 0.3, 50])
def test_a_start_from_other_costs_leads_to_the_same_equilibrium(exponent, scale, change):
    before, game = (
        ng.Game(X, cost=ng.PowerCost(SCALES * scale * factor, exponent))
        for factor in (1, 1 + change * SCALES[::-1])
    )
    warm = solve_equilibrium(game, before.equilibrium().precisions)
    assert direct_gap(game, warm.precisions) <= 1e-9
    np.testing.assert_allclose(warm.covariance, game.equilibrium().covariance, rtol=1e-5)


@pytest.mark.parametrize("pay", [0, 4e-4])
@pytest.mark.parametrize("prior", [0, 3])
@pytest.mark.parametrize("distinct_counts", [3, PEOPLE])
def test_identical_people_with_linear_costs_give_alike(pay, prior, distinct_counts):
    arms = np.eye(2)[1 * (np.arange(PEOPLE) % 5 == 0)]
    counts = 1 + np.arange(PEOPLE) % distinct_counts / distinct_counts
    options = {"counts": counts, "pay": pay, "prior_precision": prior}
    nash = ng.Game(arms, cost=ng.PowerCost(1e-4 + pay, 1), **options).equilibrium()
    # Each arm's precision T, the prior's included, has 1/T² = 1e-4.
    np.testing.assert_allclose(nash.precisions, arms @ ((100 - prior) / (counts @ arms)), rtol=1e-8)
    assert nash.certified


def test_a_game_in_which_nobody_responds_prints_nothing(capfd):
    nash = ng.Game(X, cost=ng.PowerCost(1e-12, 2)).equilibrium()
    assert (nash.kept == 1).all()
    assert capfd.readouterr() == ("", "")
