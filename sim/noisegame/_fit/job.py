"""`fit`: estimate the regression from real reports, and keep the results."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from noisegame._common import InputError, Progress, as_progress
from noisegame._fit import habits, words
from noisegame._fit.levels import picked_levels
from noisegame._fit.model import Model
from noisegame._fit.options import scenario_of
from noisegame._fit.record import FitSummary
from noisegame._fit.summary import model_of, summarize
from noisegame._inference import LINKS
from noisegame._report import Brief, ScenarioResult
from noisegame._scenario import ScenarioLike, resolve
from noisegame._tables import TRUE_ANSWERS_EXPORTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILE_NAMES = ("summary.json", "report.html", "coefficients.csv", "margins.csv")


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(ScenarioResult):
    """What `fit` found. In a notebook it shows as the finding and a table."""

    summary: FitSummary
    """What `noisegame fit --json` prints."""
    _model: Model = field(kw_only=True)
    _job, _template = "fit", "_fit/fit.html"

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient: the headline's figures, then `ols_*` and `gls_*`.

        A last row holds `goal.contrast`, if the scenario has one.
        """
        return words.coefficient_frame(self.summary)

    @property
    def marginal_effects(self) -> pd.DataFrame:
        """With a logit, a row for each variable: how the mean chance of a yes moves with it."""
        return words.frame_of(self.summary["marginal_effects"], "variable")

    @property
    def predicted_chances(self) -> pd.DataFrame:
        """With a logit, the mean chance of a yes: as people are, and with all in each category."""
        return words.frame_of(self.summary["predicted_chances"], "people")

    @property
    def params(self) -> pd.Series:
        """The headline's estimates of the coefficients."""
        return self._column("estimate")

    @property
    def bse(self) -> pd.Series:
        """Their standard errors."""
        return self._column("se")

    @property
    def tvalues(self) -> pd.Series:
        """The estimates over their standard errors, before any correction of the p-values."""
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        """Their two-sided p-values against zero."""
        return self._column("p_value")

    @property
    def nobs(self) -> int:
        """How many people reported."""
        return self.summary["people"] - self.summary["refused"]

    @property
    def df_resid(self) -> int:
        """The reports less the coefficients. A design's intervals have fewer degrees of freedom."""
        return self.nobs - len(self.params)

    @property
    def fittedvalues(self) -> pd.Series:
        """What `predict()` gives: with a logit the chance of a yes, and not its log-odds."""
        return habits.predictions(self._model, None, None)["estimate"].rename(None)

    def conf_int(self, alpha: float | None = None) -> pd.DataFrame:
        """Return the ends of the intervals, in the columns 0 and 1, at the level 1 − alpha."""
        table = self._model.table(np.eye(len(self.params)), self._alpha(alpha))
        return pd.DataFrame(table[["low", "high"]].to_numpy(), self.params.index)

    def cov_params(self) -> pd.DataFrame:
        """Return the covariance matrix of `params`, with NaN where there is no standard error."""
        names = self.params.index
        return pd.DataFrame(self._model.covariance(np.eye(len(names))), names, names)

    def predict(
        self,
        frame: pd.DataFrame | None = None,
        *,
        interval: bool = False,
        alpha: float | None = None,
    ) -> pd.Series | pd.DataFrame:
        """Return the mean true answer, which for a yes/no answer is the chance of a yes.

        Args:
            frame: The features of some people. By default, those who were fitted, under the index
                of their DataFrame, or counted from 0 in a file.
            interval: Whether to return a table of `estimate`, `se`, `low` and `high`.
            alpha: One minus the interval's level, if not that of the fit. It implies `interval`.
        """
        if interval or alpha is not None:
            return habits.predictions(self._model, frame, self._alpha(alpha))
        return habits.predictions(self._model, frame, None)["estimate"].rename(None)

    def wald_test(self, r_matrix: Any) -> habits.WaldTest:
        """Test hypotheses together, and return the `statistic`, `pvalue`, `df_num` and `df_denom`.

        Args:
            r_matrix: Text, as in "age = 0, night = 2 * day", a list of such texts, a matrix R
                for Rβ = 0, or the pair (R, q) for Rβ = q.
        """
        return habits.wald_test(self._model, r_matrix)

    def _column(self, name: str) -> pd.Series:
        return words.frame_of(self.summary["coefficients"], None)[name].rename(None)

    def _alpha(self, alpha: float | None) -> float:
        if alpha is not None and not (isinstance(alpha, Real) and 0 < alpha < 1):
            raise InputError(f"alpha must lie between 0 and 1, not {alpha!r}. For 95%, give 0.05.")
        return self.summary["alpha"] if alpha is None else alpha

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name: coefficients, and noise if people's differs."""
        from noisegame._fit import figures  # matplotlib is slow to import

        fits, level = words.fits_of(self.summary), words.level_of(self.summary)
        shown = self.coefficients.drop(index=self.summary["withheld"]).dropna(subset="estimate")
        drawn = {"coefficients": figures.coefficient_plot(shown, fits, level)} if len(shown) else {}
        if self.summary["noise_slope"] is not None:
            drawn["noise"] = figures.noise_against_declared(self._scenario.survey.population.fitted)
        return drawn

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        margins = {
            "predicted_chance": self.predicted_chances,
            "marginal_effect": self.marginal_effects,
        }
        margins = {name: table for name, table in margins.items() if len(table)}
        return {
            "coefficients.csv": self.coefficients.reset_index(),
            "margins.csv": pd.concat(margins, names=["kind", "of"]).reset_index()
            if margins
            else None,
        }

    def _words(self) -> dict[str, Any]:
        return self._described(self.summary["withheld"])

    def _described(self, withheld: Collection[str] = ()) -> dict[str, Any]:
        said = words.describe(self.summary, withheld)
        leaks = [caveat for caveat in self.caveats if caveat.code == TRUE_ANSWERS_EXPORTED]
        return said | {"finding": " ".join([*leaks, said["finding"]])}

    def _brief(self) -> Brief:
        said = self._described()
        passages = [
            said["coefficients"],
            *said["margins"],
            *filter(None, said["explanations"].values()),
        ]
        return Brief(said["finding"], passages)


def fit(
    scenario: ScenarioLike,
    data: pd.DataFrame | None = None,
    *,
    progress: Progress | None = None,
    **keys: Any,
) -> FitResult:
    """Estimate a regression from reports that people really blurred. No noise is added to them.

    It leads with least squares under the sampling weights alone, which holds however people chose
    their noise, and gives GLS beside it. Errors are HC3, or with a [design] those of R's `svyglm`.
    Intervals are corrected for few clusters, and a prevalence's is binomial. With
    `link="logit"` it fits the log-odds of a yes, by maximum likelihood.

    Args:
        scenario: a `Scenario` with a [reports] section, such a file's path, or a built-in name.
            With `data`, a formula such as "used ~ age".
        data: a table with a row for each report.
        keys: those of [reports] and [design], and `missing` and `counts`, without their section.
        progress: called with the stage in words, the steps done and the steps in all (or None).

    Returns:
        A result with `summary`, `coefficients`, `figures()` and `save()`, and statsmodels'
        `params`, `bse`, `tvalues`, `pvalues`, `nobs`, `df_resid`, `fittedvalues`, `conf_int()`,
        `cov_params()`, `predict()` and `wald_test()`.

    Example:
        >>> import noisegame as ng, pandas as pd
        >>> table = pd.DataFrame({"cheated": [1] * 80 + [0] * 120})
        >>> result = ng.fit("cheated ~ 1", data=table, design="forced", p_yes=0.25, p_no=0.25)
        >>> print(f"{result.params['Intercept']:.2f} from {result.nobs} reports")
        0.30 from 200 reports
    """
    resolved, progress = resolve(scenario_of(scenario, data, keys)), as_progress(progress)
    resolved.refuse_prior("fit")
    blurred, goal = resolved.settings.reports, resolved.settings.goal
    if blurred is None or resolved.survey.population.reports is None:
        raise InputError(
            f"{resolved.name} does not say how its answers were blurred, so there are no reports "
            "to fit. Under [reports], give a design with its chances, or noise_sd or flip_chance "
            "(noise_sd = 0 if the answers are honest). For an example: noisegame fit fielded"
        )
    if resolved.settings.analyst.estimator == "best":
        raise InputError(
            'analyst.estimator = "best" is announced before people choose, and rests on their '
            'costs. To fit real reports, remove it, or set it to "ols" or "gls".'
        )
    progress("Fitting the reports", 0, None)
    label, weights = (goal.label, goal.weights) if goal else ("", {})
    model = model_of(resolved.survey, blurred.alpha, LINKS[blurred.link])
    summary = summarize(model, label, weights)
    summary["levels"] = picked_levels(resolved.survey.population, blurred.noise)
    caveats: list[Any] = [*summary["caveats"], *resolved.caveats_for("fit")]
    caveats.sort(key=lambda caveat: caveat.code != TRUE_ANSWERS_EXPORTED)
    summary["caveats"] = caveats
    return FitResult(summary, _scenario=resolved, _model=model)
