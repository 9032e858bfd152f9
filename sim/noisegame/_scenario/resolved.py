"""Checked settings and their data, and the survey or the market that they describe."""

import os
import shlex
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from noisegame._common import Caveat, InputError, Seed, dropped_rows, user_path
from noisegame._scenario.building import survey_of
from noisegame._scenario.cache import Cache
from noisegame._scenario.document import changed, read_document
from noisegame._scenario.examples import example_path, example_paths
from noisegame._scenario.keys.settings import FORMAT, Settings
from noisegame._scenario.left_out import Job, keys_of_play, left_out
from noisegame._scenario.validation import validate, validate_type, with_changes
from noisegame._survey import Survey, report_caveats, simulation_arguments, survey_caveats
from noisegame._tables import SUFFIXES, ColumnSummary, Table, summarise_column

if TYPE_CHECKING:
    from noisegame._scenario.market import MarketSetup
    from noisegame._simulation import Simulation


class ResolvedScenario:
    """What is behind a public `Scenario`: its settings, and all that follows from them."""

    def __init__(
        self, name: str, settings: Settings, cache: Cache, source: Path | None = None
    ) -> None:
        self.name = name
        self.settings = settings
        self.cache = cache
        self.source = source

    @classmethod
    def load(
        cls,
        source: str | PathLike[str],
        *,
        settings: Mapping[str, object] | None = None,
        check: bool = True,
    ) -> "ResolvedScenario":
        """Read a scenario file, or a built-in scenario by name, with any `settings` changed.

        Without `check` its table is left unread, as a study needs in order to open old results.
        """
        path = _scenario_path(source)
        built_in = path in example_paths().values()
        origin = path.stem if built_in else str(source)
        document = changed(read_document(path), settings or {})
        folder = Path.cwd() if built_in else path.absolute().parent
        checked = validate(document, origin)
        scenario = cls(path.stem, checked, Cache(folder), path.absolute())
        return scenario.check() if check else scenario

    @classmethod
    def from_keys(cls, settings: Mapping[str, object], *, name: str) -> "ResolvedScenario":
        """Make a scenario of dotted keys alone."""
        return cls(name, validate(changed({}, settings), name), Cache(Path.cwd())).check()

    @classmethod
    def from_table(
        cls, table: Table, settings: Mapping[str, object], *, name: str, check: bool = True
    ) -> "ResolvedScenario":
        """Make a scenario of a table in memory. A `file` key names it, and is not opened."""
        checked = validate(changed({}, settings), name)
        if sources := checked.data.given("example", "synthetic", "assumed"):
            raise InputError(f"The people come from the table, so remove data.{sources[0]}.")
        given = {(checked.market or checked.data).file: table}
        scenario = cls(name, checked, Cache(Path.cwd(), given))
        return scenario.check() if check else scenario

    def with_settings(self, settings: Mapping[str, object]) -> "ResolvedScenario":
        """Return the scenario with keys changed, sharing what has been worked out."""
        checked = with_changes(self.settings, settings, origin=self.name)
        return ResolvedScenario(self.name, checked, self.cache, self.source)

    def unsolved(self) -> "ResolvedScenario":
        """Return the scenario with its tables read, and with nothing else remembered."""
        return ResolvedScenario(self.name, self.settings, self.cache.tables_only(), self.source)

    @cached_property
    def typed_settings(self) -> Settings:
        """The settings, with data.answer_type stated if it is the table that makes it yes/no."""
        settings = self.settings
        if not (settings.table_decides_type and self.cache.answers_yes_or_no(settings)):
            return settings
        data = settings.data.model_copy(update={"answer_type": "yes_no"})
        return settings.model_copy(update={"data": data})

    @cached_property
    def survey(self) -> Survey:
        """What the keys of a regression scenario describe."""
        if self.settings.market is not None:
            raise InputError(f"{self.name} is a market, and has no regression game. Use market().")
        settings = self.typed_settings
        source = self.cache.source(settings)
        validate_type(settings, self.name)
        return survey_of(self.name, settings, source)

    @property
    def noise_was_assigned(self) -> bool:
        """Whether the table holds reports whose noise nobody chose."""
        reports = self.survey.population.reports
        return reports is not None and reports.assigned

    @property
    def speaks_of_chosen_noise(self) -> bool:
        """Whether the scenario has a cost, a rule or a pilot of people who choose their noise."""
        cost, policy = self.settings.cost, self.settings.policy
        ruled = policy.pay or policy.min_kept or policy.refusable_min_kept
        chose = self.settings.reports is not None and not self.noise_was_assigned
        return bool(cost.given(*type(cost).model_fields) or ruled or chose)

    @cached_property
    def market(self) -> "MarketSetup":
        """What the keys of a scenario with a [market] section describe."""
        from noisegame._scenario.market import MarketSetup  # Mesa is slow to import

        if (keys := self.settings.market) is None:
            raise InputError(f"{self.name} has no [market] section. Use game() for a regression.")
        return MarketSetup.of(self.name, keys, self.settings.seed, self.table)

    def simulation(
        self, contributor: Any = None, analyst: Any = None, rng: Seed = None
    ) -> "Simulation":
        """Return a fresh Mesa model of the game, ready to play its first round."""
        from noisegame._simulation import Simulation  # Mesa is slow to import

        return Simulation(**simulation_arguments(self.survey, contributor, analyst, rng))

    def to_toml(self) -> str:
        """Return the scenario as the text of a file. It names its table, and does not hold it."""
        document = self.settings.model_dump(exclude_unset=True, exclude_none=True)
        return tomli_w.dumps({"format": FORMAT, "seed": self.settings.seed} | document)

    def __getstate__(self) -> dict[str, Any]:
        _ = self.table  # read now, so that a worker needs no disk
        return {key: vars(self)[key] for key in ("name", "settings", "cache", "source")}

    def check(self) -> "ResolvedScenario":
        """Refuse whatever can be refused without solving a game."""
        if self.settings.market is not None:
            _ = self.market
        elif self.survey.population.reports is None:  # those can be fitted where no game exists
            self.survey.check()
        return self

    @property
    def keys_of_play(self) -> list[str]:
        """The stated keys and sections that mean nothing where a questionnaire sets the noise."""
        return keys_of_play(self.settings)

    def survey_for(self, job: Job) -> Survey:
        """Return the survey as `run` and `study` field it: with a questionnaire, nobody plays."""
        if self.survey.questionnaire.fixed is None:
            return self.survey
        if keys := self.keys_of_play:
            raise InputError(
                f"[questionnaire] sets the noise, so in a {job} nobody plays, and these would have "
                f"no effect: {', '.join(keys)}. Remove them, as with "
                f"{' '.join(f'--set {key}=' for key in keys)}, or remove [questionnaire] to let "
                "people choose."
            )
        return self.survey.unplayed

    def refuse_prior(self, job: Job) -> None:
        """Refuse public data, for a job that cannot count it."""
        if self.settings.prior.honest_people:
            raise InputError(
                f"{job} cannot use [prior], which says how precise the public data is and not what "
                "it found. Remove the section, or see what it does with run or study."
            )

    @property
    def table(self) -> Table | None:
        return self.cache.table(self.settings)

    @property
    def data_digest(self) -> str | None:
        table = self.table
        return None if table is None else table.digest

    @property
    def columns_read(self) -> tuple[ColumnSummary, ...]:
        """Each column of the table that is used, as it was read."""
        if (table := self.table) is None:
            return ()
        if (keys := self.settings.market) is not None:
            return (summarise_column(table, str(keys.column), keys),)
        return self.survey.population.columns_read

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that the scenario is read from, which no command may overwrite."""
        paths = (self.source, self.cache.table_path(self.settings))
        return tuple(path for path in paths if path is not None)

    @property
    def caveats(self) -> list[Caveat]:
        """Those about the data and the game, which every job repeats."""
        if self.settings.market is not None:
            return dropped_rows(self.market.rows_dropped)
        return survey_caveats(self.survey)

    def caveats_for(self, job: Job, simulated: bool | None = None) -> list[Caveat]:
        """Return `caveats`, and those about the keys that this job leaves out."""
        settings = self.settings
        if settings.market is not None:
            return self.caveats
        simulated = settings.simulated if simulated is None else simulated
        no_game = job == "fit" or (job == "plan" and not self.speaks_of_chosen_noise)
        fielded = job in ("run", "study") and self.survey.questionnaire.fixed
        survey = self.survey.unplayed if fielded else self.survey
        own = report_caveats(survey) if no_game else survey_caveats(survey)
        return [*own, *left_out(job, settings, self.survey, simulated=simulated)]


def _scenario_path(source: str | PathLike[str]) -> Path:
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"A scenario is a file's path or a built-in name, not a {type(source).__name__}. "
            "For a DataFrame, use Scenario.from_frame."
        )
    path = user_path(source)
    if path.suffix.lower() in {*SUFFIXES, ".xls"} - {".txt"}:  # Notepad saves pilot.toml.txt
        raise InputError(
            f"{path} is a table, not a scenario. Write a scenario for it with: "
            f"noisegame init {shlex.quote(str(path))} --answer COLUMN > scenario.toml"
        )
    if path.suffix or len(path.parts) > 1 or os.path.isfile(path):  # noqa: PTH113 (never raises)
        return path
    if str(source) not in example_paths() and os.path.isfile(f"{path}.toml"):  # noqa: PTH113
        return Path(f"{path}.toml")
    return example_path(str(source))
