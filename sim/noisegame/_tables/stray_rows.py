"""Rows that hold no person: a survey platform's extra headers, and totals."""

import re
from collections.abc import Iterable, Sequence

import pyarrow.compute as pc

from noisegame._tables.keys import TableKeys, declared_words
from noisegame._tables.messages import Cure, TableError, folded, shown
from noisegame._tables.numbers import GAP_WORDS, looks_like_number
from noisegame._tables.table import Table, cell_text

_MOST_HEADERS = 5
_ROWS_BELOW = 50
_MOST_FOOTERS = 12
_STATISTIC = re.compile(r"(n|count|s[de]|st.?d.*|standard .*|var.*|median|min.*|max.*):?", re.I)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|mean|average|summe|gesamt):?", re.I)


def skip_cure(keys: TableKeys, rows: Iterable[int]) -> str:
    """The key that also leaves these rows out."""
    return f"Set skip_rows = {sorted({*keys.skip_rows, *map(int, rows)})}"


def skipping(table: Table, rows: Iterable[int]) -> Cure:
    """The cure that leaves these rows out."""
    lines = tuple(map(int, rows))
    return Cure(f"Ignore {table.lines(lines)}", {"skip_rows": lines})


def has_platform_mark(cells: Sequence[str]) -> bool:
    """Whether a row is the last of Qualtrics's or SurveyMonkey's header rows."""
    return (
        any(cell.startswith('{"ImportId"') for cell in cells)
        or "Open-Ended Response" in cells
        or ("Response" in cells and not cells[0] and not any(map(looks_like_number, cells)))
    )


def extra_headers(table: Table, keys: TableKeys) -> list[int]:
    """The source rows at the top of a table that describe its columns."""
    columns = [
        [cell_text(cell).strip() for cell in cells[:_ROWS_BELOW].to_pylist()]
        for cells in table.cells
    ]
    rows = list(zip(*columns, strict=True))[:-1][:_MOST_HEADERS]
    count = max((i for i, row in enumerate(rows, 1) if has_platform_mark(row)), default=0)
    known = [{*GAP_WORDS, *declared_words(table, i, keys)} for i in range(len(columns))]
    while count < len(rows) and _is_header([cells[count:] for cells in columns], known):
        count += 1
    return table.source_rows[:count].tolist()


def _is_header(columns: Sequence[Sequence[str]], known: Sequence[set[str]]) -> bool:
    """Whether the first row has words above numbers, and more than one person's slip would."""
    above_numbers, recurs = set(), []
    for (first, *below), words in zip(columns, known, strict=True):
        if looks_like_number(first):
            return False
        if folded(first) in words:
            continue
        below = [cell for cell in below if folded(cell) not in words]
        if 2 * sum(map(looks_like_number, below)) > len(below):
            above_numbers.add(first)
        elif len(set(below)) < len(below):  # categories, which a person would share with others
            recurs.append(first in below)
    return not any(recurs) and len(above_numbers) > (0 if recurs else 1)


def refuse_extra_headers(table: Table, keys: TableKeys, position: int) -> None:
    """Refuse such rows whichever columns are used, naming the column at `position`."""
    if rows := extra_headers(table, keys):
        cell = shown(cell_text(table.cells[position][0].as_py()))
        raise TableError(
            f"{table.place(table.columns[position], rows[:1])}: {cell} is in what looks like an "
            f"extra header row, as survey platforms write. {skip_cure(keys, rows)} to ignore "
            f"{table.lines(rows)}. If it is a person's, list their words in missing_codes.",
            skipping(table, rows),
        )


def refuse_summary(table: Table, keys: TableKeys) -> None:
    """A row of totals has a number in every numeric column, so nothing else would notice it."""
    for row in range(len(table) - 1, max(0, len(table) - _MOST_FOOTERS), -1):
        texts = [cell_text(cells[row].as_py()) for cells in table.cells]
        column = next((i for i, text in enumerate(texts) if text.strip()), 0)
        label, cells = texts[column].strip(), table.cells[column]
        if _TOTAL.fullmatch(label) and pc.sum(pc.equal(cells, texts[column])).as_py() == 1:
            rows = table.source_rows[row:]
            raise TableError(
                f"{table.name}, {table.lines(rows[:1])}: {shown(label)} looks like a summary of "
                f"the rows above, not a person. {skip_cure(keys, rows)} to ignore it, or move the "
                "row up if it is a person's.",
                skipping(table, rows),
            )
        if not _STATISTIC.fullmatch(label) and any(map(looks_like_number, texts)):
            return
