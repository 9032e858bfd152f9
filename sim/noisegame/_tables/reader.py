"""The one way in for a user's file, whether a command, the page or Python asks."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from noisegame._common import InputError, check_memory
from noisegame._tables.binary import FEWER_COLUMNS, read_labelled, read_parquet
from noisegame._tables.delimited import read_delimited
from noisegame._tables.excel import read_excel
from noisegame._tables.keys import READING_KEYS, TableKeys
from noisegame._tables.messages import choices, shown
from noisegame._tables.table import Table

# Each reader, and the keys that mean something to it.
_Format = tuple[Callable[..., Table], set[str]]
_TEXT: _Format = (read_delimited, {"encoding", "delimiter"})
_FORMATS: dict[str, _Format] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], _TEXT),
    **dict.fromkeys([".xlsx", ".xlsm"], (read_excel, {"sheet"})),
    **dict.fromkeys([".parquet", ".pq"], (read_parquet, set())),
    ".dta": (partial(read_labelled, "read_dta"), {"encoding"}),
    **dict.fromkeys([".sav", ".zsav"], (partial(read_labelled, "read_sav"), {"encoding"})),
    ".xpt": (partial(read_labelled, "read_xport"), {"encoding"}),
}
SUFFIXES = tuple(_FORMATS)

_MEMORY_PER_BYTE = 4  # the file, its text and its cells are held together for a moment


def read_table(source: Path | bytes, keys: TableKeys, *, name: str) -> Table:
    """Read a file or an upload. The suffix picks the format, and `name` appears in messages."""
    suffix = (source if isinstance(source, Path) else Path(name)).suffix.lower()
    content = _content(source, name)
    # Another suffix may be text, but not if the file is binary or starts as JSON or XML do.
    is_no_text = not keys.encoding and re.match(rb"(?s)\s*[\[{<]|.{,999}\0", content)
    if suffix not in _FORMATS and is_no_text:
        raise InputError(
            f"{name}: {suffix or 'such'} files are not read. Save the table as CSV, Excel (.xlsx), "
            "Parquet, Stata (.dta), SPSS (.sav) or SAS transport (.xpt)."
        )
    read, meaningful = _FORMATS.get(suffix, _TEXT)
    for key in sorted(_given(keys).keys() - {*meaningful, "skip_rows"}):
        raise InputError(f"{name}: the key {key} does not apply to this kind of file. Remove it.")
    table = replace(read(content, keys, name), digest=file_digest(content, keys))
    return table.without(keys.skip_rows)


def file_digest(content: bytes, keys: TableKeys) -> str:
    """Return what a file is known by. Study folders store it, so it must never change."""
    digest = hashlib.sha256(content)
    digest.update(repr(given).encode() if (given := _given(keys)) else b"")
    return digest.hexdigest()


def _given(keys: TableKeys) -> dict[str, object]:
    return {key: getattr(keys, key) for key in READING_KEYS if getattr(keys, key)}


def _content(path: Path | bytes, name: str) -> bytes:
    try:
        if isinstance(path, Path) and not path.is_file():
            raise InputError(_absence(path, name))
        size = len(path) if isinstance(path, bytes) else path.stat().st_size
        check_memory(_MEMORY_PER_BYTE * size, f"Reading {name}", FEWER_COLUMNS)
        return path if isinstance(path, bytes) else path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None


def _absence(path: Path, name: str) -> str:
    if path.exists():
        return f"{name}: {path} is not a file. Give the path of a table."
    if not name.isprintable():
        return (
            f"There is no file {shown(name)}. Between double quotes \\n, \\t and the like are "
            "special, so write the path with / in place of \\, or put it in single quotes."
        )
    beside = [file.name for file in path.parent.glob("*") if file.suffix in _FORMATS]
    hint = f"Look in its folder. {choices(path.name, beside)}" if beside else "Check the path."
    return f"{name}: there is no such file at {path}. {hint}"
