"""How a fit's summary is worked out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from noisegame._common import Caveat, InputError, jsonable
from noisegame._fit.caveats import fit_caveats
from noisegame._fit.curved import CurvedModel
from noisegame._fit.disobedience import require_an_estimable_share, sensitivity
from noisegame._fit.linear import LinearModel
from noisegame._fit.model import Model
from noisegame._fit.record import Checks, FitSummary
from noisegame._inference import (
    Link,
    SurveyDesign,
    arms_of,
    declared_noise_check,
    fires,
    selection_check,
)
from noisegame._report import FORMAT, questionnaire_figures
from noisegame._survey import Reports, Survey, spread_of
from noisegame._tables import TRUE_ANSWERS_EXPORTED


def model_of(survey: Survey, alpha: float, link: Link) -> Model:
    """Return the model that a link and the reports call for. Nothing is fitted yet."""
    linear, curved = LinearModel(survey, alpha, link), CurvedModel(survey, alpha, link)
    if link.curve and not survey.answers.kind.yes_no:
        raise InputError(
            f'reports.link = "{link.name}" is for the chance of a yes, and '
            f'"{survey.population.answer_name}" is a number. Remove reports.link. If the answer '
            'was 0 or 1 before noise was added to it, set data.answer_type = "yes_no".'
        )
    if (kind := linear.reports.disobedience) and linear.reports.disobeying_share is None:
        require_an_estimable_share(curved, kind)
        return curved
    return curved if link.curve else linear


def summarize(model: Model, label: str, weights: Mapping[str, float]) -> FitSummary:
    """Return the summary. It holds no time and no path, and None for what is not finite.

    It leads with the sum of the coefficients under `weights`, if any, which is called `label`.
    """
    survey, reports, names = model.survey, model.reports, model.names
    population, sampling = survey.population, survey.sampling
    unknown = [name for name in weights if name not in names]
    slopes = [name for name in names if name != "Intercept"] or names
    focus = label if weights and not unknown else slopes[0] if len(slopes) == 1 else None
    rows, contrasts = names, np.eye(len(names))
    if focus and focus not in names:
        rows = [*names, focus]
        contrasts = np.vstack([contrasts, [weights.get(name, 0.0) for name in names]])
    table, found = model.findings(rows, contrasts[len(names) :])
    private = {*survey.withheld}
    private |= {label} if any(weights.get(name) for name in private) else set()
    checks = _checks(model)
    if found["reason"] == "default" and fires(checks["checks"]["noise_depends_on_answer"]):
        found["reason"] = "selection"
    contrast = contrasts[rows.index(focus)] if focus else None
    kind = reports.disobedience
    summary: FitSummary = jsonable(
        {
            "format": FORMAT,
            "scenario": survey.name,
            "seed": survey.seed,
            "answer": population.answer_name,
            "answer_type": survey.answers.kind.name,
            "link": model.link.name,
            "design": reports.design and reports.design.name,
            "assigned": reports.assigned,
            "people": round(population.headcount),
            "refused": round(population.row_counts[reports.refused].sum()),
            "rows_dropped": population.rows_dropped,
            "variance": sampling.fit_variance,
            "weights": sampling.columns.get("weights"),
            **{key: _distinct(population.survey_design, key) for key in ("strata", "clusters")},
            "effects": sampling.effects,
            "alpha": model.alpha,
            "coefficients": table.loc[names].to_dict("index"),
            "contrasts": table.drop(index=names).to_dict("index"),
            "focus": focus,
            "withheld": [row for row in rows if row in private],
            "disobedience": kind
            and {"kind": kind.name, "share": reports.disobeying_share, "estimated": False}
            | dict.fromkeys(("se", "low", "high")),
            "sensitivity": sensitivity(model, focus, contrast) if checks["arms"] == 1 else None,
            **{key: [] for key in ("binomial", "failed_design", "at_boundary")},
            **{key: {} for key in ("marginal_effects", "predicted_chances")},
            "log_likelihood": None,
            **found,
            **checks,
            "privacy": _privacy(survey, reports, withheld=checks["epsilon_withheld"]),
        }
    )
    summary["caveats"] = [
        *fit_caveats(summary, model),
        *(
            Caveat(
                "unknown_goal",
                f'This fit leaves out [goal]: the regression has no coefficient "{name}".',
            )
            for name in unknown[:1]
        ),
    ]
    return summary


def _distinct(design: SurveyDesign | None, key: str) -> int | None:
    codes = getattr(design, key, None)
    return None if codes is None else codes.max() + 1


def _checks(model: Model) -> dict[str, Any]:
    """Compare assigned chances as arms, and check any other noise against the reports."""
    reports, survey = model.reports, model.survey
    arms = agree = selection = slope = None
    if reports.assigned and reports.flips:
        arms = arms_of(reports.flips, model.heard).max() + 1
        estimated = reports.disobedience is not None and reports.disobeying_share is None
        agree = model.arms_agree() if arms > 1 + estimated else None
    elif np.ptp(reports.added_variances[model.heard > 0]):
        fitted = survey.population.fitted
        selection = None if fitted.same_fits else selection_check(fitted)
        slope = declared_noise_check(fitted)
    checks = Checks(noise_depends_on_answer=selection, declared_noise_fits=slope and slope.p_value)
    leaked = any(each.code == TRUE_ANSWERS_EXPORTED for each in survey.population.caveats)
    telling = fires(selection) and survey.population.noise_tells_of_answers
    return {
        "checks": checks,
        "noise_slope": slope and slope.value,
        "arms": arms,
        "arms_agree": agree,
        "epsilon_withheld": leaked or telling,
        "true_answers_exported": leaked,
    }


def _privacy(survey: Survey, reports: Reports, *, withheld: bool) -> dict[str, object] | None:
    if reports.epsilons is None:
        return None
    asked = questionnaire_figures(replace(survey.questionnaire, noise=reports.noise))
    epsilons = np.where(withheld, np.inf, reports.epsilons[~reports.refused])
    counts = survey.population.row_counts[~reports.refused]
    return asked | {"one_report": spread_of(epsilons, counts)}
