"""The table of criteria: how people score a covariance V."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas

from noisegame._common import Array, Caveat, InputError, NoisegameWarning, choice, finite_array
from noisegame._game.design import DesignMatrix
from noisegame._game.information import checked_root, information_root

_MOST_CANCELLATION = 1e10  # of 16 digits, it leaves 6


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    """A convex f, of the eigenvalues μ of C·V·C' for a whitened V, with f(tλ) = t^−q·f(λ)."""

    name: ClassVar[str]
    title: ClassVar[str]  # on a button
    words: ClassVar[str]  # what people care for, in a sentence
    degree: ClassVar[int]  # q
    linear: ClassVar[bool] = False  # in V, so that fixed weights give dominant strategies
    gls_only: ClassVar[bool] = False
    # f's second derivative along E is Σ K∘E∘E for the pair curvatures K, + coupling·K·(tr E)²/d.
    coupling: ClassVar[float] = 0.0

    root: Array  # C, (d, d)
    singular: bool = False  # some combination of the coefficients matters to nobody

    @classmethod
    def of(cls, design: DesignMatrix) -> Self:
        return cls(design.to_coefficients)

    @abstractmethod
    def value(self, variances: Array) -> float:
        """Return f(μ)."""

    @abstractmethod
    def log_slopes(self, variances: Array) -> Array:
        """Return μ·∂f/∂μ."""

    @abstractmethod
    def curvature_terms(self, variances: Array) -> list[tuple[Array, Array]]:
        """Return pairs (u, v), whose (uv' + vu')/2 add up to the pair curvatures."""

    def pair_curvatures(self, variances: Array) -> Array:
        """Return f's second derivative in each entry of the information, where that is I."""
        total = np.sum([u[:, None] * v for u, v in self.curvature_terms(variances)], axis=0)
        return (total + total.T) / 2

    def lower_hessian(self, rows: Array, variances: Array) -> Array:
        """Return ∇²f's lower triangle among these rows, under GLS, where the information is I."""
        if not len(rows):  # which BLAS refuses
            return np.zeros((0, 0))

        def products(weights: Array) -> Array:
            return blas.dsyrk(1.0, (rows * np.sqrt(weights)).T, trans=1).T

        def term(u: Array, v: Array) -> Array:
            first = products(u)
            return np.multiply(first, products(v), out=first)

        total = reduce(iadd, (term(u, v) for u, v in self.curvature_terms(variances)))
        if self.coupling:
            reach = np.square(rows).sum(axis=1)
            weight = self.coupling * self.value(variances) / len(variances) ** 2
            total += np.tril(np.outer(weight * reach, reach))
        return total

    @abstractmethod
    def score(self, scored_root: Array) -> float:
        """Return f, given H with H'H = C·V·C'."""

    @abstractmethod
    def tangent_root(self, scored_root: Array) -> Array:
        """Return the root of the weighted trace that has the same gradient as f, likewise."""


class Trace(Criterion):
    """tr(C·V·C'). With another C it is any weighted trace."""

    name, title, words = "trace", "Trace", "the sum of the coefficients' variances"
    degree, linear = 1, True

    def value(self, variances: Array) -> float:
        return variances.sum()

    def log_slopes(self, variances: Array) -> Array:
        return variances

    def curvature_terms(self, variances: Array) -> list[tuple[Array, Array]]:
        return [(2 * variances, np.ones_like(variances))]

    def score(self, scored_root: Array) -> float:
        return float(np.square(scored_root).sum())

    def tangent_root(self, scored_root: Array) -> Array:
        return self.root


class FrobeniusSquared(Criterion):
    name, title = "frobenius_squared", "Frobenius²"
    words = "the squared Frobenius norm of the estimate's covariance"
    degree = 2

    def value(self, variances: Array) -> float:
        return (variances**2).sum()

    def log_slopes(self, variances: Array) -> Array:
        return 2 * variances**2

    def curvature_terms(self, variances: Array) -> list[tuple[Array, Array]]:
        return [(4 * variances**2, np.ones_like(variances)), (2 * variances, variances)]

    def score(self, scored_root: Array) -> float:
        return float(np.square(scored_root @ scored_root.T).sum())

    def tangent_root(self, scored_root: Array) -> Array:
        return np.sqrt(2) * scored_root @ self.root


class Prediction(Trace):
    """tr(WV) with W = X'X/n."""

    name, title = "prediction", "Prediction"
    words = "the mean variance of the regression's predictions"

    @classmethod
    def of(cls, design: DesignMatrix) -> Self:
        rows = design.rows
        root = np.eye(rows.shape[1]) if design.prior_rows is None else information_root(rows)
        if not root.any():
            raise InputError('Every feature is 0, so there is nothing to predict. Use "trace".')
        return cls(root / np.sqrt(design.headcount))


class Determinant(Criterion):
    """det(V)^(1/d), the criterion of D-optimal design."""

    name, title = "determinant", "Determinant"
    words = "the volume of the estimate's confidence region, by its covariance's determinant"
    degree, gls_only, coupling = 1, True, 1.0

    @classmethod
    def of(cls, design: DesignMatrix) -> Self:
        # Any root with the same determinant will do, and this one loses no digits.
        triangle = design.to_coefficients
        return cls(np.eye(len(triangle)) * _geometric_mean(np.abs(triangle.diagonal())))

    def value(self, variances: Array) -> float:
        return _geometric_mean(variances)

    def log_slopes(self, variances: Array) -> Array:
        return np.full(len(variances), self.value(variances) / len(variances))

    def curvature_terms(self, variances: Array) -> list[tuple[Array, Array]]:
        return [(self.log_slopes(variances), np.ones_like(variances))]

    def score(self, scored_root: Array) -> float:
        return float(np.exp(2 * np.linalg.slogdet(scored_root)[1] / len(scored_root)))

    def tangent_root(self, scored_root: Array) -> Array:
        share = self.score(scored_root) / len(scored_root)
        return np.sqrt(share) * np.linalg.solve(scored_root.T, self.root)


_CRITERIA: tuple[type[Criterion], ...] = (Trace, FrobeniusSquared, Prediction, Determinant)
CRITERIA = {criterion.name: criterion for criterion in _CRITERIA}


def criterion_of(criterion: str | ArrayLike, design: DesignMatrix) -> Criterion:
    """Return the named criterion, or the trace under a weight matrix."""
    if isinstance(criterion, str):
        return CRITERIA[choice(criterion, CRITERIA, "criterion")].of(design)
    root = _weight_root(finite_array(criterion, "criterion"), design.rows.shape[1])
    _check_digits(root, design)
    return Trace(root @ design.to_coefficients, singular=not root.any(axis=1).all())


def criterion_words(criterion: object) -> str:
    """Return what people care for under a criterion's name, or under a weight matrix."""
    named = isinstance(criterion, str)
    return CRITERIA[str(criterion)].words if named else "a weighted sum of variances"


def _geometric_mean(values: Array) -> float:
    return float(np.exp(np.log(values).mean()))


def _weight_root(weights: Array, coefficients: int) -> Array:
    if weights.shape != (coefficients, coefficients):
        raise InputError(
            f"The criterion's weight matrix has shape {weights.shape}, but there are "
            f"{coefficients} coefficients. Give a {coefficients} × {coefficients} matrix."
        )
    if weights.any() and (root := checked_root(weights)) is not None:
        return root
    raise InputError(
        "The criterion's weight matrix must be symmetric, positive semidefinite and not zero. "
        "To weigh each coefficient's variance, give np.diag(weights), with no negative weight."
    )


def _check_digits(root: Array, design: DesignMatrix) -> None:
    """Warn if tr(WV) is a sum of terms so much larger than itself that W's rounding decides it."""
    honest_errors = np.linalg.norm(design.to_coefficients, axis=1)
    terms = (np.linalg.norm(root, axis=0) @ honest_errors) ** 2
    if terms > _MOST_CANCELLATION * np.square(root @ design.to_coefficients).sum():
        text = (
            "The features are so nearly collinear that rounding errors in the weight matrix may "
            "leave fewer than 6 digits of the criterion. Centre the features. For X'X/n, use the "
            'criterion "prediction", which is exact.'
        )
        warnings.warn(Caveat("criterion_loses_digits", text), NoisegameWarning, stacklevel=5)
