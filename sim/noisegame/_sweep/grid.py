"""A sweep's cells: every combination of its values, checked before any work starts."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from noisegame._common import MAX_CELLS, Caveat, InputError, NoisegameWarning, one_thread
from noisegame._scenario import ResolvedScenario, changed, validate_section
from noisegame._sweep.cell import Cell, CostEstimate, is_number, naming_cell, value_text
from noisegame._sweep.experiment import Experiment
from noisegame._sweep.in_force import InForce
from noisegame._sweep.kind import StudyKind
from noisegame._sweep.variants import Variants

_MOST_CORNERS = 256
_SECONDS_TO_TRY_ALL = 5
_MOST_CAVEATS = 20
_NOT_ESTIMATED = CostEstimate(0, 0, 0)


@dataclass(frozen=True)
class Experiments:
    """Builds any cell's experiment. It holds the data, so that tasks carry only swept values."""

    base: ResolvedScenario
    kind: StudyKind

    def __call__(self, values: Mapping[str, Any]) -> Experiment:
        return self.kind.experiment(self.base.with_settings(values))


class Grid:
    """The cells of a scenario's sweep. Only `check` judges their table, or solves a game."""

    def __init__(self, scenario: ResolvedScenario, kind: StudyKind) -> None:
        self.scenario, self.kind, self.sweep = scenario, kind, scenario.settings.sweep
        _check_shape(self.sweep)
        self.first_values = {key: values[0] for key, values in self.sweep.items()}
        # Solved afresh: the caller may have solved it on several threads.
        self.base = scenario.with_settings({"sweep": None}).unsolved()
        self.in_force = InForce(kind)
        self._document = self.base.settings.model_dump(exclude_unset=True, exclude_none=True)
        self._check_the_goal_matters()

    def variant(self, values: Mapping[str, Any]) -> ResolvedScenario:
        with naming_cell(values):
            return self.base.with_settings(values)

    @contextmanager
    def naming_first_cell(self) -> Iterator[None]:
        """Name its swept values in a refusal, unless the scenario is refused without them too."""
        try:
            with naming_cell(self.first_values):
                yield
        except InputError:
            self.base.check()
            raise

    @cached_property
    def variants(self) -> Variants:
        return Variants(self.variant(self.first_values), self.sweep, self._section)

    def cells(self, identities: Iterable[str]) -> list[Cell]:
        """Return the cells, with no cost yet."""
        variants = self.variants
        seeds = variants.each(lambda scenario: scenario.settings.seed)
        sizes = variants.each(lambda scenario: scenario.settings.study.replicates)
        fields = zip(variants.values, identities, seeds, sizes, strict=True)
        return [Cell(position, *each, _NOT_ESTIMATED) for position, each in enumerate(fields)]

    def check(self) -> tuple[list[CostEstimate], list[Caveat]]:
        """Refuse what only the data can. Return each cell's cost, and the caveats that were met.

        Each cell's game is built, or those at a large grid's extremes.
        """
        # One thread, as on the workers: BLAS rounds differently on several.
        with one_thread(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NoisegameWarning)
            with self.naming_first_cell():
                size = self.kind.size(self.base.with_settings(self.first_values).check())
            costs = self.variants.each(lambda scenario: self.kind.cost(scenario.settings, *size))
            quick = sum(cost.setup for cost in costs) <= _SECONDS_TO_TRY_ALL
            for values in self.variants.values if quick else _corners(self.sweep):
                with naming_cell(values):
                    scenario = self.base.with_settings(values).check()
                    self.kind.experiment(scenario)
                for caveat in self.kind.scenario_caveats(scenario):
                    warnings.warn(caveat, NoisegameWarning, stacklevel=1)
        self.base.cache.latest = None  # quicker to build again than to send to a worker
        met = [each.message for each in caught if isinstance(each.message, NoisegameWarning)]
        return costs, _one_of_each_kind([warning.args[0] for warning in met])

    def _check_the_goal_matters(self) -> None:
        """A goal is a plan's, and only some of its keys tell one cell from another."""
        for key in (key for key in self.sweep if key.partition(".")[0] == "goal"):
            if self.base.settings.goal is None:
                raise _no_effect(key)
            with naming_cell({key: self.sweep[key]}):
                cells = [self.base.with_settings({key: value}) for value in self.sweep[key]]
            if len({value_text(self.kind.implied(cell.settings)) for cell in cells}) < 2:
                raise _no_effect(key)

    def _section(self, name: str, values: dict[str, Any]) -> Any:
        with naming_cell(values):
            alone = {name: self._document[name]} if name in self._document else {}
            return validate_section(name, changed(alone, values), self.base.name)


def _one_of_each_kind(warned: list[str]) -> list[Caveat]:
    """Cells give the same few caveats, with other numbers in them."""
    kinds: dict[str, Caveat] = {}
    for text in warned:
        caveat = text if isinstance(text, Caveat) else Caveat("warning", text)
        kinds.setdefault(re.sub(r"\d", "", caveat), caveat)
    return list(kinds.values())[:_MOST_CAVEATS]


def _no_effect(key: str) -> InputError:
    return InputError(f'In [sweep], "{key}" has no effect on a study. Remove it.')


def _check_shape(sweep: Mapping[str, Sequence[Any]]) -> None:
    cells = math.prod(map(len, sweep.values()))
    if cells > MAX_CELLS:
        raise InputError(
            f"[sweep] has more than the limit of {MAX_CELLS:,} cells: "
            f"{' × '.join(f'{len(values):,}' for values in sweep.values())}. "
            "Give fewer values, or split it into several studies."
        )
    for key, values in sweep.items():
        if key.partition(".")[0] in ("sweep", "format"):
            raise _no_effect(key)
        if not values:
            raise InputError(f'In [sweep], "{key}" has no values. Give at least one, or remove it.')
        seen = set()
        for value in values:
            if (known_as := value if is_number(value) else value_text(value)) in seen:
                raise InputError(f'In [sweep], "{key}" lists {value_text(value)} twice. Keep one.')
            seen.add(known_as)


def _corners(sweep: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return every combination of extremes or, if those are many, each extreme at both ends."""
    extremes = {key: _extremes(values) for key, values in sweep.items()}
    if math.prod(map(len, extremes.values())) <= _MOST_CORNERS:
        return [dict(zip(extremes, each, strict=True)) for each in product(*extremes.values())]
    ends = [{key: values[end] for key, values in extremes.items()} for end in (0, -1)]
    changes = [{key: value} for key, values in extremes.items() for value in values]
    return [end | change for end in ends for change in changes]


def _extremes(values: Sequence[Any]) -> list[Any]:
    """Return the least and the greatest number, and every value that is not a number."""
    numbers = [value for value in values if is_number(value)]
    others = [value for value in values if not is_number(value)]
    return [*sorted({min(numbers), max(numbers)} if numbers else ()), *others]
