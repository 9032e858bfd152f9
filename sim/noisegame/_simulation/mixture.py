"""Who has which behaviour."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, real_number, stream
from noisegame._game import TYPED
from noisegame._simulation.agents import Contributor

Factory = Callable[[Any, int], Contributor]  # of a Simulation and a person
Mixture = Factory | Mapping[Factory, float] | Iterable[Factory]


@dataclass(eq=False)
class Cast:
    """What builds each person."""

    factories: list[Factory]  # those that somebody has
    kinds: NDArray  # each person's place among them

    def factory(self, person: int) -> Factory:
        return self.factories[self.kinds.item(person)]

    def add(self, like: int) -> None:
        self.kinds = np.append(self.kinds, self.kinds[like])


def cast_of(contributor: Any, fixed: NDArray, seed: int) -> Cast:
    """Return who has which behaviour. Those who are `fixed` have no choice to make."""
    if isinstance(contributor, Mapping):
        return _drawn(contributor, fixed, seed)
    if (
        callable(contributor)
        or isinstance(contributor, str)
        or not isinstance(contributor, Iterable)
    ):
        return Cast([_checked(contributor)], np.zeros(len(fixed), np.int64))
    factories = [_checked(each) for each in contributor]
    if len(factories) != len(fixed):
        raise InputError(
            f"contributor lists {len(factories):,} behaviours, but there are {len(fixed):,} "
            "people. Give one for each, or shares such as {Logit: 0.3}."
        )
    distinct = {id(each): each for each in factories}
    places = {key: place for place, key in enumerate(distinct)}
    return Cast([*distinct.values()], np.array([places[id(each)] for each in factories], np.int64))


def _drawn(shares: Mapping[Any, float], fixed: NDArray, seed: int) -> Cast:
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
    ends = np.floor(np.cumsum(sizes) * people + 0.5).clip(max=people).astype(int)
    counts = np.diff([0, *ends, people])
    had, dealt = np.flatnonzero(counts), np.empty(people, np.int64)
    dealt[queue] = np.repeat(np.arange(len(had)), counts[had])
    return Cast([kinds[kind] for kind in had], dealt)


def _checked(factory: Any) -> Factory:
    if not (issubclass(factory, Contributor) if isinstance(factory, type) else callable(factory)):
        raise InputError(
            f"contributor must be a subclass of Contributor, or a function of (model, person) that "
            f"builds one, not {factory!r}. Give the class itself."
        )
    return factory
