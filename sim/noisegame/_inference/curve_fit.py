"""A curved link's fit to yes/no reports, and the errors of any smooth function of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from noisegame._common import Array, Flags
from noisegame._game import DesignMatrix, gram, reciprocal
from noisegame._inference.few_clusters import Correction, few_cluster_correction
from noisegame._inference.likelihood import Derivatives, Evaluation, Objective, maximise
from noisegame._inference.linear_fit import Fit, FitVariance
from noisegame._inference.links import Link
from noisegame._inference.real_reports import require_enough
from noisegame._inference.survey_design import SurveyDesign
from noisegame._privacy import Disobedience, Flips

_INVOLVED = 1e-6  # a function with less of such a direction has it by rounding alone
_AT_ONCE = 2**22  # numbers in the weights of the functions that are corrected together


def fit_curve(
    features: DesignMatrix,
    values: Array,
    link: Link,
    flips: Flips | None,
    *,
    added_variances: Array | float = 0.0,
    disobedience: Disobedience | None = None,
    design: SurveyDesign | None = None,
    counts: Array | float = 1.0,
) -> CurveFit:
    """Fit unbiased reports, of which NaN is a refusal.

    Give `flips` only if they cannot depend on the answer, and otherwise `added_variances`. With
    `disobedience`, its share is estimated too.
    """
    heard = ~np.isnan(values) * np.float64(counts)
    require_enough(features, heard)
    own_counts = np.asarray(counts) if np.ndim(counts) else None
    design = design or SurveyDesign(len(values), counts=own_counts)
    values, weights = np.nan_to_num(values), design.weighted(heard)
    objective = Objective(features.rows, weights, link, values, heard.sum(), flips, disobedience)
    return CurveFit(features, design, heard, added_variances, objective, *maximise(objective))


@dataclass(frozen=True, eq=False)
class CurveFit:
    """The parameters are the coefficients and then any estimated share.

    A function of them is given by its gradient, a row each. It has no error, and if it is linear
    no value, where it moves with a direction in which the maximum is at infinity.
    """

    features: DesignMatrix
    design: SurveyDesign
    heard: Array  # how many people in each row reported
    declared_variances: Array | float
    objective: Objective
    point: Evaluation
    settled: bool

    @cached_property
    def parameters(self) -> Array:
        """Where the search ended. Only those that are `determined` mean anything."""
        return self._to_parameters @ self.point.unknowns

    @property
    def share(self) -> float:
        return self.objective.share(self.point.unknowns)

    @property
    def log_likelihood(self) -> float | None:
        return self.point.value if self.objective.flips and self.settled else None

    @cached_property
    def flips(self) -> Flips | None:
        """The chances with which people answered."""
        return self.objective.flips and self.objective.flips_at(self.share)

    @property
    def added_variances(self) -> Array | float:
        return self.flips.variance(self.point.curve.yes) if self.flips else self.declared_variances

    @cached_property
    def inside(self) -> Flags:
        return self.objective.inside(self.point)

    @property
    def at_infinity(self) -> bool:
        return self._directions[1].size > 0

    def determined(self, gradients: Array) -> NDArray[np.bool_]:
        whitened = gradients @ self._to_parameters
        unseen = np.linalg.norm(whitened @ self._directions[1], axis=1)
        return np.asarray(unseen <= _INVOLVED * np.linalg.norm(whitened, axis=1))

    def covariance(self, gradients: Array, variance: FitVariance) -> Array:
        """Return the covariance of some functions: the sandwich of the scores, or the model's."""
        reach = self._reach(gradients)
        return reach @ (self._model_meat if variance == "model" else self._meat) @ reach.T

    def variances(self, gradients: Array, variance: FitVariance) -> Array:
        """Return the diagonal of `covariance`."""
        reach = self._reach(gradients)
        meat = self._model_meat if variance == "model" else self._meat
        return np.einsum("ij,ij->i", reach @ meat, reach).clip(0)

    def variance_of_mean(self, gradient: Array, values: Array) -> float:
        """Return that of the rows' weighted mean value, which varies with who is sampled too."""
        weights = self.objective.weights
        own = weights * (values - np.average(values, weights=weights)) / weights.sum()
        influence = own + self._scores(self._reach(gradient[None])[0])
        return float(self.design.taylor([influence])[0, 0])

    def own_shares(self, gradients: Array) -> Array:
        """Return how much of each function's variance is the answers' own, and not the noise's."""
        own = self.point.curve.yes * self.point.curve.no
        rows, reach, squared = self._standardised, self._reach(gradients), self._squared
        ratio = own / (own + self.added_variances)
        part, whole = (squared * ratio, squared) if self.flips else (squared, squared / ratio)
        part, whole = (np.sum(reach @ gram(rows, each) * reach, axis=1) for each in (part, whole))
        return part / whole

    def correction(self, gradients: Array, variance: FitVariance) -> Correction:
        """Return μ and ν: with a design, those of the fit's last step, which is least squares."""
        ones = np.ones(len(gradients))
        if variance == "model":
            return Correction(ones, ones * np.inf)
        if self.design.is_plain or not self._directions[0].size:
            return Correction(ones, ones * (self.heard.sum() - len(self.parameters)))
        fit, seen = self._linearised, self._directions[0]
        contrasts = gradients @ self._to_parameters @ seen
        parts = np.array_split(contrasts, 1 + len(contrasts) * len(self.heard) // _AT_ONCE)
        each = [few_cluster_correction(fit, part @ fit.weights) for part in parts if len(part)]
        found, freedom = np.hstack(each)
        # A function that nothing moves is known exactly.
        fixed = ~contrasts.any(axis=1)
        found[fixed], freedom[fixed] = 1, np.inf
        return Correction(found, freedom)

    def tangents(self) -> tuple[Array, Array]:
        """Return the unbiased reports' residuals, and a column for each way to move their means."""
        objective, curve = self.objective, self.point.curve
        residuals, columns = objective.reports - curve.yes, objective.rows * curve.slope[:, None]
        if self.flips is None or objective.disobedience is None:
            return residuals, columns
        residuals = self.flips.unbiased(objective.sent) - curve.yes
        return residuals, np.column_stack([columns, self._for_each_share / self.flips.slope])

    @cached_property
    def _to_parameters(self) -> Array:
        own = self.features.to_coefficients
        return block_diag(own, self.objective.share_unit) if self.objective.disobedience else own

    @cached_property
    def _for_each_share(self) -> Array:
        """How the chance of a report of 1 moves with the share, on the unknowns' scale."""
        objective, yes = self.objective, self.point.curve.yes
        none, everyone = (objective.flips_at(share).chance_of_one(yes) for share in (0, 1))
        return np.asarray(everyone - none) * objective.share_unit

    @cached_property
    def _directions(self) -> tuple[Array, Array]:
        """Bases of the unknowns that the reports fix, and of those that they do not."""
        size, objective = len(self.point.unknowns), self.objective
        unseen = objective.unseen(self.point)
        # Equations with no solution fix nothing.
        if not self.settled or (unseen.size and objective.flips is None):
            return np.empty((size, 0)), np.eye(size)
        if objective.disobedience:  # nobody can be seen to deny what nobody has
            unmoved = np.abs(self._for_each_share).max() / objective.share_unit < 1e-5
            unseen = np.pad(unseen, [(0, 1), (0, 0)])
            unseen = np.column_stack([unseen, np.eye(size)[-1]]) if unmoved else unseen
        return np.linalg.qr(unseen, "complete")[0][:, unseen.shape[1] :], unseen

    @cached_property
    def _derivatives(self) -> Derivatives:
        return self.objective.derivatives(self.point)

    @property
    def _share_at_bound(self) -> bool:
        return self.objective.disobedience is not None and min(self.share, 1 - self.share) < 1e-12

    def _information(self, weights: Array) -> Array:
        """The observed one, or where the slope is not 0 at the maximum, the expected one."""
        if self._share_at_bound or (self.objective.disobedience and self.at_infinity):
            return gram(self._standardised, weights)
        return self.objective.information(self._derivatives, weights)

    @cached_property
    def _bread(self) -> Array:
        seen = self._directions[0]
        values, vectors = np.linalg.eigh(seen.T @ self._information(self.objective.weights) @ seen)
        if values.size and values[0] <= 1e-13 * values[-1]:
            return np.full((len(seen), len(seen)), np.nan)
        return seen @ (vectors / values) @ vectors.T @ seen.T

    def _reach(self, gradients: Array) -> Array:
        reach = gradients @ self._to_parameters @ self._bread
        return np.where(self.determined(gradients)[:, None], reach, np.nan)

    def _scores(self, direction: Array) -> Array:
        """Return each row's weighted score along a direction of the unknowns."""
        found, rows = self._derivatives, self.objective.rows
        scores = found.score * (rows @ direction[: rows.shape[1]])
        if found.of_share:
            scores += found.of_share[0] * direction[-1]
        return self.objective.weights * scores

    @cached_property
    def _meat(self) -> Array:
        objective, (score, _, of_share) = self.objective, self._derivatives
        if not self.design.is_plain:
            return self.design.taylor(map(self._scores, np.eye(len(self.parameters))))
        # Taylor's formula for a simple sample, in one pass.
        own = of_share and (of_share[0], score * of_share[0], of_share[0] ** 2)
        products = objective.information(Derivatives(score, score**2, own), self.heard)
        totals, people = objective.gradient(self._derivatives), self.design.people
        return (products - np.outer(totals, totals) / people) * people / (people - 1)

    @cached_property
    def _squared(self) -> Array:
        """The sum of the squared weights of each row's people."""
        return self.objective.weights**2 * reciprocal(self.heard)

    @cached_property
    def _model_meat(self) -> Array:
        if self.flips:
            return self._information(self._squared)
        own = self.point.curve.yes * self.point.curve.no
        return gram(self._standardised, self._squared * (1 + self.declared_variances / own))

    @cached_property
    def _standardised(self) -> Array:
        """How each report's mean moves with the unknowns, in its own standard deviations."""
        (yes, no, slope, _), flips = self.point.curve, self.flips or Flips(0.0, 0.0)
        a, b = flips.false_yes, flips.false_no
        spread = np.sqrt(((1 - b) * yes + a * no) * (b * yes + (1 - a) * no)).clip(1e-75)
        rows = self.objective.rows * (np.abs(flips.slope) * slope / spread)[:, None]
        if self.objective.disobedience is None:
            return rows
        return np.column_stack([rows, np.copysign(1, flips.slope) * self._for_each_share / spread])

    @cached_property
    def _linearised(self) -> Fit:
        rows, weights = self._standardised @ self._directions[0], self.objective.weights
        solved = np.linalg.pinv(gram(rows, weights), hermitian=True) @ rows.T * weights
        return Fit(rows, solved, np.sign(self.heard), self.design, self.heard)
