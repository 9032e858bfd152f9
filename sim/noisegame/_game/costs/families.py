"""The table of built-in cost families, and the way from a public cost to its curves."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import InputError
from noisegame._game.costs.curves import Costs
from noisegame._game.costs.custom import CustomCost, CustomCosts
from noisegame._game.costs.exponential import ExponentialCosts
from noisegame._game.costs.family import CostFamily
from noisegame._game.costs.power import PowerCosts

_FAMILIES: tuple[type[CostFamily], ...] = (PowerCosts, ExponentialCosts)
COST_FAMILIES = {family.name: family for family in _FAMILIES}


class BuiltInCost(Protocol):
    """The public form of any family."""

    @property
    def scale(self) -> ArrayLike: ...


Cost = BuiltInCost | CustomCost


def family_of(cost: object) -> type[CostFamily]:
    """Return the family of a public cost, refusing anything else."""
    for family in _FAMILIES:
        if isinstance(cost, family.public):
            return family
    names = " or ".join(family.public.__name__ for family in _FAMILIES)
    if isinstance(cost, CustomCost):
        raise InputError(f"This needs a {names}, not a CustomCost.")
    raise InputError(f"The cost is a {type(cost).__name__}. Give a {names}, or a CustomCost.")


def parameters_of(cost: Cost) -> tuple[Any, Any]:
    """Return a built-in cost's scale and shape."""
    shape_key = family_of(cost).shape_key
    return vars(cost)["scale"], vars(cost)[shape_key]


def curves_of(
    cost: Cost, people: int, cap: float, min_kept: ArrayLike = 0.0, max_kept: ArrayLike = 1.0
) -> Costs:
    """Return everyone's curves, refusing a cost that does not fit so many people."""
    if isinstance(cost, CustomCost):
        return CustomCosts.of(
            cost, people, cap, np.asarray(min_kept) * cap, np.asarray(max_kept) * cap
        )
    return family_of(cost).of(cost, people, cap)
