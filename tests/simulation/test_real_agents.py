"""The agents in the model are the people who play, whatever a Mesa user does to them."""

import copy
import pickle
from functools import partial

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from noisegame._simulation import accountant_of, path_of
from noisegame.behaviours import Honest, Imitator, Logit, Reciprocator
from played_games import identical_people, line


def share_among(people, pay=0.0):
    """Return the equilibrium of so many people with the cost λ²: 2λ − pay = 1/(nλ)²."""
    return max(np.roots([2, -pay, 0, -1 / people**2]).real)


def test_stepping_the_agents_by_hand_finds_the_equilibrium():
    model = ng.Simulation(identical_people(), rng=0)
    for _ in range(30):
        model.agents.shuffle_do("step")
    assert model.precisions == pytest.approx(share_among(5))
    assert model.contributors.get("kept") == pytest.approx([share_among(5)] * 5)


def test_simultaneous_moves_are_chosen_in_step_and_made_in_advance():
    model = ng.Simulation(identical_people(), order="simultaneous")
    model.agents.do("step")
    assert (model.precisions == 1).all()
    model.agents.do("advance")
    assert model.precisions == pytest.approx(max(np.roots([2, 16, 32, -1]).real))


@pytest.mark.parametrize("order", ["fixed", "simultaneous"])
def test_a_subclass_has_its_step_and_advance_called_beside_its_choose(order):
    calls = []

    class Counting(ng.Contributor):
        def choose(self):
            return 0.5

        def step(self):
            calls.append("step")
            super().step()

        def advance(self):
            calls.append("advance")
            super().advance()

    run = ng.Simulation(identical_people(2), contributor=Counting, order=order).run(1)
    assert (calls, list(run.precisions)) == (["step", "step", "advance", "advance"], [0.5, 0.5])


def test_an_agent_of_another_kind_is_stepped_too():
    class Clock(mesa.Agent):
        ticks = 0

        def step(self):
            self.ticks += 1

    model = ng.Simulation(line(), agent_reporters={"kept": "kept"})
    clock = Clock(model)
    assert model.run(3).rounds == clock.ticks == 3


@pytest.mark.parametrize("rounds_before", [0, 2, 200])
def test_those_who_are_removed_stop_playing(rounds_before):
    model = ng.Simulation(identical_people(10), rng=0, record_people=True)
    if rounds_before:
        model.run(rounds_before)
    model.contributors.select(lambda agent: agent.person % 2).do("remove")
    run, share = model.run(), share_among(5)
    assert (run.outcome, list(run.people.index)) == ("converged", [0, 2, 4, 6, 8])
    expected = {"people": 5, "reports_received": 5, "estimation_cost": 1 / (5 * share)}
    expected |= {"social_cost": 1 / share + 5 * share**2, "distance": 0, "potential_gap": 0}
    assert run.history.iloc[-1][list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)
    assert model.game.equilibrium().kept == pytest.approx([share] * 5)
    assert run.estimate == pytest.approx(np.average(run.people["reported"], weights=run.precisions))
    assert len(run.people_history) == run.history["people"].sum()
    assert list(accountant_of(model).reports) == [run.rounds] * 5


@pytest.mark.parametrize("order", ["shuffled", "simultaneous"])
def test_people_may_leave_at_their_own_turn(order):
    class Quitter(ng.Contributor):
        def step(self):
            self.remove() if self.person < 3 and self.model.round == 1 else super().step()

    game = identical_people(8)
    run = ng.Simulation(game, contributor=Quitter, order=order, damping=0.4, rng=0).run()
    assert (run.outcome, list(run.history["people"][:3])) == ("converged", [8, 5, 5])
    assert run.precisions == pytest.approx([share_among(5)] * 5, rel=1e-3)


def test_a_newcomer_has_a_fresh_number_and_the_cost_and_behaviour_of_their_like():
    game = ng.Game([[1], [1]], cost=ng.PowerCost([1, 3], 2), pay=[0, 0.5])
    model = ng.Simulation(game, contributor=[ng.Contributor, Honest], network=nx.path_graph(2))
    first, second = model.contributors
    model.run()
    new = model.add_contributor([2], like=second, answer=7)
    assert (type(new), new.person, new.answer, new.privacy_cost(1)) == (Honest, 2, 7, 3)
    assert (list(new.features), list(new.neighbours), model.running) == ([2], [first], True)
    assert sorted(model.agents.get("unique_id")) == [1, 2, 3, 4]
    run = model.run()
    best = max(np.roots([2, 20, 50, -1]).real)  # 2λ = 1/(λ + 1 + 4)²
    assert run.precisions == pytest.approx([best, 1, 1])
    assert run.history["payments"].iloc[-1] == 1


def test_a_newcomer_in_a_leavers_place_has_those_of_their_neighbours_who_remain():
    model = ng.Simulation(line(), network=nx.cycle_graph(30))
    first, second, third, *_ = model.contributors
    second.remove()
    third.remove()
    assert list(model.add_contributor([1, 0], like=second).neighbours) == [first]


def test_the_predictions_that_matter_stay_those_of_the_start():
    game = line(criterion="prediction")
    model = ng.Simulation(game, rng=0)
    model.contributors.select(lambda agent: agent.features[1] > 0).do("remove")
    run, X = model.run(), game.features
    left = X[run.people.index]
    expected = np.trace(X.T @ X / 30 @ np.linalg.inv(left.T * run.precisions @ left))
    assert run.history["estimation_cost"].iloc[-1] == pytest.approx(expected)


@pytest.mark.parametrize("contributor", [ng.Contributor, Honest, Imitator, Logit, Reciprocator])
@pytest.mark.parametrize("left", [0, 1])
def test_too_few_for_an_estimate_is_an_outcome_and_newcomers_end_it(left, contributor):
    model = ng.Simulation(line(6), contributor=contributor, rng=0, record_people=True)
    like = next(iter(model.contributors))
    model.step()
    model.contributors.select(lambda agent: agent.person >= left).do("remove")
    run = model.run()
    assert (run.outcome, run.estimate, len(run.people)) == ("trivial", None, left)
    assert run.history["estimation_cost"].iloc[-1] == np.inf
    assert "trivial" in repr(run)
    with pytest.raises(ng.InputError, match="add_contributor"):
        _ = model.game
    for feature in (-1, 0, 1):
        model.add_contributor([1, feature], like=like)
    assert model.run(3).estimate.shape == (2,)


def test_all_agents_may_be_removed():
    model = ng.Simulation(line(), agent_reporters={"kept": "kept"})
    model.remove_all_agents()
    model.run_model()
    assert (model.outcome, len(model.agents), len(model.precisions)) == ("trivial", 0, 0)


def test_nobody_can_leave_an_estimator_that_has_a_weight_for_each():
    model = ng.Simulation(identical_people(2, estimator=ng.Estimator.fixed([[0.5, 0.5]])))
    with pytest.raises(ng.InputError, match="announce"):
        next(iter(model.contributors)).remove()
    model.announce(estimator="gls")
    next(iter(model.contributors)).remove()
    assert model.run().precisions == pytest.approx([share_among(1)])


@pytest.mark.parametrize("engine", ["agents", "arrays"])
def test_an_announcement_changes_the_game_from_the_next_round(engine):
    class Generous(ng.Analyst):
        def step(self):
            if self.model.round >= 2:  # to say it again changes nothing
                self.model.announce(pay=0.5)

    run = ng.Simulation(identical_people(), analyst=Generous, engine=engine, rng=0).run()
    assert (run.outcome, list(run.history["payments"][:3] > 0)) == ("converged", [0, 0, 1])
    assert run.precisions == pytest.approx([share_among(5, 0.5)] * 5, rel=1e-3)
    assert run.history["distance"].iloc[-1] < 1e-4


def test_values_that_are_announced_go_to_those_present():
    model = ng.Simulation(identical_people(3), rng=0)
    list(model.contributors)[1].remove()
    model.announce(min_kept=[0.9, 0], max_kept=[1, 0.05], inherent_variance=0.5)
    assert model.run().people["kept"].to_dict() == pytest.approx({0: 0.9, 2: 0.05})


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"pay": -1}, "at least 0"), ({"pai": 1}, 'mean "pay"'), ({"counts": 2}, "add_contributor")],
)
def test_a_bad_announcement_is_refused_and_changes_nothing(changes, message):
    model = ng.Simulation(game := line())
    with pytest.raises(ng.InputError, match=message):
        model.announce(**changes)
    assert model.game is game


@pytest.mark.parametrize("returns", [True, False])
def test_an_analyst_may_fit_in_another_way(returns):
    class Median(ng.Analyst):
        def fit(self, reports, precisions):
            if returns:
                return np.nanmedian(reports)
            self.estimate = [np.nanmedian(reports)]
            return None

    run = ng.Simulation(identical_people(), analyst=Median, beta=[3], rng=0).run()
    median = run.people["reported"].median()
    assert list(run.estimate) == [median]
    assert run.history["squared_error"].iloc[-1] == pytest.approx((median - 3) ** 2)
    assert run.history["expected_squared_error"].isna().all()


def test_the_history_has_the_costs_of_what_the_analyst_received():
    class Silent(ng.Contributor):
        def report(self):
            return ng.Report(0, 0) if self.person >= 2 else super().report()

    run = ng.Simulation(identical_people(), contributor=Silent, rng=0).run()
    last, share = run.history.iloc[-1], share_among(5)
    assert (run.outcome, last["opted_out"], last["reports_received"]) == ("settled", 3, 2)
    assert last["estimation_cost"] == pytest.approx(1 / (2 * share), rel=1e-3)
    assert last["privacy_cost"] == pytest.approx(2 * share**2, rel=1e-3)


@pytest.mark.parametrize("name", ["game", "answers", "precisions", "order", "damping", "engine"])
def test_an_assignment_to_the_model_that_play_would_ignore_is_refused(name):
    with pytest.raises(ng.InputError, match=f"model.{name} cannot be assigned"):
        setattr(ng.Simulation(line()), name, None)


@pytest.mark.parametrize("name", ["kept", "precision", "privacy_cost", "answer", "step"])
def test_an_assignment_to_agents_that_play_would_ignore_is_refused(name):
    with pytest.raises(ng.InputError, match=f"contributor's {name}"):
        ng.Simulation(line()).contributors.set(name, 1.0)


def test_other_assignments_are_honoured():
    model = ng.Simulation(identical_people(3), contributor=Reciprocator, order="fixed")
    first, second, third = model.contributors
    first.choose = lambda: 0.4
    second.neighbours, third.ratio = [first], 0.5
    assert list(model.run().precisions) == [0.4, 0.4, 0.2]
    with pytest.raises(ng.InputError, match="ratio"):
        model.contributors.set("ratio", -1)


@pytest.mark.parametrize("name", ["agents", "contributors"])
def test_editing_a_set_of_agents_in_place_is_refused(name):
    model = ng.Simulation(line())
    getattr(model, name).select(at_most=5, inplace=True)
    with pytest.raises(ng.InputError, match=r"agent.remove\(\)"):
        model.step()


def test_contributors_cannot_be_created_beside_the_game():
    model = ng.Simulation(line())
    with pytest.raises(ng.InputError, match="add_contributor"):
        ng.Contributor.create_agents(model, 2, [30, 31])
    assert (model.run().outcome, len(model.agents)) == ("converged", 31)


@pytest.mark.parametrize(
    ("kind", "method", "where"),
    [
        (ng.Contributor, "choose", "for person 0 in round 1"),
        (ng.Contributor, "report", "for person 0 in round 1"),
        (ng.Analyst, "fit", "in round 1"),
        (ng.Analyst, "step", "after round 1"),
    ],
)
def test_code_that_raises_is_named(kind, method, where):
    faulty = {kind.__name__.lower(): type("Faulty", (kind,), {method: lambda *_: 1 / 0})}
    with pytest.raises(ng.InputError, match=f"Faulty.* ZeroDivisionError {where}") as raised:
        ng.Simulation(line(), order="fixed", **faulty).run()
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_reporters_are_collected_for_the_contributors_and_the_model():
    model = ng.Simulation(
        line(),
        agent_reporters={"kept": "kept", "x": lambda agent: agent.features[1]},
        model_reporters={"most": lambda model: model.precisions.max(), "state": "outcome"},
    )
    run = model.run()
    records = model.datacollector.get_agent_vars_dataframe()["kept"].groupby("Step")
    assert records.size().to_dict() == dict.fromkeys(run.history["round"], 30)
    assert list(records.mean()) == pytest.approx(list(run.history["mean_kept"]))
    assert list(records.max()) == list(run.history["most"])
    assert run.history["state"].iloc[-1] == "converged"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent_reporters": {"kept": "keptt"}}, "keptt"),
        ({"model_reporters": {"round": "round"}}, "already"),
        ({"agent_reporters": {"kept": "kept"}, "engine": "arrays"}, "no agents"),
        ({"contributor": {Honest: 0.7, Logit: 0.4}}, "add up to 1.1"),
        ({"contributor": {Honest: -0.1}}, "at least 0"),
        ({"contributor": [Honest] * 3}, "3 behaviours.* 30 people"),
        ({"contributor": {type("Own", (Logit,), {}): 0.5}, "engine": "arrays"}, "cannot play Own"),
        ({"contributor": partial(Logit, heat=1)}, "heat"),
        ({"contributor": lambda model, person: None}, "subclass of Contributor"),
        ({"analyst": Honest}, "subclass of Analyst"),
        ({"network": nx.path_graph(29)}, "29 nodes.* 30 people"),
        ({"network": [(0, 1)]}, "networkx"),
        ({"rng": 1, "seed": 2}, "only one"),
    ],
)
def test_bad_parts_are_refused_with_the_cause(options, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Simulation(line(), **options).step()


@pytest.mark.parametrize("nodes", [[2, 0, 1], [3, 1, 2], "bac"])
def test_numbered_nodes_go_by_size_and_named_ones_as_they_come(nodes):
    model = ng.Simulation(identical_people(3), network=nx.path_graph(nodes))
    middle = 1 if nodes == "bac" else 0
    assert len(list(model.contributors)[middle].neighbours) == 2
    list(model.contributors)[middle].remove()
    assert [len(agent.neighbours) for agent in model.contributors] == [0, 0]


def mixed(**seed):
    shares = {Logit: 0.3, Imitator: 0.3}
    return ng.Simulation(line(), contributor=shares, network=nx.cycle_graph(30), **seed)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_goes_on_like_the_original_unless_it_is_seeded_afresh(clone):
    model = mixed(rng=0)
    list(model.contributors)[3].remove()
    model.run(2)
    twin, branch = clone(model), clone(model)
    branch.reset_rng(1)
    expected = model.run(2).history
    pd.testing.assert_frame_equal(twin.run(2).history, expected)
    assert (branch.run(2).history["mean_kept"] == expected["mean_kept"]).sum() == 2


def test_seed_is_another_name_for_rng():
    assert mixed(seed=3).run(2).history.equals(mixed(rng=3).run(2).history)
    with pytest.raises(TypeError, match="sead"):
        mixed(sead=3)


def test_the_start_is_offered_as_round_0():
    model = ng.Simulation(identical_people(), rng=0)
    model.run(2)
    start = path_of(model).iloc[0]
    expected = {"round": 0, "mean_kept": 1, "potential": 5.2, "distance": 1 - share_among(5)}
    assert start[list(expected)].to_dict() == pytest.approx(expected)
    assert list(path_of(model)["round"]) == [0, 1, 2]
