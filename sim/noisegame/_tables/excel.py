"""Excel workbooks as people leave them. A formula's cell holds the value that was last saved."""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from noisegame._common import InputError, check_memory
from noisegame._tables import grid
from noisegame._tables.binary import reading
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import (
    ColumnError,
    Cure,
    Doubt,
    TableError,
    choices,
    folded,
    listed,
    shown,
)
from noisegame._tables.numbers import looks_like_number
from noisegame._tables.stray_rows import skip_cure
from noisegame._tables.table import Table, cell_text

# What openpyxl's fast reader passes over, in a sheet's XML.
_HIDDEN = re.compile(rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"([^>]*)><f\b[^<]*(?:</f>)?(?:<v>([^<]*))?')
_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")  # as a workbook spells a carriage return
_UNCALCULATED = (
    "its formulas were never calculated",
    "the cell holds a formula that was never calculated. Open the workbook in Excel and save it.",
)
_COVERED = (
    "some of its cells are merged with another column's",
    "the cell is merged with the one to its left. Unmerge them, or list the row in skip_rows.",
)


def read_excel(content: bytes, keys: TableKeys, name: str) -> Table:
    """Read one sheet of a workbook."""
    import openpyxl
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    with reading(name, "an Excel"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not used
        parts = zipfile.ZipFile(io.BytesIO(content))
        unpacked = sum(part.file_size for part in parts.filelist)
        check_memory(2 * unpacked, f"Reading {name}", "Save the sheet as CSV")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = _choose_sheet(book.worksheets, keys.sheet, name)
        if len(book.worksheets) > 1:
            name = f"{name}, sheet {shown(sheet.title)}"
        xml = parts.read(sheet._worksheet_path)  # noqa: SLF001
        header = grid.find_header(_sample(sheet), keys, name)
        ranges = (range_boundaries(each.decode()) for each in _MERGED.findall(xml))
        merged = [each for each in ranges if each[1] > header[0]]
        records = _records(sheet, len(header[1]), keys.decimal or ".")
        last_rows = {(top, left - 1): bottom for left, top, _, bottom in merged}
        table = grid.gather(_unmerged(records, last_rows), header, keys, name)
        formulas = _FORMULA.findall(xml)
        # Some programs write 0 for every formula, and ask Excel to calculate on opening.
        zeros = all(value == b"0" for *_, value in formulas) and any(
            b"fullCalcOnLoad" in parts.read(part) for part in parts.namelist() if "book" in part
        )
    unread = {
        coordinate_to_tuple(cell.decode()): _UNCALCULATED
        for cell, kind, value in formulas
        if zeros or not (value or b'"str"' in kind)
    }
    for left, top, right, _ in merged:
        unread |= {(top, i + 1): _COVERED for i in range(left, min(right, len(table.columns)))}
    faults, rows = dict[int, ColumnError](), set(table.source_rows.tolist())
    for (row, column), (reason, problem) in unread.items():
        if row in rows and column <= len(table.columns) and column - 1 not in faults:
            place = table.place(table.columns[column - 1], [row])
            faults[column - 1] = ColumnError(reason, f"{place}: {problem}")
    if hidden := np.intersect1d(np.array(_HIDDEN.findall(xml), int), table.source_rows).tolist():
        text = (
            f"{name}, {table.lines(hidden)}: hidden in the sheet, as by a filter. "
            f"{skip_cure(keys, hidden)} to leave them out. To keep them, unhide them."
        )
        table = replace(table, doubts=(Doubt(None, text, (table.skipping(hidden),)),))
    return replace(table, faults=faults)


def _records(sheet: Any, width: int | None, decimal: str = ".") -> Iterator[grid.Record]:
    """Each row, cut to a width. Without one it ends at its last value, not its last format."""
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    for row, values in enumerate(sheet.iter_rows(max_col=width, values_only=True), 1):
        end = width or max((i for i, value in enumerate(values, 1) if value is not None), default=0)
        yield row, [_unescaped(cell_text(value, decimal)) for value in values[:end]]


def _unescaped(text: str) -> str:
    return _CONTROL.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _sample(sheet: Any) -> list[grid.Record]:
    top = list(itertools.islice(_records(sheet, None), grid.SAMPLE_ROWS))
    width = max((len(cells) for _, cells in top), default=0)
    return [(row, cells + [""] * (width - len(cells))) for row, cells in top]


def _unmerged(
    records: Iterable[grid.Record], last_rows: dict[tuple[int, int], int]
) -> Iterator[grid.Record]:
    """A cell that is merged with those below it gives them its value."""
    carried: dict[int, tuple[int, str]] = {}
    for row, cells in records:
        for i in range(len(cells)) if last_rows and any(cells) else ():
            if (row, i) in last_rows:
                carried[i] = last_rows[row, i], cells[i]
            elif i in carried and row <= carried[i][0]:
                cells[i] = carried[i][1]
        yield row, cells


def _choose_sheet(sheets: list[Any], wanted: str | int | None, name: str) -> Any:
    if not sheets:
        raise InputError(
            f'{name} has no sheet that can be read. If it was saved as "Strict Open XML", save it '
            'as "Excel Workbook (.xlsx)" or as CSV.'
        )
    if wanted is None:
        used = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _holds_data(sheet)]
        if len(used) > 1:
            raise TableError(
                f"{name} has several sheets: {listed([shown(sheet.title) for sheet in used])}. "
                f"Choose one, as in sheet = {shown(used[0].title)}.",
                *(Cure(f"Read {shown(each.title)}", {"sheet": each.title}) for each in used),
            )
        return (used or [sheet for sheet in sheets if _sample(sheet)] or sheets)[0]
    if isinstance(wanted, int) and wanted <= len(sheets):
        return sheets[wanted - 1]
    for sheet in sheets:
        if folded(sheet.title) == folded(str(wanted)):
            return sheet
    titles = [sheet.title for sheet in sheets]
    raise InputError(f"{name} has no sheet {shown(str(wanted))}. {choices(str(wanted), titles)}")


def _holds_data(sheet: Any) -> bool:
    """Whether a sheet has rows with numbers or with answers that recur, as notes have not."""
    rows = [cells for _, cells in _sample(sheet)]
    columns = (list(filter(None, cells)) for cells in zip(*rows, strict=True))
    recurs = any(len(cells) - len(set(cells)) > max(1, len(cells) / 4) for cells in columns)
    return recurs or sum(any(map(looks_like_number, cells)) for cells in rows) > 1
