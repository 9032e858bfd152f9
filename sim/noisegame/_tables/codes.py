"""What a scenario declares about a column's values: codes for no answer, and words' numbers."""

from collections.abc import Mapping
from typing import TypeVar

from noisegame._tables.keys import Code, TableKeys
from noisegame._tables.table import Table
from noisegame._tables.wording import folded, level_key, tidy

Entry = TypeVar("Entry")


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
