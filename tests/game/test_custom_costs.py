import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import noisegame as ng

ONES = np.ones((5, 1))
SCALES = np.array([1.0, 2, 3, 4, 5])


@pytest.mark.parametrize(
    "cost",
    [
        ng.CustomCost(lambda p: SCALES * p**2, lambda p: 2 * SCALES * p),
        ng.CustomCost(lambda p, c: c * p**2, lambda p, c: 2 * c * p, parameters=[SCALES]),
        ng.CustomCost(lambda p, c: c * math.pow(p, 2), lambda p, c: 2 * c * p, parameters=[SCALES]),
    ],
    ids=["holds an array", "parameters", "one number at a time"],
)
def test_quadratic_costs_meet_the_closed_form_however_they_are_written(cost):
    total = np.sum(1 / (2 * SCALES)) ** (1 / 3)  # 2cλ = 1/(Σλ)²
    nash = ng.Game(ONES, cost=cost).equilibrium()
    assert_allclose(nash.precisions, 1 / (2 * SCALES * total**2), rtol=1e-8)


def test_people_stop_at_a_kink():
    cost = ng.CustomCost(lambda p: 9 * np.maximum(p - 0.2, 0), lambda p: 9.0 * (p > 0.2))
    assert_allclose(ng.Game(ONES, cost=cost).equilibrium().precisions, 0.2, rtol=1e-7)


@pytest.mark.parametrize(
    ("value", "derivative", "cause"),
    [
        (np.log1p, lambda p: 1 / (1 + p), "not convex"),
        (lambda p: p**2, lambda p: p, "does not match"),
        (lambda p: 1 - p, lambda p: -1 + 0 * p, "not negative"),
        (np.sqrt, lambda p: 0.5 / np.sqrt(p), "finite"),
    ],
)
def test_a_cost_that_would_void_the_certificate_is_refused(value, derivative, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.Game(ONES, cost=ng.CustomCost(value, derivative))


def epsilon_squared(floor, ceiling):
    """ε² of Laplace noise on a range of 1, which fails the test if asked where nobody plays."""

    def value(z, c):
        assert np.all((floor <= z) & (z <= ceiling))
        return c * 2 * z / (1 - z)

    return value, lambda z, c: value(z, 0) + c * 2 / (1 - z) ** 2


@pytest.mark.parametrize("people", [5, 15_000])
@pytest.mark.parametrize("prior", [0, 2])
@pytest.mark.parametrize(("floor", "ceiling"), [(0, 0.9), (0.01, 0.3), (0.6, 0.999999)])
def test_a_cost_is_judged_only_where_people_may_play(people, prior, floor, ceiling):
    c = 0.2 / people**2
    game = ng.Game(
        np.ones((people, 1)),
        cost=ng.CustomCost(*epsilon_squared(floor, ceiling), parameters=[c]),
        min_kept=floor,
        max_kept=ceiling,
        prior_precision=prior,
    )
    free = brentq(lambda z: 2 * c / (1 - z) ** 2 - (prior + people * z) ** -2, 1e-9, 1 - 1e-9)
    assert_allclose(game.equilibrium().precisions, np.clip(free, floor, ceiling), rtol=1e-6)
    assert game.efficiency().certified
    if people == 5:
        played = ng.Simulation(game, rng=0).run(500).precisions
        assert_allclose(played, np.clip(free, floor, ceiling), rtol=1e-3)


def test_each_person_is_judged_within_their_own_bounds():
    limits = np.array([0.3, 0.5, 0.7, 0.9, 1.1])
    cost = ng.CustomCost(
        lambda z, m: z / (m - z), lambda z, m: m / (m - z) ** 2, parameters=[limits]
    )
    assert ng.Game(ONES, cost=cost, max_kept=limits - 0.1).equilibrium().certified
    with pytest.raises(ng.InputError, match="max_kept"):
        ng.Game(ONES, cost=cost, max_kept=0.3)
