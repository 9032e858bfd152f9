"""What a reader must know before trusting a plan."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, counted, number, percent
from noisegame._game import (
    PAY_CAVEAT,
    commitment_caveat,
    people_of,
    solve_equilibrium,
    vanishing,
    vanishing_caveat,
)
from noisegame._plan.curve import APPROXIMATE, SETTLED, UNCERTIFIED, UNSETTLED, Fixed
from noisegame._plan.policies import ESTIMATOR
from noisegame._plan.search import TWO_DIGITS, first_relapse, people_needed
from noisegame._plan.sensitivity import UNDEFINED, need_under
from noisegame._plan.summary import Planner, Summary
from noisegame._plan.tables import headcount, roughly, span
from noisegame._plan.words import headline_of
from noisegame._survey import MOST_FRESH

_FEW_DEGREES_OF_FREEDOM, _FEW_CLUSTERS, _FEW_YESES = 30, 100, 10
_FEW_ROWS, _FEW_ROWS_A_COEFFICIENT, _FEW_OF_THE_ROWS = 200, 20, 0.25
_NOTICEABLY_LARGER, _FAR_FROM_ROBUST = 1.05, 0.15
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


def caveats(planner: Planner, summary: Summary) -> list[str]:
    """Return the caveats as sentences, the gravest first."""
    groups = _of_the_solution, _of_the_size, _of_the_pilot, _of_the_guess, _of_the_rules
    found = [caveat for group in groups for caveat in group(planner, summary)]
    return list(dict.fromkeys([*found, *planner.scenario.caveats_for("plan")]))


def _of_the_solution(planner: Planner, summary: Summary) -> Iterator[str]:
    curve, basis, people = planner.curve, summary["basis"], summary["people_needed"]
    beyond_the_draws = curve.recruits.fresh and (people or math.inf) > MOST_FRESH
    if basis in _DOUBTS and not (basis == APPROXIMATE and beyond_the_draws):
        yield _DOUBTS[basis]
    if beyond_the_draws:
        yield (
            f"Past {MOST_FRESH:,} people this plan is approximate: it copies the first "
            f"{MOST_FRESH:,} draws. Fresh people would bring cheaper costs and more leverage, so "
            "fewer may do, and a goal that is out of reach here may be met."
        )
    if curve.most_rounds:
        yield f"To play this with `run` or `study`, set dynamics.max_rounds = {curve.most_rounds}."


def _of_the_size(planner: Planner, summary: Summary) -> Iterator[str]:
    curve, goal, people = planner.curve, planner.goal, summary["people_needed"]
    if lead := headline_of(summary)["people_needed"]:
        yield from _of_the_approximation(planner, min(lead, people or lead))
    if people is None:
        return
    if not curve.vanishes and (relapse := first_relapse(curve, people, goal.standard_error)):
        yield (
            f"More is not safer here: with {relapse.people:,} people who choose their noise, the "
            f"standard error is {number(relapse.standard_error)}, which misses the goal again."
        )
    excess = _excess_when_drawn(planner, people)
    if excess > _NOTICEABLY_LARGER:
        outcome = (
            f"a standard error {percent(excess - 1)} larger"
            if math.isfinite(excess)
            else "no estimate at all"
        )
        yield (
            "The plan takes every kind of person in the pilot's proportions, which a real sample "
            f"will not do. One draw of {people:,} (data.people, with this seed) gives {outcome}. "
            "Recruit more, or by quota."
        )


def _of_the_approximation(planner: Planner, people: int) -> Iterator[str]:
    recruits, goal = planner.curve.recruits, planner.goal
    survey, design = recruits.baseline, recruits.baseline.survey_design
    if design is not None and design.clusters is not None:
        in_pilot = int(design.clusters.max()) + 1
        clusters = max(round(in_pilot * people / recruits.size), 1)
        freedom = clusters - (in_pilot - design.degrees_of_freedom)
        if freedom < _FEW_CLUSTERS:
            outcome = "there is no test at all, which needs two clusters in each stratum"
            if freedom > 0:
                really = goal.under_t(freedom)
                outcome = (
                    f"the power is {percent(really)}"
                    if goal.keys.effect
                    else f"the margin is ±{number(really, 3)}"
                )
            yield (
                f"A survey of {people:,} has only about {counted(clusters, 'cluster')}, so the "
                f"normal approximation flatters it: by Student's t {outcome}. Take more clusters."
            )
    elif people - recruits.coefficients < _FEW_DEGREES_OF_FREEDOM:
        yield (
            f"With {counted(people, 'person', 'people')} for "
            f"{counted(recruits.coefficients, 'coefficient')}, the normal approximation is "
            "optimistic if the variance must be estimated too. Recruit more."
        )
    share = survey.contributors.mean(np.clip(survey.features @ survey.beta, 0, 1))
    if survey.answer_kind.yes_no and (rarer := people * min(share, 1 - share)) < _FEW_YESES:
        yield (
            f"Among {people:,} people only about {roughly(rarer)} give the rarer answer, which is "
            "too few for the normal approximation. Recruit more, and check with a study."
        )


def _excess_when_drawn(planner: Planner, people: int) -> float:
    """Return by what factor the draw that `run` plays has a larger error than the plan's mix."""
    curve, recruits = planner.curve, planner.curve.recruits
    drawn_in_part = recruits.from_table and not recruits.settings.policy.refusable_min_kept
    if people > recruits.most_played or not drawn_in_part:
        return math.nan
    try:
        game = planner.scenario.with_settings({"data.people": people}).survey.game
    except InputError:
        return math.inf
    drawn, planned = solve_equilibrium(game), curve.play(people)[1]
    return math.sqrt(recruits.declared_variance(drawn) / recruits.declared_variance(planned))


def _of_the_pilot(planner: Planner, summary: Summary) -> Iterator[str]:
    recruits, lead = planner.curve.recruits, headline_of(summary)
    if not recruits.from_table:
        return
    if not recruits.scenario.survey.sampling.robust:
        yield from _of_the_model_variance(planner, summary)
    if (pilot := recruits.baseline.pilot) is None:
        return
    freedom = min(pilot.design.degrees_of_freedom, recruits.size - recruits.coefficients)
    if freedom < _FEW_DEGREES_OF_FREEDOM and summary["variance_sensitivity"]:
        yield (
            f"With {counted(freedom, 'degree')} of freedom, the pilot says little of the answers' "
            f"variance. Where it gives {headcount(lead['people_needed'])} people, another might "
            f"give {span(lead['pilot_range'])}, and even that interval may be too narrow."
        )
    best = summary["best_reachable"]
    if people := summary["people_needed"] or (best and best["people"]):
        sample, solution = planner.curve.play(people)
        counts = np.broadcast_to(sample.game.counts, len(sample.pilot_rows))
        carrying = _effective_rows(np.bincount(sample.pilot_rows, counts * solution.precisions))
        in_all = _effective_rows(np.bincount(sample.pilot_rows, counts))
        few = max(_FEW_ROWS, _FEW_ROWS_A_COEFFICIENT * recruits.coefficients)
        if carrying < min(few, _FEW_OF_THE_ROWS * in_all):
            yield (
                f"If people choose their noise, a few of the pilot's rows carry the result: in "
                f"effect {roughly(carrying)} of {len(recruits.baseline):,}. The plan only copies "
                "them, while fresh people would bring other costs and more leverage, so the true "
                "number may be far from this one, or within reach where this is not."
            )
    reports = recruits.baseline.reports
    if refused := 0 if reports is None else int(np.sum(reports.refused)):
        yield (
            f"In the pilot, {counted(refused, 'person', 'people')} refused. The sizes for chosen "
            "noise allow for people like them. Those for no noise and for fixed noise count "
            "completed answers: design.response_rate turns them into invitations."
        )
    if summary["rows_dropped"]:
        yield "The plan counts complete answers, so recruit more to allow for incomplete ones."


def _effective_rows(weights: NDArray) -> float:
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _of_the_model_variance(planner: Planner, summary: Summary) -> Iterator[str]:
    recruits, goal, keys = (
        planner.curve.recruits,
        planner.goal.standard_error,
        {"design.variance": "robust"},
    )
    honest = people_needed(Fixed(recruits.under(keys).unruled, 0.0), goal).people
    chosen = need_under(planner.curve, keys, goal).people
    pairs = [(honest, summary["people_needed_if_honest"]), (chosen, summary["people_needed"])]
    ratios = [robust / model for robust, model in pairs if robust and model]
    if stated := recruits.settings.data.inherent_variance:
        # The user has replaced the level of the table's variance, so only its pattern counts.
        pilot = recruits.baseline.pilot
        assert pilot is not None
        seen = recruits.baseline.contributors.mean(pilot.residuals**2 - pilot.noise_variances)
        ratios = [ratio * stated / seen for ratio in ratios[:1] if seen > 0]
    if any(abs(ratio - 1) > _FAR_FROM_ROBUST for ratio in ratios):
        yield (
            "The plan gives all answers one variance, and the pilot's residuals disagree. With the "
            f"robust variance it takes {headcount(honest)} people with no noise, not "
            f"{headcount(summary['people_needed_if_honest'])}, and with chosen noise "
            f'{headcount(chosen)}. Set design.variance = "robust".'
        )


def _of_the_guess(planner: Planner, summary: Summary) -> Iterator[str]:
    recruits, settings = planner.curve.recruits, planner.scenario.settings
    if not (recruits.from_table and settings.mean_kept and settings.cost.at_people is None):
        return
    sizes = max(recruits.size // 2, recruits.coefficients), 2 * recruits.size
    fewer, more = (
        need_under(planner.curve, {"cost.at_people": size}, planner.goal.standard_error, TWO_DIGITS)
        for size in sizes
    )
    if UNDEFINED not in (fewer.basis, more.basis):
        yield (
            f"The guess that people keep {percent(settings.mean_kept, 3)} is tied to the table's "
            f"{recruits.size:,} people. Tied to {sizes[0]:,}, the number needed is "
            f"{roughly(fewer.people)}, and tied to {sizes[1]:,} it is {roughly(more.people)}. Set "
            "cost.at_people to the size of survey that the guess is about."
        )


def _of_the_rules(planner: Planner, summary: Summary) -> Iterator[str]:
    settings, people = planner.scenario.settings, summary["compared"]["people"]
    own = next(row for row in summary["policies"] if row["policy"] == summary["policy"])
    leaving = own["voluntary_opted_out_share"]
    if settings.analyst.estimator != "gls":
        if leaving and not (settings.policy.min_kept or settings.policy.refusable_min_kept):
            yield commitment_caveat(leaving)
        sample, solution = planner.curve.play(people)
        if (faint := vanishing(sample.game, solution.precisions)).any():
            yield vanishing_caveat(people_of(sample.game).total(faint))
    if settings.cost.honest_price:
        yield PAY_CAVEAT
    if settings.budget and summary["cheapest"] is None:
        cure = "No pay brings the goal within reach under the scenario's other rules."
        if settings.cost.honest_price is None:
            cure = "Set cost.honest_price, which says what pay is worth to people."
        elif settings.analyst.estimator == "best":
            cure = f'The best estimator is derived for unpaid people: set {ESTIMATOR} = "gls".'
        yield f"[budget] gives each design's cost, but there is no cheapest pay. {cure}"
