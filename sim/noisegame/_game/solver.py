"""Minimise the potential: try the fastest method that suits the game, and trust only the gap."""

from collections.abc import Callable, Iterator

import numpy as np

from noisegame._errors import InputError
from noisegame._game.dual_newton import solve_dual
from noisegame._game.interior_point import fits, interior_point, rough_profile
from noisegame._game.polish import polish
from noisegame._game.problem import Problem
from noisegame._game.profile import Profile
from noisegame._game.proximal import solve_proximally
from noisegame._game.reweighting import solve_by_reweighting
from noisegame._game.working_set import batch_size, solve_on_working_set

Method = Callable[[Problem], Profile | None]
_GOOD_ENOUGH = 1e-10
_MOST_COEFFICIENTS_FOR_WORKING_SET = 25  # its Newton steps cost d⁶


def minimise(problem: Problem) -> Profile:
    """Return the profile with the smallest relative gap that any method reaches."""
    best = None
    with np.errstate(all="ignore"):
        for method in methods(problem):
            try:
                profile = method(problem)
            except np.linalg.LinAlgError:
                continue
            if profile and (best is None or profile.relative_gap < best.relative_gap):
                best = profile
                if best.relative_gap < _GOOD_ENOUGH:
                    break
        best = best or rough_profile(problem)
        if problem.criterion.singular:
            _check_attained(best)
    return best


def methods(problem: Problem) -> Iterator[Method]:
    """Yield the methods that apply to this problem, the most promising first."""
    linear = problem.costs.nearly_linear()
    many = problem.people > 3 * batch_size(problem)
    if problem.offsets is None:
        if not np.any(linear):
            yield _dual
        if many and np.all(linear) and problem.coefficients <= _MOST_COEFFICIENTS_FOR_WORKING_SET:
            yield solve_on_working_set
        if many or problem.coefficients > _MOST_COEFFICIENTS_FOR_WORKING_SET:
            yield solve_proximally
    elif not problem.adaptive or not np.any(linear & ~problem.relied_on):
        if problem.criterion.degree == 2:
            yield solve_by_reweighting
        else:
            yield _dual if problem.adaptive else _dominant_strategies
    if fits(problem):
        yield _fallback
    if problem.offsets is None and not many:
        yield solve_proximally  # a user's own cost may have kinks, on which an interior point stalls


def _dual(problem: Problem) -> Profile | None:
    return Profile.of(problem, solve_dual(problem).precisions)


def _dominant_strategies(problem: Problem) -> Profile | None:
    precisions = problem.costs.dominant_strategy(problem.pulls, problem.floor, problem.cap)
    return Profile.of(problem, precisions)


def _fallback(problem: Problem) -> Profile:
    return polish(interior_point(problem))


def _check_attained(profile: Profile) -> None:
    """Refuse a near-minimiser whose estimate exists only thanks to people who are leaving."""
    problem = profile.problem
    stays = profile.gains * profile.precisions > 1e-9 * profile.estimation_cost / problem.people
    if problem.adaptive_root(np.where(stays, profile.precisions, problem.floor)) is None:
        raise InputError(
            "This game has no equilibrium with an estimate: the weight matrix is singular, and "
            "people withhold all that is known of the coefficients which it ignores. Set a floor "
            "(min_kept), or give every coefficient some weight."
        )
