"""What a reader must know before trusting a plan."""

import math
from collections.abc import Iterator

import numpy as np

from noisegame._common import Caveat, counted, number, percent
from noisegame._game import PAY_CAVEAT, commitment_caveat, vanishing_caveat
from noisegame._plan.analysis import Analysis
from noisegame._plan.checks import PlanChecks
from noisegame._plan.curve import APPROXIMATE, MAX_ROUNDS, SETTLED, UNCERTIFIED, UNSETTLED
from noisegame._plan.goal import Goal
from noisegame._plan.summary import PlanSummary
from noisegame._plan.tables import headcount, roughly
from noisegame._plan.words import has_chosen_noise, headline_of
from noisegame._survey import ESTIMATOR, MOST_FRESH, Survey

_FEW_DEGREES_OF_FREEDOM, _FEW_YESES = 30, 10
_DOUBTS = {
    SETTLED: (
        "With a minimum that people may refuse there can be many equilibria. This one was played "
        "from the honest start until it settled, and another seed may end at another."
    ),
    APPROXIMATE: (
        "This plan is approximate. A minimum that people may refuse can leave many equilibria, and "
        "this one was not played to the end by the people themselves."
    ),
    UNSETTLED: (
        "Play under the refusable minimum had not settled when it was stopped, so this plan rests "
        "on no equilibrium. Raise dynamics.max_rounds."
    ),
    UNCERTIFIED: "The solver could not prove the equilibrium that this plan rests on.",
}


def caveats(summary: PlanSummary, checks: PlanChecks, analysis: Analysis) -> Iterator[Caveat]:
    """Yield the plan's own caveats, the gravest first."""
    survey, goal, chosen = analysis.survey, analysis.goal, has_chosen_noise(summary)
    if chosen:
        yield from _of_the_solution(summary, survey)
    if (people := headline_of(summary)["people_needed"]) and analysis.null is None:
        yield from _of_the_approximation(people, survey)
    yield from _of_the_size(summary, checks)
    yield from _of_the_pilot(summary, checks, survey)
    if chosen:
        yield from _of_the_rules(summary, checks, survey, goal)


def _of_the_solution(summary: PlanSummary, survey: Survey) -> Iterator[Caveat]:
    basis, people = summary["basis"], summary["people_needed"]
    beyond_the_draws = survey.people.source.fresh and (people or math.inf) > MOST_FRESH
    if basis in _DOUBTS and not (basis == APPROXIMATE and beyond_the_draws):
        yield Caveat(f"plan_{basis}", _DOUBTS[basis])
    if beyond_the_draws:
        yield Caveat(
            "beyond_the_draws",
            f"Past {MOST_FRESH:,} people this plan is approximate: it copies the first "
            f"{MOST_FRESH:,} draws. Fresh people would bring cheaper costs and more leverage, so "
            "fewer may do, and a goal that is out of reach here may be met.",
        )
    if rounds := summary["designs"][-1]["settings"].get(MAX_ROUNDS):
        text = f"To play this with `run` or `study`, set {MAX_ROUNDS} = {rounds}."
        yield Caveat("needs_more_rounds", text, routine=True)


def _of_the_approximation(people: int, survey: Survey) -> Iterator[Caveat]:
    baseline = survey.baseline
    share = baseline.contributors.mean(np.clip(baseline.means, 0, 1))
    if baseline.answer_kind.yes_no and (rarer := people * min(share, 1 - share)) < _FEW_YESES:
        yield Caveat(
            "rare_answer_planned",
            f"Among {people:,} people only about {roughly(rarer)} give the rarer answer, which is "
            "too few for the normal approximation. Recruit more, and check with a study.",
        )


def _of_the_size(summary: PlanSummary, checks: PlanChecks) -> Iterator[Caveat]:
    if relapse := checks.relapse:
        yield Caveat(
            "goal_missed_again",
            f"More is not safer here: with {relapse.people:,} people who choose their noise, the "
            f"standard error is {number(relapse.standard_error)}, which misses the goal again.",
        )
    if excess := checks.excess_when_drawn:
        outcome = "no estimate at all"
        if math.isfinite(excess):
            outcome = f"a standard error {percent(excess - 1)} larger"
        yield Caveat(
            "draw_is_worse",
            "The plan takes every kind of person in the pilot's proportions, which a real sample "
            f"will not do. One draw of {summary['people_needed']:,} (data.people, with this seed) "
            f"gives {outcome}. Recruit more, or by quota.",
        )


def _of_the_pilot(summary: PlanSummary, checks: PlanChecks, survey: Survey) -> Iterator[Caveat]:
    baseline, size, lead = survey.baseline, summary["pilot"]["people"], headline_of(summary)
    if (pilot := baseline.pilot) is None:
        return
    freedom = min(pilot.design.degrees_of_freedom, size - len(baseline.beta))
    if freedom < _FEW_DEGREES_OF_FREEDOM and not survey.answers.stated_variance:
        yield Caveat(
            "small_pilot",
            f"With {counted(freedom, 'degree')} of freedom, the pilot says little of the answers' "
            f"variance. Where it gives {headcount(lead['people_needed'])} people, the true need "
            "may be far larger.",
        )
    if checks.carrying_rows:
        yield Caveat(
            "few_rows_carry",
            f"If people choose their noise, a few of the pilot's rows carry the result: in "
            f"effect {roughly(checks.carrying_rows)} of {len(baseline):,}. The plan only copies "
            "them, while fresh people would bring other costs and more leverage, so the true "
            "number may be far from this one, or within reach where this is not.",
        )
    if refused := 0 if baseline.reports is None else int(np.sum(baseline.reports.refused)):
        yield Caveat(
            "refusals_in_pilot",
            f"In the pilot, {counted(refused, 'person', 'people')} refused. The sizes for no "
            "noise and for fixed noise count completed answers: design.response_rate turns them "
            "into invitations.",
        )
    if summary["rows_dropped"]:
        text = "The plan counts complete answers, so recruit more to allow for incomplete ones."
        yield Caveat("complete_answers_only", text)


def _of_the_rules(
    summary: PlanSummary, checks: PlanChecks, survey: Survey, goal: Goal
) -> Iterator[Caveat]:
    play, price = survey.play, survey.people.costs.honest_price
    own = next(row for row in summary["policies"] if row["policy"] == summary["policy"])
    leaving = own["voluntary_opted_out_share"]
    if leaving and play.estimator != "gls" and not (play.floor or play.refusable_minimum):
        yield commitment_caveat(leaving)
    if checks.vanishing_people is not None:
        yield vanishing_caveat(checks.vanishing_people)
    if price:
        yield PAY_CAVEAT
    if goal.per_person is not None and summary["cheapest"] is None:
        cure = "No pay brings the goal within reach under the scenario's other rules."
        if price is None:
            cure = "Set cost.honest_price, which says what pay is worth to people."
        elif play.estimator == "best":
            cure = f'The best estimator is derived for unpaid people: set {ESTIMATOR} = "gls".'
        text = f"[budget] gives each design's cost, but there is no cheapest pay. {cure}"
        yield Caveat("no_cheapest_pay", text, routine=True)
