"""What a study has finished so far, kept so that a kill or a full disk cannot half-write it."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noisegame._common import InputError
from noisegame._sweep.tally import Tally

_SCHEMA = """
CREATE TABLE IF NOT EXISTS tallies (
    cell TEXT PRIMARY KEY, replicates INTEGER NOT NULL, header TEXT NOT NULL, sums BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS results (
    cell TEXT NOT NULL, replicates INTEGER NOT NULL, columns BLOB NOT NULL,
    PRIMARY KEY (cell, replicates)
);
"""
_KEEP_THE_FURTHEST = """
INSERT INTO tallies VALUES (?, ?, ?, ?) ON CONFLICT (cell) DO UPDATE
SET replicates = excluded.replicates, header = excluded.header, sums = excluded.sums
WHERE excluded.replicates > replicates
"""


@dataclass(frozen=True)
class Checkpoint:
    """How far a cell has come: its whole blocks so far, and its rows once it is finished."""

    cell: str
    replicates: int  # the number asked for
    whole_blocks: Tally | None
    rows: bytes | None  # packed

    @property
    def reached(self) -> int:
        return self.whole_blocks.replicates if self.whole_blocks else 0


def pack_rows(columns: dict[str, list[Any]]) -> bytes:
    return zlib.compress(json.dumps(columns).encode())


def unpack_rows(finished: Checkpoint) -> dict[str, list[Any]]:
    assert finished.rows is not None
    return json.loads(zlib.decompress(finished.rows))


@dataclass(frozen=True)
class Store:
    _database: sqlite3.Connection

    def checkpoint(self, cell: str, replicates: int) -> Checkpoint:
        """Return what can be used towards this many replicates of a cell."""
        key = (cell, replicates)
        tally = self._database.execute(
            "SELECT header, sums FROM tallies WHERE cell = ? AND replicates <= ?", key
        ).fetchone()
        rows = self._database.execute(
            "SELECT columns FROM results WHERE cell = ? AND replicates = ?", key
        ).fetchone()
        return Checkpoint(*key, tally and Tally.decode(*tally), rows and rows[0])

    def keep(self, checkpoints: Iterable[Checkpoint]) -> None:
        """Store all of them or none."""
        with self._database:
            for point in checkpoints:
                if (tally := point.whole_blocks) is not None:
                    record = (point.cell, tally.replicates, *tally.encode())
                    self._database.execute(_KEEP_THE_FURTHEST, record)
                if point.rows is not None:
                    self._database.execute(
                        "INSERT OR REPLACE INTO results VALUES (?, ?, ?)",
                        (point.cell, point.replicates, point.rows),
                    )


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """Open or start the store in a file, or one in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:")) as database:
            database.executescript(_SCHEMA)
            yield Store(database)
    except sqlite3.OperationalError as error:
        raise OSError(
            f"{path} cannot be written ({error}). Is the disk full? Finished work is kept: "
            "make room, and run the same command again."
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it, and the study starts again."
        ) from None
