"""Counts, values of accuracy, pay, ceilings, the determinant and yes/no answers, in play."""

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from played_games import identical_people, line, random_case

both_engines = pytest.mark.parametrize("engine", ["agents", "arrays"])


@pytest.mark.parametrize("seed", range(10, 40))  # 9 has nearly linear costs, and is slow
def test_both_engines_reach_the_solvers_equilibrium(seed):
    determinant = {"estimator": "gls"} if seed % 3 == 0 else {}
    case, rng = random_case(seed, exponents=(1.5, 2, 4), **determinant), np.random.default_rng(seed)
    people = len(case.floor)
    game = case.game.replace(
        pay=rng.lognormal(-1, 1, people) * rng.integers(0, 2, people),
        accuracy_value=rng.lognormal(0, 1, people),
        max_kept=np.maximum(rng.choice([0.1, 0.6, 1], people), case.floor / case.cap),
        counts=rng.integers(1, 4, people),
        **({"criterion": "determinant"} if determinant else {}),
    )
    agents, arrays = (ng.Simulation(game, rng=1, engine=e).run() for e in ("agents", "arrays"))
    pd.testing.assert_frame_equal(agents.history, arrays.history)
    nash, last = game.equilibrium(), agents.history.iloc[-1]
    assert agents.outcome == "converged"
    assert agents.people["kept"].to_numpy() == pytest.approx(
        nash.kept.repeat(game.counts.astype(int)), abs=1e-3
    )
    for measure in ("estimation_cost", "social_cost", "payments"):
        assert last[measure] == pytest.approx(getattr(nash, measure), rel=1e-3)
    assert agents.people["paid"].sum() == pytest.approx(last["payments"])


def test_cost_at_under_the_determinant():
    game = line(6, criterion="determinant")
    model = ng.Simulation(game, start="random", rng=0)
    for agent in model.contributors:
        trial = model.precisions
        trial[agent.person] = 0.3
        volume = np.linalg.det(game.features.T * trial @ game.features) ** -0.5
        assert agent.cost_at(0.3) == pytest.approx(agent.privacy_cost(0.3) + volume)
        agent.step()


def test_regret_is_in_the_persons_own_units():
    game = identical_people(2, accuracy_value=[3, 1], pay=[0.2, 0])
    half = type("Half", (ng.Contributor,), {"choose": lambda _: 0.5})
    z = np.linspace(0, 1, 100_001)
    costs = z**2 - 0.2 * z + 3 / (z + 0.5)
    regret = ng.Simulation(game, contributor=half).run(1).history["max_regret"][0]
    assert regret == pytest.approx(costs[50_000] - costs.min())


@both_engines
@pytest.mark.parametrize(("pay", "kept"), [(0, 0), (1, 0.5)])
def test_pay_counts_in_the_choice_to_opt_out(engine, pay, kept):
    game = identical_people(2, scale=[1, 1.5], min_kept=[1, 0], pay=pay)
    run = ng.Simulation(game, refusable_min_kept=0.5, engine=engine).run()
    assert run.precisions[1] == kept  # staying costs 0.375 − pay/2, and saves 1/3


def test_whole_counts_become_agents_and_fractional_ones_are_refused():
    game = ng.Game([[1], [2], [3]], cost=ng.PowerCost(), counts=[2, 0, 1])
    model = ng.Simulation(game, answers=[5, 6, 7])
    assert [(each.features[0], each.answer) for each in model.contributors] == [
        (1, 5),
        (1, 5),
        (3, 7),
    ]
    with pytest.raises(ng.InputError, match="not a whole number"):
        ng.Simulation(game.replace(counts=1.5))


@both_engines
def test_yes_no_answers_are_flipped_with_the_chance_that_their_precision_gives(engine):
    game = identical_people(4000, inherent_variance=0.21, min_kept=0.3, max_kept=0.3)
    model = ng.Simulation(game, beta=[0.3], noise="randomised_response", engine=engine, rng=0)
    people, chance = model.run().people, (1 - (1 + 4 * 0.49) ** -0.5) / 2  # s² = 0.7 − 0.21
    assert people["flip_chance"].to_numpy() == pytest.approx(chance)
    sent = (people["reported"] * (1 - 2 * chance) + chance).round(9)
    assert set(sent) == set(people["answer"]) == {0, 1}
    assert people["answer"].mean() == pytest.approx(0.3, abs=0.022)
    assert (sent != people["answer"]).mean() == pytest.approx(chance, abs=0.02)


def test_answers_that_cannot_be_yes_or_no_are_refused_or_warned_of():
    with pytest.raises(ng.InputError, match=r"answers\[1\] is 2"):
        ng.Simulation(identical_people(2), answers=[1, 2], noise="randomised_response")
    with pytest.warns(ng.NoisegameWarning, match="outside 0 to 1"):
        ng.Simulation(identical_people(2), beta=[1.2], noise="randomised_response")
