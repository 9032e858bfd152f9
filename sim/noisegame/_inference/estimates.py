"""Estimates with the errors, intervals and tests that `fit` gives, for any number of replicates."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, stdtrit

from noisegame._common import Array
from noisegame._game import reciprocal
from noisegame._inference.few_clusters import (
    LEAST_FOUND,
    Correction,
    few_cluster_correction,
    few_people_correction,
)
from noisegame._inference.intervals import clopper_pearson, critical_value, p_value
from noisegame._inference.linear_fit import Fit, FitVariance
from noisegame._privacy import Flips

_ROUNDING = 1e-9
_NOBODY = 1e-11  # a share of reports this small is rounding error


class _Group(NamedTuple):
    """People with one pair of flip chances, whose share of yeses is an estimate."""

    false_yes: float
    gain: float  # 1 − a − b
    people: float
    kish_size: float  # (Σw)²/Σw²


@dataclass(frozen=True, eq=False)
class Inference:
    """How a fit's intervals are made. What does not depend on the reports is worked out once."""

    fit: Fit
    variance: FitVariance
    alpha: float = 0.05
    yes_no: bool = False
    flips: Flips | None = None  # each row's chances, or one pair for all, if a yes/no is flipped

    def of(self, reports: Array, prior_means: Array | None = None) -> Estimates:
        """Return the estimates from a row of unbiased reports, or a row for each replicate."""
        values = self.fit.estimates(reports, prior_means)
        errors = self.fit.errors(self.variance, reports, values)
        errors = np.where(self.correction.found >= LEAST_FOUND, errors, np.nan)
        return Estimates(self, values, errors)

    @property
    def by_design(self) -> bool:
        """Whether the errors are Taylor's."""
        return self.variance == "design" and not self.fit.design.is_plain

    @property
    def is_corrected(self) -> bool:
        """Whether the estimates have each their own μ and ν."""
        return self.by_design or bool(np.any(np.delete(self.correction.found, [*self.groups]) != 1))

    @cached_property
    def correction(self) -> Correction:
        found, freedom = own = self._correction_of_reports()
        if self.fit.prior is None:
            return own
        # The prior's part of the variance is known, and only the rest is estimated (Satterthwaite).
        share = 1 - self.fit.prior_covariance.diagonal() / self.fit.declared_errors**2
        heard, whole = share > _ROUNDING, 1 - share * (1 - found)
        with np.errstate(divide="ignore", invalid="ignore"):
            freedom = freedom * (whole / (share * found)) ** 2
        return Correction(np.where(heard, whole, 1.0), np.where(heard, freedom, np.inf))

    def _correction_of_reports(self) -> Correction:
        if self.by_design:
            return few_cluster_correction(self.fit)
        if self.variance != "model":
            return few_people_correction(self.fit)
        ones = np.ones(len(self.fit.weights))
        return Correction(ones, ones * np.inf)

    @cached_property
    def is_share(self) -> NDArray[np.bool_]:
        """Which estimates are prevalences: means of a yes/no over people with the same features."""
        return np.array([self.yes_no and self._is_mean(row) for row in self.fit.weights])

    @cached_property
    def groups(self) -> dict[int, _Group]:
        """The prevalences that have a binomial interval, by their place among the estimates."""
        if self.flips is None:
            return {}
        groups, rows = {}, len(self.fit.features)
        for place in np.flatnonzero(self.is_share):
            weights = self.fit.weights[place]
            inside = _members(weights)
            false_yes, false_no, counts = (
                np.broadcast_to(each, rows)[inside]
                for each in (self.flips.false_yes, self.flips.false_no, self.fit.counts)
            )
            if max(np.ptp(false_yes), np.ptp(false_no)) <= _ROUNDING:
                size = 1 / (weights[inside] ** 2 @ reciprocal(counts))
                gain = 1 - false_yes[0] - false_no[0]
                groups[int(place)] = _Group(false_yes[0], gain, counts.sum(), size)
        return groups

    def _is_mean(self, weights: Array) -> bool:
        if abs(weights.sum() - 1) > _ROUNDING or weights.min() < -_ROUNDING * weights.max():
            return False
        inside = _members(weights)
        return not any(np.ptp(column[inside]) for column in self.fit.features.T)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays end in an axis of estimates. With no standard error, all else is NaN too."""

    inference: Inference
    values: Array
    errors: Array
    inflation: Array | float = 1.0  # a stated design effect, which is already in `errors`

    def inflated(self, factors: Array | float) -> Estimates:
        """Return the estimates with their variances multiplied."""
        errors = self.errors * np.sqrt(factors)
        return replace(self, errors=errors, inflation=self.inflation * factors)

    def interval(self, tail: Array | float | None = None) -> tuple[Array, Array]:
        """Return the ends, each with this tail (by default α/2). A prevalence's are in [0, 1]."""
        is_share, (low, high) = self.inference.is_share, self._ends(tail)
        return np.where(is_share, low.clip(0, 1), low), np.where(is_share, high.clip(0, 1), high)

    @property
    def impossible(self) -> NDArray[np.bool_]:
        """Which are prevalences whose whole interval lay outside [0, 1] before it was cut."""
        low, high = self._ends(None)
        return self.inference.is_share & ((high < -_ROUNDING) | (low > 1 + _ROUNDING))

    def p_values(self, null: Array | float = 0.0) -> Array:
        """Return the two-sided p-values that go with the intervals."""
        nulls = np.broadcast_to(null, self.values.shape[-1])
        with np.errstate(divide="ignore", invalid="ignore"):
            found = p_value((self.values - nulls) / self._scales, self.inference.correction.freedom)
        for place, group in self.inference.groups.items():
            yeses, size = self._binomial(place)
            chance = np.clip(group.false_yes + group.gain * nulls[place], 0, 1)
            at_least = np.where(yeses == 0, 1, betainc(yeses, size - yeses + 1, chance))
            at_most = np.where(yeses == size, 1, betainc(size - yeses, yeses + 1, 1 - chance))
            found[..., place] = np.minimum(2 * np.minimum(at_least, at_most), 1)
        return found

    @property
    def _scales(self) -> Array:
        return self.errors / np.sqrt(self.inference.correction.found.clip(LEAST_FOUND))

    def _ends(self, tail: Array | float | None) -> tuple[Array, Array]:
        inference = self.inference
        tails = np.broadcast_to(
            inference.alpha / 2 if tail is None else tail, self.values.shape[-1]
        )
        reach = self._scales * -stdtrit(inference.correction.freedom, tails)
        low, high = self.values - reach, self.values + reach
        for place, group in inference.groups.items():
            ends = np.array(clopper_pearson(*self._binomial(place), tails[place]))
            low[..., place], high[..., place] = np.sort((ends - group.false_yes) / group.gain, 0)
        return low, high

    def _binomial(self, place: int) -> tuple[Array, Array]:
        """Return the reports of yes and the sample size: with a design, Korn and Graubard's."""
        inference, group = self.inference, self.inference.groups[place]
        share = group.false_yes + group.gain * self.values[..., place]
        unanimous = np.minimum(share, 1 - share) < _NOBODY
        share = np.where(unanimous, share.round(), share)
        variance = (group.gain * self._scales[..., place]) ** 2
        inflation = np.broadcast_to(self.inflation, self.values.shape)[..., place]
        size = np.where(np.isnan(variance), np.nan, group.kish_size / inflation)
        if inference.by_design:
            with np.errstate(divide="ignore", invalid="ignore"):
                size = np.where(unanimous, size, share * (1 - share) / variance)
            tail, freedom = inference.alpha / 2, inference.correction.freedom[place]
            ratio = critical_value(tail, group.people - 1) / critical_value(tail, freedom)
            size = np.minimum(size * ratio**2, group.people)
        return share * size, size


def _members(weights: Array) -> NDArray[np.bool_]:
    return weights > _ROUNDING * weights.max()
