"""Do the work that some cells lack, wherever the user wants it done. It needs no scenario."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from noisegame._common import InputError, Progress, whole_number
from noisegame._sweep import executors
from noisegame._sweep.cell import Cell
from noisegame._sweep.schedule import Schedule
from noisegame._sweep.store import Checkpoint, Store
from noisegame._sweep.worker import Worker


def run_cells(
    cells: Sequence[Cell],
    store: Store,
    worker: Worker,
    workers: int | None,
    scheduler: str | None,
    report: Progress,
) -> list[Checkpoint]:
    """Return every cell finished, keeping progress in the store as it is made."""
    schedule = Schedule(cells, store)
    if not schedule.finished:
        # Steps are replicates, weighted by their cost so that the time left is right.
        stage = "Resuming" if schedule.share_done else "Simulating"
        steps = sum(cell.replicates for cell in cells)
        with _pool(worker, schedule, workers, scheduler) as pool:
            schedule.run(pool, lambda share: report(stage, round(share * steps), steps))
    return schedule.checkpoints


def check_workers(workers: object, scheduler: object) -> None:
    if workers is not None and whole_number(workers, "workers", at_least=1) > 1 and scheduler:
        raise InputError("A scheduler brings its own workers. Give workers or a scheduler.")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError('The scheduler must be an address, such as "tcp://127.0.0.1:8786".')


def _pool(
    worker: Worker, schedule: Schedule, workers: int | None, scheduler: str | None
) -> AbstractContextManager[executors.WorkerPool]:
    if scheduler is not None:
        return executors.dask_cluster(worker, scheduler)
    if workers is None:
        workers = executors.worthwhile_workers(schedule.seconds_left, schedule.memory_per_worker)
    if (workers := schedule.workers_with_work(workers)) == 1:
        return executors.this_process(worker)
    return executors.local_processes(worker, workers)
