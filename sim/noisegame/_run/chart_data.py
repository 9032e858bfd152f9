"""What the charts of play show, in a report and on the page alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from noisegame._common import Array, Indices
from noisegame._game import Solution
from noisegame._scenario import ResolvedScenario
from noisegame._simulation import Simulation

SMALLEST_GAP = 1e-16  # a smaller one is drawn here, as a log scale has no zero
_CARRIER = 20  # times the mean precision


class HonestFit(NamedTuple):
    estimate: Array
    squared_error: float


def honest_fit(scenario: ResolvedScenario, model: Simulation) -> HonestFit:
    """Return the fit to the same answers with no noise added."""
    estimate = scenario.survey.design.least_squares(model.answers)
    return HonestFit(estimate, float(np.square(estimate - model.beta).sum()))


def convergence_path(
    history: pd.DataFrame, start: Solution, equilibrium: Solution | None
) -> pd.DataFrame:
    """Return the history with the start as round 0, and the potential's excess as `gap_share`."""
    first = {"round": 0, **profile_figures(start)}
    path = pd.DataFrame([first, *history.to_dict("records")])
    above = path["potential"] - (np.nan if equilibrium is None else equilibrium.potential)
    size = path["estimation_cost"] + path["privacy_cost"]
    return path.assign(gap_share=(above / size).clip(lower=SMALLEST_GAP))


def profile_figures(profile: Solution) -> dict[str, float]:
    """Return what is said of one choice of precisions."""
    return {
        "mean_kept": profile.kept.mean(),
        "opted_out": int(np.count_nonzero(profile.precisions == 0)),
        "estimation_cost": profile.estimation_cost,
        "privacy_cost": profile.privacy_cost,
        "potential": profile.potential,
        "social_cost": profile.social_cost,
        "relative_gap": profile.relative_gap,
    }


def drawn_people(kept: Array, seed: int, most: int) -> Indices:
    """Return whom to draw. A few people may carry everyone, and a plain sample would miss them."""
    order = np.random.default_rng(seed).permutation(len(kept))
    carriers = np.flatnonzero(kept[order] > _CARRIER * kept.mean())[: most // 5]
    return np.union1d(order[carriers], np.delete(order, carriers)[: most - len(carriers)])


def named_history(history: pd.DataFrame, coefficient_names: Sequence[str]) -> pd.DataFrame:
    """Return a simulation's history with each estimate under its coefficient's name."""
    by_name = {f"estimate_{j}": f"estimate[{name}]" for j, name in enumerate(coefficient_names)}
    return history.rename(columns=by_name)
