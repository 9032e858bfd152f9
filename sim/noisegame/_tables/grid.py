"""Find the table in a grid of text: what a CSV file and a sheet have in common."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from noisegame._common import Caveat, InputError, check_people
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import tidy
from noisegame._tables.numbers import looks_like_number
from noisegame._tables.stray_rows import has_platform_mark
from noisegame._tables.table import Table

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells

SAMPLE_ROWS = 200
_BATCH_CELLS = 30_000
_WHOLE_QUESTION = ("", "Response", "Open-Ended Response")


def filled(cells: Sequence[str]) -> int:
    """How many cells hold anything."""
    return sum(bool(cell.strip()) for cell in cells)


def find_header(sample: Sequence[Record], keys: TableKeys, name: str) -> Record:
    """The line of the header among a file's first rows, and the columns' names."""
    rows = {line: cells for line, cells in sample if line not in keys.skip_rows}
    for (line, upper), (below, lower) in itertools.pairwise(sample):
        if line in rows and below not in rows and _is_subheader(lower, upper):
            rows[line] = _joined(upper, lower)
            break
    return _header(list(rows.items()), name)


def _header(sample: Sequence[Record], name: str) -> Record:
    """The fullest row above the first row of data; titles and notes have fewer cells."""
    rows = [record for record in sample if filled(record[1])]
    if not rows:
        raise InputError(f"{name} is empty. It needs a header, then a row for each person.")
    usual = statistics.median_high(filled(cells) for _, cells in rows)
    above = rows[:1]
    for line, cells in rows[1:]:
        wide_enough = 2 * max(filled(earlier) for _, earlier in above) > usual
        if wide_enough and filled(cells) >= usual and any(map(looks_like_number, cells)):
            break
        above.append((line, cells))
    wordy = [record for record in above if not _is_data(record[1])]
    if not wordy:
        raise InputError(
            f"{name}, line {rows[0][0]}: expected the names of the columns, and found numbers. "
            "Add a header row."
        )
    most = max(filled(cells) for _, cells in wordy)
    width = max((len(cells) for _, cells in rows[len(above) :]), default=most)
    if width < most and any(filled(cells) == width for _, cells in wordy):
        most = width  # a title with more commas than the table
    header, *rivals = (record for record in wordy if filled(record[1]) == most)
    for upper, lower in itertools.pairwise(sample):
        if lower == header and _is_subheader(lower[1], upper[1]):
            return upper
    # A title can be as wide as a narrow table, but an empty line then sets it apart.
    used_lines = {line for line, _ in rows}
    if rivals and len(above) < len(rows) and rivals[0][0] - 1 not in used_lines:
        blank_lines = {line for line, _ in sample} - used_lines
        if rivals[0][0] - 1 in blank_lines and rivals[0][0] + 1 in used_lines:
            return rivals[0]
    return header


def _is_subheader(cells: Sequence[str], upper: Sequence[str]) -> bool:
    """Whether a row names the parts of the questions above it, as SurveyMonkey's second does."""
    if filled(upper) < 2 or any(map(looks_like_number, upper)):
        return False
    return has_platform_mark(cells) or (filled(upper[:1]) > filled(cells[:1]) and filled(cells) > 0)


def _joined(questions: Sequence[str], parts: Sequence[str]) -> list[str]:
    """A question that spans several columns gives each the name "question: part"."""
    pairs = [
        (a.strip(), b.strip()) for a, b in itertools.zip_longest(questions, parts, fillvalue="")
    ]
    names, question = [], ""
    for (own, part), (following, next_part) in itertools.pairwise([*pairs, ("", "")]):
        question = own or question
        spans = not own or (next_part and not following)
        names.append(f"{question}: {part}" if spans and part not in _WHOLE_QUESTION else own)
    return names


def _is_data(cells: Sequence[str]) -> bool:
    return all(looks_like_number(cell) for cell in cells if cell.strip())


def gather(records: Iterable[Record], header: Record, keys: TableKeys, name: str) -> Table:
    """Collect the rows below the header into columns, a batch at a time."""
    width = len(header[1])
    named = max(i for i, cell in enumerate(header[1], 1) if cell.strip())
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    short: list[int] = []
    skipped = set(keys.skip_rows)
    below = (r for r in records if r[0] > header[0] and r[0] not in skipped and any(r[1]))
    while batch := list(itertools.islice(below, max(_BATCH_CELLS // width, 100))):
        for line, cells in batch:
            if len(cells) > width and filled(cells[width:]):
                raise InputError(
                    f"{name}, line {line}: the row has {len(cells)} cells, and the header on line "
                    f"{header[0]} has {width}. Put quotes around values that contain the "
                    "delimiter, or name the extra column."
                )
            if len(cells) < named and filled(cells):
                short.append(line)
            lines.append(line)
        check_people(len(lines))
        padded = itertools.zip_longest(header[1], *(cells for _, cells in batch), fillvalue="")
        for column, values in zip(chunks, padded, strict=False):
            column.append(pa.array(values[1:], pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    table = table_of(header, columns, np.array(lines, np.int64), name)
    if not short:
        return table
    doubt = (
        f"line {short[0]}: the row has fewer cells than the header ({len(short):,} in all). The "
        "cells at its end are taken as missing; check that none is out of place."
    )
    return replace(table, caveats=(Caveat("short_rows", doubt),))


def table_of(header: Record, cells: list[pa.ChunkedArray], lines: np.ndarray, name: str) -> Table:
    """The table under a header, without its empty rows."""
    table = Table(name, tuple(map(tidy, header[1])), tuple(cells), lines, header_row=header[0])
    empty = np.ones(len(table), bool)
    for column in cells:
        if not empty.any():
            break
        empty &= pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()
    return table.without(lines[empty].tolist())
