"""The work that is sent out: stretches of a cell's replicates, and the finishing of a cell."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from noisegame._scenario import ResolvedScenario
from noisegame._study.experiment import BLOCK_SIZE, Experiment, blocks
from noisegame._study.from_scenario import experiment_of
from noisegame._study.grid import Cell, naming_cell
from noisegame._study.store import Checkpoint, pack_rows
from noisegame._study.tally import Tally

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


Piece = Chunk | Finish
PieceResult = list[Tally] | Checkpoint  # of a Chunk, or of a Finish


class Worker(threading.local):
    """Holds the scenario with its data, so that tasks carry only the swept values.

    Each of a Dask worker's threads has experiments of its own, and none is ever sent on.
    """

    def __init__(self, scenario: ResolvedScenario) -> None:
        self._scenario = scenario
        self._ready: dict[str, Experiment] = {}

    def __reduce__(self) -> tuple[type[Worker], tuple[ResolvedScenario]]:
        return Worker, (self._scenario,)

    def do(self, pieces: list[Piece]) -> list[PieceResult]:
        return [self._do(piece) for piece in pieces]

    def _do(self, piece: Piece) -> PieceResult:
        with naming_cell(piece.cell.values):
            experiment = self._experiment(piece.cell)
            if isinstance(piece, Finish):
                return _finish(experiment, piece)
            return list(_tallies(experiment, piece.cell, piece.start, piece.stop))

    def _experiment(self, cell: Cell) -> Experiment:
        if cell.identity not in self._ready:
            if len(self._ready) == _CELLS_KEPT_READY:
                del self._ready[next(iter(self._ready))]
            self._ready[cell.identity] = experiment_of(self._scenario.with_settings(cell.values))
        return self._ready[cell.identity]


def _tallies(experiment: Experiment, cell: Cell, start: int, stop: int) -> Iterator[Tally]:
    for block in blocks(cell.seed, start, stop):
        yield Tally.of(experiment.draw(block), block.replicates)


def _finish(experiment: Experiment, piece: Finish) -> Checkpoint:
    cell = piece.cell
    total = whole_blocks = piece.earlier
    for tally in _tallies(experiment, cell, total.replicates if total else 0, cell.replicates):
        total = tally.after(total)
        if tally.replicates == BLOCK_SIZE:
            whole_blocks = total
    assert total is not None  # a cell has at least one replicate
    rows = pack_rows(total.rows(experiment))
    return Checkpoint(cell.identity, cell.replicates, whole_blocks, rows)
