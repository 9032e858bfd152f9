import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import noisegame as ng
from noisegame._study.experiment import RegressionExperiment
from noisegame._sweep import figures
from study_scenarios import assert_identical, pilot, write_pilot

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    monkeypatch.setattr(figures, "study_figures", lambda *_: {})


@pytest.fixture
def drawn(monkeypatch):
    """The size of each block that is really simulated."""
    sizes, draw = [], RegressionExperiment.draw

    def counting(self, block):
        sizes.append(block.replicates)
        return draw(self, block)

    monkeypatch.setattr(RegressionExperiment, "draw", counting)
    return sizes


@pytest.fixture
def scenario(tmp_path):
    return ng.Scenario.load(write_pilot(tmp_path))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("change", "new_replicates"),
    [
        ({}, 0),
        ({"goal": {"coefficient": "x", "margin": 1}}, 0),
        ({"study.replicates": 420}, 2 * 220),
        ({"study.replicates": 100}, 2 * 100),
        ({"sweep.cost.exponent": [3, 2.0, 1.5]}, 250),
        ({"sweep.analyst.estimator": ["gls", "ols"]}, 2 * 250),
    ],
)
def test_a_study_is_extended_without_repeating_work(
    scenario, tmp_path, drawn, change, new_replicates
):
    ng.study(scenario).save(tmp_path / "out")
    drawn.clear()
    extended = ng.study(scenario.with_settings(change), folder=tmp_path / "out")
    assert sum(drawn) == new_replicates
    assert_identical(extended.results, ng.study(scenario.with_settings(change)).results)
    assert_identical(pd.read_parquet(tmp_path / "out/results.parquet"), extended.results)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "seed was 3 and is now 4"),
        ({"study.hc3": True}, "study.hc3 was false and is now true"),
        ({"cost.exponent": 4}, "cost.exponent is no longer swept"),
        ({"data.formula": "y ~ 1"}, "data.formula was"),
        ({"cost.mean_kept": None}, "cost.mean_kept was 0.3 and is now 0.25"),
    ],
)
def test_a_changed_scenario_is_refused_by_name(scenario, tmp_path, change, message):
    before = contents(ng.study(scenario).save(tmp_path / "out"))
    with pytest.raises(ng.InputError, match=message):
        ng.study(scenario.with_settings(change), folder=tmp_path / "out")
    with pytest.raises(ng.InputError, match=message):
        ng.study(scenario.with_settings(change)).save(tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_changed_data_is_refused_and_renamed_data_is_not(scenario, tmp_path, drawn):
    ng.study(scenario, folder=tmp_path / "out")
    (tmp_path / "pilot.csv").rename(tmp_path / "first.csv")
    path = write_pilot(tmp_path, people=61)
    with pytest.raises(ng.InputError, match=r"the data in pilot\.csv changed"):
        ng.study(ng.Scenario.load(path), folder=tmp_path / "out")
    drawn.clear()
    ng.study(ng.Scenario.load(path, settings={"data.file": "first.csv"}), folder=tmp_path / "out")
    assert not drawn


@pytest.mark.parametrize(("old", "new"), [("y ~ x", "y ~ z"), ("pilot.csv", "absent.csv")])
def test_a_fault_of_the_table_is_not_laid_on_the_sweep(tmp_path, old, new):
    path = write_pilot(tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ng.InputError) as refusal:
        ng.study(path, folder=tmp_path / "out")
    assert "[sweep]" not in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_a_changed_frame_is_refused(tmp_path):
    ng.study(pilot({"study.replicates": 2}), folder=tmp_path)
    with pytest.raises(ng.InputError, match="the data in the table changed"):
        ng.study(pilot({"study.replicates": 2}, people=61), folder=tmp_path)


def test_a_finished_study_repeats_its_caveats(scenario, tmp_path):
    lopsided = {"data.formula": "y ~ I(x + 100)", "contributors.criterion": "trace"}
    for _ in range(2):
        with pytest.warns(ng.NoisegameWarning, match="of the trace"):
            ng.study(scenario.with_settings(lopsided), folder=tmp_path / "out")
        assert (tmp_path / "out/report.html").read_text().count("of the trace") == 1


def test_progress_counts_replicates_and_starts_from_what_is_done(scenario, tmp_path):
    ng.study(scenario, folder=tmp_path / "out")
    calls, larger = [], scenario.with_settings({"sweep.cost.exponent": [1.5, 2, 3, 4]})
    ng.study(larger, folder=tmp_path / "out", progress=lambda *call: calls.append(call))
    counted = [call for call in calls if call[2]]
    assert (counted[0], counted[-1]) == (("Resuming", 500, 1000), ("Resuming", 1000, 1000))


def test_two_studies_cannot_write_one_folder(scenario, tmp_path):
    refusals = []

    def intrude(stage, done, total):
        if total:
            with ThreadPoolExecutor(1) as other_thread:
                attempt = other_thread.submit(ng.study, scenario, folder=tmp_path / "out")
            refusals.append(str(attempt.exception()))

    ng.study(scenario, folder=tmp_path / "out", progress=intrude)
    assert refusals
    assert all("Another noisegame command is running" in refusal for refusal in refusals)


def test_a_full_disk_keeps_what_was_finished(scenario, tmp_path, monkeypatch, drawn):
    ng.study(scenario, folder=tmp_path / "out")
    earlier = (tmp_path / "out/results.csv").read_bytes()
    larger, connect = scenario.with_settings({"sweep.seed": range(10)}), sqlite3.connect

    def without_room(path):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 1")  # SQLite keeps the pages that it has
        return database

    with monkeypatch.context() as full:
        full.setattr(sqlite3, "connect", without_room)
        with pytest.raises(OSError, match=r"disk is full.*run the same command again"):
            ng.study(larger, folder=tmp_path / "out")
    assert (tmp_path / "out/results.csv").read_bytes() == earlier
    drawn.clear()
    resumed = ng.study(larger, folder=tmp_path / "out")
    assert sum(drawn) <= 18 * 250
    assert_identical(resumed.results, ng.study(larger).results)


@pytest.mark.parametrize("name", ["results.csv", "report.html", "study.json", "progress.sqlite"])
def test_a_stranger_s_file_is_found_before_work_and_left_alone(scenario, tmp_path, drawn, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ng.InputError, match=name):
        ng.study(scenario, folder=tmp_path)
    assert not drawn
    assert (tmp_path / name).read_text() == "mine"


def test_a_later_format_and_a_damaged_store_are_refused(scenario, tmp_path):
    out = ng.study(scenario).save(tmp_path / "out")
    (out / "progress.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(ng.InputError, match="damaged"):
        ng.study(scenario, folder=out)
    manifest = json.loads((out / "study.json").read_text())
    (out / "study.json").write_text(json.dumps(manifest | {"format": 4}))
    with pytest.raises(ng.InputError, match="format 4"):
        ng.study(scenario, folder=out)


def test_a_folder_of_format_1_opens_and_extends(tmp_path, drawn):
    """The folder is kept as the first release wrote it, less its report. Never write it again."""
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    scenario, folder = ng.Scenario.load(tmp_path / "pilot.toml"), tmp_path / "study"
    stored = pd.read_parquet(folder / "results.parquet")
    opened = ng.study(scenario, folder=folder).results[stored.columns]
    pd.testing.assert_frame_equal(opened, stored, check_exact=True, check_dtype=False)
    assert not drawn
    larger = scenario.with_settings({"study.replicates": 400, "sweep.cost.exponent": [1.5, 2, 3]})
    extended = ng.study(larger, folder=folder).results
    assert sum(drawn) == 2 * 50 + 200 + 200 + 400  # the first hundred check the stored moments
    # Another machine's BLAS rounds differently from the one that wrote the folder.
    pd.testing.assert_frame_equal(extended, ng.study(larger).results, rtol=1e-5, atol=1e-6)


def flip_a_bit(folder, table, column, place):
    with closing(sqlite3.connect(folder / "progress.sqlite")) as database, database:
        rowid, stored = database.execute(f"SELECT rowid, {column} FROM {table}").fetchone()
        damaged = bytearray(stored)
        damaged[place(len(stored))] ^= 0x10
        database.execute(
            f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (bytes(damaged), rowid)
        )


def a_sum_of_squares(length):
    return 2 * length // 5 + 6  # its exponent's last bit, which doubles or halves it


@pytest.mark.parametrize(("table", "column"), [("tallies", "sums"), ("results", "columns")])
def test_one_flipped_bit_is_refused(scenario, tmp_path, table, column):
    out = ng.study(scenario).save(tmp_path / "out")
    before = (out / "results.csv").read_bytes()
    flip_a_bit(out, table, column, a_sum_of_squares)
    with pytest.raises(ng.InputError, match=r"progress\.sqlite is damaged"):
        ng.study(scenario, folder=out)
    assert (out / "results.csv").read_bytes() == before


def test_a_flipped_bit_in_a_folder_of_format_1_changes_no_result(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    flip_a_bit(tmp_path / "study", "tallies", "sums", a_sum_of_squares)
    larger = ng.Scenario.load(tmp_path / "pilot.toml", settings={"study.replicates": 400})
    with pytest.warns(ng.NoisegameWarning, match="progress of 1 cell .* is damaged"):
        extended = ng.study(larger, folder=tmp_path / "study").results
    pd.testing.assert_frame_equal(extended, ng.study(larger).results, rtol=1e-5, atol=1e-6)
