"""How a covariance V is scored: tr(WV), or the squared Frobenius norm."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, InputError, NoisegameWarning, choice, finite_array
from noisegame._game.design import Design
from noisegame._game.information import symmetric_root

CRITERIA = ("trace", "frobenius_squared", "prediction")
_MOST_CANCELLATION = 1e10


@dataclass(frozen=True, eq=False)
class Criterion:
    """f = tr((C·V·C')^q) for a whitened covariance V, so that f(tλ) = t^−q·f(λ)."""

    root: Array  # C, (d, d)
    degree: int = 1  # q
    singular: bool = False  # some combination of the coefficients matters to nobody

    @classmethod
    def of(cls, criterion: str | ArrayLike, design: Design) -> "Criterion":
        """Return the named criterion, or the trace under a weight matrix."""
        people, coefficients = design.rows.shape
        if not isinstance(criterion, str):
            root = _weight_root(finite_array(criterion, "criterion"), coefficients)
            _check_digits(root, design)
            return cls(root @ design.to_coefficients, singular=not root.any(axis=1).all())
        if choice(criterion, CRITERIA, "criterion") == "prediction":  # W = X'X/n
            return cls(np.eye(coefficients) / np.sqrt(people))
        return cls(design.to_coefficients, degree=1 if criterion == "trace" else 2)


def _weight_root(weights: Array, coefficients: int) -> Array:
    if weights.shape != (coefficients, coefficients):
        raise InputError(
            f"The criterion's weight matrix has shape {weights.shape}, but there are "
            f"{coefficients} coefficients. Give a {coefficients} × {coefficients} matrix."
        )
    if weights.any() and (weights.diagonal() >= 0).all():
        root, scales = symmetric_root(weights), np.sqrt(weights.diagonal())
        if (np.abs(root.T @ root - weights) <= 1e-9 * np.outer(scales, scales)).all():
            return root
    raise InputError(
        "The criterion's weight matrix must be symmetric, positive semidefinite and not zero. "
        "To weigh each coefficient's variance, give np.diag(weights), with no negative weight."
    )


def _check_digits(root: Array, design: Design) -> None:
    """Warn if tr(WV) is a sum of terms so much larger than itself that W's rounding decides it."""
    honest_errors = np.linalg.norm(design.to_coefficients, axis=1)
    terms = (np.linalg.norm(root, axis=0) @ honest_errors) ** 2
    if terms > _MOST_CANCELLATION * np.square(root @ design.to_coefficients).sum():
        warnings.warn(
            "The features are so nearly collinear that rounding errors in the weight matrix may "
            "leave fewer than 6 digits of the criterion. Centre the features. For X'X/n, use the "
            'criterion "prediction", which is exact.',
            NoisegameWarning,
            stacklevel=4,
        )
