"""Faults of the machine, met by a real process, end in a plain message."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from noisegame._common import locked_folder

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names and limits")


def call(folder, *arguments, before=""):
    program = f"{before}\nfrom noisegame._cli import main\nmain()"
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done.returncode, " ".join(done.stderr.split())


@linux_only
def test_a_name_that_is_not_utf8_is_refused_with_the_cure(tmp_path):
    name = os.fsdecode(b"caf\xe9.csv")
    (tmp_path / name).write_text("x,y\n1,2\n2,5\n3,4\n4,9\n5,8\n")
    status, message = call(tmp_path, "init", name, "--answer", "y")
    assert status == 2
    assert "not UTF-8" in message and "Rename it" in message


@linux_only
def test_too_little_memory_to_load_the_compiler_is_named(tmp_path):
    limit = (
        "import resource, psutil, noisegame._scenario.resolved\n"
        "room = psutil.Process().memory_info().vms + 100_000_000\n"
        "resource.setrlimit(resource.RLIMIT_AS, (room, room))"
    )
    status, message = call(tmp_path, "run", "cycle", before=limit)
    assert status != 0
    assert "memory" in message


@pytest.mark.parametrize("job", ["run", "study", "plan"])
def test_a_second_process_is_kept_out_of_a_folder_in_use(tmp_path, job):
    with locked_folder(tmp_path / "out", [], job=job):
        status, message = call(tmp_path, job, "anes96", "--out", "out")
        assert not list(Path(tmp_path / "out").glob("[!.]*"))
    assert status == 2
    assert "--out" in message
