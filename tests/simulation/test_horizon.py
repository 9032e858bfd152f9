"""Play goes on past a rest when it is asked to, or when a user's class may move again."""

import mesa
import numpy as np
import pytest

import noisegame as ng
from noisegame.behaviours import Honest
from played_games import identical_people

pytestmark = pytest.mark.filterwarnings("ignore:Simulated play did not always converge")
KEYS = {"dynamics.order": "fixed", "dynamics.max_rounds": 40}


def five(**keys):
    """Five people estimate a mean with σ² = 1, and each bears the cost λ²."""
    return ng.Scenario.load("cycle", settings=KEYS | {"study.replicates": 2} | keys)


def share(pay=0.0):
    """Return their equilibrium, where 2λ − pay = 1/(5λ)²."""
    return max(np.roots([2, -pay, 0, -1 / 25]).real)


class Budgeted(ng.Contributor):
    def choose(self):
        return self.best_response() if self.model.round < 30 else 0.01


class Reformer(ng.Analyst):
    def step(self):
        if self.model.round == 20:
            self.model.announce(pay=1)


def in_run(scenario, **classes):
    last = ng.run(scenario, **classes).history.iloc[-1]
    return last["round"], last["mean_kept"]


def in_study(scenario, **classes):
    row = ng.study(scenario, workers=1, **classes).results.iloc[0]
    return row["rounds"], row["mean_kept"]


def in_batch_run(scenario, **classes):
    parameters = {name: [each] for name, each in {"source": scenario, **classes}.items()}
    (row,) = mesa.batch_run(ng.ScenarioModel, parameters, display_progress=False)
    return row["round"], row["mean_kept"]


everywhere = pytest.mark.parametrize("play", [in_run, in_study, in_batch_run])


def test_a_simulation_plays_exactly_the_rounds_asked_for():
    model = ng.Simulation(identical_people(), contributor=Budgeted, rng=0)
    assert (model.run().outcome, model.round < 30) == ("converged", True)
    before, run = model.round, model.run(rounds=40)
    assert (run.rounds, len(run.history), run.outcome) == (before + 40, before + 40, "settled")
    assert run.history["estimation_cost"].iloc[-1] == pytest.approx(1 / (5 * 0.01))
    with pytest.raises(ng.InputError, match="not both"):
        model.run(5, rounds=5)


@everywhere
def test_a_users_own_classes_play_all_their_rounds(play):
    assert play(five(), contributor=Budgeted) == pytest.approx((40, 0.01))
    assert play(five(), analyst=Reformer) == pytest.approx((40, share(pay=1)), rel=1e-4)


@everywhere
def test_a_method_assigned_to_a_built_in_agent_is_a_users_own(play):
    def budgeted(model, person):
        agent = ng.Contributor(model, person)
        agent.choose = lambda: Budgeted.choose(agent)
        return agent

    assert play(five(), contributor=budgeted) == pytest.approx((40, 0.01))


@everywhere
def test_built_in_classes_and_those_that_say_so_stop_at_rest(play):
    class Plain(ng.Contributor):
        stops_at_rest = True

    rounds, kept = play(five(), contributor=Plain)
    assert (rounds < 20, kept) == (True, pytest.approx(share(), rel=1e-3))
    assert play(five(), contributor=Honest) == (1, 1)


@everywhere
def test_a_scenario_plays_exactly_its_rounds(play):
    assert play(five(**{"dynamics.rounds": 50})) == pytest.approx((50, share()))
    # The first to answer four honest people keeps λ with 2λ = 1/(4 + λ)², as do all at once.
    at_once = five(**{"dynamics.rounds": 1, "dynamics.order": "simultaneous"})
    assert play(at_once) == pytest.approx((1, max(np.roots([2, 16, 32, -1]).real)))


@everywhere
def test_a_users_code_can_stop_play(play):
    class Impatient(ng.Analyst):
        def step(self):
            if self.model.round == 25:
                self.model.running = False
                self.model.announce(pay=1)

    assert play(five(), analyst=Impatient)[0] == 25


def test_a_study_compares_with_the_equilibrium_of_the_game_that_was_announced():
    study = ng.study(five(), analyst=Reformer, workers=1)
    row, cost = study.results.iloc[0], 1 / (5 * share(pay=1))
    assert row["equilibrium_estimation_cost"] == pytest.approx(cost)
    assert row["equilibrium_total_squared_error"] == pytest.approx(cost)
    assert row["equilibrium_se"] == pytest.approx(cost**0.5)
    curve = study.convergence.set_index("round")["equilibrium_kept"]
    assert list(curve[[0, 20, 21, 40]]) == pytest.approx([share()] * 2 + [share(pay=1)] * 2)


def test_the_iterations_of_a_batch_run_differ_on_the_same_people():
    parameters = {"data.people": 10, "model_reporters": [{"x": lambda m: m.game.features.sum()}]}
    for seeded, distinct in (({}, 3), ({"seed": 1}, 1)):
        rows = mesa.batch_run(
            ng.ScenarioModel, parameters | seeded, iterations=3, display_progress=False
        )
        assert len({row["estimate_0"] for row in rows}) == distinct
        assert len({row["x"] for row in rows}) == 1
