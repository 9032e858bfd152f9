"""A study's table of results, and how its cells are named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Caveat
from noisegame._sweep.cell import Cell, is_number, value_text
from noisegame._sweep.labels import cell_in_words, cell_label
from noisegame._sweep.store import Checkpoint, Columns, unpack

_CELLS_AT_ONCE = 2000  # Python's own numbers take four times the room of a frame's.


def gathered(
    grid: Sequence[Cell], checkpoints: Sequence[Checkpoint]
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return the results, and by name the further tables that some cell has."""
    frames: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for first in range(0, len(checkpoints), _CELLS_AT_ONCE):
        tables: dict[str, dict[int, Columns]] = defaultdict(dict)
        for position, point in enumerate(checkpoints[first : first + _CELLS_AT_ONCE], first):
            rows, details = unpack(point.rows)
            for name, columns in (details | {"results": rows}).items():
                tables[name][position] = columns
        for name, cells in tables.items():
            frames[name].append(_stacked(cells))
    swept = pd.DataFrame(
        {key: _column([cell.values[key] for cell in grid]) for key in grid[0].values},
        index=range(len(grid)),
    )
    whole = {name: swept.join(pd.concat(parts), how="right") for name, parts in frames.items()}
    whole = {name: frame.reset_index(drop=True) for name, frame in whole.items()}
    return whole.pop("results"), whole


def _stacked(cells: Mapping[int, Columns]) -> pd.DataFrame:
    """Return the cells' rows under their positions. A column that a cell lacks is NaN there."""
    lengths = [len(next(iter(cell.values()))) for cell in cells.values()]
    columns = {
        name: [
            value
            for cell, length in zip(cells.values(), lengths, strict=True)
            for value in cell.get(name) or [np.nan] * length
        ]
        for name in dict.fromkeys(chain.from_iterable(cells.values()))
    }
    return pd.DataFrame(columns, index=np.repeat(list(cells), lengths))


def some_cells(
    table: pd.DataFrame, swept: Sequence[str], most: int
) -> tuple[dict[str, pd.DataFrame], str]:
    """Return the rows of so many cells by their labels, and a sentence if there are others."""
    cells = [rows for _, rows in table.groupby(list(swept) or np.zeros(len(table)), sort=False)]
    shown = [cells[i] for i in np.linspace(0, len(cells) - 1, min(most, len(cells)), dtype=int)]
    labelled = {cell_label(rows[list(swept)].iloc[0].to_dict()): rows for rows in shown}
    return labelled, f"These are {most} of {len(cells):,} cells." if len(cells) > most else ""


def _column(values: list[Any]) -> np.ndarray:
    """A column has one type, so lists and mixtures are given as a scenario would write them."""
    if all(map(is_number, values)) or all(isinstance(value, bool) for value in values):
        return np.array(values)
    texts = [value if isinstance(value, str) else value_text(value) for value in values]
    return np.array(texts, dtype=object)


def headline(results: pd.DataFrame, names: Sequence[str], swept: Sequence[str]) -> pd.DataFrame:
    """Return the swept keys, and those of these columns that have values."""
    shown = [name for name in names if name in results and results[name].notna().any()]
    return results[[*swept, *shown, *(["failed"] if results["failed"].any() else [])]]


def per_cell(results: pd.DataFrame, swept: Sequence[str], column: str) -> pd.Series:
    """Return each cell's largest value of a column."""
    return results.groupby(list(swept) or np.zeros(len(results)), sort=False)[column].max()


def where(row: pd.Series, swept: Sequence[str]) -> str:
    """Return " where the key is the value" for a row's cell, or nothing without a sweep."""
    return f" where {cell_in_words(row[list(swept)].to_dict())}" if swept else ""


def failure_caveats(
    results: pd.DataFrame, swept: Sequence[str], cure: str = ""
) -> Iterator[Caveat]:
    if not results["failed"].any():
        return
    failed, tried = (per_cell(results, swept, name).sum() for name in ("failed", "replicates"))
    worst = results.loc[(results["failed"] / results["replicates"]).idxmax()]
    yield Caveat(
        "replicates_failed",
        f"{failed:,} of {tried:,} replicates failed. The figures leave them out, and describe "
        f"the surveys that could be fitted. Reasons{where(worst, swept)}: "
        f"{worst['failure_reasons']}.{cure}",
    )
