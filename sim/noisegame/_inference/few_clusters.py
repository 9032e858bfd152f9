"""How far a robust variance falls short when few clusters, or few people, inform an estimate.

The correction is that of Bell and McCaffrey (2002) and Young (2016). docs/fitting.md has the
formulas, whose letters are used here.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import stdtr, stdtrit

from noisegame._common import Array
from noisegame._game import gram, reciprocal
from noisegame._inference.linear_fit import Fit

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
    design, per_person = fit.design, reciprocal(np.broadcast_to(fit.counts, len(fit.features)))
    whiten = _whitening(fit.features)
    features = np.ascontiguousarray(fit.features)
    own = fit.weights[: len(whiten)].T @ np.linalg.inv(whiten).T
    rho = 0.0 if design.clusters is None else _CORRELATION

    def totals(factors: Array, rows: Array) -> Array:
        """Return Σ factorᵢ·rowᵢ for each cluster, or for one person of each row."""
        if design.clusters is None:
            return (factors * per_person)[:, None] * rows
        return csc_array((factors, design.clusters, starts)) @ rows

    starts, ones = np.arange(design.rows + 1), np.ones((design.rows, 1))
    own_totals = totals(ones[:, 0], own) if rho else np.zeros((1, len(whiten)))
    h = (1 - rho) * gram(own, per_person) + rho * own_totals.T @ own_totals
    # SH/2 − K is made of the totals of these rows, which take the place of `own` to save memory.
    own *= -(1 - rho) * per_person[:, None]
    own += features @ (whiten @ h / 2)
    moments = []
    many = not rho and design.rows > _MANY_ROWS
    pulls = -2 * np.einsum("ij,ij->i", features @ whiten, own) if many else None
    for z in fit.weights if estimates is None else estimates:
        if pulls is not None and (parts := z * z * per_person) @ abs(pulls) < _SLIGHT * parts.sum():
            # The terms of second order in the leverages, which cost n·d² each, are negligible.
            variance, mean, square = design.diagonal_moments(parts * per_person)
            kept = 1 - parts @ pulls / variance
            moments.append((variance, mean * kept, square * kept**2))
            continue
        z_totals, s, t = totals(z, ones), totals(z, features) @ whiten, totals(z, own)
        d = ((1 - rho) * totals(z * z * per_person, ones) + rho * z_totals**2)[:, 0]
        if rho:
            t -= rho * z_totals * own_totals
        moments.append(design.taylor_moments(d, s, t))
        del s, t
    variances, means, squares = np.transpose(moments)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Correction(means / variances, means**2 / squares)


def few_people_correction(fit: Fit) -> Correction:
    """Return μ and ν for HC3 (Hansen 2025), or 1 and the usual freedom where those do as well."""
    counts = np.broadcast_to(fit.counts, len(fit.features))
    per_person, own = reciprocal(counts), fit.weights[: fit.features.shape[1]]
    room, usual = fit.room[0], fit.freedom("hc3")
    found, freedom = np.ones(len(fit.weights)), np.full(len(fit.weights), float(usual))
    for place, z in enumerate(fit.weights if fit.prior is None else ()):
        variances = (z * per_person) ** 2 * fit.declared_variances
        parts = variances / room  # each person's expected part of HC3's variance
        mean, square = counts @ parts, counts @ parts**2
        if not 0 < mean**2 < _MANY_PEOPLE * square:
            continue
        # Residuals go together by the hat matrix, which matters among those with the largest parts.
        rows = np.argsort(parts)[-_MANY_PEOPLE:]
        pulls = (parts / room * per_person)[rows, None] * (own[:, rows].T @ fit.features[rows].T)
        square += counts[rows] @ (pulls * pulls.T) @ counts[rows]
        square -= counts[rows] @ pulls.diagonal() ** 2
        correction = mean / (counts @ variances), mean**2 / square
        if falls_short(*correction, usual):
            found[place], freedom[place] = correction
    return Correction(found, freedom)


def falls_short(found: float, freedom: float, usual_freedom: float) -> bool:
    """Say whether an estimate with this μ and ν needs more than HC3's usual interval."""
    reach = stdtrit(usual_freedom, 0.975) * np.sqrt(found)
    return bool(1 - 2 * stdtr(freedom, -reach) < _LEAST_COVERAGE)


def _whitening(features: Array) -> Array:
    """Return a change of coordinates in which the terms of B do not cancel to rounding error."""
    products = features.T @ features
    sizes = np.sqrt(products.diagonal())
    values, vectors = np.linalg.eigh(products / np.outer(sizes, sizes))
    return vectors / np.sqrt(values.clip(np.finfo(float).eps)) / sizes[:, None]
