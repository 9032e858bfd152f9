"""A scenario: checked settings and their data, from which games and simulations are built."""

import os
import shlex
import warnings
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import tomli_w

from noisegame._errors import InputError, NoisegameWarning
from noisegame._game.game import Game
from noisegame._scenario.caveats import dominant_coefficient, lost_digits
from noisegame._scenario.document import changed, read_document
from noisegame._scenario.evidence import evidence_caveats
from noisegame._scenario.examples import example_path, example_paths
from noisegame._scenario.groundwork import Groundwork, baseline_game, resized
from noisegame._scenario.keys.settings import FORMAT, Settings
from noisegame._scenario.limits import check_memory
from noisegame._scenario.paths import user_path
from noisegame._scenario.privacy import Guarantee
from noisegame._scenario.survey import Survey
from noisegame._scenario.tables.reader import SUFFIXES, Table
from noisegame._scenario.validation import validate, with_changes
from noisegame._simulation.violations import Violations

if TYPE_CHECKING:
    from noisegame._simulation.model import Simulation
    from noisegame.market import Market

MOST_AGENTS = 10_000  # engine = "auto" uses arrays for more people than this
_BYTES_PER_RECORD = 100  # for one person in one round, at the peak of saving


class Scenario:
    """A survey or a market, and how to play it. Make one with `load` or `from_frame`.

    A scenario never changes: `with_settings` returns another. It pickles with its data.
    """

    def __init__(
        self, name: str, settings: Settings, groundwork: Groundwork, source: Path | None = None
    ) -> None:
        self._name = name
        self._settings = settings
        self._groundwork = groundwork
        self._source = source

    @classmethod
    def load(
        cls, source: str | PathLike[str], *, settings: Mapping[str, object] | None = None
    ) -> "Scenario":
        """Read a scenario file, or a built-in scenario by name, with any `settings` changed."""
        path = _scenario_path(source)
        built_in = path in example_paths().values()
        origin = path.stem if built_in else str(source)
        document = changed(read_document(path), settings or {})
        folder = Path.cwd() if built_in else path.absolute().parent
        checked = validate(document, origin)
        return cls(path.stem, checked, Groundwork(folder), path.absolute())._check()

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        formula: str,
        settings: Mapping[str, object] | None = None,
        name: str = "survey",
    ) -> "Scenario":
        """Make a scenario of a frame with a row for each person.

        `settings` takes a scenario file's keys, as in ``{"cost.exponent": 3}``.
        """
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"from_frame needs a pandas DataFrame, not a {type(frame).__name__}. "
                "Convert it with pandas.DataFrame(...)."
            )
        document = changed({"data": {"formula": formula}}, settings or {})
        if "file" in document.get("data", {}):
            raise InputError("The people come from the frame, so remove data.file.")
        return cls._from_table(Table.from_frame(frame, name=name), document, name=name)

    @classmethod
    def _from_table(cls, table: Table, settings: Mapping[str, object], *, name: str) -> "Scenario":
        """Make a scenario of a table in memory. A `file` key names it, and is not opened."""
        checked = validate(changed({}, settings), name)
        if sources := checked.data._given("example", "synthetic"):
            raise InputError(f"The people come from the table, so remove data.{sources[0]}.")
        given = {(checked.market or checked.data).file: table}
        return cls(name, checked, Groundwork(Path.cwd(), given))._check()

    @property
    def name(self) -> str:
        """The file's name without its ending, or the built-in name."""
        return self._name

    def with_settings(self, settings: Mapping[str, object]) -> "Scenario":
        """Return the scenario with keys changed, as in ``{"cost.exponent": 3}``.

        A key takes the place of those that it cannot stand beside, so "cost.scale" replaces
        "cost.mean_kept". None removes a key.
        """
        checked = with_changes(self._settings, settings, origin=self.name)
        return Scenario(self.name, checked, self._groundwork, self._source)

    def game(self) -> Game:
        """Return the regression game, with the scenario's floors and announced estimator."""
        return self._game

    def simulation(self) -> "Simulation":
        """Return a fresh Mesa model of the game, ready to play its first round."""
        from noisegame._simulation.model import Simulation  # Mesa is slow to import

        settings, survey, dynamics = self._settings, self._survey, self._settings.dynamics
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
            _violations=self._violations,
            _answer_range=settings.privacy.answer_range,
        )

    def market(self) -> "Market":
        """Return the market of a scenario that has a [market] section."""
        from noisegame._scenario.market import market_of

        if self._settings.market is None:
            raise InputError(f"{self.name} has no [market] section. Use game() for a regression.")
        return market_of(self)

    def to_toml(self) -> str:
        """Return the scenario as the text of a file. It names its table, and does not hold it."""
        document = self._settings.model_dump(exclude_unset=True, exclude_none=True)
        return tomli_w.dumps({"format": FORMAT, "seed": self._settings.seed} | document)

    def __repr__(self) -> str:
        return f"Scenario {self.name!r}\n\n{self.to_toml()}"

    def __getstate__(self) -> dict[str, Any]:
        _ = self._table  # read now, so that a worker needs no disk
        return {key: vars(self)[key] for key in ("_name", "_settings", "_groundwork", "_source")}

    def _check(self) -> "Scenario":
        """Refuse whatever can be refused without solving a game."""
        if self._settings.market is None:
            survey = self._groundwork.uncalibrated(self._settings)
            baseline_game(survey, self._settings)
            Guarantee.of(survey, self._settings)
        else:
            self.market()
        return self

    @property
    def _table(self) -> Table | None:
        return self._groundwork.table(self._settings)

    @property
    def _data_digest(self) -> str | None:
        table = self._table
        return None if table is None else table.digest

    @property
    def _inputs(self) -> tuple[Path, ...]:
        """The files that the scenario is read from, which no command may overwrite."""
        paths = (self._source, self._groundwork.table_path(self._settings))
        return tuple(path for path in paths if path is not None)

    @property
    def _violations(self) -> Violations:
        return Violations(**self._settings.violations.model_dump(), seed=self._settings.seed)

    @cached_property
    def _baseline(self) -> Survey:
        """The table's own people, on whom the cost scale is found."""
        if self._settings.market is not None:
            raise InputError(f"{self.name} is a market, and has no regression game. Use market().")
        survey = self._groundwork.baseline(self._settings)
        for caveat in dominant_coefficient(survey, self._settings):
            warnings.warn(caveat, NoisegameWarning, stacklevel=2)
        return survey

    @property
    def _caveats(self) -> list[str]:
        """The warnings about the survey that a saved report must repeat."""
        survey = self._baseline
        return [
            *self._groundwork._population(self._settings).caveats,
            *lost_digits(survey),
            *dominant_coefficient(survey, self._settings),
            *evidence_caveats(survey, self._settings),
        ]

    @cached_property
    def _survey(self) -> Survey:
        """The people who play."""
        return resized(self._baseline, self._settings)

    @cached_property
    def _game(self) -> Game:
        return self._game_of(self._survey)

    def _game_of(self, survey: Survey) -> Game:
        """Return the game that these people play under the scenario's rules."""
        game = baseline_game(survey, self._settings).replace(min_kept=survey.min_kept)
        estimator = self._settings.analyst.estimator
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
