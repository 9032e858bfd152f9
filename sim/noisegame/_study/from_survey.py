"""The experiment that repeats a survey."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from noisegame._common import Array, Indices, InputError
from noisegame._game import Game, one_row_each
from noisegame._inference import SurveyDesign
from noisegame._study.answers import AnswerLaw
from noisegame._study.experiment import RegressionExperiment
from noisegame._study.options import OwnCode, StudyOptions
from noisegame._study.performance import Targets
from noisegame._study.privacy import Privacy
from noisegame._study.response import OWN_ANALYST, Choice, ChoiceRule, play_equilibrium
from noisegame._study.samples import (
    ReplicateFailed,
    Resample,
    Surveyed,
    everyone,
    within_cluster_correlation,
)
from noisegame._survey import Respondents, Survey, simulation_arguments


def experiment_of(survey: Survey, options: StudyOptions) -> RegressionExperiment:
    """Return the survey ready to be repeated, or refuse it with the cause."""
    for key in survey.sampling.effects:
        raise InputError(
            f"A study cannot simulate design.{key}, which says how much a design adds to the "
            "variance and not how people are drawn. Remove it, or name the table's "
            "design.weights, design.strata and design.clusters in its place."
        )
    play, fixed = survey.play, survey.questionnaire.fixed
    fits = {name: None if name == play.estimator else name for name in options.fit}
    people = survey.baseline if options.resamples else survey.players
    game = survey.sample(people).game if options.resamples else survey.game
    if fits.get("best"):
        game.best_estimator()  # refuses now if it does not apply
    if options.resamples:
        people, table, resample = _resampling(survey, options)
    else:
        table, resample = everyone(game, means_suffice=_means_suffice(survey, options)), None
        design = people.survey_design and people.survey_design.take(table.rows)
        table = replace(table, design=design and replace(design, counts=None))
    if survey.answers.drawn and not options.keeps_residuals:
        answers = AnswerLaw.of(survey.answers.kind, table.game, people.beta)
    else:
        answers = AnswerLaw(np.asarray(people.table_answers)[table.rows])
    rule: ChoiceRule = play_equilibrium if play.solvable else partial(_play_until_settled, survey)
    if fixed is not None:
        rule = partial(_as_told, survey.fixed_precision(people))
    fields: dict[str, Any] = {
        "table": table,
        "answers": answers,
        "targets": _targets(people, options, robust=survey.sampling.robust),
        "fits": fits or {play.estimator: None},
        "noise": survey.questionnaire.noise,
        "resample": resample,
        "violations": play.violations,
        "flips": survey.questionnaire.flips,
        "play": rule,
        "money_value": people.money_value,
        "privacy": _privacy(survey, people, options),
        "facts": {
            "cost_scale": np.nan if fixed or people.cost_scale is None else people.cost_scale,
            "rows_dropped": people.rows_dropped,
        },
    }
    if options.simulated:
        return _simulated(survey, people, options, fields)
    return RegressionExperiment(**fields)


def _simulated(
    survey: Survey, people: Respondents, options: StudyOptions, fields: dict[str, Any]
) -> RegressionExperiment:
    # Mesa is slow to import.
    from noisegame._simulation import Analyst, BarePlay, Simulation, build_network
    from noisegame._study.played import play, play_bare
    from noisegame._study.simulated import SimulatedExperiment

    code, dynamics = options.code or OwnCode(), survey.play.dynamics._replace(record_people=False)
    played = replace(survey, play=replace(survey.play, dynamics=dynamics))
    arguments = simulation_arguments(
        played, *code, sample=survey.sample(people), for_a_job=True, repeated=True
    )
    arguments["beta"] = people.beta
    bare = options.code is None and dynamics.engine != "agents"

    def simulation_of(sample: Surveyed, answers: Array | None, rng: int, **more: Any) -> Any:
        if network := survey.play.network:
            more["network"] = build_network(network.kind, len(sample.rows), network.degree, rng)
        fieldwork = replace(arguments["fieldwork"], design=sample.design)
        more.update(game=sample.game, answers=answers, rng=rng, fieldwork=fieldwork)
        return (BarePlay if bare else Simulation)(**arguments | more)

    trial = Simulation(**arguments)  # refuses now what cannot be played
    if getattr(trial.analyst.fit, "__func__", None) is not Analyst.fit:
        fields["fits"] = {OWN_ANALYST: None} | (fields["fits"] if options.fit else {})
    return SimulatedExperiment(
        **fields,
        player=play_bare if bare else play,
        simulation_of=simulation_of,
        max_rounds=dynamics.last_round,
        exact=dynamics.rounds is not None,
        own_code=options.code is not None,
        deterministic=options.plays_alike,
        behaviours=sorted(trial.people["behaviour"].unique()),
        equilibrium=RegressionExperiment(**fields),
    )


def _means_suffice(survey: Survey, options: StudyOptions) -> bool:
    """Say whether the mean report of a row's people has a known law, and is all that is used."""
    broken, sampling, questionnaire = survey.play.violations, survey.sampling, survey.questionnaire
    acts_on_each = broken.understating_share or broken.extreme_sensitivity or broken.clip_reports
    plays_each = options.simulated or not survey.play.solvable
    fits_each = sampling.robust or sampling.columns or options.hc3
    normal = questionnaire.noise.name == "gaussian" and questionnaire.answer_range is None
    return normal and not (acts_on_each or plays_each or fits_each)


def _resampling(survey: Survey, options: StudyOptions) -> tuple[Respondents, Surveyed, Resample]:
    """Return the people who are drawn from, the same as a sample, and how that is done."""
    people, shifts, correlation = survey.baseline, None, 0.0
    if by_person := people.survey_design is not None or options.keeps_residuals:
        people = people.take(one_row_each(people.gls_game())[1]).changed(counts=1)
    singles, size = people.changed(counts=1), survey.size or round(people.headcount)
    design = people.survey_design and replace(people.survey_design, counts=None)
    if by_person and people.table_answers is not None:
        shifts = _shifts(survey, people, size, in_model=options.keeps_residuals)
    if design is not None and people.reports is not None:
        fitted = people.fitted
        correlation = within_cluster_correlation(
            fitted.residuals(fitted.headline), fitted.precisions, design, people.inherent_variance
        )
    table = Surveyed(people.gls_game(), np.arange(len(people)), design, shifts)
    resample = Resample(size, lambda rows: survey.sample(singles.take(rows)).game, correlation)
    return people, table, resample


def _shifts(survey: Survey, people: Respondents, size: int, *, in_model: bool) -> Array:
    """Return what makes the table's answers a population whose regression is the truth.

    The residuals are scaled so that resampled clusters vary as much as fresh ones would.
    """
    features, design = people.features, people.survey_design or SurveyDesign(len(people))
    assert people.pilot is not None
    residuals, basis = design.inflated(people.pilot.residuals), people.design.rows
    if in_model and survey.questionnaire.fixed is None:
        # In the model, a residual is unrelated to one's precision. In a pilot it is so by chance,
        # and a larger survey of the pilot's people would take that for a bias.
        sample = survey.sample(replace(people, pilot_rows=None).in_proportion(size))
        ruled = sample.people
        given = ruled.counts * sample.game.equilibrium().precisions
        precisions = given if ruled.pilot_rows is None else np.bincount(ruled.pilot_rows, given)
        basis = np.hstack([basis, basis * (precisions / precisions.mean())[:, None]])
    root = np.sqrt(design.weighted(np.ones(len(people))))
    explained = basis @ np.linalg.lstsq(basis * root[:, None], residuals * root, rcond=1e-6)[0]
    assert people.table_answers is not None
    return features @ people.beta + residuals - explained - people.table_answers


def _targets(people: Respondents, options: StudyOptions, *, robust: bool) -> Targets:
    names, goal = people.coefficient_names, options.goal
    targets = Targets(
        names=names,
        beta=people.beta,
        effect=options.tested_effect,
        alpha=options.alpha,
        yes_no=people.answer_kind.yes_no,
        hc3=options.hc3,
        robust=robust,
    )
    if goal is None or not (goal.is_contrast or goal.one_sided):
        return targets
    weights, label = goal.weights(names), goal.label or names[0]
    if label not in names:
        targets = replace(targets, names=(*names, label), contrasts=weights[None])
    return replace(targets, one_sided=label if goal.one_sided else None)


def _privacy(survey: Survey, people: Respondents, options: StudyOptions) -> Privacy | None:
    if (guarantee := survey.guarantee_for(people)) is None:
        return None
    if options.keeps_residuals:  # nothing is drawn that could be clipped
        guarantee = replace(guarantee, clipped_share=0.0)
    # A plain resample records no more than folders of format 1 hold, so that those can be extended.
    sampling = survey.sampling
    plain = sampling.equal_variances and not (
        sampling.robust or sampling.columns or survey.questionnaire.max_epsilon
    )
    plain = plain or survey.questionnaire.fixed is not None
    by_replicate = options.simulated or (options.resamples and not plain)
    return Privacy(guarantee, people.inherent_variance, by_replicate)


def _as_told(precision: float, game: Game, rows: Indices) -> Choice:
    return Choice(game, np.full(len(rows), precision), certified=True)


def _play_until_settled(survey: Survey, game: Game, rows: Indices) -> Choice:
    """A minimum that people may refuse can leave many equilibria, and none has a certificate."""
    precisions, outcome = survey.play.settle(game, survey.play.dynamics.max_rounds)
    if outcome not in ("settled", "converged"):
        raise ReplicateFailed(f'play did not settle: its outcome was "{outcome}"')
    return Choice(game, precisions, certified=False)
