"""Whole commands, as a user waits for them, against the time to import the usual libraries."""

import subprocess
import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np

import timing
from timing import Row, duration

IMPORTS = ("-c", "import mesa, numpy, scipy, pandas, seaborn")
TARGETS = {
    "run anes96": 1.6,
    "run synthetic": 1.6,
    "run pricing": 1.6,
    "study anes96": 1.6,
    "study synthetic": 1.6,
    "study pricing": 1.6,
    "fit fielded": 1.6,
    "plan prevalence": 1.3,
    "plan anes96": 2.0,
    "plan anes96 --set cost.exponent=1.0001": 4.0,
}


def waited(*arguments: str) -> tuple[float, float]:
    """Return the seconds until Python prints its first line, and until it ends."""
    with TemporaryDirectory() as folder:  # a new one, or a study would only resume
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, **pipes) as process:
            process.stdout.readline()
            first = time.perf_counter() - start
            process.stdout.read()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return first, time.perf_counter() - start


def measure(small: bool) -> Iterator[Row]:
    commands = list(TARGETS)[: 1 if small else None]
    calls = [IMPORTS, *(("-m", "noisegame", *command.split()) for command in commands)]
    # The shortest of several turns, so the first may fill the compiler's cache.
    turns = [[waited(*call) for call in calls] for _ in range(1 if small else 3)]
    first, whole = np.min(turns, axis=0).T
    imports = f"imports, {duration(whole[0])}"
    yield Row("run anes96, to its finding", imports, first[1] / whole[0], at_most=1)
    for command, seconds in zip(commands, whole[1:], strict=True):
        yield Row(f"{command}, with its report", imports, seconds / whole[0], TARGETS[command])


if __name__ == "__main__":
    timing.main(measure)
