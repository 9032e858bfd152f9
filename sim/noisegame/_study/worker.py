"""The work that is sent out: stretches of a cell's replicates, and the finishing of a cell."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from noisegame._errors import NoisegameWarning
from noisegame._scenario.scenario import Scenario
from noisegame._study.experiment import BLOCK_SIZE, Experiment, blocks
from noisegame._study.from_scenario import experiment_of
from noisegame._study.grid import Cell, naming_cell
from noisegame._study.store import Checkpoint, pack_rows
from noisegame._study.tally import Tally

_CELLS_KEPT_READY = 2  # A cell is finished after the next one has begun.
_RECORDING_WARNINGS = threading.Lock()  # A Dask worker's threads share the warning filters.


@dataclass(frozen=True)
class Stretch:
    """Whole blocks from the middle of a cell, to be added up in order by the sender."""

    cell: Cell
    start: int
    stop: int


@dataclass(frozen=True)
class Finish:
    """All that is left of a cell after the blocks in `earlier`, and its rows of results."""

    cell: Cell
    earlier: Tally | None


Piece = Stretch | Finish


@dataclass(frozen=True)
class PieceResult:
    outcome: list[Tally] | Checkpoint  # of a Stretch, or of a Finish
    caveats: list[str]


@dataclass
class Worker:
    """Holds the scenario with its data, so that tasks carry only the swept values."""

    scenario: Scenario
    _ready: dict[str, Experiment] = field(default_factory=dict)

    def do(self, pieces: list[Piece]) -> list[PieceResult]:
        results = []
        for piece in pieces:
            experiment, caveats = self._experiment(piece.cell)
            if isinstance(piece, Finish):
                results.append(PieceResult(_finish(experiment, piece), caveats))
            else:
                tallies = _tallies(experiment, piece.cell, piece.start, piece.stop)
                results.append(PieceResult(list(tallies), caveats))
        return results

    def _experiment(self, cell: Cell) -> tuple[Experiment, list[str]]:
        with _RECORDING_WARNINGS, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NoisegameWarning)
            if cell.identity not in self._ready:
                if len(self._ready) == _CELLS_KEPT_READY:
                    del self._ready[next(iter(self._ready))]
                with naming_cell(cell.values):
                    experiment = experiment_of(self.scenario.with_settings(cell.values))
                self._ready[cell.identity] = experiment
            caveats = [str(item.message) for item in caught if item.category is NoisegameWarning]
            return self._ready[cell.identity], caveats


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
