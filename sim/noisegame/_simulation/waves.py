"""Waves, in which one survey's estimate is the next one's prior."""

import numpy as np
from numpy.typing import ArrayLike

from noisegame._common import Array, InputError, read_only
from noisegame._game import square_root
from noisegame._inference import Fit
from noisegame._simulation.fieldwork import check_chances
from noisegame._simulation.prior_mean import PriorMean
from noisegame._simulation.state import PlayState


def begin_wave(
    state: PlayState,
    beta: Array,
    estimate: Array | None,
    drift: ArrayLike,
) -> Array:
    """Make the estimate the prior, draw everyone's answer anew, and return the new truth."""
    steps, now = square_root(drift, len(beta), "drift"), state.now
    fieldwork, rng = state.fieldwork, state.streams.answers
    fit = state.fit or Fit.announced(now.game, state.declared[now.persons], now.design)
    if estimate is None or fit is None or not np.isfinite(estimate).all():
        raise InputError(
            "The analyst has no estimate to carry into a new wave. Play at least one round that "
            "gives one, as with model.run()."
        )
    if fieldwork.violations.extreme_sensitivity:
        raise InputError(
            "With violations.extreme_sensitivity, people's costs belong to this wave's answers. "
            "Remove it to play waves."
        )
    precision = np.linalg.inv(fit.declared_covariance + steps.T @ steps)
    changes = {"prior_precision": (precision + precision.T) / 2}
    state.population.replaced(changes)  # refuses before anything has changed
    state.announce(changes)
    state.prior_mean = PriorMean(read_only(np.array(estimate, float)))

    beta = read_only(beta + rng.standard_normal(len(steps)) @ steps)
    means = state.population.everyone.design.features @ beta
    check_chances(fieldwork.answer_kind, means)
    state.answers = read_only(fieldwork.answer_kind.draw(rng, means, state.population.variance))
    for agent in filter(None, state.agents):
        vars(agent)["_answer"] = state.answers.item(agent.person)
    # The old reports are in the prior now, and must not count twice.
    state.fit, state.declared[:], state.reports[:] = None, 0.0, np.nan
    return beta
