"""An offset under the Frobenius norm: Newton's method in the information and the weights at once.

|C·V·C'|² is the largest tr(WV) − |C'⁻¹·W·C⁻¹|²/4 over the weights W = U'U, so the dual of a
weighted trace, less that term, is concave in both. A step multiplies B by exp(Y) and W by exp(Ω).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noisegame._common import Array
from noisegame._game.criteria import Trace
from noisegame._game.information import blocks
from noisegame._game.problem import Problem, reciprocal
from noisegame._game.solvers.dual_newton import DualIterate, respond
from noisegame._game.solvers.hessian import (
    cholesky,
    from_triangle,
    pair_products,
    pairs,
    solve_cholesky,
    triangle,
)
from noisegame._game.solvers.sampling import draw, sample_size


def joint_newton(problem: Problem, guess: DualIterate, tolerance: float) -> DualIterate | None:
    """Return a guess within the tolerance, from a weighted trace's that is near, or else None."""
    point = _Point(problem, guess)
    for _ in range(20):
        if point.error < tolerance:
            return point.guess
        information, weights = point.newton_step()
        trials = (point.moved(information / 2**cuts, weights / 2**cuts) for cuts in range(4))
        if (better := next((each for each in trials if each.error < point.error), None)) is None:
            break
        point = better
    return point.guess if point.error < 1e-7 else None  # only rounding is left


@dataclass(frozen=True, eq=False)
class _Point:
    problem: Problem
    guess: DualIterate  # whose own problem is the weighted trace

    @cached_property
    def frame(self) -> tuple[Array, Array]:
        """U, turned so that the V at which W is the criterion's slope has a diagonal U·V·U'."""
        unit = self.guess.problem.criterion.root
        turn, values, _ = np.linalg.svd(np.linalg.solve(self.problem.criterion.root.T, unit.T).T)
        return turn.T @ unit, values**4 / 2

    @cached_property
    def miss(self) -> Array:
        """U·V·U' less that diagonal, to first order in the guess's residual."""
        (unit, diagonal), guess = self.frame, self.guess
        shared = unit @ guess.root
        covariance = shared @ (np.eye(len(unit)) - guess.residual) @ shared.T
        return (
            covariance + self.problem.offset_covariance(guess.precisions, unit) - np.diag(diagonal)
        )

    @cached_property
    def error(self) -> float:
        sizes = np.sqrt(self.frame[1])
        return max(self.guess.error, np.abs(self.miss / sizes / sizes[:, None]).max())

    def newton_step(self) -> tuple[Array, Array]:
        """Return Y and Ω, by the Hessian of a sample if there are many people."""
        problem, guess, (unit, diagonal) = self.problem, self.guess, self.frame
        assert problem.offsets is not None
        noise, people, counts = reciprocal(guess.precisions), np.arange(problem.people), np.ones(1)
        if size := sample_size(problem):
            gains = guess.gains + guess.problem.pulls * noise**2
            people, counts = draw(guess.responses * gains**2, 2 * size)
        scales = np.sqrt(np.sqrt(counts * guess.responses[people]))[:, None]
        rows = problem.design.rows[people] * scales @ guess.root
        offsets = problem.offsets[people] * (scales * noise[people, None]) @ unit.T
        curvatures = guess.problem.criterion.pair_curvatures(guess.variances)
        first, second, _ = pairs(len(unit))
        system = np.zeros((2 * len(first), 2 * len(first)))
        for block in blocks(rows):
            z = np.ascontiguousarray(rows[block].T)
            by_weights = pair_products(unit @ guess.root @ z) + pair_products(
                offsets[block].T.copy()
            )
            factor = np.vstack([-pair_products(z, curvatures), by_weights])
            system += factor @ factor.T
        units = np.sqrt(curvatures[first, second])
        own = np.concatenate([np.ones(len(first)), np.sqrt(diagonal[first] * diagonal[second])])
        right = np.concatenate([units * triangle(guess.residual), triangle(self.miss)])
        information, weights = np.split(solve_cholesky(cholesky(system, own), right), 2)
        return from_triangle(information / units), from_triangle(weights)

    def moved(self, information: Array, weights: Array) -> "_Point":
        weighted = replace(self.problem, criterion=Trace(_exp(weights / 2) @ self.frame[0]))
        root = self.guess.root @ _exp(-information / 2)
        return _Point(self.problem, respond(weighted, root, self.guess.precisions))


def _exp(matrix: Array) -> Array:
    logs, axes = np.linalg.eigh(matrix)
    return axes * np.exp(np.clip(logs, -3, 3)) @ axes.T
