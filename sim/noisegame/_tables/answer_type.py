"""Whether a formula's answer is yes or no, which decides how the rest is read."""

import numpy as np

from noisegame._common import InputError
from noisegame._tables.column import read_column
from noisegame._tables.expressions import Interpreter
from noisegame._tables.formula import parse_formula
from noisegame._tables.keys import TableKeys
from noisegame._tables.table import Table
from noisegame._tables.yes_no import is_yes_no, with_truths


def answers_yes_or_no(table: Table, formula: str, keys: TableKeys, weights: str | None) -> bool:
    """Whether every answer is 0 or 1, or a word for yes or no, but in rows of weight 0."""
    try:
        table = table.without(keys.skip_rows)
        parsed = parse_formula(formula, table)
        columns = {i: read_column(table, i, keys) for i in parsed.columns_in(parsed.answer)}
        inside = np.ones(len(table), bool)
        if weights is not None:
            inside &= read_column(table, table.find(weights), keys).numbers != 0
        if parsed.answer in parsed.columns:
            (column,) = columns.values()
            column = with_truths(column) if column.numbers is None else column
            return is_yes_no(column.take(inside).numbers)
        answered = inside & ~np.logical_or.reduce([column.gaps for column in columns.values()])
        taken = {i: column.take(answered) for i, column in columns.items()}
        return is_yes_no(Interpreter(parsed, taken).answer())
    except InputError:  # reading the whole regression names the cause better
        return False
