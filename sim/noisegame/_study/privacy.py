"""What [privacy] adds to a study's results."""

import math
from contextlib import suppress

import numpy as np

from noisegame._scenario.privacy import Guarantee, spread_of
from noisegame._scenario.scenario import Scenario
from noisegame._study.response import Play, PlayFailed

EPSILON_COLUMNS = ("median_epsilon", "largest_epsilon", "unprotected")


def epsilon_columns(scenario: Scenario, play: Play) -> dict[str, float]:
    """Return people's ε for one report: NaN where each replicate has other people, or none."""
    settings = scenario._settings
    resampled = settings.data.answers == "resample"
    survey = scenario._baseline if resampled else scenario._survey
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
