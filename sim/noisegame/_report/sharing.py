"""A report can be shared: it shows no real person's answer."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from noisegame._common import Caveat
from noisegame._survey import FEWEST_SHOWN
from noisegame._tables import ColumnSummary, parse_formula

if TYPE_CHECKING:
    from noisegame._scenario import ResolvedScenario

# What a report says in place of a caveat that quotes a value from the table.
_UNQUOTED = {
    "outlying_value": (
        "A value in the table is used as a number, but lies apart from the rest, as a slip of "
        "typing would. The terminal names it, and this report does not, as it may be an answer."
    ),
}


def unquoted(caveats: Iterable[Caveat]) -> list[Caveat]:
    """Return the caveats as a report shows them."""
    return list(dict.fromkeys(each.reworded(_UNQUOTED.get(each.code, each)) for each in caveats))


def columns_shown(scenario: "ResolvedScenario") -> list[ColumnSummary]:
    """Return the columns as they were read, with no value of those that the answer is made of."""
    columns, table, formula = scenario.columns_read, scenario.table, scenario.settings.data.formula
    private = [column.name for column in columns]
    if table is not None and formula is not None:
        parsed = parse_formula(formula, table)
        private = [table.columns[i] for i in parsed.columns_in(parsed.answer)]
    return [replace(each, text=each.kind) if each.name in private else each for each in columns]


def withheld_note(names: Collection[str]) -> str:
    """Return why a report lacks these coefficients' values, or nothing if there are none."""
    if not names:
        return ""
    some = ", ".join(list(names)[:5]) + (" and others" if len(names) > 5 else "")
    return (
        f"Withheld: {some}. The value would give away the answers of fewer than {FEWEST_SHOWN} "
        "people. The saved data files hold it. To show it here, merge the small categories."
    )
