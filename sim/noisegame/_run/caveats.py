"""What a reader must know before trusting the figures of a run."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri

from noisegame._common import Caveat, counted, percent
from noisegame._game import (
    BestEstimator,
    Efficiency,
    Game,
    commitment_caveat,
    people_of,
    vanishing,
    vanishing_caveat,
)
from noisegame._run.played import SolvedRun, why_unplayable
from noisegame._survey import Survey

_FEW_CLUSTERS = 10  # degrees of freedom


def game_caveats(survey: Survey, game: Game, efficiency: Efficiency) -> list[Caveat]:
    """Return those that are known before anyone plays, the gravest first."""
    return [*of_the_solution(survey, game, efficiency), *of_the_errors(survey)]


def of_the_solution(survey: Survey, game: Game, efficiency: Efficiency | None) -> Iterator[Caveat]:
    if survey.play.refusable_minimum:
        yield Caveat(
            "no_certificate",
            "These figures have no certificate. With a minimum that people may refuse there can "
            "be many equilibria, and another seed or order may end at another.",
        )
    if efficiency is not None and not efficiency.certified:
        yield Caveat(
            "not_certified",
            "These figures are not certified: the solver could not prove that it found the "
            "equilibrium and the social optimum.",
        )
    if isinstance(game.estimator, BestEstimator) and not game.estimator.certified:
        yield Caveat(
            "estimator_not_certified",
            "The best estimator is not certified: a better one may exist.",
        )
    if efficiency and (tiny := vanishing(game, efficiency.equilibrium.precisions)).any():
        yield vanishing_caveat(people_of(game).total(tiny))


def of_the_play(played: SolvedRun) -> Iterator[Caveat]:
    if played.share_leaving is not None:
        yield commitment_caveat(played.share_leaving)
    if (rounds := played.rounds) is None:
        yield Caveat(
            "not_played",
            f"Nothing was played, and no reports were drawn: {why_unplayable(played.game)}. "
            "The figures are the solver's, on which [dynamics] has no effect.",
            routine=True,
        )
        return
    from noisegame._simulation import Analyst, disclosed, has_game

    if played.survey.guarantee and (people := int(disclosed(rounds.model).sum())):
        yield Caveat(
            "answers_disclosed",
            f"No ε is claimed for {counted(people, 'person', 'people')}: your own code reports "
            "for them, or reads their answer during play, and so could give it away.",
        )
    if rounds.changed_game:
        when = "end" if has_game(rounds.model) else "start, as too few are left for one"
        yield Caveat(
            "game_changed",
            "The people or the rules changed during play. The equilibrium and the social optimum "
            f"are those of the game at the {when}.",
        )
    if type(analyst := rounds.model.analyst).fit is not Analyst.fit:
        yield Caveat(
            "own_fit",
            f"The estimate comes from {type(analyst).__name__}.fit(), but the standard errors are "
            "those of the announced estimator. `ng.study` measures your own fit's error.",
        )


def of_the_errors(survey: Survey) -> Iterator[Caveat]:
    violations, reports = survey.play.violations, survey.population.reports
    if survey.answers.origin == "resample":
        yield Caveat(
            "resample_unused",
            'answers = "resample" acts in a study. This run plays the table\'s own answers once.',
            routine=True,
        )
    if survey.sampling.robust and reports is not None and reports.added_variances.any():
        yield Caveat(
            "errors_from_reports",
            "The standard errors come from the spread of the table's reports, less that of their "
            "noise. That difference is rough, above all where people add much less noise than they "
            "did in the table, as for the honest errors.",
        )
    design = survey.population.survey_design
    if design is not None and design.clusters is not None:
        freedom = design.degrees_of_freedom_among(survey.population.row_counts > 0)
        if 0 < freedom < _FEW_CLUSTERS:
            low, high = np.sqrt(freedom / chdtri(freedom, [0.025, 0.975]))
            yield Caveat(
                "errors_from_few_clusters",
                "The standard errors are estimated from the table's few clusters "
                f"({counted(freedom, 'degree')} of freedom), so the true ones may well be from "
                f"{low:.1f} to {high:.1f} times as large. A study of the table can differ as much.",
            )
    if violations.understating_share:
        yield Caveat(
            "noise_understated",
            f"{percent(violations.understating_share)} of people declare less noise than they add. "
            "The standard errors here are the true ones, which the analyst would understate. The "
            "costs and the price of stability are those that people expect, trusting declarations.",
        )
    if clauses := violations.in_words():
        said = ", and ".join(clauses)
        yield Caveat(
            "misreported",
            f"{said[0].upper()}{said[1:]}. The estimate does not correct for that.",
            routine=survey.questionnaire.fixed is not None,  # whose finding says so
        )
    bias = (
        "That can bias the estimate, and the standard errors here do not allow for it. "
        "`noisegame study` measures the bias and the coverage."
    )
    if violations.extreme_sensitivity:
        yield Caveat("costs_depend_on_answers", f"People's costs depend on their answers. {bias}")
    if violations.clip_reports:
        yield Caveat("reports_clipped", f"Reports are clipped to the questionnaire's scale. {bias}")
