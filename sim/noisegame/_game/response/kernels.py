"""One person's best response and move, compiled. Both engines run on these.

Everything is in whitened coordinates, with C the criterion's root. As one person's precision z
varies and everyone else's is held, the weighted covariance M = C V C' is

    M(z) = M∞ + vv'/(z + ρ) + dd'/z.

With u = (X'ΛX)⁻¹x and h = x'u: v = Cu/h, d is C times the person's offset row, and ρ = 1/h − λ is
the precision that the others supply about this person's answer, which is 0 if they are pivotal.
The determinant criterion is then proportional to (z + ρ)^(−1/d).

Costs are in the potential's units: a person's own, divided by their value of accuracy.
"""

import math
from typing import NamedTuple

from numpy.typing import NDArray

from noisegame._game.costs.families import COST_FAMILIES
from noisegame._game.response.compiling import by_index, helper, kernel, long_kernel, prefetch
from noisegame._game.response.stake import Stake, is_needed, leaves, marginal_benefit, stake_cost
from noisegame._game.tolerances import CLOSED_BRACKET, NEWTON_STEP

FEATURES, OFFSETS = 0, 1  # layers of Workspace.rows
PRECISION, FLOOR, CEILING, SCALE, SHAPE, SUBSIDY, VALUE = range(7)  # columns of Workspace.people
ROOT, CRITERION, COVARIANCE = 0, 1, 2  # Workspace.matrices: S with S'S = (X'ΛX)⁻¹, then C and M
W, U, V, D = 0, 1, 2, 3  # Workspace.vectors: Sx, u/h, v and d of the person last looked at
CAP, MINIMUM, FAMILY, DEGREE, POWER, ADAPTIVE = range(6)  # Workspace.numbers: the rules,
HEALTH, COST, PEAK, TOTAL, TOTAL_PEAK = range(6, 11)  # the health, f and Σλ with their peaks,
DRAWN, DOUBT = 11, 12  # how many random numbers are used up, whether a choice is in doubt,
H, STAKE, NUMBERS = 13, 14, 20  # and the h and the stake of the person last looked at

# As a share of the cap. Less than this is nothing, and its fourth power would leave the floats.
NEGLIGIBLE = 1e-60
# A value of 1 − λh below this is rounding error.
_PIVOTAL = 1e-11
# Rounding errors in the updated matrices have grown by at most 1/health since they were factored.
_LEAST_HEALTH = 1e-5
# A running sum below this share of its peak has lost too many digits by subtraction.
LEAST_SHARE = 1e-4
# How many turns before their own a person's rows are called into the processor's cache.
FETCH_AHEAD = 4

_privacy_cost = by_index([family.compiled_value for family in COST_FAMILIES.values()])
_marginal_cost = by_index([family.compiled_slope for family in COST_FAMILIES.values()])


class Workspace(NamedTuple):
    """The kernels' first arguments, packed in few arrays because each one slows every call."""

    rows: NDArray  # (1, n, d), or (2, n, d) when the estimator has offsets
    people: NDArray  # (n, 7)
    matrices: NDArray  # (3, d, d)
    vectors: NDArray  # (4, d)
    numbers: NDArray  # (NUMBERS,)


@helper
def damped(current: float, target: float, damping: float, minimum: float) -> float:
    """Return a step towards `target`. Across a refusable minimum there is no part of the way."""
    if damping == 1 or min(current, target) < minimum:
        return target
    return current + damping * (target - current)


@helper
def _dot(left: NDArray, right: NDArray) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@helper
def _multiply(matrix: NDArray, vector: NDArray, product: NDArray) -> None:
    """Take two rows at a time: a lone dot product waits on its loads, of which this saves some."""
    for row in range(0, len(vector), 2):
        other = min(row + 1, len(vector) - 1)
        first, second, one, two = matrix[row], matrix[other], 0.0, 0.0
        for column in range(len(vector)):
            one += first[column] * vector[column]
            two += second[column] * vector[column]
        product[row], product[other] = one, two


@helper
def _add_outer(matrix: NDArray, factor: float, left: NDArray, right: NDArray) -> None:
    for row in range(len(left)):
        scaled = factor * left[row]
        for column in range(len(right)):
            matrix[row, column] += scaled * right[column]


@helper
def _quadratic_form(matrix: NDArray, vector: NDArray) -> float:
    total = 0.0
    for row in range(len(vector)):
        total += vector[row] * _dot(matrix[row], vector)
    return total


@helper
def held_stake(numbers: NDArray) -> Stake:
    """Return the stake of the person last looked at."""
    held = numbers[STAKE:]
    return Stake(held[0], held[1], held[2], held[3], held[4], held[5], numbers[POWER])


@kernel
def look_at(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    person: int,
) -> None:
    """Find what one person's precision does to the estimation cost, and get ready to move it."""
    precision = people[person, PRECISION]
    w, u, v, d = vectors[W], vectors[U], vectors[V], vectors[D]
    h, others, vv, dd = 0.0, math.inf, 0.0, 0.0
    if numbers[ADAPTIVE]:
        _multiply(matrices[ROOT], rows[FEATURES, person], w)
        h = _dot(w, w)
    if h > 0:
        _multiply(matrices[ROOT].T, w, u)
        for column in range(len(u)):
            u[column] /= h
        _multiply(matrices[CRITERION], u, v)
        vv, slack = _dot(v, v), 1 - precision * h
        others = slack / h if slack > _PIVOTAL else 0.0
    else:
        for column in range(len(u)):
            u[column] = v[column] = 0.0
    if len(rows) > OFFSETS:
        _multiply(matrices[CRITERION], rows[OFFSETS, person], d)
        dd = _dot(d, d)
    held = numbers[STAKE:]
    numbers[H], held[0] = h, others
    held[1], held[2], held[3], held[4], held[5] = vv, dd, 0.0, 0.0, 0.0
    if numbers[POWER] != 1:
        held[1] = numbers[COST] / h ** numbers[POWER] if h > 0 else 0.0
    elif numbers[DEGREE] == 2:
        # |M(z)|², where v'M∞v and d'M∞d are what is left without the person's own terms.
        vd, covariance = _dot(v, d) ** 2, matrices[COVARIANCE]
        b = 1 / precision if precision > 0 else 0.0
        along_v = _quadratic_form(covariance, v) - h * vv * vv - b * vd if vv else 0.0
        along_d = _quadratic_form(covariance, d) - h * vd - b * dd * dd if dd else 0.0
        held[1], held[2] = 2 * max(along_v, 0.0), 2 * max(along_d, 0.0)
        held[3], held[4], held[5] = vv * vv, dd * dd, 2 * vd


@helper
def _balance(stake: Stake, own: NDArray, family: float, low: float, high: float) -> float:
    """Return the z in [low, high] nearest to c′(z) = subsidy − f′(z), by Newton in logarithms."""
    z = min(max(own[PRECISION], low), high)
    tried_low = tried_high = False
    for iteration in range(120):
        cost, elasticity = _marginal_cost(family, own[SCALE], own[SHAPE], z)
        benefit, curvature = marginal_benefit(stake, z)
        benefit += own[SUBSIDY]
        if cost >= benefit:
            high, tried_high = z, True
        else:
            low, tried_low = z, True
        if high <= low * (1 + CLOSED_BRACKET):
            break
        excess = 2 * (benefit - cost) / (benefit + cost)  # Padé's form of log(benefit/cost)
        steepness = elasticity + z * curvature / benefit
        if abs(excess) < min(steepness, 1.0):  # so near that true logarithms only cost time
            step = excess / steepness
            guess = z * (2 * steepness + excess) / (2 * steepness - excess)
        else:
            step = math.log(benefit / cost) / steepness
            guess = z * math.exp(step)
        if abs(step) < NEWTON_STEP:
            return min(max(guess, low), high)
        if low < guess < high and iteration < 50:
            z = guess
        elif tried_low and tried_high:
            z = math.sqrt(low) * math.sqrt(high)
        else:
            z = high if tried_low else low
    return z


@kernel
def respond(stake: Stake, own: NDArray, numbers: NDArray) -> float:
    """Return the best precision for a stake, and for the person's `own` row of Workspace.people."""
    family, minimum, cap = numbers[FAMILY], numbers[MINIMUM], numbers[CAP]
    low = min(max(own[FLOOR], max(minimum, NEGLIGIBLE * cap)), own[CEILING])
    best = _balance(stake, own, family, low, own[CEILING])
    if own[FLOOR] > 0 or best > low:
        return best
    # Held up by the minimum alone, the person may do better still by giving nothing.
    if minimum == 0:
        return best if is_needed(stake) else 0.0
    cost = _privacy_cost(family, own[SCALE], own[SHAPE], best) - own[SUBSIDY] * best
    return 0.0 if leaves(stake, best, cost, own[PRECISION]) else best


@kernel
def best_response(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    person: int,
) -> float:
    """Return the precision that minimises one person's privacy cost plus the estimation cost."""
    look_at(rows, people, matrices, vectors, numbers, person)
    return respond(held_stake(numbers), people[person], numbers)


@kernel
def cost_at(people: NDArray, numbers: NDArray, person: int, precision: float) -> float:
    """Return the whole cost, in their own units, to the person last looked at. NaN if in doubt.

    At their present precision it may be anyone. A privacy cost that is not compiled is left out.
    """
    stake, own, family = held_stake(numbers), people[person], numbers[FAMILY]
    cost = numbers[COST]
    if precision != own[PRECISION]:
        cost = cost - stake_cost(stake, own[PRECISION]) + stake_cost(stake, precision)
    if not (0 <= precision <= numbers[CAP] and cost >= LEAST_SHARE * numbers[PEAK]):
        return math.nan
    if not math.isnan(family):
        cost += _privacy_cost(family, own[SCALE], own[SHAPE], precision)
    return own[VALUE] * (cost - own[SUBSIDY] * precision)


@kernel
def costs_at(
    people: NDArray, numbers: NDArray, person: int, precisions: NDArray, costs: NDArray
) -> bool:
    """Fill in `cost_at` for several precisions. Return whether none is in doubt."""
    for index in range(len(precisions)):
        costs[index] = cost_at(people, numbers, person, precisions[index])
        if math.isnan(costs[index]):
            return False
    return True


@kernel
def move(
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    person: int,
    precision: float,
) -> bool:
    """Move the person last looked at. Return whether the matrices must be factored afresh."""
    before, h, v, d = people[person, PRECISION], numbers[H], vectors[V], vectors[D]
    if precision == before:
        return False
    people[person, PRECISION] = precision
    stake = held_stake(numbers)
    ratio = h * (stake.others + precision) if h > 0 else 1.0  # 1 + (z − λ)h
    change, dd = precision - before, _dot(d, d)
    if ratio == 0 or (dd > 0 and precision == 0):
        return True
    numbers[COST] = numbers[COST] - stake_cost(stake, before) + stake_cost(stake, precision)
    numbers[PEAK] = max(numbers[PEAK], numbers[COST])
    numbers[TOTAL] += change
    numbers[TOTAL_PEAK] = max(numbers[TOTAL_PEAK], numbers[TOTAL])
    numbers[HEALTH] *= min(ratio, 1 / ratio)
    if h > 0:  # Potter's update: Sherman-Morrison on the inverse itself fails on hard designs
        root = math.sqrt(ratio)
        _add_outer(matrices[ROOT], -change * h / (root * (1 + root)), vectors[W], vectors[U])
    if numbers[DEGREE] == 2:
        by_v, by_d = -change * h * h / ratio, -change / before / precision if dd > 0 else 0.0
        trace = 0.0
        for row in range(len(v)):
            trace += matrices[COVARIANCE, row, row]
        numbers[HEALTH] *= min(1 + (by_v * _dot(v, v) + by_d * dd) / trace, 1.0)
        _add_outer(matrices[COVARIANCE], by_v, v, v)
        if dd > 0:
            _add_outer(matrices[COVARIANCE], by_d, d, d)
    return not numbers[HEALTH] > _LEAST_HEALTH


@kernel
def move_and_look_ahead(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    person: int,
    precision: float,
    upcoming: int,
) -> float:
    """Move, then return the upcoming person's best response, or NaN if it is time to refactor."""
    if move(people, matrices, vectors, numbers, person, precision):
        return math.nan
    return best_response(rows, people, matrices, vectors, numbers, upcoming)


@helper
def fetch(rows: NDArray, people: NDArray, person: int) -> None:
    """Call for a person's rows early. Otherwise half of a shuffled round is a wait for memory."""
    prefetch(people[person], PRECISION)
    prefetch(people[person], VALUE)
    for layer in range(len(rows)):
        for column in range(0, rows.shape[2], 8):  # a cache line holds 8 numbers
            prefetch(rows[layer, person], column)
        prefetch(rows[layer, person], rows.shape[2] - 1)


@long_kernel
def play_in_turn(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    order: NDArray,
    damping: float,
) -> int:
    """Let people move in order until the matrices must be factored afresh. Return how many did."""
    for turn in range(len(order)):
        fetch(rows, people, order[min(turn + FETCH_AHEAD, len(order) - 1)])
        person = order[turn]
        best = best_response(rows, people, matrices, vectors, numbers, person)
        precision = damped(people[person, PRECISION], best, damping, numbers[MINIMUM])
        if move(people, matrices, vectors, numbers, person, precision):
            return turn + 1
    return len(order)


@helper
def regret(stake: Stake, own: NDArray, best: float, privacy_saved: float) -> float:
    """Return what a person would gain, in their own units, by a move to `best`."""
    saved = stake_cost(stake, own[PRECISION]) - stake_cost(stake, best) + privacy_saved
    return own[VALUE] * (saved + own[SUBSIDY] * (best - own[PRECISION]))


@long_kernel
def respond_all(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    who: NDArray,
    best: NDArray,
    regrets: NDArray,
) -> None:
    """Fill in some people's best responses to the present profile, and what each would gain."""
    for index in range(len(who)):
        own = people[who[index]]
        best[index] = best_response(rows, people, matrices, vectors, numbers, who[index])
        family, scale, shape = numbers[FAMILY], own[SCALE], own[SHAPE]
        before = _privacy_cost(family, scale, shape, own[PRECISION])
        after = _privacy_cost(family, scale, shape, best[index])
        regrets[index] = regret(held_stake(numbers), own, best[index], before - after)


@kernel
def move_all(targets: NDArray, damping: float, people: NDArray, numbers: NDArray) -> None:
    """Move everyone at once. The matrices must then be factored afresh."""
    for person in range(len(targets)):
        own = people[person]
        own[PRECISION] = damped(own[PRECISION], targets[person], damping, numbers[MINIMUM])
