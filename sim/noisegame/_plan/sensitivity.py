"""How the people needed move with what nobody knows: the exponent, the share kept and σ²."""

from collections.abc import Callable
from itertools import product
from typing import Any

from scipy.special import chdtri

from noisegame._common import InputError
from noisegame._game import scale_for_mean_kept, solve_equilibrium
from noisegame._plan.curve import Curve
from noisegame._plan.goal import Goal
from noisegame._plan.search import Need, people_needed_roughly
from noisegame._plan.variants import curve_of, variant
from noisegame._scenario import ResolvedScenario, baseline_game

_EXPONENTS = (1.0, 1.25, 1.5, 2.0, 3.0)
_NEARLY_ALL = 0.99


def baseline_kept(scenario: ResolvedScenario) -> float:
    """Return the mean share that the pilot's people keep under GLS with no policy."""
    settings = scenario.settings
    if (stated := settings.cost.target) is not None:
        return stated
    return float(solve_equilibrium(baseline_game(scenario.baseline, settings)).kept.mean())


def sensitivity(
    scenario: ResolvedScenario, own: Curve, goal: Goal, on_row: Callable[[int, int], None]
) -> list[dict[str, Any]]:
    """Return a row for each exponent and share kept, each with its own cost scale.

    The exponent None stands for the scenario's own costs, where no one exponent describes them.
    """
    cost, kept = scenario.settings.cost, baseline_kept(scenario)
    stated = cost.exponent if cost.family == "power" and isinstance(cost.exponent, float) else None
    exponents = sorted({*_EXPONENTS, stated}, key=lambda exponent: exponent or 0)
    higher = min(2 * kept, (1 + kept) / 2) if kept < _NEARLY_ALL else 0.75
    shares = sorted({float(f"{kept / 2:.3g}"), kept, float(f"{higher:.3g}")})
    rows, cells = [], list(product(exponents, shares))
    for done, (exponent, share) in enumerate(cells):
        on_row(done, len(cells))
        assumed = (exponent, share) == (stated, kept)
        try:
            curve = own if assumed else _curve(scenario, exponent, share, kept, goal.column)
            need = people_needed_roughly(curve, goal.standard_error)
        except InputError:  # as when no scale gives this share, or everyone keeps everything
            need = Need(None, "undefined")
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


def variance_sensitivity(scenario: ResolvedScenario, goal: Goal) -> list[dict[str, Any]]:
    """Return a row for each end of the 95% interval of an inherent variance that is estimated."""
    survey = scenario.baseline
    if survey.table_answers is None or scenario.settings.data.inherent_variance is not None:
        return []
    freedom, rows = survey.people - len(survey.beta), []
    for tail in (0.025, 0.975):
        variance = float(survey.inherent_variance * freedom / chdtri(freedom, tail))
        try:
            curve = curve_of(*variant(scenario, {"data.inherent_variance": variance}), goal.column)
            need = people_needed_roughly(curve, goal.standard_error)
        except InputError:  # as when the pilot's chosen precisions rule this variance out
            return []
        rows.append({"inherent_variance": variance, "people_needed": need.people})
    return rows


def _curve(
    scenario: ResolvedScenario, exponent: float | None, share: float, kept: float, column: int
) -> Curve:
    shape = {} if exponent is None else {"cost.family": "power", "cost.exponent": exponent}
    if scenario.settings.cost.evidence is None:
        return curve_of(*variant(scenario, shape | {"cost.mean_kept": share}), column)
    # Recovered under this exponent, the scales still say how people differ.
    survey, settings = variant(scenario, shape)
    if share != kept:
        survey = survey.at_scale(scale_for_mean_kept(baseline_game(survey, settings), share))
    return curve_of(survey, settings, column)
