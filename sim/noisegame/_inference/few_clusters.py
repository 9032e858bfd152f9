"""How far a robust variance falls short when few clusters, or few people, inform an estimate.

The correction is that of Bell and McCaffrey (2002) and Young (2016). docs/fitting.md has the
formulas, whose letters are used here.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import stdtr, stdtrit

from noisegame._common import Array, Flags
from noisegame._game import gram, squared_norms, symmetric_root
from noisegame._inference.linear_fit import Factors, Fit

_CORRELATION = 0.2  # within clusters; intervals then cover for true ones from 0 to 0.5
_MANY_ROWS, _SLIGHT = 20_000, 2e-3  # with a mean leverage below it, μ is right to about 1e-4
LEAST_FOUND = 0.25  # below it, an estimate rests on one cluster
_LEAST_COVERAGE = 0.94  # of HC3's usual 95% interval, which otherwise is corrected
_MANY_PEOPLE = 200  # with more who inform an estimate, that interval covers


class Correction(NamedTuple):
    """For each estimate, whose interval is ± t(freedom)·se/√found."""

    found: Array  # μ: the share of the true variance that Taylor's finds on average
    freedom: Array  # ν


def few_cluster_correction(fit: Fit, estimates: Array | None = None) -> Correction:
    """Return μ and ν for each of a fit's estimates, or for those with these rows of weights.

    They do not depend on the reports.
    """
    design, rho = fit.design, 0.0 if fit.design.clusters is None else _CORRELATION
    # The features are whitened, so that the terms of B do not cancel to rounding error.
    features, scales, own, basis, to_estimates = fit.factors or _factors_of(fit)
    per_person, starts = fit.per_person, np.arange(design.rows + 1)

    def totals(by: Array, rows: Array | None = None) -> Array:
        """Return Σ byᵢ·rowᵢ, or Σ byᵢ, for each cluster or for one person of each row."""
        if design.clusters is None:
            return by * per_person if rows is None else (by * per_person)[:, None] * rows
        if rows is None:
            return np.bincount(design.clusters, by).astype(float, copy=False)
        return csc_array((by, design.clusters, starts)) @ rows

    def moments_of(z: Array | float, zz: Array, s: Array, k: Array) -> tuple[float, float, float]:
        """Take the totals of an estimate's weights z, of z², of z·features and of z·scales·own."""
        t = k @ ((rho - 1) * basis)  # this becomes SH/2 − K
        t += s @ (h / 2)
        if rho:
            t -= rho * np.reshape(z, (-1, 1)) * own_totals
        return design.taylor_moments((1 - rho) * zz + rho * z**2, s, t)

    scale_totals = totals(scales * np.ones(len(own)), own) if rho else 0 * basis
    own_totals = scale_totals @ basis
    h, moments = rho * own_totals.T @ own_totals, []
    if rho and to_estimates is not None and estimates is None and scale_totals.size <= len(own):
        # With large clusters, two matrices for each serve all estimates, in a single pass.
        first, second = design.cluster_products(own, np.asarray(scales), scales**2 * per_person)
        h += (1 - rho) * basis.T @ second.sum(axis=0) @ basis
        combinations = to_estimates @ basis.T
        first, second = (np.tensordot(combinations, each, (1, 2)) for each in (first, second))
        for b, s, k in zip(combinations, first, second, strict=True):
            moments.append(moments_of(scale_totals @ b, k @ b, s, k))
        return _correction(moments)
    h += (1 - rho) * gram(own, scales**2 * per_person, basis)
    if many := not rho and design.rows > _MANY_ROWS:
        pulls = 2 * fit.leverages - squared_norms(features, symmetric_root(h).T)
        sizes = abs(pulls)
    for z in fit.weights if estimates is None else estimates:
        each = z * per_person
        parts = z * each
        if many and parts @ sizes < _SLIGHT * parts.sum():
            # The terms of second order in the leverages, which cost n·d² each, are negligible.
            variance, mean, square = design.diagonal_moments(each * each)
            kept = 1 - parts @ pulls / variance
            moments.append((variance, mean * kept, square * kept**2))
        else:
            z_totals = totals(z) if rho else 0.0
            moments.append(
                moments_of(z_totals, totals(parts), totals(z, features), totals(each * scales, own))
            )
    return _correction(moments)


def _correction(moments: list[tuple[float, float, float]]) -> Correction:
    variances, means, squares = np.transpose(moments)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Correction(means / variances, means**2 / squares)


def few_people_correction(fit: Fit) -> Correction:
    """Return μ and ν for HC3 (Hansen 2025), or 1 and the usual freedom where those do as well."""
    counts = np.full(len(fit.features), fit.counts, float)
    per_person, own = fit.per_person, fit.weights[: fit.features.shape[1]]
    room, usual = fit.room[0], fit.freedom("hc3")
    found, freedom = np.ones(len(fit.weights)), np.full(len(fit.weights), float(usual))
    inflated = per_person**2 * fit.declared_variances / room
    for place, z in enumerate(fit.weights if fit.prior is None else ()):
        parts = z * z * inflated  # each person's expected part of HC3's variance
        mean, square = counts @ parts, counts * parts @ parts
        if not 0 < mean**2 < _MANY_PEOPLE * square:
            continue
        # Residuals go together by the hat matrix, which matters among those with the largest parts.
        rows = np.argsort(parts)[-_MANY_PEOPLE:]
        pulls = (parts / room * per_person)[rows, None] * (own[:, rows].T @ fit.features[rows].T)
        square += counts[rows] @ (pulls * pulls.T) @ counts[rows]
        square -= counts[rows] @ pulls.diagonal() ** 2
        correction = mean / fit.declared_errors[place] ** 2, mean**2 / square
        if falls_short(*correction, usual):
            found[place], freedom[place] = correction
    return Correction(found, freedom)


def falls_short(found: Array | float, freedom: Array | float, usual_freedom: float) -> Flags:
    """Say whether an estimate with this μ and ν needs more than HC3's usual interval."""
    reach = stdtrit(usual_freedom, 0.975) * np.sqrt(found)
    return 1 - 2 * stdtr(freedom, -reach) < _LEAST_COVERAGE


def _factors_of(fit: Fit) -> Factors:
    products = fit.features.T @ fit.features
    sizes = np.sqrt(products.diagonal())
    values, vectors = np.linalg.eigh(products / np.outer(sizes, sizes))
    whiten = vectors / np.sqrt(values.clip(np.finfo(float).eps)) / sizes[:, None]
    own = np.ascontiguousarray(fit.weights[: len(whiten)].T)
    return Factors(fit.features @ whiten, 1.0, own, np.linalg.inv(whiten).T)
