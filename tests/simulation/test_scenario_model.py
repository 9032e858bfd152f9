"""A scenario as a Mesa model with flat keywords."""

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from noisegame._scenario import resolve
from noisegame.behaviours import Honest

SMALL = {"data.people": 20}


def test_it_plays_as_the_scenarios_own_simulation():
    scenario = ng.Scenario.load("mixed", settings=SMALL)
    expected, seed = scenario.simulation().run(3).history, resolve(scenario).settings.seed
    for model in (ng.ScenarioModel("mixed", seed=seed, **SMALL), ng.ScenarioModel(scenario, seed)):
        pd.testing.assert_frame_equal(model.run(3).history, expected)


def test_rng_seeds_the_play_and_seed_draws_the_people_too():
    plain, replayed, redrawn = (ng.ScenarioModel(**each) for each in ({}, {"rng": 7}, {"seed": 7}))
    assert (plain.game.features == replayed.game.features).all()
    assert (plain.answers != replayed.answers).all()
    assert (plain.game.features != redrawn.game.features).any()


def test_numbers_may_come_from_numpy_or_a_text_box():
    keys = {"data.people": "30", "cost.exponent": np.float64(3), "dynamics.order": "fixed"}
    model = ng.ScenarioModel(rng="4", **keys)
    assert (len(model.contributors), model.game.cost.exponent) == (30, 3)


def test_play_that_never_ends_stops_at_the_scenarios_limit():
    class Restless(ng.Analyst):
        def step(self):
            self.model.announce(pay=self.model.round * 1e-3)

    model = ng.ScenarioModel("mixed", analyst=Restless, **SMALL, **{"dynamics.max_rounds": 3})
    model.run_model()
    assert (model.outcome, model.round) == ("max_rounds", 3)
    assert (model.run().rounds, model.run(5).rounds) == (6, 11)


def test_batch_run_gives_the_last_round_of_the_model_and_of_its_agents_alike():
    parameters = {"source": "cycle", "dynamics.order": ["simultaneous", "fixed"], "seed": [1, 2]}
    parameters["agent_reporters"] = [{"kept": "kept"}]
    rows = pd.DataFrame(mesa.batch_run(ng.ScenarioModel, parameters, display_progress=False))
    runs = rows.groupby("RunId")
    assert list(runs.size()) == [5] * 4
    assert list(runs["kept"].mean()) == pytest.approx(list(runs["mean_kept"].first()))
    in_turn = rows[rows["dynamics.order"] == "fixed"]
    assert list(in_turn["kept"]) == pytest.approx([50 ** (-1 / 3)] * 10, rel=1e-3)


def test_a_users_own_parts_are_used():
    ring = nx.cycle_graph(20)
    model = ng.ScenarioModel(contributor={Honest: 0.25}, network=ring, **SMALL)
    assert (model.people["behaviour"] == "honest").sum() == 5
    assert sorted(next(iter(model.contributors)).neighbours.get("person")) == [1, 19]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"data.peple": 5}, "data.people"),
        ({"scenario": "anes96"}, "source="),
        ({"source": "pricing"}, "market"),
        ({"source": "mixed", "contributor": Honest}, "behaviours"),
    ],
)
def test_what_cannot_be_played_is_refused(keywords, message):
    with pytest.raises(ng.InputError, match=message):
        ng.ScenarioModel(**keywords)
