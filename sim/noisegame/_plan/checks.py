"""What must be worked out to know how far a plan can be trusted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from noisegame._common import Array, InputError
from noisegame._game import people_of, solve_equilibrium, vanishing
from noisegame._plan.curve import Fixed, Point, Strategic
from noisegame._plan.search import TWO_DIGITS, first_relapse, people_needed
from noisegame._plan.sensitivity import UNDEFINED, need_of
from noisegame._plan.summary import Answer, Planner

_FEW_ROWS, _FEW_ROWS_A_COEFFICIENT, _FEW_OF_THE_ROWS = 200, 20, 0.25
_NOTICEABLY_LARGER, _FAR_FROM_ROBUST = 1.05, 0.15


@dataclass(frozen=True)
class PlanChecks:
    """Each is None or empty if the check found nothing."""

    relapse: Point | None  # a larger survey that misses the goal again
    excess_when_drawn: float | None  # of the error in the draw that `run` plays, as a factor
    robust_needs: tuple[int | None, int | None] | None  # with no noise, and with chosen noise
    carrying_rows: float | None  # how many of the pilot's rows carry the result, in effect
    tied_elsewhere: list[tuple[int, int | None]]  # the need, if the guess is of another size
    vanishing_people: float | None  # whose precision is next to nothing under fixed weights


def checks_of(planner: Planner) -> PlanChecks:
    curve, answer, goal = planner.curve, planner.answer, planner.goal.standard_error
    needed, best = answer["people_needed"], answer["best_reachable"]
    reached = needed or (best and best["people"])
    table = curve.survey.people.from_table
    return PlanChecks(
        relapse=first_relapse(curve, needed, goal) if needed and not curve.vanishes else None,
        excess_when_drawn=_excess_when_drawn(curve, needed) if table and needed else None,
        robust_needs=_robust_needs(curve, goal, answer) if table else None,
        carrying_rows=_carrying_rows(curve, reached) if table and reached else None,
        tied_elsewhere=_tied_elsewhere(curve, goal) if table else [],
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


def _robust_needs(
    curve: Strategic, goal: float, answer: Answer
) -> tuple[int | None, int | None] | None:
    survey, pilot = curve.survey, curve.survey.baseline.pilot
    if survey.sampling.robust or pilot is None:
        return None
    recruits = curve.recruits.changed(sampling=replace(survey.sampling, stated_variance="robust"))
    honest = people_needed(Fixed(recruits.unruled, 0.0), goal).people
    chosen = need_of(recruits, goal).people
    pairs = [(honest, answer["people_needed_if_honest"]), (chosen, answer["people_needed"])]
    ratios = [robust / model for robust, model in pairs if robust and model]
    if stated := survey.answers.stated_variance:
        # The user has replaced the level of the table's variance, so only its pattern counts.
        seen = survey.baseline.contributors.mean(pilot.residuals**2 - pilot.noise_variances)
        ratios = [ratio * stated / seen for ratio in ratios[:1] if seen > 0]
    return (honest, chosen) if any(abs(ratio - 1) > _FAR_FROM_ROBUST for ratio in ratios) else None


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


def _tied_elsewhere(curve: Strategic, goal: float) -> list[tuple[int, int | None]]:
    recruits, pool = curve.recruits, curve.survey.people
    if not pool.costs.mean_kept or pool.costs.at_people is not None:
        return []
    tied = []
    for size in max(recruits.size // 2, recruits.coefficients), 2 * recruits.size:
        need = need_of(recruits.changed(people=pool.with_costs(at_people=size)), goal, TWO_DIGITS)
        if need.basis == UNDEFINED:
            return []
        tied.append((size, need.people))
    return tied


def _vanishing_people(curve: Strategic, people: int) -> float | None:
    if curve.survey.play.estimator == "gls":
        return None
    sample, solution = curve.play(people)
    faint = vanishing(sample.game, solution.precisions)
    return people_of(sample.game).total(faint) if faint.any() else None
