"""Columns that look like a survey's design, which changes every standard error."""

import re
from collections.abc import Collection

import numpy as np

from noisegame._tables.column import Categories, read_column
from noisegame._tables.column_checks import in_words
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import Cure, TableError, listed, shown
from noisegame._tables.table import FIRST_COLUMNS, Table

_NAMES = {
    "weights": r"^w$|^wt|(?<!bmx)wt$|wgh?t|^(\w{,2}|(sampl|surv|design|fin|pers|post).*)weights?$",
    "strata": r"\bv?strat(a|um)?\d*\b|^sdmvstra$|ststr$",
    "clusters": r"psu\b|\bclusters?\b",
}


def design_question(
    table: Table, keys: TableKeys, taken: Collection[str], stated: Collection[str]
) -> TableError | None:
    """Ask about the parts of a design that are not `stated`, but that columns seem to hold."""
    found = _design_columns(table, keys, taken)
    if not (found := {key: name for key, name in found.items() if key not in stated}):
        return None
    parts = listed([f"{shown(name)} looks like its {key}" for key, name in found.items()])
    return TableError(
        f"{table.name} may come from a sample with a design: {parts}. That changes the estimates "
        "and their errors, so say whether it does.",
        Cure("With this design", {f"design.{key}": name for key, name in found.items()}),
        Cure("Without it", {}),
    )


def _design_columns(table: Table, keys: TableKeys, taken: Collection[str]) -> dict[str, str]:
    """The likely weights, strata and clusters, by their key under [design]."""
    free = {
        i: in_words(name)
        for i, name in enumerate(table.columns)
        if name not in taken and table.columns.count(name) == 1 and name
    }
    found: dict[str, int] = {}
    for key, pattern in _NAMES.items():
        for i in (i for i, name in free.items() if re.search(pattern, name)):
            numbers = read_column(table, i, keys).numbers
            if key != "weights" or (numbers is not None and not (numbers < 0).any()):
                found.setdefault(key, i)
    if "strata" in found and "clusters" not in found:
        strata = read_column(table, found["strata"], keys).groups()
        for i in [i for i in free if i not in found.values()][:FIRST_COLUMNS]:
            if _divides(strata, read_column(table, i, keys).groups()):
                found["clusters"] = i
                break
    return {key: table.columns[i] for key, i in found.items()}


def _divides(strata: Categories, groups: Categories) -> bool:
    """Whether groups each lie in one stratum, or are numbered afresh in each and kept together."""
    pairs = groups.codes * (len(strata.levels) + 1) + strata.codes
    count = len(np.unique(pairs))
    in_runs = count == 1 + np.count_nonzero(np.diff(pairs)) and len(groups.levels) > 2
    is_nested = count == len(groups.levels)
    return bool(is_nested or in_runs) and 4 <= 2 * len(strata.levels) <= count <= len(pairs) / 2
