"""A study's folder: one command at a time, its manifest and its progress."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noisegame._common import InputError, check_folder, json_text, locked_folder, write_files
from noisegame._sweep.cell import value_text
from noisegame._sweep.format_2 import earlier_record
from noisegame._sweep.manifest import FORMAT, Manifest
from noisegame._sweep.store import Store, open_store

JOB = "study"
ANOTHER_FOLDER = "choose another output folder (--out)"
RESULT_FILES = ("results.parquet", "results.csv", "report.html")
_MANIFEST, _STORE = "study.json", "progress.sqlite"

Stored = Manifest | dict[str, Any]  # or the record of an earlier format


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    inputs: tuple[Path, ...]
    stored: Stored | None  # as it was found

    def open_store(self) -> AbstractContextManager[Store]:
        return open_store(self.path / _STORE)

    def record(self, manifest: Manifest) -> None:
        if manifest != self.stored:
            files = {_MANIFEST: json_text(manifest.document())}
            write_files(self.path, files, job=JOB, inputs=self.inputs)


@contextmanager
def claimed_folder(path: Path, inputs: tuple[Path, ...]) -> Iterator[StudyFolder]:
    """Lock the folder, and read what study it holds."""
    with locked_folder(path, RESULT_FILES, job=JOB, inputs=inputs):
        stored = _read(path / _MANIFEST) if (path / _MANIFEST).exists() else None
        check_folder(path, [_MANIFEST if stored else _STORE])
        yield StudyFolder(path, inputs, stored)


def _read(path: Path) -> Stored:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] == FORMAT:
            return Manifest(**{key: value for key, value in document.items() if key != "format"})
        if document["format"] in (1, 2):
            report = path.with_name("report.html")
            return earlier_record(document, report.read_text("utf-8") if report.exists() else "")
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is not the record of a study, or is damaged. Restore it, or {ANOTHER_FOLDER}."
        ) from None
    raise InputError(
        f"{path.parent} holds a study of format {value_text(document['format'])}, and this "
        f"version reads formats 1 to {FORMAT}. Upgrade noisegame, or {ANOTHER_FOLDER}."
    )
