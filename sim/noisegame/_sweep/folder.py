"""A study's folder: one command at a time, and one scenario for ever."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from noisegame._common import InputError, check_folder, json_text, locked_folder, write_files
from noisegame._sweep.grid import NOT_OF_A_CELL, Grid
from noisegame._sweep.results import value_text
from noisegame._sweep.store import FORMAT, Store, open_store

_CURE = "choose another output folder (--out)"
_FILE_KEYS = ("data.file", "market.file")


@dataclass(frozen=True)
class Manifest:
    settings: dict[str, Any]  # by dotted key, without those at their defaults
    swept: list[str]
    tables: dict[str, list[str]]  # the digests of each table's contents, by its name
    code: str  # the fingerprint of the user's own classes, if there are any

    @classmethod
    def of(cls, grid: Grid) -> Manifest:
        stated = grid.base.settings.model_dump(
            mode="json", exclude=NOT_OF_A_CELL, exclude_defaults=True
        )
        implied = json.loads(value_text(grid.kind.implied(grid.base.settings)))
        tables = {name: sorted(digests) for name, digests in grid.digests.items()}
        return cls(_dotted(stated) | implied, list(grid.sweep), tables, grid.code)

    @classmethod
    def read(cls, path: Path) -> Manifest:
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] not in (1, FORMAT):
                raise InputError(
                    f"{path.parent} holds a study of format {value_text(fields['format'])}, and "
                    f"this version reads formats 1 and {FORMAT}. Upgrade noisegame, or {_CURE}."
                )
            settings, tables = dict(fields["settings"]), dict(fields["tables"])
            return cls(settings, list(fields["swept"]), tables, fields.get("code", ""))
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
        if self.code != earlier.code:
            changes.append(
                "the code of the contributor or the analyst changed, or a value that it reads, or "
                "the version of Python"
            )
        if changes:
            raise InputError(
                f"{folder} holds a study of another scenario: {'; '.join(changes)}. Only the "
                f"replicates and the sweep's cells may change. Undo the change, or {_CURE}."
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


JOB = "study"
RESULT_FILES = ("results.parquet", "results.csv", "report.html")
_MANIFEST, _STORE = "study.json", "progress.sqlite"


@contextmanager
def claimed_folder(folder: Path, grid: Grid) -> Iterator[Store]:
    """Lock the folder, make sure that any study in it is this one, and open its store."""
    inputs = grid.base.inputs
    with locked_folder(folder, RESULT_FILES, job=JOB, inputs=inputs):
        manifest = Manifest.of(grid)
        if (folder / _MANIFEST).exists():
            manifest.check_extends(Manifest.read(folder / _MANIFEST), folder)
        else:
            check_folder(folder, [_STORE])
        write_files(folder, {_MANIFEST: json_text(manifest.document())}, job=JOB, inputs=inputs)
        with open_store(folder / _STORE) as store:
            yield store
