"""The plan repeated under each policy."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

from noisegame._common import InputError
from noisegame._game import share_leaving
from noisegame._plan.curve import Point, Strategic, rounds_for, weakest
from noisegame._plan.goal import Goal
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.search import Need, people_needed
from noisegame._survey import ESTIMATOR, POLICIES, Play, Situation, policy_label

Keys = dict[str, Any]


class PolicyRow(TypedDict):
    policy: str
    rank: int | None
    adoptable: bool
    settings: Keys
    people_needed: int | None
    standard_error: float
    mean_kept: float
    opted_out_share: float
    privacy_cost: float
    privacy_cost_ratio: float
    compared_privacy_cost: float
    compared_privacy_cost_ratio: float
    voluntary_opted_out_share: float | None
    voluntary_power: float | None
    voluntary_margin: float | None
    voluntary_basis: str | None
    basis: str


def in_place_of(play: Play, keys: Keys) -> Keys:
    """Return the keys that switch off the play's own rules, and then these."""
    return {key: "gls" if key == ESTIMATOR else 0 for key in play.rules if key not in keys} | keys


def ranked_policies(
    own: Strategic,
    own_need: Need,
    goal: Goal,
    people: int,
    check_keys: Callable[[Keys], object],
    on_row: Callable[[int, int], None],
) -> tuple[list[PolicyRow], dict[str, str]]:
    """Return a row for each policy, those that one can adopt first, and why any has none.

    The policies are compared in a survey of `people`.
    """
    play = own.survey.play

    def curve_under(keys: Keys) -> Strategic:
        if keys == play.rules:
            return own
        check_keys(in_place_of(play, keys))
        return strategic_curve(own.recruits.under(in_place_of(play, keys)))

    free = curve_under({})
    tried = [{}, play.rules, *_worth_trying(free, goal, people, play.estimator)]
    tried = [keys for index, keys in enumerate(tried) if keys not in tried[:index]]
    rows, left_out = [], {}
    for done, keys in enumerate(tried):
        on_row(done, len(tried))
        try:
            curve = curve_under(keys) if keys else free
            need = own_need if curve is own else people_needed(curve, goal.standard_error)
            row = _row(keys, curve, need, goal, people)
        except InputError as error:
            left_out[policy_label(keys)] = str(error)
        else:
            rows.append(row | {"settings": in_place_of(play, keys) | row["settings"]})
    cost, compared_cost = rows[0]["privacy_cost"], rows[0]["compared_privacy_cost"]
    rows.sort(key=_order)
    for place, row in enumerate(rows, 1):
        row["rank"] = place if row["adoptable"] else None
        row["privacy_cost_ratio"] = row["privacy_cost"] / (cost or math.nan)
        row["compared_privacy_cost_ratio"] = row["compared_privacy_cost"] / (
            compared_cost or math.nan
        )
    return rows, left_out


def _worth_trying(free: Strategic, goal: Goal, people: int, estimator: str) -> Iterator[Keys]:
    """Yield the policies' levels, given what people keep with none."""
    # An analyst who must use OLS compares them under OLS.
    fixed = {ESTIMATOR: "ols"} if estimator == "ols" else {}
    if fixed:
        yield fixed
    needed = people_needed(free, goal.standard_error).people or people
    kept, pilot_kept = free.at(needed).mean_kept, free.at(free.pilot).mean_kept
    situation = Situation(kept, pilot_kept, estimator, free.survey.people.costs.honest_price)
    for key, policy in POLICIES.items():
        yield from (fixed | {key: level} for level in policy.levels(situation))
    yield {ESTIMATOR: "best"}


def _row(keys: Keys, curve: Strategic, need: Need, goal: Goal, people: int) -> PolicyRow:
    survey, compared = curve.finished_at(need.people or people), curve.finished_at(people)
    policies = [POLICIES[key] for key in keys if key in POLICIES]
    # What it would cost to make those who left the pilot answer is only bounded from below.
    compels = any(policy.compels for policy in policies)
    choices = curve.survey.people.choices
    unknown = compels and choices and choices.opted_out
    voluntary = _if_people_may_leave(keys, curve, survey.people)
    error = voluntary.standard_error if voluntary else math.nan
    return {
        "policy": policy_label(keys),
        "rank": None,
        "adoptable": all(policy.adoptable for policy in policies),
        "settings": rounds_for(survey, compared),
        "people_needed": need.people,
        "standard_error": compared.standard_error,
        "mean_kept": survey.mean_kept,
        "opted_out_share": survey.opted_out_share,
        "privacy_cost": math.nan if unknown else survey.privacy_cost,
        "privacy_cost_ratio": math.nan,
        "compared_privacy_cost": math.nan if unknown else compared.privacy_cost,
        "compared_privacy_cost_ratio": math.nan,
        "voluntary_opted_out_share": voluntary.opted_out_share if voluntary else None,
        "voluntary_power": goal.power(error),
        "voluntary_margin": goal.margin(error),
        "voluntary_basis": voluntary.basis if voluntary else None,
        "basis": weakest(need.basis, compared.basis),
    }


def _if_people_may_leave(keys: Keys, curve: Strategic, people: int) -> Point | None:
    """Return the same survey if nobody is compelled, and the analyst refits without leavers."""
    changes: Keys = {}
    for key, value in keys.items():
        if key in POLICIES and (refusable := POLICIES[key].voluntary):
            changes |= {key: 0, refusable: value, ESTIMATOR: "gls"}
    if changes:
        return strategic_curve(curve.recruits.under(changes)).finished_at(people)
    if ESTIMATOR not in keys:
        return None
    leaving = share_leaving(curve.play(people)[0].game)
    return Point(people, math.nan, opted_out_share=leaving, basis=curve.at(people).basis)


def _order(row: PolicyRow) -> tuple[float, ...]:
    # Rounded, so that a policy which changes nothing stays below doing nothing.
    error, cost = (float(f"{x:.6g}") for x in (row["standard_error"], row["compared_privacy_cost"]))
    return not row["adoptable"], row["people_needed"] or math.inf, error, cost
