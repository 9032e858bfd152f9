"""Sampling weights, strata and clusters, and the Taylor variance that they give a total."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array

from noisegame._common import Array, Indices, InputError, printable
from noisegame._game import gram

_ROWS_AT_ONCE = 2000  # which stay in the processor's cache


@dataclass(frozen=True, eq=False)
class SurveyDesign:
    """How people were sampled. With no clusters each person is one; with no strata there is one.

    Clusters are taken to be drawn with replacement, so there is no finite-population correction.
    """

    rows: int
    weights: Array | None = None
    strata: Indices | None = None  # codes from 0, a row each
    clusters: Indices | None = None  # likewise, and no code is in two strata
    counts: Array | None = None  # how many people each row stands for
    # For each stratum, the clusters (or people) that were sampled and have no row here.
    outside: Array | None = None

    @classmethod
    def of(
        cls,
        rows: int,
        *,
        weights: Array | None = None,
        strata: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        counts: Array | None = None,
        names: Mapping[str, str] | None = None,
        source_rows: NDArray | None = None,
        others: Mapping[str, NDArray] | None = None,
    ) -> SurveyDesign:
        """Check a design's columns. `names` (by key) and `source_rows` serve the messages.

        `others` has the "counts", and the labels by key, of rows outside the subpopulation.
        """

        def place(key: str, row: int | np.integer) -> str:
            column = f'design.{key} (column "{printable(names[key])}")' if names else key
            where = f"row {row}" if source_rows is None else f"line {source_rows[row]}"
            return f"{column}, {where}"

        if weights is not None:
            if not (usable := np.isfinite(weights) & (weights >= 0)).all():
                row = int(usable.argmin())
                raise InputError(
                    f"{place('weights', row)}: the weight is {weights[row]:g}, but must be 0 or "
                    "more. Correct it, or list it in data.missing_codes if it marks a gap."
                )
            if not weights.any():
                raise InputError(
                    f"{place('weights', 0)}: this weight is 0, and so is every other. Name the "
                    "column of sampling weights, or remove the key."
                )
        codes, labels, others = {}, {}, others or {"counts": np.zeros(0)}
        for key, column in {"strata": strata, "clusters": clusters}.items():
            if column is not None:
                whole = np.append(column, others[key]) if key in others else np.asarray(column)
                codes[key], labels[key] = pd.factorize(whole)
                if (codes[key] < 0).any():
                    raise InputError(f"{place(key, codes[key].argmin())} is blank. Fill it in.")
        if len(codes) == 2:  # a cluster's label counts within its stratum
            cells = codes["strata"] * len(labels["clusters"]) + codes["clusters"]
            codes["clusters"] = pd.factorize(cells)[0]
        own = {key: each[:rows] for key, each in codes.items()}
        outside = _outside(rows, codes, others["counts"])
        design = cls(rows, weights, own.get("strata"), own.get("clusters"), counts, outside)
        if codes and design._stratum_sizes.min() < 2:
            unit = "person" if clusters is None else "cluster"
            if strata is None:
                raise InputError(
                    f"{place('clusters', 0)}: everyone is in this one cluster, so the variance "
                    "between clusters is unknown. Name another column, or remove the key."
                )
            lone = design._stratum_sizes.argmin()
            raise InputError(
                f"{place('strata', np.argmax(codes['strata'] == lone))}: the stratum "
                f'"{printable(labels["strata"][lone])}" has only one {unit}, '
                "so its variance is unknown. Merge it with a similar stratum by giving both one "
                "label, or remove design.strata."
            )
        return design

    @property
    def is_plain(self) -> bool:
        return self.weights is None and self.strata is None and self.clusters is None

    @property
    def people(self) -> float:
        return self.rows if self.counts is None else float(np.sum(self.counts))

    @property
    def degrees_of_freedom(self) -> int:
        """The clusters less the strata."""
        return self.degrees_of_freedom_among(np.ones(self.rows, bool))

    def degrees_of_freedom_among(self, heard: NDArray[np.bool_]) -> int:
        """Count only the clusters and strata in which somebody with a weight was heard."""
        heard = heard if self.weights is None else heard & (self.weights > 0)
        units = self._unit_counts * (self._unit_totals(heard.astype(float)) > 0)
        return round(units.sum()) - np.count_nonzero(np.bincount(self._unit_strata, units))

    def weighted(self, values: Array) -> Array:
        """Return a value for each row, times its sampling weight."""
        return values if self.weights is None else values * self.weights

    def take(self, rows: Indices, counts: Array | None = None) -> SurveyDesign:
        """Return the design of these rows. One that is repeated stays in its cluster."""
        if counts is None and self.counts is not None:
            counts = self.counts[rows]
        weights = None if self.weights is None else self.weights[rows]
        strata, clusters = (
            None if codes is None else pd.factorize(codes[rows])[0]
            for codes in (self.strata, self.clusters)
        )
        outside = None if self.outside is None else self.outside[pd.unique(self._row_strata[rows])]
        return SurveyDesign(len(rows), weights, strata, clusters, counts, outside)

    def taylor(self, influences: Iterable[Array], basis: Array | None = None) -> Array:
        """Return T(u), the covariance of some totals, given what each row adds to each of them.

        With a `basis`, it is that of the combinations in its columns.
        """
        deviations = np.fromiter(map(self.deviations, influences), (float, len(self._scales)))
        return deviations @ deviations.T if basis is None else gram(deviations.T, basis=basis)

    def deviations(self, influence: Array) -> Array:
        """Return a number for each cluster, whose squares add up to the variance of one total.

        Several totals, a column each, give a column each.
        """
        totals = self._unit_totals(influence)
        if self.strata is None:
            means = totals.sum(axis=0, keepdims=True).T / self._stratum_sizes
        else:
            means = ((self._in_stratum @ totals).T / self._stratum_sizes)[..., self._unit_strata]
        return ((totals.T - self._unit_counts * means) * self._scales).T

    def cluster_products(self, rows: Array, *weights: Array) -> Array:
        """Return each cluster's Σ wᵢ·rowᵢ·rowᵢ', for each of several weights."""
        members = self._in_cluster.tocsr()
        sizes = np.diff(members.indptr)
        products = np.empty((len(weights), len(sizes), rows.shape[1], rows.shape[1]))
        for size in np.unique(sizes):  # clusters of one size are multiplied in one call
            alike, step = np.flatnonzero(sizes == size), max(_ROWS_AT_ONCE // size, 1)
            for some in np.split(alike, range(step, len(alike), step)):
                people = members.indices[members.indptr[some, None] + np.arange(size)]
                own = rows.take(people, axis=0)
                for product, weight in zip(products, weights, strict=True):
                    product[some] = (own * weight[people, None]).swapaxes(1, 2) @ own
        return products

    def taylor_moments(self, d: Array, s: Array, t: Array) -> tuple[float, float, float]:
        """Return ΣD, tr(CB) and tr((CB)²), for totals whose covariance is B = D + ST' + TS'.

        Taylor's variance is the form C in the clusters' totals, so it has the mean tr(CB) and the
        variance 2·tr((CB)²). Each argument has a row for each cluster in use.
        S and T are overwritten.
        """
        variance, mean, square = self.diagonal_moments(d)
        d, s, t = map(self._padded, (d, s, t))
        strata, averages = self._unit_strata, self._stratum_averages
        scaled, roots = d * self._inflation[strata] ** 2, self._scales * self._unit_counts
        for x in (s, t):
            x -= averages @ x if self.strata is None else (averages @ x)[strata]
            x *= roots[:, None]
        products, across = np.einsum("ij,ij->i", s, t), s.T @ t
        square += 4 * scaled @ products + 2 * np.sum(across * across.T + (s.T @ s) * (t.T @ t))
        return variance, mean + 2 * products.sum(), square

    def diagonal_moments(self, d: Array) -> tuple[float, float, float]:
        """Return `taylor_moments` for B = D."""
        d, sizes = self._padded(d), self._stratum_sizes
        each = self._unit_counts * d
        sums, squares = (
            np.atleast_1d(x.sum()) if self.strata is None else self._in_stratum @ x
            for x in (each, each * d)
        )
        inflation = self._inflation**2
        square = inflation**2 @ (squares * (1 - 2 / sizes) + (sums / sizes) ** 2)
        return float(sums.sum()), float(inflation * sums @ (1 - 1 / sizes)), float(square)

    def inflated(self, residuals: Array) -> Array:
        """Return residuals whose resampled clusters vary by T, rather than (nₕ − 1)/nₕ of it."""
        strata, weights = self._row_strata, self.weighted(np.ones(self.rows))
        totals = np.bincount(strata, weights)
        means = (np.bincount(strata, weights * residuals) / np.where(totals, totals, 1))[strata]
        return means + (residuals - means) * self._inflation[strata]

    def resample(
        self, rng: np.random.Generator, multiple: float = 1.0
    ) -> tuple[Indices, SurveyDesign]:
        """Draw `multiple` times each stratum's clusters, with replacement, and at least two.

        Returns the rows drawn and their design, in which each draw is a cluster of its own.
        """
        # People outside the subpopulation are not drawn, but whole clusters are, and bring nobody.
        outside = 0 if self.clusters is None or self.outside is None else self.outside.astype(int)
        sizes = np.bincount(self._own_strata)
        draws = np.rint(multiple * (sizes + outside)).clip(2).astype(int)
        strata = np.repeat(np.arange(len(sizes)), draws)
        places = rng.integers((sizes + outside)[strata])
        places = ((sizes.cumsum() - sizes)[strata] + places)[inside := places < sizes[strata]]
        if not inside.any():
            return self.resample(rng, multiple)
        units = np.argsort(self._own_strata, kind="stable")[places]
        if self.clusters is None:
            return units, self.take(units)
        members = np.bincount(self.clusters)
        drawn = members[units]
        clusters = np.repeat(np.arange(len(units)), drawn)
        shifts = members.cumsum()[units] - drawn.cumsum()
        rows = self._by_cluster[np.arange(len(clusters)) + shifts[clusters]]
        missed = np.bincount(strata, ~inside)[pd.unique(strata[inside])]
        taken = replace(self.take(rows), clusters=clusters)
        return rows, replace(taken, outside=missed if missed.any() else None)

    # A unit is a cluster, or without clusters a row, which counts as all of its people. Last comes
    # a unit for each stratum that counts as all those `outside`, whose totals are 0.

    def _unit_totals(self, values: Array) -> Array:
        return self._padded(values if self.clusters is None else self._in_cluster @ values)

    def _padded(self, totals: Array) -> Array:
        if self.outside is None:
            return totals
        return np.concatenate([totals, np.zeros((len(self.outside), *totals.shape[1:]))])

    @cached_property
    def _in_cluster(self) -> csc_array:
        return _membership(np.asarray(self.clusters))

    @cached_property
    def _in_stratum(self) -> csc_array:
        return _membership(self._unit_strata)

    @cached_property
    def _stratum_averages(self) -> csc_array:
        return self._in_stratum * (self._unit_counts / self._stratum_sizes[self._unit_strata])

    @cached_property
    def _row_strata(self) -> Indices:
        return np.zeros(self.rows, np.intp) if self.strata is None else self.strata

    @cached_property
    def _own_strata(self) -> Indices:
        if self.clusters is None:
            return self._row_strata
        strata = np.empty(self.clusters.max() + 1, np.intp)
        strata[self.clusters] = self._row_strata
        return strata

    @cached_property
    def _unit_strata(self) -> Indices:
        if self.outside is None:
            return self._own_strata
        return np.append(self._own_strata, np.arange(len(self.outside)))

    @cached_property
    def _unit_counts(self) -> Array:
        counts = self.counts if self.clusters is None and self.counts is not None else 1.0
        own = np.broadcast_to(counts, len(self._own_strata))
        return own if self.outside is None else np.append(own, self.outside)

    @cached_property
    def _stratum_sizes(self) -> Array:
        return np.bincount(self._unit_strata, self._unit_counts).astype(float)

    @cached_property
    def _inflation(self) -> Array:
        """√(nₕ/(nₕ − 1)), or NaN for a stratum that `take` has left with one cluster."""
        sizes = self._stratum_sizes
        return np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan))

    @cached_property
    def _scales(self) -> Array:
        counts = self._unit_counts
        return self._inflation[self._unit_strata] / np.sqrt(np.where(counts > 0, counts, np.inf))

    @cached_property
    def _by_cluster(self) -> Indices:
        return np.argsort(np.asarray(self.clusters), kind="stable")


def _outside(rows: int, codes: Mapping[str, Indices], counts: Array) -> Array | None:
    """Count the units that come only after the first rows, in each stratum of those rows."""
    strata = codes.get("strata", np.zeros(rows + len(counts), np.intp))
    if (clusters := codes.get("clusters")) is not None:  # codes come in the order of appearance
        counts = (clusters[rows:] > clusters[:rows].max()) & ~pd.Index(clusters[rows:]).duplicated()
    in_use = strata[:rows].max() + 1
    outside = np.bincount(strata[rows:], counts, in_use)[:in_use].astype(float)
    return outside if outside.any() else None


def _membership(codes: Indices) -> csc_array:
    """Return the matrix that adds up the rows of each code."""
    return csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
