"""Write results into a folder: all or nothing, and never over a file that is not ours.

A hidden record in the folder lists the digest of each file that was written there.
"""

import csv
import hashlib
import io
import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from noisegame._common.checks import user_path
from noisegame._common.errors import InputError

FORMAT = 1
RECORD = ".noisegame.json"

Content: TypeAlias = str | bytes | pd.DataFrame | Callable[[Path], object]

_CURE = "Choose another output folder (--out)"
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def check_folder(
    folder: str | os.PathLike[str], names: Iterable[str], *, inputs: Iterable[Path] = ()
) -> None:
    """Refuse a folder in which these files cannot be written. Creates nothing."""
    folder, inputs = user_path(folder), [path for path in inputs if path.exists()]
    try:
        nearest = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
        if not nearest.is_dir():
            raise InputError(f"Results cannot go in {folder}: {nearest} is not a folder. {_CURE}.")
        tempfile.TemporaryFile(dir=nearest).close()
        written = _read_record(folder)
        for path in (folder / name for name in names):
            if not os.path.lexists(path):
                continue
            if path.exists() and any(path.samefile(source) for source in inputs):
                raise InputError(f"{path} is this scenario's own input. {_CURE}.")
            if path.is_symlink() or not path.is_file() or path.name not in written:
                raise InputError(f"{path} was not written by noisegame. {_CURE}, or move it away.")
            if _digest(path) not in written[path.name]:
                raise InputError(
                    f"{path} has been edited since noisegame wrote it. {_CURE}, or move it away."
                )
    except OSError as error:
        raise InputError(f"Results cannot go in {folder}: {error.strerror}. {_CURE}.") from None


def write_files(
    folder: str | os.PathLike[str],
    files: Mapping[str, Content],
    *,
    inputs: Iterable[Path] = (),
    obsolete: Iterable[str] = (),
) -> Path:
    """Write files and return their folder. If one fails, the earlier results stay as they were.

    A frame is written as CSV, and a function is called with the path to write. `obsolete` names
    files that an earlier run may have left, and that would be mistaken for this one's.
    """
    folder, inputs = user_path(folder), tuple(inputs)
    check_folder(folder, files, inputs=inputs)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as temporary:
        staging = Path(temporary)
        for name, content in files.items():
            _write(staging / name, content)
        old, new = _read_record(folder), {name: [_digest(staging / name)] for name in files}
        # While the files are swapped the record owns both versions, in case we are killed.
        _write_record(folder, staging, old | {name: old.get(name, []) + new[name] for name in new})
        for name in files:
            (staging / name).replace(folder / name)
        for path in (folder / name for name in obsolete if name not in files):
            ours = path.is_file() and _digest(path) in old.pop(path.name, [])
            if ours and path.resolve() not in [source.resolve() for source in inputs]:
                path.unlink()
        _write_record(folder, staging, old | new)
    return folder


def jsonable(value: Any) -> Any:
    """Return nested values in JSON's types. What is not a finite number becomes None."""
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(summary: object) -> str:
    """Return a summary as strict JSON, as `--json` prints it and summary.json holds it."""
    return json.dumps(jsonable(summary), indent=2, allow_nan=False) + "\n"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame without its index, so that a spreadsheet shows its labels as text."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_as_text(name) for name in frame.columns)
    columns = [
        pa.array(column, from_pandas=True)
        if pd.api.types.is_numeric_dtype(column)
        else pa.array(column.astype(object).map(_as_text, na_action="ignore"), from_pandas=True)
        for _, column in frame.items()
    ]
    table = pa.table(columns, names=[str(j) for j in range(len(columns))])
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def _as_text(label: object) -> str:
    text = str(label)
    return f"'{text}" if _FORMULA_START.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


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


def _read_record(folder: Path) -> dict[str, list[str]]:
    path = folder / RECORD
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise InputError(f"{folder} was written by a newer noisegame. {_CURE}, or upgrade.")
        return {name: list(digests) for name, digests in record["files"].items()}
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, so noisegame cannot tell which files are its own. {_CURE}."
        ) from None


def _write_record(folder: Path, staging: Path, files: dict[str, list[str]]) -> None:
    _write(staging / RECORD, json_text({"format": FORMAT, "files": files}))
    (staging / RECORD).replace(folder / RECORD)
