"""What a Mesa user does out of habit is honoured or refused, and never ignored."""

from functools import partial

import mesa
import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar

import noisegame as ng
from noisegame.behaviours import Honest, Imitator, Logit, Reciprocator
from noisegame.market import Market, MarketSimulation
from played_games import identical_people, line


class Cautious(ng.Contributor):
    def choose(self):
        return (self.precision + self.best_response()) / 2


class Own(ng.Simulation):
    pass


@pytest.mark.parametrize("name", ["pay", "cost", "min_kept", "max_kept", "accuracy_value"])
@pytest.mark.parametrize(("kind", "person"), [(ng.Simulation, ng.Contributor), (Own, Cautious)])
def test_a_rule_of_the_game_cannot_be_set_as_an_attribute(name, kind, person):
    model = kind(identical_people(), contributor=person)
    for assign in (
        model.contributors.set,
        partial(setattr, model),
        partial(setattr, model.analyst),
    ):
        with pytest.raises(ng.InputError, match=rf"announce\({name}="):
            assign(name, 0.5)


def test_nor_can_a_class_that_would_never_read_it_have_one():
    class Declared(ng.Contributor):
        pay = 1

    class Assigned(ng.Contributor):
        def __init__(self, model, person):
            super().__init__(model, person)
            self.pay = 1

    for kind in (Declared, Assigned):
        with pytest.raises(ng.InputError, match=r"Game\(pay="):
            ng.Simulation(identical_people(), contributor=kind)


def test_a_users_classes_may_use_such_names_for_their_own_ends():
    class Capped(ng.Contributor):
        def __init__(self, model, person):
            super().__init__(model, person)
            self.max_kept = 0.1

        def choose(self):
            return self.max_kept

    class Paid(ng.Simulation):
        def __init__(self, pay):
            super().__init__(identical_people().replace(pay=pay), contributor=Capped)
            self.pay = pay

    model = Paid(1)
    model.contributors.set("max_kept", 0.2)
    assert model.run().precisions == pytest.approx(0.2)


@pytest.mark.parametrize("name", ["beta", "seed", "max_rounds", "contributor", "model_reporters"])
def test_what_was_fixed_when_the_model_was_built_cannot_be_assigned(name):
    with pytest.raises(ng.InputError, match=f"model.{name} cannot be assigned"):
        setattr(ng.Simulation(identical_people()), name, 1)


def test_the_round_is_counted_and_judged_by_the_model_alone():
    market = MarketSimulation(Market([1, 2], max_valuation=2, epsilon=1, prices=2))
    for model in (ng.Simulation(identical_people()), market):
        model.step()
        with pytest.raises(ng.InputError, match=r"model\.round cannot be assigned"):
            model.round += 1
        with pytest.raises(ng.InputError, match=r"outcome cannot be assigned.*running = False"):
            model.outcome = "settled"
        assert model.round == 1


def test_the_truth_cannot_be_edited_in_place():
    with pytest.raises(ValueError, match="read-only"):
        ng.Simulation(identical_people(), beta=[1.0]).beta[0] = 2


def test_a_second_analyst_is_refused_until_they_take_the_firsts_place():
    class Fixed(ng.Analyst):
        def fit(self, reports, precisions):
            return [7.0]

    model = ng.Simulation(identical_people(), rng=0)
    first, second = model.analyst, Fixed(model)
    with pytest.raises(ng.InputError, match="second analyst"):
        model.step()
    model.analyst = second
    assert (model.run().estimate, first in model.agents) == ([7], False)


def test_a_step_that_plays_no_round_is_refused():
    class ByHand(ng.Simulation):
        def step(self):
            self.agents.shuffle_do("step")
            self.datacollector.collect(self)

    with pytest.raises(ng.InputError, match=r"super\(\).step\(\)"):
        ByHand(identical_people()).run()


def test_a_collector_of_ones_own_adds_to_the_history_and_a_round_keeps_one_row():
    class Counting(ng.ScenarioModel):
        def __init__(self, rng=None):
            super().__init__("cycle", rng, **{"dynamics.rounds": 3})
            self.count = 0
            self.datacollector = self.mine = mesa.DataCollector(
                {"count": "count"}, {"share": "kept"}, tables={"notes": ["text"]}
            )

        def step(self):
            super().step()
            self.count += 10
            self.datacollector.add_table_row("notes", {"text": "played"})
            self.datacollector.collect(self)

    model = Counting()
    history = model.run().history
    assert history[["round", "count"]].to_numpy().tolist() == [[1, 10], [2, 20], [3, 30]]
    assert history["squared_error"].notna().all()
    shares = model.mine.get_agent_vars_dataframe()["share"].groupby("Step").mean()
    assert list(shares) == pytest.approx(list(history["mean_kept"]))
    assert len(model.mine.get_table_dataframe("notes")) == 3
    rows = mesa.batch_run(Counting, {}, display_progress=False)
    assert [(row["round"], row["count"]) for row in rows] == [(3, 30)] * 5
    with pytest.raises(ng.InputError, match="before play"):
        model.datacollector = mesa.DataCollector()


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_reporter_that_raises_leaves_the_history_whole(error):
    def fragile(model):
        if failing:
            raise error
        return 10 * model.round

    model = ng.Simulation(identical_people(), model_reporters={"tens": fragile})
    collect = partial(model.datacollector.collect, model)
    # Before play, when asked again after a round, and in a round.
    for rounds, attempt in enumerate([collect, collect, model.step]):
        failing = True
        with pytest.raises((error, RuntimeError)):  # Mesa wraps a reporter's first error
            attempt()
        assert list(model.history["tens"]) == [10, 20][:rounds]
        failing = False
        if attempt is collect:
            model.step()
    assert len(getattr(model.datacollector, "_collection_steps", model.history)) == 2


@pytest.mark.parametrize(
    "search",
    [
        lambda cost, now: minimize_scalar(cost, bounds=(0, 1), method="bounded").x,
        lambda cost, now: minimize(lambda x: cost(x[0]), [0.5], bounds=[(1e-6, 1)]).x[0],
    ],
)
@pytest.mark.parametrize("scale", [0.002, 1])
def test_a_numerical_search_comes_to_rest(search, scale):
    class Searching(ng.Contributor):
        def choose(self):
            return search(self.cost_at, self.precision)

    features = np.column_stack([np.ones(12), np.linspace(-2, 2, 12)])
    game = ng.Game(features, cost=ng.PowerCost(scale=scale * np.arange(1, 13), exponent=2))
    run = ng.Simulation(game, contributor=Searching, rng=0).run(60)
    assert run.outcome in ("converged", "settled")
    assert run.precisions == pytest.approx(game.equilibrium().precisions, abs=2e-3)


def test_a_slow_drift_is_no_rest():
    class Drifting(ng.Contributor):
        def choose(self):
            return self.precision - 1e-7

    assert ng.Simulation(line(), contributor=Drifting).run(30).outcome == "max_rounds"


def test_people_who_decay_come_to_give_nothing():
    model = ng.Simulation(line(), contributor=partial(Reciprocator, ratio=0.01), rng=0)
    run = model.run(400)
    assert (run.outcome, run.estimate) == ("trivial", None)


def test_a_study_of_such_people_reports_that_no_estimate_is_left():
    keys = {"behaviours.reciprocator": {"share": 1, "ratio": 0.1}, "dynamics.max_rounds": 150}
    scenario = ng.Scenario.load("cycle", settings=keys | {"study.replicates": 3})
    with pytest.warns(ng.NoisegameWarning):
        study = ng.study(scenario, workers=1)
    assert study.results["failed"].tolist() == [3]
    assert "estimate" in repr(study)


@pytest.mark.parametrize("rules", [{"pay": 1.5}, {"min_kept": 0.6}, {"max_kept": 0.1}])
@pytest.mark.parametrize("announced", [False, True])
def test_a_policy_leaves_people_as_rational_as_they_were(rules, announced):
    game, levels = identical_people(), np.array([0.05, 0.1, 0.6, 0.8])
    people = partial(Logit, temperature=2, levels=levels)
    model = ng.Simulation(game if announced else game.replace(**rules), contributor=people, rng=0)
    model.announce(**rules)
    # Without a policy each keeps 50^(−1/3), at the cost of its square.
    heat, agent = 2 * 50 ** (-2 / 3), next(iter(model.contributors))
    allowed = np.unique(levels.clip(rules.get("min_kept", 0), rules.get("max_kept", 1)))
    odds = np.exp(-agent.cost_at(allowed) / heat)
    drawn = np.array([agent.choose() for _ in range(3000)])
    assert (drawn[:, None] == allowed).mean(axis=0) == pytest.approx(odds / odds.sum(), abs=0.03)


def test_a_run_has_figures():
    plain = ng.Simulation(line(), rng=0).run()
    mixed = ng.Simulation(line(), contributor={Honest: 0.5, Imitator: 0.2}, rng=0).run(5)
    assert list(plain.figures()) == ["play", "error", "people"]
    figures = mixed.figures()
    assert list(figures["play"].axes[0].lines[0].get_ydata()) == list(mixed.history["mean_kept"])
    assert "behaviours" in figures
