"""The scenarios of a sweep's cells, which share their sections and what follows from those."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from itertools import product
from operator import itemgetter
from typing import Any, TypeVar

from noisegame._scenario import ResolvedScenario, Settings
from noisegame._sweep.cell import Values, naming_cell

T = TypeVar("T")

_read: ContextVar[set[str]] = ContextVar("read")


class _WatchedSettings(Settings):
    """Notes which of its attributes are read. A copy or a dump reads `__dict__`."""

    def __getattribute__(self, name: str) -> Any:
        _read.get(set()).add(name)
        return super().__getattribute__(name)


class Variants:
    """Every combination of a sweep's values. The last key changes fastest."""

    def __init__(
        self,
        first: ResolvedScenario,
        sweep: Mapping[str, Sequence[Any]],
        section_of: Callable[[str, Values], Any],
    ) -> None:
        """Each section's variants are made once, by `section_of` its name and swept values."""
        self._first = first
        self.values = [dict(zip(sweep, each, strict=True)) for each in product(*sweep.values())]
        choices = list(product(*(range(len(each)) for each in sweep.values())))
        places: dict[str, dict[str, int]] = {}
        for place, key in enumerate(sweep):
            places.setdefault(key.partition(".")[0], {})[key] = place
        self._known_as: dict[str, list[Any]] = {}  # for each swept section, each cell's variant
        self._sections: dict[str, dict[Any, Any]] = {}
        for name, own in places.items():
            known_as = self._known_as[name] = list(map(itemgetter(*own.values()), choices))
            self._sections[name] = {
                variant: section_of(name, {key: values[key] for key in own})
                for variant, values in dict(zip(known_as, self.values, strict=True)).items()
            }

    def each(self, function: Callable[[ResolvedScenario], T]) -> list[T]:
        """Return a function's value in every cell. It is called once for all the cells that agree
        in the sections that it reads, which are found by watching it."""
        swept, read = self._sections.keys(), set[str]()
        keys: list[Any] = [()] * len(self.values)
        known: dict[Any, T] = {}
        results = []
        for cell in range(len(keys)):
            if keys[cell] not in known:
                token = _read.set(seen := set[str]())
                try:
                    with naming_cell(self.values[cell]):
                        result = function(self._scenario(cell, watched=read != swept))
                finally:
                    _read.reset(token)
                if more := (swept if "__dict__" in seen else swept & seen) - read:
                    read |= more
                    keys = list(zip(*(self._known_as[name] for name in read), strict=True))
                    known.clear()
                known[keys[cell]] = result
            results.append(known[keys[cell]])
        return results

    def _scenario(self, cell: int, *, watched: bool) -> ResolvedScenario:
        first = self._first
        sections = {name: each[self._known_as[name][cell]] for name, each in self._sections.items()}
        settings = first.settings.model_copy(update=sections)
        if watched:
            object.__setattr__(settings, "__class__", _WatchedSettings)
        return ResolvedScenario(first.name, settings, first.cache, first.source)
