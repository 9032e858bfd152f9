"""A linear estimator's fit to reports, and its model-based, robust and design-based errors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, InputError
from noisegame._game import (
    Estimator,
    Game,
    Problem,
    check_gls,
    gram,
    people_of,
    problem_of,
    reciprocal,
)
from noisegame._inference.survey_design import SurveyDesign

_PIVOTAL = 1e-7  # A leverage this near to 1 leaves no residual to learn a variance from.
_NO_INFLUENCE = 1e-12  # The share of a coefficient's variance that is only rounding.

FitVariance = Literal["hc3", "design", "model"]


class PriorShare(NamedTuple):
    """What a prior adds to the estimates: its rows A answer Am, each with the variance 1."""

    rows: Array
    weights: Array  # (estimates, rows)


class Factors(NamedTuple):
    """Whitened features, and the weights of their coefficients, as diag(scales)·rows·basis."""

    features: Array
    scales: Array | float
    rows: Array  # (people, coefficients), in C order
    basis: Array
    to_estimates: Array | None = None  # from those coefficients, if `rows` are the `features`


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimator's weights L, given what people declared. Reports come a row per replicate.

    A row that stands for several people has their total weight, and one person's variance.
    """

    features: Array  # (people, coefficients)
    weights: Array  # (coefficients, people), zero for those who opt out
    declared_variances: Array  # (people,), zero for those who opt out
    design: SurveyDesign
    counts: Array | float = 1.0
    prior: PriorShare | None = None
    factors: Factors | None = None  # those of least squares, which save a copy of the weights

    @classmethod
    def announced(
        cls,
        game: Game,
        declared: Array,
        design: SurveyDesign | None = None,
        root: Array | None = None,
    ) -> Fit | None:
        """Return the fit that the analyst committed to, or None if it gives no estimate.

        The `root` of the game's profile at these precisions, if known, saves a factorisation.
        """
        if design is None or design.weights is None:
            return cls._with(game, problem_of(game), declared, declared, design, root)
        if game.estimator == "ols" and not declared.all():
            return None
        return cls.of(game, game.estimator, declared, design)

    @classmethod
    def of(
        cls,
        game: Game,
        estimator: str | Estimator,
        declared: Array,
        design: SurveyDesign | None = None,
    ) -> Fit | None:
        """Return any fit to the reports that came, or None if none exists."""
        trusted, people = declared, people_of(game)
        check_gls(people.prior, estimator)
        if estimator == "ols":  # equal weights for those who report
            estimator, trusted = "gls", (declared > 0).astype(float)
        if design is not None and design.weights is not None:
            if estimator != "gls":
                raise InputError(
                    'Sampling weights work with the estimators "gls" and "ols" only. Choose one '
                    "of those, or remove design.weights."
                )
            trusted = design.weighted(trusted)
            if people.prior:  # beside it, weighted people count as their effective number (Kish)
                trusted = trusted * people.total(design.weights) / people.total(design.weights**2)
        return cls._with(
            game, problem_of(game).with_estimator(estimator), trusted, declared, design
        )

    @classmethod
    def _with(
        cls,
        game: Game,
        problem: Problem,
        trusted: Array,
        declared: Array,
        design: SurveyDesign | None,
        root: Array | None = None,
    ) -> Fit | None:
        if (weights := problem.weights(trusted, root)) is None:
            return None
        prior = people_of(game).prior
        design = design or SurveyDesign(len(declared))
        return cls(
            game.features,
            weights,
            reciprocal(declared),
            design,
            people_of(game).counts,
            PriorShare(prior.rows, problem.prior_weights(trusted)) if prior else None,
        )

    def with_contrasts(self, contrasts: Array) -> Fit:
        """Return the fit with these combinations of the coefficients as further estimates."""
        return self._reweighted(lambda weights: np.vstack([weights, contrasts @ weights]))

    def of_contrasts(self, contrasts: Array | None) -> Fit:
        """Return the fit of these combinations alone, which has covariances but no residuals."""
        return self if contrasts is None else self._reweighted(lambda weights: contrasts @ weights)

    def _reweighted(self, change: Callable[[Array], Array]) -> Fit:
        prior = self.prior and self.prior._replace(weights=change(self.prior.weights))
        if (factors := self.factors) and factors.to_estimates is not None:
            factors = factors._replace(to_estimates=change(factors.to_estimates))
        return replace(self, weights=change(self.weights), prior=prior, factors=factors)

    def estimates(self, reports: Array, prior_means: Array | None = None) -> Array:
        """Return V(Pm + X'Λỹ), or without the prior's means m, only the reports' part of it."""
        own = reports @ self.weights.T
        if self.prior is None or prior_means is None:
            return own
        return own + prior_means @ self.prior.rows.T @ self.prior.weights.T

    @property
    def prior_covariance(self) -> Array:
        """What the prior's own error adds to `covariance`, which is of the reports alone."""
        weights = self.prior.weights if self.prior else self.weights[:, :0]
        return weights @ weights.T

    @property
    def declared_covariance(self) -> Array:
        """The covariance of the estimates, as the analyst takes it to be."""
        return self.covariance(self.declared_variances) + self.prior_covariance

    def residuals(self, reports: Array, estimates: Array) -> Array:
        return reports - estimates[..., : self.features.shape[1]] @ self.features.T

    def covariance(self, variances: Array | float) -> Array:
        """Return L·diag(variances)·L', the covariance when reports have these variances."""
        return gram(self.weights.T, variances * self.per_person)

    def covariance_at(self, precisions: Array) -> Array:
        """Return the covariance when these are people's true precisions."""
        return self.covariance(reciprocal(precisions)) + self.prior_covariance

    def expected_squared_error(
        self, answers: Array, truth: Array, added: Array, prior_mean: Array | None = None
    ) -> float:
        """Return |Ly − β|² + Σ|lᵢ|²sᵢ²: the answers are fixed, and only the noise is drawn."""
        bias = self.estimates(answers, prior_mean) - truth
        return float(bias @ bias + self._variances(np.where(added < np.inf, added, 0)).sum())

    @cached_property
    def declared_errors(self) -> Array:
        """Declared variances are known, so no residual variance rescales these."""
        return np.sqrt(self._variances(self.declared_variances) + self.prior_covariance.diagonal())

    @cached_property
    def degrees_of_freedom(self) -> int:
        """Those of the t distribution that goes with `robust_errors`."""
        if self.design.is_plain:
            return self._residual_freedom
        return self.design.degrees_of_freedom_among(self.declared_variances > 0)

    @cached_property
    def effective_rows(self) -> float:
        """(Σwλ)²/Σ(wλ)², how many rows carry the fit. Robust errors fail when few do."""
        trusted = self.design.weighted(reciprocal(self.declared_variances))
        return float(np.sum(trusted * self.counts) ** 2 / np.sum(trusted**2 * self.counts))

    def errors(self, variance: FitVariance, reports: Array, estimates: Array) -> Array:
        """Return the standard errors that the analyst gives."""
        if variance == "model":
            return self.declared_errors
        own = (self.hc3_errors if variance == "hc3" else self.robust_errors)(reports, estimates)
        return np.sqrt(own**2 + self.prior_covariance.diagonal()) if self.prior else own

    def stated_covariance(self, variance: FitVariance, reports: Array) -> Array:
        """Return the matrix behind `errors`, for one replicate and no prior."""
        if variance == "model":
            return self.declared_covariance
        residuals = self.residuals(reports, self.estimates(reports))
        if variance == "hc3" or self.design.is_plain:
            return self.covariance((residuals / self.room[0]) ** 2)
        return self.design.taylor(row * residuals for row in self.weights)

    def freedom(self, variance: FitVariance) -> float:
        """Return the degrees of freedom that go with `errors`: infinite for known variances."""
        if variance == "model":
            return np.inf
        return self._residual_freedom if variance == "hc3" else self.degrees_of_freedom

    def robust_errors(self, reports: Array, estimates: Array) -> Array:
        """Return the design's Taylor errors, or with a plain design those of HC3."""
        if self.design.is_plain:
            return self.hc3_errors(reports, estimates)
        residuals = self.residuals(reports, estimates)
        each = (self.design.deviations((row * residuals).T) for row in self.weights)
        return np.transpose([np.linalg.norm(deviations, axis=0) for deviations in each])

    def hc3_errors(self, reports: Array, estimates: Array) -> Array:
        """Return √Σ (lᵢeᵢ/(1 − hᵢ))², or NaN for a coefficient that rests on a pivotal person."""
        room, undefined = self.room
        variances = self._variances((self.residuals(reports, estimates) / room) ** 2)
        return np.where(undefined, np.nan, np.sqrt(variances))

    def _variances(self, variances: Array) -> Array:
        """Return the diagonal of `covariance`, for each replicate's variances."""
        variances = variances * self.per_person
        if variances.ndim == 1:  # without a copy of the weights
            return np.einsum("ji,ji,i->j", self.weights, self.weights, variances)
        return variances @ self._squared_weights.T

    @cached_property
    def _residual_freedom(self) -> int:
        heard, size = np.sum((self.declared_variances > 0) * self.counts), self.features.shape[1]
        if self.prior is None:
            return round(heard) - size
        # The prior takes its part of the leverages, which add up to the number of coefficients.
        return max(round(heard - size + np.sum(self.prior.weights[:size].T * self.prior.rows)), 1)

    @cached_property
    def _squared_weights(self) -> Array:
        return self.weights**2

    @cached_property
    def per_person(self) -> Array:
        """One person's share of each row."""
        return reciprocal(np.full(len(self.features), self.counts))

    @property
    def leverages(self) -> Array:
        """That of one person in each row."""
        own = self.weights[: self.features.shape[1]]
        return np.einsum("ij,ji->i", self.features, own) * self.per_person

    @cached_property
    def room(self) -> tuple[Array, NDArray[np.bool_]]:
        """1 − each person's leverage, and the estimates that rest on someone who has none."""
        room = 1 - self.leverages
        pivotal = np.abs(room) < _PIVOTAL
        from_pivotal = self._variances(self.declared_variances * pivotal)
        undefined = from_pivotal > _NO_INFLUENCE * self.declared_errors**2
        return np.where(pivotal, np.inf, room), undefined
