"""One person's best response and move, compiled. Both engines run on these.

Everything is in whitened coordinates, with C the criterion's root. As one person's precision z
varies and everyone else's is held, the weighted covariance M = C V C' is

    M(z) = M∞ + vv'/(z + ρ) + dd'/z.

With u = (X'ΛX)⁻¹x and h = x'u: v = Cu/h, d is C times the person's offset row, and ρ = 1/h − λ is
the precision that the others supply about this person's answer, which is 0 if they are pivotal.
"""

import math
from typing import NamedTuple

from numpy.typing import NDArray

from noisegame._game.costs.families import COST_FAMILIES
from noisegame._game.response.compiling import by_index, helper, kernel, long_kernel, prefetch

FEATURES, OFFSETS = 0, 1  # layers of State.rows
PRECISION, FLOOR, SCALE, SHAPE = 0, 1, 2, 3  # columns of State.people
ROOT, CRITERION, COVARIANCE = 0, 1, 2  # State.matrices: S with S'S = (X'ΛX)⁻¹, then C and M
W, U, V, D = 0, 1, 2, 3  # State.vectors: Sx, u/h, v and d of the person last looked at
CAP, MINIMUM, FAMILY, DEGREE, ADAPTIVE = 0, 1, 2, 3, 4  # State.numbers: the rules,
HEALTH, H, OTHERS = 5, 6, 7  # then the matrices' health, and the last person's h and ρ

# As a share of the cap. Less than this is nothing, and its fourth power would leave the floats.
NEGLIGIBLE = 1e-60
# A value of 1 − λh below this is rounding error.
_PIVOTAL = 1e-11
# Rounding errors in the updated matrices have grown by at most 1/health since they were factored.
_LEAST_HEALTH = 1e-5
# How many turns before their own a person's rows are called into the processor's cache.
_FETCH_AHEAD = 4

_privacy_cost = by_index([family.compiled_value for family in COST_FAMILIES.values()])
_marginal_cost = by_index([family.compiled_slope for family in COST_FAMILIES.values()])


class State(NamedTuple):
    """The kernels' first arguments, packed in few arrays because each one slows every call."""

    rows: NDArray  # (1, n, d), or (2, n, d) when the estimator has offsets
    people: NDArray  # (n, 4)
    matrices: NDArray  # (3, d, d)
    vectors: NDArray  # (4, d)
    numbers: NDArray  # (8,)


class Stake(NamedTuple):
    """The part of the estimation cost that one person controls: a quadratic in 1/(z + ρ), 1/z."""

    others: float  # ρ
    v: float
    d: float
    vv: float
    dd: float
    vd: float


@helper
def stake_cost(stake: Stake, precision: float) -> float:
    """Return f(z) − f(∞), which is infinite where there would be no estimate."""
    if precision == 0 and is_needed(stake):
        return math.inf
    a = 1 / (precision + stake.others)
    b = 1 / precision if precision > 0 else 0.0
    return (stake.v + stake.vv * a + stake.vd * b) * a + (stake.d + stake.dd * b) * b


@helper
def marginal_benefit(stake: Stake, precision: float) -> tuple[float, float]:
    """Return −f′(z) and f″(z), for z > 0."""
    a, b = 1 / (precision + stake.others), 1 / precision
    by_a = (stake.v + 2 * stake.vv * a + stake.vd * b) * a * a
    by_b = (stake.d + 2 * stake.dd * b + stake.vd * a) * b * b
    cross = stake.vv * a**4 + stake.dd * b**4 + stake.vd * (a * b) ** 2
    return by_a + by_b, 2 * (by_a * a + by_b * b + cross)


@helper
def is_needed(stake: Stake) -> bool:
    """Return whether there is no estimate without this person."""
    return stake.others == 0 or stake.d > 0 or stake.dd > 0


@helper
def leaves(stake: Stake, precision: float, privacy_cost: float, current: float) -> bool:
    """Return whether opting out beats giving `precision`. In a tie, people stay as they are."""
    staying, leaving = privacy_cost + stake_cost(stake, precision), stake_cost(stake, 0.0)
    return leaving < staying or (leaving == staying and current == 0)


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
    for row in range(len(vector)):
        product[row] = _dot(matrix[row], vector)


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


@kernel
def look_at(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    person: int,
) -> Stake:
    """Return what one person's precision does to the estimation cost, and get ready to move it."""
    precision = people[person, PRECISION]
    w, u, v, d = vectors[W], vectors[U], vectors[V], vectors[D]
    h, others, vv, dd = 0.0, math.inf, 0.0, 0.0
    for column in range(len(u)):
        u[column] = v[column] = 0.0
    if numbers[ADAPTIVE]:
        _multiply(matrices[ROOT], rows[FEATURES, person], w)
        h = _dot(w, w)
    if h > 0:
        for column in range(len(u)):
            u[column] = _dot(matrices[ROOT, :, column], w) / h
        _multiply(matrices[CRITERION], u, v)
        vv, slack = _dot(v, v), 1 - precision * h
        others = slack / h if slack > _PIVOTAL else 0.0
    if len(rows) > OFFSETS:
        _multiply(matrices[CRITERION], rows[OFFSETS, person], d)
        dd = _dot(d, d)
    numbers[H], numbers[OTHERS] = h, others
    if numbers[DEGREE] == 1:
        return Stake(others, vv, dd, 0.0, 0.0, 0.0)
    # |M(z)|², where v'M∞v and d'M∞d are what is left once the person's own terms are taken out.
    vd = _dot(v, d) ** 2
    b = 1 / precision if precision > 0 else 0.0
    along_v = _quadratic_form(matrices[COVARIANCE], v) - h * vv * vv - b * vd if vv else 0.0
    along_d = _quadratic_form(matrices[COVARIANCE], d) - h * vd - b * dd * dd if dd else 0.0
    return Stake(others, 2 * max(along_v, 0.0), 2 * max(along_d, 0.0), vv * vv, dd * dd, 2 * vd)


@helper
def _balance(stake: Stake, own: NDArray, family: float, low: float, high: float) -> float:
    """Return the z in [low, high] nearest to c′(z) = −f′(z), by Newton's method in logarithms."""
    z = min(max(own[PRECISION], low), high)
    tried_low = tried_high = False
    for iteration in range(120):
        cost, elasticity = _marginal_cost(family, own[SCALE], own[SHAPE], z)
        benefit, curvature = marginal_benefit(stake, z)
        if cost >= benefit:
            high, tried_high = z, True
        else:
            low, tried_low = z, True
        if high <= low * (1 + 1e-15):
            break
        excess = 2 * (benefit - cost) / (benefit + cost)  # Padé's form of log(benefit/cost)
        steepness = elasticity + z * curvature / benefit
        if abs(excess) < min(steepness, 1.0):  # so near that true logarithms only cost time
            step = excess / steepness
            guess = z * (2 * steepness + excess) / (2 * steepness - excess)
        else:
            step = math.log(benefit / cost) / steepness
            guess = z * math.exp(step)
        if abs(step) < 1e-7:  # the error left is its square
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
    """Return the best precision for a stake, and for the person's `own` row of State.people."""
    family, minimum, cap = numbers[FAMILY], numbers[MINIMUM], numbers[CAP]
    low = max(own[FLOOR], max(minimum, NEGLIGIBLE * cap))
    best = _balance(stake, own, family, low, cap)
    if own[FLOOR] > 0 or best > low:
        return best
    # Held up by the minimum alone, the person may do better still by giving nothing.
    if minimum == 0:
        return best if is_needed(stake) else 0.0
    cost = _privacy_cost(family, own[SCALE], own[SHAPE], best)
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
    stake = look_at(rows, people, matrices, vectors, numbers, person)
    return respond(stake, people[person], numbers)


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
    ratio = h * (numbers[OTHERS] + precision) if h > 0 else 1.0  # 1 + (z − λ)h
    change, dd = precision - before, _dot(d, d)
    if ratio == 0 or (dd > 0 and precision == 0):
        return True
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
def _fetch(rows: NDArray, people: NDArray, person: int) -> None:
    """Call for a person's rows early. Otherwise half of a shuffled round is a wait for memory."""
    prefetch(people[person], PRECISION)
    prefetch(people[person], SHAPE)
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
        _fetch(rows, people, order[min(turn + _FETCH_AHEAD, len(order) - 1)])
        person = order[turn]
        best = best_response(rows, people, matrices, vectors, numbers, person)
        precision = damped(people[person, PRECISION], best, damping, numbers[MINIMUM])
        if move(people, matrices, vectors, numbers, person, precision):
            return turn + 1
    return len(order)


@long_kernel
def respond_all(
    rows: NDArray,
    people: NDArray,
    matrices: NDArray,
    vectors: NDArray,
    numbers: NDArray,
    who: NDArray,
    best: NDArray,
    savings: NDArray,
) -> None:
    """Fill in some people's best responses to the present profile, and the falls in f they give."""
    for index in range(len(who)):
        person = who[index]
        stake = look_at(rows, people, matrices, vectors, numbers, person)
        best[index] = respond(stake, people[person], numbers)
        now = stake_cost(stake, people[person, PRECISION])
        savings[index] = now - stake_cost(stake, best[index])


@kernel
def move_all(targets: NDArray, damping: float, people: NDArray, numbers: NDArray) -> None:
    """Move everyone at once. The matrices must then be factored afresh."""
    for person in range(len(targets)):
        own = people[person]
        own[PRECISION] = damped(own[PRECISION], targets[person], damping, numbers[MINIMUM])
