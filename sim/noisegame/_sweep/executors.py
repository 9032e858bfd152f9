"""Where a study's batches run: in this process, in local processes, or on a Dask cluster."""

from __future__ import annotations

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

import loky

from noisegame import __version__
from noisegame._common import (
    Caveat,
    InputError,
    NoisegameWarning,
    check_memory,
    free_memory,
    one_thread,
    require_extra,
)
from noisegame._sweep.worker import Task, TaskResult, Worker
from noisegame._sweep.worker_process import initialise, run_in_process, run_on_one_thread

_CONNECT_SECONDS = 5
_BATCHES_PER_WORKER = 2  # One runs while the next waits.
_SECONDS_PER_PROCESS = 4  # Less work than this does not repay starting one.
_PROCESS_BYTES = 200e6
# The last is for Apple's Accelerate, which nothing can limit once it is loaded.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
)  # fmt: skip


@dataclass(frozen=True)
class WorkerPool:
    """A `concurrent.futures` executor whose workers already hold the data."""

    submit: Callable[[list[Task], float], Future[list[TaskResult]]]
    capacity: Callable[[], int]  # how many batches to keep submitted
    is_this_process: bool = False


def worthwhile_workers(seconds: float, bytes_each: float) -> int:
    """Return as many processes as the cores, the memory and the size of the work justify."""
    by_memory = free_memory() / (2 * _PROCESS_BYTES + bytes_each)  # with room to spare
    return max(1, int(min(loky.cpu_count(), seconds / _SECONDS_PER_PROCESS, by_memory)))


@contextmanager
def this_process(worker: Worker) -> Iterator[WorkerPool]:
    def submit(tasks: list[Task], seconds: float) -> Future[list[TaskResult]]:
        future: Future[list[TaskResult]] = Future()
        with warnings.catch_warnings(action="ignore", category=NoisegameWarning):
            future.set_result(worker.run(tasks, seconds))
        return future

    # One thread everywhere: BLAS rounds differently when it splits a sum.
    with one_thread():
        yield WorkerPool(submit, lambda: 1, is_this_process=True)


@contextmanager
def local_processes(worker: Worker, count: int) -> Iterator[WorkerPool]:
    check_memory(round(count * _PROCESS_BYTES), f"Starting {count:,} workers", "Use fewer workers")
    # Unlike the standard library's, loky's workers do not run the user's script again.
    executor = loky.ProcessPoolExecutor(
        count,
        initializer=initialise,
        initargs=(worker.pickled(), os.getpid()),
        env=dict.fromkeys(_THREAD_VARIABLES, "1"),
    )
    try:
        yield WorkerPool(
            partial(executor.submit, run_in_process), lambda: _BATCHES_PER_WORKER * count
        )
    except BrokenExecutor:
        raise ChildProcessError(
            "A worker process was killed, perhaps for lack of memory. Run the same command "
            "again, with fewer workers if need be: a study's folder keeps what was finished."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def dask_cluster(worker: Worker, address: str) -> Iterator[WorkerPool]:
    with _connect(address) as client:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        _check_versions(client, address)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A batch, not scattered data: the scheduler can send it again if its holder dies.
            remote_worker = client.submit(pickle.loads, worker.pickled(), pure=False)
        executor = client.get_executor(pure=False)

        def capacity() -> int:
            return _BATCHES_PER_WORKER * max(1, sum(client.nthreads().values()))

        try:
            yield WorkerPool(partial(executor.submit, run_on_one_thread, remote_worker), capacity)
        except (KilledWorker, CommClosedError, CancelledError) as error:
            _close_quietly(client)
            raise ConnectionError(
                f"The Dask cluster at {address} was lost, or its workers keep dying "
                f"({type(error).__name__}). Run the same command again when it is back: "
                "a study's folder keeps what was finished."
            ) from None


def _connect(address: str) -> Any:
    require_extra("dask", "distributed", purpose="A scheduler")
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None


def _close_quietly(client: Any) -> None:
    """A client that is closed while it tries to reconnect logs a traceback."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        client.close()
    finally:
        log.disabled = was_disabled


def _check_versions(client: Any, address: str) -> None:
    """Ask through the standard library, which a machine without noisegame can still run."""
    probe = (resolve_name, "noisegame:__version__")
    workers = client.run(*probe, on_error="return")
    try:
        scheduler = client.run_on_scheduler(*probe)
    except (ImportError, AttributeError) as error:
        scheduler = error
    machines = {f"worker at {name}": theirs for name, theirs in workers.items()}
    for name, theirs in ({f"scheduler at {address}": scheduler} | machines).items():
        if theirs != __version__:
            found = f"noisegame {theirs}" if isinstance(theirs, str) else "no noisegame"
            raise InputError(
                f"The Dask {name} has {found}. Install noisegame {__version__} on the scheduler "
                "and on every worker."
            )
    if not workers:
        warnings.warn(
            Caveat(
                "no_workers_yet",
                f"The scheduler has no workers yet. The study waits for one: dask worker {address}",
                routine=True,
            ),
            NoisegameWarning,
            stacklevel=2,
        )
