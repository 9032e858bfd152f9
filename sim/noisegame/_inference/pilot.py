"""The error of a survey yet to be fielded, from a pilot's residuals and its design."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game import DesignMatrix, Game, people_of, reciprocal
from noisegame._inference.linear_fit import Fit
from noisegame._inference.real_reports import weighted_residuals
from noisegame._inference.survey_design import SurveyDesign
from noisegame._privacy import added_variance


@dataclass(frozen=True, eq=False)
class Pilot:
    """What a pilot shows of the answers' own variance, unequal and clustered as it may be."""

    features: DesignMatrix
    design: SurveyDesign
    residuals: Array  # of the fit weighted by the sampling weights alone; 0 for a refusal
    noise_variances: Array  # what the pilot's own noise adds to them
    unseen_variances: Array  # σ² for those who refused, and otherwise 0

    @classmethod
    def of(
        cls,
        features: DesignMatrix,
        answers: Array,
        design: SurveyDesign | None,
        inherent_variance: float,
        added_variances: Array | None = None,
    ) -> Pilot:
        """Take honest answers, or unbiased reports with their added variances. NaN is a refusal."""
        design, heard = design or SurveyDesign(len(answers)), ~np.isnan(answers)
        weights = design.weighted(heard * (1.0 if design.counts is None else design.counts))
        residuals = weighted_residuals(features, np.where(heard, answers, 0), weights)
        noise = np.where(heard, 0.0 if added_variances is None else added_variances, 0.0)
        return cls(features, design, residuals, noise, inherent_variance * ~heard)

    def covariance(
        self,
        game: Game,
        precisions: Array,
        rows: Indices | None = None,
        design_effect: float = 1.0,
        declared: Array | None = None,
        contrasts: Array | None = None,
    ) -> Array | None:
        """Return the estimate's covariance in a game of any size, or None if none exists.

        `rows` gives the pilot's row behind each of the game's. A larger game has more clusters,
        not larger ones. Noise is independent between people, so only the answers' part is inflated
        by clustering or by `design_effect`. With `contrasts`, it is that of their rows.
        """
        rows = np.arange(len(precisions)) if rows is None else rows
        counts = np.broadcast_to(people_of(game).counts, len(rows))
        pilot_counts = 1.0 if self.design.counts is None else self.design.counts
        used = np.bincount(rows, minlength=self.design.rows) > 0
        multiple = counts.sum() / np.sum(used * pilot_counts)
        design = self.design.take(rows, counts / multiple)
        fit = Fit.announced(game, precisions if declared is None else declared, design)
        if fit is None:
            return None
        noisy = self.noise_variances.any()  # then clipping the variances takes every coefficient
        fit, residuals = fit if noisy else fit.of_contrasts(contrasts), self.residuals[rows]
        own = design.taylor(row * residuals for row in fit.weights) / multiple
        if design.clusters is not None and len(rows) > used.sum():
            own += _within_rows(fit, rows, counts).covariance(residuals**2)
        if noisy:
            own = self._positive_part(own - fit.covariance(self.noise_variances[rows]))
        if self.unseen_variances.any():
            own += fit.covariance(self.unseen_variances[rows])
        added = np.nan_to_num(added_variance(precisions, game.inherent_variance), posinf=0)
        total = design_effect * own + fit.covariance(added)
        return contrasts @ total @ contrasts.T if noisy and contrasts is not None else total

    def _positive_part(self, covariance: Array) -> Array:
        """Clip negative variances in whitened coordinates, so that units make no difference."""
        whiten, back = self.features.from_coefficients, self.features.to_coefficients
        values, vectors = np.linalg.eigh(whiten @ covariance @ whiten.T)
        return covariance - (back @ vectors * values.clip(max=0)) @ (back @ vectors).T


def _within_rows(fit: Fit, rows: Indices, counts: Array) -> Fit:
    """Return the fit with each person's weight less the mean of those from the same pilot row.

    If copies of a row play differently, as when some are honest, its cluster's total averages
    them. A real person plays in one way only, so their spread is variance that the total lacks.
    """
    totals = np.array([np.bincount(rows, weights) for weights in fit.weights])
    means = totals * reciprocal(np.bincount(rows, counts).astype(float))
    return replace(fit, weights=fit.weights - counts * means[:, rows])
