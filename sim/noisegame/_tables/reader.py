"""The one way in for a user's file, whether a command, the page or Python asks."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from noisegame._common import InputError, check_memory
from noisegame._tables.binary import read_excel, read_labelled, read_parquet
from noisegame._tables.delimited import read_delimited
from noisegame._tables.keys import READING_KEYS, TableKeys
from noisegame._tables.messages import choices, shown
from noisegame._tables.table import Table

# Each reader, and the keys that mean something to it.
_Format = tuple[Callable[..., Table], set[str]]
_TEXT: _Format = (read_delimited, {"encoding", "delimiter", "skip_rows"})
_SPSS: _Format = (partial(read_labelled, "an SPSS", "read_sav"), {"encoding", "skip_rows"})
_FORMATS: dict[str, _Format] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], _TEXT),
    **dict.fromkeys([".xlsx", ".xlsm"], (read_excel, {"sheet", "skip_rows"})),
    **dict.fromkeys([".parquet", ".pq"], (read_parquet, {"skip_rows"})),
    ".dta": (partial(read_labelled, "a Stata", "read_dta"), {"encoding", "skip_rows"}),
    **dict.fromkeys([".sav", ".zsav"], _SPSS),
}
_OTHER_FORMATS = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".xml", ".html", ".pdf", ".rds"),
    *(".rdata", ".sas7bdat", ".xpt", ".por", ".feather", ".pkl", ".zip", ".gz", ".bz2", ".xz"),
}
SUFFIXES = tuple(_FORMATS)

_MEMORY_PER_BYTE = 4  # the file, its text and its cells are held together for a moment


def read_table(source: Path | bytes, keys: TableKeys, *, name: str) -> Table:
    """Read a file or an upload. The suffix picks the format, and `name` appears in messages."""
    suffix = (source if isinstance(source, Path) else Path(name)).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{name}: {suffix} files are not read. Save the table as CSV, Excel (.xlsx), Parquet, "
            "Stata (.dta) or SPSS (.sav)."
        )
    read, meaningful = _FORMATS.get(suffix, _TEXT)
    given = {key: getattr(keys, key) for key in READING_KEYS if getattr(keys, key)}
    for key in sorted(given.keys() - meaningful):
        raise InputError(f"{name}: the key {key} does not apply to this kind of file. Remove it.")
    content = _content(source, name)
    digest = hashlib.sha256(content)
    digest.update(repr(given).encode() if given else b"")
    return read(content, keys, name=name, digest=digest.hexdigest()).without(keys.skip_rows)


def _check_fits(size: int, name: str) -> None:
    check_memory(_MEMORY_PER_BYTE * size, f"Reading {name}", "Save only the columns that you need")


def _content(path: Path | bytes, name: str) -> bytes:
    if isinstance(path, bytes):
        _check_fits(len(path), name)
        return path
    try:
        if not path.exists() and not name.isprintable():
            raise InputError(
                f"There is no file {shown(name)}. Between double quotes \\n, \\t and the like are "
                "special, so write the path with / in place of \\, or put it in single quotes."
            )
        if not path.exists():
            beside = [file.name for file in path.parent.glob("*") if file.suffix in _FORMATS]
            hint = f" Look in its folder. {choices(path.name, beside)}" if beside else ""
            raise InputError(
                f"{name}: there is no such file at {path}.{hint or ' Check the path.'}"
            )
        if not path.is_file():
            raise InputError(f"{name}: {path} is not a file. Give the path of a table.")
        _check_fits(path.stat().st_size, name)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
