"""A study's table of results, and how its cells are named."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from noisegame._sweep.labels import cell_in_words
from noisegame._sweep.store import Checkpoint, unpack

if TYPE_CHECKING:
    from noisegame._sweep.grid import Grid

_CELLS_AT_ONCE = 2000  # Python's own numbers take four times the room of a frame's.


def results_frame(grid: Grid, checkpoints: Sequence[Checkpoint]) -> pd.DataFrame:
    """Return every cell's rows, after a column for each swept key."""
    frames, lengths = [], []
    for first in range(0, len(checkpoints), _CELLS_AT_ONCE):
        cells = [unpack(point.rows)[0] for point in checkpoints[first : first + _CELLS_AT_ONCE]]
        lengths += [len(cell["replicates"]) for cell in cells]
        columns = {
            name: [
                value
                for cell in cells
                for value in cell.get(name) or [np.nan] * len(cell["replicates"])
            ]
            for name in dict.fromkeys(chain.from_iterable(cells))
        }
        frames.append(pd.DataFrame(columns))
    swept = {
        key: np.repeat(_column([cell.values[key] for cell in grid.cells]), lengths)
        for key in grid.sweep
    }
    return pd.concat([pd.DataFrame(swept), pd.concat(frames, ignore_index=True)], axis=1)


def curves_of(
    grid: Grid, checkpoints: Sequence[Checkpoint], most: int
) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return the swept values and the curves of so many cells, from first to last."""
    found = [cell for cell in grid.cells if unpack(checkpoints[cell.position].rows)[1]]
    places = np.linspace(0, len(found) - 1, min(most, len(found)), dtype=int)
    return [
        (found[place].values, pd.DataFrame(unpack(checkpoints[found[place].position].rows)[1]))
        for place in places
    ]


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


def failure_caveats(results: pd.DataFrame, swept: Sequence[str], cure: str = "") -> Iterator[str]:
    if not results["failed"].any():
        return
    failed, tried = (per_cell(results, swept, name).sum() for name in ("failed", "replicates"))
    worst = results.loc[(results["failed"] / results["replicates"]).idxmax()]
    yield (
        f"{failed:,} of {tried:,} replicates failed. The figures leave them out, and describe "
        f"the surveys that could be fitted. Reasons{where(worst, swept)}: "
        f"{worst['failure_reasons']}.{cure}"
    )


def describe_cell(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value_text(value)}" for key, value in values.items())


def value_text(value: Any) -> str:
    """Return a value as a scenario file would have it."""
    return json.dumps(value, ensure_ascii=False, default=str)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
