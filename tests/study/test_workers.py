"""Real processes: local workers, a Dask cluster on loopback, and commands that are killed."""

import json
import os
import pickle
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import pandas as pd
import psutil
import pytest

import noisegame as ng
from noisegame._common import limits
from noisegame._scenario.resolved import ResolvedScenario
from noisegame._study.kind import RegressionStudy
from noisegame._sweep import executors
from noisegame._sweep.grid import Experiments, Grid
from noisegame._sweep.worker import Worker
from study_scenarios import assert_identical, write_pilot

REPLICATES = 25_050
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = write_pilot(tmp_path_factory.mktemp("pilot"), people=2000)
    path.write_text(path.read_text().replace("250", str(REPLICATES)))
    return path


@pytest.fixture(scope="module")
def serial(path):
    return ng.study(ng.Scenario.load(path)).results


@contextmanager
def python(*arguments, **options):
    process = psutil.Popen([sys.executable, *map(str, arguments)], text=True, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
        for pipe in filter(None, (process.stdout, process.stderr)):
            pipe.close()


def eventually(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored_replicates(folder):
    address = f"{(folder / 'progress.sqlite').as_uri()}?mode=rw"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as store:
        return store.execute("SELECT total(replicates) FROM tallies").fetchone()[0]
    return 0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def drifting(**options):
    class Drifter(ng.Contributor):
        def choose(self):
            return self.random.uniform(0.1, 0.9)

    def build(rng, people):
        game = ng.Game([[1]] * people, cost=ng.PowerCost())
        return ng.Simulation(game, contributor=Drifter, rng=rng)

    return ng.experiment(build, {"people": [2, 3]}, replicates=6, rounds=2, **options)


def test_a_script_without_a_main_guard_gets_the_serial_results_from_workers(path, serial, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, noisegame as ng\n"
        "print('started')\n"
        "ng.study(ng.Scenario.load(sys.argv[1]), workers=2).results.to_pickle(sys.argv[2])\n"
    )
    with python(script, path, tmp_path / "results", stdout=subprocess.PIPE) as process:
        assert process.communicate()[0] == "started\n"
    assert_identical(pd.read_pickle(tmp_path / "results"), serial)


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_an_ended_command_leaves_no_worker_and_resumes(path, serial, tmp_path, how):
    command = ("-m", "noisegame", "study", path, "--out", tmp_path, "--workers", 2)
    # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with python(
        *command, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=interruptible
    ) as process:
        eventually(lambda: stored_replicates(tmp_path))
        workers = process.children(recursive=True)
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)  # a terminal signals the whole group
        complaints = process.communicate(timeout=120)[1]
    assert len(workers) >= 2
    eventually(lambda: all(map(has_ended, workers)))
    assert 0 < stored_replicates(tmp_path) < 2 * (REPLICATES - 50)
    assert not (tmp_path / "results.parquet").exists()
    if how == "ctrl-c":
        assert "same command again" in complaints
        assert "Traceback" not in complaints
    ng.study(ng.Scenario.load(path), folder=tmp_path)
    assert_identical(pd.read_parquet(tmp_path / "results.parquet"), serial)


def test_a_dask_cluster_that_loses_a_worker_gives_the_serial_results(path, serial, tmp_path):
    from distributed import Client

    # The table is gone before the study starts, so the workers cannot have read it from disk.
    copy = shutil.copytree(path.parent, tmp_path / "copy")
    scenario = ng.Scenario.load(copy / path.name)
    shutil.rmtree(copy)
    card = tmp_path / "scheduler.json"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:

        def start(*arguments):
            command = ("-m", "dask", *arguments, *local)
            return stack.enter_context(python(*command, cwd=tmp_path, stderr=subprocess.DEVNULL))

        start("scheduler", "--port", 0, "--scheduler-file", card)
        eventually(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        victim, _ = (start("worker", address, "--no-nanny", "--nthreads", 1) for _ in range(2))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=180)
        assert_identical(drifting(scheduler=address).replicates, drifting().replicates)
        killed_at = []

        def kill_midway(stage, done, total):
            if total and done > total / 4 and not killed_at:
                victim.kill()
                killed_at.append(done / total)

        results = ng.study(scenario, scheduler=address, progress=kill_midway).results
    assert killed_at[0] < 0.9
    assert_identical(results, serial)


def test_a_worker_sends_on_no_cell_and_shares_none_between_threads(path):
    grid = Grid(ResolvedScenario.load(path), RegressionStudy())
    grid.check()
    worker, cell = Worker(Experiments(grid.base, grid.kind)), grid.cells("ab")[0]
    before = pickle.dumps(worker)
    own = worker.experiment(cell)
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(worker.experiment, cell).result() is not own
    assert worker.experiment(cell) is own
    assert b"RegressionExperiment" not in pickle.dumps(worker)
    # The table is sent, and not the matrices made from it.
    assert b"noisegame._game" not in before and b"noisegame._survey.respondents" not in before


def test_workers_start_with_accelerate_held_to_one_thread():
    def build(rng):
        game, threads = ng.Game([[1]], cost=ng.PowerCost()), os.getenv("VECLIB_MAXIMUM_THREADS", 0)
        return ng.Simulation(game, rng=rng, model_reporters={"threads": lambda _: int(threads)})

    assert ng.experiment(build, replicates=2, rounds=1, workers=2).results["threads"][0] == 1


def test_an_unreachable_scheduler_is_refused(path, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ng.InputError, match=f"No Dask scheduler answers at {address}"):
            ng.study(ng.Scenario.load(path), scheduler=address)


def test_more_workers_than_fit_in_memory_are_refused(path, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**9)
    scenario = ng.Scenario.load(path, settings={"study.replicates": 10**6})
    with pytest.raises(ng.InputError, match=r"6 workers.*Use fewer"):
        ng.study(scenario, workers=6)


def test_a_missing_extra_is_named(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ng.InputError, match=r"dask extra.*pip install"):
        ng.study(ng.Scenario.load(path), scheduler="unused")


@pytest.mark.parametrize(
    "options", [{"workers": 0}, {"workers": 2, "scheduler": "unused"}, {"scheduler": ""}]
)
def test_bad_choices_of_workers_are_refused(path, options):
    with pytest.raises(ng.InputError, match=r"workers|address"):
        ng.study(ng.Scenario.load(path), **options)
