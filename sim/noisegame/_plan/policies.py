"""What each policy would do, one at a time, beside doing nothing."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from noisegame._common import InputError
from noisegame._plan.curve import Curve, weakest
from noisegame._plan.goal import Goal
from noisegame._plan.search import people_needed
from noisegame._plan.variants import curve_of, variant
from noisegame._scenario import ResolvedScenario, Settings, opted_out_of_pilot

Row = dict[str, Any]
_HONEST_SHARES = (0.1, 0.25)
_FLOORS = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)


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
) -> tuple[list[Row], dict[str, str]]:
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
    for row in rows:
        row["privacy_cost_ratio"] = row["privacy_cost"] / with_none if with_none else math.nan
    return sorted(rows, key=_rank), left_out


def policy_name(keys: dict[str, Any]) -> str:
    """Return a policy's keys in words."""
    words = {
        "policy.min_kept": "compulsory floor of {}",
        "policy.refusable_min_kept": "refusable minimum of {}",
        "policy.honest_share": "{} not strategic",
    }
    parts = [words[key].format(f"{100 * keys[key]:.10g}%") for key in words if key in keys]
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


def _row(keys: dict[str, Any], curve: Curve, goal: Goal, people: int) -> Row:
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
    }


def _rank(row: Row) -> tuple[float, ...]:
    # Rounded, so that a policy which changes nothing stays below doing nothing.
    error, cost = (float(f"{row[key]:.6g}") for key in ("standard_error", "privacy_cost"))
    return row["people_needed"] or math.inf, error, cost
