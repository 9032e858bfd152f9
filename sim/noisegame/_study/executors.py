"""Where a study's tasks run: in this process, in local processes, or on a Dask cluster."""

from __future__ import annotations

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import loky
import psutil
from threadpoolctl import threadpool_limits

from noisegame._errors import InputError, NoisegameWarning
from noisegame._scenario.limits import free_memory
from noisegame._study.worker import Piece, PieceResult, Worker

_CONNECT_SECONDS = 5
_TASKS_PER_WORKER = 2  # One runs while the next waits.
_SECONDS_PER_PROCESS = 4  # Less work than this does not repay starting one.
_PROCESS_BYTES = 400e6
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_resident: Worker  # in a local worker process, what it was sent when it started


@dataclass(frozen=True)
class Pool:
    """A `concurrent.futures` executor whose workers already hold the scenario and its data."""

    submit: Callable[[list[Piece]], Future[list[PieceResult]]]
    capacity: Callable[[], int]  # how many tasks to keep submitted


def worthwhile_workers(seconds: float, bytes_each: float) -> int:
    """Return as many processes as the cores, the memory and the size of the work justify."""
    by_memory = free_memory() / (_PROCESS_BYTES + bytes_each)
    return max(1, int(min(loky.cpu_count(), seconds / _SECONDS_PER_PROCESS, by_memory)))


@contextmanager
def this_process(worker: Worker) -> Iterator[Pool]:
    def submit(pieces: list[Piece]) -> Future[list[PieceResult]]:
        future: Future[list[PieceResult]] = Future()
        with warnings.catch_warnings(action="ignore", category=NoisegameWarning):
            future.set_result(worker.do(pieces))
        return future

    # One thread everywhere: BLAS rounds differently when it splits a sum.
    with threadpool_limits(1):
        yield Pool(submit, lambda: 1)


@contextmanager
def local_processes(worker: Worker, count: int) -> Iterator[Pool]:
    # Unlike the standard library's, loky's workers do not run the user's script again.
    executor = loky.ProcessPoolExecutor(
        count,
        initializer=_move_in,
        initargs=(worker, os.getpid()),
        env=dict.fromkeys(_THREAD_VARIABLES, "1"),
    )
    try:
        yield Pool(partial(executor.submit, _do_as_resident), lambda: _TASKS_PER_WORKER * count)
    except BrokenExecutor:
        raise ChildProcessError(
            "A worker process was killed, perhaps for lack of memory. Run the same command "
            "again, with fewer workers if need be: a study's folder keeps what was finished."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


def _move_in(worker: Worker, parent: int) -> None:
    global _resident
    _resident = worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so they watch it."""
    try:
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            psutil.wait_procs([process], timeout=0.5)
    finally:
        os._exit(1)


def _do_as_resident(pieces: list[Piece]) -> list[PieceResult]:
    return _do_on_one_thread(_resident, pieces)


def _do_on_one_thread(worker: Worker, pieces: list[Piece]) -> list[PieceResult]:
    # Neither is restored, because a Dask worker's other threads may be at work.
    threadpool_limits(1)
    warnings.simplefilter("ignore", NoisegameWarning)  # the grid and the results carry them
    return worker.do(pieces)


@contextmanager
def dask_cluster(worker: Worker, address: str) -> Iterator[Pool]:
    with _connect(address) as client:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        _check_workers(client, address)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task, not scattered data: the scheduler can send it again if its holder dies.
            resident = client.submit(_itself, worker, pure=False)
        executor = client.get_executor(pure=False)

        def capacity() -> int:
            return _TASKS_PER_WORKER * max(1, sum(client.nthreads().values()))

        try:
            yield Pool(partial(executor.submit, _do_on_one_thread, resident), capacity)
        except (KilledWorker, CommClosedError, CancelledError) as error:
            raise ConnectionError(
                f"The Dask cluster at {address} was lost, or its workers keep dying "
                f"({type(error).__name__}). Run the same command again when it is back: "
                "a study's folder keeps what was finished."
            ) from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. Install it with: pip install "noisegame[dask]"'
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None


def _check_workers(client: Any, address: str) -> None:
    installed = client.run(version, "noisegame", on_error="return")
    for name, theirs in installed.items():
        if theirs != version("noisegame"):
            found = "no noisegame" if isinstance(theirs, PackageNotFoundError) else theirs
            raise InputError(
                f"The Dask worker at {name} has {found}. Install noisegame "
                f"{version('noisegame')} on the scheduler and on every worker."
            )
    if not installed:
        warnings.warn(
            f"The scheduler has no workers yet. The study waits for one: dask worker {address}",
            NoisegameWarning,
            stacklevel=2,
        )


def _itself(worker: Worker) -> Worker:
    return worker
