"""Excel, Parquet, Stata and SPSS files, each through the library made for it."""

import contextlib
import dataclasses
import functools
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from noisegame._common import InputError, check_memory, check_people
from noisegame._tables import grid
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import Cure, TableError, choices, folded, listed, shown, tidy
from noisegame._tables.numbers import looks_like_number
from noisegame._tables.table import Table, cell_text

_BYTES_PER_CELL = 24


def read_parquet(content: bytes, keys: TableKeys, *, name: str, digest: str) -> Table:
    """Read a Parquet file."""
    with _reading(name, "a Parquet"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        _check_shape(file.metadata.num_rows, file.metadata.num_columns, name)
        parsed = file.read(use_threads=False)
    # pandas saves a filtered frame's row numbers under such a name, and never shows them again.
    index = [each for each in parsed.column_names if re.fullmatch(r"__index_level_\d+__", each)]
    parsed = parsed.drop_columns(index)
    columns = tuple(tidy(column) for column in parsed.column_names)
    return Table(name, columns, tuple(parsed.columns), np.arange(1, len(parsed) + 1), digest)


def read_labelled(
    kind: str, reader: str, content: bytes, keys: TableKeys, *, name: str, digest: str
) -> Table:
    """Read a Stata or SPSS file, with its value labels. What it declares missing is missing."""
    import pyreadstat

    read = functools.partial(getattr(pyreadstat, reader), encoding=keys.encoding)
    with _reading(name, kind):
        _, about = read(io.BytesIO(content), metadataonly=True)
        _check_shape(about.number_rows or 0, about.number_columns or 0, name)
        frame, about = read(io.BytesIO(content))
    value_labels = {}
    for column, labels in about.variable_value_labels.items():
        if about.readstat_variable_types[column] == "string":
            frame[column] = frame[column].replace(labels)
        else:  # Stata's labels of .a to .z have letters for codes
            value_labels[tidy(column)] = {
                float(code): tidy(text)
                for code, text in labels.items()
                if not isinstance(code, str)
            }
    table = Table.from_frame(frame, name=name)
    return dataclasses.replace(table, digest=digest, value_labels=value_labels)


def read_excel(content: bytes, keys: TableKeys, *, name: str, digest: str) -> Table:
    """Read one sheet of a workbook. A formula's cell holds the value that Excel last saved."""
    import openpyxl

    with _reading(name, "an Excel"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not used
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist)
        check_memory(unpacked, f"Reading {name}", "Save the sheet as CSV")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = _choose_sheet(book.worksheets, keys.sheet, name)
        if len(book.worksheets) > 1:
            name = f"{name}, sheet {shown(sheet.title)}"
        records = _records(sheet, keys.decimal or ".")
        sample = list(itertools.islice(records, grid.SAMPLE_ROWS))
        header = grid.find_header(sample, keys, name)
        # A cell cannot slip into the wrong column of a sheet, so rows may have any length.
        width = len(header[1])
        even = (
            (row, (cells + [""] * width)[:width]) for row, cells in itertools.chain(sample, records)
        )
        body = grid.gather(even, header, keys, name)
    return grid.table_of(header, body, keys, name=name, digest=digest, delimiter=None)


def _records(sheet: Any, decimal: str = ".") -> Iterator[grid.Record]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    for row, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield row, [cell_text(value, decimal) for value in values]


def _choose_sheet(sheets: list[Any], wanted: str | int | None, name: str) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is None:
        used = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _holds_data(sheet)]
        if len(used) > 1:
            raise TableError(
                f"{name} has several sheets: {listed([shown(sheet.title) for sheet in used])}. "
                f"Choose one, as in sheet = {shown(used[0].title)}.",
                *(Cure(f"Read {shown(each.title)}", {"sheet": each.title}) for each in used),
            )
        return (used or [sheet for sheet in sheets if any(_records(sheet))] or sheets)[0]
    if isinstance(wanted, int) and wanted <= len(sheets):
        return sheets[wanted - 1]
    for sheet in sheets:
        if folded(sheet.title) == folded(str(wanted)):
            return sheet
    raise InputError(f"{name} has no sheet {shown(str(wanted))}. {choices(str(wanted), titles)}")


def _holds_data(sheet: Any) -> bool:
    """Whether a sheet has rows with numbers, as notes and empty sheets have not."""
    top = itertools.islice(_records(sheet), grid.SAMPLE_ROWS)
    return sum(any(map(looks_like_number, cells)) for _, cells in top) > 1


def _check_shape(rows: int, columns: int, name: str) -> None:
    """These formats compress, so a small file can hold a table that is too large."""
    check_people(rows)
    needed = _BYTES_PER_CELL * rows * columns
    check_memory(needed, f"Reading {name}", "Save only the columns that you need")


@contextlib.contextmanager
def _reading(name: str, kind: str) -> Iterator[None]:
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
