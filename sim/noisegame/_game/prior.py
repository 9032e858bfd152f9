"""What the analyst knows before anyone answers: an estimate m ~ N(β, P⁻¹)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, InputError, finite_array, read_only
from noisegame._game.information import checked_root


@dataclass(frozen=True, eq=False)
class Prior:
    """It is as if these rows had each given an answer of variance 1. They are not people."""

    rows: Array  # A, with A'A = P: as many as its rank

    @classmethod
    def of(cls, precision: ArrayLike, coefficients: int) -> "Prior | None":
        """Return the prior of this precision, or None if that is 0."""
        rows = square_root(precision, coefficients, "prior_precision")
        return cls(read_only(rows)) if len(rows) else None

    def draw_mean(self, rng: np.random.Generator, beta: Array) -> Array:
        """Return an m. Where a singular prior says nothing, it has no effect."""
        return beta + rng.standard_normal(len(self.rows)) @ self._spread

    @cached_property
    def _spread(self) -> Array:
        lengths = np.linalg.norm(self.rows, axis=0)
        units = np.where(lengths > 0, lengths, 1.0)
        return np.linalg.pinv(self.rows / units).T / units


def square_root(matrix: ArrayLike, size: int, name: str) -> Array:
    """Return independent rows A with A'A = a user's matrix. A number is that multiple of I."""
    given = finite_array(matrix, name)
    if given.shape not in ((), (size, size)):
        raise InputError(
            f"{name} has shape {given.shape}, but there are {size} coefficients. Give a number or "
            f"a {size} × {size} matrix. For a value for each coefficient, that is np.diag(values)."
        )
    if not given.any():
        return np.zeros((0, size))
    if (root := checked_root(given if given.ndim else given * np.eye(size))) is None:
        raise InputError(
            f"{name} must be a number of at least 0, or a symmetric, positive semidefinite matrix."
        )
    return root[root.any(axis=1)]


def check_gls(prior: Prior | None, estimator: object) -> None:
    """Refuse an estimator that has no place for the prior."""
    if prior is not None and not (isinstance(estimator, str) and estimator == "gls"):
        raise InputError(
            'A prior needs the estimator "gls", which alone weighs it against the reports. Use '
            "that, or leave the prior out."
        )
