"""The curves of a scenario, and of the scenarios that differ from it in a few keys."""

from collections.abc import Mapping

import numpy as np

from noisegame._scenario.groundwork import baseline_game
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.scenario import Scenario
from noisegame._scenario.survey import Survey
from noisegame._study.planning.copies import Copies
from noisegame._study.planning.curve import Curve
from noisegame._study.planning.refusal import Refusal


def variant(scenario: Scenario, changes: Mapping[str, object]) -> tuple[Survey, Settings]:
    """Return the pilot's people, with their cost scale, and the settings under these keys."""
    settings = scenario.with_settings(changes)._settings
    return scenario._groundwork.baseline(settings), settings


def curve_of(survey: Survey, settings: Settings, column: int) -> Curve:
    """Return a coefficient's curve, as these people are copied under the settings' policy."""
    estimator, minimum = settings.analyst.estimator, settings.policy.refusable_min_kept
    game = baseline_game(survey, settings).replace(min_kept=survey.min_kept)
    if estimator == "gls":
        return Refusal(game, column, settings) if minimum else Copies(game, column)
    if estimator == "best":
        return Copies(game, column, best=True)
    # Fixed weights leave no estimate if anyone leaves, so nobody does: the minimum is a floor.
    floors = np.maximum(survey.min_kept, minimum)
    return Copies(game.replace(estimator=estimator, min_kept=floors), column)
