"""Each column as it was read, for the user to check."""

from dataclasses import dataclass

import numpy as np

from noisegame._common import counted
from noisegame._tables.column import Categories, Column, read_column
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import number_text
from noisegame._tables.table import Rows, Table

_MOST_LEVELS = 12


@dataclass(frozen=True)
class ColumnSummary:
    """Numbers with their range, or categories with their counts, and the gaps."""

    name: str
    count: int  # the values that are used
    text: str  # as in "numbers from 18 to 91; 3 gaps"
    kind: str  # the same with no value in it, as in "numbers; 3 gaps"

    @classmethod
    def of(cls, column: Column, rows: Rows, *, grouped: bool) -> "ColumnSummary":
        """Summarise these rows. Numbers are shown as categories if `grouped`."""
        used = column.take(rows & ~column.gaps)
        if used.gaps.all():
            return cls(used.name, 0, "empty", "empty")
        numbers = None if grouped else used.numbers
        found = used.groups() if grouped else used.categories or Categories(np.zeros(0, int), ())
        counts, levels = np.bincount(found.codes), []
        for code in np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
            level = found.levels[code]
            number = level if numbers is None else number_text(numbers[found.codes == code][0])
            label = level if level == number else f"{number} = {level}"
            levels.append(f"{label[:40]} ({counts[code]:,})")
        if len(counts) > len(levels):
            levels.append(f"and {len(counts) - len(levels):,} more")
        what = kind = counted(len(counts), "category", "categories")
        if numbers is not None:
            what, kind = f"numbers from {numbers.min():.10g} to {numbers.max():.10g}", "numbers"
        gaps = f"; {counted(int(column.gaps.sum()), 'gap')}" if column.gaps.any() else ""
        what += f": {', '.join(levels)}" if levels else ""
        return cls(used.name, len(used.gaps), what + gaps, kind + gaps)


def summarise_column(table: Table, name: str, keys: TableKeys) -> ColumnSummary:
    """Any one column, as a formula would take it by its bare name."""
    column = read_column(table, table.find(name), keys)
    grouped = bool(column.categories and not column.error)
    return ColumnSummary.of(column, ~column.gaps, grouped=grouped)
