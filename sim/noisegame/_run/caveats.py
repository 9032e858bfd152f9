"""What a reader must know before trusting the figures of a run."""

from collections.abc import Iterator
from typing import Any

from noisegame._common import counted, percent
from noisegame._run import privacy
from noisegame._scenario import ResolvedScenario


def caveats(scenario: ResolvedScenario, summary: dict[str, Any]) -> list[str]:
    """Return the caveats as sentences, the gravest first."""
    return [
        *_of_the_solution(summary),
        *privacy.caveats(summary),
        *survey_caveats(scenario),
    ]


def survey_caveats(scenario: ResolvedScenario) -> list[str]:
    """Return the caveats that are known before anyone plays."""
    return [*_of_the_survey(scenario), *scenario.caveats]


def _of_the_solution(summary: dict[str, Any]) -> Iterator[str]:
    if summary["figures_from"] == "last_round":
        yield (
            "These figures have no certificate. With a minimum that people may refuse there can "
            "be many equilibria, and another seed or order may end at another."
        )
    elif not summary["certified"]:
        yield (
            "These figures are not certified: the solver could not prove that it found the "
            "equilibrium and the social optimum."
        )
    if summary["best_estimator"] and not summary["best_estimator"]["certified"]:
        yield "The best estimator is not certified: a better one may exist."


def _of_the_survey(scenario: ResolvedScenario) -> Iterator[str]:
    settings, violations = scenario.settings, scenario.violations
    if dropped := scenario.survey.rows_dropped:
        yield f"Missing values left {counted(dropped, 'row')} of the table out."
    if settings.data.answers == "resample":
        yield 'answers = "resample" acts in a study. This run plays the table\'s own answers once.'
    if violations.understating_share:
        yield (
            f"{percent(violations.understating_share)} of people declare less noise than they add. "
            "The standard errors here are the true ones, which the analyst would understate. The "
            "costs and the price of stability are those that people expect, trusting declarations."
        )
    biases = {
        "People's costs depend on their answers": violations.extreme_sensitivity,
        "Reports are clipped to the questionnaire's scale": violations.clip_reports,
    }
    for cause in (cause for cause, present in biases.items() if present):
        yield (
            f"{cause}. That can bias the estimate, and the standard errors here do not allow for "
            "it. `noisegame study` measures the bias and the coverage."
        )
