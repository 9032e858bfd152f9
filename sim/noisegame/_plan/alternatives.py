"""The plan repeated under each policy, and under other values of what nobody knows."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any, TypedDict

from scipy.special import chdtri

from noisegame._common import InputError, percent
from noisegame._game import scale_for_mean_kept, solve_equilibrium
from noisegame._plan.curve import CopiedPilot, Copies, Curve, weakest
from noisegame._plan.refusable import Refusal
from noisegame._plan.search import Goal, Need, people_needed, people_needed_roughly
from noisegame._scenario import (
    ResolvedScenario,
    Settings,
    Survey,
    baseline_game,
    opted_out_of_pilot,
)

_HONEST_SHARES = (0.1, 0.25)
_FLOORS = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)
_EXPONENTS = (1.0, 1.25, 1.5, 2.0, 3.0)
_NEARLY_ALL = 0.99


class PolicyRow(TypedDict):
    policy: str
    settings: dict[str, Any]
    people_needed: int | None
    standard_error: float
    mean_kept: float
    opted_out_share: float
    privacy_cost: float
    basis: str
    privacy_cost_ratio: float


def variant(scenario: ResolvedScenario, changes: Mapping[str, object]) -> tuple[Survey, Settings]:
    """Return the pilot's people, with their cost scale, and the settings under these keys."""
    settings = scenario.with_settings(changes).settings
    return scenario.cache.baseline(settings), settings


def curve_of(survey: Survey, settings: Settings, column: int) -> Curve:
    """Return a coefficient's curve, as these people are copied under the settings' policy."""
    may_leave = settings.policy.refusable_min_kept and settings.analyst.estimator == "gls"
    return (Refusal if may_leave else Copies)(CopiedPilot(survey, settings), column)


def policy_keys(settings: Settings) -> dict[str, Any]:
    """Return the keys by which the settings differ from GLS with no policy."""
    keys = {f"policy.{key}": value for key, value in settings.policy if value}
    estimator = settings.analyst.estimator
    return keys if estimator == "gls" else keys | {"analyst.estimator": estimator}


def ranked_policies(
    scenario: ResolvedScenario,
    own: Curve,
    goal: Goal,
    people: int,
    on_row: Callable[[int, int], None],
) -> tuple[list[PolicyRow], dict[str, str]]:
    """Return a row for each policy, the fewest people needed first, and why any has none.

    The error is that of a survey of `people`. The privacy cost and the shares are those of the
    survey that the policy needs, or again of `people` if no number is enough.
    """
    stated = policy_keys(scenario.settings)
    cleared = dict.fromkeys(stated)

    def curve_under(keys: dict[str, Any]) -> Curve:
        return own if keys == stated else curve_of(*variant(scenario, cleared | keys), goal.column)

    tried = [{}, stated, *_policies(curve_under({}), goal, people, stated.get("analyst.estimator"))]
    tried = [keys for index, keys in enumerate(tried) if keys not in tried[:index]]
    rows, left_out = [], {}
    for done, keys in enumerate(tried):
        on_row(done, len(tried))
        try:
            rows.append(_row(keys, curve_under(keys), goal, people))
        except InputError as error:
            left_out[policy_name(keys)] = str(error)
    with_none = rows[0]["privacy_cost"]
    for row in rows if with_none else ():
        row["privacy_cost_ratio"] = row["privacy_cost"] / with_none
    return sorted(rows, key=_rank), left_out


def policy_name(keys: dict[str, Any]) -> str:
    """Return a policy's keys in words."""
    words = {
        "policy.min_kept": "compulsory floor of {}",
        "policy.refusable_min_kept": "refusable minimum of {}",
        "policy.honest_share": "{} not strategic",
    }
    parts = [words[key].format(percent(keys[key], 10)) for key in words if key in keys]
    if estimator := keys.get("analyst.estimator"):
        parts.append("best estimator" if estimator == "best" else estimator.upper())
    name = ", ".join(parts) or "no policy"
    return name[0].upper() + name[1:]


def _policies(
    free: Curve, goal: Goal, people: int, estimator: str | None
) -> Iterator[dict[str, Any]]:
    """Yield the policies worth trying, given what people keep with none."""
    # An analyst who must use OLS compares them under OLS, where nobody can leave.
    fixed = {"analyst.estimator": "ols"} if estimator == "ols" else {}
    if fixed:
        yield fixed
    needed = people_needed(free, goal.standard_error).people or people
    kept = free.at(needed).mean_kept
    # A floor near what the pilot kept makes the usual rule true; a lower one may still bind.
    pilot_kept = free.at(free.pilot).mean_kept
    lowest = max(1.25 * kept, pilot_kept / 3)
    floors = [floor for floor in _FLOORS[:-2] if floor > lowest] + list(_FLOORS[-2:])
    yield from (fixed | {"policy.min_kept": floor} for floor in floors[:2])
    if not fixed:
        # Identical people with quadratic costs gain up to twice what they keep, and then all at
        # once begin to leave. People who differ can bear more.
        minima = min(1.5 * kept, (1 + 2 * kept) / 3), min(4 * kept, (2 + kept) / 3)
        yield from ({"policy.refusable_min_kept": _round_share(level)} for level in minima)
    yield from (fixed | {"policy.honest_share": share} for share in _HONEST_SHARES)
    yield {"analyst.estimator": "best"}


def _round_share(share: float) -> float:
    decade = math.floor(math.log10(share))
    nearby = (float(f"{digits}e{decade}") for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10))
    return min(nearby, key=lambda level: abs(level - share))


def _row(keys: dict[str, Any], curve: Curve, goal: Goal, people: int) -> PolicyRow:
    need, compared = people_needed(curve, goal.standard_error), curve.finished_at(people)
    survey = curve.finished_at(need.people or people)
    rounds = {"dynamics.max_rounds": curve.most_rounds} if curve.most_rounds else {}
    # What it would cost to make those who left the pilot answer is only bounded from below.
    forces = keys.keys() & {"policy.min_kept", "policy.honest_share"}
    unknown = forces and opted_out_of_pilot(curve.population.survey, curve.population.settings)
    return {
        "policy": policy_name(keys),
        "settings": keys | rounds,
        "people_needed": need.people,
        "standard_error": compared.standard_error,
        "mean_kept": survey.mean_kept,
        "opted_out_share": survey.opted_out_share,
        "privacy_cost": math.nan if unknown else survey.privacy_cost,
        "basis": weakest(need.basis, compared.basis),
        "privacy_cost_ratio": math.nan,
    }


def _rank(row: PolicyRow) -> tuple[float, ...]:
    # Rounded, so that a policy which changes nothing stays below doing nothing.
    error, cost = (float(f"{x:.6g}") for x in (row["standard_error"], row["privacy_cost"]))
    return row["people_needed"] or math.inf, error, cost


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
