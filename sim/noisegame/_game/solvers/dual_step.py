"""The Newton system of the dual: Y + T(K∘Y) − β·tr(Y)·I = residual, for a symmetric Y.

T(E) = Σ (dλ/dg)·(z'Ez)·zz' is how the information answers a change z'Ez in the gains, and K holds
the criterion's pair curvatures. The step in the logarithm of the guess is Y − β·tr(Y)·I.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisegame._common import Array
from noisegame._game.criteria import Criterion
from noisegame._game.information import blocks, gram, quadratic_forms
from noisegame._game.solvers.hessian import (
    cholesky,
    diagonalise,
    fourth_moments,
    from_triangle,
    solve_cholesky,
    triangle,
)

_ITERATIONS = 5  # of conjugate gradients in an easy game, against which a direct method is priced
_STIFF_ITERATIONS = 100
_OVERHEAD = 1e6  # of an iteration, in multiplications
_LARGEST_FACTORED = 5000
ROUGH_ABOVE = 3000  # people, above whom T may be formed in single precision
_STIFF, _STRAIGHT = 20, 1.5  # elasticities of supply
_SINGLE_RANGE = 1e8  # of the curvatures, past which single precision loses the smallest
_CORRECTED = 3e-10  # a miss that is well within the dual's tolerance


@dataclass(frozen=True, eq=False)
class DualSystem:
    """The people who respond to their gain, at a guess whose root P makes the information I."""

    criterion: Criterion
    rows: Array
    responses: Array  # dλ/dg
    root: Array
    variances: Array
    elasticity: float  # of everyone's supply together, in the gains

    def step(self, residual: Array, accuracy: float) -> tuple[Array, float]:
        """Return the step, by the cheapest of three methods, and the dual's slope along it."""
        people, size = self.rows.shape
        pairs = size * (size + 1) // 2
        iterations = _STIFF_ITERATIONS if self.elasticity > _STIFF else _ITERATIONS
        iterative = iterations * (4 * people * size**2 + _OVERHEAD)
        by_pairs = (people + pairs / 3) * pairs**2 / 2
        by_people = (people / 6 + size + 100) * people**2
        if min(by_pairs, by_people) > iterative or min(people, pairs) > _LARGEST_FACTORED:
            solved = self._by_conjugate_gradients(residual, accuracy)
        elif people < pairs and by_people < by_pairs:
            solved = self._by_people(residual)
        else:
            solved = self._by_pairs(residual)
        return self._uncoupled(solved), float((residual * self._curvatures * solved).sum())

    @cached_property
    def _curvatures(self) -> Array:
        return self.criterion.pair_curvatures(self.variances)

    @property
    def _beta(self) -> float:
        coupling = self.criterion.coupling
        return coupling / (1 + coupling) / len(self.root)

    def _uncoupled(self, solved: Array) -> Array:
        beta = self._beta
        return solved - beta * solved.trace() * np.eye(len(solved)) if beta else solved

    def _by_pairs(self, residual: Array) -> Array:
        """Form T. Then correct the step for how the gains, though not the supply, really bend."""
        identity, moments = np.eye(len(residual)), self._moments()
        units = np.sqrt(triangle(self._curvatures) / triangle(np.ones_like(residual)))
        system = units[:, None] * moments * units
        if self._beta:
            system -= self._beta * np.outer(triangle(identity), triangle(identity))
        factor = cholesky(system, 1.0)

        def solve(right: Array) -> Array:
            return from_triangle(solve_cholesky(factor, units * triangle(right)) / units)

        best = solved = solve(residual)
        least = np.abs(residual).max()
        worthwhile = len(self.rows) > 500 and self.elasticity < _STRAIGHT
        for _ in range(20 if worthwhile and np.abs(solved).max() < 1 else 0):
            information, gains = self._moved(solved)
            miss = residual + identity - information + from_triangle(moments @ triangle(gains))
            if not (size := np.abs(miss).max()) < 0.7 * least or least < _CORRECTED:
                break
            best, least, solved = solved, size, solved + solve(miss)
        return best

    def _moments(self) -> Array:
        """Return T as a matrix on triangles. Single precision is twice as fast, if it will do."""
        unit, total = self._curvatures.max(), np.zeros(())
        rough = len(self.rows) > ROUGH_ABOVE and self.elasticity < _STIFF
        rough &= unit < _SINGLE_RANGE * self._curvatures.min()
        basis = self.root.T * unit**0.25
        for block in blocks(self.rows):
            z = basis @ self.rows[block].T
            z *= np.sqrt(np.sqrt(self.responses[block]))
            total = total + fourth_moments(z.astype(np.float32) if rough else z)
        return total / unit

    def _moved(self, solved: Array) -> tuple[Array, Array]:
        """Return the guess after a step, and the change E in the form z'Ez of the gains."""
        logs, axes = np.linalg.eigh(self._uncoupled(solved))
        root, variances = diagonalise(axes * np.exp(-logs / 2), np.diag(np.sqrt(self.variances)))
        before, after = map(self.criterion.log_slopes, (self.variances, variances))
        return (axes * np.exp(logs)) @ axes.T, (root * after) @ root.T - np.diag(before)

    def _by_people(self, residual: Array) -> Array:
        """Woodbury's formula, whose system has a row for each person who responds."""
        z = self.rows @ self.root * np.sqrt(np.sqrt(self.responses))[:, None]
        coupling = self.criterion.coupling / len(residual)

        def coupled(matrix: Array) -> Array:
            return matrix + coupling * matrix.trace() * np.eye(len(matrix))

        factor = cholesky(self.criterion.lower_hessian(z, self.variances), 1.0)
        moves = solve_cholesky(factor, quadratic_forms(z, self._curvatures * coupled(residual)))
        return coupled(residual - gram(z, moves))

    def _by_conjugate_gradients(self, residual: Array, accuracy: float) -> Array:
        """Iterate in the inner product that K defines."""
        z, curvatures = self.rows @ self.root, self._curvatures
        solved, direction, residual = np.zeros_like(residual), residual, residual.copy()
        size = start = (curvatures * residual**2).sum()
        for _ in range(200):
            if not size > accuracy**2 * start:
                break
            moves = self.responses * quadratic_forms(z, curvatures * direction)
            image = self._uncoupled(direction) + gram(z, moves)
            length = size / (curvatures * direction * image).sum()
            solved += length * direction
            residual -= length * image
            previous, size = size, (curvatures * residual**2).sum()
            direction = residual + size / previous * direction
        return (solved + solved.T) / 2
