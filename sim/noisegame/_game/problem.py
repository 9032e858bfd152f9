"""A game in whitened coordinates, as the solver and the dynamics see it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import Array, Flags
from noisegame._game.costs.curves import Costs
from noisegame._game.criteria import Criterion, criterion_of
from noisegame._game.design import Design
from noisegame._game.estimators import Estimator, whiten_estimator
from noisegame._game.information import blocks, gram, inverse_root, squared_norms
from noisegame._game.people import People


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise f(λ) + Σcᵢ(λᵢ) over floor ≤ λ ≤ cap, where f scores V = κ(Q'ΛQ)⁻¹ + R'Λ⁻¹R."""

    design: Design
    criterion: Criterion
    costs: Costs
    adaptive: bool  # κ
    offsets: Array | None  # R, (n, d)
    floor: Array
    cap: float

    @classmethod
    def of(
        cls, people: People, criterion: str | ArrayLike, estimator: str | Estimator
    ) -> "Problem":
        design, cap = people.design, people.cap
        adaptive, offsets = whiten_estimator(estimator, design)
        floor = np.broadcast_to(people.min_kept * cap, len(people))
        scored = criterion_of(criterion, design)
        return cls(design, scored, people.costs, adaptive, offsets, floor, cap)

    @property
    def people(self) -> int:
        return self.design.rows.shape[0]

    @property
    def coefficients(self) -> int:
        return self.design.rows.shape[1]

    @cached_property
    def relied_on(self) -> NDArray[np.bool_]:
        """Whose weight ignores their precision, so that no estimate survives their exit."""
        if self.offsets is None:
            return np.zeros(self.people, bool)
        return np.asarray(self.offsets.any(axis=1))

    @cached_property
    def pulls(self) -> Array:
        """Under a weighted trace, the R term is Σ pullᵢ/λᵢ."""
        if self.offsets is None:
            return np.zeros(self.people)
        return squared_norms(self.offsets, self.criterion.root.T)

    @cached_property
    def carried(self) -> float:
        """Roughly, the precision of the few who would carry everyone if costs were linear."""
        q, size = self.criterion.degree, self.coefficients
        honest = np.sum(np.linalg.svd(self.criterion.root, compute_uv=False) ** (2 * q))
        outlay = self.costs.slope(np.zeros(self.people)).sum()
        if not outlay:
            return self.cap
        even = (q * honest / outlay) ** (1 / (q + 1))
        return min(self.cap, even * max(1, 2 * self.people / size / (size + 1)))

    @cached_property
    def nearly_linear(self) -> Flags:
        return self.costs.nearly_linear(self.carried)

    def with_estimator(self, estimator: str | Estimator) -> "Problem":
        adaptive, offsets = whiten_estimator(estimator, self.design)
        return replace(self, adaptive=adaptive, offsets=offsets)

    def adaptive_root(self, precisions: Array) -> Array | None:
        """Return P with PP' = κ(Q'ΛQ)⁻¹, or None if no estimate exists."""
        if self.offsets is not None and (self.relied_on & (precisions <= 0)).any():
            return None
        if not self.adaptive:
            return np.zeros((self.coefficients, self.coefficients))
        return inverse_root(self.design.rows, precisions)

    def offset_covariance(self, precisions: Array, transform: Array) -> Array:
        """Return T·R'Λ⁻¹R·T'. Transforming each row first keeps the small entries accurate."""
        if self.offsets is None:
            return np.zeros((len(transform), len(transform)))
        return gram(self.offsets, reciprocal(precisions), transform.T)

    def weights(self, precisions: Array) -> Array | None:
        """Return the (d, n) matrix L that takes reports to the estimate, or None if none exists."""
        if (root := self.adaptive_root(precisions)) is None:
            return None
        back = self.design.to_coefficients
        rows, weights = self.design.rows, np.empty((self.coefficients, self.people))
        for block in blocks(rows):
            weights[:, block] = (back @ root) @ (root.T @ rows[block].T * precisions[block])
        return weights if self.offsets is None else weights + back @ self.offsets.T


def reciprocal(precisions: Array) -> Array:
    """Return 1/λ, with 0 for those who opt out: where an estimate exists, they have no weight."""
    return np.divide(1, precisions, out=np.zeros(len(precisions)), where=precisions > 0)
