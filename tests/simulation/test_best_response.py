"""One person's move, against the costs computed directly."""

import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import noisegame as ng
from noisegame._game.response.play import ProfileInPlay
from played_games import COSTS, CRITERIA, ESTIMATORS, random_case

seeds = st.integers(0, 2**32 - 1)


def random_play(case, seed, minimum=0.0, absent=0.0):
    rng = np.random.default_rng(seed)
    precisions = rng.uniform(np.maximum(case.floor, minimum), case.cap)
    precisions[(rng.random(len(precisions)) < absent) & (case.floor == 0)] = 0
    return ProfileInPlay(case.game._problem, precisions, minimum=minimum)


def assert_nobody_could_choose_better(case, play):
    for person in range(len(play.precisions)):
        before, best = play.precisions.copy(), play.best_response(person)
        least = case.cost_to(person, before, best)
        for other in case.alternatives(person, best, play.minimum):
            assert least <= case.cost_to(person, before, other) * (1 + 1e-9)
        play.move(person, best)  # so the next person's response tests the updated matrices


@pytest.mark.parametrize("kind", list(itertools.product(COSTS, CRITERIA, ESTIMATORS)), ids="-".join)
def test_no_other_choice_costs_less(kind):
    for seed in range(3):
        case = random_case(seed, *kind)
        assert_nobody_could_choose_better(case, random_play(case, seed))


@given(seeds, st.sampled_from([0, 0.05, 0.5, 1]), st.sampled_from([0, 0.3, 0.7]))
def test_no_other_choice_costs_less_with_absentees_or_a_refusable_minimum(seed, minimum, absent):
    case = random_case(seed)
    assert_nobody_could_choose_better(case, random_play(case, seed, minimum * case.cap, absent))


@given(seeds)
def test_a_move_in_turn_never_raises_the_potential(seed):
    case = random_case(seed)
    play = random_play(case, seed)
    potential = case.potential(play.precisions)
    for person in np.random.default_rng(seed).integers(len(case.floor), size=25).tolist():
        play.move(person, play.best_response(person))
        before, potential = potential, case.potential(play.precisions)
        assert potential <= before * (1 + 1e-10)


@given(seeds)
def test_the_largest_regret_is_that_of_a_direct_search(seed):
    case = random_case(seed)
    play = random_play(case, seed)
    now, regrets = play.precisions.copy(), []
    for person, low in enumerate(case.floor):

        def cost(choice, person=person):
            return case.cost_to(person, now, choice)

        inside = minimize_scalar(cost, bounds=(low, case.cap), options={"xatol": 1e-10}).fun
        regrets.append(cost(now[person]) - min(inside, cost(low), cost(case.cap)))
    assert play.max_regret(play.profile()) == pytest.approx(
        max(regrets), abs=1e-9 * case.potential(now)
    )


def test_a_pivotal_person_never_leaves_however_dear_their_privacy():
    # Alone in informing a coefficient, they minimise cλ + 1/λ.
    game = ng.Game([[1, 0], [1, 0], [0, 1]], cost=ng.PowerCost([1, 1, 1e30], 1))
    assert ProfileInPlay(game._problem, np.ones(3)).best_response(2) == pytest.approx(
        1e-15, rel=1e-12
    )


def test_a_cost_with_a_kink_stops_people_at_the_kink():
    cost = ng.CustomCost(lambda p: 1e3 * max(0, p - 0.3), lambda p: 1e3 * (p > 0.3))
    play = ProfileInPlay(ng.Game(np.ones((3, 1)), cost=cost)._problem, np.ones(3))
    assert play.best_responses() == pytest.approx([0.3] * 3, rel=1e-12)


def test_moves_keep_their_digits_on_a_hard_design_with_costs_of_all_sizes():
    rng = np.random.default_rng(0)
    X = np.vander(np.linspace(-9, -3, 14), 7)
    scale = 10 ** rng.uniform(6, 22, len(X))
    play = ProfileInPlay(ng.Game(X, cost=ng.PowerCost(scale, 2))._problem, np.ones(len(X)))
    exact = mpmath.matrix(X.tolist())
    for person in [*rng.permutation(len(X)).tolist(), *range(len(X))]:
        best = play.best_response(person)
        play.move(person, best)
        with mpmath.workdps(80):
            pull = (exact.T * mpmath.diag(play.precisions.tolist()) * exact) ** -1 * exact[
                person, :
            ].T
            benefit = float(mpmath.norm(pull) ** 2)
        if best < 1:
            assert 2 * scale[person] * best == pytest.approx(benefit, rel=1e-4)
        else:
            assert 2 * scale[person] <= benefit
