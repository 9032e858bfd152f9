"""The error of any number of people, against closed forms and against the people really copied."""

import math

import numpy as np
import pytest
from pytest import approx

from noisegame._plan import search
from noisegame._plan.curve import Curve, Point
from planned_surveys import (
    curve,
    features_of,
    identical_people,
    pilot_table,
    scenario_of,
    solved_directly,
)

PILOT, COPIES = pilot_table(12), 4


@pytest.mark.parametrize("criterion, q", [("trace", 1), ("frobenius_squared", 2)])
@pytest.mark.parametrize("k", [1.0, 1.5, 3.0])
def test_identical_people_meet_their_closed_form_at_any_size(criterion, q, k):
    errors = curve(
        identical_people(10, cost__scale=0.01, cost__exponent=k, contributors__criterion=criterion)
    )
    for people in (10**7, 2, 37, 10**12, 10, 5):
        kept = min(1, (q / (k * 0.01 * people ** (q + 1))) ** (1 / (k + q)))
        point = errors.at(people)
        assert point.standard_error == approx((people * kept) ** -0.5, rel=1e-7)
        assert point.mean_kept == approx(kept, rel=1e-6)
        assert point.privacy_cost == approx(people * 0.01 * kept**k, rel=1e-6)
        assert point.basis == "certified"
    assert errors.vanishes == (k > 1)


@pytest.mark.parametrize("estimator, floor", [("gls", 0.1), ("ols", 0.1), ("best", 0)])
def test_sizes_beside_each_bound_meet_the_closed_form(estimator, floor):
    keys = {"analyst__estimator": estimator, "policy__min_kept": floor}
    errors = curve(identical_people(50, cost__scale=1e-3, **keys))
    # All are honest up to √500 = 22.4 people, and at the floor from √500,000 = 707.1.
    for people in (2, 22, 23, 50, 707, 708, 10**6):
        kept = np.clip((500 / people**2) ** (1 / 3), floor, 1)
        point = errors.at(people)
        assert point.mean_kept == approx(kept, rel=1e-7)
        assert point.standard_error == approx((people * kept) ** -0.5, rel=1e-7)
        assert point.privacy_cost == approx(people * 1e-3 * kept**2, rel=1e-6)


COSTS = {
    "quadratic": ({}, lambda z, people: people.worry * z**2),
    "own exponents": ({"cost__exponent": "shape"}, lambda z, p: p.worry * z ** p["shape"]),
    "exponential": ({"cost__family": "exponential"}, lambda z, p: p.worry * np.expm1(z)),
}


@pytest.mark.parametrize(
    "cost, criterion, estimator, floor, honest_copies",
    [
        ("quadratic", "prediction", "gls", 0, 0),
        ("quadratic", "prediction", "gls", 0, 1),
        ("quadratic", "trace", "ols", 0, 1),
        ("own exponents", "frobenius_squared", "gls", 0.1, 1),
        ("own exponents", "frobenius_squared", "ols", 0, 0),
        ("exponential", "prediction", "gls", 0.05, 0),
        ("exponential", "trace", "ols", 0, 2),
    ],
)
def test_the_stand_in_plays_as_the_copied_people_do(
    cost, criterion, estimator, floor, honest_copies
):
    keys, formula = COSTS[cost]
    pilot = PILOT.assign(worry=PILOT.worry / 30)
    scenario = scenario_of(
        pilot,
        data__inherent_variance=1,
        cost__scale="worry",
        contributors__criterion=criterion,
        analyst__estimator=estimator,
        policy__min_kept=floor,
        policy__honest_share=honest_copies / COPIES,
        **keys,
    )
    people = pilot.iloc[np.tile(np.arange(12), COPIES)]
    floors = np.where(np.arange(48) < 12 * honest_copies, 1.0, floor)
    precisions, covariance = solved_directly(
        features_of(people), lambda z: np.asarray(formula(z, people)), floors, criterion, estimator
    )
    point = curve(scenario, column=1).at(48)
    assert point.standard_error == approx(covariance[1, 1] ** 0.5, rel=1e-5)
    assert point.mean_kept == approx(precisions.mean(), rel=1e-5)
    assert point.privacy_cost == approx(formula(precisions, people).sum(), rel=1e-5)
    played = scenario.with_settings({"data.people": 48}).game().equilibrium()
    assert played.kept == approx(precisions, abs=1e-4)


def test_the_best_estimator_is_that_of_the_copied_people():
    # With the weight l and the cost cλ, a person adds max(√c·|l|, l²) to the variance. Of four
    # people, the two with c = ¼ take half the weight each.
    frame = PILOT.head(2).assign(worry=[1, 0.25])
    stated = {"cost__scale": "worry", "cost__exponent": 1, "data__inherent_variance": 1}
    errors = curve(scenario_of(frame, "y ~ 1", analyst__estimator="best", **stated))
    assert errors.at(2).standard_error ** 2 == approx(0.75)  # the paper's counterexample
    assert errors.at(4).standard_error ** 2 == approx(0.5)


def test_an_honest_share_of_a_small_pilot_covers_every_kind_of_person():
    # 10% of 12 rows is one person, who could not tell four coefficients apart.
    scenario = scenario_of(
        PILOT, data__inherent_variance=1, cost__exponent=1, policy__honest_share=0.1
    )
    features, errors = features_of(PILOT), curve(scenario, column=1)
    honest_alone = np.linalg.inv(features.T @ features * 0.1 * 10**6 / 12)[1, 1] ** 0.5
    assert errors.vanishes
    assert errors.at(10**6).standard_error == approx(honest_alone, rel=1e-6)


def test_one_kind_of_person_with_linear_costs_limits_their_own_coefficient_alone():
    frame = PILOT.assign(shape=np.where(PILOT.group == "c", 1.0, 2.0))
    scenario = scenario_of(frame, cost__exponent="shape")
    assert curve(scenario, column=2).vanishes
    assert not curve(scenario, column=3).vanishes


@pytest.mark.parametrize("k", [1.5, 2.0, 3.0])
@pytest.mark.parametrize("people", [10, 30])
def test_identical_people_all_accept_a_minimum_up_to_its_closed_form(k, people):
    def under(minimum):
        keys = {"cost__scale": 1, "cost__exponent": k, "policy__refusable_min_kept": minimum}
        return curve(identical_people(10, **keys)).finished_at(people)

    highest = (people * (people - 1)) ** (-1 / (k + 1))
    variance_with_none = (k * people**2) ** (1 / (k + 1)) / people
    accepted = under(highest * (1 - 1e-9))
    assert (accepted.basis, accepted.opted_out_share) == ("settled", 0)
    gain = (k * people / (people - 1)) ** (1 / (k + 1))
    assert variance_with_none / accepted.standard_error**2 == approx(gain, rel=1e-7)
    assert under(highest * 1.001).opted_out_share == approx(1 / people)


def test_past_those_who_accept_a_minimum_further_people_only_leave():
    # s people stay while 1/((s − 1)·s·η) ≥ c·η², which for c·η³ = 1/9800 is up to 99.
    keys = {"cost__scale": 1000 / 9800, "policy__refusable_min_kept": 0.1}
    errors = curve(identical_people(10, **keys))
    for people in (500, 10**7):
        assert errors.finished_at(people).standard_error == approx((99 * 0.1) ** -0.5)
        assert errors.at(people).opted_out_share == approx(1 - 99 / people)
    assert not errors.vanishes
    assert errors.at(10**7).basis == "approximate"


def test_very_many_people_under_a_minimum_are_close_to_those_played_one_by_one():
    scenario = scenario_of(pilot_table(200), cost__mean_kept=0.6, policy__refusable_min_kept=0.07)
    estimated = curve(scenario, column=1).at(21_000)
    model = scenario.with_settings({"data.people": 21_000}).simulation()
    played = model.game.evaluate(model.run().precisions)
    assert estimated.basis == "approximate"
    assert 0.1 < np.mean(played.kept == 0) == approx(estimated.opted_out_share, abs=0.01)
    assert estimated.standard_error == approx(played.standard_errors[1], rel=0.01)


def test_a_minimum_that_binds_nobody_changes_nothing_among_fewer_than_the_pilot():
    frame = pilot_table(200)
    features = features_of(frame)
    scenario = scenario_of(frame, data__inherent_variance=1, cost__scale=1e-4)
    errors = curve(scenario.with_settings({"policy.refusable_min_kept": 0.1}), column=1)
    honest = np.linalg.inv(features.T @ features * 20 / 200)[1, 1] ** 0.5
    assert errors.at(20).standard_error == approx(honest)


class Dipping(Curve):
    """Level at 1 but for a dip to 0.9 at 3,000 people, between two rungs of the search."""

    play = None

    def __init__(self):
        super().__init__(curve(identical_people(1000, cost__scale=1)).recruits)

    def _find(self, people):
        error = 1 - 0.1 * math.exp(-(math.log(people / 3000) ** 2) * 4)
        return Point(people, error, 0, 0, 0, "certified")


def test_a_goal_that_is_met_only_in_a_dip_is_found_and_its_relapse_too():
    first = math.ceil(3000 * math.exp(-math.sqrt(-math.log(0.95) / 4)))
    assert search.people_needed(Dipping(), 0.905).people == first
    assert search.first_relapse(Dipping(), first, 0.905).people == 4000
    assert search.people_needed(Dipping(), 0.899).people is None
    assert search.least_error(Dipping()).standard_error == approx(0.9)


@pytest.mark.parametrize("minimum", [0, 0.07])
@pytest.mark.parametrize("k", [1.005, 2])
def test_a_point_does_not_depend_on_what_was_asked_before(k, minimum):
    keys = {"cost__mean_kept": 0.6, "cost__exponent": k, "policy__refusable_min_kept": minimum}
    scenario = scenario_of(pilot_table(200), **keys)
    climbed = curve(scenario, column=1)
    for people in (10**9, 700, 10**12, 50, 10**5, 30_000):
        finished = climbed.finished_at(people)
        assert climbed.at(people) == curve(scenario, column=1).at(people)
        assert finished == curve(scenario, column=1).finished_at(people)
