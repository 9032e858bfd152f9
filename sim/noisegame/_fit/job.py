"""`fit`: estimate the regression from real reports, and keep the results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from noisegame._common import InputError, Progress, as_progress
from noisegame._fit import words
from noisegame._fit.record import FitSummary
from noisegame._fit.summary import summarize
from noisegame._report import Brief, ScenarioResult
from noisegame._scenario import ScenarioLike, resolve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILE_NAMES = ("summary.json", "report.html", "coefficients.csv")


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(ScenarioResult):
    """What `fit` found. In a notebook it shows as the finding and a table."""

    summary: FitSummary
    """What `noisegame fit --json` prints."""
    _job, _template = "fit", "_fit/fit.html"

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient: the headline's figures, then `ols_*` and `gls_*`.

        A last row holds `goal.contrast`, if the scenario has one.
        """
        return words.coefficient_frame(self.summary)

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name: coefficients, and noise if people's differs."""
        from noisegame._fit import figures  # matplotlib is slow to import

        fits, level = words.fits_of(self.summary), words.level_of(self.summary)
        shown = self.coefficients.drop(index=self.summary["withheld"])
        drawn = {"coefficients": figures.coefficient_plot(shown, fits, level)} if len(shown) else {}
        if self.summary["noise_slope"] is not None:
            drawn["noise"] = figures.noise_against_declared(self._scenario.survey.population.fitted)
        return drawn

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"coefficients.csv": self.coefficients.reset_index()}

    def _words(self) -> dict[str, Any]:
        return words.describe(self.summary, self.summary["withheld"])

    def _brief(self) -> Brief:
        said = words.describe(self.summary)
        passages = [said["coefficients"], *said["explanations"].values()]
        return Brief(said["finding"], passages)


def fit(scenario: ScenarioLike, *, progress: Progress | None = None) -> FitResult:
    """Estimate a regression from reports that people really blurred. No noise is added to them.

    It leads with least squares under the sampling weights alone, which holds however people chose
    their noise, and gives GLS beside it. Errors are HC3, or with a [design] those of R's `svyglm`.
    Intervals are corrected for few clusters, and a prevalence's is binomial.

    Args:
        scenario: a `Scenario` with a [reports] section, such a file's path, or a built-in name.
        progress: called with the stage in words, the steps done and the steps in all (or None).

    Returns:
        A result with `summary`, `coefficients`, `figures()` and `save()`.

    Example:
        >>> import noisegame as ng, pandas as pd
        >>> table = pd.DataFrame({"cheated": [1] * 80 + [0] * 120})
        >>> flips = {"reports.flip_chance": 0.25}
        >>> survey = ng.Scenario.from_frame(table, formula="cheated ~ 1", settings=flips)
        >>> round(ng.fit(survey).summary["coefficients"]["Intercept"]["estimate"], 3)
        0.3
    """
    resolved, progress = resolve(scenario), as_progress(progress)
    resolved.refuse_prior("fit")
    keys, goal = resolved.settings.reports, resolved.settings.goal
    if keys is None or resolved.survey.population.reports is None:
        raise InputError(
            f"{resolved.name} does not say how its answers were blurred, so there are no reports "
            "to fit. Under [reports], give noise_sd or flip_chance, as a number or a column "
            "(noise_sd = 0 if the answers are honest). For an example: noisegame fit fielded"
        )
    if resolved.settings.analyst.estimator == "best":
        raise InputError(
            'analyst.estimator = "best" is announced before people choose, and rests on their '
            'costs. To fit real reports, remove it, or set it to "ols" or "gls".'
        )
    progress("Fitting the reports", 0, None)
    label, weights = (goal.label, goal.weights) if goal else ("", {})
    summary = summarize(resolved.survey, keys.alpha, label, weights)
    summary["caveats"] += resolved.caveats_for("fit")
    return FitResult(summary, _scenario=resolved)
