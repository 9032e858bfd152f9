"""Cut what is left of a study into tasks, send them out, and store what comes back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import chain, islice

from noisegame._study.executors import Pool
from noisegame._study.experiment import BLOCK_SIZE
from noisegame._study.grid import Cell
from noisegame._study.store import Checkpoint, Store
from noisegame._study.tally import Tally
from noisegame._study.worker import Chunk, Finish, Piece, PieceResult

# These shape the tasks, and so how much a kill can lose. They never change a result.
_TASK_SECONDS = 0.5
_LONGEST_TASK_SECONDS = 20.0
_SETUPS_PER_TASK = 10  # Each worker solves a cell's game anew, so a task should outweigh that.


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
        self._early: dict[tuple[int, int], list[Tally]] = {}  # stretches ahead of their turn
        self._finishes: deque[Finish] = deque()

    @property
    def finished(self) -> bool:
        return all(point.rows is not None for point in self.checkpoints)

    @property
    def share_done(self) -> float:
        return min(max(1 - self.seconds_left / self._seconds_in_all, 0.0), 1.0)

    @property
    def memory_per_worker(self) -> float:
        return max(cell.effort.memory for cell in self._cells)

    def workers_with_work(self, workers: int) -> int:
        return sum(1 for _ in islice(self._pieces(), workers))

    def run(self, pool: Pool, advance: Callable[[float], None]) -> None:
        """Do all that is left. `advance` is told the share of the study that is done."""
        fresh = self._pieces()
        running: dict[Future[list[PieceResult]], list[Piece]] = {}
        advance(self.share_done)
        while True:
            room = pool.capacity()
            while len(running) < room and (task := self._next_task(fresh)):
                running[pool.submit(task)] = task
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._receive(running.pop(future), future.result())
            advance(self.share_done)

    def _pieces(self) -> Iterator[Piece]:
        for cell in self._cells:
            point = self.checkpoints[cell.position]
            if point.rows is not None:
                continue
            start, stop, length = point.reached, _in_whole_blocks(cell), _stretch_length(cell)
            if stop - start <= length:
                yield Finish(cell, point.whole_blocks)
            else:
                for first in range(start, stop, length):
                    yield Chunk(cell, first, min(first + length, stop))

    def _next_task(self, fresh: Iterator[Piece]) -> list[Piece]:
        finishes = (self._finishes.popleft() for _ in range(len(self._finishes)))
        task, seconds = [], 0.0
        for piece in chain(finishes, fresh):
            task.append(piece)
            seconds += _seconds(piece)
            if seconds >= 0.8 * _TASK_SECONDS:
                break
        return task

    def _receive(self, task: list[Piece], results: list[PieceResult]) -> None:
        for piece, result in zip(task, results, strict=True):
            self.seconds_left -= _seconds(piece)
            if isinstance(result, Checkpoint):
                self.checkpoints[piece.cell.position] = result
            elif isinstance(piece, Chunk):
                self._early[piece.cell.position, piece.start] = result
                self._add_in_order(piece.cell)
        positions = {piece.cell.position for piece in task}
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


def _stretch_length(cell: Cell) -> int:
    worthwhile = min(_SETUPS_PER_TASK * cell.effort.setup, _LONGEST_TASK_SECONDS)
    seconds = max(_TASK_SECONDS, worthwhile)
    return BLOCK_SIZE * max(1, round(seconds / (BLOCK_SIZE * cell.effort.replicate)))


def _seconds(piece: Piece) -> float:
    effort = piece.cell.effort
    if isinstance(piece, Chunk):
        return (piece.stop - piece.start) * effort.replicate
    done = piece.earlier.replicates if piece.earlier else 0
    return effort.setup + (piece.cell.replicates - done) * effort.replicate
