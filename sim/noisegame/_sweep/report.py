"""A study's report."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress

import pandas as pd

from noisegame._common import Caveat, InputError, number
from noisegame._report import render_page
from noisegame._scenario import ResolvedScenario
from noisegame._sweep.kind import Drawing, Measure, StudyKind
from noisegame._sweep.results import per_cell
from noisegame._sweep.tables import cells_table, numbered

_MOST_ROWS = 500
_MOST_FAILING_CELLS = 50


def study_page(
    results: pd.DataFrame,
    details: Mapping[str, pd.DataFrame],
    scenario: ResolvedScenario,
    kind: StudyKind,
    caveats: list[Caveat],
    drawings: Iterable[Drawing],
) -> str:
    settings = scenario.settings
    with suppress(InputError):  # A finished study opens even if its table is refused today.
        settings = scenario.typed_settings
    swept, shown = list(settings.sweep), results.head(_MOST_ROWS)
    details = {name: numbered(table, shown, swept) for name, table in details.items()}
    shown = numbered(shown, shown, swept)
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
        drawings=drawings,
        tables=cells_table(shown, swept) | kind.tables(shown, details, swept),
        rows_shown=_MOST_ROWS,
        rows=len(results),
        failures=failing.head(_MOST_FAILING_CELLS).rename(columns={"failure_reasons": "reasons"}),
        failing_cells=len(failing),
        **kind.context(results, settings),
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
