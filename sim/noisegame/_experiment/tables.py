"""An experiment's three tables, from what its cells stored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from noisegame._common import Caveat
from noisegame._experiment.design import OWN_COLUMNS
from noisegame._experiment.replicates import Procedure
from noisegame._sweep import Checkpoint, Moments, unpack

BAND = 0.95
_SUFFIXES = ("", "_mcse", "_sd", "_low", "_high")
_NO_FIGURES = ("replicates", "failed", "failure_reasons")


@dataclass(frozen=True)
class Tables:
    results: pd.DataFrame
    replicates: pd.DataFrame
    trajectories: pd.DataFrame
    measures: dict[str, str]  # each numeric column's name here, by its name in the history
    not_numeric: list[str]
    warned: list[tuple[int, Caveat]]  # each with its cell, once for each replicate that met it


def tables_of(procedure: Procedure, checkpoints: Sequence[Checkpoint]) -> Tables:
    counts, details = zip(*(unpack(point.rows) for point in checkpoints), strict=True)
    records = [record for cell in details for record in cell["replicates"]["record"]]
    numeric = list(dict.fromkeys(chain.from_iterable(each.get("numbers", ()) for each in records)))
    others = list(dict.fromkeys(chain.from_iterable(each.get("others", ()) for each in records)))
    # A reporter that gives None throughout one replicate and text in another is not a number.
    numeric = [name for name in numeric if name not in others]
    names = _free_names([*numeric, *others], procedure.design.names)
    measures = {name: names[name] for name in numeric}
    design, size = procedure.design.frame(), checkpoints[0].replicates

    values = np.array(
        [[each.get("numbers", {}).get(name, np.nan) for name in numeric] for each in records]
    )
    texts = {names[n]: [each.get("others", {}).get(n) for each in records] for n in others}
    replicates = {
        "replicate": np.tile(np.arange(size), len(design)),
        "seed": np.tile([procedure.seed_of(number) for number in range(size)], len(design)),
        **dict(zip(measures.values(), values.T, strict=True)),
        **{name: column for name, column in texts.items() if any(column)},
        "outcome": [each.get("outcome") for each in records],
        "error": [each.get("error") for each in records],
    }

    means, errors = _means(values.reshape(len(design), size, len(numeric)).swapaxes(0, 1))
    results: dict[str, Any] = {}
    for name, mean, error in zip(measures.values(), means.T, errors.T, strict=True):
        results |= {name: mean, f"{name}_mcse": error}
    results |= {name: [cell[name][0] for cell in counts] for name in _NO_FIGURES}

    return Tables(
        _beside(design, 1, results),
        _beside(design, size, replicates),
        _beside(design, procedure.rounds, _trajectories(details, measures, procedure.rounds)),
        measures,
        others,
        [
            (place // size, Caveat(*fields))
            for place, record in enumerate(records)
            for fields in record.get("caveats", ())
        ],
    )


@np.errstate(invalid="ignore")
def _means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the means over the first axis, and their errors. An infinite value is not dropped."""
    infinite = np.isinf(values)
    moments = Moments.of(np.where(infinite, np.nan, values))
    beyond, has_any = np.where(infinite, values, 0).sum(axis=0), infinite.any(axis=0)
    return np.where(has_any, beyond, moments.mean), np.where(has_any, np.nan, moments.mean_mcse)


def _trajectories(details: Sequence[Any], measures: dict[str, str], rounds: int) -> dict[str, Any]:
    columns: dict[str, Any] = {"round": np.tile(np.arange(1, rounds + 1), len(details))}
    for own, name in measures.items():
        count, mean, sd = (
            np.concatenate([cell[figure].get(own, [np.nan] * rounds) for cell in details])
            for figure in ("count", "mean", "sd")
        )
        mean = np.where(np.isfinite(mean), mean, np.nan)
        error = sd / np.sqrt(np.maximum(count, 1))
        counts, places = np.unique(count, return_inverse=True)
        reach = error * stdtrit(counts - 1, (1 + BAND) / 2)[places]
        figures = (mean, error, sd, mean - reach, mean + reach)
        columns |= {name + end: each for end, each in zip(_SUFFIXES, figures, strict=True)}
    return columns


def _beside(design: pd.DataFrame, rows_each: int, columns: dict[str, Any]) -> pd.DataFrame:
    cells = design.loc[design.index.repeat(rows_each)].reset_index(drop=True)
    return pd.concat([cells, pd.DataFrame(columns)], axis=1)


def _free_names(columns: Iterable[str], parameters: Iterable[str]) -> dict[str, str]:
    """Rename a column of the history that would collide with another column of the tables."""
    taken, names = {*OWN_COLUMNS, *parameters}, {}
    for column in columns:
        name = column
        while not taken.isdisjoint(derived := [name + end for end in _SUFFIXES]):
            name += "_in_play"
        names[column] = name
        taken.update(derived)
    return names
