"""Values and rows that are used as they stand, though they look wrong."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from noisegame._common import Caveat, number, warn
from noisegame._tables.column import Column, spelt_twice
from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys, declared
from noisegame._tables.messages import folded, listed, number_text, shown
from noisegame._tables.numbers import GAP_WORDS, matches
from noisegame._tables.outliers import far_values
from noisegame._tables.table import Rows, Table

_IN_THE_MODEL, _BESIDE_IT = 0.7, 10  # weights and noise levels come in steps that are far apart


class Use(NamedTuple):
    """How a model uses its columns, by their positions."""

    in_formula: Collection[int]
    grouped: Collection[int]
    bare_answer: int | None


def data_warnings(
    table: Table,
    columns: Mapping[int, Column],
    kept: Rows,
    keys: TableKeys,
    use: Use,
    total: int | None,
) -> tuple[Caveat, ...]:
    """Warn about the columns that are used, and return the warnings for a report to repeat."""
    table = replace(table, name=PurePath(table.name).name)  # saved results hold no paths
    caveats = [caveat.reworded(f"{table.name}, {caveat}") for caveat in table.caveats]
    caveats += _unmatched(table, columns, keys)
    if total is not None and kept[total]:
        doubt = (
            f"{table.name}, {table.lines([table.source_rows[total]])}: the value is the sum or the "
            "mean of those above it. If the row holds no person, list it in skip_rows."
        )
        caveats.append(Caveat("total_row", doubt))
        kept = kept & (np.arange(len(kept)) != total)
    for position, whole in columns.items():
        column = replace(whole.take(kept & ~whole.gaps), table=table)
        if column.numbers is None:
            caveats += _gaps_as_categories(column)
            if position not in use.in_formula and (twice := spelt_twice(column, column.groups())):
                caveats.append(Caveat("spelt_twice", str(twice)))
        elif position not in use.grouped:
            reach = _IN_THE_MODEL if position in use.in_formula else _BESIDE_IT
            caveats += _odd_numbers(column, reach, position == use.bare_answer)
            caveats += _none_for_zero(table, position, whole)
    warn(*caveats)
    return tuple(caveats)


def _unmatched(table: Table, columns: Mapping[int, Column], keys: TableKeys) -> Iterator[Caveat]:
    for_all = [] if isinstance(keys.missing_codes, dict) else list(map(str, keys.missing_codes))
    found = {code for column in columns.values() for code in column.matched}
    absent = {f"{table.name}, in the columns that are used": [c for c in for_all if c not in found]}
    for i, column in columns.items():
        codes = (code.written for code in declared(table, i, keys))
        absent[table.place(column.name)] = [
            c for c in codes if c not in (*for_all, *column.matched)
        ]
    for place in filter(absent.get, absent):
        yield Caveat(
            "unmatched_code",
            f"{place}: nothing matches the declared {listed(list(map(shown, absent[place])))}. "
            "Check the spelling, or remove it from missing_codes or recode.",
        )


def _cure(name: str, codes: str) -> str:
    return f'set missing_codes = {{ {shown(name)} = [{codes}] }} and missing = "drop"'


def _odd_numbers(column: Column, reach: float, is_answer: bool) -> Iterator[Caveat]:
    name, values, labels = column.name, np.asarray(column.numbers), column.labels

    def labelled(codes: Collection[float]) -> str:
        return listed([f"{number_text(code)} = {shown(labels[code])}" for code in codes])

    if labels and (apart := list(column.beyond_the_scale())):
        yield Caveat(
            "code_beyond_scale",
            f"{column.place(np.isin(values, apart))}: a code beyond a gap in the scale "
            f"is used as a number ({labelled(apart)}). If it means no answer, "
            f"{_cure(name, ', '.join(map(number_text, apart)))}; if not, confirm it with recode = "
            f"{{ {shown(name)} = {{ {shown(labels[apart[0]])} = {number_text(apart[0])} }} }}.",
        )
    elif labels and is_answer:
        yield Caveat(
            "labelled_answer",
            f"{column.place()}: the answer is the code behind each label "
            f"({labelled(np.intersect1d(values, list(labels))[::-1].tolist())}). Put any that "
            f"means no answer in missing_codes, and write I({quote(name)}) to confirm the rest.",
        )
    elif far := [each for each in far_values(values, reach) if each not in column.matched.values()]:
        codes = list(map(number_text, far))
        with np.errstate(all="ignore"):
            spreads = [number(each.std(), 3) for each in (values, values[~np.isin(values, far)])]
        yield Caveat(
            "outlying_value",
            f"{column.place(values == far[0])}: {codes[0]} is used as a number, but "
            f"lies apart from the rest, as a code for no answer would. Without {listed(codes)} the "
            f"standard deviation falls from {' to '.join(spreads)}. To leave such rows out, "
            f"{_cure(name, ', '.join(codes))}.",
        )


def _gaps_as_categories(column: Column) -> Iterator[Caveat]:
    """Among words, NA may be R's gap or Namibia. Typed formats have gaps of their own."""
    found, table = column.groups(), column.table
    if table.header_row is None or len(found.levels) > 1000:
        return
    are_initials = all(re.fullmatch("[A-Z]{2}", level) for level in found.levels)
    for code, level in enumerate(found.levels):
        is_real = level == "NA" and (are_initials if table.bare_na is None else not table.bare_na)
        if folded(level) in GAP_WORDS and folded(level) != "none" and not is_real:
            yield Caveat(
                "gap_as_category",
                f"{column.place(found.codes == code)}: {shown(level)} is used as "
                f"a category. If it means no answer, {_cure(column.name, shown(level))}.",
            )


def _none_for_zero(table: Table, position: int, column: Column) -> Iterator[Caveat]:
    """Beside counts that start at 1, as in "How many children?", None is likely to be 0."""
    name, cells = column.name, table.cells[position]
    if cells.type not in (pa.string(), pa.large_string()) or not column.gaps.any():
        return
    nones = matches(cells, r"(?i)^\s*none\s*$") & ("none" not in map(folded, column.matched))
    if nones.any() and np.nanmin(np.asarray(column.numbers)) == 1:
        yield Caveat(
            "none_as_gap",
            f'{table.place(name, table.source_rows[nones])}: "None" is taken as no answer. If it '
            f"means 0, set recode = {{ {shown(name)} = {{ None = 0 }} }}; if not, list it in "
            "missing_codes.",
        )
