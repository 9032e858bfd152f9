"""The work that is sent out: chunks of a cell's replicates, and the finishing of a cell."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from noisegame._sweep.cell import Cell, Values, naming_cell
from noisegame._sweep.experiment import BLOCK_SIZE, Experiment, blocks
from noisegame._sweep.garbage import Garbage
from noisegame._sweep.store import Checkpoint, pack
from noisegame._sweep.tally import Tally
from noisegame._sweep.user_code import pickled

_CELLS_KEPT_READY = 2  # A cell is finished after the next one has begun.
_GROWTH = 8  # of a divisible cell's pieces, from the single replicate that is timed first


@dataclass(frozen=True)
class Chunk:
    """Replicates from the middle of a cell, to be added up in order by the sender."""

    cell: Cell
    start: int
    stop: int


@dataclass(frozen=True)
class Finish:
    """All that is left of a cell after the replicates in `earlier`, and its rows of results."""

    cell: Cell
    earlier: Tally | None

    @property
    def start(self) -> int:
        return self.earlier.replicates if self.earlier else 0

    @property
    def stop(self) -> int:
        return self.cell.replicates


@dataclass(frozen=True)
class Drawn:
    """A task's first replicates, or all of them."""

    tallies: list[Tally]
    pace: float | None = None  # seconds for each replicate of a divisible cell, as measured


Task = Chunk | Finish
TaskResult = Drawn | Checkpoint  # the latter of a Finish that had time to finish


class Worker(threading.local):
    """Holds what builds a cell's experiment from its swept values, and the user's `code` in it.

    Each of a Dask worker's threads has experiments of its own, and none is ever sent on.
    """

    def __init__(self, experiment_of: Callable[[Values], Experiment], code: object = None) -> None:
        self._experiment_of, self._code = experiment_of, code
        self._ready: dict[int, Experiment] = {}
        self._garbage = Garbage()

    def __reduce__(self) -> tuple[type[Worker], tuple[object, ...]]:
        return Worker, (self._experiment_of,)

    def pickled(self) -> bytes:
        return pickled(self, self._code)

    def run(self, tasks: list[Task], seconds: float = math.inf) -> list[TaskResult]:
        """Do the tasks. Of divisible cells, whose cost is only a guess, do so many seconds."""
        deadline, results = time.monotonic() + seconds, list[TaskResult]()
        for task in tasks:
            late = results and task.cell.cost.divisible and time.monotonic() > deadline
            with naming_cell(task.cell.values):
                results.append(Drawn([]) if late else self._run(task, deadline))
            self._garbage.collect_if_large()
        return results

    def _run(self, task: Task, deadline: float) -> TaskResult:
        experiment = self.experiment(task.cell)
        if task.cell.cost.divisible:
            assert experiment.divisible
            drawn = _drawn_by(deadline, experiment, task)
        else:
            drawn = Drawn(_tallies(experiment, task.cell, task.start, task.stop))
        reached = task.start + sum(tally.replicates for tally in drawn.tallies)
        if isinstance(task, Finish) and reached == task.stop:
            return _finish(experiment, task, drawn.tallies)
        return drawn

    def experiment(self, cell: Cell) -> Experiment:
        if cell.position not in self._ready:
            if len(self._ready) == _CELLS_KEPT_READY:
                del self._ready[next(iter(self._ready))]
            self._ready[cell.position] = self._experiment_of(cell.values)
        return self._ready[cell.position]


def _tallies(experiment: Experiment, cell: Cell, start: int, stop: int) -> list[Tally]:
    drawn = blocks(cell.seed, start, stop)
    return [Tally.of(experiment.draw(block), block.replicates) for block in drawn]


def _drawn_by(deadline: float, experiment: Experiment, task: Task) -> Drawn:
    """Draw one replicate, and then as many as there is time for."""
    tallies, start, count, pace = [], task.start, 1, None
    while (count := min(count, task.stop - start)) > 0:
        began = time.monotonic()
        tallies += _tallies(experiment, task.cell, start, start + count)
        now = time.monotonic()
        pace = max(now - began, 1e-6) / count
        start, count = start + count, int(min(_GROWTH * count, (deadline - now) / pace + 0.5))
    return Drawn(tallies, pace)


def _finish(experiment: Experiment, task: Finish, tallies: list[Tally]) -> Checkpoint:
    cell = task.cell
    total = resumable = task.earlier
    for tally in tallies:
        total = tally.after(total)
        if cell.cost.divisible or tally.replicates == BLOCK_SIZE:
            resumable = total
    assert total is not None  # a cell has at least one replicate
    details = experiment.details(total.by_quantity())
    if total.records:
        details["replicates"] = {"record": list(total.records)}
    rows = pack(total.rows(experiment), details)
    return Checkpoint(cell.identity, cell.replicates, resumable, rows)
