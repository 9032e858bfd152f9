"""What [privacy] adds to a study's results."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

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


def privacy_caveats(results: pd.DataFrame) -> Iterator[str]:
    if "clipped_share" not in results:
        return
    if (share := results["clipped_share"].max()) > 1e-9:
        yield (
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, up to "
            f"{100 * share:.2g}% of them. That biases the estimates, and leaves no exact values."
        )
    if (people := results["unprotected"].max()) > 0:
        yield (
            f"No privacy guarantee holds for up to {people:,.0f} of a cell's people: they add no "
            "noise, or uniform noise, or their precision depends on their answer. See the column "
            '"unprotected".'
        )
    if (results["unprotected"].isna() & results["clipped_share"].notna()).any():
        yield (
            "No ε is given where the people are resampled, or their play does not settle. "
            "`noisegame run` gives it for the table's own people."
        )
