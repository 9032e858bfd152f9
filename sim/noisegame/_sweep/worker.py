"""The work that is sent out: chunks of a cell's replicates, and the finishing of a cell."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from noisegame._scenario import ResolvedScenario
from noisegame._sweep.experiment import BLOCK_SIZE, Experiment, blocks
from noisegame._sweep.grid import Cell, naming_cell
from noisegame._sweep.kind import StudyKind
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
    """Holds the scenario with its data, so that tasks carry only the swept values.

    Each of a Dask worker's threads has experiments of its own, and none is ever sent on.
    """

    def __init__(self, scenario: ResolvedScenario, kind: StudyKind) -> None:
        self._scenario, self._kind = scenario, kind
        self._ready: dict[str, Experiment] = {}

    def __reduce__(self) -> tuple[type[Worker], tuple[ResolvedScenario, StudyKind]]:
        return Worker, (self._scenario, self._kind)

    def pickled(self) -> bytes:
        return pickled(self, self._kind.code)

    def run(self, tasks: list[Task]) -> list[TaskResult]:
        return [self._run(task) for task in tasks]

    def _run(self, task: Task) -> TaskResult:
        with naming_cell(task.cell.values):
            experiment = self.experiment(task.cell)
            if isinstance(task, Finish):
                return _finish(experiment, task)
            return list(_tallies(experiment, task.cell, task.start, task.stop))

    def experiment(self, cell: Cell) -> Experiment:
        if cell.identity not in self._ready:
            if len(self._ready) == _CELLS_KEPT_READY:
                del self._ready[next(iter(self._ready))]
            scenario = self._scenario.with_settings(cell.values)
            self._ready[cell.identity] = self._kind.experiment(scenario)
        return self._ready[cell.identity]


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
