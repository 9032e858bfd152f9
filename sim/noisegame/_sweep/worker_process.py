"""What runs inside a worker process.

This module imports little, so that a new process takes its data at once and its parent can go on
to start the next. The slow imports then happen in all of them together.
"""

from __future__ import annotations

import os
import pickle
import signal
import threading
import warnings
from typing import TYPE_CHECKING

import psutil
from threadpoolctl import threadpool_limits

from noisegame._common import NoisegameWarning

if TYPE_CHECKING:
    from noisegame._sweep.worker import Task, TaskResult, Worker

_worker: Worker  # in a local process, what it was sent when it started


def initialise(pickled_worker: bytes, parent: int) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    _worker = pickle.loads(pickled_worker)


def run_in_process(tasks: list[Task], seconds: float) -> list[TaskResult]:
    return run_on_one_thread(_worker, tasks, seconds)


def run_on_one_thread(worker: Worker, tasks: list[Task], seconds: float) -> list[TaskResult]:
    # Neither is restored, because a Dask worker's other threads may be at work.
    threadpool_limits(1)
    warnings.simplefilter("ignore", NoisegameWarning)  # the grid and the results carry them
    return worker.run(tasks, seconds)


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so they watch it."""
    try:
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            psutil.wait_procs([process], timeout=0.5)
    finally:
        os._exit(1)
