"""The work that is sent out: chunks of a cell's replicates, and the finishing of a cell."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from noisegame._sweep.cell import Cell, Values, naming_cell
from noisegame._sweep.experiment import BLOCK_SIZE, Experiment, blocks
from noisegame._sweep.store import Checkpoint, pack
from noisegame._sweep.tally import Tally
from noisegame._sweep.user_code import pickled

_CELLS_KEPT_READY = 2  # A cell is finished after the next one has begun.


@dataclass(frozen=True)
class Chunk:
    """Whole blocks from the middle of a cell, to be added up in order by the sender."""

    cell: Cell
    start: int
    stop: int


@dataclass(frozen=True)
class Finish:
    """All that is left of a cell after the blocks in `earlier`, and its rows of results."""

    cell: Cell
    earlier: Tally | None


Task = Chunk | Finish
TaskResult = list[Tally] | Checkpoint  # of a Chunk, or of a Finish


class Worker(threading.local):
    """Holds what builds a cell's experiment from its swept values, and the user's `code` in it.

    Each of a Dask worker's threads has experiments of its own, and none is ever sent on.
    """

    def __init__(self, experiment_of: Callable[[Values], Experiment], code: object = None) -> None:
        self._experiment_of, self._code = experiment_of, code
        self._ready: dict[int, Experiment] = {}

    def __reduce__(self) -> tuple[type[Worker], tuple[object, ...]]:
        return Worker, (self._experiment_of,)

    def pickled(self) -> bytes:
        return pickled(self, self._code)

    def run(self, tasks: list[Task]) -> list[TaskResult]:
        return [self._run(task) for task in tasks]

    def _run(self, task: Task) -> TaskResult:
        with naming_cell(task.cell.values):
            experiment = self.experiment(task.cell)
            if isinstance(task, Finish):
                return _finish(experiment, task)
            return list(_tallies(experiment, task.cell, task.start, task.stop))

    def experiment(self, cell: Cell) -> Experiment:
        if cell.position not in self._ready:
            if len(self._ready) == _CELLS_KEPT_READY:
                del self._ready[next(iter(self._ready))]
            self._ready[cell.position] = self._experiment_of(cell.values)
        return self._ready[cell.position]


def _tallies(experiment: Experiment, cell: Cell, start: int, stop: int) -> Iterator[Tally]:
    for block in blocks(cell.seed, start, stop):
        yield Tally.of(experiment.draw(block), block.replicates)


def _finish(experiment: Experiment, task: Finish) -> Checkpoint:
    cell = task.cell
    total = whole_blocks = task.earlier
    for tally in _tallies(experiment, cell, total.replicates if total else 0, cell.replicates):
        total = tally.after(total)
        if tally.replicates == BLOCK_SIZE:
            whole_blocks = total
    assert total is not None  # a cell has at least one replicate
    rows = pack(total.rows(experiment), experiment.details(total.by_quantity()))
    return Checkpoint(cell.identity, cell.replicates, whole_blocks, rows)
