"""Output folders: one job at a time, all or nothing, and never over a file that is not ours.

A hidden record in the folder names the job, and lists the digest of each file that it wrote.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd
from filelock import FileLock, Timeout

from noisegame._common.checks import user_path
from noisegame._common.errors import InputError
from noisegame._common.formats import json_text, write_csv

FORMAT = 1
RECORD, LOCK = ".noisegame.json", ".noisegame.lock"

Folder: TypeAlias = str | os.PathLike[str]
Content: TypeAlias = str | bytes | pd.DataFrame | Callable[[Path], object]

_CURE = "Choose another output folder (--out)"
_STAGING, _REPLACED = ".writing-", "replaced"
# A record that names no job is known by a file that only one job writes.
_JOB_BY_FILE = {
    "study.json": "study",
    "results.parquet": "study",
    "history.csv": "run",
    "curve.csv": "plan",
}


class FolderRecord(NamedTuple):
    job: str | None
    files: dict[str, list[str]]

    @classmethod
    def read(cls, folder: Path) -> "FolderRecord":
        path = folder / RECORD
        if not path.exists():
            return cls(None, {})
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] != FORMAT:
                raise InputError(f"{folder} was written by a newer noisegame. {_CURE}, or upgrade.")
            files = {name: list(digests) for name, digests in fields["files"].items()}
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{path} is damaged, so noisegame cannot tell which files are its own. {_CURE}."
            ) from None
        inferred = next((job for name, job in _JOB_BY_FILE.items() if name in files), None)
        return cls(fields.get("job", inferred), files)

    def owns(self, path: Path) -> bool:
        """Say whether the file is just as noisegame wrote it."""
        return path.is_file() and _digest(path) in self.files.get(path.name, [])


@contextmanager
def locked_folder(
    folder: Folder, names: Iterable[str], *, job: str, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Make and hold a folder in which `job` can write these files. One thread may nest calls."""
    folder = user_path(folder)
    with _refusing(folder):
        made = _make(folder)
        # The system drops this lock when its holder dies, so a kill leaves none behind.
        lock = FileLock(folder.resolve() / LOCK, is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another noisegame command is running in {folder}. Wait for it to end, or "
                f"{_CURE.lower()}."
            ) from None
    try:
        with _refusing(folder):
            for leftover in folder.glob(_STAGING + "?" * 8):
                _end_write(folder, leftover)
            _new_staging(folder).rmdir()  # the lock's file may be writable where the folder is not
            _check_job(folder, job)
        check_folder(folder, names, inputs=inputs)
        yield folder
    finally:
        lock.release()
        _remove_if_unused(folder, made)


def check_folder(folder: Path, names: Iterable[str], *, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder in which one of these names belongs to a file that we may not replace."""
    with _refusing(folder):
        record, inputs = FolderRecord.read(folder), [path for path in inputs if path.exists()]
        for path in (folder / name for name in names):
            if not os.path.lexists(path):
                continue
            if path.exists() and any(path.samefile(source) for source in inputs):
                raise InputError(f"{path} is this scenario's own input. {_CURE}.")
            if path.is_symlink() or not path.is_file() or path.name not in record.files:
                raise InputError(f"{path} was not written by noisegame. {_CURE}, or move it away.")
            if not record.owns(path):
                raise InputError(
                    f"{path} has been edited since noisegame wrote it. {_CURE}, or move it away."
                )


def write_files(
    folder: Folder,
    files: Mapping[str, Content | None],
    *,
    job: str,
    inputs: Iterable[Path] = (),
) -> Path:
    """Write files and return their folder. If one fails, the earlier results stay as they were.

    A frame is written as CSV, and a function is called with the path to write. None stands for a
    file that an earlier run may have left, and that would be mistaken for this one's.
    """
    inputs, obsolete = tuple(inputs), [name for name in files if files[name] is None]
    contents = {name: content for name, content in files.items() if content is not None}
    with locked_folder(folder, contents, job=job, inputs=inputs) as folder:
        record, sources = FolderRecord.read(folder), [source.resolve() for source in inputs]
        stale = [
            name
            for name in obsolete
            if record.owns(folder / name) and (folder / name).resolve() not in sources
        ]
        staging = _new_staging(folder)
        try:
            for name, content in contents.items():
                with _naming(folder / name):
                    _write(staging / name, content)
            digests = {name: record.files[name] for name in record.files if name not in stale}
            digests |= {name: [_digest(staging / name)] for name in contents}
            with _naming(folder / RECORD):
                document = {"format": FORMAT, "job": job, "files": digests}
                _write(staging / RECORD, json_text(document))
            _swap(folder, staging, [*contents], stale)
        finally:
            _end_write(folder, staging)
    return folder


def _swap(folder: Path, staging: Path, names: list[str], stale: list[str]) -> None:
    """Take every old file out before any new one goes in, so that even a kill mixes none."""
    (staging / _REPLACED).mkdir()
    for name in [*names, *stale]:
        with _naming(folder / name), suppress(FileNotFoundError):
            (folder / name).replace(staging / _REPLACED / name)
    for name in [*names, RECORD]:  # the record goes last, and so commits the write
        with _naming(folder / name):
            (staging / name).replace(folder / name)


def _end_write(folder: Path, staging: Path) -> None:
    """Remove a staging folder, having undone its swap if that began and did not finish."""
    if (staging / _REPLACED).is_dir() and (staging / RECORD).exists():
        old, new = FolderRecord.read(folder), FolderRecord.read(staging)
        for path in (folder / name for name in new.files):
            if new.owns(path) and not old.owns(path):
                path.unlink()
        for path in (staging / _REPLACED).iterdir():
            if not os.path.lexists(folder / path.name):
                path.rename(folder / path.name)
    shutil.rmtree(staging, ignore_errors=True)  # what stays is cleared by the next write


def _new_staging(folder: Path) -> Path:
    # Not tempfile: on Windows it retries almost for ever in a folder that cannot be written, and
    # files made in its folders keep their owner-only rights.
    staging = folder / f"{_STAGING}{secrets.token_hex(4)}"
    staging.mkdir()
    return staging


def _check_job(folder: Path, job: str) -> None:
    record = FolderRecord.read(folder)
    if record.job not in (None, job) and any((folder / name).exists() for name in record.files):
        raise InputError(
            f"{folder} holds the results of `{record.job}`, and those of `{job}` would replace "
            f"some of them. {_CURE}."
        )


def _make(folder: Path) -> list[Path]:
    """Make the folder, and return the folders that this made, the deepest first."""
    lineage = [folder, *folder.parents]
    absent = [path for path in lineage if not os.path.lexists(path)]
    if not (nearest := next(path for path in lineage if path not in absent)).is_dir():
        raise InputError(f"Results cannot go in {folder}: {nearest} is not a folder. {_CURE}.")
    folder.mkdir(parents=True, exist_ok=True)
    return absent


def _remove_if_unused(folder: Path, made: list[Path]) -> None:
    with suppress(OSError):
        if made and {path.name for path in folder.iterdir()} <= {LOCK}:
            (folder / LOCK).unlink(missing_ok=True)
            for path in made:
                path.rmdir()


@contextmanager
def _refusing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Results cannot go in {folder}: {error}. {_CURE}.") from None


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Make an error from the disk name the user's file, and not the staged one or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _write(path: Path, content: Content) -> None:
    if isinstance(content, pd.DataFrame):
        write_csv(content, path)
    elif callable(content):
        content(path)
    else:
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
