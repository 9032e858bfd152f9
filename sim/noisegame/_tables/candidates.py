"""One column on its own: how a first formula would use it, or why it would not."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noisegame._tables import column_checks
from noisegame._tables.column import Categories, Column
from noisegame._tables.expressions import Numbers
from noisegame._tables.formula import quote
from noisegame._tables.table import Table

MOST_LEVELS = 60  # a first model should be readable

_USABLE_SIZES = (1e-40, 1e40)
_CODE_NAME = re.compile(r"(?i)(?<![a-z])(zip|post(al)?[ _]?code|zipcode|plz)(?![a-z])|^phone$")
_COUNTED_QUANTITIES = {"year", "yr", "age"}
_PLATFORM_COLUMNS = {
    *("Status", "Progress", "Duration (in seconds)", "Finished", "DistributionChannel"),
    *("LocationLatitude", "LocationLongitude", "UserLanguage", "Q_RecaptchaScore", "Collector ID"),
}


@dataclass(frozen=True)
class Candidate:
    """A formula's term, and the column as that term reads it."""

    term: str
    column: Column

    @classmethod
    def of(cls, column: Column) -> "Candidate":
        """Settle what can be settled without asking: ratings, groups' codes, and letter case."""
        name, found = quote(column.name), column.categories
        if column.is_scale:
            return cls(f"I({name})", replace(column, categories=None, error=None))
        if column.error:
            return cls(name, column)
        if found is None and column.numbers is not None and _holds_codes(column):
            groups = Categories.of_numbers(column.numbers)
            if 2 < len(groups.levels) <= column_checks.FEW_LEVELS:  # two are the same either way
                return cls(f"C({name})", replace(column, categories=groups))
        if found is not None and len(found.levels) <= 4 * MOST_LEVELS:
            merged = found.lowered()
            if len(merged.levels) < len(found.levels):
                return cls(f"lower({name})", replace(column, categories=merged))
        return cls(name, column)

    def values(self, rows: NDArray[np.bool_]) -> Numbers | Categories:
        """The term's values in these rows, none of which is a gap."""
        kept = self.column.take(rows)
        values = kept.categories or kept.numbers
        assert values is not None
        return values

    def objection(self, table: Table, rows: NDArray[np.bool_] | None = None) -> str | None:
        """Why the column (or these rows of it) is no feature, whatever the other features are."""
        column = self.column
        rows = ~column.gaps if rows is None else rows
        if not rows.any():
            return "empty"
        if column.error:
            return column.error.reason
        if column.name in _PLATFORM_COLUMNS and {"ResponseId", "Respondent ID"} & {*table.columns}:
            return "recorded by the survey platform, not asked"
        values = self.values(rows)
        if not isinstance(values, Categories):
            return _against_numbers(column, values)
        count, lines = len(values.levels), table.source_rows[rows]
        if count == 1:
            box = 'one value or a gap; if it is a box to tick, recode it as 1 and "" as 0'
            return box if column.gaps.any() else "constant"
        if error := column_checks.among_levels(
            table, column.name, values.levels, values.codes, lines
        ):
            return error.reason
        return f"too many categories ({count:,})" if count > MOST_LEVELS else None


def _holds_codes(column: Column) -> bool:
    """Whether whole numbers are named as labels are, such as region_id or zip."""
    named = column_checks.named_as_identifier(column.name) or _CODE_NAME.search(column.name)
    numbers = column.numbers
    return bool(named) and numbers is not None and not (np.floor(numbers) < numbers).any()


def _against_numbers(column: Column, values: Numbers) -> str | None:
    if values.min() == values.max():
        return "constant"
    if not _USABLE_SIZES[0] < np.abs(values).max() < _USABLE_SIZES[1]:
        return "infinite, or too large or small to compute with"
    is_quantity = _COUNTED_QUANTITIES & {*column_checks.words_of(column.name)}
    if len(values) >= 20 and (np.diff(values) == 1).all() and not is_quantity:
        return "an identifier: it counts the rows"
    if _holds_codes(column) and len(np.unique(values)) > 2:
        return f"named like a code, not a quantity; if it marks groups, add C({quote(column.name)})"
    return None
