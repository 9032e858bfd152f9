"""Where play goes: to the solver's minimum, by either engine, from any start."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noisegame as ng
from noisegame._simulation.activation import settle
from played_games import identical_people, line, random_case
from reference_games import NAMES, RECORDS, build

seeds = st.integers(0, 2**32 - 1)
in_turn = st.sampled_from(["shuffled", "fixed"])
starts = st.sampled_from(["honest", "random"])


@pytest.mark.parametrize("record", RECORDS, ids=NAMES)
def test_play_reaches_the_reference_equilibrium(record):
    run = ng.Simulation(build(record), rng=0).run(max_rounds=3000)
    expected, last = record["expected"], run.history.iloc[-1]
    assert run.outcome == "converged"
    assert last["potential"] == pytest.approx(expected["potential"], rel=2e-9)
    assert last["estimation_cost"] == pytest.approx(expected["estimation_cost"], rel=2e-4)
    if expected["precisions"] is not None:
        assert run.precisions == pytest.approx(expected["precisions"], rel=1e-3, abs=1e-4)


@settings(max_examples=30)
@given(seeds, st.sampled_from(["shuffled", "fixed", "simultaneous"]), starts)
def test_play_never_passes_below_the_minimum_and_in_turn_never_rises(seed, order, start):
    case = random_case(seed)
    run = ng.Simulation(case.game, rng=seed, order=order, start=start).run(max_rounds=8)
    potentials = run.history["potential"].to_numpy()
    assert potentials[-1] == pytest.approx(case.potential(run.precisions), rel=1e-8)
    assert potentials.min() >= case.game.equilibrium().potential * (1 - 1e-9)
    if order != "simultaneous":
        assert (potentials[1:] <= potentials[:-1] * (1 + 1e-12)).all()


@settings(max_examples=30)
@given(seeds, in_turn, starts)
def test_play_reaches_the_minimum_for_exponents_of_one_and_a_half_or_more(seed, order, start):
    case = random_case(seed, cost="power", exponents=(1.5, 2, 3, 10))
    run = ng.Simulation(case.game, rng=seed, order=order, start=start, engine="arrays").run()
    assert run.outcome == "converged"
    assert case.potential(run.precisions) == pytest.approx(
        case.game.equilibrium().potential, rel=2e-9
    )
    for person, choice in enumerate(run.precisions):
        borne = case.cost_to(person, run.precisions, choice)
        for other in case.alternatives(person, choice):
            gain = borne - case.cost_to(person, run.precisions, other)
            assert gain <= 2e-9 * case.potential(run.precisions)


@settings(max_examples=40)
@given(
    seeds,
    st.fixed_dictionaries(
        {
            "order": st.sampled_from(["shuffled", "fixed", "simultaneous"]),
            "start": starts,
            "damping": st.sampled_from([None, 0.3]),
            "noise": st.sampled_from(["gaussian", "laplace", "uniform"]),
            "refusable_min_kept": st.sampled_from([0, 0.4]),
        }
    ),
)
def test_both_engines_give_the_same_bits_with_one_seed(seed, options):
    game = random_case(seed).game
    agents, arrays = (
        ng.Simulation(game, rng=seed, engine=engine, **options).run(max_rounds=4)
        for engine in ("agents", "arrays")
    )
    assert agents.outcome == arrays.outcome
    assert agents.people.equals(arrays.people)
    assert agents.history.equals(arrays.history)


def test_a_custom_cost_plays_like_the_built_in_one_that_it_copies():
    game = line(12)
    copy = ng.CustomCost(
        lambda p, c: c * p * p, lambda p, c: 2 * c * p, parameters=[game.cost.scale]
    )
    slow, fast = (ng.Simulation(g, rng=3).run(3) for g in (game.replace(cost=copy), game))
    assert slow.precisions == pytest.approx(fast.precisions, rel=1e-11)


def test_fixed_order_takes_people_by_row_and_damping_goes_part_of_the_way():
    # With costs 4λ and x = 1, the best response tops the others' total up to 1/2.
    game = identical_people(2, scale=4, exponent=1)
    for options, expected in [
        ({"order": "fixed"}, [0.3, 0.2]),
        ({"order": "fixed", "damping": 0.5}, [0.2, 0.25]),
        ({"order": "simultaneous"}, [0.3, 0.4]),
        ({"order": "simultaneous", "damping": 0.5}, [0.2, 0.3]),
    ]:
        model = ng.Simulation(game, start=[0.1, 0.2], **options)
        model.step()
        assert model.precisions == pytest.approx(expected)


def test_the_shuffle_follows_the_seed():
    first, again, other = (ng.Simulation(line(), rng=seed).run(1).precisions for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("people", "scale", "exponent"), [(10, 1.0, 2), (4, 3.0, 1.5), (50, 0.1, 3)]
)
@pytest.mark.parametrize("engine", ["agents", "arrays"])
def test_all_accept_a_refusable_minimum_up_to_its_closed_form(people, scale, exponent, engine):
    game = identical_people(people, scale, exponent)
    highest = (scale * people * (people - 1)) ** (-1 / (exponent + 1))

    def play(minimum):
        options = {"refusable_min_kept": minimum, "start": minimum, "engine": engine}
        return ng.Simulation(game, rng=0, **options).run()

    accepted, refused = play(highest * (1 - 1e-9)), play(highest * (1 + 1e-9))
    assert accepted.outcome == refused.outcome == "settled"
    assert accepted.precisions == pytest.approx(np.full(people, highest))
    fall = game.equilibrium().estimation_cost / accepted.history["estimation_cost"].iloc[-1]
    assert fall == pytest.approx((exponent * people / (people - 1)) ** (1 / (exponent + 1)))
    assert refused.history["opted_out"].iloc[-1] == 1


@settings(max_examples=20)
@given(seeds, st.sampled_from([1e-9, 0.3, 0.8]))
def test_a_refusable_minimum_settles_where_nobody_gains_and_is_never_certified(seed, share):
    case = random_case(seed, cost="power", exponents=(1.5, 2, 3))
    run = ng.Simulation(case.game, rng=seed, refusable_min_kept=share, engine="arrays").run()
    assert run.outcome == "settled"
    assert run.history["relative_gap"].isna().all()
    assert ((run.precisions == 0) | (run.precisions >= share * case.cap)).all()
    assert (run.precisions >= case.floor).all()
    for person, choice in enumerate(run.precisions):
        borne = case.cost_to(person, run.precisions, choice)
        for other in case.alternatives(person, choice, share * case.cap):
            assert borne <= case.cost_to(person, run.precisions, other) * (1 + 1e-9)


def test_settling_without_mesa_makes_the_same_moves():
    run = ng.Simulation(line(), rng=5, refusable_min_kept=0.6).run()
    precisions, outcome = settle(line(), refusable_min_kept=0.6, rng=5)
    assert 0 < np.count_nonzero(precisions) < len(precisions)
    assert (precisions == run.precisions).all()
    assert outcome == run.outcome
