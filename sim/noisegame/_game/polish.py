"""From near the minimiser to the minimiser itself.

A relative gap of 1e-9 still leaves precisions wrong in the fifth digit, and an interior point
leaves those who opt out just above zero. Newton's method on the people between their bounds
mends both.
"""

import numpy as np

from noisegame._game.checks import Array
from noisegame._game.hessian import NewtonSystem, hessian
from noisegame._game.information import squared_norms
from noisegame._game.profile import Profile


def polish(start: Profile) -> Profile:
    """Return a profile that meets the optimality conditions more closely, with no worse a gap."""
    allowed = max(start.gap, 1e-12 * start.estimation_cost)
    best, least = start, np.inf
    profile: Profile | None = start
    for _ in range(20):
        profile = profile and Profile.of(start.problem, _snap(profile))
        if profile is None:
            break
        imbalance = _imbalance(profile)
        if profile.gap <= allowed and imbalance < least:
            best, least, converged = (
                profile,
                imbalance,
                imbalance < 1e-12 or least / 2 < imbalance < 1e-8,
            )
            if converged:
                break
        try:
            profile = Profile.of(start.problem, _newton(profile))
        except np.linalg.LinAlgError:
            break
    return best


def _imbalance(profile: Profile) -> float:
    """The largest relative difference between anyone's gain and slope that a bound does not excuse."""
    problem, precisions = profile.problem, profile.precisions
    slopes = problem.costs.slope(precisions)
    excess = np.nan_to_num((profile.gains - slopes) / (profile.gains + slopes))
    lowest = (precisions <= problem.floor) & (slopes > 0) | (precisions <= 0) & (slopes == 0)
    excused = np.where(excess > 0, precisions >= problem.cap, lowest)
    return float(np.abs(np.where(excused | (precisions + slopes == 0), 0.0, excess)).max())


def _snap(profile: Profile) -> Array:
    """Move to their supply those who are far from it, and whose move barely alters their gain."""
    problem, precisions, gains = profile.problem, profile.precisions, profile.gains
    supplied = problem.costs.supply(gains, problem.floor, problem.cap)
    far = (supplied <= np.maximum(problem.floor, precisions / 2)) | (
        supplied >= np.minimum(problem.cap, 2 * precisions)
    )
    reach = squared_norms(problem.design.rows, profile.root)
    reach[problem.relied_on] += 1 / precisions[problem.relied_on]
    alteration = (problem.criterion.degree + 1) * reach * np.abs(supplied - precisions)
    slopes = problem.costs.slope(precisions)
    harmless = alteration < np.fmax(np.abs(gains - slopes) / (gains + slopes), 1e-12)
    return np.where(far & harmless, supplied, precisions)


def _newton(profile: Profile) -> Array:
    problem, precisions = profile.problem, profile.precisions.copy()
    gradient = problem.costs.slope(precisions) - profile.gains
    curvature = problem.costs.curvature(precisions)
    held = np.where(gradient > 0, precisions <= problem.floor, precisions >= problem.cap)
    people = np.flatnonzero(~held & np.isfinite(curvature) & (profile.gains > 0))
    if people.size:
        diagonal, factor = hessian(profile, people)
        move = NewtonSystem(diagonal + curvature[people], factor).solve(-gradient[people])
        lowest = np.maximum(problem.floor[people], precisions[people] / 10)
        precisions[people] = np.clip(precisions[people] + move, lowest, problem.cap)
    return precisions
