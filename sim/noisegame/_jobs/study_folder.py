"""A study's folder: one command at a time, and one scenario for ever."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from noisegame._errors import InputError
from noisegame._jobs.output import check_folder, json_text, write_files
from noisegame._study.grid import Grid
from noisegame._study.manifest import Manifest
from noisegame._study.store import Store, open_store

RESULT_FILES = ("results.parquet", "results.csv", "report.html")
_MANIFEST, _STORE, _LOCK = "study.json", "progress.sqlite", ".study.lock"


@contextmanager
def claimed_folder(folder: Path, grid: Grid) -> Iterator[Store]:
    """Lock the folder, make sure that any study in it is this one, and open its store."""
    inputs = grid.base._inputs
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
