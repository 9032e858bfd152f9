"""What a reader must know before trusting the figures of a run."""

from collections.abc import Iterator

from noisegame._common import percent
from noisegame._game import (
    Efficiency,
    Game,
    commitment_caveat,
    people_of,
    vanishing,
    vanishing_caveat,
)
from noisegame._run.played import Played, why_unplayable
from noisegame._scenario import ResolvedScenario


def game_caveats(
    scenario: ResolvedScenario, game: Game, efficiency: Efficiency | None
) -> list[str]:
    """Return the caveats of a solved scenario as sentences, the gravest first."""
    return [*of_the_solution(scenario, game, efficiency), *of_the_survey(scenario)]


def of_the_solution(
    scenario: ResolvedScenario,
    game: Game,
    efficiency: Efficiency | None,
    share_leaving: float | None = None,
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
    if efficiency and (tiny := vanishing(game, efficiency.equilibrium.precisions)).any():
        yield vanishing_caveat(people_of(game).total(tiny))
    if share_leaving is not None:
        yield commitment_caveat(share_leaving)


def of_the_play(played: Played) -> Iterator[str]:
    if (rounds := played.rounds) is None:
        yield (
            f"Nothing was played, and no reports were drawn: {why_unplayable(played.game)}. "
            "The figures are the solver's, on which [dynamics] has no effect."
        )
        return
    from noisegame._simulation import Analyst, has_game

    if rounds.changed_game:
        when = "end" if has_game(rounds.model) else "start, as too few are left for one"
        yield (
            "The people or the rules changed during play. The equilibrium and the social optimum "
            f"are those of the game at the {when}."
        )
    if type(analyst := rounds.model.analyst).fit is not Analyst.fit:
        yield (
            f"The estimate comes from {type(analyst).__name__}.fit(), but the standard errors are "
            "those of the announced estimator. `ng.study` measures your own fit's error."
        )


def of_the_survey(scenario: ResolvedScenario) -> list[str]:
    """Return the caveats that are known before anyone plays."""
    return [*_left_out(scenario), *scenario.caveats_for("run")]


def _left_out(scenario: ResolvedScenario) -> Iterator[str]:
    violations = scenario.survey.play.violations
    if scenario.settings.data.answers == "resample":
        yield 'answers = "resample" acts in a study. This run plays the table\'s own answers once.'
    reports = scenario.survey.population.reports
    if scenario.survey.sampling.robust and reports is not None and reports.added_variances.any():
        yield (
            "The standard errors come from the spread of the table's reports, less that of their "
            "noise. That difference is rough, above all where people add much less noise than they "
            "did in the table, as for the honest errors."
        )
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
