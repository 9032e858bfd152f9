"""The privacy costs that users choose from. Their mathematics is in cost_curves.py."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, InputError, bounded_array, per_person, read_only
from noisegame._game.costs.curves import Costs, ExponentialCosts, PowerCosts
from noisegame._game.costs.custom import CustomCosts

_LARGEST_LOG_COST = 600.0  # leaves room below the largest float for sums and slopes


@dataclass(frozen=True, eq=False)
class PowerCost:
    """scale·λ^exponent, each a number or one per person. The exponent is at least 1."""

    scale: ArrayLike = 1.0
    exponent: ArrayLike = 2.0

    def __post_init__(self) -> None:
        _keep_checked(self, "scale", at_least=0)
        _keep_checked(self, "exponent", at_least=1)

    def _for_people(self, people: int, cap: float) -> Costs:
        scale, exponent = _parameters(self, people, "scale", "exponent")
        _check_size(scale, np.abs(exponent * np.log(cap)), "exponent")
        return PowerCosts(scale, exponent)


@dataclass(frozen=True, eq=False)
class ExponentialCost:
    """scale·(e^(rate·λ) − 1), each a number or one per person."""

    scale: ArrayLike = 1.0
    rate: ArrayLike = 1.0

    def __post_init__(self) -> None:
        _keep_checked(self, "scale", at_least=0)
        _keep_checked(self, "rate", above=0)

    def _for_people(self, people: int, cap: float) -> Costs:
        scale, rate = _parameters(self, people, "scale", "rate")
        _check_size(scale, rate * cap, "rate")
        return ExponentialCosts(scale, rate)


@dataclass(frozen=True, eq=False)
class CustomCost:
    """Your own convex, non-decreasing cost of a precision, with its derivative.

    Both are called as `function(precisions, *parameters)`, and are fastest if they work on NumPy
    arrays. Each of the parameters is a number or one per person.
    """

    value: Callable[..., ArrayLike]
    derivative: Callable[..., ArrayLike]
    parameters: Sequence[ArrayLike] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        if not (callable(self.value) and callable(self.derivative)):
            raise InputError("CustomCost takes two functions: the cost, and its derivative.")
        if not isinstance(self.parameters, list | tuple):
            raise InputError(
                "CustomCost's parameters must be a list with an entry for each further argument "
                "of its functions. For one array of scales, give parameters=[scales]."
            )

    def _for_people(self, people: int, cap: float) -> Costs:
        parameters = [
            per_person(values, people, f"CustomCost parameters[{index}]").copy()
            for index, values in enumerate(self.parameters)
        ]
        return CustomCosts.checked(self.value, self.derivative, parameters, people, cap)


Cost = PowerCost | ExponentialCost | CustomCost


def _keep_checked(cost: Cost, name: str, **bounds: float) -> None:
    values = bounded_array(getattr(cost, name), f"The cost's {name}", **bounds)
    object.__setattr__(cost, name, read_only(values.copy()) if values.ndim else float(values))


def _parameters(cost: Cost, people: int, *names: str) -> list[Array]:
    """Return each parameter as a 0-d array if everyone shares it, which is faster."""
    arrays = [per_person(getattr(cost, name), people, f"The cost's {name}") for name in names]
    return [np.array(array.flat[0]) if array.min() == array.max() else array for array in arrays]


def _check_size(scale: Array, log_growth: Array, name: str) -> None:
    if np.log(max(scale.max(), 1.0)) + log_growth.max() > _LARGEST_LOG_COST:
        raise InputError(
            "The privacy cost of an honest answer is too extreme to compute with. Lower the "
            f"cost's {name} or scale, or change the answers' units so that the inherent variance "
            "is nearer to 1."
        )
