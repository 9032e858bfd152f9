"""The fit to reports that people really blurred, when the inherent variance is unknown."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from noisegame._common import Array, InputError, counted
from noisegame._game import DesignMatrix, inverse_root, reciprocal
from noisegame._inference.linear_fit import Factors, Fit
from noisegame._inference.survey_design import SurveyDesign

_TOLERANCE = 1e-7  # of the last change in σ², whose square is the error that is left
_MOST_REFITS, _STEPS = 100, 3
# If σ² is estimated at 0, an honest report's variance is taken as this share of the average one.
_LEAST_VARIANCE = 1e-10
_SAME = 1e-8  # of the largest weight, within which two fits are one


@dataclass(frozen=True, eq=False)
class FittedReports:
    """Unbiased reports, with GLS and OLS fitted to them. Arrays hold 0 for those who refused."""

    features: DesignMatrix
    design: SurveyDesign
    values: Array
    added_variances: Array
    inherent_variance: float
    precisions: Array  # 1/(σ² + s²)
    counts: Array | float = 1.0  # how many people sent each row's report
    estimator: Literal["ols", "gls"] = "ols"  # the headline's

    @cached_property
    def gls(self) -> Fit:
        if self.same_noise:
            return self.ols
        return self._fit(self.precisions / self.precisions.max())

    @cached_property
    def ols(self) -> Fit:
        return self._fit(np.sign(self.precisions))

    @property
    def headline(self) -> Fit:
        return self.gls if self.estimator == "gls" else self.ols

    @cached_property
    def beta(self) -> Array:
        """The headline's estimate."""
        return self.headline.estimates(self.values)

    @cached_property
    def heard(self) -> Array:
        """How many people in each row reported."""
        return np.sign(self.precisions) * self.counts

    @cached_property
    def same_noise(self) -> bool:
        return not np.ptp(self.precisions[self.heard > 0])

    @cached_property
    def same_fits(self) -> bool:
        """Whether the noise leaves the weights as they are, as when each group has one level."""
        return self.same_noise or all(
            np.abs(mine - theirs).max() <= _SAME * np.abs(mine).max()
            for mine, theirs in zip(self.ols.weights, self.gls.weights, strict=True)
        )

    def effective_people(self, estimator: str) -> float:
        """Return how many honest answers would estimate a mean as well as the reports do."""
        heard, added, variance = self.heard, self.added_variances, self.inherent_variance
        if estimator == "gls" or not added.any():
            return float(heard @ np.where(added == 0, 1.0, variance * self.precisions))
        return float(heard.sum() * variance / (variance + np.average(added, weights=heard)))

    def residuals(self, fit: Fit) -> Array:
        return fit.residuals(self.values, fit.estimates(self.values)) * (self.precisions > 0)

    def _fit(self, trusted: Array) -> Fit:
        trusted = self.design.weighted(trusted * self.counts)
        root = _root(self.features, trusted)
        features = self.features.features
        rows, back = self.features.rows, self.features.to_coefficients
        weights = back @ root @ root.T @ rows.T
        weights *= trusted
        factors = Factors(rows, trusted, rows, root @ root.T, back)
        return Fit(features, weights, self._variances, self.design, self.counts, factors=factors)

    @cached_property
    def _variances(self) -> Array:
        return reciprocal(self.precisions)


def fit_reports(
    features: DesignMatrix,
    values: Array,
    added_variances: Array,
    design: SurveyDesign | None = None,
    counts: Array | float = 1.0,
    estimator: Literal["ols", "gls"] = "ols",
) -> FittedReports:
    """Fit unbiased reports, of which NaN is a refusal, given the variance that each one added."""
    heard = ~np.isnan(values)
    require_enough(features, heard * np.float64(counts))
    values, added = np.where(heard, values, 0), np.where(heard, added_variances, 0)
    variance, precisions = _paule_mandel(features, values, added, heard * np.float64(counts))
    design = design or SurveyDesign(
        len(values), counts=np.asarray(counts) if np.ndim(counts) else None
    )
    return FittedReports(features, design, values, added, variance, precisions, counts, estimator)


def require_enough(features: DesignMatrix, heard: Array) -> None:
    """Refuse reports, so many in each row, that cannot fix the coefficients and their errors."""
    if (count := round(heard.sum())) <= (coefficients := features.rows.shape[1]):
        raise InputError(
            f"Only {counted(count, 'person', 'people')} reported, which is too few to estimate "
            f"{counted(coefficients, 'coefficient')} and their errors. Use fewer features, or "
            "check that the answer's column is the right one."
        )
    if not heard.all():
        _root(features, np.sign(heard))


def weighted_residuals(features: DesignMatrix, values: Array, weights: Array) -> Array:
    """Return the residuals of weighted least squares, with 0 where the weight is 0.

    `values` has one for each person, or a row of them for each of several regressions.
    """
    root, rows = _root(features, weights), features.rows
    return (values - (weights * values) @ rows @ root @ root.T @ rows.T) * (weights > 0)


def _paule_mandel(
    features: DesignMatrix, values: Array, added: Array, heard: Array
) -> tuple[float, Array]:
    """Return the σ² ≥ 0 at which Q = Σeᵢ²/(σ² + sᵢ²) is n − d, and the precisions there.

    1/Q is concave and nearly linear in σ², so Newton's method on it takes a few steps. The
    residuals minimise Q, so holding them for several steps changes it only to second order.
    """
    target = heard.sum() - features.rows.shape[1]
    squares = weighted_residuals(features, values, heard) ** 2
    whole, noise = squares @ heard / target, np.average(added, weights=heard)
    variance, least = max(whole - noise, 0.0), _LEAST_VARIANCE * (whole + noise) or 1.0
    for refits in range(_MOST_REFITS):
        before = variance
        for _ in range(_STEPS):
            precisions = 1 / np.maximum(variance + added, least)
            terms = heard * squares * precisions
            total, slope = terms.sum(), terms @ precisions
            variance = max(variance + (total / target - 1) * total / slope, 0) if total else 0
        if refits and abs(variance - before) <= _TOLERANCE * before + least:
            break
        precisions = heard / np.maximum(variance + added, least)
        squares = weighted_residuals(features, values, precisions) ** 2
    variance = float(variance) if variance > 2 * least else 0.0
    return variance, np.sign(heard) / np.maximum(variance + added, least)


def _root(features: DesignMatrix, weights: Array) -> Array:
    """Return P with PP' = (Q'WQ)⁻¹, refusing weights that leave a coefficient unknown."""
    if weights[0] > 0 and not np.ptp(weights):
        return np.linalg.inv(np.linalg.cholesky(features.information(weights))).T
    if (root := inverse_root(features.rows, weights)) is not None:
        return root
    problem = "The reports that count cannot tell the coefficients apart"
    try:
        DesignMatrix.of(features.features[weights > 0], names=features.names)
    except InputError as error:
        problem = f"{problem}, once refusals are left out. {error}"
        raise InputError(problem) from None
    raise InputError(f"{problem}: a few outweigh the rest. Check the noise and the weights.")
