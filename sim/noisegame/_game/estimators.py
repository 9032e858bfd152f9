"""Linear unbiased estimators, as data: V = κ(X'ΛX)⁻¹ + R'Λ⁻¹R."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, Indices, InputError, choice, finite_array, read_only
from noisegame._game.design import DesignMatrix

ESTIMATORS = ("gls", "ols")
_BIAS = 1e-8  # what a user's own solve for the weights may leave
_WHITENING = 1e-14  # what whitening them adds, for each unit of the condition number


@dataclass(frozen=True, eq=False, repr=False)
class Estimator:
    """A linear unbiased estimator other than "gls" and "ols". Make one with `offset` or `fixed`.

    Example:
        >>> Estimator.fixed([[0.5, 0.5]]).matrix
        array([[0.5, 0.5]])
    """

    _adaptive: bool  # κ: whether the weights follow the declared precisions
    _rows: Array  # R, (n, d)

    @staticmethod
    def offset(offsets: ArrayLike) -> "Estimator":
        """Return GLS plus D'y: the class of estimators in Theorem 6.

        Args:
            offsets: An (n, d) matrix D with D'X = 0.
        """
        return Estimator(True, read_only(finite_array(offsets, "offsets").copy()))

    @staticmethod
    def fixed(weights: ArrayLike) -> "Estimator":
        """Return the estimate Ly, whatever people declare.

        Args:
            weights: A (d, n) matrix L with LX = I.
        """
        return Estimator(False, read_only(finite_array(weights, "weights").T.copy()))

    @property
    def matrix(self) -> Array:
        """The matrix that defines it: D for an offset, L for fixed weights."""
        return self._rows if self._adaptive else self._rows.T

    def __repr__(self) -> str:
        return f"Estimator.{'offset' if self._adaptive else 'fixed'}(shape={self.matrix.shape})"


def shared_out(estimator: str | Estimator, rows: Indices, counts: Array) -> str | Estimator:
    """Return the estimator for repeated rows, each with an equal part of its row's weight."""
    if isinstance(estimator, str):
        return estimator
    adaptive, whole = estimator._adaptive, estimator._rows  # noqa: SLF001
    return Estimator(adaptive, read_only(whole[rows] / counts[rows, None]))


def whiten_estimator(estimator: str | Estimator, design: DesignMatrix) -> tuple[bool, Array | None]:
    """Return κ and the whitened R, refusing an estimator that is biased for this design."""
    if not isinstance(estimator, Estimator):
        if not isinstance(estimator, str):
            raise InputError(
                f'The estimator is a {type(estimator).__name__}. Give "gls", "ols", '
                "Estimator.offset(D), Estimator.fixed(L) or game.best_estimator()."
            )
        gls = choice(estimator, ESTIMATORS, "estimator") == "gls"
        return gls, None if gls else design.rows
    adaptive, rows, shape = estimator._adaptive, estimator._rows, design.rows.shape  # noqa: SLF001
    if rows.shape != shape:
        raise InputError(
            f"The estimator's matrix has shape {estimator.matrix.shape}. With {shape[0]:,} people "
            f"and {shape[1]} coefficients it must have shape {shape if adaptive else shape[::-1]}."
        )
    # A row's weight is shared among its people, so their noise averages out.
    roots = np.sqrt(np.broadcast_to(design.counts, shape[0]))[:, None]
    if rows[roots[:, 0] == 0].any():
        raise InputError("The estimator gives weight to a row whose count is 0. Give it none.")
    offsets = rows @ design.from_coefficients.T / np.where(roots > 0, roots, 1)
    bias = offsets.T @ design.rows - (0 if adaptive else np.eye(shape[1]))
    rounding = (_BIAS + _WHITENING * design.condition) * max(1.0, float(np.linalg.norm(offsets)))
    if np.abs(bias).max() > rounding:
        cure = (
            "D'X must be zero. Take X's part out of D: D - X @ np.linalg.lstsq(X, D)[0]"
            if adaptive
            else "LX must be the identity. Correct the weights: np.linalg.solve(L @ X, L)"
        )
        raise InputError(f"The estimator is biased: {cure}.")
    return adaptive, offsets
