"""Cut what is left of a study into batches, send them out, and store what comes back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import chain, islice

from noisegame._sweep.cell import Cell
from noisegame._sweep.executors import WorkerPool
from noisegame._sweep.experiment import BLOCK_SIZE
from noisegame._sweep.store import Checkpoint, Store
from noisegame._sweep.tally import Tally
from noisegame._sweep.worker import Chunk, Finish, Task, TaskResult

# These shape the batches, and so how much a kill can lose. They never change a result.
_BATCH_SECONDS = 0.5
_LONGEST_BATCH_SECONDS = 20.0
_SETUPS_PER_BATCH = 10  # Each worker solves a cell's game anew, so a batch should outweigh that.


class Schedule:
    """A study's cells, and how far each has come. Work is measured in estimated seconds."""

    def __init__(self, cells: Sequence[Cell], store: Store) -> None:
        self._cells, self._store = cells, store
        self.checkpoints = [store.checkpoint(cell.identity, cell.replicates) for cell in cells]
        self._seconds_in_all = sum(_seconds(Finish(cell, None)) for cell in cells)
        self.seconds_left = sum(
            _seconds(Finish(cell, point.whole_blocks))
            for cell, point in zip(cells, self.checkpoints, strict=True)
            if point.rows is None
        )
        self._early: dict[tuple[int, int], list[Tally]] = {}  # chunks ahead of their turn
        self._finishes: deque[Finish] = deque()

    @property
    def finished(self) -> bool:
        return all(point.rows is not None for point in self.checkpoints)

    @property
    def share_done(self) -> float:
        return min(max(1 - self.seconds_left / self._seconds_in_all, 0.0), 1.0)

    @property
    def memory_per_worker(self) -> float:
        return max(cell.cost.memory for cell in self._cells)

    def workers_with_work(self, workers: int) -> int:
        return sum(1 for _ in islice(self._tasks(), workers))

    def run(self, pool: WorkerPool, advance: Callable[[float], None]) -> None:
        """Do all that is left. `advance` is told the share of the study that is done."""
        fresh = self._tasks()
        running: dict[Future[list[TaskResult]], list[Task]] = {}
        advance(self.share_done)
        while True:
            room = pool.capacity()
            while len(running) < room and (batch := self._next_batch(fresh)):
                running[pool.submit(batch)] = batch
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._receive(running.pop(future), future.result())
            advance(self.share_done)

    def _tasks(self) -> Iterator[Task]:
        for cell in self._cells:
            point = self.checkpoints[cell.position]
            if point.rows is not None:
                continue
            start, stop, length = point.reached, _in_whole_blocks(cell), _chunk_length(cell)
            if stop - start <= length:
                yield Finish(cell, point.whole_blocks)
            else:
                for first in range(start, stop, length):
                    yield Chunk(cell, first, min(first + length, stop))

    def _next_batch(self, fresh: Iterator[Task]) -> list[Task]:
        finishes = (self._finishes.popleft() for _ in range(len(self._finishes)))
        batch, seconds = [], 0.0
        for task in chain(finishes, fresh):
            batch.append(task)
            seconds += _seconds(task)
            if seconds >= 0.8 * _BATCH_SECONDS:
                break
        return batch

    def _receive(self, batch: list[Task], results: list[TaskResult]) -> None:
        for task, result in zip(batch, results, strict=True):
            self.seconds_left -= _seconds(task)
            if isinstance(result, Checkpoint):
                self.checkpoints[task.cell.position] = result
            elif isinstance(task, Chunk):
                self._early[task.cell.position, task.start] = result
                self._add_in_order(task.cell)
        positions = {task.cell.position for task in batch}
        self._store.keep(self.checkpoints[position] for position in positions)

    def _add_in_order(self, cell: Cell) -> None:
        point = self.checkpoints[cell.position]
        while tallies := self._early.pop((cell.position, point.reached), None):
            total = point.whole_blocks
            for tally in tallies:
                total = tally.after(total)
            point = self.checkpoints[cell.position] = replace(point, whole_blocks=total)
        if point.reached == _in_whole_blocks(cell):
            self._finishes.append(Finish(cell, point.whole_blocks))


def _in_whole_blocks(cell: Cell) -> int:
    return cell.replicates - cell.replicates % BLOCK_SIZE


def _chunk_length(cell: Cell) -> int:
    worthwhile = min(_SETUPS_PER_BATCH * cell.cost.setup, _LONGEST_BATCH_SECONDS)
    seconds = max(_BATCH_SECONDS, worthwhile)
    return BLOCK_SIZE * max(1, round(seconds / (BLOCK_SIZE * cell.cost.replicate)))


def _seconds(task: Task) -> float:
    cost = task.cell.cost
    if isinstance(task, Chunk):
        return (task.stop - task.start) * cost.replicate
    done = task.earlier.replicates if task.earlier else 0
    return cost.setup + (task.cell.replicates - done) * cost.replicate
