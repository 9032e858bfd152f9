"""The slow steps from settings to a survey, remembered across the variants of one scenario."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from noisegame._common import InputError, check_size, user_path
from noisegame._game import money_value, scale_for_mean_kept
from noisegame._scenario.evidence import with_recovered_costs
from noisegame._scenario.examples import example_path
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import (
    Population,
    assumed_population,
    synthetic_population,
    table_population,
)
from noisegame._scenario.sizes import of_size
from noisegame._scenario.survey import Survey, baseline_game
from noisegame._tables import READING_KEYS, Table, read_table

ASSUMED_PEOPLE = 1000
_NOT_OF_THE_POPULATION = {"inherent_variance", "beta", "answers", "people"}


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
            return None if settings.data.without_table else self.given_tables.get(keys.file)
        known_as = (path, keys.model_dump_json(include=set(READING_KEYS)))
        if known_as not in self._tables:
            self._tables[known_as] = read_table(path, keys, name=keys.file or path.name)
        return self._tables[known_as]

    def uncalibrated(self, settings: Settings) -> Survey:
        """Return the baseline's survey as far as it goes without solving a game."""
        survey = Survey.of(self.population(settings), settings)
        if (people := settings.data.people) is not None:
            coefficients = len(survey.beta)
            if settings.data.counts is None:
                check_size(people, coefficients)
            if people < coefficients:
                raise InputError(
                    f"data.people = {people} is fewer people than the {coefficients} "
                    "coefficients, so no estimate exists. Raise it, or shorten the formula."
                )
        return survey

    def baseline(self, settings: Settings) -> Survey:
        """Return the survey of the table's own people, with their costs and the worth of money."""
        survey, price = self.uncalibrated(settings), settings.cost.honest_price
        if settings.recovers_costs:
            table = self.table(settings)
            assert table is not None, "the settings refuse a column with no table"
            survey = with_recovered_costs(survey, baseline_game(survey, settings), settings, table)
        elif settings.mean_kept is not None:
            survey = survey.at_scale(self._cost_scale(survey, settings.mean_kept, settings))
        if price is None:
            return survey
        return replace(survey, money_value=money_value(baseline_game(survey, settings), price))

    def _cost_scale(self, survey: Survey, mean_kept: float, settings: Settings) -> float:
        cost = settings.cost
        known_as = _population_key(settings) + repr(
            (
                cost.model_dump(exclude={"honest_price"}),
                settings.seed if cost.spread else None,
                survey.inherent_variance,
                settings.contributors.model_dump(exclude={"noise"}),
            )
        )
        if known_as not in self._cost_scales:
            game = baseline_game(
                of_size(survey, cost.at_people or survey.headcount, settings), settings
            )
            self._cost_scales[known_as] = float(scale_for_mean_kept(game, mean_kept))
        return self._cost_scales[known_as]

    def population(self, settings: Settings) -> Population:
        known_as, latest = _population_key(settings), self.latest
        if latest is None or latest[0] != known_as:
            data = settings.data
            if data.synthetic is not None:
                found = synthetic_population(data.synthetic, data.synthetic.size, settings.seed)
            elif data.assumed is not None:
                found = assumed_population(data.assumed, ASSUMED_PEOPLE, exact=True)
            elif (table := self.table(settings)) is not None:
                found = table_population(table, settings)
            else:
                raise InputError(
                    'The scenario has no people. Under [data], set file = "your_table.csv" or '
                    'example = "anes96", or add a [data.synthetic] or [data.assumed] section.'
                )
            latest = self.latest = (known_as, found)
        return latest[1]


def _population_key(settings: Settings) -> str:
    seed = settings.seed if settings.data.synthetic else None
    reports = settings.reports and (settings.reports.noise, settings.privacy, settings.noise.name)
    columns = settings.columns, settings.design.columns
    stated = settings.data.model_dump_json(exclude=_NOT_OF_THE_POPULATION)
    return stated + repr((seed, columns, reports))
