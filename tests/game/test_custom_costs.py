import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
