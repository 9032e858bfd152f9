"""One coefficient's standard error, as a function of the number of people."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Solution, information_root, problem_of
from noisegame._plan.population import CopiedPilot

# What a figure rests on, the firmest first.
BASES = CERTIFIED, SETTLED, APPROXIMATE, UNSETTLED, UNCERTIFIED = (
    "certified", "settled", "approximate", "unsettled", "uncertified"
)  # fmt: skip
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Point:
    """What becomes of a survey of so many people. The error is infinite with no estimate."""

    people: int
    standard_error: float
    mean_kept: float
    opted_out_share: float
    privacy_cost: float  # everyone's together
    basis: str


class Curve(ABC):
    """Remembers its points, since searches and figures ask for the same ones."""

    resolution = 1e-9  # numbers of people that differ by a smaller share are not told apart
    most_rounds: int | None = None  # set if play took more rounds than the scenario allows

    def __init__(self, population: CopiedPilot, column: int) -> None:
        self.population, self.column = population, column
        self.problem, self.pilot = problem_of(population.game), population.pilot
        self._points: dict[int, Point] = {}

    def at(self, people: int) -> Point:
        """Return the point, well enough to search by and to draw."""
        if people not in self._points:
            self._points[people] = self._find(people)
        return self._points[people]

    def finished_at(self, people: int) -> Point:
        """Return the point as firmly as it can be known, to be reported."""
        return self.at(people)

    def honest_error(self, people: float) -> float:
        """Return the standard error if nobody adds noise, which no play can beat."""
        variance = np.square(self.problem.design.to_coefficients[self.column]).sum()
        return float(np.sqrt(variance / self.problem.cap * self.pilot / people))

    @property
    def vanishes(self) -> bool:
        """Whether the error tends to 0: whether those who never stop giving can estimate it."""
        design, giving = self.problem.design, self._never_stop_giving()
        wanted = design.to_coefficients[self.column]
        if self.population.settings.analyst.estimator == "ols":
            missed = (design.rows @ wanted)[~giving]
        else:
            _, sizes, directions = np.linalg.svd(information_root(design.rows, giving * 1.0))
            missed = directions[sizes < _NEGLIGIBLE] @ wanted
        return bool(np.linalg.norm(missed) <= _NEGLIGIBLE * np.linalg.norm(wanted))

    def _point_of_stand_in(
        self, people: int, solution: Solution, basis: str, minimum: float = 0.0
    ) -> Point:
        """A precision below the `minimum` is the mean of copies who give that, or else leave."""
        population, means = self.population, solution.precisions[: self.pilot]
        given = np.maximum(means, minimum)
        staying = np.divide(means, given, out=np.zeros(self.pilot), where=given > 0)
        with np.errstate(over="ignore"):
            borne, at_most = (
                population.costs.value(given),
                population.costs.value(np.array([population.cap])),
            )
        return Point(
            people=people,
            standard_error=float(
                solution.standard_errors[self.column] * (self.pilot / people) ** 0.5
            ),
            mean_kept=population.mean(means / population.cap, 1.0),
            opted_out_share=population.mean(1 - staying, 0.0),
            privacy_cost=people * population.mean(staying * borne, at_most),
            basis=basis,
        )

    @abstractmethod
    def _find(self, people: int) -> Point: ...

    @abstractmethod
    def _never_stop_giving(self) -> NDArray:
        """Return whose copies together give unbounded precision, as they grow in number."""


def weakest(*bases: str) -> str:
    """Return what a figure rests on, if it rests on all of these."""
    return max(bases, key=BASES.index)
