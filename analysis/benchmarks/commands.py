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
TURNS = 5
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
    """A shared machine's speed drifts, so each run is set against the imports just around it."""
    commands = list(TARGETS)[: 1 if small else None]
    imports, times = [waited(*IMPORTS)[1]], []
    for command in commands * (1 if small else TURNS):
        times.append(waited("-m", "noisegame", *command.split()))
        imports.append(waited(*IMPORTS)[1])
    around = np.convolve(imports, [0.5, 0.5], "valid")
    # The median, so that the first turn may fill the compiler's cache.
    first, whole = np.median((times / around[:, None]).reshape(-1, len(commands), 2), axis=0).T
    against = f"imports, {duration(np.median(imports))}"
    yield Row("run anes96, to its finding", against, first[0], at_most=1)
    for command, ratio in zip(commands, whole, strict=True):
        yield Row(f"{command}, with its report", against, ratio, TARGETS[command])


if __name__ == "__main__":
    timing.main(measure)
