"""A study's table of results."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from noisegame._study.store import Checkpoint, unpack_rows
from noisegame._study.values import describe_cell, is_number, value_text

if TYPE_CHECKING:
    from noisegame._study.grid import Grid

_CELLS_AT_ONCE = 2000  # Python's own numbers take four times the room of a frame's.
_HEADLINE = (
    "estimator", "coefficient", "truth", "bias", "empirical_se", "exact_se", "reported_se",
    "coverage", "hc3_coverage", "power", "median_epsilon",
)  # fmt: skip
_MARKET_HEADLINE = ("revenue", "exact_revenue", "welfare", "exact_largest_gain", "liars", "outcome")


def results_frame(grid: Grid, checkpoints: Sequence[Checkpoint]) -> pd.DataFrame:
    """Return every cell's rows, after a column for each swept key."""
    frames, lengths = [], []
    for first in range(0, len(checkpoints), _CELLS_AT_ONCE):
        cells = [unpack_rows(point) for point in checkpoints[first : first + _CELLS_AT_ONCE]]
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


def _column(values: list[Any]) -> np.ndarray:
    """A column has one type, so lists and mixtures are given as a scenario would write them."""
    if all(map(is_number, values)) or all(isinstance(value, bool) for value in values):
        return np.array(values)
    texts = [value if isinstance(value, str) else value_text(value) for value in values]
    return np.array(texts, dtype=object)


def headline(results: pd.DataFrame, swept: Sequence[str] = ()) -> pd.DataFrame:
    """Return the columns that fit on a screen."""
    names = _HEADLINE if "estimator" in results else _MARKET_HEADLINE
    shown = [name for name in names if name in results and results[name].notna().any()]
    return results[[*swept, *shown, *(["failed"] if results["failed"].any() else [])]]


def per_cell(results: pd.DataFrame, swept: Sequence[str], column: str) -> pd.Series:
    """Return each cell's largest value of a column."""
    return results.groupby(list(swept) or np.zeros(len(results)), sort=False)[column].max()


def where(row: pd.Series, swept: Sequence[str]) -> str:
    """Return " where key = value" for a row's cell, or nothing without a sweep."""
    return f" where {describe_cell(row[list(swept)].to_dict())}" if swept else ""
