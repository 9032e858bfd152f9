"""The experiment that a scenario describes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noisegame._common import Array, Indices, InputError
from noisegame._game import Game, one_row_each
from noisegame._inference import SurveyDesign
from noisegame._scenario import ResolvedScenario, Settings
from noisegame._study.answers import Answers, NormalAnswers, OwnAnswers, YesNoAnswers
from noisegame._study.experiment import RegressionExperiment
from noisegame._study.performance import Targets
from noisegame._study.privacy import Privacy
from noisegame._study.response import OWN_ANALYST, Choice, FitChoice, play_equilibrium
from noisegame._study.samples import (
    DesignResample,
    ReplicateFailed,
    Resample,
    Sample,
    everyone,
    within_cluster_correlation,
)
from noisegame._survey import Respondents, Survey, simulation_arguments

if TYPE_CHECKING:
    from noisegame._simulation import Simulation


class OwnCode(NamedTuple):
    """A user's own classes, as `Simulation` takes them."""

    contributor: Any = None
    analyst: Any = None

    @property
    def only_chooses(self) -> bool:
        """Whether the code is known to leave the reports and the fit as they are."""
        from noisegame._simulation import Contributor  # Mesa is slow to import

        given = self.contributor or ()
        kinds = [getattr(each, "func", each) for each in ([given] if callable(given) else given)]
        return self.analyst is None and all(
            getattr(kind, "report", None) is Contributor.report for kind in kinds
        )


def resamples(settings: Settings) -> bool:
    """Say whether each replicate draws its people from the table."""
    by_design = settings.data.answers == "model" and bool(settings.design.columns)
    return settings.data.answers == "resample" or by_design or keeps_residuals(settings)


def keeps_residuals(settings: Settings) -> bool:
    """Say whether answers are the model's means plus the table's own residuals, as in a plan."""
    data = settings.data
    if data.answers != "model" or data.without_table or settings.reports is not None:
        return False
    return bool(settings.design.columns) or (_robust(settings) and not settings.yes_no)


def plays_alike(settings: Settings) -> bool:
    """Say whether simulated play depends on neither the seed nor the answers."""
    by_chance = settings.dynamics.order == "shuffled" or settings.dynamics.start == "random"
    people_vary = resamples(settings) or settings.violations.extreme_sensitivity
    return not (by_chance or people_vary or settings.behaviours.stated)


def experiment_of(scenario: ResolvedScenario, code: OwnCode | None) -> RegressionExperiment:
    """Return the scenario ready to be repeated, or refuse it with the cause."""
    settings = scenario.settings
    if code is not None and settings.study.play == "equilibrium":
        raise InputError(
            'study.play is "equilibrium", but your own contributor or analyst needs simulated '
            "play. Remove that key: the results give the equilibrium's figures too."
        )
    simulated, announced = code is not None or settings.simulated, settings.analyst.estimator
    survey = scenario.survey.baseline if resamples(settings) else scenario.survey.players
    fits: dict[str, FitChoice] = {
        name: None if name == announced else name for name in settings.study.fit or [announced]
    }
    game = scenario.survey.sample(survey).game if resamples(settings) else scenario.survey.game
    if fits.get("best"):
        game.best_estimator()  # refuses now if it does not apply
    resample = None
    if resamples(settings):
        survey, table, resample = _resampling(scenario, survey)
    else:
        table = everyone(game, means_suffice=not simulated and _means_suffice(scenario))
        sampling = survey.survey_design and survey.survey_design.take(table.rows)
        table = replace(table, design=sampling and replace(sampling, counts=None))
    refusable = settings.policy.refusable_min_kept
    fields: dict[str, Any] = {
        "table": table,
        "answers": _answers(survey, table, settings),
        "targets": _targets(survey, settings),
        "fits": fits,
        "noise": settings.noise,
        "resample": resample,
        "violations": scenario.survey.play.violations,
        "play": partial(_play_until_settled, scenario.survey) if refusable else play_equilibrium,
        "money_value": survey.money_value,
        "privacy": _privacy(scenario, survey, simulated=simulated),
        "facts": {
            "cost_scale": np.nan if survey.cost_scale is None else survey.cost_scale,
            "rows_dropped": survey.rows_dropped,
        },
    }
    if not simulated:
        return RegressionExperiment(**fields)
    return _simulated(scenario, survey, code or OwnCode(), fields)


def _simulated(
    scenario: ResolvedScenario, survey: Respondents, code: OwnCode, fields: dict[str, Any]
) -> RegressionExperiment:
    from noisegame._simulation import Analyst, Simulation, build_network  # Mesa is slow to import
    from noisegame._study.simulated import SimulatedExperiment

    settings = scenario.settings
    unrecorded = scenario.with_settings({"dynamics.record_people": None})
    arguments = simulation_arguments(
        unrecorded.survey, *code, sample=scenario.survey.sample(survey)
    )
    arguments["beta"] = survey.beta
    if settings.dynamics.engine == "auto" and code.analyst is not None:
        arguments["engine"] = "agents"  # an analyst may look for them

    def simulation_of(sample: Sample, answers: Array | None, rng: int, **more: Any) -> Simulation:
        if keys := settings.network:
            more["network"] = build_network(keys.kind, len(sample.rows), keys.degree, rng)
        more.update(
            game=sample.game,
            answers=answers,
            rng=rng,
            fieldwork=replace(arguments["fieldwork"], design=sample.design),
        )
        return Simulation(**arguments | more)

    trial = Simulation(**arguments)  # refuses now what cannot be played
    if getattr(trial.analyst.fit, "__func__", None) is not Analyst.fit:
        fields["fits"] = {OWN_ANALYST: None} | (fields["fits"] if settings.study.fit else {})
    return SimulatedExperiment(
        **fields,
        simulation_of=simulation_of,
        max_rounds=settings.dynamics.max_rounds,
        deterministic=code == OwnCode() and plays_alike(settings),
        behaviours=sorted(trial.people["behaviour"].unique()),
        equilibrium=RegressionExperiment(**fields),
    )


def _means_suffice(scenario: ResolvedScenario) -> bool:
    """Say whether the mean report of a row's people has a known law, and is all that is used."""
    settings, broken = scenario.settings, scenario.survey.play.violations
    acts_on_each = broken.understating_share or broken.extreme_sensitivity or broken.clip_reports
    needs_each = _robust(settings) or settings.study.hc3 or settings.policy.refusable_min_kept
    normal = settings.noise.name == "gaussian" and settings.answer_range is None
    return normal and not (acts_on_each or needs_each or settings.design.columns)


def _resampling(
    scenario: ResolvedScenario, survey: Respondents
) -> tuple[Respondents, Sample, Resample]:
    """Return the people who are drawn from, as a survey and as a sample, and how that is done."""
    settings = scenario.settings
    if survey.survey_design is not None or keeps_residuals(settings):
        survey = survey.take(one_row_each(survey.gls_game())[1]).changed(counts=1)
    singles, people = survey.changed(counts=1), settings.data.people or round(survey.headcount)
    table = Sample(survey.gls_game(), np.arange(len(survey)))

    def game_of(rows: Indices) -> Game:
        return scenario.survey.sample(singles.take(rows)).game

    if survey.table_answers is not None and (survey.survey_design or keeps_residuals(settings)):
        table = replace(table, shifts=_shifts(scenario, survey, people))
    if survey.survey_design is None:
        return survey, table, Resample(people=people, game_of=game_of)
    correlation, design = 0.0, replace(survey.survey_design, counts=None)
    if survey.reports is not None:
        fitted = survey.fitted
        correlation = within_cluster_correlation(
            fitted.residuals(fitted.gls), fitted.precisions, design, survey.inherent_variance
        )
    resample = DesignResample(people=people, game_of=game_of, correlation=correlation)
    return survey, replace(table, design=design), resample


def _shifts(scenario: ResolvedScenario, survey: Respondents, people: int) -> Array:
    """Return what makes the table's answers a population whose regression is the truth.

    The residuals are scaled so that resampled clusters vary as much as fresh ones would.
    """
    features, design = survey.features, survey.survey_design or SurveyDesign(len(survey))
    assert survey.pilot is not None
    residuals, basis = design.inflated(survey.pilot.residuals), survey.design.rows
    if keeps_residuals(scenario.settings):
        # In the model, a residual is unrelated to one's precision. In a pilot it is so by chance,
        # and a larger survey of the pilot's people would take that for a bias.
        sample = scenario.survey.sample(replace(survey, pilot_rows=None).in_proportion(people))
        ruled = sample.people
        given = ruled.counts * sample.game.equilibrium().precisions
        precisions = given if ruled.pilot_rows is None else np.bincount(ruled.pilot_rows, given)
        basis = np.hstack([basis, basis * (precisions / precisions.mean())[:, None]])
    root = np.sqrt(design.weighted(np.ones(len(survey))))
    explained = basis @ np.linalg.lstsq(basis * root[:, None], residuals * root, rcond=1e-6)[0]
    assert survey.table_answers is not None
    return features @ survey.beta + residuals - explained - survey.table_answers


def _answers(survey: Respondents, table: Sample, settings: Settings) -> Answers:
    if settings.data.answers != "model" or keeps_residuals(settings):
        return OwnAnswers(np.asarray(survey.table_answers)[table.rows])
    means = table.game.features @ survey.beta
    if settings.yes_no:
        return YesNoAnswers(means.clip(0, 1))
    return NormalAnswers(means, survey.inherent_variance, settings.answer_range, table.game.counts)


def _targets(survey: Respondents, settings: Settings) -> Targets:
    names, goal, keys = survey.coefficient_names, settings.goal, settings.study
    targets = Targets(
        names=names, beta=survey.beta, alpha=keys.alpha, hc3=keys.hc3, robust=_robust(settings)
    )
    if goal is None or not (goal.contrast or goal.sides == 1):
        return targets
    weights, label = goal.vector(names), goal.label or names[0]
    if label not in names:
        targets = replace(targets, names=(*names, label), contrasts=weights[None])
    return replace(targets, one_sided=label if goal.sides == 1 else None)


def _robust(settings: Settings) -> bool:
    if settings.design.variance is None:
        return settings.yes_no or bool(settings.design.columns)
    return settings.design.variance == "robust"


def _privacy(scenario: ResolvedScenario, survey: Respondents, *, simulated: bool) -> Privacy | None:
    settings = scenario.settings
    if (guarantee := scenario.survey.guarantee_for(survey)) is None:
        return None
    if keeps_residuals(settings):  # nothing is drawn that could be clipped
        guarantee = replace(guarantee, clipped_share=0.0)
    # A plain resample records no more than folders of format 1 hold, so that those can be extended.
    added = (
        settings.yes_no
        or _robust(settings)
        or settings.design.columns
        or settings.privacy.max_epsilon
    )
    by_replicate = simulated or (resamples(settings) and bool(added))
    return Privacy(guarantee, survey.inherent_variance, by_replicate)


def _play_until_settled(survey: Survey, game: Game, rows: Indices) -> Choice:
    """A minimum that people may refuse can leave many equilibria, and none has a certificate."""
    precisions, outcome = survey.play.settle(game, survey.play.dynamics.max_rounds)
    if outcome not in ("settled", "converged"):
        raise ReplicateFailed(f'play did not settle: its outcome was "{outcome}"')
    return Choice(game, precisions, certified=False)
