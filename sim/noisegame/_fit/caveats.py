"""What a reader must know of a fit, and the reports cannot settle."""

from collections.abc import Iterator

import numpy as np

from noisegame._common import Caveat, counted, number, percent, weighted_median
from noisegame._fit.linear import LinearModel
from noisegame._fit.model import Model
from noisegame._fit.record import FitSummary, unit_of
from noisegame._inference import FittedReports, fires
from noisegame._privacy import DISOBEDIENCE
from noisegame._report import unprotected_caveat
from noisegame._survey import Survey

_FEW_ROWS = 10  # for each coefficient
_VERY_NOISY = 5  # times the median report's variance
_FEW = 0.2  # of the reports


def fit_caveats(summary: FitSummary, model: Model) -> Iterator[Caveat]:
    linear = isinstance(model, LinearModel)
    yield from _of_disobedience(summary)
    yield from _of_the_chances(summary, model.survey) if linear else _of_the_curve(summary, model)
    yield from _of_the_checks(summary)
    yield from _of_missing_errors(summary)
    if linear:
        fitted = model.survey.population.fitted
        yield from _of_the_errors(summary, fitted)
        if summary["recommended"] == "ols" and summary["reason"] != "same":
            yield from _of_noisy_reports(fitted)
    if summary["privacy"] and not summary["epsilon_withheld"]:
        yield from unprotected_caveat(summary["privacy"])


def _of_disobedience(summary: FitSummary) -> Iterator[Caveat]:
    found = summary["disobedience"]
    if fires(summary["arms_agree"]):
        cure = (
            "The stated kind or share does not account for it. Try another."
            if found
            else f"Set reports.disobedience to one of {', '.join(DISOBEDIENCE)}, and `fit` will "
            "estimate the share and correct for it, if these arms can identify it."
        )
        yield Caveat(
            "arms_disagree",
            "The arms give different prevalences, by more than chance. If they were assigned at "
            "random, the likely cause is disobedience: some people did not follow the design, and "
            f"the estimates are biased. {cure}",
        )
    if not found:
        return
    if not found["estimated"]:
        yield Caveat(
            "assumed_disobedience",
            f"The estimates rest on a guess: that {percent(found['share'] or 0, 6)} "
            f"{DISOBEDIENCE[found['kind']].who}. The intervals take it as certain.",
            routine=True,
        )
    elif found["share"] in (0, 1):
        yield Caveat(
            "share_at_boundary",
            f"The likelihood is highest if {'everyone' if found['share'] else 'nobody'} disobeys "
            "in this way, which is the end of the share's range. The errors still allow for other "
            "shares, but are only rough.",
        )
    elif (found["low"], found["high"]) == (0, 1):
        yield Caveat(
            "share_unknown",
            "The arms say almost nothing of the share who disobey, so no interval here can be "
            "trusted. Assume a few values of reports.disobeying_share, and compare the fits.",
        )


def _of_the_curve(summary: FitSummary, model: Model) -> Iterator[Caveat]:
    if not (names := summary["at_boundary"]):
        return
    more = f" and {counted(len(names) - 1, 'other')}" if names[1:] else ""
    what = (
        "The likelihood has no maximum: it goes on rising as some people's chance of a yes goes"
        if summary["recommended"] == "likelihood"
        else "The equations have no solution: they drive some people's chance of a yes"
    )
    lacking = "estimate or error" if model.link.curve else "error"
    cure = (
        "Merge rare categories, use fewer features, or remove reports.link for a linear fit."
        if model.link.curve
        else "Assume a share with reports.disobeying_share to get an interval."
    )
    yield Caveat(
        "at_boundary",
        f'{what} to 0 or 1. So there is no {lacking} for "{names[0]}"{more}. This happens when a '
        "group sends as few or as many reports of 1 as the design alone would give, by chance or "
        f"by disobedience. {cure}",
    )


def _of_the_chances(summary: FitSummary, survey: Survey) -> Iterator[Caveat]:
    population = survey.population
    chances = population.features @ population.fitted.beta
    outside = np.average(survey.answers.kind.impossible(chances), weights=population.row_counts)
    if fires(summary["arms_agree"]):  # that names the cause
        return
    if failed := summary["failed_design"]:
        row = (summary["coefficients"] | summary["contrasts"])[failed[0]]
        where = f' for "{failed[0]}"' if len(summary["coefficients"]) > 1 else ""
        side = "Fewer" if (row["estimate"] or 0) < 0 else "More"
        yield Caveat(
            "failed_design",
            f"{side} reports point to a yes{where} than the stated chances allow at any "
            "prevalence, by more than chance. So some people disobeyed the design, or [reports] "
            "misdescribes it. Check the chances, and which code means yes. No estimate here can be "
            "trusted.",
        )
    elif outside:
        yield Caveat(
            "chances_outside",
            f"The fitted chance of a yes lies outside [0, 1] for {percent(outside)} of people. The "
            "table's estimates are not clipped, so that they stay unbiased. Chance can do this to "
            "a rare answer, and so can a regression that is not linear.",
        )


def _of_the_checks(summary: FitSummary) -> Iterator[Caveat]:
    withheld = summary["epsilon_withheld"]
    if fires(summary["checks"]["noise_depends_on_answer"]):
        text = "GLS and OLS differ by more than chance, so GLS is probably biased."
        if summary["recommended"] == "equations":
            text = "Those who chose more noise answer differently, which this fit allows for."
        if summary["recommended"] == "gls":
            text += " Remove analyst.estimator to lead with OLS, which is not."
        if withheld and not summary["true_answers_exported"]:
            text += " The noise that people chose seems to tell of their answers, so no ε is given."
        harmless = summary["recommended"] != "gls" and not withheld
        yield Caveat("noise_depends_on_answer", text, routine=harmless)
    if fires(summary["checks"]["declared_noise_fits"]):
        model = " the standard errors," if summary["variance"] == "model" else ""
        text = (
            f"The declared noise does not match the reports' spread, so do not rely on{model} the "
            "inherent variance or the effective sample size."
        )
        if summary["privacy"] and not withheld:
            text += " If people added less than they declared, ε is too small."
        if summary["answer_type"] == "yes_no":
            text += " If people did not flip with the stated chances, both estimates are biased."
        yield Caveat("declared_noise_misfits", text)
    if refused := summary["refused"]:
        yield Caveat(
            "refusals",
            f"{refused:,} of {summary['people']:,} people left the report blank. If refusing "
            "depends on the answer, the estimates are biased, and no check can show it.",
        )


def _of_missing_errors(summary: FitSummary) -> Iterator[Caveat]:
    rows = summary["coefficients"] | summary["contrasts"]
    if unknown := [
        name
        for name, row in rows.items()
        if row["se"] is None and name not in summary["at_boundary"]
    ]:
        unit, others = unit_of(summary), len(unknown) - 1
        more = f", nor for {counted(others, 'other')}" if others else ""
        yield Caveat(
            "no_robust_error",
            f'No standard error or interval exists for "{unknown[0]}"{more}. It rests on one '
            f"{unit}, which cannot show how {unit}s vary. Merge rare categories, or collect more.",
        )


def _of_the_errors(summary: FitSummary, fitted: FittedReports) -> Iterator[Caveat]:
    rows = summary["coefficients"] | summary["contrasts"]
    if (
        not summary["inherent_variance"]
        and fitted.added_variances.any()
        and not summary["failed_design"]
    ):
        yield Caveat(
            "no_inherent_variance",
            "The reports vary no more than their declared noise alone would make them, so the "
            "inherent variance is estimated at 0, and the effective sample size means little. "
            "The sample may be too small, or people may add less noise than they declare.",
        )
    if summary["variance"] == "model" or len(summary["binomial"]) == len(rows):
        return
    if np.ptp(fitted.values[fitted.heard > 0]) == 0:
        yield Caveat(
            "no_width",
            "Every report is the same, so the robust errors are 0. That does not make the "
            "estimates certain.",
        )
    count, carrying = len(summary["coefficients"]), fitted.headline.effective_rows
    if summary["variance"] == "hc3" and carrying < _FEW_ROWS * count:
        yield Caveat(
            "few_reports",
            f"In effect {number(carrying, 3)} reports carry the fit of "
            f"{counted(count, 'coefficient')}. Robust errors need more.",
        )


def _of_noisy_reports(fitted: FittedReports) -> Iterator[Caveat]:
    heard, variances = fitted.heard, fitted.ols.declared_variances
    noisy = variances > _VERY_NOISY * weighted_median(variances, heard)
    parts = fitted.design.weighted(fitted.design.weighted(heard * variances))
    if (share := parts @ noisy / parts.sum()) > 0.5 and heard @ noisy <= _FEW * heard.sum():
        yield Caveat(
            "few_noisy_reports",
            f"Very noisy reports, {heard @ noisy:,.0f} of {heard.sum():,.0f}, make up "
            f"{percent(share)} of the variance, and so make the intervals wide. GLS discounts "
            "them. If the noise cannot depend on the answer, as when it was assigned at random, "
            'set analyst.estimator = "gls".',
            routine=True,
        )
