"""A cell of play is cut by the replicate, and how it is cut changes nothing."""

from concurrent.futures import Future

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from noisegame._study.simulated import SimulatedExperiment
from noisegame._sweep import Cell, CostEstimate, Draws, Experiment, Worker, open_store, schedule
from noisegame._sweep.executors import WorkerPool
from noisegame._sweep.running import run_cells
from noisegame._sweep.store import unpack

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")


class Normals(Experiment):
    divisible = True

    def draw(self, block):
        rows = [block.replicate_rng(number, 0).normal(size=3) for number in block.numbers]
        return Draws({"x": np.array(rows)})

    def summarize(self, moments):
        return {"mean": moments["x"].mean, "sd": moments["x"].sd}


def scheduled(replicates, capacity, seconds):
    """Return a cell's rows and its batches, when each batch really has so many `seconds`."""
    cell = Cell(0, {}, "", 7, replicates, CostEstimate(0, 1e-4, 0, divisible=True))
    worker, batches = Worker(lambda values: Normals()), []

    def submit(tasks, _):
        batches.append([(task.start, task.stop) for task in tasks])
        future = Future()
        future.set_result(worker.run(tasks, seconds))
        return future

    with open_store(None) as store:
        plan = schedule.Schedule([cell], store)
        assert plan.workers_with_work(capacity) == min(capacity, replicates)
        plan.run(WorkerPool(submit, lambda: capacity), lambda share: None)
    return unpack(plan.checkpoints[0].rows)[0], batches


@pytest.mark.parametrize("replicates", [2, 99, 100, 101, 330])
def test_any_cutting_gives_the_same_digits_and_the_sample_s_own_moments(replicates):
    whole, _ = scheduled(replicates, 1, np.inf)
    for capacity, seconds in [(1, 0), (3, 0), (7, np.inf), (4, 1e-3)]:
        assert scheduled(replicates, capacity, seconds)[0] == whole
    key = int.from_bytes(b"replicate")
    seeds = (np.random.SeedSequence(7, spawn_key=(key, n, 0)) for n in range(replicates))
    sample = np.array([np.random.Generator(np.random.SFC64(s)).normal(size=3) for s in seeds])
    assert whole["mean"] == pytest.approx(sample.mean(axis=0))
    assert whole["sd"] == pytest.approx(sample.std(axis=0, ddof=1))


def test_one_small_cell_is_shared_among_the_workers():
    assert scheduled(12, 4, np.inf)[1][:4] == [[(0, 3)], [(3, 6)], [(6, 9)], [(9, 12)]]


def test_play_ticks_by_the_replicate_and_an_interruption_loses_none(tmp_path, monkeypatch):
    settings = {
        "data.synthetic.size": 12, "dynamics.max_rounds": 4, "study.replicates": 9, "sweep": None,
    }  # fmt: skip
    scenario = ng.Scenario.load("mixed", settings=settings)
    whole = ng.study(scenario)
    ticks, played, draw = [], [], SimulatedExperiment.draw

    def interrupt(stage, done, total):
        ticks.extend([done] if total else [])
        if done == 5:
            raise KeyboardInterrupt

    def counting(self, block):
        played.extend(block.numbers)
        return draw(self, block)

    monkeypatch.setattr(SimulatedExperiment, "draw", counting)
    with monkeypatch.context() as slow, pytest.raises(KeyboardInterrupt):
        slow.setattr(schedule, "_BATCH_SECONDS_IN_PROCESS", 1e-9)
        ng.study(scenario, folder=tmp_path, progress=interrupt)
    assert ticks == [0, 1, 2, 3, 4, 5]
    resumed = ng.study(scenario, folder=tmp_path)
    assert played == list(range(9))
    for table in ("results", "behaviours", "convergence"):
        pd.testing.assert_frame_equal(
            getattr(resumed, table), getattr(whole, table), check_exact=True
        )


@pytest.mark.parametrize("place", [0, 16, 18, 19, 21, 47])
def test_a_damaged_header_is_not_blamed_on_the_disk(tmp_path, place):
    path = tmp_path / "progress.sqlite"
    with open_store(path):
        pass
    damaged = bytearray(path.read_bytes())
    damaged[place] ^= 0x50
    path.write_bytes(damaged)
    cell = Cell(0, {}, "", 7, 2, CostEstimate(0, 1e-4, 0, divisible=True))
    with pytest.raises(ng.InputError, match="is damaged"), open_store(path) as store:
        run_cells([cell], store, Worker(lambda values: Normals()), 1, None, lambda *_: None)
