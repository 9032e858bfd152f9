"""Columns of chances, whose cells may be written as a key's value may: 1/6, or 25%."""

from collections.abc import Iterable

from noisegame._common import written_number
from noisegame._tables.keys import TableKeys
from noisegame._tables.numbers import matches
from noisegame._tables.table import Table, texts_of

_MOST_WRITTEN = 1000  # different ones in a column, since each takes a pass over it


def with_written_chances(table: Table, columns: Iterable[str], keys: TableKeys) -> TableKeys:
    """Return the keys, with a recode for each such cell that they do not recode already."""
    recode = dict(keys.recode or {})
    for name in columns:
        texts = texts_of(table.cells[table.find(name)].unique()).combine_chunks()
        written = texts.filter(matches(texts, "[/%]"))[:_MOST_WRITTEN].to_pylist()
        chances = {text.strip(): written_number(text) for text in written}
        if found := {text: chance for text, chance in chances.items() if chance is not None}:
            recode[name] = found | recode.get(name, {})
    return keys.model_copy(update={"recode": recode}) if recode else keys
