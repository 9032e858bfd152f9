"""What a reader must know before trusting the figures of a run."""

from collections.abc import Iterator

from noisegame._common import dropped_rows, percent
from noisegame._game import Efficiency, Game
from noisegame._scenario import ResolvedScenario


def game_caveats(
    scenario: ResolvedScenario, game: Game, efficiency: Efficiency | None
) -> list[str]:
    """Return the caveats of a solved scenario as sentences, the gravest first."""
    return [*solution_caveats(scenario, game, efficiency), *survey_caveats(scenario)]


def solution_caveats(
    scenario: ResolvedScenario, game: Game, efficiency: Efficiency | None
) -> Iterator[str]:
    if scenario.settings.policy.refusable_min_kept:
        yield (
            "These figures have no certificate. With a minimum that people may refuse there can "
            "be many equilibria, and another seed or order may end at another."
        )
    if efficiency is not None and not efficiency.certified:
        yield (
            "These figures are not certified: the solver could not prove that it found the "
            "equilibrium and the social optimum."
        )
    if not getattr(game.estimator, "certified", True):
        yield "The best estimator is not certified: a better one may exist."


def survey_caveats(scenario: ResolvedScenario) -> list[str]:
    """Return the caveats that are known before anyone plays."""
    dropped = dropped_rows(scenario.survey.rows_dropped)
    return [*dropped, *_left_out(scenario), *scenario.caveats]


def _left_out(scenario: ResolvedScenario) -> Iterator[str]:
    violations = scenario.violations
    if scenario.settings.data.answers == "resample":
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
