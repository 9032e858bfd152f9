"""A study's report."""

import pandas as pd

from noisegame._report import render_page
from noisegame._scenario import ResolvedScenario
from noisegame._study.figures import study_figures
from noisegame._study.tables import key_figures, publishable
from noisegame._study.words import finding, violations

_MOST_ROWS = 500
_MOST_FAILING_CELLS = 50


def study_page(results: pd.DataFrame, scenario: ResolvedScenario, caveats: list[str]) -> str:
    settings = scenario.settings
    swept = list(settings.sweep)
    failing = results.loc[
        results["failed"] > 0, [*swept, "replicates", "failed", "failure_reasons"]
    ]
    failing = failing.sort_values("failed", ascending=False, kind="stable").drop_duplicates(
        [*swept, "failure_reasons"]
    )
    return render_page(
        "_study/study.html",
        scenario=scenario,
        finding=finding(results, settings),
        caveats=caveats,
        key_figures=key_figures(results, swept),
        drawings=study_figures(results, scenario).values(),
        tables=publishable(results.head(_MOST_ROWS), swept),
        rows_shown=_MOST_ROWS,
        rows=len(results),
        failures=failing.head(_MOST_FAILING_CELLS).rename(columns={"failure_reasons": "reasons"}),
        failing_cells=len(failing),
        regression=settings.market is None,
        violations=violations(settings),
        answers=settings.sweep.get("data.answers", [settings.data.answers]),
    )
