"""What the charts of play show, in a report and on the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from noisegame import _simulation  # whose names import Mesa only once they are used
from noisegame._common import Array, Indices
from noisegame._inference import Fit
from noisegame._run.played import SolvedRun
from noisegame._survey import Sample, Survey

if TYPE_CHECKING:
    from noisegame._simulation import Simulation

SMALLEST_GAP = 1e-16  # a smaller one is drawn here, as a log scale has no zero
_CARRIER = 20  # times the mean precision


class HonestFit(NamedTuple):
    estimate: Array
    squared_error: float


class ChartData(NamedTuple):
    """What a run's figures need beside its summary and its tables."""

    traits: pd.DataFrame
    path: pd.DataFrame | None  # None if nothing was played
    honest: HonestFit | None  # and also if too few were left for a game

    @classmethod
    def of(cls, played: SolvedRun) -> ChartData:
        traits = played.traits()
        if _costs_show_answers(played.survey):
            traits["cost_scale"] = 1.0  # which leaves it out of the figure
        if played.rounds is None:
            return cls(traits, None, None)
        model = played.rounds.model
        honest = honest_fit(played.sample, model) if _simulation.has_game(model) else None
        return cls(traits, convergence_path(model), honest)


def _costs_show_answers(survey: Survey) -> bool:
    """Say whether a person's cost scale is a function of their real answer."""
    people, column = survey.population, survey.people.costs.scale
    if survey.play.violations.extreme_sensitivity and not survey.answers.drawn:
        return True
    if not isinstance(column, str) or people.table_answers is None:
        return False
    same = np.array_equal(people.columns[column], people.table_answers)
    return same or column in people.answer_name


def honest_fit(sample: Sample, model: Simulation) -> HonestFit:
    """Return the fit to the same answers with no noise added."""
    everyone = np.full(len(model.answers), 1 / sample.game.inherent_variance)
    fit = Fit.of(sample.game, "gls", everyone, sample.design)
    estimate = np.full(len(model.beta), np.nan)
    if fit:
        estimate = fit.estimates(model.answers, model.prior_mean)
    return HonestFit(estimate, float(np.square(estimate - model.beta).sum()))


def convergence_path(model: Simulation) -> pd.DataFrame:
    """Return the history with the start as round 0, and the potential's excess as `gap_share`."""
    path = _simulation.path_of(model)
    size = path["estimation_cost"] + path["privacy_cost"]
    return path.assign(gap_share=(path["potential_gap"] / size).clip(lower=SMALLEST_GAP))


def drawn_people(kept: Array, seed: int, most: int) -> Indices:
    """Return whom to draw. A few people may carry everyone, and a plain sample would miss them."""
    order = np.random.default_rng(seed).permutation(len(kept))
    carriers = np.flatnonzero(kept[order] > _CARRIER * kept.mean())[: most // 5]
    return np.union1d(order[carriers], np.delete(order, carriers)[: most - len(carriers)])


def named_history(history: pd.DataFrame, coefficient_names: Sequence[str]) -> pd.DataFrame:
    """Return a simulation's history with each estimate under its coefficient's name."""
    by_name = {f"estimate_{j}": f"estimate[{name}]" for j, name in enumerate(coefficient_names)}
    return history.rename(columns=by_name)
