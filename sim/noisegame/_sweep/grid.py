"""A sweep's cells: every combination of its values, checked before any work starts."""

from __future__ import annotations

import hashlib
import json
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

from noisegame._common import MAX_CELLS, Caveat, InputError, NoisegameWarning, one_thread
from noisegame._scenario import ResolvedScenario, Settings, changed, validate_section
from noisegame._sweep.kind import CostEstimate, StudyKind
from noisegame._sweep.results import describe_cell, is_number, value_text
from noisegame._sweep.user_code import fingerprint

_MOST_CORNERS = 256
_SECONDS_TO_TRY_ALL = 5
_MOST_CAVEATS = 20
# Whatever else a scenario says decides its results, and so tells one cell from another.
NOT_OF_A_CELL: dict[str, Any] = {"sweep": True, "goal": True, "study": {"replicates"}}


@dataclass(frozen=True, slots=True)
class Cell:
    position: int
    values: dict[str, Any]  # by swept key
    identity: str  # a digest of its settings and data, which no other cell affects
    seed: int
    replicates: int
    cost: CostEstimate


class Grid:
    """The cells of a scenario's sweep. The last key changes fastest."""

    def __init__(self, scenario: ResolvedScenario, kind: StudyKind) -> None:
        self.kind = kind
        self.code = "" if kind.code is None else fingerprint(kind.code)
        self.sweep = scenario.settings.sweep
        _check_shape(self.sweep)
        # Solved afresh: BLAS rounds differently on the several threads that a caller uses.
        self.base = scenario.with_settings({"sweep": None}).unsolved()
        self.digests: dict[str, set[str]] = {}  # by the name of each table that is used
        self._document = self.base.settings.model_dump(exclude_unset=True, exclude_none=True)
        # One thread, as on the workers, which inherit the cost scales that are found here.
        with one_thread(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NoisegameWarning)
            self._check_the_goal_matters()
            self.cells = list(self._cells())
            self._try_the_games()
        self.base.cache.latest = None  # quicker to build again than to send to a worker
        self.caveats = _one_of_each_kind(
            [w.message.args[0] for w in caught if isinstance(w.message, NoisegameWarning)]
        )

    def _check_the_goal_matters(self) -> None:
        """A goal is a plan's, and only some of its keys tell one cell from another."""
        for key in (key for key in self.sweep if key.partition(".")[0] == "goal"):
            if self.base.settings.goal is None:
                raise _no_effect(key)
            with naming_cell({key: self.sweep[key]}):
                cells = [self.base.with_settings({key: value}) for value in self.sweep[key]]
            if len({value_text(self.kind.implied(cell.settings)) for cell in cells}) < 2:
                raise _no_effect(key)

    def _cells(self) -> Iterator[Cell]:
        """Each section's variants are checked once, however many cells share them."""
        keys, lists = list(self.sweep), list(self.sweep.values())
        places: dict[str, list[int]] = {}
        for place, key in enumerate(keys):
            places.setdefault(key.partition(".")[0], []).append(place)
        first_values = {key: values[0] for key, values in self.sweep.items()}
        with naming_cell(first_values):
            first = self.base.with_settings(first_values).check()
        texts = {name: self._text(first.settings, name) for name in Settings.model_fields}
        size = self.kind.size(first)
        variants: dict[tuple[Any, ...], tuple[Any, str]] = {}
        for position, choice in enumerate(product(*(range(len(each)) for each in lists))):
            values = {key: each[i] for key, each, i in zip(keys, lists, choice, strict=True)}
            sections = {}
            for name, own in places.items():
                known_as = (name, *(choice[place] for place in own))
                if known_as not in variants:
                    variants[known_as] = self._variant(
                        name, {keys[p]: values[keys[p]] for p in own}
                    )
                sections[name], texts[name] = variants[known_as]
            settings = first.settings.model_copy(update=sections)
            implied = self.kind.implied(settings)
            texts["beyond the sections"] = self.code + (value_text(implied) if implied else "")
            identity = hashlib.sha256("".join(sorted(texts.values())).encode()).hexdigest()[:32]
            cost = self.kind.cost(settings, *size)
            yield Cell(position, values, identity, settings.seed, settings.study.replicates, cost)

    def _variant(self, name: str, values: dict[str, Any]) -> tuple[Any, str]:
        try:
            alone = {name: self._document[name]} if name in self._document else {}
            section = validate_section(name, changed(alone, values), self.base.name)
            return section, self._text(self.base.settings.model_copy(update={name: section}), name)
        except InputError:
            with naming_cell(values):
                raise

    def _text(self, settings: Settings, name: str) -> str:
        """Describe a section. Defaults are left out, so that a new key changes no identity."""
        stated = settings.model_dump(include={name}, exclude=NOT_OF_A_CELL, exclude_defaults=True)
        holds_the_table = name == ("market" if settings.market else "data")
        if holds_the_table and (table := self.base.cache.table(settings)) is not None:
            section = stated.setdefault(name, {})
            label = section.get("file") or section.get("example") or "the table"
            self.digests.setdefault(label, set()).add(table.digest)
            section["file"] = table.digest  # so that a table may be moved or renamed
        return "" if stated.get(name, {}) == {} else json.dumps(stated, sort_keys=True)

    def _try_the_games(self) -> None:
        """Build each cell's game, or a large grid's extremes, for what only the data can refuse."""
        quick = sum(cell.cost.setup for cell in self.cells) <= _SECONDS_TO_TRY_ALL
        for values in [cell.values for cell in self.cells] if quick else _corners(self.sweep):
            with naming_cell(values):
                scenario = self.base.with_settings(values).check()
                self.kind.experiment(scenario)
            for caveat in self.kind.scenario_caveats(scenario):
                warnings.warn(caveat, NoisegameWarning, stacklevel=1)


@contextmanager
def naming_cell(values: Mapping[str, Any]) -> Iterator[None]:
    """Say in any refusal which of the sweep's values it is about."""
    try:
        yield
    except InputError as error:
        if not values:
            raise
        raise InputError(f"In [sweep], where {describe_cell(values)}: {error}") from None


def _one_of_each_kind(caveats: list[Caveat]) -> list[Caveat]:
    """Cells give the same few caveats, with other numbers in them."""
    kinds: dict[str, Caveat] = {}
    for caveat in caveats:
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
