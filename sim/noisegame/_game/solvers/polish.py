"""From near the minimiser to the minimiser itself.

A relative gap of 1e-9 still leaves precisions wrong in the fifth digit, and an interior point
leaves those who opt out just above zero. Newton's method on the people between their bounds
mends both.
"""

import numpy as np

from noisegame._common import Array
from noisegame._game.costs.curves import LOG_NEGLIGIBLE, compact
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.hessian import NewtonSystem, hessian
from noisegame._game.solvers.progress import iteration
from noisegame._game.tolerances import GOOD_GAP, LEAST_GAP, SETTLED_IMBALANCE

_TIE = 1e-9  # gains are no more accurate than this
_HARMLESS = 1e-7  # the share of a variance that a move may alter
_EXACT = 1e-12  # a change in a gain that is only rounding
_POLISHED = 2e-11  # an imbalance likewise. Nearly linear costs magnify it, and allow no less
_UNSEEN = 1e-14  # a share of a sum that is lost in its rounding
_SMALL = 1e-6  # a precision this share of the largest, or a move this share of it, escapes the gap


def polish(start: Profile, steps: int = 25) -> Profile:
    """Return a profile that meets the optimality conditions more closely, with no worse a gap."""
    allowed = max(start.gap, LEAST_GAP * start.estimation_cost + _UNSEEN * start.payments)
    best, least, precisions = start, np.inf, _snap(start)
    for _ in range(steps):
        if (profile := Profile.of(start.problem, precisions)) is None:
            break
        no_worse = min(least, start.imbalance + SETTLED_IMBALANCE)
        if profile.gap <= allowed and profile.imbalance < no_worse:
            only_rounding_left = least / 2 < profile.imbalance < SETTLED_IMBALANCE
            best, least = profile, profile.imbalance
            if least < _POLISHED or only_rounding_left:
                break
        iteration("polish", "relative gap", profile.relative_gap)
        try:
            profile = Profile.of(start.problem, _newton(profile)) or profile
        except np.linalg.LinAlgError:
            break
        precisions = _snap(profile)
    return best


def settle_small_precisions(profile: Profile) -> Profile:
    """Give those who hardly count in the potential what they would supply, to every digit.

    The gap cannot tell 0 from 1e-13, nor 1e-13 from 1e-50. An opt-out count and OLS can.
    """
    problem, precisions, supplied = profile.problem, profile.precisions, profile.supplied
    above = precisions - problem.floor
    small = above < _SMALL * precisions.max()
    if not small.any():
        return profile
    stays_out = problem.net_slope(compact(problem.floor)) >= profile.gains * (1 - _TIE)
    unsettled = (np.abs(supplied - precisions) > _SMALL * above) | (above == 0)
    unsettled = small & np.where(stays_out, above > 0, unsettled)
    people = np.flatnonzero(unsettled & (problem.floor < problem.ceiling))
    if not people.size:
        return profile
    floor, own = problem.floor[people], precisions[people]
    least = np.maximum(floor, problem.ceiling[people] * np.exp(LOG_NEGLIGIBLE))
    wanted = np.where(stays_out[people], floor, np.maximum(supplied[people], least))
    moves = np.abs(wanted - own)
    # No whitened row is longer than 1, so most moves are seen to be harmless without a pass.
    unseen = moves * np.square(profile.root).sum() < _UNSEEN / len(people)
    unseen &= ~problem.relied_on[people]
    seen = np.flatnonzero(~unseen & (moves > _SMALL * own))
    seen = seen[moves[seen] * profile.reach(people[seen]) < _HARMLESS]
    settled = precisions.copy()
    settled[people[unseen]] = wanted[unseen]
    quietly = profile.for_problem(problem, settled.copy())
    settled[people[seen]] = wanted[seen]
    if seen.size and (moved := Profile.of(problem, settled)):
        as_good = moved.relative_gap <= max(profile.relative_gap, GOOD_GAP)
        if as_good and moved.imbalance <= max(profile.imbalance, 10 * _HARMLESS):
            return moved
    return quietly


def _snap(profile: Profile) -> Array:
    """Move to their supply those who are far from it, and whose move barely alters their gain."""
    problem, precisions, supplied = profile.problem, profile.precisions, profile.supplied
    far = (supplied <= np.maximum(problem.floor, precisions / 2)) | (
        supplied >= np.minimum(problem.ceiling, 2 * precisions)
    )
    reach = profile.reach(np.arange(problem.people))
    alteration = (problem.criterion.degree + 1) * reach * np.abs(supplied - precisions)
    harmless = alteration < np.maximum(np.abs(profile.kkt_residual), _EXACT)
    return np.where(far & harmless, supplied, precisions)


def _newton(profile: Profile) -> Array:
    problem, precisions = profile.problem, profile.precisions.copy()
    gradient = problem.net_slope(precisions) - profile.gains
    curvature = problem.costs.curvature(precisions)
    held = np.where(gradient > 0, precisions <= problem.floor, precisions >= problem.ceiling)
    people = np.flatnonzero(~held & np.isfinite(curvature) & (profile.gains > 0))
    if people.size:
        diagonal, factor = hessian(profile, people)
        # A ridge that vanishes with the error keeps the step accurate among many tied people.
        ridge = min(profile.imbalance, SETTLED_IMBALANCE)
        system = NewtonSystem(diagonal + curvature[people], factor, ridge)
        move = system.solve(-gradient[people])
        lowest = np.maximum(problem.floor[people], precisions[people] / 10)
        precisions[people] = np.clip(precisions[people] + move, lowest, problem.ceiling[people])
    return precisions
