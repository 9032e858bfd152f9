"""Parquet, Stata, SPSS and SAS files, each through the library made for it."""

import codecs
import contextlib
import functools
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from noisegame._common import Caveat, InputError, check_memory, check_people
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import ColumnError, shown, tidy
from noisegame._tables.table import ENCODING_CURE, Table, cells_of

FEWER_COLUMNS = "Save only the columns that you need"
_BYTES_PER_CELL = 24
_KINDS = {"read_dta": "a Stata", "read_sav": "an SPSS", "read_xport": "a SAS transport"}
_DAY, _SINCE_1960 = 86_400, np.datetime64("1960-01-01", "s")
# The formats that mark a number as a date: the seconds in its unit, and the day it counts from.
# A duration, such as TIME8, is a number of seconds.
_DATES: dict[str, dict[str, tuple[float, np.datetime64]]] = {
    "read_dta": {r"%-?t?d.*": (_DAY, _SINCE_1960), r"%-?t[cC].*": (0.001, _SINCE_1960)},
    "read_sav": {r"[AEJS]?DATE|DATETIME|YMDHMS|(Q|MO|WK)YR": (1, np.datetime64("1582-10-14", "s"))},
    "read_xport": {
        r"DATETIME|DATEAMPM|TOD|(B|E|IS)8601(DT|DZ|TM)": (1, _SINCE_1960),
        r"(WEEK|WORD)?DAT[EX]|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|MONYY|(B|E|IS)8601DA": (
            _DAY,
            _SINCE_1960,
        ),
    },
}
_RECORD = 80  # a SAS transport file is a whole number of these
_SAS_HEADER = re.compile(rb"HEADER RECORD\*{7}(MEMB|OBS)[\w ]{4,5}HEADER RECORD!{7}(.{32})")


def read_parquet(content: bytes, keys: TableKeys, name: str) -> Table:
    """Read a Parquet file."""
    with reading(name, "a Parquet"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        _check_shape(file.metadata.num_rows, file.metadata.num_columns, name)
        parsed = file.read(use_threads=False)
        saved = (parsed.schema.pandas_metadata or {}).get("columns", ())
        categorical = {each["name"] for each in saved if each["pandas_type"] == "categorical"}
    columns, cells, faults = [], list[pa.ChunkedArray](), {}
    for column, values in zip(parsed.column_names, parsed.columns, strict=True):
        if re.fullmatch(r"__index_level_\d+__", column):  # a filtered frame's row numbers
            continue
        try:
            values.validate(full=True)
        except pa.ArrowInvalid:
            message = f"{name}, column {shown(column)}: this is not UTF-8 text. Save it as that."
            faults[len(cells)] = ColumnError("not UTF-8 text", message)
            values = pa.chunked_array(pa.nulls(len(values), pa.string()))
        if column in categorical:  # Arrow restores only the categories that are words
            values = cells_of(values.to_pandas().astype("category"))
        columns.append(tidy(column))
        cells.append(values)
    return Table(name, tuple(columns), tuple(cells), np.arange(len(parsed)) + 1, faults=faults)


def read_labelled(reader: str, content: bytes, keys: TableKeys, name: str) -> Table:
    """Read a Stata, SPSS or SAS file with its value labels. What it declares missing is missing."""
    import pyreadstat

    def read(encoding: str | None, text: Callable[[str], str] = str) -> Table:
        load = functools.partial(getattr(pyreadstat, reader), encoding=encoding)
        _, about = load(io.BytesIO(content), metadataonly=True)
        _check_shape(about.number_rows or 0, about.number_columns or 0, name)
        if reader == "read_xport":
            _check_transport(content, sum(about.variable_storage_width.values()), name)
        data, about = load(
            io.BytesIO(content), output_format="dict", disable_datetime_conversion=True
        )
        cells, labels = [], {}
        for position, (column, values) in enumerate(data.items()):
            stored = about.readstat_variable_types[column]
            labels[position] = known = {
                text(code) if isinstance(code, str) else float(code): tidy(text(label))
                for code, label in about.variable_value_labels.get(column, {}).items()
            }
            if stored == "string":
                words = (text(value) if isinstance(value, str) else "" for value in values)
                cells.append(pa.array([known.get(word, word) for word in words], pa.string()))
            else:
                numbers = np.array(values, np.float32 if stored == "float" else float)
                cells.append(_dated(numbers, about.original_variable_types[column] or "", reader))
        names, rows = tuple(tidy(text(column)) for column in data), np.arange(len(cells[0])) + 1
        return Table(name, names, tuple(map(pa.chunked_array, cells)), rows, value_labels=labels)

    def decoded(encoding: str) -> Table:
        # The library stops at any bad text, and has its own names for encodings. Latin-1 passes
        # every byte on, to be judged by column.
        table = read("latin1", lambda text: text.encode("latin1").decode(encoding, "replace"))
        return table.undecodable(encoding)

    try:
        codecs.lookup(keys.encoding or "UTF-8")
    except (LookupError, ValueError):
        unknown = f"encoding = {shown(str(keys.encoding))} is unknown. {ENCODING_CURE}"
        raise InputError(unknown) from None
    with reading(name, _KINDS[reader]):
        if keys.encoding:
            return decoded(keys.encoding)
        with contextlib.suppress(pyreadstat.ReadstatError, UnicodeError):
            return read(None)
        table = decoded("UTF-8")
    caveat = (
        "in columns that are not used: some text is not in the encoding that the file declares. "
        'To read it, set encoding, which is "cp1252" for most Western files.'
    )
    return replace(table, caveats=(Caveat("unused_bad_text", caveat, routine=True),))


def _check_transport(content: bytes, width: int, name: str) -> None:
    """The library reads rows of `width` bytes up to the file's end, whatever they are."""
    headers = [each for each in _SAS_HEADER.finditer(content) if each.start() % _RECORD == 0]
    if (datasets := sum(each[1] == b"MEMB" for each in headers)) > 1:
        raise InputError(
            f"{name} holds {datasets} datasets. Export the one that you need to a file of its own."
        )
    rows, spare = divmod(len(content) - headers[-1].end(), width)
    stated = headers[-1][2].strip()  # version 8 may count its rows here
    is_short = (
        b"OBSV8" in headers[-1][0] and stated.isdigit() and len(stated) <= 15 and rows < int(stated)
    )
    if len(content) % _RECORD or content[len(content) - spare :].strip(b" \0") or is_short:
        raise InputError(
            f"{name} is cut short, after row {rows:,}, so people are missing. Download or export "
            "it again."
        )


def _dated(numbers: np.ndarray, form: str, reader: str) -> pa.Array:
    """The numbers, or the dates that they count to. The library's own stop at the year 9999."""
    for pattern, (unit, origin) in _DATES[reader].items():
        if re.fullmatch(rf"({pattern})[\d.]*", form):
            seconds = np.clip(unit * numbers.astype(float), -1e6 * _DAY, 1e6 * _DAY)
            dates = origin + seconds.astype("m8[s]")
            days = dates.astype("M8[D]")
            whole = np.array_equal(days, dates, equal_nan=True)
            return pa.array(days if whole else dates, from_pandas=True)
    return pa.array(numbers, from_pandas=True)


def _check_shape(rows: int, columns: int, name: str) -> None:
    """These formats compress, so a small file can hold a table that is too large."""
    check_people(rows)
    check_memory(_BYTES_PER_CELL * rows * columns, f"Reading {name}", FEWER_COLUMNS)


@contextlib.contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """The libraries raise errors of every type on a damaged file."""
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {kind} file: {shown(str(error))}. Check that it is whole, "
            "has no password and has the right suffix, or save it again."
        ) from None
