"""What a reader must know before trusting a plan."""

import math
from collections.abc import Iterator

from noisegame._common import InputError, counted, dropped_rows, number, percent
from noisegame._game import solve_equilibrium
from noisegame._plan.curve import APPROXIMATE, SETTLED, UNCERTIFIED, UNSETTLED, Curve
from noisegame._plan.search import first_relapse
from noisegame._plan.summary import Summary
from noisegame._plan.tables import headcount
from noisegame._scenario import ResolvedScenario

_FEW_DEGREES_OF_FREEDOM = 30
_NOTICEABLY_LARGER = 1.05
_DOUBTS = {
    SETTLED: (
        "This plan has no certificate. With a minimum that people may refuse there can be many "
        "equilibria. It was played from the honest start until it settled, and another seed may "
        "end at another."
    ),
    APPROXIMATE: (
        "This plan is approximate, and has no certificate. A minimum that people may refuse can "
        "leave many equilibria, and this one was not played to the end by the people themselves."
    ),
    UNSETTLED: (
        "Play under the refusable minimum had not settled when it was stopped, so this plan rests "
        "on no equilibrium. Raise dynamics.max_rounds."
    ),
    UNCERTIFIED: "This plan is not certified: the solver could not prove its equilibrium.",
}


def caveats(scenario: ResolvedScenario, curve: Curve, summary: Summary) -> list[str]:
    """Return the caveats as sentences, the gravest first."""
    return [
        *_of_the_solution(curve, summary),
        *_of_the_size(scenario, curve, summary),
        *_of_the_variance(curve, summary),
        *_of_the_survey(scenario),
        *scenario.caveats,
    ]


def _of_the_solution(curve: Curve, summary: Summary) -> Iterator[str]:
    if doubt := _DOUBTS.get(summary["basis"]):
        yield doubt
    if curve.most_rounds:
        yield f"To play this with `run` or `study`, set dynamics.max_rounds = {curve.most_rounds}."


def _of_the_size(scenario: ResolvedScenario, curve: Curve, summary: Summary) -> Iterator[str]:
    people, wanted = summary["people_needed"], summary["goal"]["standard_error"]
    if people is None:
        return
    if not curve.vanishes and (relapse := first_relapse(curve, people, wanted)):
        yield (
            f"More is not safer here: with {relapse.people:,} people the standard error is "
            f"{number(relapse.standard_error)}, which misses the goal again."
        )
    if people - curve.problem.coefficients < _FEW_DEGREES_OF_FREEDOM:
        yield (
            f"With {counted(people, 'person', 'people')} for "
            f"{counted(curve.problem.coefficients, 'coefficient')}, the normal approximation is "
            "optimistic if the variance must be estimated too. Recruit more."
        )
    excess = _error_when_drawn(scenario, curve, people) / wanted
    if excess > _NOTICEABLY_LARGER:
        outcome = (
            f"a standard error {percent(excess - 1)} above the goal"
            if math.isfinite(excess)
            else "no estimate at all"
        )
        yield (
            "The plan takes every kind of person in the pilot's proportions, which a real sample "
            f"will not do. One draw of {people:,} (data.people, with this seed) gives {outcome}. "
            "Recruit more, or by quota."
        )


def _error_when_drawn(scenario: ResolvedScenario, curve: Curve, people: int) -> float:
    """Return the error that `run` finds with so many people, or NaN if that says nothing new."""
    if people > curve.population.most_copied or curve.population.minimum:
        return math.nan
    try:
        game = scenario.with_settings({"data.people": people}).game()
    except InputError:
        return math.inf
    return float(solve_equilibrium(game).standard_errors[curve.column])


def _of_the_variance(curve: Curve, summary: Summary) -> Iterator[str]:
    ends = [headcount(end["people_needed"]) for end in summary["variance_sensitivity"]]
    if ends and curve.pilot - curve.problem.coefficients < _FEW_DEGREES_OF_FREEDOM:
        yield (
            f"A pilot of {curve.pilot} says little of the inherent variance. At the ends of its "
            f"95% interval, the number needed is {ends[0]} and {ends[1]}."
        )


def _of_the_survey(scenario: ResolvedScenario) -> Iterator[str]:
    for dropped in dropped_rows(scenario.baseline.rows_dropped):
        yield f"{dropped} The plan counts complete answers, so recruit more to allow for that."
    broken = scenario.settings.violations
    if broken.understating_share or broken.extreme_sensitivity or broken.clip_reports:
        yield (
            "The plan leaves out the scenario's [violations]. `noisegame study` with data.people "
            "set measures the power and the coverage under them."
        )
