"""True answers that a form should have kept back, and that reached its export."""

from collections.abc import Collection
from dataclasses import dataclass

from noisegame._common import Caveat, InputError, counted
from noisegame._tables.messages import folded, listed, shown
from noisegame._tables.numbers import GAP_WORDS
from noisegame._tables.table import Table, texts_of

TRUE_ANSWERS_EXPORTED = "true_answers_exported"
_ENDING = "_private"


@dataclass(frozen=True)
class TrueAnswers:
    """The columns of a table of reports that are named as a form names its true answers."""

    table: Table
    rows: dict[int, int]  # how many hold a value, by the column's position

    @classmethod
    def of(cls, table: Table) -> "TrueAnswers":
        rows = {}
        for position, name in enumerate(table.columns):
            if folded(name).endswith(_ENDING):
                found = texts_of(table.cells[position]).value_counts().to_pylist()
                filled = (f["counts"] for f in found if folded(f["values"]) not in ("", *GAP_WORDS))
                rows[position] = sum(filled)
        return cls(table, rows)

    @property
    def beside_reports(self) -> list[int]:
        """Those whose report is there too. Another may be a feature, such as sector_private."""
        names = self.table.columns
        return [i for i in self.rows if self.table.positions(names[i][: -len(_ENDING)])]

    def caveats(self, used: Collection[int]) -> list[Caveat]:
        """Say which hold answers, and refuse to use one."""
        names = self.table.columns
        for position in (i for i in self.beside_reports if i in used):
            raise InputError(
                f"{self.table.place(names[position])} is where a form asks for the true answer, "
                "which respondents were told would not be kept. It is never analysed. Use the "
                f'report, whose name lacks "{_ENDING}".'
            )
        held = {
            i: f"{shown(names[i])} ({counted(rows, 'row')})"
            for i, rows in self.rows.items()
            if rows and i not in used
        }
        text = (
            f"The export holds true answers, in {listed([*held.values()])}, so the noise did not "
            "protect those people. Stop the form, delete those answers from the platform and every "
            "copy, and tell whoever approved the survey. None of them is used or saved here."
        )
        if held.keys() - self.beside_reports:
            text += f' If a column only happens to end in "{_ENDING}", rename it.'
        return [Caveat(TRUE_ANSWERS_EXPORTED, text)] if held else []
