"""Each column as it was read, for the user to check."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from noisegame._common import counted
from noisegame._tables.column import Column, read_column
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import number_text
from noisegame._tables.table import Table

_MOST_LEVELS = 12


@dataclass(frozen=True)
class ColumnSummary:
    """Numbers with their range, or categories with their counts, and the gaps."""

    name: str
    kind: Literal["numbers", "categories"]
    count: int  # the values that are used
    gaps: int  # in the whole table
    low: float | None
    high: float | None
    levels: dict[str, int]  # the commonest, in order; for numbers, the words behind them
    level_count: int

    @classmethod
    def of(cls, column: Column, rows: NDArray[np.bool_], *, numeric: bool) -> "ColumnSummary":
        """Summarise these rows. A column that could be either is numbers if `numeric`."""
        used = column.take(rows & ~column.gaps)
        numbers = used.numbers if numeric or used.categories is None else None
        levels, names = {}, used.categories.levels if used.categories else ()
        if used.categories:
            counts = np.bincount(used.categories.codes, minlength=len(names))
            for code in np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
                name = names[code]
                if numbers is not None:
                    number = number_text(numbers[(used.categories.codes == code).argmax()])
                    name = name if name == number else f"{number} = {name}"
                levels[name] = int(counts[code])
        low = high = None
        if numbers is not None and len(numbers):
            low, high = float(numbers.min()), float(numbers.max())
        kind: Literal["numbers", "categories"] = "categories" if numbers is None else "numbers"
        gaps = int(column.gaps.sum())
        return cls(column.name, kind, len(used.gaps), gaps, low, high, levels, len(names))

    @property
    def text(self) -> str:
        """One line, without the name: "numbers from 18 to 91; 3 gaps"."""
        if not self.count:
            return "empty"
        levels = [f"{level[:40]} ({count:,})" for level, count in self.levels.items()]
        if self.level_count > len(levels):
            levels.append(f"and {self.level_count - len(levels):,} more")
        what = f"{self.level_count:,} categor{'y' if self.level_count == 1 else 'ies'}"
        if self.kind == "numbers":
            what = f"numbers from {self.low:.10g} to {self.high:.10g}"
        gaps = f"; {counted(self.gaps, 'gap')}" if self.gaps else ""
        return f"{what}{': ' * bool(levels)}{', '.join(levels)}{gaps}"


def summarise_column(table: Table, name: str, keys: TableKeys) -> ColumnSummary:
    """Any one column, as a formula would take it by its bare name."""
    column = read_column(table, table.find(name), keys)
    return ColumnSummary.of(column, ~column.gaps, numeric=False)
