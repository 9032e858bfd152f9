"""The keys that say how to read a table. Every section that names a file has them."""

from typing import Annotated, Literal

from pydantic import Field, StrictFloat, StrictInt, StrictStr

from noisegame._common import Section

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
