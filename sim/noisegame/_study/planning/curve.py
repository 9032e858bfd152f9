"""One coefficient's standard error, as a function of the number of people."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._game.information import information_root
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution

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

    @classmethod
    def of(cls, solution: Solution, column: int, people: int, basis: str) -> "Point":
        """Return the point at which `people` play as the solution's people do, in proportion."""
        copies = people / len(solution.kept)
        return cls(
            people=people,
            standard_error=float(solution.standard_errors[column] / np.sqrt(copies)),
            mean_kept=float(solution.kept.mean()),
            opted_out_share=float(np.mean(solution.kept == 0)),
            privacy_cost=copies * solution.privacy_cost,
            basis=basis,
        )


class Curve(ABC):
    """Remembers its points, since searches and figures ask for the same ones."""

    resolution = 1e-9  # numbers of people that differ by a smaller share are not told apart

    def __init__(self, problem: Problem, column: int) -> None:
        self.problem, self.column = problem, column
        self.pilot = problem.people
        self._points: dict[int, Point] = {}

    def at(self, people: int) -> Point:
        if people not in self._points:
            self._points[people] = self._find(people)
        return self._points[people]

    def honest_error(self, people: float) -> float:
        """Return the standard error if nobody adds noise, which no play can beat."""
        variance = np.square(self.problem.design.to_coefficients[self.column]).sum()
        return float(np.sqrt(variance / self.problem.cap * self.pilot / people))

    @property
    def vanishes(self) -> bool:
        """Whether the error tends to 0: whether those who never stop giving can estimate it."""
        design, giving = self.problem.design, self._never_stop_giving()
        wanted = design.to_coefficients[self.column]
        if not self.problem.adaptive:
            missed = (design.rows @ wanted)[~giving]
        else:
            _, sizes, directions = np.linalg.svd(information_root(design.rows, giving * 1.0))
            missed = directions[sizes < _NEGLIGIBLE] @ wanted
        return bool(np.linalg.norm(missed) <= _NEGLIGIBLE * np.linalg.norm(wanted))

    @abstractmethod
    def _find(self, people: int) -> Point: ...

    @abstractmethod
    def _never_stop_giving(self) -> NDArray:
        """Return whose copies together give unbounded precision, as they grow in number."""


def weakest(*bases: str) -> str:
    """Return what a figure rests on, if it rests on all of these."""
    return max(bases, key=BASES.index)
