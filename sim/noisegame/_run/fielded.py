"""A survey whose questionnaire sets the noise: nobody plays, and everyone is asked once."""

from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Caveat, jsonable, stream
from noisegame._game import people_of
from noisegame._inference import Fit, Inference
from noisegame._report import FORMAT, questionnaire_figures
from noisegame._run import caveats, privacy
from noisegame._run.accuracy import ALPHA, accuracy
from noisegame._run.played import why_unplayable
from noisegame._run.summary import RunSummary, whole_if_it_is
from noisegame._survey import Survey, spread_of


def field(survey: Survey) -> tuple[RunSummary, pd.DataFrame]:
    """Return the summary and the people. What only a game has is None."""
    sample, players, asked = survey.fielded, survey.players, survey.questionnaire
    fixed, headcount = asked.fixed, people_of(sample.game).headcount
    assert fixed is not None
    precision = survey.fixed_precision(players)
    figures = accuracy(survey, sample, np.full(len(sample.rows), precision))
    said = [*caveats.of_the_errors(survey)]
    if reason := why_unplayable(sample.game):
        people, found = pd.DataFrame({"count": players.row_counts}), {"estimate": None}
        said.append(Caveat("not_played", f"No reports were drawn: {reason}.", routine=True))
    else:
        people, found = _asked_once(survey, precision)
    protection: dict[str, Any] | None = None
    if (guarantee := survey.guarantee) is not None:
        people = people.assign(epsilon=asked.fixed_epsilon, delta=asked.delta)
        protection = questionnaire_figures(asked) | {
            "fails_because": None,
            "assumed_public": [],
            "clipped_share": guarantee.clipped_share,
            "one_report": spread_of(np.array([asked.fixed_epsilon]), headcount),
            "all_rounds": None,
        }
    columns = {"truth": players.beta, **found, "honest_se": sample.honest_errors()}
    columns |= {"strategic_se": figures.pop("se"), "optimum_se": None, "last_round_se": None}
    coefficients = pd.DataFrame(columns | figures, index=list(players.coefficient_names))
    summary: RunSummary = jsonable(
        dict.fromkeys(RunSummary.__annotations__)
        | {
            "format": FORMAT,
            "scenario": survey.name,
            "seed": survey.seed,
            "answer": players.answer_name,
            "answer_type": survey.answers.kind.name,
            "people": whole_if_it_is(headcount),
            "rows_dropped": players.rows_dropped,
            "inherent_variance": players.inherent_variance,
            "estimator": survey.play.estimator,
            "variance": survey.sampling.variance,
            "figures_from": "questionnaire",
            "certified": True,  # the figures are closed forms, and rest on no solver
            "mean_kept": precision * players.inherent_variance,
            "opted_out": 0,
            "bounds": [],
            "outcome": "not_played",
            "rounds": 0,
            "best_responses": False,
            "behaviours": {},
            "questionnaire": {"design": fixed.design and fixed.design.name, **fixed.stated},
            "privacy": protection,
            "coefficients": coefficients.to_dict("index"),
        }
    )
    summary["caveats"] = [*privacy.caveats(summary["privacy"]), *said]
    return summary, people.rename_axis("person").reset_index()


def _asked_once(survey: Survey, precision: float) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return one seeded survey's people, and the estimates with the intervals that `fit` gives."""
    sample, players, asked = survey.fielded.one_by_one(), survey.players, survey.questionnaire
    rows, game, violations = sample.rows, sample.game, survey.play.violations
    rng, precisions = stream(survey.seed, "fielding"), np.full(len(rows), precision)
    if survey.answers.drawn:
        answers = survey.answers.kind.draw(rng, players.means[rows], players.inherent_variance)
    else:
        answers = np.asarray(players.table_answers, dtype=float)[rows]
    variances = np.full(len(rows), max(1 / precision - players.inherent_variance, 0))
    draws = violations.draw(rng, asked.noise, len(rows))
    added = violations.added(draws, asked.noise, variances, answers, asked.flips)
    people = pd.DataFrame({"answer": answers, "reported": violations.recorded(answers + added)})
    if asked.flips:
        people.insert(1, "sent", np.rint(asked.flips.chance_of_one(answers + added)).astype(int))
    if players.source_rows is not None:
        people.insert(0, "source_row", players.source_rows[rows])
    fit, prior = Fit.announced(game, precisions, sample.design), people_of(game).prior
    assert fit is not None, "everyone reports"
    sampling, yes_no = survey.sampling, survey.answers.kind.yes_no
    inference = Inference(fit, "design" if sampling.robust else "model", ALPHA, yes_no, asked.flips)
    known = prior.draw_mean(rng, players.beta) if prior else None
    found = inference.of(people["reported"].to_numpy(), known)
    # These people were not drawn by a stated design, so its interval is not theirs.
    low, high = (None, None) if sampling.effects else found.interval()
    return people, {"estimate": found.values, "low": low, "high": high}
