"""The contract over the table of behaviours, and each one's own law."""

from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import noisegame as ng
from noisegame import behaviours
from noisegame.behaviours import BEHAVIOURS, Honest, Imitator, Learner, Logit, Reciprocator
from played_games import identical_people, line, random_case

every_behaviour = pytest.mark.parametrize("name", BEHAVIOURS)


def test_the_table_holds_every_public_behaviour():
    public = {getattr(behaviours, name) for name in behaviours.__all__}
    assert set(BEHAVIOURS.values()) == public | {ng.Contributor}
    assert len({kind.description for kind in BEHAVIOURS.values()}) == len(BEHAVIOURS)


@every_behaviour
@pytest.mark.parametrize("order", ["shuffled", "simultaneous"])
@pytest.mark.parametrize("network", [None, nx.path_graph(8), nx.empty_graph(8)])
def test_the_contract(name, order, network):
    floor, ceiling = np.tile([0, 0.3], 4), np.repeat([0.5, 0.9], 4)
    game = line(8, min_kept=floor, max_kept=ceiling, inherent_variance=2, pay=0.05)

    def play():
        options = {"order": order, "network": network, "refusable_min_kept": 0.1, "start": "random"}
        model = ng.Simulation(
            game, contributor=BEHAVIOURS[name], rng=4, record_people=True, **options
        )
        before = model.precisions
        model.contributors.do("choose")
        assert (model.precisions == before).all(), "choosing must not move anyone"
        return model.run(5)

    run = play()
    assert run.people_history.equals(play().people_history), "one seed, one result"
    kept = run.people_history["kept"].to_numpy().reshape(-1, 8)
    assert ((kept >= floor) & (kept <= ceiling) & ((kept == 0) | (kept >= 0.1))).all()
    assert set(run.people["behaviour"]) == {name}


@every_behaviour
def test_every_behaviour_plays_any_game_from_any_start(name):
    for seed in range(12):
        case = random_case(seed)
        start = case.floor if seed % 2 else "honest"  # often with no estimate
        model = ng.Simulation(case.game, contributor=BEHAVIOURS[name], start=start, rng=seed)
        run = model.run(3)
        expected = case.estimation_cost(run.precisions)
        assert run.history["estimation_cost"].iloc[-1] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_cost_at_is_the_whole_cost(seed):
    case, rng = random_case(seed), np.random.default_rng(seed)
    pay, value = rng.lognormal(size=(2, len(case.floor)))
    game = case.game.replace(pay=pay, accuracy_value=value)
    model = ng.Simulation(game, start="random", rng=seed)
    for agent in model.contributors:
        i, tried = agent.person, case.cap * np.array([0, 1e-3, 0.4, 1])
        errors = [case.cost_to(i, model.precisions, z) - case.privacy(i, z) for z in tried]
        expected = case.privacy(i, tried) - pay[i] * tried / case.cap + value[i] * np.array(errors)
        assert agent.cost_at(tried) == pytest.approx(expected, rel=1e-7)
        assert agent.cost_at(tried[2]) == pytest.approx(expected[2], rel=1e-7)
        agent.step()


@pytest.mark.parametrize("precisions", [-0.1, 1.5, np.nan, [0.5, 2], "much"])
def test_cost_at_refuses_what_is_no_precision(precisions):
    with pytest.raises(ng.InputError, match="precisions"):
        next(iter(ng.Simulation(line()).contributors)).cost_at(precisions)


def test_shares_are_dealt_in_whole_people_and_first_to_those_who_have_a_choice():
    game = identical_people(10, min_kept=[1] * 3 + [0] * 7)
    people = ng.Simulation(game, contributor={Logit: 0.3, Learner: 0.25}, rng=0).people
    counts = people["behaviour"].value_counts().to_dict()
    assert counts == {"honest": 3, "logit": 3, "learner": 3, "best_response": 1}


def test_logit_meets_its_long_run_law():
    scales, levels, temperature = np.array([1, 2]), [0.2, 0.5, 1], 2
    game = identical_people(2, scale=scales)
    model = ng.Simulation(game, contributor=partial(Logit, temperature=2, levels=levels), rng=0)
    states = list(product(levels, repeat=2))
    counts = dict.fromkeys(states, 0)
    for _ in range(5000):
        for _ in range(3):  # so that the draws are all but independent
            model.contributors.do("step")
        counts[tuple(model.precisions)] += 1
    nash = 4.5 ** (-1 / 3) / scales  # 2cλ = 1/(Σλ)², where Σλ = 1.5cλ
    heat = temperature * np.mean(scales * nash**2)
    odds = np.exp([-(1 / sum(each) + scales @ np.square(each)) / heat for each in states])
    assert stats.chisquare(list(counts.values()), 5000 * odds / odds.sum()).pvalue > 0.01


def test_cold_logit_finds_the_equilibrium_of_a_crowd_on_the_default_levels():
    game = identical_people(300)
    run = ng.Simulation(game, contributor=partial(Logit, temperature=1e-3), rng=0).run(12)
    assert run.outcome == "max_rounds"
    assert run.precisions.mean() == pytest.approx((2 * 300**2) ** (-1 / 3), rel=0.03)


def test_learners_come_near_the_equilibrium():
    game = line()
    run = ng.Simulation(game, contributor=Learner, rng=0).run(500)
    assert run.people["kept"].mean() == pytest.approx(game.equilibrium().kept.mean(), rel=0.01)


@pytest.mark.parametrize("network", [None, nx.complete_graph(3)])
def test_an_imitator_copies_by_the_fermi_rule(network):
    shares, options = np.array([0.6, 0.3, 0.8]), {"network": network, "rng": 0}
    kind = partial(Imitator, temperature=2)
    agent, *_ = ng.Simulation(identical_people(3), contributor=kind, start=shares, **options).agents
    choices = [agent.choose() for _ in range(4000)]
    copies = 0.5 / (1 + np.exp((shares[1:] ** 2 - 0.36) / (2 * 18 ** (-2 / 3))))
    expected = 4000 * np.array([1 - copies.sum(), *copies])
    assert stats.chisquare([choices.count(share) for share in shares], expected).pvalue > 0.01


@pytest.mark.parametrize(("network", "expected"), [(None, 0.25), (nx.path_graph(3), 0.1)])
def test_a_reciprocator_follows_the_neighbours_mean(network, expected):
    kind, start = partial(Reciprocator, ratio=0.5), [1, 0.2, 0.8]
    model = ng.Simulation(identical_people(3), contributor=kind, start=start, network=network)
    assert next(iter(model.contributors)).choose() == pytest.approx(expected)


@pytest.mark.parametrize("kind", [Imitator, Reciprocator])
def test_play_with_no_potential_gets_no_certificate(kind):
    game = identical_people()
    model = ng.Simulation(game, contributor=kind, start=game.equilibrium().precisions, rng=0)
    assert model.run(5).outcome != "converged"


def test_honest_people_stay_at_the_ceiling():
    run = ng.Simulation(line(max_kept=0.7), contributor=Honest, start="random").run()
    assert (run.outcome, set(run.people["kept"])) == ("settled", {0.7})


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (Logit, "temperature", 0),
        (Logit, "levels", [0.5, 2]),
        (Logit, "levels", []),
        (Imitator, "temperature", np.nan),
        (Reciprocator, "ratio", -1),
        (Learner, "step", "big"),
    ],
)
def test_a_bad_parameter_is_refused(kind, name, value):
    with pytest.raises(ng.InputError, match=name):
        ng.Simulation(line(), contributor=partial(kind, **{name: value}))


@pytest.mark.parametrize(
    ("kind", "name", "argument", "value"),
    [
        (Logit, "temperature", "temperature", 0.01),
        (Logit, "levels", "levels", [0.2, 0.7]),
        (Imitator, "temperature", "temperature", 0.01),
        (Reciprocator, "ratio", "ratio", 0.5),
        (Learner, "step_size", "step", 2.0),
    ],
)
def test_a_subclass_may_set_just_a_parameter(kind, name, argument, value):
    def played(contributor):
        options = {"start": "random", "engine": "auto", "rng": 0}
        model = ng.Simulation(line(), contributor=contributor, **options)
        return model.run(rounds=3).precisions.tolist()

    def early(self, model, person):
        setattr(self, name, value)
        kind.__init__(self, model, person)

    expected = played(partial(type("Plain", (kind,), {}), **{argument: value}))
    assert expected != played(type("Plain", (kind,), {}))
    for body in ({name: value}, {name: property(lambda self: value)}, {"__init__": early}):
        assert played(type("Own", (kind,), body)) == expected
    overruled = type("Own", (kind,), {name: np.multiply(value, 0.5).tolist()})
    assert played(partial(overruled, **{argument: value})) == expected


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [(Imitator, {"temperature": -1}, "temperature"), (Learner, {"step": 0.5}, "step_size")],
)
def test_a_subclasss_bad_parameter_is_refused(kind, body, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Simulation(line(), contributor=type("Own", (kind,), body))
