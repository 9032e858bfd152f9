"""The keys that say how to read a table, and what they declare about each column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field, StrictFloat, StrictInt, StrictStr

from noisegame._common import Section
from noisegame._tables.messages import code_key
from noisegame._tables.numbers import R_GAP, as_number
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
    """Numbers for a column's words or labels, as in `{ trust = { low = 1, high = 2 } }`."""

    as_read: tuple[StrictStr, ...] = ()
    """Columns that are right as read, though a value looks like a code or a row like a total."""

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


@dataclass(frozen=True)
class Declared:
    """A value that the keys give a meaning in one column."""

    written: str
    meaning: float  # its number, or NaN for no answer
    words: set[str]  # the `code_key` of each text that it stands for
    numbers: list[float]  # and each number
    is_in_codebook: bool  # whether the file has a label for it


def declared(table: Table, position: int, keys: TableKeys) -> list[Declared]:
    """A column's missing codes and recodes. Each matches as a number, as text or by its label."""
    codes = keys.missing_codes
    if isinstance(codes, dict):
        codes = tuple(code for entry in _entries(table, position, codes) for code in entry)
    meanings = dict.fromkeys(map(str, codes), np.nan)
    for entry in _entries(table, position, keys.recode or {}):
        meanings |= entry
    labels, found = table.value_labels.get(position, {}), []
    for written, meaning in meanings.items():
        number, key = as_number(written, keys.decimal or table.decimal_hint), code_key(written)
        labelled = {
            code: label
            for code, label in labels.items()
            if code == number or key in (code_key(str(code)), code_key(label))
        }
        numbers = [number, *(code for code in labelled if isinstance(code, float))]
        words = {key, *(code_key(label) for label in labelled.values() if label)}
        words |= {R_GAP.lower()} if key == "na" else set()
        found.append(Declared(written, meaning, words, numbers, bool(labelled)))
    return found


def check_names(table: Table, keys: TableKeys) -> None:
    """Refuse a declaration for a column that does not exist."""
    for by_column in (keys.missing_codes, keys.recode):
        for name in by_column if isinstance(by_column, dict) else ():
            table.find(name)


def _entries(table: Table, position: int, by_column: Mapping[str, Entry]) -> list[Entry]:
    own = (name for name in by_column if position in table.positions(name))
    return [by_column[name] for name in own if table.find(name) == position]
