"""A game in whitened coordinates, as the solver and the dynamics see it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import Array, Flags, InputError
from noisegame._game.costs.curves import Costs
from noisegame._game.criteria import Criterion, criterion_of
from noisegame._game.design import DesignMatrix
from noisegame._game.estimators import Estimator, whiten_estimator
from noisegame._game.information import blocks, gram, information_root, inverse_root, squared_norms
from noisegame._game.people import People, honest_rows
from noisegame._game.prior import check_gls


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise f(λ) + Σ costsᵢ(λᵢ) − subsidyᵢ·λᵢ over floor ≤ λ ≤ ceiling.

    f scores V = κ(Q'ΛQ)⁻¹ + R'Λ⁻¹R. A row of m people who each value accuracy at a is one player
    here, with the features √m·x and the cost c·m/a, so no solver needs to know of either.
    A prior adds to Q'ΛQ.
    """

    population: People
    design: DesignMatrix
    criterion: Criterion
    costs: Costs
    subsidy: Array  # for a unit of precision; 0-d if everyone shares it
    adaptive: bool  # κ
    offsets: Array | None  # R, (n, d)
    floor: Array
    ceiling: Array
    cap: float  # 1/σ²

    @classmethod
    def of(
        cls, people: People, criterion: str | ArrayLike, estimator: str | Estimator
    ) -> "Problem":
        check_gls(people.prior, estimator)
        known = honest_rows(people.prior, people.inherent_variance)
        design, cap = people.design.weighted(people.counts, known), people.cap
        adaptive, offsets = whiten_estimator(estimator, design)
        scored = criterion_of(criterion, design)
        if scored.gls_only and offsets is not None:
            raise InputError(
                f'The criterion "{scored.name}" is derived for GLS only. Use the estimator "gls", '
                'or a criterion such as "prediction".'
            )
        weight = people.counts / people.accuracy_value
        most = people.max_kept
        if not np.all(people.counts):  # a row that stands for nobody stays at its floor
            most = np.where(people.counts, most, people.min_kept)
        return cls(
            population=people,
            design=design,
            criterion=scored,
            costs=people.costs if np.all(weight == 1) else people.costs.times(weight),
            subsidy=np.asarray(weight * people.pay / cap if np.any(people.pay) else 0.0),
            adaptive=adaptive,
            offsets=offsets,
            floor=np.broadcast_to(people.min_kept * cap, len(people)),
            ceiling=np.broadcast_to(most * cap, len(people)),
            cap=cap,
        )

    def for_society(self) -> "Problem":
        """Return the problem of the social cost (Σma)·f + Σmc, divided through by Σma."""
        people = self.population
        costs = people.costs.times(people.counts / people.total(people.accuracy_value))
        return replace(self, costs=costs, subsidy=np.asarray(0.0))

    @cached_property
    def paid(self) -> bool:
        return bool(self.subsidy.any())

    def net_slope(self, precisions: Array) -> Array:
        """Return the slope of each cost, less the pay."""
        slope = self.costs.slope(precisions)
        return slope - self.subsidy if self.paid else slope

    def with_pay(self, gains: Array) -> Array:
        """Return all that a unit of precision brings each person."""
        return gains + self.subsidy if self.paid else gains

    def supply(self, gains: Array) -> Array:
        """Return what each person would choose if their gain did not depend on their choice."""
        return self.costs.supply(self.with_pay(gains), self.floor, self.ceiling)

    def dominant_strategies(self, pulls: Array) -> Array:
        """Return what each person would choose if f were Σ pullᵢ/λᵢ."""
        if not self.paid:
            return self.costs.dominant_strategy(pulls, self.floor, self.ceiling)
        pay = np.broadcast_to(self.subsidy, self.people)
        return self.costs.balance(pay, pulls, self.floor, self.ceiling)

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
        honest = self.criterion.value(np.linalg.svd(self.criterion.root, compute_uv=False) ** 2)
        outlay = np.maximum(self.net_slope(np.zeros(())), 0).mean() * self.people
        if not outlay:
            return self.cap
        even = (q * honest / outlay) ** (1 / (q + 1))
        return min(self.cap, even * max(1, 2 * self.people / size / (size + 1)))

    @cached_property
    def nearly_linear(self) -> Flags:
        return self.costs.nearly_linear(self.carried)

    def with_estimator(self, estimator: str | Estimator) -> "Problem":
        check_gls(self.population.prior, estimator)
        adaptive, offsets = whiten_estimator(estimator, self.design)
        return replace(self, adaptive=adaptive, offsets=offsets)

    def adaptive_root(self, precisions: Array) -> Array | None:
        """Return P with PP' = κ(Q'ΛQ)⁻¹, or None if no estimate exists."""
        if self.offsets is not None and (self.relied_on & (precisions <= 0)).any():
            return None
        if not self.adaptive:
            return np.zeros((self.coefficients, self.coefficients))
        if self.design.prior_rows is None:
            return inverse_root(self.design.rows, precisions)
        return inverse_root(self.information_root(precisions))

    def information_root(self, precisions: Array) -> Array:
        """Return d rows that carry the same information as everyone and the prior together."""
        root, known = information_root(self.design.rows, precisions), self.design.prior_rows
        if known is None:
            return root
        return information_root(np.vstack([root, known * np.sqrt(self.cap)]))

    def prior_weights(self, precisions: Array) -> Array:
        """Return VA', the weights of the prior's rows A in an estimate that exists."""
        if (known := self.design.prior_rows) is None:
            return np.zeros((self.coefficients, 0))
        root = self.adaptive_root(precisions)
        assert root is not None
        return (self.design.to_coefficients @ root) @ (known @ root).T * np.sqrt(self.cap)

    def offset_covariance(self, precisions: Array, transform: Array) -> Array:
        """Return T·R'Λ⁻¹R·T'. Transforming each row first keeps the small entries accurate."""
        if self.offsets is None:
            return np.zeros((len(transform), len(transform)))
        return gram(self.offsets, reciprocal(precisions), transform.T)

    def weights(self, precisions: Array, root: Array | None = None) -> Array | None:
        """Return the (d, n) matrix L from each row's mean report to the estimate, if one exists.

        Give the precisions' `adaptive_root`, if it is known.
        """
        if root is None and (root := self.adaptive_root(precisions)) is None:
            return None
        back = self.design.to_coefficients
        rows, weights = self.design.rows, np.empty((self.coefficients, self.people))
        for block in blocks(rows):
            whitened = root.T @ rows[block].T
            whitened *= precisions[block]
            np.matmul(back @ root, whitened, out=weights[:, block])
        if self.offsets is not None:
            weights += back @ self.offsets.T
        if np.ndim(self.design.counts) or self.design.counts != 1:
            weights *= np.sqrt(self.design.counts)
        return weights


def reciprocal(precisions: Array) -> Array:
    """Return 1/λ, with 0 for those who opt out: where an estimate exists, they have no weight."""
    return np.divide(1, precisions, out=np.zeros(len(precisions)), where=precisions > 0)
