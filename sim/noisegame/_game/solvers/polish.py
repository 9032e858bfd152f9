"""From near the minimiser to the minimiser itself.

A relative gap of 1e-9 still leaves precisions wrong in the fifth digit, and an interior point
leaves those who opt out just above zero. Newton's method on the people between their bounds
mends both.
"""

import numpy as np

from noisegame._common import Array
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.hessian import NewtonSystem, hessian


def polish(start: Profile) -> Profile:
    """Return a profile that meets the optimality conditions more closely, with no worse a gap."""
    allowed = max(start.gap, 1e-12 * start.estimation_cost)
    best, least, precisions = start, np.inf, _snap(start)
    for _ in range(25):
        if (profile := Profile.of(start.problem, precisions)) is None:
            break
        if profile.gap <= allowed and profile.imbalance < min(least, start.imbalance + 1e-8):
            only_rounding_left = least / 2 < profile.imbalance < 1e-8
            best, least = profile, profile.imbalance
            if least < 1e-12 or only_rounding_left:
                break
        try:
            profile = Profile.of(start.problem, _newton(profile)) or profile
        except np.linalg.LinAlgError:
            break
        precisions = _snap(profile)
    return best


def _snap(profile: Profile) -> Array:
    """Move to their supply those who are far from it, and whose move barely alters their gain."""
    problem, precisions, supplied = profile.problem, profile.precisions, profile.supplied
    far = (supplied <= np.maximum(problem.floor, precisions / 2)) | (
        supplied >= np.minimum(problem.cap, 2 * precisions)
    )
    reach = profile.reach(np.arange(problem.people))
    alteration = (problem.criterion.degree + 1) * reach * np.abs(supplied - precisions)
    harmless = alteration < np.maximum(np.abs(profile.kkt_residual), 1e-12)
    return np.where(far & harmless, supplied, precisions)


def _newton(profile: Profile) -> Array:
    problem, precisions = profile.problem, profile.precisions.copy()
    gradient = problem.costs.slope(precisions) - profile.gains
    curvature = problem.costs.curvature(precisions)
    held = np.where(gradient > 0, precisions <= problem.floor, precisions >= problem.cap)
    people = np.flatnonzero(~held & np.isfinite(curvature) & (profile.gains > 0))
    if people.size:
        diagonal, factor = hessian(profile, people)
        # A ridge that vanishes with the error keeps the step accurate among many tied people.
        system = NewtonSystem(diagonal + curvature[people], factor, min(profile.imbalance, 1e-8))
        move = system.solve(-gradient[people])
        lowest = np.maximum(problem.floor[people], precisions[people] / 10)
        precisions[people] = np.clip(precisions[people] + move, lowest, problem.cap)
    return precisions
