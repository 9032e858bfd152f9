"""Check the running moments in a folder of format 1, which has no checksums, before using them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Caveat, counted
from noisegame._sweep.cell import Cell
from noisegame._sweep.executors import this_process
from noisegame._sweep.experiment import BLOCK_SIZE
from noisegame._sweep.store import Checkpoint, Columns, Store, unpack
from noisegame._sweep.tally import Tally
from noisegame._sweep.worker import Finish, Worker

_TOLERANCE = 1e-6  # Another machine, or another version's solver, rounds differently.


def check_old_tallies(store: Store, cells: Iterable[Cell], worker: Worker) -> Iterator[Caveat]:
    """Give a checksum to each tally that is about to be extended, or drop it if it is wrong."""
    wrong = unconfirmed = 0
    for cell in cells:
        old = store.unchecked_tally(cell.identity)
        if old is None or cell.replicates in old[1]:
            continue
        tally, sizes = old
        witnesses = [size for size in sizes if 0 <= size - tally.replicates < BLOCK_SIZE]
        if tally.is_possible and all(
            _gives_stored_rows(tally, replace(cell, replicates=size), store, worker)
            for size in witnesses
        ):
            store.keep([Checkpoint(cell.identity, tally.replicates, tally, None)])
            unconfirmed += not witnesses
        else:
            store.drop_tally(cell.identity)
            wrong += 1
    if wrong:
        yield Caveat(
            "progress_redone",
            f"The progress of {counted(wrong, 'cell')} in {store.path} is damaged, or does not "
            "give the results stored with it. That work is done again.",
            routine=True,
        )
    if unconfirmed:
        yield Caveat(
            "unchecked_progress",
            f"An earlier version left {counted(unconfirmed, 'unfinished cell')} in {store.path}, "
            "with no checksum. That progress is used, though damage to it could go unnoticed. To "
            "be sure, run the study in a new folder.",
        )


def _gives_stored_rows(tally: Tally, cell: Cell, store: Store, worker: Worker) -> bool:
    stored, _ = unpack(store.checkpoint(cell.identity, cell.replicates).rows)
    # Moments of the wrong names or shapes cannot even be summarised.
    with this_process(worker) as pool, np.errstate(all="ignore"), suppress(KeyError, ValueError):
        (finished,) = pool.submit([Finish(cell, tally)], np.inf).result()
        assert isinstance(finished, Checkpoint)
        return _agree(stored, unpack(finished.rows)[0])
    return False


def _agree(stored: Columns, found: Columns) -> bool:
    def slack(name: str) -> float | NDArray:
        """A constant has no Monte Carlo error, until old and new blocks round it differently."""
        if not name.endswith("_mcse"):
            return 1e-12
        return 1e-12 + _TOLERANCE * np.nan_to_num(np.abs(stored[name.removesuffix("_mcse")]))

    return all(
        np.allclose(values, found[name], rtol=_TOLERANCE, atol=slack(name), equal_nan=True)
        if isinstance(values[0], float)
        else values == found[name]
        for name, values in stored.items()
    )
