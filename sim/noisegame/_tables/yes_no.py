"""A yes/no answer, whether it is written as 0 and 1, in words, or under value labels."""

from dataclasses import replace

import numpy as np

from noisegame._tables.column import Column
from noisegame._tables.column_checks import recode_cure
from noisegame._tables.messages import Cure, TableError, level_key, listed, shown
from noisegame._tables.numbers import GAP_WORDS
from noisegame._tables.table import Numbers

# Which of two words means yes cannot be told from the data. Any other pair needs `recode`.
_TRUTH = {
    **dict.fromkeys(("1", "true", "yes", "y", "ja", "oui", "si", "sí", "sì", "sim", "да"), 1.0),
    **dict.fromkeys(("0", "false", "no", "n", "nein", "nee", "non", "não", "нет"), 0.0),
}


def with_truths(column: Column) -> Column:
    """The column as 1 and 0 if its words are yes and no, and otherwise as it is."""
    if column.categories is None:
        return column
    words = [level_key(level) for level in column.categories.levels]
    gaps = np.isin(words, GAP_WORDS) & (column.numbers is None)
    truths = np.array([_TRUTH.get(word, np.nan) for word in words])
    if (np.isnan(truths) & ~gaps).any():
        return column
    numbers = np.append(truths, np.nan)[column.categories.codes]
    return replace(column, gaps=np.isnan(numbers), numbers=numbers, error=None, labels={})


def says_yes_or_no(column: Column) -> bool:
    """Whether words are two in all, or have both a yes and a no among them."""
    words = {level_key(level) for level in column.groups().levels} - {*GAP_WORDS}
    return not column.error and (len(words) == 2 or {0, 1} <= set(map(_TRUTH.get, words)))


def is_yes_no(numbers: Numbers | None) -> bool:
    """Whether every value that is there is 0 or 1."""
    return numbers is not None and bool(((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all())


def not_yes_no(column: Column) -> TableError:
    """Name the rarest value that is neither yes nor no."""
    found = column.groups()
    counts = np.bincount(found.codes[found.codes >= 0])
    words = [level_key(level) for level in found.levels]
    levels = [level for level in found.levels if level_key(level) not in GAP_WORDS]
    known = np.isin(words, [*_TRUTH, *GAP_WORDS])
    code = int(np.where(known, np.inf, counts).argmin())
    level = found.levels[code]
    start = f"{column.place(found.codes == code)}: {shown(level)} is "
    if len(levels) == 2:
        return TableError(
            f"{start}not known as yes or no. Look up which means yes, and give it the number 1: "
            f"{recode_cure(column.name, levels)}.",
            *(
                Cure(f"{shown(yes)} means yes", {"recode": {column.name: {yes: 1, no: 0}}})
                for yes, no in (levels, levels[::-1])
            ),
        )
    return TableError(
        f"{start}neither yes nor no, and the column holds "
        f"{listed([shown(each) for each in levels[:8]], len(levels))}. Correct it; or, if it means "
        f"no answer, set missing_codes = {{ {shown(column.name)} = [{shown(level)}] }}; or give "
        'each value 0 or 1 in recode; or set answer_type = "number".',
        Cure.no_answer(column.name, [level]),
    )
