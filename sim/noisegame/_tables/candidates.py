"""One column on its own: how a first formula would use it, or why it would not."""

import re
from dataclasses import dataclass, replace

import numpy as np

from noisegame._tables import column_checks as checks
from noisegame._tables.column import Column, among_levels, read_column
from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import Cure
from noisegame._tables.table import Numbers, Rows, Table

MOST_LEVELS = 60  # a first model should be readable

_USABLE_SIZES = (1e-40, 1e40)
_CODE_NAME = re.compile(r"\b(zip|post(al)? ?code|zipcode|plz)\b|^phone$")
_PLATFORM_COLUMNS = {
    *("Status", "Progress", "Duration (in seconds)", "Finished", "DistributionChannel"),
    *("LocationLatitude", "LocationLongitude", "UserLanguage", "Q_RecaptchaScore", "Collector ID"),
}


@dataclass(frozen=True)
class Candidate:
    """A formula's term, the column as that term reads it, and the labels taken as no answer."""

    term: str
    column: Column
    no_answer: tuple[str, ...] = ()

    @classmethod
    def read(
        cls, table: Table, position: int, keys: TableKeys, *, answer: bool = False
    ) -> "Candidate":
        """Settle what can be settled without asking: ratings, groups' codes, and letter case."""
        column, codes = read_column(table, position, keys), tuple[str, ...]()
        by_column = isinstance(keys.missing_codes, dict) or not keys.missing_codes
        if column.labels and by_column and (answer or column.error):
            apart = column.beyond_the_scale()
            if codes := tuple(column.labels[code] for code, is_sure in apart.items() if is_sure):
                keys = Cure.no_answer(column.name, codes).applied_to(keys)
                column = read_column(table, position, keys)
        name, found = quote(column.name), column.categories
        if column.labels and column.error:  # a rating with labels on some of its steps
            return cls(f"I({name})", replace(column, categories=None, error=None), codes)
        if not answer and not column.error and found is None and _holds_codes(column):
            groups = column.groups()
            if 2 < len(groups.levels) <= checks.FEW_LEVELS:  # two are the same either way
                return cls(f"C({name})", replace(column, categories=groups), codes)
        if not answer and not column.error and found and len(found.levels) <= 4 * MOST_LEVELS:
            merged = found.lowered()
            if len(merged.levels) < len(found.levels):
                return cls(f"lower({name})", replace(column, categories=merged), codes)
        return cls(name, column, codes)

    def objection(self, rows: Rows | None = None) -> str | None:
        """Why the column (or these rows of it) is no feature, whatever the other features are."""
        column, table = self.column, self.column.table
        rows = ~column.gaps if rows is None else rows
        if fault := table.faults.get(table.columns.index(column.name)):
            return fault.reason
        if not rows.any():
            return "empty"
        if column.error:
            return column.error.reason
        if column.name in _PLATFORM_COLUMNS and {"ResponseId", "Respondent ID"} & {*table.columns}:
            return "recorded by the survey platform, not asked"
        kept = column.take(rows)
        if kept.categories is None:
            return _against_numbers(column, np.asarray(kept.numbers))
        count = len(kept.categories.levels)
        if count == 1:
            box = 'one value or a gap; if it is a box to tick, recode it as 1 and "" as 0'
            return box if column.gaps.any() else "constant"
        if error := among_levels(kept, kept.categories):
            return error.reason
        return f"too many categories ({count:,})" if count > MOST_LEVELS else None


def _holds_codes(column: Column) -> bool:
    """Whether whole numbers are named as labels are, such as region_id or zip."""
    name, numbers = column.name, np.asarray(column.numbers)
    named = checks.named_as_identifier(name) or _CODE_NAME.search(checks.in_words(name))
    return bool(named) and not (np.floor(numbers) < numbers).any()


def _against_numbers(column: Column, values: Numbers) -> str | None:
    low, high, people = values.min(), values.max(), len(values)
    if low == high:
        return "constant"
    if not _USABLE_SIZES[0] < max(high, -low) < _USABLE_SIZES[1]:
        return "infinite, or too large or small to compute with"
    are_years = low >= 1800 and high <= 2100
    if people >= 10 and not (are_years or (values % 1).any()) and len(np.unique(values)) == people:
        # Quantities come in no order, repeat within a small range, and are skewed when huge.
        in_order, too_dense = (np.diff(values) > 0).all(), people**2 > 14 * (high - low)
        if in_order or too_dense or 1e9 < high < 4 * np.median(values):
            return "an identifier: a different whole number for each person"
    if _holds_codes(column) and len(np.unique(values)) > 2:
        return f"named like a code, not a quantity; if it marks groups, add C({quote(column.name)})"
    return None
