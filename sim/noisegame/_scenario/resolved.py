"""Checked settings and their data, from which games and simulations are built."""

import os
import shlex
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from noisegame._common import InputError, NoisegameWarning, check_memory, dropped_rows, user_path
from noisegame._game import LOSES_DIGITS, Game
from noisegame._scenario.cache import Cache, resized
from noisegame._scenario.document import changed, read_document
from noisegame._scenario.evidence import evidence_caveats
from noisegame._scenario.examples import example_path, example_paths
from noisegame._scenario.keys.settings import FORMAT, Settings
from noisegame._scenario.policies import under_policies
from noisegame._scenario.privacy import Guarantee
from noisegame._scenario.survey import Survey, baseline_game
from noisegame._scenario.validation import validate, with_changes
from noisegame._simulation import Violations
from noisegame._tables import SUFFIXES, Table

if TYPE_CHECKING:
    from noisegame._simulation import Simulation
    from noisegame.market import Market

MOST_AGENTS = 10_000  # engine = "auto" uses arrays for more people than this
_DOMINANT_SHARE = 0.9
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
        if sources := checked.data.given("example", "synthetic"):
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
        """Return the regression game, with the scenario's floors and announced estimator."""
        return self._own_game

    def simulation(self) -> "Simulation":
        """Return a fresh Mesa model of the game, ready to play its first round."""
        from noisegame._simulation import Simulation  # Mesa is slow to import

        settings, survey, dynamics = self.settings, self.survey, self.settings.dynamics
        if dynamics.record_people:
            check_memory(
                _BYTES_PER_RECORD * survey.people * dynamics.max_rounds,
                f"Recording {survey.people:,} people for up to {dynamics.max_rounds:,} rounds",
                "Lower dynamics.max_rounds, turn dynamics.record_people off",
            )
        by_size = "agents" if survey.people <= MOST_AGENTS else "arrays"
        drawn = settings.data.answers == "model"
        return Simulation(
            self.game(),
            beta=survey.beta if drawn else None,
            answers=None if drawn else survey.table_answers,
            rng=settings.seed,
            order=dynamics.order,
            damping=dynamics.damping,
            start=dynamics.start,
            noise=settings.contributors.noise,
            engine=by_size if dynamics.engine == "auto" else dynamics.engine,
            refusable_min_kept=settings.policy.refusable_min_kept,
            record_people=dynamics.record_people,
            _violations=self.violations,
            _answer_range=settings.privacy.answer_range,
        )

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
        if self.settings.market is None:
            survey = self.cache.uncalibrated(self.settings)
            baseline_game(survey, self.settings)
            Guarantee.of(survey, self.settings)
        else:
            self.market()
        return self

    @property
    def table(self) -> Table | None:
        return self.cache.table(self.settings)

    @property
    def data_digest(self) -> str | None:
        table = self.table
        return None if table is None else table.digest

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that the scenario is read from, which no command may overwrite."""
        paths = (self.source, self.cache.table_path(self.settings))
        return tuple(path for path in paths if path is not None)

    @property
    def violations(self) -> Violations:
        return Violations(**self.settings.violations.model_dump(), seed=self.settings.seed)

    @cached_property
    def baseline(self) -> Survey:
        """The table's own people, on whom the cost scale is found."""
        if self.settings.market is not None:
            raise InputError(f"{self.name} is a market, and has no regression game. Use market().")
        survey = self.cache.baseline(self.settings)
        for caveat in _dominant_coefficient(survey, self.settings):
            warnings.warn(caveat, NoisegameWarning, stacklevel=2)
        return survey

    @property
    def caveats(self) -> list[str]:
        """The warnings about the data that every job repeats."""
        if self.settings.market is not None:
            from noisegame._scenario.market import MarketSetup

            return dropped_rows(MarketSetup.of(self).rows_dropped)
        survey = self.baseline
        return [
            *dropped_rows(survey.rows_dropped),
            *self.cache.population(self.settings).caveats,
            *_lost_digits(survey),
            *_dominant_coefficient(survey, self.settings),
            *evidence_caveats(survey, self.settings),
        ]

    @cached_property
    def survey(self) -> Survey:
        """The people who play."""
        return resized(self.baseline, self.settings)

    @cached_property
    def _own_game(self) -> Game:
        return self.game_of(self.survey)

    def game_of(self, survey: Survey) -> Game:
        """Return the game that these people play under the scenario's rules."""
        game = baseline_game(under_policies(survey, self.settings), self.settings)
        estimator = self.settings.analyst.estimator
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


def _dominant_coefficient(survey: Survey, settings: Settings) -> Iterator[str]:
    """Yield a caveat if one coefficient is nearly all that the trace measures."""
    variances = survey.honest_variances
    share = variances.max() / variances.sum()
    is_trace = settings.contributors.criterion == "trace"
    if is_trace and len(variances) > 1 and share > _DOMINANT_SHARE:
        yield (
            f'"{survey.coefficient_names[variances.argmax()]}" makes up {share:.0%} of the trace, '
            "so people care for little else, and the result depends on the features' units. "
            'Consider criterion = "prediction" under [contributors].'
        )


def _lost_digits(survey: Survey) -> Iterator[str]:
    """Yield a caveat if the features are too nearly collinear for full accuracy."""
    if survey.design.condition >= LOSES_DIGITS:
        yield "The features are nearly collinear, so figures may keep fewer than 6 digits."
