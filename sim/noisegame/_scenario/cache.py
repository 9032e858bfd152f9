"""The slow steps from settings to a survey, remembered across the variants of one scenario."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from noisegame._common import InputError, check_size, user_path
from noisegame._game import scale_for_mean_kept
from noisegame._scenario.evidence import with_recovered_costs
from noisegame._scenario.examples import example_path
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import Population, synthetic_population, table_population
from noisegame._scenario.survey import Survey, baseline_game, copied_rows
from noisegame._tables import READING_KEYS, Table, TableKeys, read_table

_POPULATION_KEYS = {*TableKeys.model_fields, "file", "example", "synthetic", "formula"}


@dataclass(eq=False)
class Cache:
    """Tables, people and cost scales, each kept under the settings that it depends on."""

    folder: Path
    given_tables: dict[str | None, Table] = field(default_factory=dict)  # by their `file` key
    _tables: dict[tuple[Path, str], Table] = field(default_factory=dict)
    latest: tuple[str, Population] | None = None  # one only: a sweep may try many large ones
    _cost_scales: dict[str, float] = field(default_factory=dict)

    def tables_only(self) -> "Cache":
        return Cache(self.folder, self.given_tables, self._tables)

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
        keys = settings.market or settings.data
        path = self.table_path(settings)
        if path is None:
            return None if settings.data.synthetic else self.given_tables.get(keys.file)
        known_as = (path, keys.model_dump_json(include=set(READING_KEYS)))
        if known_as not in self._tables:
            self._tables[known_as] = read_table(path, keys, name=keys.file or path.name)
        return self._tables[known_as]

    def uncalibrated(self, settings: Settings) -> Survey:
        """Return the baseline's survey as far as it goes without solving a game."""
        survey = Survey.of(self.population(settings), settings)
        if (people := settings.data.people) is not None:
            coefficients = len(survey.beta)
            check_size(people, coefficients)
            if people < coefficients:
                raise InputError(
                    f"data.people = {people} is fewer people than the {coefficients} "
                    "coefficients, so no estimate exists. Raise it, or shorten the formula."
                )
        return survey

    def baseline(self, settings: Settings) -> Survey:
        """Return the survey of the table's own people, with the cost scale found."""
        survey, cost = self.uncalibrated(settings), settings.cost
        if cost.evidence is not None:
            table = self.table(settings)
            assert table is not None, "the settings refuse a column with no table"
            return with_recovered_costs(survey, baseline_game(survey, settings), settings, table)
        if cost.target is None:
            return survey
        known_as = _population_key(settings) + repr(
            (
                cost.model_dump(),
                settings.seed if cost.spread else None,
                survey.inherent_variance,
                settings.contributors.model_dump(exclude={"noise"}),
            )
        )
        if known_as not in self._cost_scales:
            game = baseline_game(survey, settings)
            self._cost_scales[known_as] = float(scale_for_mean_kept(game, cost.target))
        return survey.at_scale(self._cost_scales[known_as])

    def population(self, settings: Settings) -> Population:
        known_as, latest = _population_key(settings), self.latest
        if latest is None or latest[0] != known_as:
            data = settings.data
            if data.synthetic is not None:
                found = synthetic_population(data.synthetic, data.synthetic.size, settings.seed)
            elif (table := self.table(settings)) is not None:
                found = table_population(table, settings)
            else:
                raise InputError(
                    'The scenario has no people. Under [data], set file = "your_table.csv" or '
                    'example = "anes96", or add a [data.synthetic] section.'
                )
            latest = self.latest = (known_as, found)
        return latest[1]


def resized(baseline: Survey, settings: Settings) -> Survey:
    """Return the survey with `data.people` people, at the baseline's cost scale."""
    data = settings.data
    if data.people is None or data.people == baseline.people:
        return baseline
    if data.synthetic is not None:
        fresh = synthetic_population(data.synthetic, data.people, settings.seed)
        survey = Survey.of(fresh, settings)
        found = baseline.cost_scale if settings.cost.target is not None else None
        return survey if found is None else survey.at_scale(found)
    try:
        survey = baseline.take(copied_rows(baseline.people, data.people, settings.seed))
    except InputError as error:
        raise InputError(
            f"data.people = {data.people} is too few of the table's {baseline.people} rows: "
            f"raise it. Among the rows drawn: {error}"
        ) from None
    if data.answers == "table":  # the truth is the fit to the answers that are given
        assert survey.table_answers is not None
        return replace(survey, beta=survey.design.least_squares(survey.table_answers))
    return survey


def _population_key(settings: Settings) -> str:
    seed = settings.seed if settings.data.synthetic else None
    return settings.data.model_dump_json(include=_POPULATION_KEYS) + repr((seed, settings.columns))
