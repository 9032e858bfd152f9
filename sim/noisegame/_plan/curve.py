"""One coefficient's standard error, as a function of the number of people.

With m copies the potential is m^−q·f + m·Σc, whose minimiser is that of f + m^(q+1)·Σc, and the
covariance is divided by m. For any m > 0 this gives each of the pilot's people the weight m.

If a share s is not strategic, that is so of everyone's copies. The strategic ones then have the
features √(1−s)·x and the cost (1−s)·c. The rest act only through s·X'X, so d rows stand for them.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noisegame._game import (
    Design,
    Game,
    PowerCosts,
    Solution,
    information_root,
    problem_of,
    solve_equilibrium,
    with_costs_times,
)
from noisegame._scenario import Settings, Survey, baseline_game, copied_rows

_COPIED_PEOPLE, _COPIED_ENTRIES, _COPIED_PILOT = 20_000, 200_000, 100_000
# What a figure rests on, the firmest first.
BASES = CERTIFIED, SETTLED, APPROXIMATE, UNSETTLED, UNCERTIFIED = (
    "certified", "settled", "approximate", "unsettled", "uncertified"
)  # fmt: skip
_NEGLIGIBLE = 1e-9
_BELOW_THE_CAP = 1 - 1e-6


class CopiedPilot:
    """The pilot's people under a policy. `game` stands in for them at its size, under GLS."""

    def __init__(self, survey: Survey, settings: Settings) -> None:
        self.survey, self.settings = survey, settings
        self.pilot, policy = survey.people, settings.policy
        everyone_honest = 1 in (policy.honest_share, policy.min_kept)
        self.honest_share = 0.0 if everyone_honest else policy.honest_share
        floor = 1.0 if everyone_honest else policy.min_kept
        plain = baseline_game(survey, settings).replace(min_kept=floor)
        self.costs, self.cap = problem_of(plain).costs, problem_of(plain).cap
        self.minimum = policy.refusable_min_kept * self.cap
        self.game = self._with_honest_rows(floor) if self.honest_share else plain

    def stand_in(self, people: int) -> Game:
        """Return the game whose first rows choose as the pilot's people would among so many."""
        degree = problem_of(self.game).criterion.degree
        return with_costs_times(self.game, (people / self.pilot) ** (degree + 1))

    @property
    def most_copied(self) -> int:
        """The most people who can be played one by one, many times over, in a few seconds."""
        affordable = min(_COPIED_PEOPLE, _COPIED_ENTRIES // len(self.survey.beta))
        return max(affordable, self.pilot) if self.pilot <= _COPIED_PILOT else affordable

    def copied(self, people: int) -> Game:
        """Return the game of the people themselves, as `data.people` copies a table's rows."""
        survey = self.survey
        if people != self.pilot:
            survey = survey.take(copied_rows(self.pilot, people, self.settings.seed))
        return baseline_game(survey, self.settings).replace(min_kept=survey.min_kept)

    def mean(self, if_strategic: NDArray, if_honest: NDArray | float) -> float:
        """Return everyone's mean of something, given its values for the pilot's people."""
        strategic = (1 - self.honest_share) * np.mean(if_strategic)
        return float(strategic + (self.honest_share and self.honest_share * np.mean(if_honest)))

    def _with_honest_rows(self, floor: float) -> Game:
        survey, share = self.survey, self.honest_share
        root = survey.design.from_coefficients
        features = np.vstack([math.sqrt(1 - share) * survey.features, math.sqrt(share) * root])

        def extended(of_people: NDArray | float, of_honest_rows: float) -> NDArray:
            return np.append(np.broadcast_to(of_people, self.pilot), [of_honest_rows] * len(root))

        # "prediction" divides by the number of rows, so the costs must shrink as it does.
        by_rows = self.settings.contributors.criterion == "prediction"
        weight = (1 - share) * (self.pilot / len(features) if by_rows else 1)
        shared_shape = np.ndim(survey.shapes) == 0
        split = replace(
            survey,
            design=Design.of(features),
            scales=extended(weight * survey.scales, 0.0),
            shapes=survey.shapes
            if shared_shape
            else extended(survey.shapes, np.min(survey.shapes)),
        )
        return baseline_game(split, self.settings).replace(min_kept=extended(floor, 1.0))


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


class Copies(Curve):
    """Under the best estimator, each number of people has its own."""

    def __init__(self, population: CopiedPilot, column: int) -> None:
        super().__init__(population, column)
        self._unbounded: tuple[Point, float] | None = None  # and the most that anyone keeps there

    def _find(self, people: int) -> Point:
        if scaled := self._by_scaling(people):
            return scaled
        game, certified = self._announced(self.population.stand_in(people))
        solution = solve_equilibrium(game)
        basis = CERTIFIED if certified and solution.certified else UNCERTIFIED
        point = self._point_of_stand_in(people, solution, basis)
        if basis == CERTIFIED and self._exponent and (most := solution.kept.max()) < _BELOW_THE_CAP:
            self._unbounded = point, float(most)
        return point

    def _announced(self, game: Game) -> tuple[Game, bool]:
        """Return the game under the analyst's estimator, and whether that one is certified."""
        name = self.population.settings.analyst.estimator
        if name == "gls":
            return game, True
        best = game.best_estimator() if name == "best" else None
        game = game.replace(estimator=best or name)
        if minimum := self.population.settings.policy.refusable_min_kept:
            # No estimate exists if someone with a fixed weight leaves, so it is a floor for them.
            floors = np.maximum(game.min_kept, minimum * problem_of(game).relied_on)
            game = game.replace(min_kept=floors)
        return game, best is None or best.certified

    def _by_scaling(self, people: int) -> Point | None:
        """With one exponent k and no bound binding, everyone's λ goes as m^(−(q+1)/(k+q))."""
        if self._unbounded is None or (k := self._exponent) is None:
            return None
        (known, most_kept), q = self._unbounded, self.problem.criterion.degree
        growth = people / known.people
        shrinkage = growth ** (-(q + 1) / (k + q))
        if most_kept * shrinkage > 1:
            return None
        return replace(
            known,
            people=people,
            standard_error=known.standard_error * growth ** ((1 - k) / (2 * (k + q))),
            mean_kept=known.mean_kept * shrinkage,
            privacy_cost=known.privacy_cost * growth * shrinkage**k,
        )

    @property
    def _exponent(self) -> float | None:
        """The exponent that everyone shares, if they do and nobody has a floor."""
        costs, floored = self.problem.costs, self.problem.floor.any() or self.population.minimum
        if floored or not isinstance(costs, PowerCosts) or np.ptp(costs.shape):
            return None
        return float(costs.shape.max())

    def _never_stop_giving(self) -> NDArray:
        # m copies that give μ together bear m·c(μ/m), which tends to c′(0)·μ.
        problem = self.problem
        flat_at_zero = problem.costs.slope(np.zeros(problem.people)) == 0
        return flat_at_zero | (problem.floor > 0) | (self.population.minimum > 0)
