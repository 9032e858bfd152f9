"""Who has which behaviour."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, real_number, stream
from noisegame._game import TYPED
from noisegame._simulation.agents import Contributor

Factory = Callable[[Any, int], Contributor]  # of a Simulation and a person
Mixture = Factory | Mapping[Factory, float] | Iterable[Factory]


def factories_of(contributor: Any, fixed: NDArray, seed: int) -> list[Factory]:
    """Return what builds each person. Those who are `fixed` have no choice to make."""
    if isinstance(contributor, Mapping):
        return _drawn(contributor, fixed, seed)
    if (
        callable(contributor)
        or isinstance(contributor, str)
        or not isinstance(contributor, Iterable)
    ):
        return [_checked(contributor)] * len(fixed)
    factories = [_checked(each) for each in contributor]
    if len(factories) != len(fixed):
        raise InputError(
            f"contributor lists {len(factories):,} behaviours, but there are {len(fixed):,} "
            "people. Give one for each, or shares such as {Logit: 0.3}."
        )
    return factories


def _drawn(shares: Mapping[Any, float], fixed: NDArray, seed: int) -> list[Factory]:
    """Deal out the shares, as nearly as whole people allow. The rest best-respond."""
    kinds = [*map(_checked, shares), Contributor]
    sizes = [real_number(share, "A behaviour's share", at_least=0) for share in shares.values()]
    if sum(sizes) > 1 + TYPED:
        raise InputError(
            f"The behaviours' shares add up to {sum(sizes):.10g}. Make them add up to at most 1: "
            "the rest best-respond."
        )
    people = len(fixed)
    queue = stream(seed, "behaviours").permutation(people)
    queue = queue[np.argsort(fixed[queue], kind="stable")]  # a behaviour is lost on the fixed
    ends = np.floor(np.cumsum(sizes) * people + 0.5)
    return [kinds[kind] for kind in np.searchsorted(ends, np.argsort(queue), "right").tolist()]


def _checked(factory: Any) -> Factory:
    if not (issubclass(factory, Contributor) if isinstance(factory, type) else callable(factory)):
        raise InputError(
            f"contributor must be a subclass of Contributor, or a function of (model, person) that "
            f"builds one, not {factory!r}. Give the class itself."
        )
    return factory
