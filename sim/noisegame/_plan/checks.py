"""What must be worked out to know how far a plan can be trusted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from noisegame._common import Array, InputError
from noisegame._game import people_of, solve_equilibrium, vanishing
from noisegame._plan.curve import Point, Strategic
from noisegame._plan.search import first_relapse
from noisegame._plan.summary import Planner

_FEW_ROWS, _FEW_ROWS_A_COEFFICIENT, _FEW_OF_THE_ROWS = 200, 20, 0.25
_NOTICEABLY_LARGER = 1.05


@dataclass(frozen=True)
class PlanChecks:
    """Each is None if the check found nothing."""

    relapse: Point | None = None  # a larger survey that misses the goal again
    excess_when_drawn: float | None = None  # of the error in the draw that `run` plays, a factor
    carrying_rows: float | None = None  # how many of the pilot's rows carry the result, in effect
    vanishing_people: float | None = None  # whose precision is next to nothing under fixed weights


def checks_of(planner: Planner) -> PlanChecks:
    if (curve := planner.chosen) is None:
        return PlanChecks()
    answer, goal = planner.answer, planner.goal.standard_error
    needed, best = answer["people_needed"], answer["best_reachable"]
    reached = needed or (best and best["people"])
    table = curve.survey.people.from_table
    return PlanChecks(
        relapse=first_relapse(curve, needed, goal) if needed and not curve.vanishes else None,
        excess_when_drawn=_excess_when_drawn(curve, needed) if table and needed else None,
        carrying_rows=_carrying_rows(curve, reached) if table and reached else None,
        vanishing_people=_vanishing_people(curve, answer["compared"]["people"]),
    )


def _excess_when_drawn(curve: Strategic, people: int) -> float | None:
    if people > curve.recruits.most_played or not curve.survey.play.solvable:
        return None
    try:
        game = replace(curve.survey, size=people).game
    except InputError:
        return math.inf
    drawn, planned = solve_equilibrium(game), curve.play(people)[1]
    variance = curve.recruits.of_goal
    excess = math.sqrt(variance(drawn.covariance) / variance(planned.covariance))
    return excess if excess > _NOTICEABLY_LARGER else None


def _carrying_rows(curve: Strategic, people: int) -> float | None:
    sample, solution = curve.play(people)

    def effective_rows(weights: Array) -> float:
        by_row = np.bincount(sample.pilot_rows, sample.game.counts * weights)
        return float(by_row.sum() ** 2 / np.square(by_row).sum())

    carrying, in_all = (
        effective_rows(solution.precisions),
        effective_rows(np.ones(len(sample.rows))),
    )
    few = max(_FEW_ROWS, _FEW_ROWS_A_COEFFICIENT * curve.recruits.coefficients)
    return carrying if carrying < min(few, _FEW_OF_THE_ROWS * in_all) else None


def _vanishing_people(curve: Strategic, people: int) -> float | None:
    if curve.survey.play.estimator == "gls":
        return None
    sample, solution = curve.play(people)
    faint = vanishing(sample.game, solution.precisions)
    return people_of(sample.game).total(faint) if faint.any() else None
