"""All that differs between one kind of study and another."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from noisegame._common import Caveat
from noisegame._scenario import ResolvedScenario, Settings
from noisegame._sweep.cell import CostEstimate
from noisegame._sweep.experiment import Experiment

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Details = Mapping[str, pd.DataFrame]  # a study's further tables, by name


@dataclass(frozen=True)
class Measure:
    """A column of the results that gets a figure."""

    column: str
    title: str
    caption: str
    exact: str | None = None  # the column of its closed form
    simulated: bool = True
    beside: tuple[str, str] | None = None  # a second column, drawn hollow, and what it is
    reference: float | None = None
    share: bool = False
    by_coefficient: bool = False
    benchmark: tuple[str, str] | None = None  # a column to compare with, drawn dashed, and its name
    unit: str | None = None  # a column of the size below which a departure from 0 is slight


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    figure: "Figure"


class StudyKind(ABC):
    """A kind of study. It is sent to the workers, and never stored."""

    template: ClassVar[str] = "_sweep/sweep.html"
    headline_columns: ClassVar[tuple[str, ...]]  # those that fit on a screen
    has_estimators: ClassVar[bool] = False  # a cell then has a row per estimator and coefficient
    code: Any = None  # the user's own classes, on which the results then depend

    @abstractmethod
    def experiment(self, scenario: ResolvedScenario) -> Experiment:
        """Return one cell ready to be repeated, or refuse it with the cause."""

    @abstractmethod
    def cost(self, settings: Settings, people: int, coefficients: int) -> CostEstimate:
        """Guess quickly at a cell's cost, given the `size` of the sweep's first cell."""

    @abstractmethod
    def finding(self, results: pd.DataFrame, settings: Settings) -> str: ...

    @abstractmethod
    def caveats(self, results: pd.DataFrame, settings: Settings) -> Iterable[Caveat]: ...

    @abstractmethod
    def measures(self, results: pd.DataFrame, settings: Settings) -> list[Measure]:
        """Return what to draw. The first is also counted against its closed form."""

    @abstractmethod
    def tables(
        self, results: pd.DataFrame, details: Details, swept: list[str]
    ) -> dict[str, pd.DataFrame]:
        """Return the report's tables by title."""

    def drawings(self, details: Details, swept: list[str]) -> dict[str, Drawing]:
        """Return, by name, the figures that come before those of the measures."""
        return {}

    def scenario_caveats(self, scenario: ResolvedScenario) -> Iterable[Caveat]:
        """Return what a reader must know of one cell's data and keys."""
        return scenario.caveats

    def shareable(
        self, results: pd.DataFrame, scenario: ResolvedScenario
    ) -> tuple[pd.DataFrame, list[Caveat]]:
        """Return the results without what gives real answers away, and a note if any did."""
        return results, []

    def size(self, scenario: ResolvedScenario) -> tuple[int, int]:
        """Return the people and coefficients of a cell's table, if `cost` needs them."""
        return 0, 0

    def implied(self, settings: Settings) -> dict[str, Any]:
        """Return, by dotted key, what decides a cell's results from outside its own sections.

        Give the same keys for every scenario, with None for one that does not apply.
        """
        return {}

    def context(self, results: pd.DataFrame, settings: Settings) -> dict[str, Any]:
        """Return what else the template needs."""
        return {}
