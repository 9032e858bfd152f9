"""The tables and the people that the variants of one scenario share."""

from dataclasses import dataclass, field
from pathlib import Path

from noisegame._common import user_path
from noisegame._scenario.building import source_of
from noisegame._scenario.examples import example_path
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.reading import headline_estimator
from noisegame._survey import Source
from noisegame._tables import READING_KEYS, Table, answers_yes_or_no, read_table

_NOT_OF_THE_POPULATION = {"inherent_variance", "beta", "answers", "people"}


@dataclass(eq=False)
class Cache:
    """Each is kept under the settings that it depends on."""

    folder: Path
    given_tables: dict[str | None, Table] = field(default_factory=dict)  # by their `file` key
    _tables: dict[tuple[Path, str], Table] = field(default_factory=dict)
    _yes_no: dict[str, bool] = field(default_factory=dict)
    latest: tuple[str, Source] | None = None  # one only: a sweep may try many large ones

    def tables_only(self) -> "Cache":
        return Cache(self.folder, self.given_tables, self._tables, self._yes_no)

    def table_path(self, settings: Settings) -> Path | None:
        """Return the file that the table is read from, if it is read from one."""
        file = (settings.market or settings.data).file
        if settings.data.example is not None:
            return example_path(settings.data.example, ".csv")
        if file is None or file in self.given_tables:
            return None
        return self.folder / user_path(file)

    def table(self, settings: Settings) -> Table | None:
        """Return the scenario's table, if it has one."""
        table, data = self._table_as_read(settings), settings.data
        if table is None or not (data.headers or data.group_prefixes):
            return table
        return table.as_exported(data.headers or {}, group_prefixes=bool(data.group_prefixes))

    def _table_as_read(self, settings: Settings) -> Table | None:
        keys = settings.market or settings.data
        path = self.table_path(settings)
        if path is None:
            return None if settings.data.without_table else self.given_tables.get(keys.file)
        known_as = (path, keys.model_dump_json(include=set(READING_KEYS)))
        if known_as not in self._tables:
            self._tables[known_as] = read_table(path, keys, name=keys.file or path.name)
        return self._tables[known_as]

    def answers_yes_or_no(self, settings: Settings) -> bool:
        """Say whether the scenario has a table whose answers are all yes or no."""
        keys, weights = settings.data, settings.design.weights
        known_as = keys.model_dump_json(exclude=_NOT_OF_THE_POPULATION) + repr(weights)
        if known_as not in self._yes_no:
            table, formula = self.table(settings), keys.formula
            found = (
                table is not None and formula and answers_yes_or_no(table, formula, keys, weights)
            )
            self._yes_no[known_as] = bool(found)
        return self._yes_no[known_as]

    def source(self, settings: Settings) -> Source:
        """Return where the scenario's people come from."""
        known_as, latest = _population_key(settings), self.latest
        if latest is None or latest[0] != known_as:
            latest = self.latest = known_as, source_of(settings, self.table(settings))
        return latest[1]


def _population_key(settings: Settings) -> str:
    seed = settings.seed if settings.data.synthetic else None
    reports = settings.reports and (settings.reports, settings.privacy, settings.noise.name)
    estimator = settings.reports and headline_estimator(settings)
    columns = settings.columns, settings.design.columns
    stated = settings.data.model_dump_json(exclude=_NOT_OF_THE_POPULATION)
    return stated + repr((seed, columns, reports, estimator))
