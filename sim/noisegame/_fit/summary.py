"""How a fit's summary is worked out."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from noisegame._common import Array, Caveat, jsonable
from noisegame._fit.caveats import fit_caveats
from noisegame._fit.record import Checks, FitSummary, fires
from noisegame._game import reciprocal
from noisegame._inference import Estimates, Fit, Inference, declared_noise_check, selection_check
from noisegame._privacy import Flips
from noisegame._report import FORMAT, questionnaire_figures
from noisegame._survey import Reports, Survey, spread_of

_SAME = 1e-8  # of the largest weight, within which two fits are one


def summarize(survey: Survey, alpha: float, label: str, weights: Mapping[str, float]) -> FitSummary:
    """Return the summary. It holds no time and no path, and None for what is not finite.

    It leads with the sum of the coefficients under `weights`, if any, which is called `label`.
    """
    population, variance = survey.population, survey.sampling.fit_variance
    reports, fitted, names = population.reports, population.fitted, [*population.coefficient_names]
    assert reports is not None
    unknown = [name for name in weights if name not in names]
    focus = label if weights and not unknown else None
    rows, contrast = names, None
    if focus and focus not in names:
        rows, contrast = [*names, focus], np.array([[weights.get(name, 0.0) for name in names]])
    ols = _estimates(survey, reports, fitted.ols, contrast, alpha)
    same = _same(fitted.ols, fitted.gls)
    gls = ols if same else _estimates(survey, reports, fitted.gls, contrast, alpha)
    headline = gls if fitted.estimator == "gls" else ols
    fits = {"": headline, "ols_": ols, "gls_": gls}
    table = pd.concat([_frame(each, rows).add_prefix(key) for key, each in fits.items()], axis=1)
    slopes = [name for name in names if name != "Intercept"] or names
    private = {*survey.withheld}
    private |= {label} if any(weights.get(name) for name in private) else set()
    slope = declared_noise_check(fitted)
    checks = Checks(
        noise_depends_on_answer=None if same else selection_check(fitted),
        declared_noise_fits=slope.p_value if slope else None,
    )
    reason = "selection" if fires(checks["noise_depends_on_answer"]) else "default"
    doubted = fires(checks["noise_depends_on_answer"]) or fires(checks["declared_noise_fits"])
    withheld = doubted and not _set_by_stratum(survey)
    summary: FitSummary = jsonable(
        {
            "format": FORMAT,
            "scenario": survey.name,
            "seed": survey.seed,
            "answer": population.answer_name,
            "answer_type": survey.answers.kind.name,
            "people": round(population.headcount),
            "refused": round(population.row_counts[reports.refused].sum()),
            "rows_dropped": population.rows_dropped,
            "inherent_variance": fitted.inherent_variance,
            "effective_people": fitted.effective_people("gls"),
            "ols_effective_people": fitted.effective_people("ols"),
            "variance": variance,
            "clustered": fitted.design.clusters is not None,
            "effects": survey.sampling.effects,
            "degrees_of_freedom": fitted.ols.freedom(variance),
            "alpha": alpha,
            "coefficients": table.loc[names].to_dict("index"),
            "contrasts": table.drop(index=names).to_dict("index"),
            "focus": focus or (slopes[0] if len(slopes) == 1 else None),
            "prevalences": [*table.index[headline.inference.is_share]],
            "binomial": [rows[place] for place in headline.inference.groups],
            "failed_design": [*table.index[headline.impossible]],
            "withheld": [row for row in rows if row in private],
            "checks": checks,
            "noise_slope": slope.value if slope else None,
            "recommended": fitted.estimator,
            "reason": "same" if same else "stated" if fitted.estimator == "gls" else reason,
            "privacy": _privacy(survey, reports, withheld=withheld),
            "epsilon_withheld": withheld,
        }
    )
    summary["caveats"] = [
        *fit_caveats(summary, survey),
        *(
            Caveat(
                "unknown_goal",
                f'This fit leaves out [goal]: the regression has no coefficient "{name}".',
            )
            for name in unknown[:1]
        ),
    ]
    return summary


def _estimates(
    survey: Survey, reports: Reports, fit: Fit, contrast: Array | None, alpha: float
) -> Estimates:
    sampling, fitted = survey.sampling, survey.population.fitted
    fit = fit if contrast is None else fit.with_contrasts(contrast)
    flips = reports.flips or (None if fitted.added_variances.any() else Flips(0.0, 0.0))
    inference = Inference(fit, sampling.fit_variance, alpha, survey.answers.kind.yes_no, flips)
    found = inference.of(fitted.values)
    if not sampling.effects:
        return found
    of_noise = fit.covariance(fitted.added_variances).diagonal()
    # Reports that show no spread at all cannot say how much of it is the answers' own.
    own = np.where(found.errors > 0, 1 - of_noise * reciprocal(found.errors**2), 1).clip(0)
    return found.inflated(sampling.design_effect * (1 + (sampling.cluster_effect - 1) * own))


def _frame(found: Estimates, rows: list[str]) -> pd.DataFrame:
    low, high = found.interval()
    mu, nu = found.inference.correction
    frame = pd.DataFrame({"estimate": found.values, "se": found.errors}, rows)
    frame = frame.assign(low=low, high=high, p_value=found.p_values())
    frame.loc[found.impossible, ["low", "high", "p_value"]] = np.nan
    if found.inference.by_design:
        return frame.assign(
            variance_found=mu.clip(0),
            degrees_of_freedom=np.where(np.isnan(found.errors), np.nan, nu),
        )
    return frame


def _same(one: Fit, other: Fit) -> bool:
    """Whether the noise leaves the weights as they are, as when each group has its own level."""
    return one is other or all(
        np.abs(mine - theirs).max() <= _SAME * np.abs(mine).max()
        for mine, theirs in zip(one.weights, other.weights, strict=True)
    )


def _set_by_stratum(survey: Survey) -> bool:
    """Whether each stratum has one level of noise, which its people then did not choose."""
    fitted = survey.population.fitted
    if (strata := fitted.design.strata) is None:
        return False
    heard = fitted.heard > 0
    return pd.Series(fitted.added_variances[heard]).groupby(strata[heard]).nunique().max() == 1


def _privacy(survey: Survey, reports: Reports, *, withheld: bool) -> dict[str, object] | None:
    if reports.epsilons is None:
        return None
    asked = questionnaire_figures(replace(survey.questionnaire, noise=reports.noise))
    epsilons = np.where(withheld, np.inf, reports.epsilons[~reports.refused])
    counts = survey.population.row_counts[~reports.refused]
    return asked | {"one_report": spread_of(epsilons, counts)}
