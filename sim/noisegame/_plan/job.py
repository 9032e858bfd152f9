"""`plan`: how many people a goal needs, and which policy helps."""

import warnings
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from noisegame._common import (
    InputError,
    NoisegameWarning,
    Progress,
    as_progress,
    json_text,
    jsonable,
    write_files,
)
from noisegame._plan import figures as plan_figures
from noisegame._plan import words as plan_words
from noisegame._plan.alternatives import curve_of
from noisegame._plan.caveats import caveats
from noisegame._plan.curve import UNCERTIFIED, UNSETTLED
from noisegame._plan.search import Goal
from noisegame._plan.summary import Summary, curve_frame, summarize
from noisegame._report import Brief, Result, image_bytes, render_page
from noisegame._scenario import ResolvedScenario, ScenarioLike, resolve

FILE_NAMES = (
    "summary.json", "report.html", "error.png", "curve.csv", "policies.csv", "sensitivity.csv"
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class PlanResult(Result):
    """What `plan` found. In a notebook it shows as the recommendation and its tables."""

    summary: Summary
    """What `noisegame plan --json` prints."""
    curve: pd.DataFrame
    """A row for each number of people, with the three standard errors."""
    _scenario: ResolvedScenario = field(kw_only=True)

    @property
    def policies(self) -> pd.DataFrame:
        """A row for each policy, the one that needs the fewest people first."""
        return self._frame(self.summary["policies"]).drop(columns="settings")

    @property
    def sensitivity(self) -> pd.DataFrame:
        """A row for each cost exponent and share kept, with the people needed."""
        return self._frame(self.summary["sensitivity"])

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
            render_page("_plan/plan.html", scenario=scenario, figures=figures, **self._words()),
            image_bytes(figures["error"], "png"),
            self.curve,
            self.policies,
            self.sensitivity,
        )
        files: dict[str, Any] = dict(zip(FILE_NAMES, contents, strict=True))
        return write_files(folder, files, inputs=scenario.inputs)

    def _brief(self) -> Brief:
        words = self._words()
        # Shorter headings, so that the policies fit a terminal.
        headings = ["Policy", "People", "Privacy cost", "Leave", "Error", "Basis"]
        words["policies"] = words["policies"].set_axis(headings, axis="columns")
        shown = ("sizes", "reason", "advice", "policies", "policy_notes", "spread", "sensitivity")
        return Brief(words["finding"], [words[key] for key in shown], words["caveats"])

    def _words(self) -> dict[str, Any]:
        return plan_words.describe(self.summary, self._scenario.settings)

    def _frame(self, rows: list[Any]) -> pd.DataFrame:
        return pd.DataFrame(rows).astype({"people_needed": "Int64"})


def plan(scenario: ScenarioLike, *, progress: Progress | None = None) -> PlanResult:
    """Find how many people meet the scenario's [goal], when each gives less as the survey grows.

    A larger survey is made of copies of the pilot's people, who play the Nash equilibrium of the
    regression game of Ioannidis and Loiseau (2013). Power is by the normal approximation.

    Args:
        scenario: A `Scenario`, a file's path or a built-in name.
        progress: Called with the stage in words, the steps done and the steps in all, or None.

    Returns:
        The `summary`, the tables `curve`, `policies` and `sensitivity`, `figures()` and `save()`.

    Example:
        >>> import noisegame as ng
        >>> goal = {"goal.coefficient": "Intercept", "goal.margin": 1}
        >>> ng.plan(ng.Scenario.load("cycle", settings=goal)).summary["people_needed"]
        114
    """
    resolved, progress = resolve(scenario), as_progress(progress)
    settings = resolved.settings
    if settings.market is not None:
        raise InputError(f"{resolved.name} is a market, and a plan is for a survey. Use `run`.")
    goal = Goal.of(settings.goal, resolved.cache.uncalibrated(settings).coefficient_names)
    progress("Finding the people needed", 0, None)
    survey = resolved.baseline
    with warnings.catch_warnings():
        # Hundreds of games are solved. Each figure says what it rests on, in place of warnings.
        warnings.simplefilter("ignore", NoisegameWarning)
        curve = curve_of(survey, settings, goal.column)
        summary = summarize(resolved, curve, goal, progress)
        progress("Tracing the curve", 0, None)
        frame = curve_frame(curve, summary)
        summary["caveats"] = caveats(resolved, curve, summary)
    if summary["basis"] in (UNCERTIFIED, UNSETTLED):  # a script may read nothing but the number
        warnings.warn(summary["caveats"][0], NoisegameWarning, stacklevel=2)
    return PlanResult(jsonable(summary), frame, _scenario=resolved)
