"""How the people needed move with what nobody knows: the exponent, the share kept and σ²."""

from collections.abc import Callable
from itertools import product
from typing import Any

from scipy.special import chdtri

from noisegame._errors import InputError
from noisegame._game.calibration import scale_for_mean_kept
from noisegame._scenario.groundwork import baseline_game
from noisegame._scenario.scenario import Scenario
from noisegame._study.planning.curve import Curve
from noisegame._study.planning.goal import Goal
from noisegame._study.planning.search import Need, people_needed_roughly
from noisegame._study.planning.variants import curve_of, variant

_EXPONENTS = (1.0, 1.25, 1.5, 2.0, 3.0)
_NEARLY_ALL = 0.99


def baseline_kept(scenario: Scenario) -> float:
    """Return the mean share that the pilot's people keep under GLS with no policy."""
    settings = scenario._settings
    if (stated := settings.cost._target) is not None:
        return stated
    return float(baseline_game(scenario._baseline, settings)._equilibrium.kept.mean())


def sensitivity(
    scenario: Scenario, own: Curve, goal: Goal, on_row: Callable[[int, int], None]
) -> list[dict[str, Any]]:
    """Return a row for each exponent and share kept, each with its own cost scale.

    The exponent None stands for the scenario's own costs, where no one exponent describes them.
    """
    cost, kept = scenario._settings.cost, baseline_kept(scenario)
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


def variance_sensitivity(scenario: Scenario, goal: Goal) -> list[dict[str, Any]]:
    """Return a row for each end of the 95% interval of an inherent variance that is estimated."""
    survey = scenario._baseline
    if survey.table_answers is None or scenario._settings.data.inherent_variance is not None:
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
    scenario: Scenario, exponent: float | None, share: float, kept: float, column: int
) -> Curve:
    shape = {} if exponent is None else {"cost.family": "power", "cost.exponent": exponent}
    if scenario._settings.cost._evidence is None:
        return curve_of(*variant(scenario, shape | {"cost.mean_kept": share}), column)
    # Recovered under this exponent, the scales still say how people differ.
    survey, settings = variant(scenario, shape)
    if share != kept:
        survey = survey.at_scale(scale_for_mean_kept(baseline_game(survey, settings), share))
    return curve_of(survey, settings, column)
