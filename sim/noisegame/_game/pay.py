"""The pay that ends free-riding."""

import numpy as np

from noisegame._common import Array, InputError
from noisegame._game.problem import Problem, reciprocal
from noisegame._game.solvers.certificate import Profile
from noisegame._game.tolerances import ROUNDING

_BALANCED = 1e-6  # a gain this near to its slope equals it. At a kink it is farther


def optimal_pay(problem: Problem, optimum: Array) -> Array:
    """Return p, with pᵢσ² = (Σmⱼaⱼ − aᵢ)·gᵢ for one person's gain g at the social optimum."""
    people = problem.population
    counts = np.broadcast_to(people.counts, len(people))
    everyone = people.total(people.accuracy_value)
    others = np.where(counts > 0, everyone - people.accuracy_value, 0.0)
    if others.min() < -ROUNDING * everyone:
        raise InputError(
            f"One person of row {others.argmin()} values accuracy more than all the people "
            "together do, so no pay makes the social optimum the equilibrium. Give counts of at "
            "least 1: they are numbers of people, and not shares."
        )
    society = problem.for_society()
    profile = Profile.of(society, optimum)
    assert profile is not None, "an estimate exists at the social optimum"
    # Pay multiplies a gain's error by the number of people. The slope that equals it has none.
    between = (optimum > problem.floor) & (optimum < problem.ceiling)
    balanced = between & (np.abs(profile.kkt_residual) < _BALANCED)
    gains = np.where(balanced, society.costs.slope(optimum), profile.gains)
    return np.maximum(others, 0) * gains * reciprocal(counts) * problem.cap
