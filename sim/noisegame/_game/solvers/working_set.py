"""Nearly linear costs: all but a few people sit at a bound, so solve for those few."""

from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from noisegame._common import Array, Indices
from noisegame._game.costs.curves import take
from noisegame._game.information import information_root, inverse_root
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.solvers.dual_newton import GENTLE_EXPONENT, DualIterate, smoothed
from noisegame._game.solvers.interior_point import interior_point
from noisegame._game.solvers.polish import polish
from noisegame._game.solvers.progress import iteration
from noisegame._game.solvers.reweighting import solve_reweighted_dual
from noisegame._game.solvers.ties import merged
from noisegame._game.tolerances import LEAST_GAP

MOST_COEFFICIENTS = 25  # a Newton step among the set costs d⁶
_SEED_RESIDUAL = 0.03  # the smoothed game only has to rank people
_NEAR_GAP = 1e-4  # at which a start ranks people better than the smoothed game does
_POLISHABLE_GAP, _FEW_STEPS = 1e-5, 8  # from which so many Newton steps often beat a fresh solve
_FINAL_GAP, _FINAL_IMBALANCE = 1e-13, 1e-10  # among the set
_SPANNING_CONDITION = 1e3  # against the guess. A worse set has missed some direction
_TRIAL_PRECISION = 1e-9  # of the largest, for those of the set whom the guess leaves out
_TIE_BREAK = 1e-20  # of the largest, so that those with no precision can still span a direction
_TELLING_PRECISION = 1e-6  # of the largest. A slope nearer to 0 says little of a nearly linear cost
_FIRM = 0.02  # a reduced cost that the next solution is unlikely to reverse,
_NEAR_FLOOR, _NEAR_CEILING = 1e-3, 0.99  # for someone with this leverage, or share of the ceiling


def batch_size(problem: Problem) -> int:
    """Linear costs have a minimiser with at most d(d+1)/2 people between their bounds."""
    return max(150, problem.coefficients * (problem.coefficients + 1) // 2)


def solve_on_working_set(problem: Problem, start: Profile | None) -> Profile | None:
    """Return the minimiser, for which identical people may be one."""
    if (few := merged(problem)) is None:
        return _solve_by_sets(problem, start)
    smaller, kinds = few
    profile = _solve_by_sets(smaller, None)
    return profile and Profile.of(problem, profile.precisions[kinds])


def _solve_by_sets(problem: Problem, start: Profile | None) -> Profile | None:
    """Solve among the people nearest to indifference, and add those who then want to move."""
    if problem.people <= 2 * batch_size(problem):
        whole = polish(interior_point(problem, _FINAL_GAP))
        iteration("working_set", "relative gap", whole.relative_gap)
        return whole
    near = _set_near(start) if start and start.relative_gap < _NEAR_GAP else None
    precisions, people, batch = near or _first_set(problem, smoothed_iterate(problem, start))
    complaints = np.inf
    for _ in range(40):
        precisions = _solve_among(problem, precisions, people)
        profile = Profile.of(problem, precisions)
        iteration("working_set", "relative gap", profile.relative_gap if profile else np.inf)
        if profile is None or profile.relative_gap < LEAST_GAP:
            break
        reduced_cost = _reduced_cost(profile, people)
        wish = np.where(precisions > problem.floor, -reduced_cost, reduced_cost)
        wish[people] = wish[problem.floor >= problem.ceiling] = -np.inf
        previous, complaints = complaints, int(np.count_nonzero(wish > 0))
        if not complaints:
            break
        if complaints > max(batch, previous / 2):
            batch = min(2 * batch, problem.people - 1)
        newcomers = np.argpartition(-wish, batch)[: batch if complaints > batch else batch // 2]
        precisions, people = _undecided(profile, people, reduced_cost)
        people = np.union1d(people, newcomers)
    return profile


def smoothed_iterate(problem: Problem, start: Profile | None) -> DualIterate:
    """Roughly solve the game with gently curved costs that have about the true slopes."""
    return solve_reweighted_dual(
        smoothed(problem, GENTLE_EXPONENT), start, tolerance=_SEED_RESIDUAL, steps=15
    )


def _first_set(problem: Problem, guess: DualIterate) -> tuple[Array, Indices, int]:
    """Return precisions for those outside the set, the set, and how many to add at a time."""
    floor, cap = problem.floor, problem.ceiling
    reduced_cost = problem.with_pay(guess.gains) / problem.costs.slope(np.asarray(problem.carried))
    reduced_cost[floor >= cap] = -1
    capped = int(np.nansum((guess.precisions - floor) / (cap - floor)))
    batch = max(batch_size(problem), int(4 * np.sqrt(capped)))
    first = max(capped - batch, 0)
    last = min(first + 2 * batch, problem.people - 1)
    ranking = np.argpartition(-np.nan_to_num(reduced_cost), [first, last])
    precisions, people = floor.copy(), ranking[first:last]
    precisions[ranking[:first]] = cap[ranking[:first]]
    trial = precisions.copy()
    trial[people] = np.maximum(guess.precisions[people], _TRIAL_PRECISION * guess.precisions.max())
    root = inverse_root(problem.design.rows, trial)
    if root is None or np.linalg.cond(np.linalg.solve(guess.root, root)) > _SPANNING_CONDITION:
        people = np.union1d(people, _spanning_people(problem.design.rows, guess.precisions))
    return precisions, people, min(batch, problem.people - 1)


def _set_near(start: Profile) -> tuple[Array, Indices, int] | None:
    """Do as `_first_set` from a profile near the minimiser, unless the set would be of no use."""
    problem = start.problem
    if not (people := np.flatnonzero(problem.floor < problem.ceiling)).size:
        return None
    precisions, people = _undecided(start, people, _reduced_cost(start, people))
    usable = 0 < len(people) < problem.people / 2 and Profile.of(problem, precisions)
    return (precisions, people, batch_size(problem)) if usable else None


def _spanning_people(rows: Array, precisions: Array) -> Indices:
    weighted = rows.T * np.sqrt(precisions + _TIE_BREAK * precisions.max())
    return qr(weighted, pivoting=True, mode="raw", overwrite_a=True)[-1][: rows.shape[1]]


def _solve_among(problem: Problem, precisions: Array, people: Indices) -> Array:
    """Let these people choose. The others' information stands in as d people with no choice."""
    rows, precisions = problem.design.rows, precisions.copy()
    own, precisions[people] = precisions[people], 0
    known = information_root(rows, precisions / problem.cap)
    stand_ins = np.full(len(known), problem.cap)
    taken = np.concatenate([people, np.zeros(len(known), int)])
    smaller = replace(
        problem,
        design=replace(problem.design, rows=np.vstack([rows[people], known])),
        costs=problem.costs.take(taken),
        subsidy=take(problem.subsidy, taken),
        floor=np.concatenate([problem.floor[people], stand_ins]),
        ceiling=np.concatenate([problem.ceiling[people], stand_ins]),
    )
    precisions[people] = _minimiser(smaller, np.concatenate([own, stand_ins]))[: len(people)]
    return precisions


def _minimiser(problem: Problem, start: Array) -> Array:
    if (profile := Profile.of(problem, start)) and profile.relative_gap < _POLISHABLE_GAP:
        profile = polish(profile, _FEW_STEPS)
        if profile.relative_gap < _FINAL_GAP and profile.imbalance < _FINAL_IMBALANCE:
            return profile.precisions
    return polish(interior_point(problem, _FINAL_GAP)).precisions


def _reduced_cost(profile: Profile, people: Indices) -> Array:
    """By what share each person's gain exceeds their slope, had they a precision that counts."""
    counts = _TELLING_PRECISION * profile.precisions[people].max()
    slopes = profile.problem.net_slope(np.maximum(profile.precisions, counts))
    return profile.gains / np.maximum(slopes, 0) - 1


def _undecided(profile: Profile, people: Indices, reduced_cost: Array) -> tuple[Array, Indices]:
    """Return precisions with those of the set who are firmly at a bound put on it, and the rest."""
    problem, precisions = profile.problem, profile.precisions.copy()
    own, floor, ceiling = precisions[people], problem.floor[people], problem.ceiling[people]
    leverage = (own - floor) * np.square(problem.design.rows[people] @ profile.root).sum(axis=1)
    low = (reduced_cost[people] < -_FIRM) & (leverage < _NEAR_FLOOR)
    high = (reduced_cost[people] > _FIRM) & (own > _NEAR_CEILING * ceiling)
    precisions[people[low]], precisions[people[high]] = floor[low], ceiling[high]
    return precisions, people[~(low | high)]
