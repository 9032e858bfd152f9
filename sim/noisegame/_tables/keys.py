"""The keys that say how to read a table, and what they declare about each column."""

from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

from pydantic import Field, StrictFloat, StrictInt, StrictStr

from noisegame._common import Section
from noisegame._tables.messages import folded, level_key, tidy
from noisegame._tables.table import Table

Entry = TypeVar("Entry")
Code = StrictInt | StrictFloat | StrictStr
Position = Annotated[StrictInt, Field(ge=1)]

# These change which cells a file yields. The others only change what the cells mean.
READING_KEYS = ("encoding", "delimiter", "sheet", "skip_rows")


class TableKeys(Section):
    """How a file becomes a table, and which of its cells hold no answer."""

    missing: Literal["stop", "drop"] = "stop"
    """What a missing value does: "stop" the run, or "drop" its row from every column."""

    missing_codes: tuple[Code, ...] | dict[str, tuple[Code, ...]] = ()
    """Values that mean "no answer": `[-99, "refused"]`, or by column, `{ age = [999] }`."""

    recode: dict[str, dict[str, StrictInt | StrictFloat]] | None = None
    """Numbers for a column's words, as in `{ trust = { low = 1, high = 2 } }`."""

    encoding: str | None = None
    """The file's text encoding, such as "cp1252" or "utf-16". Text is UTF-8 without it."""

    delimiter: Literal[",", ";", "\t", "|"] | None = None
    """What separates the cells of a text file. By default, the one that fits its first lines."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers such as 1,234 that can be read in two ways."""

    sheet: StrictStr | Position | None = None
    """The sheet of an Excel workbook, by name or by position from 1."""

    skip_rows: tuple[Position, ...] = ()
    """Lines of the file (rows of the sheet) to ignore, from 1, such as extra header rows."""


def missing_codes(table: Table, position: int, keys: TableKeys) -> list[Code]:
    """The values that mean no answer in a column."""
    if not isinstance(keys.missing_codes, dict):
        return list(keys.missing_codes)
    return [code for codes in _entries(table, position, keys.missing_codes) for code in codes]


def recodes(table: Table, position: int, keys: TableKeys) -> dict[str, float]:
    """The number for each of a column's words, by the word's `level_key`."""
    entries = _entries(table, position, keys.recode or {})
    return {level_key(tidy(word)): number for entry in entries for word, number in entry.items()}


def declared_words(table: Table, position: int, keys: TableKeys) -> set[str]:
    """The words that the keys explain, which are therefore a person's."""
    codes = (folded(str(code)) for code in missing_codes(table, position, keys))
    return {*codes, *recodes(table, position, keys)}


def check_names(table: Table, keys: TableKeys) -> None:
    """Refuse a declaration for a column that does not exist."""
    for by_column in (keys.missing_codes, keys.recode):
        for name in by_column if isinstance(by_column, dict) else ():
            table.find(name)


def _entries(table: Table, position: int, by_column: Mapping[str, Entry]) -> list[Entry]:
    own = folded(table.columns[position])
    return [
        entry
        for name, entry in by_column.items()
        if folded(name) == own and table.find(name) == position
    ]
