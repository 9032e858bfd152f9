"""The plan repeated under other values of what nobody knows."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from typing import TypedDict

from noisegame._common import InputError
from noisegame._game import PowerCosts, scale_for_mean_kept, solve_equilibrium
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.search import Need, people_needed_roughly

UNDEFINED = "undefined"
_EXPONENTS = (1.0, 1.25, 1.5, 2.0, 3.0)
_NEARLY_ALL = 0.99
Range = list[int | None]  # the fewest people and the most. None is out of reach.


class GuessRow(TypedDict):
    exponent: float | None  # None for the scenario's own costs, if no one exponent describes them
    mean_kept: float
    people_needed: int | None
    basis: str
    assumed: bool


def need_of(recruits: Recruits, goal: float, within: float = 0.0) -> Need:
    """Return the people needed, or an undefined need if no such people can be."""
    try:
        return people_needed_roughly(strategic_curve(replace(recruits, sought=goal)), goal, within)
    except InputError:
        return Need(None, UNDEFINED)


def range_of(needs: Iterable[int | None]) -> Range:
    known = [*needs]
    in_reach = [people for people in known if people]
    return [min(in_reach, default=None), max(in_reach) if in_reach and all(known) else None]


def baseline_kept(recruits: Recruits) -> float:
    """Return the mean share that the pilot's people keep under GLS with no policy."""
    if (stated := recruits.survey.people.costs.mean_kept) is not None:
        return stated
    kept = solve_equilibrium(recruits.unruled.sample(recruits.size).game).kept
    return recruits.survey.baseline.contributors.mean(kept)


def other_guesses(
    own: Recruits, own_need: Need, goal: float, on_row: Callable[[int, int], None]
) -> list[GuessRow]:
    """Return a row for each exponent and share kept, each with its own cost scale."""
    cost, kept = own.survey.people.costs, baseline_kept(own)
    stated = cost.shape if cost.family is PowerCosts and isinstance(cost.shape, float) else None
    exponents = sorted({*_EXPONENTS, stated}, key=lambda exponent: exponent or 0)
    higher = min(2 * kept, (1 + kept) / 2) if kept < _NEARLY_ALL else 0.75
    shares = sorted({float(f"{kept / 2:.3g}"), kept, float(f"{higher:.3g}")})
    rows: list[GuessRow] = []
    cells = list(product(exponents, shares))
    for done, (exponent, share) in enumerate(cells):
        on_row(done, len(cells))
        assumed = (exponent, share) == (stated, kept)
        try:
            need = own_need if assumed else need_of(_guessed(own, exponent, share, kept), goal)
        except InputError:  # as when no scale gives this share, or everyone keeps everything
            need = Need(None, UNDEFINED)
        rows.append(
            {
                "exponent": exponent,
                "mean_kept": share,
                "people_needed": need.people,
                "basis": need.basis,
                "assumed": assumed,
            }
        )
    return rows


def _guessed(own: Recruits, exponent: float | None, share: float, kept: float) -> Recruits:
    pool = own.survey.people
    if exponent is not None:
        pool = pool.with_costs(family=PowerCosts, shape=exponent)
    # A column of scales, or those recovered under this exponent, still say how people differ.
    if pool.costs.evidence is None:
        column = pool.costs.scale if isinstance(pool.costs.scale, str) else None
        pool = pool.with_costs(mean_kept=share, scale=column)
    elif share != kept:
        pool = replace(pool, cost_factor=scale_for_mean_kept(pool.baseline.gls_game(), share))
    return replace(own.changed(people=pool), other_costs=own)
