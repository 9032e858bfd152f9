"""The figures of a plan, as `noisegame plan --json` prints them."""

import math
from dataclasses import asdict
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from noisegame._common import Progress
from noisegame._plan import alternatives, search
from noisegame._plan.alternatives import policy_keys, policy_name, ranked_policies
from noisegame._plan.curve import Curve
from noisegame._plan.search import Goal
from noisegame._report import FORMAT
from noisegame._scenario import ResolvedScenario

_NEARLY_LEAST = 1.01
_DRAWN_SIZES = 33

Figures = dict[str, Any]


class Summary(TypedDict):
    """docs/planning.md gives each field's meaning."""

    format: int
    scenario: str
    seed: int
    answer: str
    goal: Figures
    people_needed: int | None
    people_needed_if_honest: int | None
    people_needed_by_usual_rule: int | None
    basis: str
    planned: Figures | None
    usual_rule: Figures | None
    pilot: Figures
    compared: Figures
    best_reachable: Figures | None
    rows_dropped: int
    inherent_variance: float
    cost_scale: float | None
    policy: str
    policies: list[alternatives.PolicyRow]
    policies_left_out: dict[str, str]
    sensitivity: list[Figures]
    variance_sensitivity: list[Figures]
    caveats: list[str]


def summarize(scenario: ResolvedScenario, curve: Curve, goal: Goal, progress: Progress) -> Summary:
    """Return the summary, but for its caveats."""
    settings, survey, wanted = scenario.settings, scenario.baseline, goal.standard_error
    pilot = curve.finished_at(survey.people)
    usual = search.people_by_square_root(
        pilot.standard_error, pilot.people, wanted, len(survey.beta)
    )
    # Finishing a point can move it, so these come first, and every later search agrees.
    for people in filter(None, (usual, settings.data.people)):
        curve.finished_at(people)
    need = search.people_needed(curve, wanted)
    compared = settings.data.people or need.people or usual or pilot.people
    policies, left_out = ranked_policies(
        scenario, curve, goal, compared, partial(progress, "Trying policies")
    )
    assumptions = alternatives.sensitivity(
        scenario, curve, goal, partial(progress, "Trying other assumptions")
    )
    unused = {"effect", "power"} if goal.keys.margin else set()
    return {
        "format": FORMAT,
        "scenario": scenario.name,
        "seed": settings.seed,
        "answer": survey.answer_name,
        "goal": goal.keys.model_dump() | dict.fromkeys(unused) | {"standard_error": wanted},
        "people_needed": need.people,
        "people_needed_if_honest": search.people_if_honest(curve, wanted),
        "people_needed_by_usual_rule": usual,
        "basis": need.basis,
        "planned": _survey_of(need.people, curve, goal) if need.people else None,
        "usual_rule": _survey_of(usual, curve, goal) if usual else None,
        "pilot": _survey_of(pilot.people, curve, goal),
        "compared": _survey_of(compared, curve, goal),
        "best_reachable": _best_reachable(curve, goal),
        "rows_dropped": survey.rows_dropped,
        "inherent_variance": survey.inherent_variance,
        "cost_scale": survey.cost_scale,
        "policy": policy_name(policy_keys(settings)),
        "policies": policies,
        "policies_left_out": left_out,
        "sensitivity": assumptions,
        "variance_sensitivity": alternatives.variance_sensitivity(scenario, goal),
        "caveats": [],
    }


def curve_frame(curve: Curve, summary: Summary) -> pd.DataFrame:
    """Return the three standard errors, over a range that holds every size in the summary."""
    usual, honest = summary["people_needed_by_usual_rule"], summary["people_needed_if_honest"]
    marked = [size for size in (curve.pilot, summary["people_needed"], usual, honest) if size]
    most = 3 * max(marked)
    if summary["people_needed"] is None:  # far enough to see why
        best = summary["best_reachable"]
        most = 10 * max(*marked, best["people"]) if best else 1000 * max(marked)
    fewest = max(min(marked) // 2, curve.problem.coefficients)
    spaced = np.geomspace(fewest, min(most, search.MOST_PEOPLE), _DRAWN_SIZES).round()
    sizes = sorted({*marked, *map(int, spaced)})
    pilot_error = curve.at(curve.pilot).standard_error
    return pd.DataFrame(
        {
            "people": point.people,
            "honest_se": curve.honest_error(point.people),
            "usual_rule_se": pilot_error * math.sqrt(curve.pilot / point.people),
            "strategic_se": point.standard_error,
            "mean_kept": point.mean_kept,
            "opted_out_share": point.opted_out_share,
            "basis": point.basis,
        }
        for point in map(curve.at, sizes)
    )


def _survey_of(people: int, curve: Curve, goal: Goal) -> Figures:
    point = curve.finished_at(people)
    error = point.standard_error
    return asdict(point) | {"power": goal.power(error), "margin": goal.margin(error)}


def _best_reachable(curve: Curve, goal: Goal) -> Figures | None:
    """Return the limit of what more people can do, if there is one."""
    if curve.vanishes:
        return None
    least = search.least_error(curve)
    error = least.standard_error
    nearly = search.people_needed_roughly(curve, _NEARLY_LEAST * error)
    return {
        "standard_error": error,
        "effect": goal.reach(error) if goal.keys.effect else None,
        "power": goal.power(error),
        "margin": goal.margin(error),
        "people": nearly.people or least.people,
        "basis": least.basis,
    }
