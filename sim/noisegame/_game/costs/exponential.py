"""Privacy costs that grow exponentially with the precision."""

import math
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, Flags
from noisegame._game.costs.curves import NEARLY_LINEAR, cubic_root
from noisegame._game.costs.family import CostFamily


@dataclass(frozen=True, eq=False)
class ExponentialCost:
    """The privacy cost scale·(e^(rate·λ) − 1). It is nearly linear at first, so some opt out.

    Args:
        scale: A number or one per person, not negative.
        rate: A number or one per person, above 0.

    Example:
        >>> ExponentialCost(scale=0.5, rate=3)
        ExponentialCost(scale=0.5, rate=3.0)
    """

    scale: ArrayLike = 1.0
    rate: ArrayLike = 1.0

    def __post_init__(self) -> None:
        ExponentialCosts.check(self)


class ExponentialCosts(CostFamily):
    """c·(e^(rλ) − 1), with r as the shape."""

    name = "exponential"
    public = ExponentialCost
    shape_key = "rate"
    shape_bounds = MappingProxyType({"above": 0})
    formula = "scale·(e^(rate·λ) − 1)"
    words = "grows exponentially with their precision, at the rate {shape}"

    @staticmethod
    def log_size(shape: Array, cap: float) -> Array:
        return shape * cap

    @staticmethod
    def compiled_value(scale: float, shape: float, z: float) -> float:
        return scale * math.expm1(shape * z)

    @staticmethod
    def compiled_slope(scale: float, shape: float, z: float) -> tuple[float, float]:
        return scale * shape * math.exp(shape * z), shape * z

    def value(self, precisions: Array) -> Array:
        return self.scale * np.expm1(self.shape * precisions)

    def slope(self, precisions: Array) -> Array:
        return self.scale * self.shape * np.exp(self.shape * precisions)

    def curvature(self, precisions: Array) -> Array:
        return self.shape * self.slope(precisions)

    def elasticity(self, precisions: Array, slope: Array) -> Array:
        return self.shape * precisions

    def nearly_linear(self, precision: float) -> Flags:
        return self.shape * precision < 2 * NEARLY_LINEAR

    def supply(self, gain: Array, floor: Array, ceiling: Array) -> Array:
        z = np.log(gain / (self.scale * self.shape)) / self.shape
        return np.minimum(np.fmax(z, floor, out=z), ceiling, out=z)

    def balance(
        self, gain: Array, pull: Array, floor: Array, ceiling: Array, near: Array | None = None
    ) -> Array:
        near = self.supply(gain, floor, ceiling) if near is None else near
        slope = self.slope(near)  # along its tangent, the balance is a cubic
        near = cubic_root(self.shape * slope, slope * (1 - self.shape * near) - gain, pull)
        near = np.minimum(np.fmax(near, floor), ceiling)
        return super().balance(gain, pull, floor, ceiling, near)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        return 1 / (self.shape * gain)
