"""The fewest people who meet a goal, on a curve that may dip and rise again.

The estimate as a whole gains from more people, but one coefficient need not: as people come off
the cap, precision shifts between the coefficients. So a ladder of sizes is climbed from below,
and dips between its rungs are looked into.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from noisegame._plan.curve import MOST_PEOPLE, Curve, Fixed, Point, ladder, weakest

TWO_DIGITS = 2e-3  # near enough, for a figure that is only shown rounded
_DEEPER = 2  # a dip may be so many times as deep as a convex curve through its rungs could be
_LEVEL = 1 + 1e-7  # errors within this ratio differ only by the solver's tolerance


@dataclass(frozen=True)
class Need:
    """The fewest people who meet a goal, or None if no number up to MOST_PEOPLE does."""

    people: int | None
    basis: str
    spare: float = 0.0  # by how much of a person they pass the goal
    tried: tuple[Point, ...] = ()  # by `people_needed`, for a search near by to start from


def people_by_square_root(error: float, people: int, goal: float, fewest: int) -> int | None:
    """Return how many people meet the goal, if the error of `people` shrinks by √n."""
    if not error <= goal * math.sqrt(MOST_PEOPLE / people):
        return None
    return max(math.ceil(people * (error / goal) ** 2 * (1 - 1e-12)), fewest)


def people_by_usual_rule(curve: Curve, goal: float) -> int | None:
    """Return how many people meet the goal, if the noise stays as it is at the pilot's size."""
    error = curve.finished_at(curve.pilot).standard_error
    people = people_by_square_root(error, curve.pilot, goal, curve.recruits.coefficients)
    if people is None:
        return None

    def enough(size: int) -> bool:
        return _meets(curve, Point(size, error * math.sqrt(curve.pilot / size)), goal)

    return people if enough(people) else bisect_left(range(MOST_PEOPLE), True, people, key=enough)


def people_needed(curve: Curve, goal: float, reported: Iterable[int | None] = ()) -> Need:
    """Return the fewest people whose standard error is at most the goal.

    Finishing a point can move it, so the search agrees with the sizes `reported` beside it.
    """
    tried = {people: curve.finished_at(people) for people in reported if people}
    while (need := _search(curve, goal, curve.resolution, tried)).people is not None:
        tried[need.people] = point = curve.finished_at(need.people)
        if _meets(curve, point, goal):
            return Need(point.people, point.basis, need.spare, (*tried.values(),))
    return need


def people_needed_roughly(
    curve: Curve, goal: float, within: float = 0.0, tried: tuple[Point, ...] = ()
) -> Need:
    """The same, to `within` a share, and without playing a refusable minimum to the very end."""
    return _search(
        curve, goal, max(within, curve.resolution), {point.people: point for point in tried}
    )


def _search(curve: Curve, goal: float, resolution: float, tried: dict[int, Point]) -> Need:
    """The points `tried` stand in for the curve's own, and those tried here are added to them."""
    fewest = _too_few_below(curve, goal)
    if fewest is None:
        return Need(None, curve.at(curve.pilot).basis)
    missed: list[Point] = []
    for people in ladder(curve.pilot, fewest):
        # Sizes far too small even if the error shrank by √n from here on are not worth a solve.
        if missed and math.isfinite(error := missed[-1].standard_error):
            hopeless = math.sqrt(2 * people / missed[-1].people) < error / goal
            if hopeless and people < MOST_PEOPLE:
                continue
        point = tried.setdefault(people, curve.at(people))
        if _meets(curve, point, goal):
            if not missed:
                return Need(people, point.basis)
            return _narrowed(curve, missed[-1], point, goal, resolution, tried)
        missed.append(point)
        dip = _dip(curve, missed[-3:], goal)
        if dip and _meets(curve, tried.get(dip.people, dip), goal):
            return _narrowed(curve, missed[-3], dip, goal, resolution, tried)
    return Need(None, weakest(*(point.basis for point in missed)))


def least_error(curve: Curve) -> Point:
    """Return the point with the least error, and among level ones the first."""
    fewest = _too_few_below(curve, curve.at(curve.pilot).standard_error) or curve.pilot
    rungs = [curve.at(n) for n in ladder(curve.pilot, fewest)]
    lowest = min(rung.standard_error for rung in rungs)
    dips = (_dip(curve, rungs[index : index + 3], lowest) for index in range(len(rungs)))
    points = sorted([*rungs, *filter(None, dips)], key=lambda point: point.people)
    least = min(point.standard_error for point in points)
    return next(point for point in points if point.standard_error <= least * _LEVEL)


def first_relapse(curve: Curve, people: int, goal: float) -> Point | None:
    """Return a larger survey that misses the goal which `people` meet, if the ladder has one."""
    larger = (n for n in ladder(curve.pilot, people) if n > people * (1 + 10 * curve.resolution))
    return next((curve.at(n) for n in larger if curve.at(n).standard_error > goal * _LEVEL), None)


def _meets(curve: Curve, point: Point, goal: float) -> bool:
    return curve.judged(point) <= goal * (1 + 1e-12)


def _excess(curve: Curve, point: Point, goal: float) -> float:
    return math.log(max(curve.judged(point) / goal, 1e-300))


def _too_few_below(curve: Curve, goal: float) -> int | None:
    """Return a size below which the goal is missed, or None if it is missed at any."""
    recruits, fixed = curve.recruits, isinstance(curve, Fixed)
    error = curve.at(curve.pilot).standard_error if fixed else recruits.honest_error
    people = people_by_square_root(error, curve.pilot, goal, recruits.coefficients)
    # Noise can lower an error only by undoing unequal variances or sampling weights.
    if people is None or (not recruits.fresh and (curve.survey.sampling.plain or fixed)):
        return people
    while people > recruits.coefficients and _meets(curve, curve.at(people), goal):
        people = max(people // 2, recruits.coefficients)
    return people


def _dip(curve: Curve, rungs: list[Point], goal: float) -> Point | None:
    """Return the bottom of a dip around the middle of three rungs, if it may reach the goal."""
    if len(rungs) < 3:
        return None
    (before, middle, after), lowest = rungs, rungs[1].standard_error * _LEVEL
    if lowest >= after.standard_error or middle.standard_error > before.standard_error:
        return None
    left, right = np.diff(np.log([rung.people for rung in rungs]))
    falls = (
        before.standard_error / middle.standard_error,
        after.standard_error / middle.standard_error,
    )
    depth = max(math.log(falls[0]) * right / left, math.log(falls[1]) * left / right)
    if middle.standard_error * math.exp(-_DEEPER * depth) > goal:
        return None
    found = minimize_scalar(
        lambda log_people: min(curve.at(round(math.exp(log_people))).standard_error, 2 * lowest),
        bounds=(math.log(before.people), math.log(after.people)),
        method="bounded",
        options={"xatol": max(10 * curve.resolution, 1e-3)},
    )
    return min(middle, curve.at(round(math.exp(found.x))), key=lambda point: point.standard_error)


def _narrowed(
    curve: Curve, low: Point, high: Point, goal: float, resolution: float, tried: dict[int, Point]
) -> Need:
    """Close in on the crossing by false position in logarithms, with the Illinois rule."""
    for point in [tried[size] for size in sorted(tried) if low.people < size < high.people]:
        if _meets(curve, point, goal):
            high = point
            break
        low = point
    over, under = _excess(curve, low, goal), _excess(curve, high, goal)
    last_met = None
    while high.people - low.people > (step := max(1, int(resolution * high.people))):
        share = over / (over - under) if math.isfinite(over) else 0.5
        guess = math.ceil(low.people * (high.people / low.people) ** share)
        point = curve.at(min(max(guess, low.people + step), high.people - step))
        tried[point.people] = point
        excess, met = _excess(curve, point, goal), _meets(curve, point, goal)
        fade = 0.5 if met == last_met else 1.0
        if met:
            high, under, over = point, excess, over * fade
        else:
            low, over, under = point, excess, under * fade
        last_met = met
    gained = curve.judged(low) - curve.judged(high)
    return Need(high.people, high.basis, (goal - curve.judged(high)) / gained)
