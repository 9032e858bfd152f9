"""The experiment that a scenario describes."""

import math
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Game
from noisegame._scenario import Guarantee, ResolvedScenario, Settings, play_refusable, spread_of
from noisegame._study.experiment import RegressionExperiment, Resample
from noisegame._study.response import FitChoice, Play, PlayFailed, play_equilibrium


def experiment_of(scenario: ResolvedScenario) -> RegressionExperiment:
    """Return the scenario ready to be repeated, or refuse it with the cause."""
    settings = scenario.settings
    resample = None
    if settings.data.answers == "resample":
        survey = scenario.baseline
        game = scenario.game_of(survey)
        people = settings.data.people or survey.people
        resample = Resample(people, lambda rows: scenario.game_of(survey.take(rows)))
    else:
        survey, game = scenario.survey, scenario.game()
    announced = settings.analyst.estimator
    fits: dict[str, FitChoice] = {
        name: None if name == announced else name for name in settings.study.fit or [announced]
    }
    if fits.get("best"):
        game.best_estimator()  # refuses now if it does not apply
    refusable = settings.policy.refusable_min_kept
    play: Play = partial(_play_until_settled, settings) if refusable else play_equilibrium
    facts = {
        "cost_scale": np.nan if survey.cost_scale is None else survey.cost_scale,
        "rows_dropped": survey.rows_dropped,
    }
    return RegressionExperiment(
        game=game,
        names=survey.coefficient_names,
        truth=survey.beta,
        fits=fits,
        answers=None if settings.data.answers == "model" else survey.table_answers,
        resample=resample,
        noise=settings.contributors.noise,
        hc3=settings.study.hc3,
        alpha=settings.study.alpha,
        violations=scenario.violations,
        answer_range=settings.privacy.answer_range,
        play=play,
        facts=lambda: facts | epsilon_columns(scenario, play),
    )


def _play_until_settled(settings: Settings, game: Game) -> tuple[NDArray, bool]:
    """A minimum that people may refuse can leave many equilibria, and none has a certificate."""
    precisions, outcome = play_refusable(game, settings, settings.dynamics.max_rounds)
    if outcome not in ("settled", "converged"):
        raise PlayFailed(f'play did not settle: its outcome was "{outcome}"')
    return precisions, False


EPSILON_COLUMNS = ("median_epsilon", "largest_epsilon", "unprotected")


def epsilon_columns(scenario: ResolvedScenario, play: Play) -> dict[str, float]:
    """Return people's ε for one report: NaN where each replicate has other people, or none."""
    settings = scenario.settings
    resampled = settings.data.answers == "resample"
    survey = scenario.baseline if resampled else scenario.survey
    if (guarantee := Guarantee.of(survey, settings)) is None:
        return {}
    spread = dict.fromkeys(EPSILON_COLUMNS, math.nan)
    if guarantee.fails_because is not None:
        spread = spread_of(np.full(settings.data.people or survey.people, np.inf))
    elif not resampled:
        game = scenario.game()
        with suppress(PlayFailed):  # every replicate fails too, and gives the reason
            spread = spread_of(guarantee.for_one_report(play(game)[0], game.inherent_variance))
    return spread | {"delta": guarantee.delta, "clipped_share": guarantee.clipped_share}
