"""What an equilibrium's figures rest on: digits that are not vouched for, and commitment."""

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Caveat, counted, percent
from noisegame._game.criteria import FrobeniusSquared
from noisegame._game.game import Game, problem_of, solve_equilibrium
from noisegame._game.problem import reciprocal
from noisegame._game.solvers.certificate import Profile
from noisegame._game.tolerances import CERTIFIED_GAP

_PIVOTAL = 1e-9  # a leverage this near to 1 is 1 but for rounding: no refit exists
PAY_CAVEAT = Caveat(
    "pay_needs_verifying",
    "Pay presumes that the questionnaire adds the noise itself, or that reports are scored against "
    "the others'. People who are paid for the precision that they merely declare will declare more "
    "than they give.",
)
BEST_MEANS = (
    '"Best" means best among estimators with fixed weights, announced before people choose. Rules '
    "that react to people's choices in other ways are not searched."
)


def vanishing(game: Game, precisions: Array) -> NDArray[np.bool_]:
    """Return the rows whose precision is too small for the certificate to tell from nothing.

    They are harmless under GLS. They decide a count of those who opt out, and the error of OLS.
    A 0 is among them if the person's first bit of precision is free, so that they never opt out.
    """
    problem = problem_of(game)
    small = precisions < CERTIFIED_GAP * problem.population.mean(precisions)
    never_leaves = (problem.net_slope(problem.floor) <= 0) & problem.design.rows.any(axis=1)
    free = (problem.floor == 0) & (problem.ceiling > 0) & ~problem.relied_on
    return small & free & ((precisions > 0) | never_leaves)


def vanishing_caveat(people: float) -> Caveat:
    """Return the caveat for so many people with a vanishing precision."""
    return Caveat(
        "vanishing_precision",
        f"The precision of {counted(round(people), 'person', 'people')} is under a billionth of "
        "the mean, which the certificate cannot tell from nothing. That is harmless under GLS. "
        "But the count of people who opt out, and the error of any fit that ignores precisions, "
        "such as OLS, rest on those digits: do not rely on them.",
    )


def share_leaving(game: Game) -> float:
    """Return the share of people who would rather leave if the analyst refitted without them.

    The refit corrects the others' weights L to (LX)⁻¹L. For OLS and the best estimator that is the
    same least squares on those who stay. Under GLS people expect the refit, so the share is 0.
    """
    problem = problem_of(game)
    if (offsets := problem.offsets) is None:
        return 0.0
    precisions = solve_equilibrium(game).precisions
    profile = Profile.of(problem, precisions)
    assert profile is not None, "an estimate exists at the equilibrium"
    people, rows, root = problem.population, problem.design.rows, profile.root
    share = 1 / np.maximum(np.broadcast_to(people.counts, len(people)), 1)  # one person, of a row
    weights = offsets + rows @ root @ root.T * precisions[:, None]
    leverage = share * _dots(weights, rows)
    pivotal = np.abs(1 - leverage) < _PIVOTAL
    covariance = root @ root.T + problem.offset_covariance(precisions, np.eye(len(root)))
    # Without one person, V gains ub' + bu'.
    u, along = weights * (share / np.where(pivotal, 1, 1 - leverage))[:, None], rows @ covariance
    b = along + (_dots(along, rows) - reciprocal(precisions) / share)[:, None] * u / 2
    rise = 2 * _dots(u @ profile.tangent_root.T, b @ profile.tangent_root.T)
    if isinstance(criterion := problem.criterion, FrobeniusSquared):
        u, b = u @ criterion.root.T, b @ criterion.root.T
        rise += 2 * (_dots(u, b) ** 2 + _dots(u, u) * _dots(b, b))
    saved = profile.privacy_costs - problem.costs.value(0 * precisions)
    saved = share * (saved - problem.subsidy * precisions)
    may_leave = problem.relied_on & (problem.floor == 0) & ~pivotal
    return people.mean(may_leave & (saved - rise > CERTIFIED_GAP * np.abs(saved)))


def commitment_caveat(share: float) -> Caveat:
    """Return the caveat for an estimator other than GLS, given its `share_leaving`."""
    leaving = percent(share) if share else "none"
    return Caveat(
        "needs_commitment",
        "Any gain over GLS needs an analyst who can commit to giving no estimate when someone "
        f"leaves. If the analyst refitted without them, {leaving} of the people would rather "
        "leave.",
    )


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->i", left, right)
