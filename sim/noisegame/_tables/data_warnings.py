"""Judge the columns that a model uses: stop at what is no data, and warn of what may be none."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from noisegame._common import Caveat, number, warn
from noisegame._tables import doubts
from noisegame._tables.column import Column, spelt_twice
from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys, declared
from noisegame._tables.messages import folded, listed, number_text, shown
from noisegame._tables.numbers import GAP_WORDS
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
    """Return the warnings for a report to repeat. The first column is the answer's."""
    found = list(table.doubts)
    if total is not None and kept[total]:
        found.append(doubts.total_row(table, total, keys))
        kept = kept & (np.arange(len(kept)) != total)
    used = {i: whole.take(kept & ~whole.gaps) for i, whole in columns.items()}
    as_numbers = [i for i in used if used[i].numbers is not None and i not in use.grouped]
    for i in as_numbers:
        found += doubts.codes_as_numbers(used[i], in_formula=i in use.in_formula)
        found += doubts.none_among_counts(columns[i], i, kept)
    doubts.refuse_doubts(table, found, keys, next(iter(columns.values())).name)

    table = replace(table, name=PurePath(table.name).name)  # saved results hold no paths
    caveats = [caveat.reworded(f"{table.name}, {caveat}") for caveat in table.caveats]
    caveats += _unmatched(table, columns, keys)
    for i in (i for i in used if i not in map(table.find, keys.as_read)):
        column = replace(used[i], table=table)
        if i in as_numbers:
            reach = _IN_THE_MODEL if i in use.in_formula else _BESIDE_IT
            caveats += _odd_numbers(column, reach, i == use.bare_answer)
        elif column.numbers is None:
            caveats += _gaps_as_categories(column)
            if i not in use.in_formula and (twice := spelt_twice(column, column.groups())):
                caveats.append(Caveat("spelt_twice", str(twice)))
    warn(*caveats)
    return tuple(caveats)


def _unmatched(table: Table, columns: Mapping[int, Column], keys: TableKeys) -> Iterator[Caveat]:
    for_all = [] if isinstance(keys.missing_codes, dict) else list(map(str, keys.missing_codes))
    found = {code for column in columns.values() for code in column.matched}
    absent = {f"{table.name}, in the columns that are used": [c for c in for_all if c not in found]}
    confirmed = {*map(table.find, keys.as_read)}
    for i, column in ((i, columns[i]) for i in columns if i not in confirmed):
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

    if labels and is_answer:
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
            f"lies apart from the rest, as a slip of typing would. Without {listed(codes)} the "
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
        is_real = level == "NA" and (are_initials or table.quotes_words)
        if folded(level) in GAP_WORDS and folded(level) != "none" and not is_real:
            yield Caveat(
                "gap_as_category",
                f"{column.place(found.codes == code)}: {shown(level)} is used as "
                f"a category. If it means no answer, {_cure(column.name, shown(level))}.",
            )
