"""What public data does for a run's estimate, once people have responded to it."""

from typing import TypedDict

import numpy as np

from noisegame._common import InputError, number, percent
from noisegame._game import people_of
from noisegame._run.played import SolvedRun


class PriorFigures(TypedDict):
    honest_people: float
    # At the equilibrium of the same people with no prior. None if that has no estimate.
    mean_kept_without: float | None
    error_ratio: float | None  # the median coefficient's standard error, over that one
    unresponsive_error_ratio: float | None  # the same, had people given as much as they do there


def summary(played: SolvedRun) -> PriorFigures | None:
    """Return the comparison with no public data, or None if there is none anyway."""
    if not (worth := played.survey.people.prior_people):
        return None
    figures: PriorFigures = {
        "honest_people": worth,
        "mean_kept_without": None,
        "error_ratio": None,
        "unresponsive_error_ratio": None,
    }
    if played.efficiency is None:
        return figures
    try:
        alone = played.game.replace(prior_precision=0)
        without = alone.equilibrium()
    except InputError:
        return figures
    errors = played.sample.with_game(alone).errors(without.precisions)

    def ratio(precisions: np.ndarray) -> float:
        return float(np.median(played.sample.errors(precisions) / errors))

    figures["mean_kept_without"] = people_of(alone).mean(without.kept)
    figures["error_ratio"] = ratio(played.efficiency.equilibrium.precisions)
    figures["unresponsive_error_ratio"] = ratio(without.precisions)
    return figures


def explanation(prior: PriorFigures | None, mean_kept: float) -> str:
    """Say what the analyst holds, and how much of its help people take back."""
    if prior is None:
        return ""
    held = (
        f"The analyst also holds public data worth {prior['honest_people']:,.12g} honest "
        "answers, which the honest standard errors count too."
    )
    ratio, unresponsive = prior["error_ratio"], prior["unresponsive_error_ratio"]
    if ratio is None or unresponsive is None:
        return held
    return (
        f"{held} At the equilibrium people keep {percent(mean_kept)} with it, and "
        f"{percent(prior['mean_kept_without'])} without. So it multiplies the typical standard "
        f"error by {number(ratio, 3)}, against {number(unresponsive, 3)} if nobody responded to it."
    )
