"""One seed gives the same numbers on agents and on arrays, whatever the built-in behaviours."""

import copy
import pickle
from functools import partial

import mesa
import networkx as nx
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import noisegame as ng
from noisegame._simulation import build_network, crowd
from noisegame.behaviours import BEHAVIOURS, Imitator, Learner, Logit, Reciprocator
from played_games import line, random_case

EVERYONE = dict.fromkeys(BEHAVIOURS.values(), 1 / len(BEHAVIOURS))
NETWORKS = {
    "complete": None,
    "small_world": build_network("small_world", 30, 4, seed=1),
    "with_loners": build_network("random", 30, 1, seed=1),
    "directed": nx.gnp_random_graph(30, 0.1, seed=1, directed=True),
    "with_loops": nx.Graph([(person, person * 7 % 30) for person in range(30)]),
}


def both(game, **options):
    options = {"rng": 3, "start": "random", "record_people": True} | options
    return [ng.Simulation(game, engine=engine, **options) for engine in ("agents", "arrays")]


def assert_alike(models, rounds=6):
    one, other = (model.run(rounds=rounds) for model in models)
    assert one.outcome == other.outcome
    for table in ("history", "people", "people_history"):
        assert_frame_equal(getattr(one, table), getattr(other, table), check_exact=True)


@pytest.mark.parametrize("name", [*BEHAVIOURS, "mixture"])
def test_each_behaviour_under_each_order_damping_network_and_prior(name):
    for order in ("shuffled", "fixed", "simultaneous"):
        for damping, prior in ((None, 0), (0.4, 3)):
            for network in NETWORKS.values():
                options = {"order": order, "damping": damping, "network": network}
                contributor = BEHAVIOURS.get(name, EVERYONE)
                models = both(line(prior_precision=prior), contributor=contributor, **options)
                assert_alike(models, 3)
                assert len(models[1].agents) == 1


@pytest.mark.parametrize("seed", range(30))
def test_any_game_from_any_start(seed):
    case = random_case(seed)
    start = case.floor if seed % 2 else "honest"  # often with no estimate
    order = "shuffled" if seed % 3 else "simultaneous"
    assert_alike(both(case.game, contributor=EVERYONE, start=start, order=order, rng=seed))


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        ({"cost": ng.CustomCost(lambda z: z**3, lambda z: 3 * z**2)}, {}),
        ({"min_kept": np.tile([0, 0.3], 15), "max_kept": 0.8}, {"refusable_min_kept": 0.1}),
        ({"pay": 0.1, "accuracy_value": np.linspace(1, 3, 30), "inherent_variance": 2}, {}),
    ],
)
def test_other_rules(rules, options):
    assert_alike(both(line().replace(**rules), contributor=EVERYONE, **options))


def test_each_person_with_parameters_of_their_own():
    people = []
    for size in np.linspace(0.2, 1.2, 6):
        people += [partial(Logit, temperature=size, levels=[1, 0, size / 2]), Logit]
        people += [partial(Imitator, temperature=size), partial(Learner, step=size)]
        people += [partial(Reciprocator, ratio=size)]
    people[1], people[6] = BEHAVIOURS["honest"], ng.Contributor
    assert_alike(both(line(), contributor=people), rounds=80)


def test_a_decay_to_nothing_and_the_loss_of_the_estimate():
    models = both(line(), contributor=partial(Reciprocator, ratio=1e-9))
    assert_alike(models, rounds=20)
    assert models[1].outcome == "trivial"


def test_changes_between_rounds():
    models = both(line(), contributor=EVERYONE, network=NETWORKS["small_world"])
    graphs = [model.network for model in models]
    for change in (
        lambda model, _: model.announce(pay=0.3, max_kept=0.7),
        lambda _, graph: graph.remove_edges_from(list(graph.edges)[::2]),
        lambda model, _: model.new_wave(0.1),
        lambda model, _: model.reset_rng(5),
        lambda model, _: model.contributors.select(at_most=4).do("remove"),
    ):
        assert_alike(models, 2)
        for model, graph in zip(models, graphs, strict=True):
            change(model, graph)
    assert_alike(models)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_plays_on_alike(copied):
    _, model = both(line(), contributor=EVERYONE, network=NETWORKS["small_world"])
    model.run(rounds=2)
    assert_alike([copied(model), model])


def test_to_ask_for_the_contributors_builds_them_and_they_play_on():
    models = both(line(), contributor=Reciprocator)
    assert_alike(models, 2)
    for model in models:
        model.contributors.set("ratio", 0)
    assert_alike(models, 1)
    assert not models[1].precisions.any()


def test_auto_takes_agents_for_any_code_of_the_users():
    class Stubborn(Logit):
        pass

    class Watchful(ng.Analyst):
        pass

    def agents(**options):
        return len(ng.Simulation(line(), engine="auto", **options)._built) - 1

    assert agents(contributor=EVERYONE) == 0
    assert agents(contributor={Stubborn: 0.1}) == agents(analyst=Watchful) == 30
    assert agents(agent_reporters={"kept": "kept"}) == 30
    assert agents(model_reporters={"n": lambda model: len(model.agents)}) == 30


@pytest.mark.parametrize(
    "people",
    [
        lambda model: model.agents.select(agent_type=Reciprocator),
        lambda model: model.agents_by_type[Reciprocator],
        lambda model: Reciprocator in model.agent_types and model._built,
    ],
)
def test_under_auto_mesas_sets_have_everyone_once_asked_for(people):
    model = ng.Simulation(line(), contributor=Reciprocator, engine="auto", rng=0)
    assert model.run(rounds=2).precisions.all()
    assert len(model._built) == 1
    people(model).set("ratio", 0)
    assert not model.run(rounds=1).precisions.any()


def test_a_short_run_compiles_no_round_and_a_long_one_gives_the_same(monkeypatch):
    asked, turns_of = [], crowd.turns_of
    monkeypatch.setattr(crowd, "turns_of", lambda rules: asked.append(rules) or turns_of(rules))
    mixed = ng.Scenario.load("mixed").with_settings({"sweep": None})
    short = ng.run(mixed.with_settings({"dynamics.rounds": 5})).history
    assert not asked
    long = ng.run(mixed.with_settings({"dynamics.rounds": 501})).history
    assert asked
    assert_frame_equal(short, long.iloc[: len(short)], check_exact=True)


def test_every_mixture_is_played_by_one_compiled_loop(monkeypatch):
    loops, turns_of = set(), crowd.turns_of
    monkeypatch.setattr(crowd, "turns_of", lambda rules: loops.add(rules) or turns_of(rules))
    for mixture in (Imitator, {Logit: 0.5}, {Learner: 0.5, Reciprocator: 0.5}):
        ng.Simulation(line(), contributor=mixture, engine="arrays", rng=0).step()
    assert len(loops) == 1


def test_agents_built_late_have_the_same_ids():
    for model in both(line()):
        assert model.analyst.unique_id == 31
        assert model.contributors.get("unique_id") == list(range(1, 31))
        assert mesa.Agent(model).unique_id == 32


def test_to_remove_all_agents_leaves_nobody():
    for model in both(line()):
        model.remove_all_agents()
        assert not len(model.precisions)


def test_reporters_by_class_find_their_agents():
    for model in both(line(), contributor={Logit: 0.2}):
        model.datacollector = mesa.DataCollector(agenttype_reporters={Logit: {"kept": "kept"}})
        model.run(rounds=2)
        assert len(model.datacollector.get_agenttype_vars_dataframe(Logit)) == 2 * 6


def test_a_scenarios_model_has_its_agents():
    for model in (ng.ScenarioModel("mixed"), ng.Scenario.load("mixed").simulation()):
        assert len(model.agents) == 101


def test_arrays_refuse_a_bad_parameter_and_a_link_to_nobody():
    with pytest.raises(ng.InputError, match="temperature"):
        ng.Simulation(line(), contributor=partial(Logit, temperature=0), engine="arrays")
    _, model = both(line(), contributor=Imitator, network=nx.path_graph(30))
    model.network.add_edge(0, 99)
    with pytest.raises(ng.InputError, match="link to 99"):
        model.step()
