"""What a built-in family of costs must state: scale·φ(λ), where φ has one shape parameter."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from noisegame._common import Array, Indices, InputError, bounded_array, per_person, read_only
from noisegame._game.costs.curves import Costs, take

_LARGEST_LOG_COST = 600.0  # leaves room below the largest float for sums and slopes


@dataclass(frozen=True, eq=False)
class CostFamily(Costs):
    """The class describes a family. An instance holds everyone's costs in it.

    Each parameter is a 0-d array if everyone shares it, which is faster.
    """

    name: ClassVar[str]  # in a scenario
    public: ClassVar[type]  # the dataclass that users write, of a scale and then a shape
    shape_key: ClassVar[str]  # the shape's name, there and in a scenario
    shape_bounds: ClassVar[Mapping[str, float]]  # as `bounded_array` takes them
    formula: ClassVar[str]
    words: ClassVar[str]  # ends "A person's privacy cost …", with a place for the {shape}

    scale: Array
    shape: Array

    @staticmethod
    @abstractmethod
    def log_size(shape: Array, cap: float) -> Array:
        """Return about |log φ(cap)|, without overflow."""

    @staticmethod
    @abstractmethod
    def compiled_value(scale: float, shape: float, z: float) -> float:
        """Return c(z), in the part of Python that numba compiles."""

    @staticmethod
    @abstractmethod
    def compiled_slope(scale: float, shape: float, z: float) -> tuple[float, float]:
        """Return c′(z) and its elasticity z·c″/c′, likewise."""

    @classmethod
    def check(cls, cost: Any) -> None:
        """Replace a new public cost's parameters by checked copies."""
        for name, bounds in (("scale", {"at_least": 0}), (cls.shape_key, cls.shape_bounds)):
            values = bounded_array(getattr(cost, name), f"The cost's {name}", **bounds)
            checked = read_only(values.copy()) if values.ndim else float(values)
            object.__setattr__(cost, name, checked)

    @classmethod
    def of(cls, cost: Any, people: int, cap: float) -> Self:
        """Return the curves of a public cost, for so many people."""
        given = (
            per_person(getattr(cost, each.name), people, f"The cost's {each.name}")
            for each in fields(cost)
        )
        scale, shape = (np.array(x.flat[0]) if x.min() == x.max() else x for x in given)
        if np.log(max(scale.max(), 1.0)) + cls.log_size(shape, cap).max() > _LARGEST_LOG_COST:
            raise InputError(
                "The privacy cost of an honest answer is too extreme to compute with. Lower the "
                f"cost's {cls.shape_key} or scale, or change the answers' units so that the "
                "inherent variance is nearer to 1."
            )
        return cls(scale, shape)

    def times(self, factor: Array | float) -> Self:
        return replace(self, scale=np.asarray(self.scale * factor))

    def take(self, people: Indices | int) -> Self:
        return type(self)(take(self.scale, people), take(self.shape, people))
