"""What is almost surely not data. It stops the job, until it is cured or confirmed by `as_read`."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from noisegame._tables.codes import codes_among
from noisegame._tables.column import Column
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import Cure, Doubt, TableError, folded, listed, number_text, shown
from noisegame._tables.numbers import matches
from noisegame._tables.stray_rows import skip_cure
from noisegame._tables.table import Rows, Table

_MOST_SHOWN = 5


class DoubtError(TableError):
    """The table can be read, but the result would almost surely be wrong."""


def refuse_doubts(table: Table, doubts: Sequence[Doubt], keys: TableKeys, answer: str) -> None:
    """Stop at the doubts that are not confirmed. One about whole rows counts as the answer's."""
    confirmed = {table.columns[table.find(name)] for name in keys.as_read}
    by_column: dict[str, list[Doubt]] = {}
    for doubt in doubts:
        if (name := doubt.column or answer) not in confirmed:
            by_column.setdefault(name, []).append(doubt)
    lines, cures = [], list[Cure]()
    # A column's doubts are shown together, since one key confirms them all.
    for name, own in list(by_column.items())[:_MOST_SHOWN]:
        names = ", ".join(map(shown, (*keys.as_read, name)))
        confirm = f"If the column is right as read, set as_read = [{names}]."
        lines.append(" ".join([*(doubt.text for doubt in own), confirm]))
        cures += [cure for doubt in own for cure in doubt.cures]
        cures.append(Cure(f"{shown(name)} is right as read", {"as_read": (name,)}))
    if keys.missing_codes and isinstance(keys.missing_codes, tuple):  # which a new code joins
        cures = [
            Cure(f"{cure.label} in every column", cure.keys)
            if "missing_codes" in cure.keys
            else cure
            for cure in cures
        ]
    if lines:
        raise DoubtError("\n".join(lines), *cures)


def total_row(table: Table, row: int, keys: TableKeys) -> Doubt:
    """A row without a label, whose numbers sum up the others."""
    rows = table.source_rows[row : row + 1]
    return Doubt(
        None,
        f"{table.name}, {table.lines(rows)}: the value is the sum or the mean of the others, "
        f"so the row looks like a total. {skip_cure(keys, rows)} to ignore it.",
        (table.skipping(rows),),
    )


def codes_as_numbers(column: Column, *, in_formula: bool) -> Iterator[Doubt]:
    """Codes for no answer, in the rows of a column that are used as numbers."""
    name, values, labels = column.name, np.asarray(column.numbers), column.labels
    # Weights and levels of noise come in steps that are far apart, such as 1, 2 and 9.
    found = codes_among(values, labels, least=0 if in_formula else 10)
    if not (codes := [code for code in found if code not in column.matched.values()]):
        return
    holders, texts = np.isin(values, codes), list(map(number_text, codes))
    named = [
        f"{text} = {shown(labels[code])}" if code in labels else text
        for code, text in zip(codes, texts, strict=True)
    ]
    lie, it = ("lies", "it") if len(codes) == 1 else ("lie", "one")
    cures = [Cure.no_answer(name, [int(code) if code.is_integer() else code for code in codes])]
    if values[~holders].min(initial=np.inf) == 1:  # counts without a 0
        commonest = number_text(max(codes, key=lambda code: (values == code).sum()))
        cures.append(Cure(f"Take {commonest} as 0", {"recode": {name: {commonest: 0}}}))
    yield Doubt(
        name,
        f"{column.place(holders)}: {listed(named)} {lie} apart from the other values, as codes do. "
        f"If {it} means no answer, list it as in missing_codes = {{ {shown(name)} = "
        f'[{", ".join(texts)}] }} and set missing = "drop". If {it} stands for a number, such as '
        f"0 for none, set recode = {{ {shown(name)} = {{ CODE = NUMBER }} }}.",
        tuple(cures),
    )


def none_among_counts(column: Column, position: int, rows: Rows) -> Iterator[Doubt]:
    """Beside counts that start at 1, as in "How many children?", None is likely to be 0."""
    name, table = column.name, column.table
    cells = table.cells[position]
    if cells.type not in (pa.string(), pa.large_string()) or not column.gaps.any():
        return
    nones = matches(cells, r"(?i)^\s*none\s*$") & ("none" not in map(folded, column.matched))
    numbers = np.asarray(column.numbers)[rows & ~column.gaps]
    if nones.any() and numbers.min(initial=np.inf) == 1 and not (numbers % 1).any():
        yield Doubt(
            name,
            f'{table.place(name, table.source_rows[nones])}: "None" stands among counts that start '
            f"at 1. If it means 0, set recode = {{ {shown(name)} = {{ None = 0 }} }}. If it means "
            f'no answer, set missing_codes = {{ {shown(name)} = ["None"] }} and missing = "drop".',
            (
                Cure('Take "None" as 0', {"recode": {name: {"None": 0}}}),
                Cure.no_answer(name, ["None"]),
            ),
        )
