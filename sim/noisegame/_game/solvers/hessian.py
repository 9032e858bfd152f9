"""The Hessian of the estimation cost: diagonal, plus a rank of about d(d+1)/2."""

from functools import cache

import numpy as np
from scipy.linalg import lapack

from noisegame._common import Array, Indices
from noisegame._game.criteria import FrobeniusSquared, Trace
from noisegame._game.problem import reciprocal
from noisegame._game.solvers.certificate import Profile

_ALWAYS_DENSE = 64
_RIDGE = 1e-13  # ties between linear costs make the Hessian singular
_LEAST_SINGULAR_VALUE = 1e-18  # of the largest: below rounding, but safe to divide by
_GRADED = 1e-5  # a smaller one keeps more digits by QR steps, which take twice as long
_DOMINANT = 1e3  # F'F over D, past which Woodbury's formula would lose three digits
_ROUNDING = 1e-14  # raises a diagonal by enough for a semidefinite matrix to be factored


def diagonalise(root: Array, criterion_root: Array) -> tuple[Array, Array]:
    """Rotate a root P of the covariance so that the criterion sees PP' as diag(μ). Return both."""
    _, values, rotation, failed = lapack.dgesdd(scored := criterion_root @ root)
    if failed or not values[-1] > _GRADED * values[0]:
        _, values, rotation, failed = lapack.dgesvd(scored)
    if failed or not np.isfinite(values[0]):
        raise np.linalg.LinAlgError("The covariance is not finite.")
    return root @ rotation.T, np.maximum(values, _LEAST_SINGULAR_VALUE * values[0]) ** 2


@cache
def pairs(size: int) -> tuple[Indices, Indices, Array]:
    """Return the upper triangle's indices, and weights that keep a symmetric matrix's norm."""
    first, second = np.triu_indices(size)
    return first, second, np.where(first == second, 1.0, np.sqrt(2))


def triangle(matrix: Array) -> Array:
    """Return a symmetric matrix as a vector of the same norm."""
    first, second, weights = pairs(len(matrix))
    return matrix[first, second] * weights


def from_triangle(vector: Array) -> Array:
    size = int(np.sqrt(2 * len(vector)))
    first, second, weights = pairs(size)
    matrix = np.empty((size, size))
    matrix[first, second] = matrix[second, first] = vector / weights
    return matrix


def pair_products(columns: Array, curvatures: Array | None = None) -> Array:
    """Return the triangle of √curvatures∘zz' for each column z, as a column."""
    first, second, weights = pairs(len(columns))
    products = np.empty((len(first), columns.shape[1]))
    _multiply_pairs(columns, products)
    scales = weights * (1 if curvatures is None else np.sqrt(curvatures[first, second]))
    products *= scales[:, None]
    return products


def fourth_moments(columns: Array) -> Array:
    """Return Σ uu', where u is the triangle of zz' for each column z, in the columns' precision."""
    weights = pairs(len(columns))[2]
    size = len(weights)
    products = np.empty((size + -size % 8, columns.shape[1]), columns.dtype)
    products[size:] = 0  # BLAS is faster on a multiple of 8
    _multiply_pairs(columns, products)
    return weights[:, None] * (products @ products.T)[:size, :size] * weights


def _multiply_pairs(columns: Array, out: Array) -> None:
    for index, column in enumerate(columns):
        np.multiply(column, columns[index:], out=out[: len(columns) - index])
        out = out[len(columns) - index :]


def hessian(profile: Profile, people: Indices) -> tuple[Array, Array]:
    """Return a diagonal and a factor F, with ∇²f = diag + F'F among these people."""
    problem, criterion = profile.problem, profile.problem.criterion
    rows = problem.design.rows[people].T
    if problem.offsets is None:
        root, variances = diagonalise(profile.root, criterion.root)
        curvatures, columns = criterion.pair_curvatures(variances), root.T @ rows
        factor = pair_products(columns, curvatures)
        if criterion.coupling:
            weight = np.sqrt(criterion.coupling * curvatures[0, 0] / len(root))
            factor = np.vstack([factor, weight * np.square(columns).sum(axis=0)])
        return np.zeros(len(people)), factor
    noise = reciprocal(profile.precisions[people])
    factors = [np.empty((0, len(people)))]
    if problem.adaptive:
        tangent = Trace(profile.tangent_root)
        root, variances = diagonalise(profile.root, tangent.root)
        factors.append(pair_products(root.T @ rows, tangent.pair_curvatures(variances)))
    if isinstance(criterion, FrobeniusSquared):  # 2·J'J, where J is the derivative of C·V·C'
        shared = (criterion.root @ profile.root) @ (profile.root.T @ rows)
        own = criterion.root @ problem.offsets[people].T * noise
        factors.append(np.sqrt(2) * (pair_products(shared) + pair_products(own)))
    return 2 * profile.offset_gains[people] * noise, np.vstack(factors)


class NewtonSystem:
    """Solves (diag(D) + F'F)x = b, in time linear in the number of people.

    Woodbury's formula divides by D, which vanishes for linear costs. So the few people with the
    smallest D are kept in a dense block, and only the others are eliminated.
    """

    def __init__(self, diagonal: Array, factor: Array, ridge: float = 0.0) -> None:
        rank, people = factor.shape
        own = np.einsum("ij,ij->j", factor, factor)
        diagonal = diagonal + (_RIDGE + ridge) * own + np.finfo(float).tiny
        self._factor, self._capacitance = factor, None
        if people <= max(rank, _ALWAYS_DENSE):
            self._dense = np.arange(people)
            reduced = factor
        else:
            dominance = own / diagonal
            dense = np.argpartition(-dominance, rank)[:rank]
            self._dense = dense[dominance[dense] > _DOMINANT]
            self._inverse = 1 / diagonal
            self._inverse[self._dense] = 0
            scaled = factor * np.sqrt(self._inverse)
            self._capacitance = cholesky(scaled @ scaled.T, 1.0)
            reduced = factor[:, self._dense]
            if reduced.size:
                reduced = lapack.dtrtrs(self._capacitance, reduced, trans=1)[0]
        self._schur = cholesky(reduced.T @ reduced, diagonal[self._dense])

    def solve(self, right: Array) -> Array:
        if self._capacitance is None:
            return solve_cholesky(self._schur, right)
        kept = self._factor[:, self._dense]
        shared = solve_cholesky(self._capacitance, self._factor @ (self._inverse * right))
        dense = solve_cholesky(self._schur, right[self._dense] - shared @ kept)
        shared += solve_cholesky(self._capacitance, kept @ dense)
        solution = (right - shared @ self._factor) * self._inverse
        solution[self._dense] = dense
        return solution


def cholesky(matrix: Array, diagonal: Array | float) -> Array:
    """Factor matrix + diag(diagonal), overwriting the matrix, which is positive semidefinite."""
    entries = np.einsum("ii->i", matrix)
    entries *= 1 + _ROUNDING
    entries += diagonal
    root, failed = lapack.dpotrf(matrix.T, overwrite_a=True) if matrix.size else (matrix, 0)
    if failed:
        raise np.linalg.LinAlgError("Newton's system is not positive definite.")
    return root


def solve_cholesky(root: Array, right: Array) -> Array:
    return lapack.dpotrs(root, right)[0] if right.size else right
