"""`plan`: how many people a goal needs, and which policy helps."""

import warnings
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from noisegame._errors import InputError, NoisegameWarning
from noisegame._jobs.output import json_text, jsonable, write_files
from noisegame._jobs.plan_caveats import caveats
from noisegame._jobs.plan_summary import curve_frame, summarize
from noisegame._jobs.progress import Progress, silent
from noisegame._report import plan_figures, plan_words
from noisegame._report.page import render, render_page
from noisegame._report.style import image_bytes
from noisegame._scenario.scenario import Scenario
from noisegame._study.planning.goal import Goal
from noisegame._study.planning.variants import curve_of

FILE_NAMES = (
    "summary.json", "report.html", "error.png", "curve.csv", "policies.csv", "sensitivity.csv"
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class PlanResult:
    """What `plan` found. In a notebook it shows as the recommendation and its tables."""

    summary: dict[str, Any]
    """What `noisegame plan --json` prints."""
    curve: pd.DataFrame
    """A row for each number of people, with the three standard errors."""
    _scenario: Scenario = field(kw_only=True)

    @property
    def policies(self) -> pd.DataFrame:
        """A row for each policy, the one that needs the fewest people first."""
        return self._frame("policies").drop(columns="settings")

    @property
    def sensitivity(self) -> pd.DataFrame:
        """A row for each cost exponent and share kept, with the people needed."""
        return self._frame("sensitivity")

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name: error, policies."""
        return {
            "error": plan_figures.error_by_people(self.curve, self.summary),
            "policies": plan_figures.policies(self.summary),
        }

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write summary.json, report.html, error.png and three tables, and return the folder."""
        scenario, figures = self._scenario, self.figures()
        contents = (
            json_text(self.summary),
            render_page("plan.html", scenario=scenario, figures=figures, **self._words()),
            image_bytes(figures["error"], "png"),
            self.curve,
            self.policies,
            self.sensitivity,
        )
        files: dict[str, Any] = dict(zip(FILE_NAMES, contents, strict=True))
        return write_files(folder, files, inputs=scenario._inputs)

    def __repr__(self) -> str:
        words = self._words()
        parts = [words["finding"], *words["passages"], *words["caveats"]]
        return "\n\n".join(p if isinstance(p, str) else p.to_string(index=False) for p in parts)

    def _repr_html_(self) -> str:
        return render("plan_brief.html", **self._words())

    def _words(self) -> dict[str, Any]:
        return plan_words.describe(self.summary, self._scenario._settings)

    def _frame(self, key: str) -> pd.DataFrame:
        return pd.DataFrame(self.summary[key]).astype({"people_needed": "Int64"})


def plan(
    scenario: Scenario | str | PathLike[str], *, progress: Progress | None = None
) -> PlanResult:
    """Find how many people meet the scenario's [goal], when each gives less as the survey grows.

    `scenario` may also be a file or a built-in name. `progress` is called with the stage in
    words, the steps done and the steps in all (None if unknown).
    """
    if not isinstance(scenario, Scenario):
        scenario = Scenario.load(scenario)
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function of (stage, done, total), or None.")
    progress, settings = progress or silent, scenario._settings
    if settings.market is not None:
        raise InputError(f"{scenario.name} is a market, and a plan is for a survey. Use `run`.")
    goal = Goal.of(settings.goal, scenario._groundwork.uncalibrated(settings).coefficient_names)
    progress("Finding the people needed", 0, None)
    survey = scenario._baseline
    with warnings.catch_warnings():
        # Hundreds of games are solved. Each figure says what it rests on, in place of warnings.
        warnings.simplefilter("ignore", NoisegameWarning)
        curve = curve_of(survey, settings, goal.column)
        summary = summarize(scenario, curve, goal, progress)
        progress("Tracing the curve", 0, None)
        frame = curve_frame(curve, summary)
        summary["caveats"] = caveats(scenario, curve, summary)
    return PlanResult(jsonable(summary), frame, _scenario=scenario)
