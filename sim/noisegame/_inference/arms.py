"""What arms with different chances can show: whether they agree, and how many people disobey."""

import numpy as np
import pandas as pd

from noisegame._common import Array, Indices
from noisegame._game import gram
from noisegame._inference.intervals import joint_p_value
from noisegame._inference.survey_design import SurveyDesign
from noisegame._privacy import Disobedience, Flips

_MOST_ARMS = 10  # beyond it, the test is of a trend in the two chances
_ROUNDING = 1e-12  # of a sum of squares


def arms_of(flips: Flips, heard: Array) -> Indices:
    """Return a code from 0 for each row's pair of chances, and −1 for a refusal."""
    pairs = np.broadcast_to(np.round(flips.false_yes + 1j * flips.false_no, 9), len(heard))
    codes = np.full(len(heard), -1)
    own = pairs[heard > 0]
    codes[heard > 0] = 0 if np.all(own == own[0]) else pd.factorize(own)[0]
    return codes


def arms_check(
    flips: Flips, residuals: Array, tangents: Array, heard: Array, design: SurveyDesign
) -> float | None:
    """Return the p-value of "the arms have one prevalence, given the features", by a score test.

    `tangents` has a column for each way in which the fit could move the reports' means. What they
    leave of the arms is unmoved by the fit's own error.
    """
    arms, weights = arms_of(flips, heard), design.weighted(heard)
    columns = np.column_stack([flips.false_yes, flips.false_no])
    if arms.max() < _MOST_ARMS:
        columns = 1.0 * (arms[:, None] == np.arange(1, arms.max() + 1))
    left = _unexplained(columns, tangents, weights)
    sizes, directions = np.linalg.eigh(gram(left, weights))
    left = left @ directions[:, sizes > _ROUNDING * weights.sum()]
    influences = left.T * (weights * residuals)
    rank, freedom = len(influences), design.degrees_of_freedom_among(heard > 0)
    if not 0 < rank <= freedom:
        return None
    totals = influences.sum(axis=1)
    wald = totals @ np.linalg.pinv(design.taylor(influences), hermitian=True) @ totals
    return joint_p_value(wald, rank, freedom)


def least_error_of_share(flips: Flips, kind: Disobedience, rows: Array, heard: Array) -> float:
    """Return the share's standard error from the arms alone, at the prevalence that suits it best.

    Everyone is given one prevalence, so that the curve of a feature lends nothing.
    """
    most = 0.0
    for prevalence in (0.1, 0.4, 0.9):
        chance = flips.chance_of_one(prevalence)
        # The change of prevalence that would pass for everyone's disobedience.
        mimic = (kind.flips(flips, 1).chance_of_one(prevalence) - chance) / flips.slope
        weights = heard * flips.slope**2 / (chance * (1 - chance))
        column = np.broadcast_to(mimic, len(heard))[:, None]
        most = max(most, float(weights @ _unexplained(column, rows, weights)[:, 0] ** 2))
    return most**-0.5 if most else np.inf


def _unexplained(columns: Array, by: Array, weights: Array) -> Array:
    """Return the residuals of weighted least squares on a constant and some columns."""
    by = np.column_stack([np.full(len(by), len(by) ** -0.5), by])
    inverse = np.linalg.pinv(gram(by, weights), _ROUNDING, hermitian=True)
    return columns - by @ (inverse @ (by.T @ (weights[:, None] * columns)))
