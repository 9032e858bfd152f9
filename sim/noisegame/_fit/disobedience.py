"""Whether the arms can tell who disobeyed, and what it would do to the estimate if they cannot."""

import numpy as np

from noisegame._common import Array, InputError
from noisegame._fit.model import Model
from noisegame._fit.record import Sensitivity
from noisegame._inference import arms_of, least_error_of_share
from noisegame._privacy import DISOBEDIENCE, Disobedience, Flips

_SHARES = (0.0, 0.05, 0.1, 0.2)
_LARGEST_ERROR = 0.5  # beyond it, any interval of the share would hold all of 0 to 1
_MOST_REFITTED = 100_000  # rows, for a curve that is fitted again at each share


def require_an_estimable_share(model: Model, kind: Disobedience) -> None:
    """Refuse to estimate a share that only the curve of a feature, or nothing, could tell."""
    reports, heard = model.reports, model.heard
    assert reports.flips is not None
    cause, cure = (
        "",
        "Assume a share with reports.disobeying_share, or remove reports.disobedience.",
    )
    if not reports.assigned:
        cause = "people chose their own chances, and may differ in more than those"
    elif not arms_of(reports.flips, heard).max():
        cause = "everyone had the same chances, so disobedience looks just like another prevalence"
        cure += " The report then shows how the estimate would move with each kind."
    elif model.link.curve is None and model.names != ["Intercept"]:
        cause = "the regression is linear, and so has no likelihood"
        cure = f'Set reports.link = "logit", or fit a plain prevalence. Or else: {cure}'
    else:
        rows = model.survey.population.design.rows
        if least_error_of_share(reports.flips, kind, rows[:, :0], heard) > _LARGEST_ERROR:
            cause = (
                "these arms cannot identify it: this kind moves the estimate of each arm alike, or "
                "too nearly so for this many reports"
            )
        elif least_error_of_share(reports.flips, kind, rows, heard) > _LARGEST_ERROR:
            cause = "the formula lets each arm have its own prevalence, so they cannot identify it"
            cure = f"Take the arm out of the formula. Or else: {cure}"
    if cause:
        raise InputError(
            f'The share for disobedience = "{kind.name}" cannot be estimated: {cause}. {cure}'
        )


def sensitivity(model: Model, focus: str | None, contrast: Array | None) -> Sensitivity:
    """Return one arm's estimate under each kind: that of `focus`, or else the prevalence."""
    reports, population, heard = model.reports, model.survey.population, model.heard
    assert reports.flips is not None
    assert reports.flips_in_effect is not None
    sent, first = reports.flips_in_effect.chance_of_one(reports.values), heard.argmax()
    designed = Flips(
        *(np.asarray(x)[first] for x in (reports.flips.false_yes, reports.flips.false_no))
    )
    weights = population.survey_design.weighted(heard) if population.survey_design else heard
    ones = np.average(np.nan_to_num(sent), weights=weights)
    if model.names == ["Intercept"] or (model.link.curve and len(heard) > _MOST_REFITTED):
        focus = None

    def estimate(flips: Flips) -> float:
        if flips.tells_nothing:
            return np.nan
        if focus is None or contrast is None:
            return float(flips.unbiased(ones))
        return model.value_under(contrast, flips.unbiased(np.asarray(sent)), flips)

    obeying = estimate(designed)
    return Sensitivity(
        of=focus,
        shares=list(_SHARES),
        estimates={
            name: [estimate(kind.flips(designed, share)) if share else obeying for share in _SHARES]
            for name, kind in DISOBEDIENCE.items()
        },
    )
