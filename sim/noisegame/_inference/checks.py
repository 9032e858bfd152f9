"""Two tests of what GLS assumes about real reports. Each gives None where it does not exist."""

from typing import NamedTuple

import numpy as np

from noisegame._inference.intervals import joint_p_value, p_value
from noisegame._inference.real_reports import FittedReports, weighted_residuals

_ROUNDING = 1e-14  # a sum of squares this small beside its source's is zero
_LEVEL = 0.05


def fires(p: float | None) -> bool:
    """Say whether a check's p-value speaks against what it tests."""
    return p is not None and p < _LEVEL


class Slope(NamedTuple):
    """The variance that reports really gain, for each unit that is declared."""

    value: float
    p_value: float


def selection_check(fitted: FittedReports) -> float | None:
    """Return the p-value of "the noise does not depend on the answer", by Hausman's test.

    If it does, GLS is biased and OLS is not, so the two differ by more than their Taylor variance.
    """
    if fitted.same_noise:
        return None
    gls, ols, whiten = fitted.gls, fitted.ols, fitted.features.from_coefficients
    gls_residuals, ols_residuals = fitted.residuals(gls), fitted.residuals(ols)
    pairs = zip(gls.weights, ols.weights, strict=True)
    influences = (mine * gls_residuals - theirs * ols_residuals for mine, theirs in pairs)
    covariance = fitted.design.taylor(influences, whiten.T)
    variances, directions = np.linalg.eigh(covariance)
    # The fits cannot differ in a direction in which everyone has the same noise.
    free = variances > _ROUNDING * np.mean(ols_residuals**2 + fitted.added_variances)
    rank, freedom = int(free.sum()), _freedom(fitted)
    if not rank or freedom < len(whiten):
        return None
    difference = (
        whiten @ (gls.estimates(fitted.values) - ols.estimates(fitted.values)) @ directions[:, free]
    )
    return joint_p_value(np.sum(difference**2 / variances[free]), rank, freedom)


def declared_noise_check(fitted: FittedReports) -> Slope | None:
    """Test that squared residuals rise one for one with the declared variance, given the features.

    By Frisch and Waugh, the slope is that of what the features and a constant leave of the two.
    """
    weights, squares = fitted.heard * fitted.precisions**2, fitted.residuals(fitted.gls) ** 2
    columns = np.array([np.ones(len(weights)), fitted.added_variances, squares])
    ones, declared, squares = weighted_residuals(fitted.features, columns, weights)
    if (size := weights @ ones**2) > _ROUNDING * weights.sum():  # the features hold no constant
        declared, squares = (x - ones * (weights * ones @ x) / size for x in (declared, squares))
    spread, freedom = weights @ declared**2, _freedom(fitted)
    if spread <= _ROUNDING * (weights @ fitted.added_variances**2) or freedom < 1:
        return None
    slope = weights * declared @ squares / spread
    influence = weights * declared * (squares - slope * declared) / spread
    if not (error := np.linalg.norm(fitted.design.deviations(influence))):
        return None
    return Slope(float(slope), float(p_value((slope - 1) / error, freedom)))


def _freedom(fitted: FittedReports) -> int:
    return fitted.design.degrees_of_freedom_among(fitted.precisions > 0)
