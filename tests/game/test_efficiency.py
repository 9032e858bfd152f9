"""The price of stability and its bounds, against closed forms and random games."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noisegame as ng
from reference_games import NAMES, RECORDS, build

DEGREES = {"trace": 1, "frobenius_squared": 2}
ALWAYS = {"Theorem 2", "Convex-cost bound"}
POWERS = ALWAYS | {"Power-cost bound"}
CUBIC_AND_MORE = ng.CustomCost(lambda z: z**3 + z**5, lambda z: 3 * z**2 + 5 * z**4)


def identical(people, cost, **options):
    return ng.Game(np.ones((people, 1)), cost=cost, **options)


def assert_within_bounds(efficiency):
    assert efficiency.certified
    values = [bound.value for bound in efficiency.bounds if bound.value is not None]
    assert efficiency.tightest.value == min(values)
    assert 1 - 1e-9 <= efficiency.price_of_stability <= min(values) * (1 + 1e-9)


@pytest.mark.parametrize("criterion", DEGREES)
@pytest.mark.parametrize("k", [1, 1.5, 2, 4])
@pytest.mark.parametrize("n", [1, 7, 1000])
def test_identical_people_meet_the_closed_forms(criterion, k, n):
    q, game = DEGREES[criterion], identical(n, ng.PowerCost(3, k), criterion=criterion)
    efficiency, growth = game.efficiency(), n ** (1 / (k + q))
    precision = (q / (k * 3 * n ** (q + 1))) ** (1 / (k + q))
    assert efficiency.equilibrium.precisions.mean() == pytest.approx(precision, rel=1e-8)
    assert efficiency.optimum.precisions.mean() == pytest.approx(growth * precision, rel=1e-8)
    assert efficiency.price_of_stability == pytest.approx(growth**q * (k + q / n) / (k + q), 1e-8)
    assert efficiency.standard_error_ratios == pytest.approx([np.sqrt(growth)], rel=1e-8)
    assert_within_bounds(efficiency)


@pytest.mark.parametrize(
    ("criterion", "exponent", "values"),
    [
        ("trace", 5, [64, 2, 8, 64 / 15, 320 / 191]),
        ("frobenius_squared", 4, [64, 4, 16, 6.4, 256 / 94]),
    ],
)
def test_the_bounds_of_64_people_by_hand(criterion, exponent, values):
    efficiency = identical(64, ng.PowerCost(1, exponent), criterion=criterion).efficiency()
    assert [bound.value for bound in efficiency.bounds] == pytest.approx(values)
    assert efficiency.tightest.name == "Power-cost bound"


@pytest.mark.parametrize(
    ("cost", "criterion", "expected"),
    [
        (ng.PowerCost(1, 2.9), "trace", POWERS | {"Theorem 3"}),
        (ng.PowerCost(1, 3), "prediction", POWERS | {"Theorem 3", "Theorem 4"}),
        (ng.PowerCost(1, 3), "frobenius_squared", POWERS | {"Theorem 3"}),
        (ng.PowerCost(1, [2, 3, 4]), "trace", POWERS),
        (ng.PowerCost(1, [3, 3, 4]), "trace", POWERS | {"Theorem 4"}),
        (ng.ExponentialCost(1, 9), "trace", ALWAYS),
        (CUBIC_AND_MORE, "trace", ALWAYS | {"Theorem 4"}),
        (CUBIC_AND_MORE, "frobenius_squared", ALWAYS),
    ],
)
def test_which_bounds_apply(cost, criterion, expected):
    bounds = identical(3, cost, criterion=criterion).efficiency().bounds
    assert {bound.name for bound in bounds if bound.value is not None} == expected
    assert {bound.name for bound in bounds if bound.value is not None} == expected


@pytest.mark.parametrize("record", RECORDS, ids=NAMES)
def test_the_reference_games_are_within_their_bounds(record):
    efficiency = build(record).efficiency()
    expected = record["expected"]["price_of_stability"]
    assert efficiency.price_of_stability == pytest.approx(expected, rel=1e-8)
    assert_within_bounds(efficiency)


@settings(max_examples=100)
@given(
    seed=st.integers(0, 2**32),
    family=st.sampled_from(["one exponent", "mixed", "exponential", "custom"]),
    criterion=st.sampled_from([*DEGREES, "prediction", np.array([[2.0, 1], [1, 1]])]),
    estimator=st.sampled_from(["gls", "ols", "offset"]),
    floor=st.sampled_from([0, 0.05, 0.9]),
)
def test_no_random_game_breaks_a_bound(seed, family, criterion, estimator, floor):
    rng = np.random.default_rng(seed)
    people = rng.integers(3, 25)
    features, scale = rng.standard_normal((people, 2)), rng.lognormal(rng.uniform(-5, 3), 1, people)
    cost = {
        "one exponent": ng.PowerCost(scale, rng.choice([1, 1.5, 3, 4])),
        "mixed": ng.PowerCost(scale, rng.uniform(1, 3) + rng.exponential(1, people)),
        "exponential": ng.ExponentialCost(scale, 2),
        "custom": CUBIC_AND_MORE,
    }[family]
    if estimator == "offset":
        residuals = np.eye(people) - features @ np.linalg.pinv(features)
        estimator = ng.Estimator.offset(residuals[:, :2] / people)
    options = {
        "criterion": criterion,
        "estimator": estimator,
        "min_kept": floor * rng.random(people),
    }
    assert_within_bounds(ng.Game(features, cost=cost, **options).efficiency())


def test_it_shows_the_failed_conditions_and_a_missing_certificate():
    efficiency = identical(3, ng.PowerCost(1, [2, 3, 4])).efficiency()
    assert "not met: everyone has the same exponent" in str(efficiency)
    assert "NOT CERTIFIED" not in str(efficiency)
    rough = replace(efficiency, optimum=replace(efficiency.optimum, relative_gap=1e-3))
    assert "NOT CERTIFIED" in str(rough)
