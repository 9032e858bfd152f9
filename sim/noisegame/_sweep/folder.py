"""A study's folder: one command at a time, and one scenario for ever."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from noisegame._common import InputError, check_folder, json_text, write_files
from noisegame._sweep.grid import NOT_OF_A_CELL, Grid
from noisegame._sweep.results import value_text
from noisegame._sweep.store import Store, open_store

FORMAT = 1

_CURE = "choose another output folder (--out), or delete this one to start again"
_FILE_KEYS = ("data.file", "market.file")


@dataclass(frozen=True)
class Manifest:
    settings: dict[str, Any]  # by dotted key, without those at their defaults
    swept: list[str]
    tables: dict[str, list[str]]  # the digests of each table's contents, by its name

    @classmethod
    def of(cls, grid: Grid) -> Manifest:
        stated = grid.base.settings.model_dump(
            mode="json", exclude=NOT_OF_A_CELL, exclude_defaults=True
        )
        tables = {name: sorted(digests) for name, digests in grid.digests.items()}
        return cls(_dotted(stated), list(grid.sweep), tables)

    @classmethod
    def read(cls, path: Path) -> Manifest:
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] != FORMAT:
                raise InputError(
                    f"{path.parent} holds a study of format {value_text(fields['format'])}, and "
                    f"this version reads format {FORMAT}. Upgrade noisegame, or {_CURE}."
                )
            return cls(dict(fields["settings"]), list(fields["swept"]), dict(fields["tables"]))
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{path} is not the record of a study, or is damaged. Restore it, or {_CURE}."
            ) from None

    def document(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def check_extends(self, earlier: Manifest, folder: Path) -> None:
        """Refuse anything but more replicates or other cells, and name what changed."""
        changes = self._changed_settings(earlier) + [
            f"the data in {name} changed"
            for name, digests in self.tables.items()
            if name in earlier.tables and not set(digests) & set(earlier.tables[name])
        ]
        if changes:
            raise InputError(
                f"{folder} holds a study of another scenario: {'; '.join(changes)}. Only the "
                f"replicates and the sweep's cells may change. Undo the change, {_CURE}."
            )

    def _changed_settings(self, earlier: Manifest) -> list[str]:
        renamed_at_most = sorted(self.tables.values()) == sorted(earlier.tables.values())
        changes = [f"{key} is no longer swept" for key in earlier.swept if key not in self.swept]
        for key in earlier.settings | self.settings:
            swept = any(f"{key}.".startswith(f"{each}.") for each in (*self.swept, *earlier.swept))
            before, now = earlier.settings.get(key), self.settings.get(key)
            if before != now and not swept and not (key in _FILE_KEYS and renamed_at_most):
                changes.append(f"{key} was {_shown(before)} and is now {_shown(now)}")
        return changes


def _dotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _shown(value: Any) -> str:
    return "the default" if value is None else value_text(value)[:100]


RESULT_FILES = ("results.parquet", "results.csv", "report.html")
_MANIFEST, _STORE, _LOCK = "study.json", "progress.sqlite", ".study.lock"


@contextmanager
def claimed_folder(folder: Path, grid: Grid) -> Iterator[Store]:
    """Lock the folder, make sure that any study in it is this one, and open its store."""
    inputs = grid.base.inputs
    check_folder(folder, RESULT_FILES, inputs=inputs)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The system drops this lock when its holder dies, so a kill leaves none behind.
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another study is running in {folder}. Wait for it to end, or choose another "
            "output folder (--out)."
        ) from None
    with lock:
        manifest = Manifest.of(grid)
        if (folder / _MANIFEST).exists():
            manifest.check_extends(Manifest.read(folder / _MANIFEST), folder)
        else:
            check_folder(folder, [_STORE])
        write_files(folder, {_MANIFEST: json_text(manifest.document())}, inputs=inputs)
        with open_store(folder / _STORE) as store:
            yield store
