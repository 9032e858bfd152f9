"""The values that decide a cell's results: those stated, the defaults, and the data."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa
from pydantic_core import to_jsonable_python

from noisegame._common import InputError, Section
from noisegame._scenario import SECTIONS, ResolvedScenario, Settings, sampling_of
from noisegame._sweep.cell import Values, merged
from noisegame._sweep.kind import StudyKind
from noisegame._tables import Table, file_digest, parse_formula

# Keys whose default depends on other keys or on the table, and the value that a study takes.
# Stating that value must give the same study. Each may run for every cell, so it must be quick.
COMPUTED: dict[str, Callable[[ResolvedScenario], Any]] = {
    "data.answer_type": lambda scenario: "yes_no" if scenario.typed_settings.yes_no else "number",
    "design.variance": lambda scenario: sampling_of(scenario.typed_settings).variance,
    "cost.mean_kept": lambda scenario: scenario.settings.mean_kept,
    "contributors.noise": lambda scenario: scenario.typed_settings.noise.name,
    "contributors.criterion": lambda scenario: scenario.settings.criterion,
    "study.alpha": lambda scenario: scenario.settings.study_alpha,
    "study.play": lambda scenario: "simulated" if scenario.settings.simulated else "equilibrium",
}
TABLE = "table"  # A digest stands for the file's name, so that a table may be moved or renamed.
FILE_KEYS = ("data.file", "market.file")
OF_A_MARKET = ("seed", "market", "study")
_NOT_OF_A_CELL = ("format", "sweep", "goal", "study.replicates", "data.as_read", "market.as_read")

Part = Callable[[ResolvedScenario], Values]


class InForce:
    """Reads the values in force in a scenario's variants, without judging their table."""

    def __init__(self, kind: StudyKind) -> None:
        self._kind = kind
        self._sections: dict[tuple[str, int], tuple[Any, Values]] = {}
        self._digests: dict[tuple[Any, ...], str | None] = {}
        self.files: dict[str, set[str]] = {}  # the digests of each file that was met, by its name

    def __call__(self, scenario: ResolvedScenario) -> Values:
        """Return every key's value. It is None in a section that is absent or does not apply."""
        return merged(part(scenario) for part in self.parts)

    @property
    def parts(self) -> list[Part]:
        """Functions that each give some of the keys, and read as few sections as they can."""
        return [
            *(partial(self._stated, name) for name in Settings.model_fields),
            lambda scenario: {TABLE: self._table(scenario)},
            *(partial(_computed, key) for key in COMPUTED),
            lambda scenario: self._kind.implied(scenario.settings),
        ]

    def _stated(self, name: str, scenario: ResolvedScenario) -> Values:
        apart = {*FILE_KEYS, *(COMPUTED if scenario.settings.market is None else ())}
        values = self._section(name, scenario.settings)
        return {key: value for key, value in values.items() if key not in apart}

    def _section(self, name: str, settings: Settings) -> Values:
        """A sweep's cells share their sections. Each is held here, so that its id stays its own."""
        applies = settings.market is None or name in OF_A_MARKET
        section = getattr(settings, name) if applies else None
        if (name, id(section)) not in self._sections:
            self._sections[name, id(section)] = section, dict(_values(name, section))
        return self._sections[name, id(section)][1]

    def _table(self, scenario: ResolvedScenario) -> str | None:
        settings = scenario.settings
        in_file = scenario.cache.table_path(settings) is not None
        if not in_file and scenario.table is None:
            return None
        # Any key may name a frame's column, while a file counts whole.
        holder = "market" if settings.market else "data"
        sections = [holder] if in_file else Settings.model_fields
        values = merged(self._section(name, settings) for name in sections)
        texts = tuple(value for value in values.values() if isinstance(value, str))
        keys = getattr(settings, holder)
        if (known_as := (texts, keys.sheet, keys.skip_rows)) not in self._digests:
            if in_file:
                digest = _file_digest(scenario)
                self.files.setdefault(table_name(scenario), set()).add(digest)
            else:
                assert scenario.table is not None
                digest = _frame_digest(scenario.table, settings.data.formula, texts)
            self._digests[known_as] = digest
        return self._digests[known_as]


def _computed(key: str, scenario: ResolvedScenario) -> Values:
    if scenario.settings.market is None:
        with suppress(InputError):  # If the table is refused now, the stored value stands.
            return {key: COMPUTED[key](scenario)}
    return {}


def _values(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if key in _NOT_OF_A_CELL:
        return
    if key not in SECTIONS:
        yield key, to_jsonable_python(value)
        return
    if field_default(key) is None:  # an optional section, which matters even if it is empty
        yield key, None if value is None else True
    for name in SECTIONS[key].model_fields:
        yield from _values(f"{key}.{name}", getattr(value, name, None))


def field_default(key: str) -> Any:
    """Return a key's default, as far as that depends on nothing else."""
    section, _, name = key.rpartition(".")
    field = SECTIONS[section].model_fields[name]
    return None if field.is_required() else to_jsonable_python(field.default)


def stated_keys(section: Section, prefix: str = "") -> set[str]:
    """Return the keys and sections that a scenario sets."""
    keys = set()
    for name in section.given(*type(section).model_fields):
        keys.add(prefix + name)
        if isinstance(inner := getattr(section, name), Section):
            keys |= stated_keys(inner, f"{prefix}{name}.")
    return keys


def table_name(scenario: ResolvedScenario) -> str:
    settings = scenario.settings
    return (settings.market or settings.data).file or settings.data.example or "the table"


def _file_digest(scenario: ResolvedScenario) -> str:
    try:
        return str(scenario.data_digest)
    except InputError:  # A file that is refused today may be one that a stored study used.
        settings = scenario.settings
        if (path := scenario.cache.table_path(settings)) is None or not path.is_file():
            raise
        return file_digest(path.read_bytes(), settings.market or settings.data)


def _frame_digest(table: Table, formula: str | None, texts: tuple[str, ...]) -> str:
    """Digest the columns that the formula or any key names: their values, and not their types."""
    used = list(parse_formula(formula, table).columns.values()) if formula else []
    for text in sorted(texts):
        with suppress(InputError):
            used.append(table.find(text))
    digest = hashlib.sha256()
    for position in dict.fromkeys(used):
        digest.update(json.dumps(table.columns[position]).encode())
        digest.update(_column_bytes(table.cells[position].combine_chunks()))
    return digest.hexdigest()


def _column_bytes(cells: pa.Array) -> bytes:
    if pa.types.is_dictionary(cells.type):  # The first category is the reference level.
        return _column_bytes(cells.dictionary) + _column_bytes(cells.indices)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        numbers = cells.cast(pa.float64(), safe=False).fill_null(float("nan"))
        return bytes(numbers.to_numpy().astype("<f8").tobytes())
    return json.dumps(cells.to_pylist(), default=str).encode()
