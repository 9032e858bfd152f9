"""Minimise the potential: try the fastest method that suits the game, and trust only the gap."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from noisegame._common import Array, InputError, one_thread
from noisegame._game.costs.custom import CustomCosts
from noisegame._game.costs.family import CostFamily
from noisegame._game.costs.power import PowerCosts
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dual_step import ROUGH_ABOVE
from noisegame._game.solvers.interior_point import fits, interior_point, rough_profile
from noisegame._game.solvers.polish import polish, settle_small_precisions
from noisegame._game.solvers.progress import iteration, logger, with_iterations
from noisegame._game.solvers.proximal import solve_proximally
from noisegame._game.solvers.reweighting import solve_fixed_weights, solve_reweighted_dual
from noisegame._game.solvers.stand_ins import with_prior_as_rows
from noisegame._game.solvers.ties import share_ties
from noisegame._game.solvers.working_set import MOST_COEFFICIENTS, batch_size, solve_on_working_set
from noisegame._game.tolerances import CERTIFIED_GAP, DUAL_RESIDUAL, GOOD_GAP

Method = Callable[[Problem, Profile | None], Profile | None]  # of a problem, and maybe a start
# A large game's last step is in single precision, and one more would cost a third of the time.
_LARGE_GAME_RESIDUAL = 1e-8
_WORTH_POLISHING = 1e-6  # a relative gap at which it is plain who sits at a bound
_LEAVING = 1e-9  # of a person's part of f. Whoever contributes less is on the way to nothing
_MARGIN = 1e-11  # of a precision: over the rounding in a gain, and well under the certified gap
_LEAST_EXCESS = 1e-14  # of a gain over its slope, which any other rounding may show


class Attempt(NamedTuple):
    """Where a method ended, and after how many of its own iterations."""

    profile: Profile
    method: str
    iterations: int


@one_thread()
def solve(problem: Problem, start: Array | None = None) -> Attempt:
    """Return the first attempt that is good enough, or else the best that any method makes.

    The precisions of a similar problem's minimiser, as a `start`, only save time.
    """
    logger.info("Solving for %d rows and %d coefficients", problem.people, problem.coefficients)
    found = []
    with np.errstate(all="ignore"):
        net = _net_of_pay(with_prior_as_rows(problem))
        near = None if start is None else _near(net, np.append(start, net.floor[problem.people :]))
        for attempt in _attempts(net, near):
            found.append(attempt)
            if attempt.profile.good:
                break
        best = min(found or [Attempt(rough_profile(net), "rough_start", 0)], key=_shortfall)
        if problem.criterion.singular:
            _check_attained(best.profile)
        profile = settle_small_precisions(_with_margin(share_ties(best.profile)))
        return best._replace(profile=profile if net is problem else profile.for_problem(problem))


def minimise(problem: Problem, start: Array | None = None) -> Profile:
    """Return the profile that `solve` finds."""
    return solve(problem, start).profile


def _near(problem: Problem, precisions: Array) -> Profile | None:
    """Return the start, or a better multiple of it. For curved costs the dual finds that."""
    start = Profile.of(problem, np.clip(precisions, problem.floor, problem.ceiling))
    if start is None or not (problem.adaptive and np.all(problem.nearly_linear)):
        return start
    # With linear costs and no bound in the way, the potential at tλ is t^−q·f + t·outlay.
    q, own = problem.criterion.degree, start.precisions
    multiple = (q * start.estimation_cost / (problem.net_slope(own) @ own)) ** (1 / (q + 1))
    if not 0 < multiple < np.inf:
        return start
    scaled = Profile.of(problem, np.clip(multiple * own, problem.floor, problem.ceiling))
    return scaled if scaled and scaled.potential < start.potential else start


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


def methods(problem: Problem) -> Iterator[tuple[str, Method]]:
    """Yield the methods that apply to this problem, by name, the most promising first."""
    linear = problem.nearly_linear
    # A user's own cost may have kinks, on which an interior point stalls.
    kinked = isinstance(problem.costs, CustomCosts)
    narrow = problem.coefficients <= MOST_COEFFICIENTS
    many = problem.people > 3 * batch_size(problem) if narrow else problem.people > 500
    if problem.adaptive:
        if not np.any(linear):
            yield "dual_newton", _dual
        built_in = isinstance(problem.costs, CostFamily)
        if many and narrow and built_in and np.all(linear) and problem.offsets is None:
            yield "working_set", solve_on_working_set
        if many or kinked:
            yield "proximal", solve_proximally
    elif problem.criterion.linear:
        yield "dominant_strategies", _dominant_strategies
    else:
        yield "reweighting", solve_fixed_weights
    if fits(problem):
        yield "interior_point", _fallback


def _dual(problem: Problem, start: Profile | None) -> Profile | None:
    tolerance = _LARGE_GAME_RESIDUAL if problem.people > ROUGH_ABOVE else DUAL_RESIDUAL
    return solve_reweighted_dual(problem, start, tolerance=tolerance).profile(problem)


def _dominant_strategies(problem: Problem, _: Profile | None) -> Profile | None:
    iteration("dominant_strategies", "residual", 0.0)
    return Profile.of(problem, problem.dominant_strategies(problem.pulls))


def _fallback(problem: Problem, _: Profile | None) -> Profile:
    return polish(interior_point(problem))


def _check_attained(profile: Profile) -> None:
    """Refuse a near-minimiser whose estimate exists only thanks to people who are leaving."""
    problem = profile.problem
    stays = profile.gains * profile.precisions > _LEAVING * profile.estimation_cost / problem.people
    stays |= problem.net_slope(problem.floor) < 0  # for the pay
    if problem.adaptive_root(np.where(stays, profile.precisions, problem.floor)) is None:
        raise InputError(
            "This game has no equilibrium with an estimate: the weight matrix is singular, and "
            "people withhold all that is known of the coefficients which it ignores. Set a floor "
            "(min_kept), or give every coefficient some weight."
        )


def _attempts(problem: Problem, start: Profile | None) -> Iterator[Attempt]:
    for name, method in methods(problem):
        for near in dict.fromkeys([start, None]):  # a start that leads astray must cost only time
            if attempt := _attempt(name, partial(method, problem, near)):
                yield attempt
                close = attempt.profile.relative_gap < _WORTH_POLISHING
                polishable = close and method is not _fallback and fits(problem)
                if polishable and (better := _attempt("polish", partial(polish, attempt.profile))):
                    yield attempt._replace(profile=better.profile)
        start = None


def _attempt(method: str, work: Callable[[], Profile | None]) -> Attempt | None:
    """Return where some work ends, or None if it breaks down or reaches no estimate."""
    try:
        profile, iterations = with_iterations(method, work)
        gap = profile.relative_gap if profile else np.inf
    except np.linalg.LinAlgError as error:
        logger.info("%s broke down: %s", method, error)
        return None
    logger.info("%s ended at iteration %d, with a relative gap of %.1e", method, iterations, gap)
    return Attempt(profile, method, iterations) if profile else None


def _shortfall(attempt: Attempt) -> tuple[float, float]:
    return max(attempt.profile.relative_gap, GOOD_GAP), attempt.profile.imbalance


def _with_margin(profile: Profile) -> Profile:
    """Raise precisions by a hair, where a rounding error in a gain would point to a far cap.

    The result then passes the plainest form of the certificate, however that is rounded.
    """
    problem, precisions = profile.problem, profile.precisions
    linear = problem.nearly_linear
    if not np.any(linear):
        return profile
    undecided = linear & (precisions > problem.floor) & (precisions < problem.ceiling)
    excess = profile.kkt_residual[undecided & (profile.supplied >= problem.ceiling)].max(initial=0)
    at_risk = problem.ceiling[undecided] * (1 / _MARGIN) * max(excess, _LEAST_EXCESS)
    if not (precisions[undecided] < at_risk).any():
        return profile
    raised = np.where(precisions > problem.floor, precisions * (1 + _MARGIN + excess), precisions)
    safer = Profile.of(problem, np.minimum(raised, problem.ceiling))
    return safer if safer and safer.relative_gap < CERTIFIED_GAP / 2 else profile
