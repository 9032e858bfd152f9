"""The one record of everything that a person has."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import (
    Array,
    Indices,
    InputError,
    finite_array,
    per_person,
    read_only,
    real_number,
    weighted_median,
)
from noisegame._game.costs.curves import Costs, take
from noisegame._game.costs.custom import CustomCosts
from noisegame._game.costs.families import Cost, curves_of, family_of, parameters_of
from noisegame._game.design import DesignMatrix, as_matrix
from noisegame._game.prior import Prior

PerPerson = float | Array  # a number stands for everyone


@dataclass(frozen=True, eq=False)
class People:
    """A row for each person. Every field but the design is a keyword of `Game`.

    A field with bounds in its metadata is a number or one per person, and is checked and taken.
    """

    design: DesignMatrix
    cost: Cost
    inherent_variance: float = 1.0
    min_kept: PerPerson = field(default=0.0, metadata={"at_least": 0, "at_most": 1})
    max_kept: PerPerson = field(default=1.0, metadata={"above": 0, "at_most": 1})
    counts: PerPerson = field(default=1.0, metadata={"at_least": 0, "at_most": 1e18})
    accuracy_value: PerPerson = field(default=1.0, metadata={"above": 0})
    pay: PerPerson = field(default=0.0, metadata={"at_least": 0})
    prior_precision: float | Array = 0.0  # here, since it decides which people make a game

    def __post_init__(self) -> None:
        variance = real_number(self.inherent_variance, "inherent_variance", above=0)
        object.__setattr__(self, "inherent_variance", variance)
        known = finite_array(self.prior_precision, "prior_precision")
        precision = read_only(known.copy()) if known.ndim else float(known)
        object.__setattr__(self, "prior_precision", precision)
        for name, bounds in PER_PERSON.items():
            values = per_person(getattr(self, name), len(self), name, **bounds)
            checked = read_only(values.copy()) if values.ndim else float(values)
            object.__setattr__(self, name, checked)
        if not np.any(self.counts):
            raise InputError("Every count is 0, so there is nobody. Give counts above 0.")
        if np.any(crossed := np.greater(self.min_kept, self.max_kept)):
            row = int(crossed.argmax())
            low, high = (take(np.asarray(each), row) for each in (self.min_kept, self.max_kept))
            raise InputError(
                f"The ceiling max_kept = {high:g} is below the floor min_kept = {low:g}"
                f"{f' in row {row}' if crossed.ndim else ''}. Raise the one, or lower the other."
            )

    def __len__(self) -> int:
        return len(self.design.rows)

    @property
    def cap(self) -> float:
        """The precision of an honest answer."""
        return 1 / self.inherent_variance

    @property
    def keywords(self) -> dict[str, Any]:
        """The arguments of `Game` that describe these people, beside their features."""
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @cached_property
    def costs(self) -> Costs:
        """Each person's privacy cost, as a curve."""
        return curves_of(self.cost, len(self), self.cap, self.min_kept, self.max_kept)

    @cached_property
    def prior(self) -> Prior | None:
        return Prior.of(self.prior_precision, self.design.rows.shape[1])

    def design_of(self, features: ArrayLike) -> DesignMatrix:
        """Return the design of other people, under the same names and prior."""
        known = honest_rows(self.prior, self.inherent_variance)
        return DesignMatrix.of_people(features, self.design.names, known)

    @cached_property
    def headcount(self) -> float:
        return self.total(np.ones(len(self)))

    def total(self, values: ArrayLike) -> float:
        """Return the sum over people, not rows, of a number or of one for each row."""
        each, counts = np.asarray(values), self.counts
        if each.shape != (len(self),):
            return each.item() * self.headcount
        return float(each.sum() * counts if isinstance(counts, float) else each @ counts)

    def mean(self, values: ArrayLike) -> float:
        return self.total(values) / self.headcount

    def median(self, values: ArrayLike) -> float:
        """Return the median over people. For whole counts it is that of the repeated rows."""
        return weighted_median(np.broadcast_to(np.asarray(values), len(self)), self.counts)

    def take(self, rows: Indices, features: ArrayLike | None = None) -> "People":
        """Return the people of these rows, who may repeat. They may be given other features."""
        cost: Cost
        if isinstance(self.costs, CustomCosts):
            cost = self.costs.take(rows).public()
        else:
            own = (take(np.asarray(each), rows) for each in parameters_of(self.cost))
            cost = family_of(self.cost).public(*own)
        changes: dict[str, Any] = {
            name: take(np.asarray(getattr(self, name)), rows) for name in PER_PERSON
        }
        features = self.design.features[rows] if features is None else features
        return replace(self, design=self.design_of(features), cost=cost, **changes)

    def with_costs_times(self, factor: PerPerson) -> "People":
        """Return the people with their costs multiplied by a number, or by one per person."""
        scale, shape = parameters_of(self.cost)
        return replace(self, cost=family_of(self.cost).public(np.multiply(scale, factor), shape))


def honest_rows(prior: Prior | None, variance: float) -> Array | None:
    """Return the features of those whose honest answers would be worth as much as the prior."""
    return None if prior is None else prior.rows * np.sqrt(variance)


def first_design(features: ArrayLike, prior_precision: ArrayLike, variance: float) -> DesignMatrix:
    """Return the design of a user's features, before there is a record of people."""
    prior = Prior.of(prior_precision, as_matrix(features).shape[1])
    known = honest_rows(prior, real_number(variance, "inherent_variance", above=0))
    return DesignMatrix.of_people(features, None, known)


PER_PERSON = {each.name: each.metadata for each in fields(People) if each.metadata}
