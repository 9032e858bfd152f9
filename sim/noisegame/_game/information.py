"""Passes over the people: the information X'ΛX, its square roots, and quadratic forms.

Each pass works on blocks of rows that fit the processor's cache, and allocates nothing n × d.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from noisegame._common import Array
from noisegame._game.tolerances import TYPED

_BLOCK_ENTRIES = 2**15
# Cholesky loses ε·condition², so beyond this condition of the root the slower QR takes over.
_CHOLESKY_CONDITION = 100.0
_SINGULAR_CONDITION = 1e12


def blocks(rows: Array) -> Iterator[slice]:
    """Yield slices that cover the rows."""
    size = max(_BLOCK_ENTRIES // rows.shape[1], 4 * rows.shape[1])
    return (slice(start, start + size) for start in range(0, len(rows), size))


def gram(rows: Array, weights: Array | None = None, basis: Array | None = None) -> Array:
    """Return Σ wᵢ zᵢzᵢ', where zᵢ is row i, multiplied by the basis if there is one."""
    total = np.zeros(2 * (rows if basis is None else basis).shape[1:])
    for block in blocks(rows):
        z = rows[block].T if basis is None else basis.T @ rows[block].T
        total += (z if weights is None else np.multiply(z, weights[block], order="C")) @ z.T
    return total


def squared_norms(rows: Array, basis: Array) -> Array:
    """Return |basis'·xᵢ|² for each row xᵢ."""
    norms, ones = np.empty(len(rows)), np.ones(basis.shape[1])
    for block in blocks(rows):
        z = basis.T @ rows[block].T
        np.matmul(ones, np.square(z, out=z), out=norms[block])
    return norms


def quadratic_forms(rows: Array, form: Array) -> Array:
    """Return xᵢ'·form·xᵢ for each row xᵢ."""
    values = np.empty(len(rows))
    for block in blocks(rows):
        np.einsum("ij,ij->i", rows[block] @ form, rows[block], out=values[block])
    return values


def information_root(rows: Array, weights: Array | None = None) -> Array:
    """Return an upper triangle R with R'R = Σ wᵢ xᵢxᵢ', as accurate as a QR factorisation."""
    if weights is not None and len(rows) > 1000 and 4 * np.count_nonzero(weights > 0) < len(rows):
        rows, weights = rows[weights > 0], weights[weights > 0]
    information = gram(rows, weights)
    root, failed = lapack.dpotrf(information)
    if not failed and _condition(root / np.sqrt(information.diagonal())) < _CHOLESKY_CONDITION:
        return root
    root = np.zeros_like(information)
    for block in blocks(rows):
        scaled = rows[block] if weights is None else rows[block] * np.sqrt(weights[block, None])
        root = np.triu(lapack.dgeqrf(np.vstack([root, scaled]))[0][: len(root)])
    return root


def inverse_root(rows: Array, precisions: Array | None = None) -> Array | None:
    """Return P with P'(X'ΛX)P = I, or None if the information is singular.

    The rows must be whitened: only then does the condition number tell what is singular.
    """
    inverse, failed = lapack.dtrtri(root := information_root(rows, precisions))
    if failed or not np.abs(root).max() * np.abs(inverse).max() < _SINGULAR_CONDITION:
        return None
    return inverse


def symmetric_root(matrix: Array) -> Array:
    """Return C with C'C = a positive semidefinite matrix, whatever the scales of its rows."""
    scales = np.sqrt(matrix.diagonal())
    units = np.where(scales > 0, scales, 1.0)
    values, vectors = np.linalg.eigh(matrix / units / units[:, None])
    values[values < 8 * np.finfo(float).eps * values[-1]] = 0
    return np.sqrt(values)[:, None] * vectors.T * scales


def checked_root(matrix: Array) -> Array | None:
    """Return `symmetric_root`, or None unless the matrix is symmetric and positive semidefinite."""
    if (matrix.diagonal() < 0).any():
        return None
    root, scales = symmetric_root(matrix), np.sqrt(matrix.diagonal())
    return (
        root if (np.abs(root.T @ root - matrix) <= TYPED * np.outer(scales, scales)).all() else None
    )


def _condition(triangle: Array) -> float:
    """Estimate the condition number of a triangle whose columns have unit length."""
    return float(np.linalg.norm(lapack.dtrtri(triangle)[0]))
