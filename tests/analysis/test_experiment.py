"""A claim that fails must fail its script, and the run of all scripts."""

import importlib
import runpy
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

ANALYSIS = Path(__file__).parents[2] / "analysis"
BODIES = {
    "holds": "experiment.claim('sums', 1 + 1 == 2, 'by hand'); experiment.panels(1)",
    "fails": "experiment.claim('first', True, ''); experiment.claim('second', False, '')",
    "claims_nothing": "pass",
    "breaks": "raise RuntimeError",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("experiment.py", "run_all.py"):
        shutil.copy(ANALYSIS / name, tmp_path)
    for name, body in BODIES.items():
        (tmp_path / f"{name}.py").write_text(f"def run(experiment):\n    {body}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script", "--small", "--out", str(tmp_path / "out")])
    yield tmp_path
    for name in ("experiment", *BODIES):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(("name", "status"), [("holds", 0), ("fails", 1), ("claims_nothing", 1)])
def test_the_exit_status_follows_the_verdicts(folder, name, status):
    with pytest.raises(SystemExit) as stop:
        importlib.import_module("experiment").main(importlib.import_module(name).run)
    assert stop.value.code == status


def test_running_all_names_each_failure_and_writes_the_rest(folder):
    with pytest.raises(SystemExit, match=r"^Failed: breaks.py, claims_nothing.py, fails.py$"):
        runpy.run_path(str(folder / "run_all.py"), run_name="__main__")
    assert (folder / "out/holds.png").exists()
    assert pd.read_csv(folder / "out/fails_verdicts.csv")["confirmed"].tolist() == [True, False]
