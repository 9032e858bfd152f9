"""A scenario as users hold it."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING

import pandas as pd

from noisegame._common import InputError, Seed
from noisegame._game import Game
from noisegame._scenario.document import changed
from noisegame._scenario.resolved import ResolvedScenario
from noisegame._tables import DoubtError, Table

if TYPE_CHECKING:
    from noisegame._simulation import Analyst, Mixture, Simulation
    from noisegame.market import Market


class Scenario:
    """A survey or a market, and how to play it. Make one with `load` or `from_frame`.

    A scenario never changes: `with_settings` returns another. It pickles with its data.

    Example:
        >>> import noisegame as ng
        >>> pilot = ng.Scenario.load("anes96", settings={"cost.mean_kept": 0.4})
        >>> print(f"{pilot.game().equilibrium().kept.mean():.2f}")
        0.40
    """

    def __init__(self, resolved: ResolvedScenario) -> None:
        self._resolved = resolved

    @classmethod
    def load(
        cls, source: str | PathLike[str], *, settings: Mapping[str, object] | None = None
    ) -> "Scenario":
        """Read a scenario file, or a built-in scenario by name.

        Args:
            source: The path of a TOML file, or a name that `noisegame examples` lists.
            settings: Keys to change, as in `with_settings`.

        Raises:
            InputError: If the file, a key or the table cannot be used. What only looks like no
                data, such as a code of -99, is refused when the scenario is first used.
        """
        return cls(_checked(ResolvedScenario.load(source, settings=settings, check=False)))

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

        Args:
            frame: The table. The scenario keeps a copy.
            formula: The regression, as in `"answer ~ age + C(region)"`.
            settings: A scenario file's other keys, as in `with_settings`.
            name: What reports and messages call it.

        Example:
            >>> import noisegame as ng, pandas as pd
            >>> frame = pd.DataFrame({"dose": [-1, 0, 1, 2], "pain": [7, 6, 6, 3]})
            >>> ng.Scenario.from_frame(frame, formula="pain ~ dose").game().features.shape
            (4, 2)
        """
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"from_frame needs a pandas DataFrame, not a {type(frame).__name__}. "
                "Convert it with pandas.DataFrame(...)."
            )
        document = changed({"data": {"formula": formula}}, settings or {})
        if "file" in document.get("data", {}):
            raise InputError("The people come from the frame, so remove data.file.")
        table = Table.from_frame(frame, name=name)
        return cls(_checked(ResolvedScenario.from_table(table, document, name=name, check=False)))

    @property
    def name(self) -> str:
        """The file's name without its ending, or the built-in name."""
        return self._resolved.name

    def with_settings(self, settings: Mapping[str, object]) -> "Scenario":
        """Return the scenario with keys changed.

        Args:
            settings: Values by dotted key. A key takes the place of those that it cannot stand
                beside, so "cost.scale" replaces "cost.mean_kept". None removes a key.

        Example:
            >>> import noisegame as ng
            >>> ng.Scenario.load("cycle").with_settings({"cost.exponent": 3}).game().cost.exponent
            3.0
        """
        return Scenario(self._resolved.with_settings(settings))

    def game(self) -> Game:
        """Return the regression game, under the scenario's promise, policies and estimator."""
        self._resolved.survey.check_playable()
        return self._resolved.survey.game

    def simulation(
        self,
        *,
        contributor: "Mixture | None" = None,
        analyst: "type[Analyst] | None" = None,
        rng: Seed = None,
    ) -> "Simulation":
        """Return a fresh Mesa model of the game, ready to play its first round.

        Args:
            contributor: Your own behaviours, as `Simulation` takes them. The scenario must then
                have no [behaviours].
            analyst: A subclass of `Analyst`.
            rng: Another seed for the answers, the network and play. The people stay the same.

        Example:
            >>> import noisegame as ng
            >>> from noisegame.behaviours import Honest
            >>> ng.Scenario.load("cycle").simulation(contributor=Honest).run().precisions
            array([1., 1., 1., 1., 1.])
        """
        return self._resolved.simulation(contributor, analyst, rng)

    def market(self) -> "Market":
        """Return the market of a scenario that has a [market] section."""
        return self._resolved.market.market

    def to_toml(self) -> str:
        """Return the scenario as the text of a file. It names its table, and does not hold it."""
        return self._resolved.to_toml()

    def __repr__(self) -> str:
        return f"Scenario {self.name!r}\n\n{self.to_toml()}"


def _checked(scenario: ResolvedScenario) -> ResolvedScenario:
    """A doubt about the table waits for the job, so that a stored study of it still opens."""
    with suppress(DoubtError):
        scenario.check()
    return scenario


ScenarioLike = Scenario | str | PathLike[str]


def resolve(scenario: ScenarioLike, *, check: bool = True) -> ResolvedScenario:
    """Return what is behind a scenario, loading it if it is a file's path or a built-in name."""
    if isinstance(scenario, Scenario):
        return scenario._resolved  # noqa: SLF001
    if not isinstance(scenario, str | PathLike):
        raise InputError(
            f"This needs a Scenario, a file's path or a built-in name, not a "
            f"{type(scenario).__name__}. Give a DataFrame to Scenario.from_frame, and a Game to "
            "Simulation or monte_carlo."
        )
    return ResolvedScenario.load(scenario, check=check)
