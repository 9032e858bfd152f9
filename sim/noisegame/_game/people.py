"""The one record of everything that a person has."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import Array, Indices, per_person, read_only, real_number
from noisegame._game.costs.curves import Costs, take
from noisegame._game.costs.families import Cost, curves_of, family_of, parameters_of
from noisegame._game.design import Design

PerPerson = float | Array  # a number stands for everyone


@dataclass(frozen=True, eq=False)
class People:
    """A row for each person. Every field but the design is a keyword of `Game`.

    A field with bounds in its metadata is a number or one per person, and is checked and taken.
    """

    design: Design
    cost: Cost
    inherent_variance: float = 1.0
    min_kept: PerPerson = field(default=0.0, metadata={"at_least": 0, "at_most": 1})

    def __post_init__(self) -> None:
        variance = real_number(self.inherent_variance, "inherent_variance", above=0)
        object.__setattr__(self, "inherent_variance", variance)
        for name, bounds in PER_PERSON.items():
            values = per_person(getattr(self, name), len(self), name, **bounds)
            checked = read_only(values.copy()) if values.ndim else float(values)
            object.__setattr__(self, name, checked)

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
        return curves_of(self.cost, len(self), self.cap)

    def take(self, rows: Indices) -> "People":
        """Return the people of these rows, who may repeat."""
        own = (take(np.asarray(each), rows) for each in parameters_of(self.cost))
        changes: dict[str, Any] = {
            name: take(np.asarray(getattr(self, name)), rows) for name in PER_PERSON
        }
        cost = family_of(self.cost).public(*own)
        return replace(self, design=self.design.take(rows), cost=cost, **changes)

    def with_costs_times(self, factor: PerPerson) -> "People":
        """Return the people with their costs multiplied by a number, or by one per person."""
        scale, shape = parameters_of(self.cost)
        return replace(self, cost=family_of(self.cost).public(np.multiply(scale, factor), shape))


PER_PERSON = {each.name: each.metadata for each in fields(People) if each.metadata}
