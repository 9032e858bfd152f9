"""Find the size of the privacy costs from how much people keep."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from noisegame._common import InputError, real_number
from noisegame._game.game import Game, problem_of
from noisegame._game.solvers.dispatch import minimise

_FARTHEST = 500.0  # in the logarithm of the factor


def scale_for_mean_kept(game: Game, mean_kept: float) -> float:
    """Return the factor on everyone's cost at which they keep this mean share in equilibrium."""
    problem, target = problem_of(game), real_number(mean_kept, "mean_kept", above=0, at_most=1)

    @cache
    def excess(log_factor: float) -> float:
        scaled = replace(problem, costs=problem.costs.times(np.exp(log_factor)))
        error = float(np.log(minimise(scaled).precisions.mean() / problem.cap / target))
        return 0.0 if abs(error) < 1e-10 else error

    # Start where an average person's slope equals their gain, if all keep the same share.
    even = np.full(problem.people, target * problem.cap)
    outlay = float(problem.costs.slope(even) @ even)
    cost = game.evaluate(np.maximum(even, problem.floor)).estimation_cost
    near = float(np.log(problem.criterion.degree * cost / outlay)) if outlay else 0.0
    step = 3 * excess(near)  # exact for quadratic costs while no bound binds
    while excess(near) * excess(near + step) > 0:
        if abs(near) > _FARTHEST or (abs(step) > 30 and excess(near) == excess(near + step)):
            raise InputError(
                f"No cost scale gives mean_kept = {target:g}: the nearest is "
                f"{target * np.exp(excess(near)):.6g}, because some people have no cost or no "
                "reason to answer. Choose another mean_kept, or give the scale."
            )
        near, step = near + step, float(np.clip(2 * step, -50, 50))
    return float(np.exp(brentq(excess, near, near + step, xtol=1e-12) if step else near))
