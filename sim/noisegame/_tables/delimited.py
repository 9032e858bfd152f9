"""CSV and TSV files."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from noisegame._common import Caveat, InputError, check_people
from noisegame._tables import grid
from noisegame._tables.column_checks import named_as_identifier
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import Doubt, TableError, shown
from noisegame._tables.numbers import GAP_WORDS, R_GAP, decimal_hint, looks_like_number, matches
from noisegame._tables.table import ENCODING_CURE, ENCODINGS, FIRST_COLUMNS, Table

_DELIMITERS = "\t;|,"  # ties go to the first: commas also turn up inside numbers and words
_MOST_DOUBTS = 3
_WIDE = 5000  # Arrow takes 20 kB for each column, however short
_NO_TEXT = "\ufffd".encode()


def read_delimited(content: bytes, keys: TableKeys, name: str) -> Table:
    """Read a text file whose cells are separated by commas, semicolons, tabs or bars."""
    text = _as_utf8(content, keys.encoding, name)
    delimiter: str = keys.delimiter or _delimiter(text)
    sample = list(itertools.islice(_records(text, delimiter, name), grid.SAMPLE_ROWS))
    titles = _prose_lines(text) if delimiter == "," else 0
    header = grid.find_header([record for record in sample if record[0] > titles], keys, name)
    header, caveats = _with_row_names(header, sample, delimiter)
    if quotes_words := _quotes_words(text, delimiter, header[0]):
        text = _with_r_gaps(text, delimiter)
    table = _rectangular(text, delimiter, header, name) if len(header[1]) < _WIDE else None
    if table is None:
        table = grid.gather(_records(text, delimiter, name), header, keys, name)
        joined = _joined_rows(replace(table, row_word="line"), delimiter)
        table = replace(table, doubts=tuple(itertools.islice(joined, _MOST_DOUBTS)))
    table = table.without(keys.skip_rows)
    table = replace(
        table,
        row_word="line",
        decimal_hint=decimal_hint(table.cells[:FIRST_COLUMNS], delimiter),
        quotes_words=quotes_words,
        caveats=(*table.caveats, *caveats),
    )
    is_garbled = text.count(_NO_TEXT) > content.count(_NO_TEXT)
    return table.undecodable(keys.encoding or "UTF-8") if is_garbled else table


def _as_utf8(content: bytes, encoding: str | None, name: str) -> bytes:
    """The file as UTF-8, with no byte-order mark and with \\n ending every line."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8", "replace").read().encode()
    except (LookupError, ValueError) as error:
        what = "does not fit the file" if isinstance(error, UnicodeError) else "is unknown"
        raise InputError(f"encoding = {shown(str(encoding))} {what}. {ENCODING_CURE}") from None
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise TableError(
            f"{name}, line {line}: there is a zero byte, which text does not have. Remove it, or "
            f"else the file is not {encoding or 'UTF-8'}. {ENCODING_CURE}",
            *ENCODINGS[::-1],
        )
    # Ctrl-Z ends files from some older programs.
    return text.removeprefix("\ufeff".encode()).removesuffix(b"\x1a")


def _with_row_names(
    header: grid.Record, sample: list[grid.Record], delimiter: str
) -> tuple[grid.Record, list[Caveat]]:
    """R's write.table starts each row with its name, and gives that column none."""
    line, names = header
    rows = [cells for number, cells in sample if number > line and cells]
    is_short = len(rows) >= 3 and {len(row) for row in rows} == {len(names) + 1}
    if not is_short or named_as_identifier(names[0]):
        return header, []
    firsts = [row[0] for row in rows]
    are_names = len(set(firsts)) == len(rows) and not any(re.search(r"^\d+[.,]", f) for f in firsts)
    if any(row[-1] for row in rows):
        return ((line, ["", *names]) if are_names else header), []
    if firsts != [str(i + 1) for i in range(len(rows))]:
        return header, []
    # Row numbers and an empty last column look just like a delimiter after each row.
    shift = delimiter == "\t"
    doubt = (
        f"line {line}: the header is a cell short, so the first column is read as "
        f"{'row names' if shift else shown(names[0])}. To settle it, start the header with a "
        "delimiter if that column holds row names, or else end it with one."
    )
    return (line, ["", *names] if shift else names), [Caveat("short_header", doubt)]


def _quotes_words(text: bytes, delimiter: str, header: int) -> bool:
    """Whether the first rows put every word in quotes, as R does."""
    rows = b"".join(itertools.islice(io.BytesIO(text), header, header + 5 * grid.SAMPLE_ROWS))
    bare = b"\n".join(rows.split(b'"')[::2]).replace(delimiter.encode(), b"\n").decode().split("\n")
    words = {cell for cell in bare if any(map(str.isalpha, cell)) and not looks_like_number(cell)}
    return b'"' in rows and words <= {"NA", "NaN", "TRUE", "FALSE"}


def _with_r_gaps(text: bytes, delimiter: str) -> bytes:
    """Respell each NA that has no quotes, since neither parser says which cells had them."""
    edge = f"[^{delimiter}\n]"
    cells = re.finditer(f"NA(?<!{edge}NA)(?!{edge})".encode(), text)
    starts = np.fromiter((cell.start() for cell in cells), int)
    quotes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord('"'))
    bare = starts[np.searchsorted(quotes, starts) % 2 == 0].tolist()
    pieces = (text[a + 2 : b] for a, b in itertools.pairwise([-2, *bare, len(text)]))
    return R_GAP.encode().join(pieces)


def _lines(text: bytes) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(text))


def _delimiter(text: bytes) -> str:
    first, *rest = list(itertools.islice(filter(str.strip, _lines(text)), grid.SAMPLE_ROWS)) or [""]
    commas = [line for line in rest if "," in line]
    if "," not in first and commas and all(map(looks_like_number, commas)):
        return ";"  # one column, with decimal commas
    return max(_DELIMITERS, key=lambda each: _fit(text, each))


def _fit(text: bytes, delimiter: str) -> float:
    """The share of the first rows that this delimiter cuts into one number of cells, above 1."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    try:
        widths = [len(row) for row in itertools.islice(filter(None, reader), grid.SAMPLE_ROWS)]
    except csv.Error:
        return 0.0
    several = Counter(width for width in widths if width > 1)
    if 2 * several.total() < len(widths) or not several:
        return 0.0 if delimiter != "," else 1e-9  # one column, or mostly notes
    # Being in every row counts as well, for files that leave out the empty cells at a row's end.
    return (max(several.values()) + 2 * several.total()) / len(widths)


def _prose_lines(text: bytes) -> int:
    """How many lines at the top are titles, which unlike the header have a space after commas."""
    for count, line in enumerate(itertools.islice(_lines(text), grid.SAMPLE_ROWS)):
        if line.count('"') % 2:  # a name may run over several lines
            break
        if "," in line.replace(", ", ""):
            cells = [cell.strip(' "\n').lower() for cell in line.split(",")]
            is_data = any(looks_like_number(cell) or cell in GAP_WORDS for cell in cells)
            return 0 if is_data else count
    return 0


def _records(text: bytes, delimiter: str, name: str) -> Iterator[grid.Record]:
    """Each row with the line on which it starts."""
    lines, again = itertools.tee(_lines(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num == line:
                next(again)
            else:
                # A stray quote would swallow the people below it, so be strict about these rows.
                spanned = list(itertools.islice(again, reader.line_num - line + 1))
                list(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'{name}, line {line}: a quote (") opens here and does not close at the end of its '
            f"cell, or a cell is over {csv.field_size_limit():,} characters long. Correct the cell."
        ) from None


def _joined_rows(table: Table, delimiter: str) -> Iterator[Doubt]:
    """Two stray quotes, such as ditto marks, make one cell of all the people between them."""
    width = len(table.columns)
    for name, column in zip(table.columns, table.cells[:FIRST_COLUMNS], strict=False):
        for row in np.flatnonzero(matches(column, "\n")):
            line, cell = table.source_rows[row], column[row].as_py()
            parts, breaks = cell.replace("\n", delimiter).split(delimiter), cell.count("\n")
            # Prose has a space after its commas, and no cell that is a number.
            is_whole = width > 1 and len(parts) == breaks * width + 1 and ", " not in cell
            if is_whole or (len(parts) > breaks * width and any(map(looks_like_number, parts))):
                yield Doubt(
                    name if table.columns.count(name) == 1 else None,
                    f"{table.place(name, [line])}: quotes join this row and those down to line "
                    f"{line + breaks} into one person. If they are several, remove the quotes.",
                )


def _rectangular(text: bytes, delimiter: str, header: grid.Record, name: str) -> Table | None:
    """The fast way, for a file in which every line below the header is one whole row."""
    stream = io.BytesIO(text)
    for _ in range(header[0]):
        stream.readline()
    start = stream.tell()
    rows = text.count(b"\n", start) + (not text.endswith(b"\n"))
    if b'"' not in text:
        check_people(rows - text.count(b"\n\n", start))
    elif f'{delimiter} "'.encode() in text or b'\n "' in text or text.count(b'"', 0, start) % 2:
        return None  # Arrow sees a quote only at the very start of a cell
    names = [str(i) for i in range(len(header[1]))]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if parsed.num_rows != rows:
        return None
    return grid.table_of(header, parsed.columns, header[0] + 1 + np.arange(rows), name)
