"""Looking at a game or a model, or having built another before, changes no result."""

import numpy as np
import pytest

import noisegame as ng
from noisegame._game import solve_equilibrium
from noisegame.behaviours import Logit


def line():
    features = np.column_stack([np.ones(6), np.linspace(-1, 2, 6)])
    return ng.Game(features, cost=ng.PowerCost(np.linspace(1, 2, 6), 1.5))


def test_a_warm_start_leaves_no_trace_in_the_game():
    warmed, start = line(), np.full(6, 0.9)
    first = solve_equilibrium(warmed, start).precisions
    assert np.array_equal(warmed.equilibrium().precisions, line().equilibrium().precisions)
    assert np.array_equal(solve_equilibrium(warmed, start).precisions, first)


@pytest.mark.parametrize("looks", [False, True])
def test_an_agent_who_looks_as_it_is_built_does_not_make_random_play_converge(looks):
    class Early(ng.Contributor):
        def __init__(self, model, person):
            super().__init__(model, person)
            self.first = self.precision if looks else None

    def only_half(model, person):
        return Logit(model, person, levels=[0.5])

    game = ng.Game([[1], [1]], cost=ng.PowerCost(1, 2))  # whose equilibrium is a half each
    assert ng.Simulation(game, contributor=[Early, only_half], rng=0).run(9).outcome == "max_rounds"


@pytest.mark.parametrize("looks", [False, True])
def test_a_ceiling_binds_whether_or_not_anyone_looks(looks):
    model = ng.Simulation(line(), rng=0)
    leaver = model.contributors[0]
    model.announce(max_kept=0.3)
    assert not looks or leaver.precision == 0.3
    leaver.remove()
    model.announce(max_kept=1.0)
    assert model.add_contributor([1, 0], like=leaver).precision == 0.3


def test_a_class_is_judged_as_it_stands_and_not_as_an_earlier_model_found_it():
    class Edited(ng.Contributor):
        pass

    ng.Simulation(line(), contributor=Edited)
    Edited.privacy_cost = lambda self, precision: 0.0
    with pytest.raises(ng.InputError, match="cannot be overridden"):
        ng.Simulation(line(), contributor=Edited)


def test_looking_between_rounds_changes_nothing():
    def look(model):
        model.game.social_optimum(), model.people, model.history
        for agent in model.contributors:
            agent.best_response(), agent.cost_at([0.0, 0.5])

    plain, watched = (
        ng.Simulation(line(), contributor={Logit: 0.5}, rng=1).run(5, on_round=each)
        for each in (None, look)
    )
    assert plain.history.equals(watched.history)
