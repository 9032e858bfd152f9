"""What a design really delivers, if some people deny the trait or ignore their instructions."""

import math
from typing import NamedTuple

import numpy as np

from noisegame._common import Array
from noisegame._inference import Fit
from noisegame._plan.analysis import Analysis
from noisegame._plan.curve import MOST_PEOPLE, Curve
from noisegame._privacy import Flips, added_variance
from noisegame._simulation import Reporting
from noisegame._survey import Sample


class Accuracy(NamedTuple):
    """Of the goal's estimate among so many people, if the analyst takes everyone to obey."""

    people: int
    bias: float
    standard_error: float


def accuracy(curve: Curve, analysis: Analysis, flips: Flips | None, people: int) -> Accuracy:
    """`flips` are one pair or the table's own. Without them, the noise's variance tells."""
    error, violations = curve.finished_at(people).standard_error, curve.survey.play.violations
    if not (violations.misreports and math.isfinite(error)):
        return Accuracy(people, 0.0, error)
    sample, solution = curve.play(people)
    if (fit := Fit.announced(sample.game, solution.precisions, sample.design)) is None:
        return Accuracy(people, math.nan, math.inf)
    real = _reporting(curve, sample, solution.precisions, flips)
    chances = analysis.chances(sample)
    extra = real.variances(chances) - Reporting(real.stated, real.stated).variances(chances)
    contrast = analysis.goal.contrast
    variance = (
        error**2 + sample.sampling.design_effect * contrast @ fit.covariance(extra) @ contrast
    )
    bias = float(contrast @ fit.weights @ real.bias(chances))
    return Accuracy(people, round(bias, 14), math.sqrt(max(float(variance), 0.0)))


def _reporting(curve: Curve, sample: Sample, precisions: Array, flips: Flips | None) -> Reporting:
    violations = curve.survey.play.violations
    if flips is None:  # those who leave have no weight, so any noise will do for them
        added = np.nan_to_num(added_variance(precisions, sample.game.inherent_variance), posinf=1)
        return violations.reporting_at(curve.survey.questionnaire.noise, added)
    if np.ndim(flips.false_yes):
        pairs = (np.take(each, sample.pilot_rows) for each in (flips.false_yes, flips.false_no))
        flips = Flips(*map(np.nan_to_num, pairs))
    return violations.reporting(flips)


def wins_from(blurred: Accuracy, direct: Accuracy) -> int | None:
    """Return the size from which fixed noise has the smaller squared error, if there is one."""
    saved = direct.bias**2 - blurred.bias**2
    paid = blurred.people * blurred.standard_error**2 - direct.people * direct.standard_error**2
    if not (saved > 0 and paid < saved * MOST_PEOPLE):
        return None
    return max(math.floor(paid / saved) + 1, 1)
