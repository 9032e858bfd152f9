"""Minimise the potential: try the fastest method that suits the game, and trust only the gap."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from noisegame._common import Array, InputError, one_thread
from noisegame._game.costs.custom import CustomCosts
from noisegame._game.costs.family import CostFamily
from noisegame._game.costs.power import PowerCosts
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import CERTIFIED_GAP, GOOD_GAP, Profile
from noisegame._game.solvers.dual_step import ROUGH_ABOVE
from noisegame._game.solvers.interior_point import fits, interior_point, rough_profile
from noisegame._game.solvers.polish import polish, settle_small_precisions
from noisegame._game.solvers.proximal import solve_proximally
from noisegame._game.solvers.reweighting import solve_fixed_weights, solve_reweighted_dual
from noisegame._game.solvers.working_set import batch_size, solve_on_working_set

Method = Callable[[Problem, Profile | None], Profile | None]  # of a problem, and maybe a start
_MOST_COEFFICIENTS_FOR_WORKING_SET = 25  # its Newton steps cost d⁶


@one_thread()
def minimise(problem: Problem, start: Array | None = None) -> Profile:
    """Return the first profile that is good enough, or else the best that any method reaches.

    The precisions of a similar problem's minimiser, as a `start`, only save time.
    """
    found = []
    with np.errstate(all="ignore"):
        net = _net_of_pay(problem)
        near = None if start is None else Profile.of(net, np.clip(start, net.floor, net.ceiling))
        for profile in _attempts(net, near):
            found.append(profile)
            if profile.good:
                break
        best = min(found or [rough_profile(net)], key=_shortfall)
        if problem.criterion.singular:
            _check_attained(best)
        best = settle_small_precisions(_with_margin(best))
        return best if net is problem else best.for_problem(problem)


def _net_of_pay(problem: Problem) -> Problem:
    """Take the pay out of linear costs, where what is left of them decides everything."""
    if not (problem.paid and np.any(problem.nearly_linear)):
        return problem
    floor = problem.supply(np.zeros(problem.people))  # what the pay alone would buy
    costs, subsidy = problem.costs, problem.subsidy
    if isinstance(costs, PowerCosts):
        linear = costs.shape == 1
        scale = np.where(linear, np.maximum(costs.scale - subsidy, 0), costs.scale)
        costs, subsidy = replace(costs, scale=scale), np.where(linear, 0.0, subsidy)
    return replace(problem, costs=costs, subsidy=subsidy, floor=floor)


def methods(problem: Problem) -> Iterator[Method]:
    """Yield the methods that apply to this problem, the most promising first."""
    linear = problem.nearly_linear
    # A user's own cost may have kinks, on which an interior point stalls.
    kinked = isinstance(problem.costs, CustomCosts)
    narrow = problem.coefficients <= _MOST_COEFFICIENTS_FOR_WORKING_SET
    many = problem.people > 3 * batch_size(problem) if narrow else problem.people > 500
    if problem.adaptive:
        if not np.any(linear):
            yield _dual
        built_in = isinstance(problem.costs, CostFamily)
        if many and narrow and built_in and np.all(linear) and problem.offsets is None:
            yield solve_on_working_set
        if many or kinked:
            yield solve_proximally
    else:
        yield _dominant_strategies if problem.criterion.linear else solve_fixed_weights
    if fits(problem):
        yield _fallback


def _dual(problem: Problem, start: Profile | None) -> Profile | None:
    # A large game's last step is in single precision, and one more would cost a third of the time.
    tolerance = 1e-8 if problem.people > ROUGH_ABOVE else 1e-9
    return solve_reweighted_dual(problem, start, tolerance=tolerance).profile(problem)


def _dominant_strategies(problem: Problem, _: Profile | None) -> Profile | None:
    return Profile.of(problem, problem.dominant_strategies(problem.pulls))


def _fallback(problem: Problem, _: Profile | None) -> Profile:
    return polish(interior_point(problem))


def _check_attained(profile: Profile) -> None:
    """Refuse a near-minimiser whose estimate exists only thanks to people who are leaving."""
    problem = profile.problem
    stays = profile.gains * profile.precisions > 1e-9 * profile.estimation_cost / problem.people
    stays |= problem.net_slope(problem.floor) < 0  # for the pay
    if problem.adaptive_root(np.where(stays, profile.precisions, problem.floor)) is None:
        raise InputError(
            "This game has no equilibrium with an estimate: the weight matrix is singular, and "
            "people withhold all that is known of the coefficients which it ignores. Set a floor "
            "(min_kept), or give every coefficient some weight."
        )


def _attempts(problem: Problem, start: Profile | None) -> Iterator[Profile]:
    for method in methods(problem):
        for near in dict.fromkeys([start, None]):  # a start that leads astray must cost only time
            with suppress(np.linalg.LinAlgError):
                if profile := method(problem, near):
                    yield profile
                    if profile.relative_gap < 1e-6 and method is not _fallback and fits(problem):
                        yield polish(profile)
        start = None


def _shortfall(profile: Profile) -> tuple[float, float]:
    return max(profile.relative_gap, GOOD_GAP), profile.imbalance


def _with_margin(profile: Profile) -> Profile:
    """Raise precisions by a hair, where a rounding error in a gain would point to a far cap.

    The result then passes the plainest form of the certificate, however that is rounded.
    """
    problem, precisions = profile.problem, profile.precisions
    linear = problem.nearly_linear
    if not np.any(linear):
        return profile
    undecided = linear & (precisions > problem.floor) & (precisions < problem.ceiling)
    excess = profile.kkt_residual[undecided].max(initial=0.0)
    if not (precisions[undecided] < problem.ceiling[undecided] * 1e11 * max(excess, 1e-14)).any():
        return profile
    raised = np.where(precisions > problem.floor, precisions * (1 + 1e-11 + excess), precisions)
    safer = Profile.of(problem, np.minimum(raised, problem.ceiling))
    return safer if safer and safer.relative_gap < CERTIFIED_GAP / 2 else profile
