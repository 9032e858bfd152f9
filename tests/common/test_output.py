"""Output folders: all or nothing, and never over another's file."""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from noisegame import InputError
from noisegame._common import check_folder, json_text, locked_folder, output
from noisegame._common.output import LOCK, RECORD

write_files = partial(output.write_files, job="run")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != LOCK}


def test_our_own_files_are_replaced_and_others_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_files(tmp_path, {"a.txt": "first", "b.txt": b"first"})
    write_files(tmp_path, {"a.txt": "sécond"})
    found = contents(tmp_path)
    del found[RECORD]
    assert found == {"notes.txt": b"mine", "a.txt": "sécond".encode(), "b.txt": b"first"}


def test_a_file_that_is_not_ours_stops_every_write(tmp_path):
    (tmp_path / "b.txt").write_text("mine")
    with pytest.raises(InputError, match=r"b\.txt was not written by noisegame"):
        write_files(tmp_path, {"a.txt": "new", "b.txt": "new"})
    assert contents(tmp_path) == {"b.txt": b"mine"}


def test_a_file_of_ours_that_was_edited_is_no_longer_ours(tmp_path):
    write_files(tmp_path, {"a.txt": "ours"})
    (tmp_path / "a.txt").write_text("with my notes")
    with pytest.raises(InputError, match="edited"):
        write_files(tmp_path, {"a.txt": "new"})


def test_a_result_that_became_the_input_is_not_overwritten(tmp_path):
    write_files(tmp_path, {"people.csv": "ours"})
    with pytest.raises(InputError, match="own input"):
        check_folder(tmp_path, ["people.csv"], inputs=[tmp_path / "." / "people.csv"])


def test_a_link_or_a_folder_in_the_way_is_refused(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    (tmp_path / "folder").mkdir()
    for name in ("link", "folder"):
        with pytest.raises(InputError, match="not written by noisegame"):
            check_folder(tmp_path, [name])


def test_a_job_that_writes_nothing_leaves_no_folder(tmp_path):
    with locked_folder(tmp_path / "a" / "b", ["x"], job="run"):
        assert (tmp_path / "a" / "b").is_dir()
    assert contents(tmp_path) == {}
    (tmp_path / "a").touch()
    with pytest.raises(InputError, match="is not a folder"):
        write_files(tmp_path / "a" / "b", {"x": "new"})


def test_a_folder_without_permission_is_found_before_the_work(tmp_path, monkeypatch):
    def mkdir(path, *_, **__):
        if path != tmp_path:  # root may write anywhere
            raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "mkdir", mkdir)
    with pytest.raises(InputError, match="Permission denied"):
        locked_folder(tmp_path, ["x"], job="run").__enter__()


def test_a_locked_folder_takes_its_holders_writes_and_refuses_others(tmp_path):
    with locked_folder(tmp_path, ["a"], job="run"), ThreadPoolExecutor(1) as other:
        write_files(tmp_path, {"a": "holder"})
        with pytest.raises(InputError, match="Another noisegame command is running"):
            other.submit(write_files, tmp_path, {"a": "other"}).result()
    assert (tmp_path / "a").read_text() == "holder"
    with ThreadPoolExecutor(1) as other:
        other.submit(write_files, tmp_path, {"a": "other"}).result()
    assert (tmp_path / "a").read_text() == "other"


@pytest.mark.parametrize("named", [True, False])
def test_one_jobs_results_are_not_replaced_by_anothers(tmp_path, named):
    write_files(tmp_path, {"study.json": "{}", "report.html": "study"}, job="study")
    if not named:  # as the first release wrote it
        record = json.loads((tmp_path / RECORD).read_text())
        (tmp_path / RECORD).write_text(json_text({"format": 1, "files": record["files"]}))
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds the results of `study`"):
        write_files(tmp_path, {"report.html": "run"})
    assert contents(tmp_path) == before
    for name in ("study.json", "report.html"):
        (tmp_path / name).unlink()
    write_files(tmp_path, {"report.html": "run"})
    assert (tmp_path / "report.html").read_text() == "run"


@pytest.mark.parametrize("held", ["a", "b", "stale", RECORD])
def test_a_file_held_open_leaves_the_folder_all_old(tmp_path, monkeypatch, held):
    def replace(path, target, original=Path.replace):
        if tmp_path / held in (path, target):
            raise PermissionError(13, "The file is in use")
        return original(path, target)

    write_files(tmp_path, {"a": "old", "b": "old", "stale": "old"})
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError) as caught:
        write_files(tmp_path, {"a": "new", "added": "new", "b": "new", "stale": None})
    assert caught.value.filename == str(tmp_path / held)
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_earlier_results_whole(tmp_path):
    def fill_the_disk(path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    write_files(tmp_path, {"a.txt": "first", "b.txt": "first"})
    before = contents(tmp_path)
    with pytest.raises(OSError, match=r"No space.*b\.txt"):
        write_files(tmp_path, {"a.txt": "second", "b.txt": fill_the_disk})
    assert contents(tmp_path) == before


KILLED_WRITES = """
import itertools, os, pathlib, sys
from noisegame._common import write_files

for last, folder in enumerate(sys.argv[1:]):
    if not os.fork():
        moves, replace = itertools.count(), os.replace
        os.replace = lambda *paths: os._exit(9) if next(moves) == last else replace(*paths)
        write_files(folder, {"a": "new", "b": "new", "added": "new"}, job="run")
        os._exit(0)
    assert os.wait()[1]
"""


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_a_kill_at_any_move_mixes_nothing_and_is_undone_by_the_next_job(tmp_path):
    folders = [write_files(tmp_path / str(move), {"a": "old", "b": "old"}) for move in range(7)]
    before = contents(folders[0])
    subprocess.run([sys.executable, "-c", KILLED_WRITES, *folders], check=True)
    for folder in folders:
        assert len({path.read_text() for path in folder.glob("[!.]*")}) <= 1
        with locked_folder(folder, ["a", "b", "added"], job="run"):
            assert contents(folder) == before


def test_an_obsolete_file_goes_only_if_it_is_ours(tmp_path):
    write_files(tmp_path, {"ours": "x", "edited": "x"})
    (tmp_path / "edited").write_text("y")
    write_files(tmp_path, {"a": "x", "ours": None, "edited": None, "absent": None})
    assert contents(tmp_path).keys() == {"a", "edited", RECORD}


@pytest.mark.parametrize("record", [b"", b"[]", b"\xff", b'{"format": 2}', b'{"format": 1}'])
def test_a_record_that_cannot_be_read_is_refused(tmp_path, record):
    (tmp_path / RECORD).write_bytes(record)
    with pytest.raises(InputError, match="Choose another"):
        check_folder(tmp_path, ["a"])


def test_labels_stay_text_in_csv_and_numbers_keep_every_digit(tmp_path):
    labels = ["=1+1", " @SUM(A1)", "-2+3", "-2.5", 'a,"b"\nc', None]
    numbers = [0.1 + 0.2, -1e-300, np.inf, np.nan, 3.0, 1 / 3]
    write_files(tmp_path, {"t.csv": pd.DataFrame({"=label": labels, "number": numbers})})
    with (tmp_path / "t.csv").open(newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert list(first) == ["'=label", "'=1+1", "' @SUM(A1)", "'-2+3", "-2.5", 'a,"b"\nc', ""]
    np.testing.assert_array_equal([float(cell or "nan") for cell in second[1:]], numbers)


def test_json_is_strict():
    text = json_text({"a": np.float64("inf"), "b": np.array([np.nan, 1]), "c": np.True_})
    assert json.loads(text) == {"a": None, "b": [None, 1], "c": True}


def test_a_tilde_means_home_unless_it_starts_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for typed, meant in [("~/out", "home/out"), ("~draft", "~draft")]:
        write_files(typed, {"a.txt": "text"})
        assert (tmp_path / meant / "a.txt").read_text() == "text"
