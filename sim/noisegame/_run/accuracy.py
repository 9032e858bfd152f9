"""The true bias, error and coverage of an estimate, where reports are not what the model takes."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtr, ndtr

from noisegame._common import Array
from noisegame._game import people_of
from noisegame._inference import Fit, clopper_pearson, normal_quantile
from noisegame._privacy import Flips, added_variance
from noisegame._simulation import Reporting
from noisegame._survey import Sample, Survey

ALPHA = 0.05
_REACH = 10  # standard deviations, past which no count of yeses has an interval that covers


def accuracy(survey: Survey, sample: Sample, precisions: Array) -> dict[str, Array]:
    """Return each coefficient's bias, se, rmse and coverage, and the same when asked directly."""
    found = _accuracy(survey, sample, precisions, survey.questionnaire.flips)
    if survey.play.violations.direct_denial:
        honest = replace(sample.with_game(sample.game.replace(estimator="gls")), violations=None)
        everything = np.full(len(precisions), 1 / sample.game.inherent_variance)
        direct = _accuracy(survey, honest, everything, Flips(0.0, 0.0))
        found |= {f"direct_{name}": values for name, values in direct.items()}
    return found


def true_errors(survey: Survey, sample: Sample, precisions: Array) -> Array:
    """Return the standard errors of people who play, and who may disobey."""
    if not survey.play.violations.misreports:
        return sample.errors(precisions)
    return _accuracy(survey, sample, precisions, None)["se"]


def _accuracy(
    survey: Survey, sample: Sample, precisions: Array, flips: Flips | None
) -> dict[str, Array]:
    game, violations, noise = sample.game, survey.play.violations, survey.questionnaire.noise
    errors, declared = sample.errors(precisions), precisions
    if sample.violations is not None:
        declared = violations.declared(precisions, game.inherent_variance)
    bias, reporting = np.zeros(len(errors)), None
    if (fit := Fit.announced(game, declared, sample.design)) is None:
        bias += np.nan
    elif survey.answers.kind.yes_no:
        added = np.nan_to_num(added_variance(precisions, game.inherent_variance), posinf=0)
        reporting = violations.reporting_at(noise, added, flips)
        means = sample.people.means[sample.rows]
        chances = means.clip(0, 1)
        truly = chances if survey.answers.drawn else means
        bias = fit.estimates(truly - means + reporting.bias(truly))
        errors = _errors(sample, fit, errors, reporting, chances, added, additive=noise.additive)
    reported = errors
    if not survey.sampling.robust:
        reported = replace(sample, violations=None).errors(declared)
    with np.errstate(invalid="ignore", divide="ignore"):
        reach = normal_quantile(ALPHA) * reported
        coverage = ndtr((reach - bias) / errors) - ndtr((-reach - bias) / errors)
    if reporting and flips and _is_binomial(sample):
        people = round(people_of(game).headcount)
        coverage[0] = _binomial_coverage(people, reporting, float(sample.people.means[0]))
    found = {"bias": bias, "se": errors, "rmse": np.hypot(bias, errors), "coverage": coverage}
    if violations.clip_reports or (survey.guarantee and survey.guarantee.clipped_share > 1e-9):
        return {name: each if name == "se" else each * np.nan for name, each in found.items()}
    return found


def _errors(
    sample: Sample,
    fit: Fit,
    errors: Array,
    reporting: Reporting,
    chances: Array,
    added: Array,
    *,
    additive: bool,
) -> Array:
    """Return the `errors` with each report's true variance in place of the one that is taken."""
    effect, prior = sample.sampling.design_effect, fit.prior_covariance.diagonal()
    taken = effect * fit.covariance(chances * (1 - chances) + added).diagonal()
    true = effect * fit.covariance(reporting.variances(chances) + added * additive).diagonal()
    # What clusters add is the answers' own, and shrinks as far as reports follow the answers less.
    gain = np.mean(reporting.true.slope / reporting.stated.slope)
    return np.sqrt(true + gain**2 * (errors**2 - prior - taken) + prior)


def _is_binomial(sample: Sample) -> bool:
    """Say whether the estimate is the share of yeses among people who are drawn independently."""
    features, sampling = sample.game.features, sample.sampling
    one_group = features.shape[1] == 1 and not np.ptp(features)
    return one_group and not (sampling.columns or sampling.effects or people_of(sample.game).prior)


def _binomial_coverage(people: int, reporting: Reporting, prevalence: float) -> float:
    """Return how often Clopper and Pearson's interval holds the prevalence."""
    target = float(reporting.stated.chance_of_one(prevalence))
    reach = _REACH * (1 + np.sqrt(people * target * (1 - target)))
    yeses = np.arange(
        max(int(people * target - reach), 0), min(int(people * target + reach), people) + 1
    )
    low, high = clopper_pearson(yeses.astype(float), people, ALPHA / 2)
    first, last = yeses[(low <= target) & (target <= high)][[0, -1]]
    chance = reporting.true.chance_of_one(prevalence)
    return float(bdtr(last, people, chance) - (bdtr(first - 1, people, chance) if first else 0))
