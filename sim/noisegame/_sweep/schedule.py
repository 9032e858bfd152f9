"""Cut what is left of a study into batches, send them out, and store what comes back."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from noisegame._sweep.cell import Cell
from noisegame._sweep.executors import WorkerPool
from noisegame._sweep.experiment import BLOCK_SIZE
from noisegame._sweep.store import Store
from noisegame._sweep.tally import Tally
from noisegame._sweep.worker import Chunk, Drawn, Finish, Task, TaskResult

# These shape the batches, and so how much a kill can lose. They never change a result.
_BATCH_SECONDS, _BATCH_SECONDS_IN_PROCESS = 0.5, 0.1
_LONGEST_BATCH_SECONDS, _LONGEST_DIVISIBLE_SECONDS = 20.0, 2.0
_SETUPS_PER_BATCH = 10  # Each worker solves a cell's game anew, so a batch should outweigh that.
_SECONDS_BETWEEN_SAVES = 0.4
_WORK_PER_SAVE = 10  # times as long as the last save took


class Schedule:
    """A study's cells, and how far each has come. Work is measured in estimated seconds."""

    def __init__(self, cells: Sequence[Cell], store: Store) -> None:
        self._cells, self._store = cells, store
        self.checkpoints = [store.checkpoint(cell.identity, cell.replicates) for cell in cells]
        # A heap of the replicates not yet sent: a cell's position, a start and a stop.
        self._unsent = [
            (cell.position, point.reached, cell.replicates)
            for cell, point in zip(cells, self.checkpoints, strict=True)
            if point.rows is None
        ]
        self._seconds_in_all = sum(_seconds(cell, cell.replicates) for cell in cells)
        self.seconds_left = sum(_seconds(cells[i], stop - start) for i, start, stop in self._unsent)
        self._replicates_to_do = sum(stop - start for _, start, stop in self._unsent)
        self._early: dict[tuple[int, int], list[Tally]] = {}  # chunks ahead of their turn
        self._paces: dict[int, float] = {}  # as measured, by position
        self._unsaved: set[int] = set()
        self._next_save = 0.0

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
        tasks = 0
        for position, start, stop in self._unsent[:workers]:
            cell = self._cells[position]
            if cell.cost.divisible:
                tasks += max(1, stop - start)
            else:
                length = self._length(cell, _batch_seconds(cell))
                tasks += max(1, math.ceil((_last_edge(cell) - start) / length))
        return min(tasks, workers)

    def run(self, pool: WorkerPool, advance: Callable[[float], None]) -> None:
        """Do all that is left. `advance` is told the share of the study that is done."""
        running: dict[Future[list[TaskResult]], list[Task]] = {}
        advance(self.share_done)
        try:
            while self._unsent or running:
                room = pool.capacity()
                while len(running) < room and self._unsent:
                    first = self._cells[self._unsent[0][0]]
                    here = pool.is_this_process
                    seconds = _BATCH_SECONDS_IN_PROCESS if here else _batch_seconds(first)
                    batch = self._next_batch(seconds, math.ceil(self._replicates_to_do / room))
                    running[pool.submit(batch, seconds)] = batch
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    for task, result in zip(running.pop(future), future.result(), strict=True):
                        self._receive(task, result)
                if time.monotonic() >= self._next_save:
                    self._save()
                advance(self.share_done)
        finally:
            self._save()

    def _next_batch(self, seconds: float, replicates: int) -> list[Task]:
        """Return about so many seconds of work, and no more than a worker's share of replicates."""
        batch, filled = list[Task](), 0.0
        while self._unsent and filled < 0.8 * seconds and (replicates > 0 or not batch):
            batch.append(task := self._next_task(seconds, max(replicates, 1)))
            count = task.stop - task.start
            filled += count * self._pace(task.cell)
            filled += task.cell.cost.setup if isinstance(task, Finish) else 0
            replicates -= count
        return batch

    def _next_task(self, seconds: float, most: int) -> Task:
        position, start, stop = heapq.heappop(self._unsent)
        cell, point = self._cells[position], self.checkpoints[position]
        length, edge = self._length(cell, seconds), min(stop, _last_edge(cell))
        if cell.cost.divisible:
            length = min(length, most)
        if start == point.reached and stop == cell.replicates and edge - start <= length:
            return Finish(cell, point.tally)
        if (end := min(start + length, edge)) < edge:
            heapq.heappush(self._unsent, (position, end, stop))
        return Chunk(cell, start, end)

    def _pace(self, cell: Cell) -> float:
        return self._paces.get(cell.position, cell.cost.replicate)

    def _length(self, cell: Cell, seconds: float) -> int:
        step = 1 if cell.cost.divisible else BLOCK_SIZE
        return step * max(1, round(seconds / (step * self._pace(cell))))

    def _receive(self, task: Task, result: TaskResult) -> None:
        cell, reached = task.cell, task.stop
        if isinstance(result, Drawn):
            reached = task.start + sum(tally.replicates for tally in result.tallies)
            if result.pace:
                self._paces[cell.position] = result.pace
            if reached < task.stop or isinstance(task, Finish):  # its time ran out
                heapq.heappush(self._unsent, (cell.position, reached, task.stop))
            if result.tallies:
                self._early[cell.position, task.start] = result.tallies
                self._add_in_order(cell)
        else:
            self.checkpoints[cell.position] = result
        self.seconds_left -= _seconds(cell, reached - task.start)
        self._unsaved.add(cell.position)

    def _add_in_order(self, cell: Cell) -> None:
        point = self.checkpoints[cell.position]
        while tallies := self._early.pop((cell.position, point.reached), None):
            total = point.tally
            for tally in tallies:
                total = tally.after(total)
            point = self.checkpoints[cell.position] = replace(point, tally=total)
        if point.reached == _last_edge(cell):
            heapq.heappush(self._unsent, (cell.position, point.reached, cell.replicates))

    def _save(self) -> None:
        began = time.monotonic()
        self._store.keep(self.checkpoints[position] for position in self._unsaved)
        self._unsaved.clear()
        now = time.monotonic()
        self._next_save = now + max(_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * (now - began))


def _last_edge(cell: Cell) -> int:
    """Return where the cell's chunks end. A block that cannot be added to later is a Finish's."""
    return cell.replicates - (0 if cell.cost.divisible else cell.replicates % BLOCK_SIZE)


def _batch_seconds(cell: Cell) -> float:
    longest = _LONGEST_DIVISIBLE_SECONDS if cell.cost.divisible else _LONGEST_BATCH_SECONDS
    return max(_BATCH_SECONDS, min(_SETUPS_PER_BATCH * cell.cost.setup, longest))


def _seconds(cell: Cell, replicates: int) -> float:
    return replicates * (cell.cost.replicate + cell.cost.setup / cell.replicates)
