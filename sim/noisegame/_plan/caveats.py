"""What a reader must know before trusting a plan."""

import math
from collections.abc import Iterator

import numpy as np

from noisegame._common import Caveat, counted, number, percent
from noisegame._game import PAY_CAVEAT, commitment_caveat, vanishing_caveat
from noisegame._plan.checks import PlanChecks
from noisegame._plan.curve import APPROXIMATE, MAX_ROUNDS, SETTLED, UNCERTIFIED, UNSETTLED
from noisegame._plan.goal import Goal
from noisegame._plan.summary import PlanSummary
from noisegame._plan.tables import headcount, roughly, span
from noisegame._plan.words import headline_of
from noisegame._survey import ESTIMATOR, MOST_FRESH, Survey

_FEW_DEGREES_OF_FREEDOM, _FEW_CLUSTERS, _FEW_YESES = 30, 100, 10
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


def caveats(
    summary: PlanSummary, checks: PlanChecks, survey: Survey, goal: Goal
) -> Iterator[Caveat]:
    """Yield the plan's own caveats, the gravest first."""
    yield from _of_the_solution(summary, survey)
    if lead := headline_of(summary)["people_needed"]:
        people = min(lead, summary["people_needed"] or lead)
        yield from _of_the_approximation(people, summary["pilot"]["people"], survey, goal)
    yield from _of_the_size(summary, checks)
    yield from _of_the_pilot(summary, checks, survey)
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


def _of_the_approximation(people: int, pilot: int, survey: Survey, goal: Goal) -> Iterator[Caveat]:
    baseline, design = survey.baseline, survey.baseline.survey_design
    if design is not None and design.clusters is not None:
        in_pilot = int(design.clusters.max()) + 1
        clusters = max(round(in_pilot * people / pilot), 1)
        freedom = clusters - (in_pilot - design.degrees_of_freedom)
        if freedom < _FEW_CLUSTERS:
            outcome = "there is no test at all, which needs two clusters in each stratum"
            if freedom > 0 and goal.effect:
                outcome = f"the power is {percent(goal.under_t(freedom))}"
            elif freedom > 0:
                outcome = f"the margin is ±{number(goal.under_t(freedom), 3)}"
            yield Caveat(
                "few_clusters_planned",
                f"A survey of {people:,} has only about {counted(clusters, 'cluster')}, so the "
                f"normal approximation flatters it: by Student's t {outcome}. Take more clusters.",
            )
    elif people - len(baseline.beta) < _FEW_DEGREES_OF_FREEDOM:
        yield Caveat(
            "few_people_planned",
            f"With {counted(people, 'person', 'people')} for "
            f"{counted(len(baseline.beta), 'coefficient')}, the normal approximation is "
            "optimistic if the variance must be estimated too. Recruit more.",
        )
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
    if checks.robust_needs:
        honest, chosen = map(headcount, checks.robust_needs)
        yield Caveat(
            "robust_plan_differs",
            "The plan gives all answers one variance, and the pilot's residuals disagree. With the "
            f"robust variance it takes {honest} people with no noise, not "
            f"{headcount(summary['people_needed_if_honest'])}, and with chosen noise {chosen}. "
            'Set design.variance = "robust".',
        )


def _of_the_pilot(summary: PlanSummary, checks: PlanChecks, survey: Survey) -> Iterator[Caveat]:
    baseline, size, lead = survey.baseline, summary["pilot"]["people"], headline_of(summary)
    if (pilot := baseline.pilot) is None:
        return
    freedom = min(pilot.design.degrees_of_freedom, size - len(baseline.beta))
    if freedom < _FEW_DEGREES_OF_FREEDOM and summary["variance_sensitivity"]:
        yield Caveat(
            "small_pilot",
            f"With {counted(freedom, 'degree')} of freedom, the pilot says little of the answers' "
            f"variance. Where it gives {headcount(lead['people_needed'])} people, another might "
            f"give {span(lead['pilot_range'])}, and even that interval may be too narrow.",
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
            f"In the pilot, {counted(refused, 'person', 'people')} refused. The sizes for chosen "
            "noise allow for people like them. Those for no noise and for fixed noise count "
            "completed answers: design.response_rate turns them into invitations.",
        )
    if summary["rows_dropped"]:
        text = "The plan counts complete answers, so recruit more to allow for incomplete ones."
        yield Caveat("complete_answers_only", text)
    if checks.tied_elsewhere:
        (fewer, need_of_fewer), (more, need_of_more) = checks.tied_elsewhere
        yield Caveat(
            "guess_tied_to_table",
            f"The guess that people keep {percent(survey.people.costs.mean_kept, 3)} is tied to "
            f"the table's {size:,} people. Tied to {fewer:,}, the number needed is "
            f"{roughly(need_of_fewer)}, and tied to {more:,} it is {roughly(need_of_more)}. Set "
            "cost.at_people to the size of survey that the guess is about.",
        )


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
