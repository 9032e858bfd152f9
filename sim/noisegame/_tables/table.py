"""A table as it was read: named columns of cells, each row knowing where it came from."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from noisegame._common import Caveat, InputError, check_people
from noisegame._tables.messages import (
    ColumnError,
    Cure,
    Doubt,
    TableError,
    choices,
    folded,
    listed,
    number_text,
    shown,
    tidy,
)
from noisegame._tables.numbers import looks_like_number, matches

Numbers = NDArray[np.float64]
Rows = NDArray[np.bool_]

_TITLE_ROWS = 10
FIRST_COLUMNS = 200  # enough to judge a file's layout by, however wide it is
ENCODINGS = [Cure(f"Read it as {each}", {"encoding": each}) for each in ("cp1252", "utf-16")]
ENCODING_CURE = (
    'Save it as UTF-8, or set the key encoding: "cp1252" suits most Western files from Windows, '
    'and "utf-16" Excel\'s "Unicode Text" and Qualtrics\'s TSV.'
)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Cells are interpreted only when a column is used, so an unused one can do no harm."""

    name: str
    columns: tuple[str, ...]
    cells: tuple[pa.ChunkedArray, ...]
    source_rows: NDArray[np.int64]  # each row's line in the file, or its position, from 1
    digest: str = ""
    row_word: Literal["line", "row"] = "row"
    decimal_hint: str | None = "."  # the decimal mark that the file as a whole points to
    value_labels: Mapping[int, Mapping[float | str, str]] = field(default_factory=dict)
    faults: Mapping[int, ColumnError] = field(default_factory=dict)  # raised if a column is used
    header_row: int | None = None  # in a text file or a sheet
    quotes_words: bool = False  # as R does, so that an NA in quotes is a word
    doubts: tuple[Doubt, ...] = ()  # about rows, whichever columns are used
    caveats: tuple[Caveat, ...] = ()  # about rows that may have been misread, each from "line N:"
    group_prefixes: bool = False  # whether a name may follow its groups', as in "health/used"
    index: pd.Index | None = None  # of the DataFrame that it came from

    def __post_init__(self) -> None:
        if not len(self) or not self.columns:
            raise InputError(f"{self.name} has no rows of data. It needs a row for each person.")
        check_people(len(self))

    def __len__(self) -> int:
        return len(self.source_rows)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows, {len(self.columns):,} columns>"

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, *, name: str = "the DataFrame") -> "Table":
        """Take a copy of a DataFrame. Its rows are numbered by position, from 1."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
        columns = tuple(tidy(str(column)) for column in frame.columns)
        cells = tuple(cells_of(series) for _, series in frame.items())
        rows = np.arange(1, len(frame) + 1)
        return cls(name, columns, cells, rows, _digest(columns, cells), index=frame.index)

    def texts(self, start: int, stop: int) -> list[list[str]]:
        """These rows of the first columns, by column: enough to judge a file's layout by."""
        first = (texts_of(cells[start:stop]) for cells in self.cells[:FIRST_COLUMNS])
        return [[text.strip() for text in texts.to_pylist()] for texts in first]

    def without(self, source_rows: Sequence[int]) -> "Table":
        """The table without these rows."""
        keep = ~np.isin(self.source_rows, source_rows)
        if keep.all():
            return self
        cells = tuple(column.filter(keep) for column in self.cells)
        return replace(self, cells=cells, source_rows=self.source_rows[keep])

    def undecodable(self, encoding: str) -> "Table":
        """The table with a fault in each column where U+FFFD stands for bytes that are not text."""
        faults, blank = {}, pa.nulls(len(self), pa.string())
        for i, (name, cells) in enumerate(zip(self.columns, self.cells, strict=True)):
            bad = matches(cells if cells.type == pa.string() else blank, "\ufffd")
            if bad.any() or "\ufffd" in "".join([name, *self.value_labels.get(i, {}).values()]):
                where, what = self.place(name, self.source_rows[bad][:1]), f"not {encoding} text"
                message = f"{where}: this is {what}. {ENCODING_CURE}"
                reason = f'{what}; read it with encoding = "cp1252", or another'
                faults[i] = ColumnError(reason, message, *ENCODINGS)
        return replace(self, faults=faults)

    def as_exported(self, headers: Mapping[str, str], *, group_prefixes: bool) -> "Table":
        """A survey platform's table, with each column under one of `headers` given its name."""
        table, columns = replace(self, group_prefixes=group_prefixes), list(self.columns)
        for name, header in headers.items():
            for position in () if table.positions(name) else table.positions(header):
                columns[position] = tidy(name)
        return replace(table, columns=tuple(columns))

    def positions(self, column: str) -> list[int]:
        """The columns of this name. Case and groups matter only where they tell two apart."""
        exact, wanted = tidy(column), folded(column)
        endings = (f"/{wanted}", f"-{wanted}") if self.group_prefixes else ()
        return (
            [i for i, name in enumerate(self.columns) if name == exact]
            or [i for i, name in enumerate(self.columns) if name.casefold() == wanted]
            or [i for i, name in enumerate(self.columns) if name.casefold().endswith(endings)]
        )

    def find(self, column: str) -> int:
        """The position of a column."""
        wanted, found = tidy(column), self.positions(column)
        if not found or not wanted:
            garbled = [self.faults[i] for i in self.faults if "\ufffd" in self.columns[i]]
            hint = garbled[0] if garbled and not wanted.isascii() else self._hint(wanted)
            raise TableError(f"{self.name} has no column {shown(column)}. {hint}", *hint.cures)
        if len(groups := {self.columns[i].casefold(): self.columns[i] for i in found}) > 1:
            raise InputError(
                f"{self.name}: {shown(column)} could be {listed([*map(shown, groups.values())])}. "
                "Give the whole name of one, in backticks if it is in the formula."
            )
        if len(found) > 1:
            raise InputError(
                f"{self.name}: the header has a duplicate name, {shown(column)}, in columns "
                f"{listed([str(i + 1) for i in found])}. Give each column its own name."
            )
        return found[0]

    def _hint(self, absent: str) -> TableError:
        if looks_like_number(absent):
            return TableError("Write a number without quotes and with a decimal point.")
        for cells in self.texts(0, _TITLE_ROWS) if self.header_row and absent else ():
            top = list(map(folded, cells))
            if top.count(folded(absent)) == 1 and not looks_like_number(top[0]):
                row = self.source_rows[top.index(folded(absent))]
                return TableError(
                    f"The names were read from {self.row_word} {self.header_row}. If the header is "
                    f"{self.lines([row])}, list the {self.row_word}s above it in skip_rows.",
                    self.skipping(range(1, row)),
                )
        for name in self.columns if self.row_word == "line" else ():
            cut_at = r"[,;| ]" if len(self.columns) == 1 else r"[,;|]"
            if folded(absent) in (part.strip('" ') for part in re.split(cut_at, name.casefold())):
                marks = (mark for mark in ",;|" if mark in name)
                return TableError(
                    f"One column is named {shown(name)}. If that is several, set delimiter = "
                    '",", ";", "\\t" or "|"; spaces do not separate cells.',
                    *(Cure(f"Cut at {mark}", {"delimiter": mark}) for mark in marks),
                )
        return TableError(choices(absent, self.columns))

    def skipping(self, source_rows: Iterable[int]) -> Cure:
        """The cure that leaves these rows out."""
        rows = tuple(map(int, source_rows))
        return Cure(f"Ignore {self.lines(rows)}", {"skip_rows": rows})

    def lines(self, source_rows: Sequence[int] | NDArray[np.int64]) -> str:
        """Name source rows as a user would look for them: "lines 2 and 3"."""
        count = len(source_rows)
        numbered = listed([str(row) for row in source_rows[:5]], count)
        return f"{self.row_word}{'s' if count > 1 else ''} {numbered}"

    def place(self, column: str, source_rows: Sequence[int] | NDArray[np.int64] = ()) -> str:
        """The start of a message: `pilot.csv, column "age", line 14`."""
        where = f"{self.name}, column {shown(column)}"
        return f"{where}, {self.lines(source_rows)}" if len(source_rows) else where


def cells_of(series: pd.Series) -> pa.ChunkedArray:
    """A column as Arrow holds it. One of mixed types becomes text, as in a CSV file."""
    try:
        # Arrow would share a numeric column's memory, which the caller may go on to change.
        cells = pa.array(series.copy(), from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        cells = pa.array(list(map(cell_text, series)), pa.string(), series.isna().to_numpy())
    if isinstance(series.dtype, pd.PeriodDtype):
        cells = pa.array(series.dt.to_timestamp())
    elif isinstance(getattr(series.dtype, "categories", None), pd.IntervalIndex):  # from pd.cut
        cells = pa.array(series.cat.rename_categories(str))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def texts_of(cells: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells of any type as text, which is empty for a gap."""
    if pa.types.is_duration(cells.type):  # Arrow would print these as bare numbers
        cells = pa.array(cells.to_pandas().map(str, na_action="ignore"), pa.string())
    elif pa.types.is_timestamp(cells.type):  # in UTC, as this machine may not know the zone
        cells = cells.cast(pa.timestamp(cells.type.unit))
    try:
        texts = cells if pa.types.is_string(cells.type) else cells.cast(pa.large_string())
    except pa.ArrowException:  # lists, and other things that Arrow cannot print
        texts = pa.array([cell_text(cell) for cell in cells.to_pylist()], pa.string())
    return (pa.chunked_array(texts) if isinstance(texts, pa.Array) else texts).fill_null("")


def cell_text(value: Any, decimal: str = ".") -> str:
    """A typed cell as text that reads back as the same value."""
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        text = number_text(float(value))
        # 1.234 as text could be a thousand and more; 1.2340 cannot.
        return re.sub(r"\.\d{3}$", r"\g<0>0", text).replace(".", decimal)
    return str(value).encode(errors="replace").decode()


def _digest(columns: Sequence[str], cells: Sequence[pa.ChunkedArray]) -> str:
    digest = hashlib.sha256(repr(columns).encode())
    for column in cells:
        single = pa.table([column], names=["cells"]).combine_chunks()
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, single.schema) as writer:
            writer.write_table(single)
        digest.update(sink.getvalue())
    return digest.hexdigest()
