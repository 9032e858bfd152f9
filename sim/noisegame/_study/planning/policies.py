"""What each policy would do, one at a time, beside doing nothing."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from noisegame._errors import InputError
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.scenario import Scenario
from noisegame._study.planning.curve import Curve, weakest
from noisegame._study.planning.goal import Goal
from noisegame._study.planning.search import people_needed
from noisegame._study.planning.variants import curve_of, variant

Row = dict[str, Any]
_HONEST_SHARES = (0.1, 0.25)
_LEVELS = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)


def policy_keys(settings: Settings) -> dict[str, Any]:
    """Return the keys by which the settings differ from GLS with no policy."""
    keys = {f"policy.{key}": value for key, value in settings.policy if value}
    estimator = settings.analyst.estimator
    return keys if estimator == "gls" else keys | {"analyst.estimator": estimator}


def ranked_policies(
    scenario: Scenario, own: Curve, goal: Goal, people: int, on_row: Callable[[int, int], None]
) -> tuple[list[Row], dict[str, str]]:
    """Return a row for each policy, the fewest people needed first, and why any has none.

    The error, the privacy cost and the share who leave are those of a survey of `people`.
    """
    stated = policy_keys(scenario._settings)
    cleared = dict.fromkeys(stated)

    def curve_under(keys: dict[str, Any]) -> Curve:
        return own if keys == stated else curve_of(*variant(scenario, cleared | keys), goal.column)

    # An analyst who must use OLS compares the policies under OLS.
    plain = {key: value for key, value in stated.items() if value == "ols"}
    reference = curve_under(plain).finished_at(people)
    tried = [plain, {}, stated, *(plain | keys for keys in _policies(reference.mean_kept))]
    tried = [keys for index, keys in enumerate(tried) if keys not in tried[:index]]
    rows, left_out = [], {}
    for done, keys in enumerate(tried):
        on_row(done, len(tried))
        try:
            curve = curve_under(keys)
            need, point = people_needed(curve, goal.standard_error), curve.finished_at(people)
        except InputError as error:
            left_out[policy_name(keys)] = str(error)
            continue
        figures = {key: value for key, value in asdict(point).items() if key != "people"}
        rounds = {"dynamics.max_rounds": curve.most_rounds} if curve.most_rounds else {}
        ratio = point.privacy_cost / reference.privacy_cost if reference.privacy_cost else math.nan
        rows.append(
            {"policy": policy_name(keys), "settings": keys | rounds, "people_needed": need.people}
            | figures
            | {"privacy_cost_ratio": ratio, "basis": weakest(need.basis, point.basis)}
        )
    return sorted(rows, key=_rank), left_out


def policy_name(keys: dict[str, Any]) -> str:
    """Return a policy's keys in words."""
    words = {
        "policy.min_kept": "compulsory floor of {}",
        "policy.refusable_min_kept": "refusable minimum of {}",
        "policy.honest_share": "{} not strategic",
    }
    parts = [words[key].format(f"{100 * keys[key]:g}%") for key in words if key in keys]
    if estimator := keys.get("analyst.estimator"):
        parts.append("best estimator" if estimator == "best" else estimator.upper())
    name = ", ".join(parts) or "no policy"
    return name[0].upper() + name[1:]


def _policies(mean_kept: float) -> Iterator[dict[str, Any]]:
    """A minimum matters only beside what people keep without it, so try the next two above."""
    levels = [level for level in _LEVELS[:-2] if level > 1.25 * mean_kept] + list(_LEVELS[-2:])
    for key in ("policy.min_kept", "policy.refusable_min_kept"):
        yield from ({key: level} for level in levels[:2])
    yield from ({"policy.honest_share": share} for share in _HONEST_SHARES)
    yield {"analyst.estimator": "best"}


def _rank(row: Row) -> tuple[float, ...]:
    # Rounded, so that a policy which changes nothing stays below doing nothing.
    error, cost = (float(f"{row[key]:.6g}") for key in ("standard_error", "privacy_cost"))
    return row["people_needed"] or math.inf, error, cost
