"""What `noisegame fit --json` prints, and how it is worked out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np
import pandas as pd

from noisegame._common import Array, Caveat, counted, jsonable, number, percent
from noisegame._inference import (
    Fit,
    FittedReports,
    FitVariance,
    critical_value,
    declared_noise_check,
    p_value,
    selection_check,
)
from noisegame._report import FORMAT, ReportPrivacy, questionnaire_figures, unprotected_caveat
from noisegame._survey import Population, Reports, Survey, spread_of

CHECK_LEVEL = 0.05
_FEW_CLUSTERS = 20  # degrees of freedom
_FEW_ROWS = 10  # for each coefficient

Reason = Literal["same", "checked", "unchecked", "selection", "declared_noise", "no_variance"]


class Checks(TypedDict):
    noise_depends_on_answer: float | None
    declared_noise_fits: float | None


class FitSummary(TypedDict):
    format: int
    scenario: str
    seed: int
    answer: str
    answer_type: Literal["number", "yes_no"]
    people: int
    refused: int
    rows_dropped: int
    inherent_variance: float
    effective_people: float
    variance: FitVariance
    degrees_of_freedom: int | None
    alpha: float
    coefficients: dict[str, dict[str, float | None]]
    contrasts: dict[str, dict[str, float | None]]
    focus: str | None
    checks: Checks
    noise_slope: float | None
    recommended: Literal["gls", "ols"]
    reason: Reason
    privacy: ReportPrivacy | None
    caveats: list[str]


def summarize(survey: Survey, alpha: float, label: str, weights: Mapping[str, float]) -> FitSummary:
    """Return the summary. It holds no time and no path, and None for what is not finite.

    It leads with the sum of the coefficients under `weights`, if any, which is called `label`.
    """
    population, variance = survey.population, survey.sampling.fit_variance
    reports, fitted, names = population.reports, population.fitted, [*population.coefficient_names]
    assert reports is not None
    freedom = fitted.gls.freedom(variance)
    unknown = [name for name in weights if name not in names]
    focus = label if weights and not unknown else None
    fits, rows = [fitted.gls, fitted.ols], names
    if focus and focus not in names:
        contrast = np.array([[weights.get(name, 0.0) for name in names]])
        fits, rows = [fit.with_contrasts(contrast) for fit in fits], [*names, focus]
    gls, ols = (_estimates(fit, fitted, variance, freedom, alpha).set_axis(rows) for fit in fits)
    table = gls.join(ols.add_prefix("ols_"))
    slopes = [name for name in names if name != "Intercept"] or names
    slope = declared_noise_check(fitted)
    checks = Checks(
        noise_depends_on_answer=selection_check(fitted),
        declared_noise_fits=slope.p_value if slope else None,
    )
    trust = _trust(checks, gls, ols, fitted.inherent_variance)
    recommended = "gls" if trust in ("same", "checked") else "ols"
    beta = (gls if recommended == "gls" else ols)["estimate"][names].to_numpy()
    summary: FitSummary = jsonable(
        {
            "format": FORMAT,
            "scenario": survey.name,
            "seed": survey.seed,
            "answer": population.answer_name,
            "answer_type": survey.answers.kind.name,
            "people": len(reports.values),
            "refused": np.count_nonzero(reports.refused),
            "rows_dropped": population.rows_dropped,
            "inherent_variance": fitted.inherent_variance,
            "effective_people": fitted.kept.sum(),
            "variance": variance,
            "degrees_of_freedom": freedom,
            "alpha": alpha,
            "coefficients": table.loc[names].to_dict("index"),
            "contrasts": table.drop(index=names).to_dict("index"),
            "focus": focus or (slopes[0] if len(slopes) == 1 else None),
            "checks": checks,
            "noise_slope": slope.value if slope else None,
            "recommended": recommended,
            "reason": trust,
            "privacy": _privacy(survey, reports),
        }
    )
    summary["caveats"] = [
        *_of_the_answer(population, reports),
        *_of_the_checks(summary),
        *_of_the_errors(summary, fitted),
        *_of_the_chances(survey, population.features @ beta),
        *(unprotected_caveat(privacy) if (privacy := summary["privacy"]) else ()),
        *(
            Caveat(
                "unknown_goal",
                f'This fit leaves out [goal]: the regression has no coefficient "{name}".',
            )
            for name in unknown[:1]
        ),
    ]
    return summary


def fires(p: float | None) -> bool:
    return p is not None and p < CHECK_LEVEL


def _estimates(
    fit: Fit, fitted: FittedReports, variance: FitVariance, freedom: float, alpha: float
) -> pd.DataFrame:
    estimates = fit.estimates(fitted.values)
    errors = fit.errors(variance, fitted.values, estimates)
    frame = pd.DataFrame({"estimate": estimates, "se": errors})
    reach = critical_value(alpha / 2, freedom) * errors
    p_values = p_value(frame["estimate"] / frame["se"], freedom)
    return frame.assign(low=estimates - reach, high=estimates + reach, p_value=p_values)


def _trust(checks: Checks, gls: pd.DataFrame, ols: pd.DataFrame, variance: float) -> Reason:
    """GLS needs the first check to be unbiased, and the second to be the more precise."""
    selection, size = checks["noise_depends_on_answer"], ols["estimate"].abs() + ols["se"].fillna(0)
    if selection is None:
        same = ((gls["estimate"] - ols["estimate"]).abs() <= 1e-8 * size).all()
        return "same" if same else "unchecked"
    if fires(selection):
        return "selection"
    if fires(checks["declared_noise_fits"]) and (ols["se"] / gls["se"]).median() < 1:
        return "declared_noise"
    return "checked" if variance else "no_variance"


def _privacy(survey: Survey, reports: Reports) -> dict[str, object] | None:
    if reports.epsilons is None:
        return None
    asked = questionnaire_figures(replace(survey.questionnaire, noise=reports.noise))
    return asked | {"one_report": spread_of(reports.epsilons[~reports.refused])}


def _of_the_answer(population: Population, reports: Reports) -> Iterator[Caveat]:
    column = population.columns_read[0].name
    if population.answer_name != column and reports.added_variances.any():
        yield Caveat(
            "function_of_reports",
            f'The formula turns the reports into "{population.answer_name}", and the declared '
            "noise is taken to be that of the result. If it was added before that, the fit is "
            "wrong: a function of a report is not unbiased for that of the answer. "
            f'Fit "{column}".',
        )


def _of_the_checks(summary: FitSummary) -> Iterator[Caveat]:
    if fires(summary["checks"]["noise_depends_on_answer"]):
        yield Caveat(
            "noise_depends_on_answer",
            "GLS and OLS differ by more than chance, so GLS is probably biased. Use the OLS "
            "columns. If the noise that people chose depends on their answer, it also tells of "
            "that answer, and their ε does not hold.",
        )
    if fires(summary["checks"]["declared_noise_fits"]):
        flips = (
            " If people did not flip with the stated chances, both estimates are biased."
            if summary["answer_type"] == "yes_no"
            else ""
        )
        model = " the standard errors," if summary["variance"] == "model" else ""
        yield Caveat(
            "declared_noise_misfits",
            f"The declared noise does not match the reports' spread, so do not rely on{model} the "
            f"inherent variance, the effective sample size or ε.{flips}",
        )
    if refused := summary["refused"]:
        yield Caveat(
            "refusals",
            f"{refused:,} of {summary['people']:,} people left the report blank. If refusing "
            "depends on the answer, both estimates are biased, and neither check can show it.",
        )


def _of_the_chances(survey: Survey, chances: Array) -> Iterator[Caveat]:
    if outside := float(np.mean(survey.answers.kind.impossible(chances))):
        yield Caveat(
            "chances_outside",
            f"The fitted chance of a yes lies outside [0, 1] for {percent(outside)} of people (it "
            f"runs from {chances.min():.3g} to {chances.max():.3g}). Estimates are not clipped, so "
            "that they stay unbiased. Chance can do this to a rare answer, and so can a regression "
            "that is not linear, or people who did not flip as they were asked to.",
        )


def _of_the_errors(summary: FitSummary, fitted: FittedReports) -> Iterator[Caveat]:
    coefficients = summary["coefficients"]
    if not summary["inherent_variance"]:
        yield Caveat(
            "no_inherent_variance",
            "The reports vary no more than their declared noise alone would make them, so the "
            "inherent variance is estimated at 0, and the effective sample size means little. "
            "The sample may be too small, or people may add less noise than they declare.",
        )
    if unknown := [name for name, row in coefficients.items() if row["se"] is None]:
        yield Caveat(
            "no_robust_error",
            f"No robust standard error exists for {counted(len(unknown), 'coefficient')}, such as "
            f'"{unknown[0]}", whose estimate rests on a single report. Merge rare categories.',
        )
    if summary["variance"] == "model":
        return
    if np.ptp(fitted.values[fitted.precisions > 0]) == 0:
        yield Caveat(
            "no_width",
            "Every report is the same, so the robust intervals have no width. That does not make "
            "the estimate certain: for a yes/no answer, use an exact binomial interval.",
        )
    if (rows := fitted.gls.effective_rows) < _FEW_ROWS * len(coefficients):
        yield Caveat(
            "few_reports",
            f"In effect {number(rows, 3)} reports carry the GLS fit of "
            f"{counted(len(coefficients), 'coefficient')}. Robust errors need more.",
        )
    freedom = fitted.gls.degrees_of_freedom
    if fitted.design.clusters is not None and freedom < _FEW_CLUSTERS:
        yield Caveat(
            "few_clusters",
            f"The design has only {counted(freedom, 'degree')} of freedom (clusters less strata), "
            "so the intervals may cover less often than they state.",
        )
