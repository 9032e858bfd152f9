"""Finished replicates leave the memory, though Python's own collector never wakes."""

import gc
import weakref

import pytest

import noisegame as ng
from noisegame._simulation.state import PlayState
from noisegame._sweep import garbage


@pytest.fixture
def states(monkeypatch):
    """The state of each play that is still in memory."""
    alive, begin = weakref.WeakSet(), PlayState.__init__

    class Marker:
        pass

    def marked(self, *arguments):
        begin(self, *arguments)
        self.marker = Marker()
        alive.add(self.marker)

    monkeypatch.setattr(PlayState, "__init__", marked)
    gc.disable()
    yield alive
    gc.enable()


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
def test_a_study_of_built_in_behaviours_needs_no_collection(states, monkeypatch):
    monkeypatch.setattr(garbage, "_NOTICEABLE_BYTES", float("inf"))
    keys = {"sweep": None, "study.replicates": 30, "dynamics.max_rounds": 2}
    ng.study(ng.Scenario.load("mixed", settings=keys), workers=1)
    assert len(states) <= 3  # the models by which the scenario is checked


@pytest.mark.parametrize(("noticeable", "left"), [(float("inf"), 10), (-float("inf"), 0)])
def test_models_are_collected_once_they_take_much_memory(states, monkeypatch, noticeable, left):
    monkeypatch.setattr(garbage, "_NOTICEABLE_BYTES", noticeable)
    monkeypatch.setattr(garbage, "_WORK_PER_COLLECTION", 0)
    game = ng.Game([[1], [1]], cost=ng.PowerCost())
    ng.experiment(lambda rng: ng.Simulation(game, rng=rng), replicates=10, rounds=1, workers=1)
    assert len(states) == left
