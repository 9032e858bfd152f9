"""Checked settings and their data, from which games and simulations are built."""

import os
import shlex
import warnings
from collections.abc import Mapping
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import tomli_w

from noisegame._common import (
    InputError,
    NoisegameWarning,
    Seed,
    check_memory,
    dropped_rows,
    seed_from,
    user_path,
)
from noisegame._game import Game
from noisegame._scenario.cache import Cache
from noisegame._scenario.caveats import (
    Job,
    broken_promise,
    dominant_coefficient,
    left_out,
    of_the_game,
    of_the_table,
)
from noisegame._scenario.document import changed, read_document
from noisegame._scenario.examples import example_path, example_paths
from noisegame._scenario.keys.settings import FORMAT, Settings
from noisegame._scenario.policies import split_by_honesty, under_policies
from noisegame._scenario.population import Population
from noisegame._scenario.privacy import Guarantee, ceiling_of
from noisegame._scenario.sizes import of_size, players
from noisegame._scenario.survey import Survey, baseline_game
from noisegame._scenario.validation import validate, with_changes
from noisegame._simulation import Violations
from noisegame._tables import SUFFIXES, ColumnSummary, Table, summarise_column

if TYPE_CHECKING:
    from noisegame._simulation import Simulation
    from noisegame.market import Market

MOST_AGENTS = 10_000  # engine = "auto" uses arrays for more people than this
_BYTES_PER_RECORD = 100  # for one person in one round, at the peak of saving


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
        cls, source: str | PathLike[str], *, settings: Mapping[str, object] | None = None
    ) -> "ResolvedScenario":
        """Read a scenario file, or a built-in scenario by name, with any `settings` changed."""
        path = _scenario_path(source)
        built_in = path in example_paths().values()
        origin = path.stem if built_in else str(source)
        document = changed(read_document(path), settings or {})
        folder = Path.cwd() if built_in else path.absolute().parent
        checked = validate(document, origin)
        return cls(path.stem, checked, Cache(folder), path.absolute()).check()

    @classmethod
    def from_table(
        cls, table: Table, settings: Mapping[str, object], *, name: str
    ) -> "ResolvedScenario":
        """Make a scenario of a table in memory. A `file` key names it, and is not opened."""
        checked = validate(changed({}, settings), name)
        if sources := checked.data.given("example", "synthetic", "assumed"):
            raise InputError(f"The people come from the table, so remove data.{sources[0]}.")
        given = {(checked.market or checked.data).file: table}
        return cls(name, checked, Cache(Path.cwd(), given)).check()

    def with_settings(self, settings: Mapping[str, object]) -> "ResolvedScenario":
        """Return the scenario with keys changed, sharing what has been worked out."""
        checked = with_changes(self.settings, settings, origin=self.name)
        return ResolvedScenario(self.name, checked, self.cache, self.source)

    def unsolved(self) -> "ResolvedScenario":
        """Return the scenario with its tables read, and with nothing else remembered."""
        return ResolvedScenario(self.name, self.settings, self.cache.tables_only(), self.source)

    def game(self) -> Game:
        """Return the regression game, under the scenario's promise, policies and estimator."""
        return self._own_game

    def simulation(
        self,
        contributor: Any = None,
        analyst: Any = None,
        rng: Seed = None,
        survey: Survey | None = None,
    ) -> "Simulation":
        """Return a fresh Mesa model of the game, ready to play its first round."""
        from noisegame._simulation import Simulation  # Mesa is slow to import

        return Simulation(**self.simulation_arguments(contributor, analyst, rng, survey))

    def simulation_arguments(
        self,
        contributor: Any = None,
        analyst: Any = None,
        rng: Seed = None,
        survey: Survey | None = None,
    ) -> dict[str, Any]:
        """Return the keywords of `Simulation`. By default the seed and the people are our own."""
        settings, dynamics = self.settings, self.settings.dynamics
        game = self.game() if survey is None else None
        survey = self.under_rules(survey or self.survey)
        people, seed = round(survey.headcount), settings.seed if rng is None else seed_from(rng)
        if dynamics.record_people:
            check_memory(
                _BYTES_PER_RECORD * people * dynamics.max_rounds,
                f"Recording {people:,} people for up to {dynamics.max_rounds:,} rounds",
                "Lower dynamics.max_rounds, turn dynamics.record_people off",
            )
        classes = {"contributor": self._mixture(contributor), "analyst": analyst}
        by_size = "arrays" if people > MOST_AGENTS and classes["contributor"] is None else "agents"
        drawn = settings.data.answers == "model"
        network = None
        if (keys := settings.network) is not None:
            from noisegame._simulation import build_network

            network = build_network(keys.kind, people, keys.degree, seed)
        return {name: given for name, given in classes.items() if given is not None} | {
            "game": game or self.game_under(survey),
            "beta": survey.beta if drawn else None,
            "answers": None if drawn else survey.table_answers,
            "rng": seed,
            "order": dynamics.order,
            "damping": dynamics.damping,
            "start": dynamics.start,
            "noise": settings.noise.name,
            "engine": by_size if dynamics.engine == "auto" else dynamics.engine,
            "network": network,
            "refusable_min_kept": settings.policy.refusable_min_kept,
            "record_people": dynamics.record_people,
            "_yes_no": settings.yes_no,
            "_design": survey.sampling,
            "_violations": self.violations,
            "_answer_range": settings.privacy.answer_range,
        }

    def _mixture(self, contributor: Any) -> Any:
        """Return the shares of [behaviours], or else the user's own `contributor`."""
        if not (stated := self.settings.behaviours.stated):
            return contributor
        if contributor is not None:
            raise InputError(
                f"{self.name} has [behaviours], and contributor= also says how people behave. "
                "Give the whole mixture as contributor={Class: share, ...}, and remove the "
                'section with with_settings({"behaviours": None}).'
            )
        from noisegame.behaviours import BEHAVIOURS

        return {
            partial(BEHAVIOURS[name], **keys.model_dump(exclude={"share"})): keys.share
            for name, keys in stated.items()
        }

    def market(self) -> "Market":
        """Return the market of a scenario that has a [market] section."""
        from noisegame._scenario.market import MarketSetup

        if self.settings.market is None:
            raise InputError(f"{self.name} has no [market] section. Use game() for a regression.")
        return MarketSetup.of(self).market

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
            self.market()
        elif self.population.reports is None:  # real reports can be fitted where no game exists
            survey = self.cache.uncalibrated(self.settings)
            baseline_game(survey, self.settings)
            Guarantee.of(survey, self.settings)
            ceiling_of(self.settings, survey.inherent_variance)
        return self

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
        return self.population.columns_read

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that the scenario is read from, which no command may overwrite."""
        paths = (self.source, self.cache.table_path(self.settings))
        return tuple(path for path in paths if path is not None)

    @property
    def violations(self) -> Violations:
        return Violations(**self.settings.violations.model_dump(), seed=self.settings.seed)

    @property
    def population(self) -> Population:
        """The people as they were read or drawn, with no costs."""
        if self.settings.market is not None:
            raise InputError(f"{self.name} is a market, and has no regression game. Use market().")
        return self.cache.population(self.settings)

    @cached_property
    def baseline(self) -> Survey:
        """The table's own people with their costs, under no ceiling, floor or pay."""
        _ = self.population  # refuses a market
        survey = self.cache.baseline(self.settings)
        for caveat in dominant_coefficient(survey, self.settings):
            warnings.warn(caveat, NoisegameWarning, stacklevel=2)
        return survey

    @cached_property
    def survey(self) -> Survey:
        """The people who play, in the rows of `game()`."""
        survey, share = players(self.baseline, self.settings), self.settings.policy.honest_share
        if survey.one_each or not share:
            return survey
        return split_by_honesty(survey, share, whole=bool(np.all(survey.counts % 1 == 0)))

    def of_size(self, people: float) -> Survey:
        """Return a survey of any size, in which a row may stand for many people or part of one."""
        return of_size(self.baseline, people, self.settings)

    @property
    def at_people(self) -> float | None:
        """The size at which `mean_kept` holds, if that is what fixes the costs."""
        if self.settings.mean_kept is None:
            return None
        return self.settings.cost.at_people or round(self.population.headcount, 6)

    @property
    def max_kept(self) -> float:
        return ceiling_of(self.settings, self.baseline.inherent_variance)

    @cached_property
    def guarantee(self) -> Guarantee | None:
        return Guarantee.of(self.survey, self.settings)

    @property
    def caveats(self) -> list[str]:
        """The warnings about the data and the game that every job repeats."""
        settings = self.settings
        if settings.market is not None:
            from noisegame._scenario.market import MarketSetup

            return dropped_rows(MarketSetup.of(self).rows_dropped)
        return [*of_the_table(self.population, settings), *of_the_game(self.baseline, settings)]

    def caveats_for(self, job: Job, simulated: bool | None = None) -> list[str]:
        """Return `caveats`, and those about the keys that this job leaves out."""
        settings = self.settings
        if settings.market is not None:
            return self.caveats
        simulated = settings.simulated if simulated is None else simulated
        unread = left_out(job, settings, simulated=simulated)
        if job != "fit":
            return [*self.caveats, *unread]
        population = self.population
        return [*of_the_table(population, settings), *broken_promise(population, settings), *unread]

    @cached_property
    def _own_game(self) -> Game:
        return self.game_of(self.survey)

    def under_rules(self, survey: Survey) -> Survey:
        """Return the people under the ceiling and the policies. Rows with counts may be split."""
        return under_policies(survey, self.settings)

    def game_of(self, survey: Survey) -> Game:
        """Return the game that these people play under the scenario's rules."""
        return self.game_under(self.under_rules(survey))

    def game_under(self, ruled: Survey) -> Game:
        """Return the game of people who are under the rules already."""
        game, estimator = baseline_game(ruled, self.settings), self.settings.analyst.estimator
        return game.replace(estimator=game.best_estimator() if estimator == "best" else estimator)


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
