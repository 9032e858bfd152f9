"""What a study has finished so far, kept so that it is never half-written or misread."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noisegame._common import InputError
from noisegame._sweep.tally import Tally

_VERSION = 2  # of the tables below, which folders of format 3 share

_SCHEMA_OF_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS tallies (
    cell TEXT PRIMARY KEY, replicates INTEGER NOT NULL, header TEXT NOT NULL, sums BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS results (
    cell TEXT NOT NULL, replicates INTEGER NOT NULL, columns BLOB NOT NULL,
    PRIMARY KEY (cell, replicates)
);
"""
_KEEP_THE_FURTHEST = """
INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT (cell) DO UPDATE
SET (replicates, header, sums, checksum) =
    (excluded.replicates, excluded.header, excluded.sums, excluded.checksum)
WHERE excluded.replicates >= replicates
"""
_KEEP_ROWS = "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)"
_FAULTS_OF_THE_DISK = {
    sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_BUSY,
}  # fmt: skip
_OF_ITS_FOLDER = {sqlite3.SQLITE_READONLY_DIRECTORY, sqlite3.SQLITE_READONLY_DBMOVED}
_SIGNS_OF_DAMAGE = (sqlite3.Error, zlib.error, ValueError, TypeError, KeyError)
_DETAILS = "details"

Columns = dict[str, list[Any]]


@dataclass(frozen=True)
class Checkpoint:
    """How far a cell has come: its tally so far, and its rows once it is finished."""

    cell: str
    replicates: int  # the number asked for
    tally: Tally | None
    rows: bytes | None  # packed

    @property
    def reached(self) -> int:
        return self.tally.replicates if self.tally else 0


def pack(rows: Columns, details: dict[str, Columns]) -> bytes:
    return zlib.compress(json.dumps(rows | ({_DETAILS: details} if details else {})).encode())


def unpack(packed: bytes | None) -> tuple[Columns, dict[str, Columns]]:
    """Return a finished cell's rows of the results, and those of its further tables."""
    assert packed is not None
    columns = json.loads(zlib.decompress(packed))
    return columns, columns.pop(_DETAILS, {})


class Store:
    """Each record ends in a checksum of its key and its contents, except a tally of format 1."""

    def __init__(self, database: sqlite3.Connection, path: Path | None) -> None:
        self._database, self.path = database, path

    def checkpoint(self, cell: str, replicates: int) -> Checkpoint:
        """Return what can be used towards this many replicates of a cell."""
        with _explaining_faults(self.path):
            stored = self._read("tallies WHERE cell = ? AND checksum NOT NULL", cell)
            rows = self._read("results WHERE cell = ? AND replicates = ?", cell, replicates)
            tally = Tally.decode(*stored[1:]) if stored and stored[0] <= replicates else None
        return Checkpoint(cell, replicates, tally, rows[0] if rows else None)

    def keep(self, checkpoints: Iterable[Checkpoint]) -> None:
        """Store all of them or none."""
        with _explaining_faults(self.path), self._database:
            for point in checkpoints:
                if (tally := point.tally) is not None:
                    self._write(_KEEP_THE_FURTHEST, point.cell, tally.replicates, *tally.encode())
                if point.rows is not None:
                    self._write(_KEEP_ROWS, point.cell, point.replicates, point.rows)

    def unchecked_tally(self, cell: str) -> tuple[Tally, list[int]] | None:
        """Return a cell's tally of format 1, and the numbers of replicates that it has rows for."""
        with _explaining_faults(self.path):
            query = "SELECT header, sums FROM tallies WHERE cell = ? AND checksum IS NULL"
            if (stored := self._database.execute(query, [cell]).fetchone()) is None:
                return None
            sizes = self._database.execute("SELECT replicates FROM results WHERE cell = ?", [cell])
            return Tally.decode(*stored), [size for (size,) in sizes]

    def drop_tally(self, cell: str) -> None:
        with _explaining_faults(self.path), self._database:
            self._database.execute("DELETE FROM tallies WHERE cell = ?", [cell])

    def migrate(self) -> None:
        """Bring a store of format 1, or an empty one, to today's format: wholly or not at all."""
        database = self._database
        if database.execute("PRAGMA user_version").fetchone() == (_VERSION,):
            return
        with database:
            database.executescript(f"BEGIN; {_SCHEMA_OF_FORMAT_1}")
            if database.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                raise ValueError("its index does not match its records")
            for table in ("tallies", "results"):
                database.execute(f"ALTER TABLE {table} ADD COLUMN checksum BLOB")
            for cell, replicates, rows, _ in database.execute("SELECT * FROM results").fetchall():
                if set(unpack(rows)[0]["replicates"]) != {replicates}:  # zlib checks the rest
                    raise ValueError("a record is filed under another number of replicates")
                self._write(_KEEP_ROWS, cell, replicates, rows)
            database.execute(f"PRAGMA user_version = {_VERSION}")

    def _write(self, statement: str, *fields: str | int | bytes) -> None:
        self._database.execute(statement, (*fields, _checksum(fields)))

    def _read(self, source: str, *key: str | int) -> tuple[Any, ...] | None:
        """Return the fields after the key. The key asked for is checked, in case the index lies."""
        record = self._database.execute(f"SELECT * FROM {source}", key).fetchone()
        if record is None:
            return None
        contents = record[len(key) : -1]
        if _checksum((*key, *contents)) != record[-1]:
            raise ValueError("a record does not match its checksum")
        return contents


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """Open or start the store in a file, or one in memory."""
    with _explaining_faults(path):
        database = sqlite3.connect(path or ":memory:")
    with closing(database):
        store = Store(database, path)
        with _explaining_faults(path):
            store.migrate()
        yield store


def _checksum(fields: Iterable[object]) -> bytes:
    parts = [field if isinstance(field, bytes) else str(field).encode() for field in fields]
    return hashlib.sha256(b"\0".join(parts)).digest()[:16]


@contextmanager
def _explaining_faults(path: Path | None) -> Iterator[None]:
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # SQLite also takes a file for read-only if its header asks for an unknown way of writing.
        if code == sqlite3.SQLITE_READONLY and path and not os.access(path, os.W_OK):
            raise OSError(
                f"{path} is read-only. Allow writing to it, or copy its folder."
            ) from None
        if code in _FAULTS_OF_THE_DISK or getattr(error, "sqlite_errorcode", 0) in _OF_ITS_FOLDER:
            raise OSError(
                f"{path} cannot be written ({error}). Is the disk full? Finished work is kept: "
                "make room, and run the same command again."
            ) from None
        raise InputError(
            f"{path} is damaged ({error}). Restore that file from a backup, or remove it, and "
            "the study starts again."
        ) from None
