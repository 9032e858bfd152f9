"""Find the size of the privacy costs from how much people keep, and what money is worth."""

from dataclasses import replace

import numpy as np

from noisegame._common import InputError, real_number
from noisegame._game.game import Game, people_of, problem_of
from noisegame._game.solvers.dispatch import minimise
from noisegame._game.tolerances import ROUNDING

_FARTHEST = 500.0  # in the logarithm of the factor
_CALIBRATED = 1e-10  # a share of the mean kept: about as close as the solver finds it
_STALLED = 1e-7  # of the mean and of the factor. Below it, a large game's are only rounding


def money_value(game: Game, honest_price: float) -> float:
    """Return a unit of money in the cost's units, given the median person's price for no noise."""
    people, price = people_of(game), real_number(honest_price, "honest_price", above=0)
    median = people.median(people.costs.value(np.full(len(people), people.cap)))
    if not median:
        raise InputError(
            "An honest answer costs the median person nothing, so honest_price cannot say what "
            "money is worth to people. Give costs above 0, or remove honest_price."
        )
    return median / price


def scale_for_mean_kept(game: Game, mean_kept: float, at_people: float | None = None) -> float:
    """Return the factor on everyone's cost at which they keep this mean share in equilibrium.

    With `at_people`, that is in a survey of so many, with the same mix of people.
    """
    if at_people is not None:
        game = game.replace(counts=game.counts * (at_people / people_of(game).headcount))
    problem, target = problem_of(game), real_number(mean_kept, "mean_kept", above=0, at_most=1)

    # Start where an average person's slope equals their gain, if all keep the same share.
    even = np.full(problem.people, target * problem.cap)
    slopes = problem.costs.slope(even)
    outlay = float(slopes @ even)
    cost = game.evaluate(np.clip(even, problem.floor, problem.ceiling)).estimation_cost
    log_factor = float(np.log(problem.criterion.degree * cost / outlay)) if outlay else 0.0
    bend = float(problem.costs.curvature(even) @ even**2) / outlay if outlay else 1.0
    rate = min(bend, 10) + 1 + problem.criterion.degree  # exact for a power while no bound binds
    low, high, precisions, last, step = -np.inf, np.inf, None, np.inf, 0.0
    while high - low > ROUNDING:  # the secant method, kept within a bracket
        scaled = replace(problem, costs=problem.costs.times(np.exp(log_factor)))
        precisions = minimise(scaled, precisions).precisions
        excess = float(np.log(problem.population.mean(precisions) / problem.cap / target))
        stalled = abs(last) / 2 < abs(excess) < _STALLED and abs(step) < _STALLED
        if abs(excess) < _CALIBRATED or stalled:
            break
        low, high = (log_factor, high) if excess > 0 else (low, log_factor)
        bracketed = np.isfinite(high - low)
        if not bracketed and (abs(log_factor) > _FARTHEST or (abs(step) > 30 and excess == last)):
            raise InputError(
                f"No cost scale gives mean_kept = {target:g}: the nearest is "
                f"{target * np.exp(excess):.6g}, because some people have no cost or no "
                "reason to answer. Choose another mean_kept, or give the scale."
            )
        if step:
            rate = step / (last - excess) if (last - excess) * step > 0 else np.inf
        longest = min(4 * abs(step) or 50, 50)
        step = float(np.clip(rate * excess, -longest, longest))
        if bracketed and not (low < log_factor + step < high and abs(excess) < 0.7 * abs(last)):
            step = (low + high) / 2 - log_factor
        log_factor, last = log_factor + step, excess
    return float(np.exp(log_factor))
