"""Kernels are compiled once, also where the package cannot be written to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import noisegame

SMALLEST_KERNEL = """
import numpy as np
from noisegame._game.response import kernels
people = np.zeros((1, 7))
kernels.move_all(np.ones(1), 0.25, people, np.zeros(8))
print(people[0, kernels.PRECISION])
"""


@pytest.fixture
def run_installed(tmp_path):
    """Run a kernel from a copy of the package in which no cache can be made, even by root."""
    package = tmp_path / "noisegame"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(noisegame.__file__).parent, package, ignore=ignore)
    (package / "_game/response/__pycache__").touch()

    def run(home):
        env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        env |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
        command = [sys.executable, "-c", SMALLEST_KERNEL]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.stdout == "0.25\n", done.stderr
        return done.stderr

    return run


def test_the_first_run_says_that_it_compiles_and_the_second_need_not(run_installed, tmp_path):
    assert run_installed(tmp_path / "home").count("Compiling the simulation's kernels (once") == 1
    assert run_installed(tmp_path / "home") == ""


def test_with_nowhere_to_keep_them_it_still_runs_and_names_the_cure(run_installed, tmp_path):
    (tmp_path / "home").touch()
    assert "NUMBA_CACHE_DIR" in run_installed(tmp_path / "home")


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_anew_and_kept(run_installed, tmp_path, suffix):
    run_installed(tmp_path / "home")
    (path,) = (tmp_path / "home").rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert "Compiling" in run_installed(tmp_path / "home")
    assert run_installed(tmp_path / "home") == ""
