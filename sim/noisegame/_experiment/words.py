"""What an experiment found, and what a reader must know beside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from noisegame._common import Caveat, counted, number
from noisegame._experiment.design import label_text
from noisegame._experiment.replicates import Procedure
from noisegame._experiment.tables import Tables
from noisegame._simulation import is_built_in_column
from noisegame._sweep import with_error

_MAIN = ("estimation_cost", "mean_kept")
_MOST_HEADLINES = 6
_MOST_CELLS_NAMED = 3


def headline_measures(tables: Tables) -> list[str]:
    """Return the two main measures, and then the user's own."""
    own = [name for name in tables.measures if not is_built_in_column(name)]
    return [tables.measures[name] for name in [*_MAIN, *own]][:_MOST_HEADLINES]


def when(procedure: Procedure) -> str:
    if procedure.burn_in is None or procedure.burn_in + 1 == procedure.rounds:
        return f"in round {procedure.rounds:,}"
    return f"over rounds {procedure.burn_in + 1:,} to {procedure.rounds:,}"


def finding(procedure: Procedure, tables: Tables) -> str:
    name, design = tables.measures[_MAIN[0]], procedure.design
    costs, errors = tables.results[name], tables.results[f"{name}_mcse"]
    start = f"The mean estimation cost {when(procedure)}"
    low, high = int(np.nanargmin(costs)), int(np.nanargmax(costs))
    if costs[low] == costs[high]:
        everywhere = " in every cell" if costs.count() == len(costs) > 1 else design.where(low)
        return f"{start} is {number(costs[low], 3)}{everywhere}{_error(errors[low])}."
    return (
        f"{start} runs from {number(costs[low], 3)}{design.where(low)} to "
        f"{number(costs[high], 3)}{design.where(high)}."
    )


def _error(error: float) -> str:
    return f", with a Monte Carlo error of {number(error, 2)}" if error > 0 else ""


def results_table(
    procedure: Procedure, tables: Tables, measures: list[str], rows: int
) -> pd.DataFrame:
    """Return the first cells' parameters, and these measures with their errors in brackets."""
    results = tables.results.head(rows)
    table = {name: list(map(label_text, results[name])) for name in procedure.design.names}
    for name in measures:
        table[name] = list(map(with_error, results[name], results[f"{name}_mcse"]))
    frame = pd.DataFrame(table | ({"failed": results["failed"]} if results["failed"].any() else {}))
    frame.attrs["figures"] = [list(table).index(name) for name in measures]
    return frame


def outcomes_table(procedure: Procedure, tables: Tables, rows: int) -> pd.DataFrame:
    """Return how many of each cell's replicates stood at each outcome after the last round."""
    counts = pd.crosstab(tables.replicates["cell"], tables.replicates["outcome"].fillna("failed"))
    cells = results_table(procedure, tables, [], rows)[procedure.design.names]
    return pd.concat([cells, counts.head(rows)], axis=1)


def caveats(procedure: Procedure, tables: Tables) -> Iterator[Caveat]:
    results, design = tables.results, procedure.design
    if (failing := results[results["failed"] > 0]).size:
        worst = failing.nlargest(_MOST_CELLS_NAMED, "failed")
        reasons = " ".join(
            f"Failures{design.where(cell)}: {text}."
            for cell, text in worst["failure_reasons"].items()
        )
        yield Caveat(
            "replicates_failed",
            f"{failing['failed'].sum():,} of {results['replicates'].sum():,} replicates failed, in "
            f"{counted(len(failing), 'cell')}, and the means leave them out. {reasons} The table "
            "of replicates has each error, and replay(cell, replicate) raises it.",
        )
    played = tables.replicates[tables.replicates["error"].isna()]
    sizes = played.groupby("cell").size()
    distinct = played.drop_duplicates(["cell", *tables.measures.values()]).groupby("cell").size()
    noisy = played.groupby("cell")[tables.measures["squared_error"]].max() > 0
    if len(alike := sizes.index[(sizes > 1) & (distinct == 1) & noisy]):
        yield Caveat(
            "identical_replicates",
            f"All replicates{design.where(alike[0])} are the same, so their Monte Carlo errors are "
            "0. Pass build's seed on, as in Simulation(game, rng=rng).",
        )
    yield from _of_values(played, tables, procedure)
    times = Counter(caveat.code for _, caveat in tables.warned)
    for cell, caveat in tables.warned:
        if count := times.pop(caveat.code, 0):
            met = f" This came up {counted(count, 'time')}, first{design.where(cell)}."
            yield caveat.reworded(caveat + met) if design.names else caveat


def _of_values(played: pd.DataFrame, tables: Tables, procedure: Procedure) -> Iterator[Caveat]:
    values = played[list(tables.measures.values())]
    defined = values.notna().groupby(played["cell"]).mean()
    if partial := list(values.columns[((defined > 0) & (defined < 1)).any()]):
        yield Caveat(
            "partly_undefined",
            f"Some replicates have no value {when(procedure)} for {', '.join(partial)}. Those "
            "means describe the other replicates.",
        )
    if infinite := list(values.columns[np.isinf(values).any()]):
        yield Caveat(
            "infinite_values",
            f"Some replicates have an infinite {', '.join(infinite)}, as when no estimate exists. "
            "Their cells' means are then infinite too, and are not drawn.",
        )
    if tables.not_numeric:
        yield Caveat(
            "not_numeric",
            f"There are no means of {', '.join(tables.not_numeric)}, whose values are not single "
            "numbers. The table of replicates has the last value of any that is text.",
            routine=True,
        )
