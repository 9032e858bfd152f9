"""Each column as it was read, for the user to check."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from noisegame._common import counted
from noisegame._tables.column import Categories, Column, read_column
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import number_text
from noisegame._tables.table import Table

Kind = Literal["numbers", "categories"]
_MOST_LEVELS = 12


@dataclass(frozen=True)
class ColumnSummary:
    """Numbers with their range, or categories with their counts, and the gaps."""

    name: str
    kind: Kind
    count: int  # the values that are used
    gaps: int  # in the whole table
    low: float | None
    high: float | None
    levels: dict[str, int]  # the commonest, in order; for numbers, the words behind them
    level_count: int

    @classmethod
    def of(cls, column: Column, rows: NDArray[np.bool_], *, grouped: bool) -> "ColumnSummary":
        """Summarise these rows. Numbers are shown as categories if `grouped`."""
        used = column.take(rows & ~column.gaps)
        numbers = None if grouped or used.gaps.all() else used.numbers
        found = used.groups() if grouped else used.categories or Categories(np.zeros(0, int), ())
        counts, levels = np.bincount(found.codes), {}
        for code in np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
            level = found.levels[code]
            number = level if numbers is None else number_text(numbers[found.codes == code][0])
            levels[level if level == number else f"{number} = {level}"] = int(counts[code])
        low, high = (None, None) if numbers is None else map(float, (numbers.min(), numbers.max()))
        kind: Kind = "categories" if numbers is None else "numbers"
        gaps = int(column.gaps.sum())
        return cls(used.name, kind, len(used.gaps), gaps, low, high, levels, len(counts))

    @property
    def text(self) -> str:
        """One line, without the name: "numbers from 18 to 91; 3 gaps"."""
        if not self.count:
            return "empty"
        levels = [f"{level[:40]} ({count:,})" for level, count in self.levels.items()]
        if self.level_count > len(levels):
            levels.append(f"and {self.level_count - len(levels):,} more")
        what = counted(self.level_count, "category", "categories")
        if self.kind == "numbers":
            what = f"numbers from {self.low:.10g} to {self.high:.10g}"
        gaps = f"; {counted(self.gaps, 'gap')}" if self.gaps else ""
        return f"{what}{': ' * bool(levels)}{', '.join(levels)}{gaps}"


def summarise_column(table: Table, name: str, keys: TableKeys) -> ColumnSummary:
    """Any one column, as a formula would take it by its bare name."""
    column = read_column(table, table.find(name), keys)
    return ColumnSummary.of(
        column, ~column.gaps, grouped=bool(column.categories and not column.error)
    )
