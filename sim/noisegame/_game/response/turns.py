"""Behaviours other than the best response, compiled.

A built-in behaviour is written once, as its `choose` method. An agent runs it as Python. For the
array engine, numba compiles the same method with a `Turn` as `self`, whose methods are in this
file. Each must give the same bits as its namesake in `Contributor`.
"""

import inspect
import math
import zlib
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from numpy.typing import NDArray

from noisegame._game.response import kernels
from noisegame._game.response.compiling import (
    helper,
    kernel,
    long_kernel,
    method,
    prefetch,
)
from noisegame._game.response.kernels import CEILING, DOUBT, DRAWN, FLOOR, MINIMUM, PRECISION

_RULE, _PARAMETER, _FIRST_LEVEL, _END_OF_LEVELS = range(4)  # columns of Roles.settings


class Roles(NamedTuple):
    """Who behaves how. People of one kind have the same behaviour, parameter and levels."""

    kinds: NDArray  # (n,)
    settings: NDArray  # a row for each kind
    levels: NDArray  # the precisions that each kind chooses among, rising, one kind after another
    scratch: NDArray  # (2, the most levels of any kind)


class Turn(NamedTuple):
    """One person as they choose. Their stake is the one that the workspace holds."""

    person: int
    precision: float
    people: NDArray
    numbers: NDArray
    starts: NDArray  # of each person's neighbours in `linked`; empty if everyone sees everyone
    linked: NDArray
    uniforms: NDArray
    levels: NDArray
    scratch: NDArray
    cost_unit: float
    parameter: float


class Neighbour(NamedTuple):
    """Someone else, of whom only the cost at their present precision may be asked."""

    person: int
    precision: float
    people: NDArray
    numbers: NDArray


class Rule(NamedTuple):
    """A behaviour's `choose`, and the name under which it reads its number, if it has one."""

    choose: Callable
    parameter: str | None


@helper
def _nearest(precision: float, floor: float, minimum: float, ceiling: float) -> float:
    if precision == 0 and floor == 0:
        return 0.0
    return min(max(precision, max(floor, minimum)), ceiling)


@kernel
def allowed_levels(
    levels: NDArray, floor: float, minimum: float, ceiling: float, allowed: NDArray
) -> int:
    """Fill in the distinct precisions that rising levels give under the rules, and count them."""
    count, last = 0, -1.0
    for index in range(len(levels)):
        precision = _nearest(levels[index], floor, minimum, ceiling)
        if precision != last:
            allowed[count] = last = precision
            count += 1
    return count


@method
def best_response(self: Turn) -> float:
    stake = kernels.held_stake(self.numbers)
    return kernels.respond(stake, self.people[self.person], self.numbers)


@method
def cost_at(self: Turn, precision: float) -> float:
    cost = kernels.cost_at(self.people, self.numbers, self.person, precision)
    if math.isnan(cost):
        self.numbers[DOUBT] = 1
    return cost


@method
def _allowed(self: Turn, precision: float) -> float:
    own = self.people[self.person]
    return _nearest(precision, own[FLOOR], self.numbers[MINIMUM], own[CEILING])


@method
def _cost_unit(self: Turn) -> float:
    return self.cost_unit


@method
def _uniform(self: Turn) -> float:
    self.numbers[DRAWN] += 1
    return self.uniforms[int(self.numbers[DRAWN]) - 1]


@method
def _options(self: Turn) -> tuple[NDArray, NDArray]:
    own, precisions, costs = self.people[self.person], self.scratch[0], self.scratch[1]
    count = allowed_levels(self.levels, own[FLOOR], self.numbers[MINIMUM], own[CEILING], precisions)
    if not kernels.costs_at(self.people, self.numbers, self.person, precisions[:count], costs):
        self.numbers[DOUBT] = 1
    return precisions[:count], costs[:count]


@method
def _any_neighbour(self: Any) -> Neighbour:
    other = self.person
    if len(self.starts):
        first, end = self.starts[other], self.starts[other + 1]
        if end > first:
            other = self.linked[first + int(self._uniform() * (end - first))]
    elif len(self.people) > 1:
        other = int(self._uniform() * (len(self.people) - 1))
        other += other >= self.person
    return Neighbour(other, self.people[other, PRECISION], self.people, self.numbers)


@method
def _neighbours_total(self: Turn) -> tuple[int, float]:
    if not len(self.starts):
        total = self.numbers[kernels.TOTAL] - self.precision
        if not total >= kernels.LEAST_SHARE * self.numbers[kernels.TOTAL_PEAK]:
            self.numbers[DOUBT] = 1
        return len(self.people) - 1, total
    first, end, total = self.starts[self.person], self.starts[self.person + 1], 0.0
    for link in range(first, end):
        total += self.people[self.linked[link], PRECISION]
    return end - first, total


def _choose(rule: float, turn: Any) -> float:
    """Stands for a mixture's rules, which `turns_of` puts in its place."""
    raise NotImplementedError


def _take_turns(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    kinds: NDArray,
    settings: NDArray,
    levels: NDArray,
    scratch: NDArray,
    starts: NDArray,
    linked: NDArray,
    uniforms: NDArray,
    order: NDArray,
    targets: NDArray,
    damping: float,
    negligible: float,
    cost_unit: float,
) -> tuple[int, bool]:
    """Let people choose in order, and move, or else fill in the `targets` if there are any.

    Return how many did, and whether the matrices must be factored afresh. Stop also before someone
    whose choice is in doubt.
    """
    for place in range(len(order)):
        upcoming = order[min(place + kernels.FETCH_AHEAD, len(order) - 1)]
        kernels.fetch(rows, people, upcoming)
        prefetch(kinds, upcoming)
        if len(starts):
            prefetch(starts, upcoming)
            prefetch(linked, starts[order[min(place + 2, len(order) - 1)]])
        person, drawn = order[place], numbers[DRAWN]
        own, role = people[person], settings[kinds[person]]
        kernels.look_at(rows, people, matrices, vectors, numbers, person)
        grid = levels[int(role[_FIRST_LEVEL]) : int(role[_END_OF_LEVELS])]
        arrays = people, numbers, starts, linked, uniforms, grid, scratch
        turn = Turn(person, own[PRECISION], *arrays, cost_unit, role[_PARAMETER])
        choice = _nearest(_choose(role[_RULE], turn), own[FLOOR], numbers[MINIMUM], own[CEILING])
        if numbers[DOUBT]:
            numbers[DOUBT], numbers[DRAWN] = 0.0, drawn
            return place, False
        choice = kernels.damped(own[PRECISION], choice, damping, numbers[MINIMUM])
        if choice < negligible and not max(own[FLOOR], numbers[MINIMUM]):
            choice = 0.0
        if len(targets):
            targets[person] = choice
        elif kernels.move(people, matrices, vectors, numbers, person, choice):
            return place + 1, True
    return len(order), False


@cache
def turns_of(rules: tuple[Rule, ...]) -> Callable:
    """Return `_take_turns` for people who follow any of these rules."""
    names = " ".join(rule.choose.__qualname__ for rule in rules).encode()
    sources = b"".join(Path(inspect.getfile(rule.choose)).read_bytes() for rule in rules)
    # As a global, and not in a closure, which numba would pickle to find its cache.
    loop = FunctionType(_take_turns.__code__, globals() | {"_choose": _first_of(rules, 0)})
    loop.__qualname__ = f"take_turns_{zlib.crc32(names + sources):08x}"
    return long_kernel(loop)


@cache
def _compiled(rule: Rule) -> tuple[Any, Any]:
    """Return `choose` for kernels, and the type of its `self`: a turn that names the parameter."""
    name = rule.parameter or "unused"
    return helper(rule.choose), namedtuple(f"Turn_{name}", [*Turn._fields[:-1], name])


def _first_of(rules: tuple[Rule, ...], first: int) -> Callable:
    own, named = _compiled(rules[first])
    later: Any = _first_of(rules, first + 1) if first + 1 < len(rules) else None

    def pick(rule: float, turn: Any) -> float:
        return own(named(*turn)) if rule == first else later(rule, turn)

    def last(rule: float, turn: Any) -> float:
        return own(named(*turn))

    chosen = pick if later else last
    # Compiled code is linked by name.
    chosen.__qualname__ += f"_{first}_" + "_".join(
        rule.choose.__qualname__ for rule in rules[first:]
    )
    return helper(chosen)
