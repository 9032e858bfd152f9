"""Fit a linear estimator to reports, with the two standard errors that an analyst could quote."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from noisegame._game import Estimator, Game, problem_of, reciprocal

_PIVOTAL = 1e-7  # A leverage this near to 1 leaves no residual to learn a variance from.
_NO_INFLUENCE = 1e-12  # The share of a coefficient's variance that is only rounding.


def normal_quantile(alpha: float) -> float:
    """Return how many standard errors a two-sided interval reaches from its centre."""
    return float(-ndtri(alpha / 2))


@dataclass(frozen=True)
class Fit:
    """An estimator's weights L, given what people declared. Reports come a row per replicate."""

    features: NDArray  # (people, coefficients)
    weights: NDArray  # (coefficients, people), zero for those who opt out
    declared_variances: NDArray  # (people,), zero for those who opt out

    @classmethod
    def announced(cls, game: Game, declared: NDArray) -> Fit | None:
        """Return the fit that the analyst committed to, or None if it gives no estimate."""
        return cls._with(game, problem_of(game).weights(declared), declared)

    @classmethod
    def of(cls, game: Game, estimator: str | Estimator, declared: NDArray) -> Fit | None:
        """Return any fit to the reports that came, or None if none exists."""
        trusted = declared
        if estimator == "ols":  # equal weights for those who report
            estimator, trusted = "gls", (declared > 0).astype(float)
        weights = problem_of(game).with_estimator(estimator).weights(trusted)
        return cls._with(game, weights, declared)

    @classmethod
    def _with(cls, game: Game, weights: NDArray | None, declared: NDArray) -> Fit | None:
        return None if weights is None else cls(game.features, weights, reciprocal(declared))

    def estimates(self, reports: NDArray) -> NDArray:
        return reports @ self.weights.T

    def covariance(self, variances: NDArray) -> NDArray:
        """Return L·diag(variances)·L', the covariance when reports have these variances."""
        return (self.weights * variances) @ self.weights.T

    def covariance_at(self, precisions: NDArray) -> NDArray:
        """Return the covariance when these are people's true precisions."""
        return self.covariance(reciprocal(precisions))

    def expected_squared_error(self, answers: NDArray, truth: NDArray, added: NDArray) -> float:
        """Return |Ly − β|² + Σ|lᵢ|²sᵢ²: the answers are fixed, and only the noise is drawn."""
        bias = self.estimates(answers) - truth
        return float(bias @ bias + self.covariance(np.nan_to_num(added, posinf=0)).trace())

    @cached_property
    def declared_errors(self) -> NDArray:
        """Declared variances are known, so no residual variance rescales these."""
        return np.sqrt(self.weights**2 @ self.declared_variances)

    @cached_property
    def degrees_of_freedom(self) -> int:
        return int(np.count_nonzero(self.declared_variances)) - len(self.weights)

    def hc3_errors(self, reports: NDArray, estimates: NDArray) -> NDArray:
        """Return √Σ (lᵢeᵢ/(1 − hᵢ))², or NaN for a coefficient that rests on a pivotal person."""
        residuals = reports - estimates @ self.features.T
        inflated_weights, undefined = self._hc3_weights
        return np.where(undefined, np.nan, np.sqrt(residuals**2 @ inflated_weights.T))

    @cached_property
    def _hc3_weights(self) -> tuple[NDArray, NDArray]:
        room = 1 - np.einsum("ij,ji->i", self.features, self.weights)  # 1 − leverage
        pivotal = np.abs(room) < _PIVOTAL
        from_pivotal = self.weights[:, pivotal] ** 2 @ self.declared_variances[pivotal]
        undefined = from_pivotal > _NO_INFLUENCE * self.declared_errors**2
        return (self.weights / np.where(pivotal, np.inf, room)) ** 2, undefined
