"""`experiment`: its figures against closed forms and replays, its failures, and its folder."""

import json
import random
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import noisegame as ng
from caveat_codes import codes
from noisegame._common import write_files

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
TABLES = ("results", "replicates", "trajectories")
SMALL = {"replicates": 4, "rounds": 3}


class Uniform(ng.Contributor):
    """Keeps a share that is uniform between `top` / 2 and `top`, afresh in each round."""

    def __init__(self, model, person, top):
        super().__init__(model, person)
        self.top = top

    def choose(self):
        return self.random.uniform(self.top / 2, self.top)


def pair(scale=1.0):
    return ng.Game([[1], [1]], cost=ng.PowerCost(scale=scale, exponent=2))


def uniform(rng, top=0.8):
    return ng.Simulation(pair(), contributor=partial(Uniform, top=top), rng=rng)


def assert_same(one, other):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


@pytest.mark.parametrize(("burn_in", "averaged"), [(None, 1), (1, 3)])
def test_means_and_their_errors_are_those_of_the_closed_form(burn_in, averaged):
    result = ng.experiment(uniform, {"top": [0.8]}, replicates=130, rounds=4, burn_in=burn_in)
    (row,) = result.results.itertuples()
    error = 0.4 / np.sqrt(12 * 2 * averaged * 130)
    assert row.mean_kept == pytest.approx(0.6, abs=3.5 * error)
    assert row.mean_kept_mcse == pytest.approx(error, rel=0.2)
    assert result.replicates["seed"].is_unique
    if burn_in is None:
        last, values = result.trajectories.iloc[-1], result.replicates["mean_kept"]
        band = stats.t.interval(0.95, 129, values.mean(), values.sem())
        assert (last["mean_kept_low"], last["mean_kept_high"]) == pytest.approx(band)
        assert last["mean_kept_sd"] == pytest.approx(values.std())


def test_a_replicate_replays_from_its_seed():
    result = ng.experiment(uniform, {"top": [0.4, 0.8]}, replicates=3, rounds=6, burn_in=2)
    for row in result.replicates.itertuples():
        history = uniform(row.seed, row.top).run(rounds=6).history
        assert row.squared_error == pytest.approx(history["squared_error"][2:].mean(), rel=1e-12)
        pd.testing.assert_frame_equal(result.replay(row.cell, row.replicate).history, history)


def test_a_change_of_policy_after_play_has_settled_shows_in_the_trajectory():
    class Reformer(ng.Analyst):
        def step(self):
            super().step()
            if self.model.round == 25:
                self.model.announce(min_kept=0.75)

    def build(rng):
        return ng.Simulation(pair(), analyst=Reformer, rng=rng)

    kept = ng.experiment(build, replicates=2, rounds=28).trajectories.set_index("round")
    assert kept["mean_kept"][[25, 26, 28]].tolist() == pytest.approx([0.5, 0.75, 0.75], abs=1e-4)


def test_parameters_of_any_kind_reach_build_and_get_labels(tmp_path):
    def build(people, kind, network, cost, note, rng):
        assert note is None or note == "=1+1 <b>$x$"
        game = ng.Game(np.ones((people, 1)), cost=cost)
        reporters = {"edges": lambda m: m.network.number_of_edges(), "mood": lambda m: "calm"}
        return ng.Simulation(
            game, contributor=kind, network=network, rng=rng, model_reporters=reporters
        )

    grid = {
        "people": 4,
        "kind": [ng.Contributor],
        "network": {"ring": nx.cycle_graph(4), "all": nx.complete_graph(4)},
        "cost": ng.PowerCost(),
        "note": [None, "=1+1 <b>$x$"],
    }
    result = ng.experiment(build, grid, replicates=2, rounds=2, folder=tmp_path)
    assert result.results["network"].tolist() == ["ring", "ring", "all", "all"]
    assert result.results["edges"].tolist() == [4, 4, 6, 6]
    assert set(result.results["kind"]) == {"Contributor"}
    assert set(result.results["people_in_play"]) == {4}
    assert set(result.replicates["mood"]) == {"calm"}
    assert codes(result) == ["not_numeric"]
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page and "://" not in page
    assert "'=1+1" in (tmp_path / "results.csv").read_text()
    assert json.loads((tmp_path / "summary.json").read_text()) == result.summary
    assert {"edges", "edges_by_round", "estimation_cost"} <= result.figures().keys()
    # Solving the games and reading the graphs has not made them other values.
    assert_same(ng.experiment(build, grid, replicates=2, rounds=2, folder=tmp_path), result)
    grid["network"]["ring"] = nx.path_graph(4)
    with pytest.raises(ng.InputError, match="network = ring stands for another value"):
        ng.experiment(build, grid, replicates=2, rounds=2, folder=tmp_path)


def test_a_table_of_design_points_gives_the_grid_s_cells():
    grid = ng.experiment(uniform, {"top": np.array([0.4, 0.8])}, **SMALL)
    assert_same(ng.experiment(uniform, pd.DataFrame({"top": [0.4, 0.8]}, [7, 7]), **SMALL), grid)
    assert_same(ng.experiment(uniform, [{"top": 0.4}, {"top": 0.8}], **SMALL), grid)


def test_a_build_that_raises_is_reported_with_its_cell_and_loses_no_other():
    def build(rng, top):
        if top == 0.5 or (top == 0.6 and rng % 2):
            raise KeyError("budget")
        return uniform(rng, top)

    with pytest.warns(ng.NoisegameWarning, match="where top = 0.5: KeyError: 'budget'"):
        result = ng.experiment(build, {"top": [0.5, 0.6, 0.8]}, **SMALL)
    sound = ng.experiment(uniform, {"top": [0.5, 0.6, 0.8]}, **SMALL).replicates
    failing = (sound["top"] == 0.5) | ((sound["top"] == 0.6) & (sound["seed"] % 2 == 1))
    assert result.results["failed"].tolist() == [4, 2, 0]
    assert result.replicates["error"].notna().equals(failing)
    means = sound["mean_kept"].mask(failing).groupby(sound["cell"]).mean()
    np.testing.assert_allclose(result.results["mean_kept"], means)
    np.testing.assert_allclose(result.trajectories.query("round == 3")["mean_kept"], means)
    with pytest.raises(KeyError):
        result.replay(0, 0)


def test_a_build_that_always_fails_is_refused_with_its_cause_and_frees_the_folder(tmp_path):
    with pytest.raises(ng.InputError, match="Every replicate failed") as refusal:
        ng.experiment(lambda rng: 1 / 0, folder=tmp_path, **SMALL)
    assert isinstance(refusal.value.__cause__, ZeroDivisionError)
    assert not ng.experiment(uniform, folder=tmp_path, **SMALL).results["failed"].any()


def reporting(reporter):
    return lambda rng: ng.Simulation(pair(), rng=rng, model_reporters={"own": reporter})


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (uniform, set()),
        (lambda seed: uniform(np.random.default_rng(seed)), set()),
        (lambda rng: uniform(0), {"identical_replicates"}),
        (lambda rng: uniform(None), {"unrepeatable"}),
        (lambda rng: uniform(rng, random.uniform(0.5, 1)), {"unrepeatable"}),
        (lambda rng: uniform(rng, np.random.uniform(0.5, 1)), {"unrepeatable"}),  # noqa: NPY002
        (reporting(lambda model: setattr(model, "running", False)), {"stopped_early"}),
        (reporting(lambda model: np.inf), {"infinite_values"}),
        (reporting(lambda model: 1 if model.answers[0] > 0 else None), {"partly_undefined"}),
    ],
)
def test_what_would_mislead_is_said(build, expected):
    assert set(codes(ng.experiment(build, replicates=8, rounds=2))) == expected


@pytest.mark.parametrize(
    ("build", "parameters", "options", "message"),
    [
        (uniform, {"tpo": [1]}, {}, "unexpected keyword argument 'tpo'"),
        (uniform, {"top": []}, {}, "no cells"),
        (uniform, {"top": [1, 1.0]}, {}, "given 2 times"),
        (uniform, {"rng": [1, 2]}, {}, "cannot be called 'rng'"),
        (uniform, {"top": range(10**9)}, {}, "limit is 100,000"),
        (uniform, [0.1, 0.2], {}, "must be a grid"),
        (uniform, None, {"burn_in": 3}, "leaves none"),
        (uniform, None, {"replicates": 10**12}, "memory"),
        (uniform(0), None, {}, "must be a function"),
        (lambda rng: uniform(rng).run(rounds=1), None, {}, "returned Run"),
    ],
)
def test_bad_input_is_refused(build, parameters, options, message):
    with pytest.raises(ng.InputError, match=message):
        ng.experiment(build, parameters, **SMALL | options)


def test_a_folder_extends_without_repeating_work_and_refuses_another_model(tmp_path):
    game, scenario = pair(), ng.Scenario.load("synthetic")

    def build(rng, top):
        scenario.game().equilibrium()
        game.equilibrium()
        return ng.Simulation(game, contributor=partial(Uniform, top=top), rng=rng)

    ng.experiment(build, {"top": [1]}, **SMALL).save(tmp_path)
    calls, larger = [], {"parameters": {"top": [0.5, 1.0]}, "replicates": 6, "rounds": 3}
    extended = ng.experiment(build, folder=tmp_path, progress=lambda *c: calls.append(c), **larger)
    assert calls[0] == ("Resuming", 4, 12)
    assert_same(extended, ng.experiment(build, **larger))
    for change in ({"rounds": 4}, {"burn_in": 1}, {"rng": 1}):
        with pytest.raises(ng.InputError, match=f"{next(iter(change))} was"):
            ng.experiment(build, folder=tmp_path, **larger | change)
    game = pair(scale=2)
    with pytest.raises(ng.InputError, match="the code of build changed"):
        ng.experiment(build, folder=tmp_path, **larger)


def test_a_folder_of_another_release_opens_and_is_not_added_to(tmp_path):
    first = ng.experiment(uniform, folder=tmp_path, **SMALL)
    path = tmp_path / "experiment.json"
    record = json.loads(path.read_text()) | {"python": "3.10", "build": "0"}
    write_files(tmp_path, {path.name: json.dumps(record)}, job="experiment")
    opened = ng.experiment(uniform, folder=tmp_path, **SMALL)
    assert_same(opened, first)
    assert codes(opened) == ["unconfirmed_build"]
    with pytest.raises(ng.InputError, match="To add to them"):
        ng.experiment(uniform, folder=tmp_path, replicates=5, rounds=3)
    path.write_text(json.dumps(record | {"format": 2}))
    with pytest.raises(ng.InputError, match="format 2"):
        ng.experiment(uniform, folder=tmp_path, **SMALL)


def test_a_folder_of_format_1_opens_whole_with_no_work(tmp_path, monkeypatch):
    frozen = Path(__file__).parent / "experiment_format_1"  # never write it again
    folder, names = shutil.copytree(frozen / "folder", tmp_path / "old"), {"__name__": "__main__"}
    exec((frozen / "build.txt").read_text(), names)
    monkeypatch.setattr(ng.Simulation, "__init__", lambda *_, **__: pytest.fail("It played again"))
    for _ in range(2):  # and after it is saved again
        opened = ng.experiment(names["build"], names["parameters"], folder=folder, **SMALL)
        assert opened.results["failed"].tolist() == [0, 0, 4]
        for name in TABLES:
            stored, today = (
                pd.read_csv(each / f"{name}.csv") for each in (frozen / "folder", folder)
            )
            pd.testing.assert_frame_equal(today[stored.columns], stored)
            numbers = stored.select_dtypes("number").dropna(axis=1, how="all")
            assert getattr(opened, name)[numbers.columns].to_numpy(float) == pytest.approx(
                numbers.to_numpy(float), nan_ok=True
            )


SCRIPT = """
import os, signal, sys, time
import noisegame as ng
from noisegame._sweep import schedule

class Fickle(ng.Contributor):
    def choose(self):
        return self.random.uniform(0.1, 0.9)

def build(rng, share):
    time.sleep(float(os.getenv("PAUSE", 0)))
    game = ng.Game([[1]] * 4, cost=ng.PowerCost())
    return ng.Simulation(game, contributor={Fickle: share}, rng=rng)

def run(**options):
    return ng.experiment(build, {"share": [0.25, 0.5]}, replicates=110, rounds=3, **options)

def kill(stage, done, total):
    if done > 60:
        os.kill(os.getpid(), signal.SIGKILL)

if sys.argv[1] == "kill":
    schedule._SECONDS_BETWEEN_SAVES = schedule._WORK_PER_SAVE = 0
    run(folder="out", workers=2, progress=kill)
calls = []
resumed, serial = run(folder="out", workers=2, progress=lambda *call: calls.append(call)), run()
assert calls[0][0] == "Resuming" and 0 < calls[0][1] < 220, calls
for name in ("results", "replicates", "trajectories"):
    assert getattr(resumed, name).equals(getattr(serial, name)), name
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_experiment_killed_and_resumed_on_two_workers_equals_a_serial_one(tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(SCRIPT)

    def status(step):
        return subprocess.run([sys.executable, "script.py", step], cwd=tmp_path).returncode

    with monkeypatch.context() as slow:
        slow.setenv("PAUSE", "0.1")  # so that both workers are in the middle of chunks
        assert status("kill") == -signal.SIGKILL
    assert status("resume") == 0
