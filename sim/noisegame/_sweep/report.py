"""A study's report: its key figures, and its tables to publish."""

import math
from collections.abc import Iterable

import pandas as pd

from noisegame._common import NOT_AVAILABLE, number
from noisegame._report import render_page
from noisegame._scenario import ResolvedScenario
from noisegame._sweep.figures import study_figures
from noisegame._sweep.kind import Measure, StudyKind
from noisegame._sweep.results import in_words, per_cell

_MOST_ROWS = 500
_MOST_FAILING_CELLS = 50


def study_page(
    results: pd.DataFrame, scenario: ResolvedScenario, kind: StudyKind, caveats: list[str]
) -> str:
    settings = scenario.settings
    swept = list(settings.sweep)
    failing = results.loc[
        results["failed"] > 0, [*swept, "replicates", "failed", "failure_reasons"]
    ]
    failing = failing.sort_values("failed", ascending=False, kind="stable").drop_duplicates(
        [*swept, "failure_reasons"]
    )
    return render_page(
        kind.template,
        scenario=scenario,
        finding=kind.finding(results, settings),
        caveats=caveats,
        key_figures=_key_figures(results, swept, kind.measures(results, settings)[0]),
        drawings=study_figures(results, settings, kind).values(),
        tables=kind.tables(results.head(_MOST_ROWS), swept),
        rows_shown=_MOST_ROWS,
        rows=len(results),
        failures=failing.head(_MOST_FAILING_CELLS).rename(columns={"failure_reasons": "reasons"}),
        failing_cells=len(failing),
        **kind.context(settings),
    )


def _key_figures(results: pd.DataFrame, swept: list[str], main: Measure) -> list[tuple[str, str]]:
    replicates, failed = (per_cell(results, swept, name) for name in ("replicates", "failed"))
    figures = [
        (number(len(replicates)), "cell" if len(replicates) == 1 else "cells"),
        (number(replicates.sum()), "replicates in all"),
        (number(failed.sum()), "of them failed"),
    ]
    errors = results[f"{main.column}_mcse"].replace(0, math.nan)
    if len(gaps := ((results[main.column] - results[main.exact]) / errors).dropna()):
        what = "" if main.title.endswith("s") else "values of "
        what += f"{main.title.lower()} are within their error bar of the exact value"
        figures.append((f"{(gaps.abs() <= 1.96).sum():,} of {len(gaps):,}", what))
    return figures


def measures_table(results: pd.DataFrame, swept: list[str], names: Iterable[str]) -> pd.DataFrame:
    """Return these columns, each with any Monte Carlo standard error in brackets."""
    # A zero-width space lets a long key wrap.
    table = {key.replace(".", ".\u200b"): results[key].astype(str) for key in swept}
    for name in names:
        if f"{name}_mcse" in results:
            table[in_words(name)] = results[name].combine(results[f"{name}_mcse"], _with_error)
        elif name in results and results[name].notna().any():
            table[in_words(name)] = results[name]
    if results["failed"].any():
        table["Failed"] = results["failed"]
    return pd.DataFrame(table)


def _with_error(value: float, error: float) -> str:
    """Round both to the error's second digit, past which the value says nothing."""
    if math.isnan(value):
        return NOT_AVAILABLE
    if not error > 0:
        return number(value, 3)
    decimals = max(1 - math.floor(math.log10(error)), 0)
    if decimals > 8 or abs(value) > 1e9:
        return f"{value:.3g}\u00a0({error:.2g})"
    return f"{value:z,.{decimals}f}\u00a0({error:,.{decimals}f})"
