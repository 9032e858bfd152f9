"""Tables to publish: each measure with its Monte Carlo standard error."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from noisegame._common import NOT_AVAILABLE, number
from noisegame._sweep.labels import column_title, key_title, value_label

_MOST_KEYS = 2  # With more beside the measures, a table is wider than a page.


def measures_table(
    results: pd.DataFrame,
    swept: Sequence[str],
    names: Iterable[str],
    headings: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return those of these columns that have values, after the columns that name each cell."""
    table = {"Cell": results["cell"]} if len(swept) > _MOST_KEYS else _settings(results, swept)
    figures = []
    for name in names:
        if name not in results or results[name].isna().all():
            continue
        heading, column = (headings or {}).get(name) or column_title(name), results[name]
        if f"{name}_mcse" in results:
            column = column.combine(results[f"{name}_mcse"], with_error)
            figures.append(len(table))
        table[f"{heading} in play" if heading in table else heading] = column  # a swept key has it
    if np.any(results.get("failed", 0)):
        table["Failed"] = results["failed"]
    frame = pd.DataFrame(table)
    frame.attrs["figures"] = figures
    return frame


def cells_table(results: pd.DataFrame, swept: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Return, by title, the key to the cells' numbers if the other tables need one."""
    if len(swept) <= _MOST_KEYS:
        return {}
    cells = results.drop_duplicates(swept)
    return {"The cells": pd.DataFrame({"Cell": cells["cell"]} | _settings(cells, swept))}


def numbered(table: pd.DataFrame, results: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    """Return a table's rows of the cells in `results`, with the column "cell" that counts them."""
    if not swept:
        return table
    cells = results[list(swept)].drop_duplicates()
    return table.merge(cells.assign(cell=range(1, len(cells) + 1)))


def _settings(results: pd.DataFrame, swept: Sequence[str]) -> dict[str, pd.Series]:
    titles = [key_title(key) for key in swept]
    return {
        title if titles.count(title) == 1 else key: pd.Series(
            [value_label(key, value) for value in results[key]], index=results.index
        )
        for key, title in zip(swept, titles, strict=True)
    }


def with_error(value: float, error: float, sign: str = "") -> str:
    """Round both to the error's second digit, past which the value says nothing."""
    if math.isnan(value):
        return NOT_AVAILABLE
    if not error > 1e-9 * abs(value):  # no more than rounding
        return number(int(value) if value % 1 == 0 and abs(value) < 1e15 else value, 3)
    decimals = max(1 - math.floor(math.log10(min(error, 1e9))), 0)  # a vast error may be infinite
    if decimals > 8 or abs(value) > 1e9:
        return f"{value:.3g}\u00a0({sign}{error:.2g})"
    return f"{value:z,.{decimals}f}\u00a0({sign}{error:,.{decimals}f})"
