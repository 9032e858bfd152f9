"""Output folders: all or nothing, and never over another's file."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from noisegame import InputError
from noisegame._common.output import RECORD, check_folder, json_text, write_files


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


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


def test_checking_creates_nothing_and_finds_a_folder_that_cannot_exist(tmp_path):
    check_folder(tmp_path / "a" / "b", ["x"])
    assert contents(tmp_path) == {}
    (tmp_path / "a").touch()
    with pytest.raises(InputError, match="is not a folder"):
        check_folder(tmp_path / "a" / "b", ["x"])


def test_a_folder_without_permission_is_found(tmp_path, monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # root may write anywhere
    with pytest.raises(InputError, match="Permission denied"):
        check_folder(tmp_path, ["x"])


def test_a_full_disk_leaves_earlier_results_whole(tmp_path):
    def fill_the_disk(path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    write_files(tmp_path, {"a.txt": "first", "b.txt": "first"})
    before = contents(tmp_path)
    with pytest.raises(OSError, match="No space"):
        write_files(tmp_path, {"a.txt": "second", "b.txt": fill_the_disk})
    assert contents(tmp_path) == before


def test_a_kill_between_two_files_does_not_lock_us_out(tmp_path, monkeypatch):
    def replace(path, target, original=Path.replace):
        if path.name == "b.txt":
            raise KeyboardInterrupt
        return original(path, target)

    write_files(tmp_path, {"a.txt": "first", "b.txt": "first"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        write_files(tmp_path, {"a.txt": "second", "b.txt": "second"})
    write_files(tmp_path, {"a.txt": "third", "b.txt": "third"})
    assert (tmp_path / "b.txt").read_text() == "third"


def test_an_obsolete_file_goes_only_if_it_is_ours(tmp_path):
    write_files(tmp_path, {"ours": "x", "edited": "x"})
    (tmp_path / "edited").write_text("y")
    write_files(tmp_path, {"a": "x"}, obsolete=["ours", "edited", "absent"])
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
