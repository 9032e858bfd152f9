"""Privacy costs that are a power of the precision."""

from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, Flags
from noisegame._game.costs.curves import LOG_NEGLIGIBLE, NEARLY_LINEAR, compact
from noisegame._game.costs.family import CostFamily


@dataclass(frozen=True, eq=False)
class PowerCost:
    """The privacy cost scale·λ^exponent: the monomial costs of Ioannidis and Loiseau (2013).

    Args:
        scale: A number or one per person, not negative.
        exponent: A number or one per person, at least 1. At 1, most people opt out.

    Example:
        >>> PowerCost(scale=0.5, exponent=3)
        PowerCost(scale=0.5, exponent=3.0)
    """

    scale: ArrayLike = 1.0
    exponent: ArrayLike = 2.0

    def __post_init__(self) -> None:
        PowerCosts.check(self)


class PowerCosts(CostFamily):
    """c·λ^k, with k as the shape."""

    name = "power"
    public = PowerCost
    shape_key = "exponent"
    shape_bounds = MappingProxyType({"at_least": 1})
    formula = "scale·λ^exponent"
    words = "grows as their precision to the power {shape}. One pilot cannot tell this exponent"

    @staticmethod
    def log_size(shape: Array, cap: float) -> Array:
        return np.abs(shape * np.log(cap))

    @staticmethod
    def compiled_value(scale: float, shape: float, z: float) -> float:
        return scale * (z * z if shape == 2 else z**shape)

    @staticmethod
    def compiled_slope(scale: float, shape: float, z: float) -> tuple[float, float]:
        power = z if shape == 2 else 1.0 if shape == 1 else z ** (shape - 1)
        return scale * shape * power, shape - 1

    def value(self, precisions: Array) -> Array:
        return self.scale * _power(precisions, self.shape)

    def slope(self, precisions: Array) -> Array:
        return self.scale * (self.shape * _power(precisions, self.shape - 1))

    def curvature(self, precisions: Array) -> Array:
        factor = self.scale * self.shape * (self.shape - 1)
        curvature = factor * _power(precisions, self.shape - 2)
        return curvature if factor.all() else np.where(factor > 0, curvature, 0.0)

    def elasticity(self, precisions: Array, slope: Array) -> Array:
        return self.shape - 1

    def nearly_linear(self, precision: float) -> Flags:
        return self.shape < 1 + NEARLY_LINEAR

    def supply(self, gain: Array, floor: Array, ceiling: Array) -> Array:
        # z = (gain/(ck))^(1/(k−1)), which jumps from 0 to ∞ if k = 1. fmax takes 0/0 to the floor.
        if not self.shape.ndim and self.shape == 1:
            return np.where(gain > self.scale, ceiling, floor)
        z = gain / self.scale
        z /= self.shape
        if self.shape.ndim or self.shape != 2:
            log_z, log_ceiling = np.log(z, out=z), np.log(compact(ceiling))
            log_z /= self.shape - 1
            least = log_ceiling + LOG_NEGLIGIBLE
            matters = log_z > least
            z = np.exp(np.clip(log_z, least, log_ceiling + 1, out=z), out=z)
            z *= matters
        return np.minimum(np.fmax(z, floor, out=z), ceiling, out=z)

    def balance(
        self, gain: Array, pull: Array, floor: Array, ceiling: Array, near: Array | None = None
    ) -> Array:
        if near is None:
            near = np.maximum(
                self.supply(gain, floor, ceiling), self.dominant_strategy(pull, floor, ceiling)
            )
        return super().balance(gain, pull, floor, ceiling, near)

    def supply_slope(self, supplied: Array, gain: Array) -> Array:
        return supplied / gain / (self.shape - 1)

    def dominant_strategy(self, pull: Array, floor: Array, ceiling: Array) -> Array:
        z = _power(pull / (self.scale * self.shape), 1 / (self.shape + 1))
        return np.minimum(np.fmax(z, floor), ceiling)


def _power(base: Array, exponent: Array) -> Array:
    # NumPy has fast paths for squares and the like only when the exponent is a Python number.
    return base ** (exponent if np.ndim(exponent) else float(exponent))
