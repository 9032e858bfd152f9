"""The people's features, checked and whitened."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, lapack

from noisegame._common import (
    Array,
    Caveat,
    InputError,
    NoisegameWarning,
    finite_array,
    float_array,
    read_only,
)
from noisegame._game.information import blocks, gram, information_root

# Condition numbers of the features with each column scaled to unit length.
_BENIGN, LOSES_DIGITS, _COLLINEAR = 30.0, 2e10, 1e13
# The squared Frobenius criterion takes a column's length to the fourth power.
_SHORTEST, _LONGEST = 1e-60, 1e60
_INVOLVED = 1e-7  # a column with less of a collinear direction is there by rounding alone
_LARGEST_COPY = 2**24
_CENTRING = "centring columns that lie far from zero, such as years, before you take their powers"


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """Features X = QR. All else works on the orthonormal Q, and carries R in the criterion.

    With a prior, its rows stand under X, and Q is `rows` and `prior_rows` together.
    """

    features: Array
    rows: Array  # Q, (n, d)
    from_coefficients: Array  # R
    to_coefficients: Array  # R⁻¹
    condition: float
    names: Sequence[str] | None = None
    counts: Array | float = 1.0  # QR is then the features times their square roots
    prior_rows: Array | None = None  # each with the precision of an honest answer

    @classmethod
    def of(
        cls, features: ArrayLike, names: Sequence[str] | None = None, prior: Array | None = None
    ) -> "DesignMatrix":
        """Whiten the features, refusing those from which no estimate can be trusted."""
        own = as_matrix(features)
        matrix = own if prior is None else np.vstack([own, prior])
        if len(matrix) < matrix.shape[1]:
            raise InputError(
                f"There are fewer people ({len(own)}) than coefficients ({own.shape[1]}), so no "
                "estimate exists. Bring more people, or use fewer features."
            )
        # A copy is safe from the caller's later edits, but too dear for the largest games.
        own = own.copy() if own.size <= _LARGEST_COPY else own
        if names is None:
            names = getattr(features, "columns", None)
        labels = (
            [f"column {index}" for index in range(matrix.shape[1])]
            if names is None
            else [f'"{name}"' for name in names]
        )
        with np.errstate(all="ignore"):
            root = information_root(matrix)
            lengths = np.linalg.norm(root, axis=0)
        _check_lengths(matrix, lengths, labels)
        condition = _check_condition(root / lengths, labels)
        inverse = lapack.dtrtri(root)[0]
        rows = np.empty(matrix.shape)
        if condition < _BENIGN:
            np.matmul(matrix, inverse, out=rows)
        else:
            # Solving keeps each row's own accuracy; a second pass restores orthogonality.
            for block in blocks(matrix):
                rows[block] = blas.dtrsm(1.0, root, matrix[block], side=1)
            correction = lapack.dpotrf(gram(rows))[0]
            undo = lapack.dtrtri(correction)[0]
            for block in blocks(rows):
                rows[block] = rows[block] @ undo
            root, inverse = correction @ root, inverse @ undo
        rows, known = rows[: len(own)], None if prior is None else rows[len(own) :]
        return cls(read_only(own), rows, root, inverse, condition, names, prior_rows=known)

    @classmethod
    def of_people(
        cls, features: ArrayLike, names: Sequence[str] | None, prior: Array | None
    ) -> "DesignMatrix":
        """Whiten the features alone if they determine the coefficients, or else with the prior."""
        try:
            return cls.of(features, names)
        except InputError:
            if prior is None:
                raise
        return cls.of(features, names, prior)

    @property
    def headcount(self) -> float:
        return float(np.broadcast_to(self.counts, len(self.rows)).sum())

    def weighted(self, counts: Array | float, prior: Array | None = None) -> "DesignMatrix":
        """Return the design √m·X, whose rows carry the information of m people each."""
        if np.ndim(counts) or prior is not None or self.prior_rows is not None:
            features = self.features * np.reshape(np.sqrt(counts), (-1, 1))
            try:
                design = DesignMatrix.of(features, self.names, prior)
            except InputError as error:
                if not np.ndim(counts):
                    raise
                raise InputError(f"With each row weighted by its count: {error}") from None
            return replace(design, features=self.features, counts=counts)
        if (root := np.sqrt(counts)) == 1:
            return self
        return replace(
            self,
            from_coefficients=self.from_coefficients * root,
            to_coefficients=self.to_coefficients / root,
            counts=counts,
        )

    def information(self, weights: Array) -> Array:
        """Return Q'WQ, which takes no pass if the weights are equal."""
        if self.prior_rows is None and not np.ptp(weights):
            return weights[0] * np.eye(self.rows.shape[1])
        return gram(self.rows, weights)

    def least_squares(self, answers: Array) -> Array:
        """Return the ordinary least-squares coefficients: one of many, if only a prior decides."""
        if self.prior_rows is not None:
            return self.to_coefficients @ np.linalg.lstsq(self.rows, answers)[0]
        return self.to_coefficients @ (self.rows.T @ answers)


def as_matrix(features: ArrayLike) -> Array:
    matrix = float_array(features, "features")
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"The features have shape {matrix.shape}. Give a row per person and a column per "
            "coefficient; for a single feature x, that is np.reshape(x, (-1, 1))."
        )
    return matrix


def _check_lengths(matrix: Array, lengths: Array, labels: list[str]) -> None:
    usable = (lengths > _SHORTEST) & (lengths < _LONGEST)
    if usable.all():
        return
    finite_array(matrix, "features")
    column = int(np.argmin(usable))
    if not matrix[:, column].any():
        raise InputError(
            f"The feature {labels[column]} is zero for everyone, so its coefficient cannot be "
            "estimated. Leave it out."
        )
    raise InputError(
        f"The feature {labels[column]} is too large or too small to compute with. Change its "
        f"units, so that its size lies between {_SHORTEST:g} and {_LONGEST:g}."
    )


def _check_condition(scaled_root: Array, labels: list[str]) -> float:
    _, values, directions = np.linalg.svd(scaled_root)
    condition = float(values[0] / values[-1]) if values[-1] else np.inf
    if condition < LOSES_DIGITS:
        return condition
    collinear = condition > _COLLINEAR
    blind = directions[values * (_COLLINEAR if collinear else LOSES_DIGITS) <= values[0]]
    involved = np.flatnonzero(np.linalg.norm(blind, axis=0) > _INVOLVED)
    listed = ", ".join(labels[column] for column in involved)
    if collinear:
        raise InputError(
            f"The features {listed} are collinear, or too nearly so to tell their coefficients "
            f"apart. Leave one of them out. Or, if none is redundant, try {_CENTRING}."
        )
    text = (
        f"The features {listed} are nearly collinear (condition number {condition:.0e}), so "
        f"results may keep fewer than 6 digits. Try {_CENTRING}."
    )
    warnings.warn(Caveat("nearly_collinear", text), NoisegameWarning, stacklevel=4)
    return condition
