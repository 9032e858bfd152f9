"""One person's best response and move, compiled. Both engines run on these.

Everything is in whitened coordinates, with C the criterion's root. As one person's precision z
varies and everyone else's is held, the weighted covariance M = C V C' is

    M(z) = M∞ + vv'/(z + ρ) + dd'/z.

With u = (X'ΛX)⁻¹x and h = x'u: v = Cu/h, d is C times the person's offset row, and ρ = 1/h − λ is
the precision that the others supply about this person's answer, which is 0 if they are pivotal.

Kernels that call each other stay in this file: numba's cache misses edits to any other.
"""

import math
from typing import Any, NamedTuple

from numba.extending import register_jitable
from numpy.typing import NDArray

from noisegame._game.compiling import kernel

POWER, EXPONENTIAL = 0, 1
FLOOR, SCALE, SHAPE = 0, 1, 2  # columns of State.terms
ROOT, CRITERION, COVARIANCE = 0, 1, 2  # State.matrices: S with S'S = (X'ΛX)⁻¹, then C and M
W, U, V, D = 0, 1, 2, 3  # State.vectors: Sx, u, v and d of the person last looked at
CAP, MINIMUM, FAMILY, DEGREE, ADAPTIVE, HEALTH = 0, 1, 2, 3, 4, 5  # State.numbers

# As a share of the cap. Less than this is nothing, and its cube would leave the range of floats.
NEGLIGIBLE = 1e-60
# A value of 1 − λh below this is rounding error.
_PIVOTAL = 1e-11
# Rounding errors in the updated matrices have grown by at most 1/health since they were factored.
_LEAST_HEALTH = 1e-5


class State(NamedTuple):
    """What a move reads and writes, packed in few arrays because each one slows every call."""

    rows: NDArray  # (n, d)
    offsets: NDArray  # (n, d), or (0, d) when the estimator has none
    terms: NDArray  # (n, 3)
    precisions: NDArray  # (n,)
    matrices: NDArray  # (3, d, d)
    vectors: NDArray  # (4, d)
    numbers: NDArray  # (6,)


class Stake(NamedTuple):
    """The part of the estimation cost that one person controls: a quadratic in 1/(z + ρ), 1/z."""

    others: float  # ρ
    v: float
    d: float
    vv: float
    dd: float
    vd: float


@register_jitable
def stake_cost(stake: Stake, precision: float) -> float:
    """Return f(z) − f(∞), which is infinite where there would be no estimate."""
    if precision == 0 and is_needed(stake):
        return math.inf
    a = 1 / (precision + stake.others)
    b = 1 / precision if precision > 0 else 0.0
    return (stake.v + stake.vv * a + stake.vd * b) * a + (stake.d + stake.dd * b) * b


@register_jitable
def marginal_benefit(stake: Stake, precision: float) -> tuple[float, float]:
    """Return −f′(z) and f″(z), for z > 0."""
    a, b = 1 / (precision + stake.others), 1 / precision
    by_a = (stake.v + 2 * stake.vv * a + stake.vd * b) * a * a
    by_b = (stake.d + 2 * stake.dd * b + stake.vd * a) * b * b
    cross = stake.vv * a**4 + stake.dd * b**4 + stake.vd * (a * b) ** 2
    return by_a + by_b, 2 * (by_a * a + by_b * b + cross)


@register_jitable
def is_needed(stake: Stake) -> bool:
    """Return whether there is no estimate without this person."""
    return stake.others == 0 or stake.d > 0 or stake.dd > 0


@register_jitable
def leaves(stake: Stake, precision: float, privacy_cost: float, current: float) -> bool:
    """Return whether opting out beats giving `precision`. In a tie, people stay as they are."""
    staying, leaving = privacy_cost + stake_cost(stake, precision), stake_cost(stake, 0.0)
    return leaving < staying or (leaving == staying and current == 0)


@register_jitable
def damped(current: float, target: float, damping: float, minimum: float) -> float:
    """Return a step towards `target`. Across a refusable minimum there is no part of the way."""
    if damping == 1 or min(current, target) < minimum:
        return target
    return current + damping * (target - current)


@register_jitable
def _dot(vectors: NDArray, first: int, second: int) -> float:
    total = 0.0
    for column in range(vectors.shape[1]):
        total += vectors[first, column] * vectors[second, column]
    return total


@register_jitable
def _multiply(state: State, matrix: int, sources: NDArray, source: int, target: int) -> None:
    """Set vectors[target] to matrices[matrix] @ sources[source]."""
    for row in range(sources.shape[1]):
        total = 0.0
        for column in range(sources.shape[1]):
            total += state.matrices[matrix, row, column] * sources[source, column]
        state.vectors[target, row] = total


@register_jitable
def _add_outer(state: State, matrix: int, factor: float, left: int, right: int) -> None:
    for row in range(state.vectors.shape[1]):
        scaled = factor * state.vectors[left, row]
        for column in range(state.vectors.shape[1]):
            state.matrices[matrix, row, column] += scaled * state.vectors[right, column]


@register_jitable
def _covariance_along(state: State, vector: int) -> float:
    total = 0.0
    for row in range(state.vectors.shape[1]):
        inner = 0.0
        for column in range(state.vectors.shape[1]):
            inner += state.matrices[COVARIANCE, row, column] * state.vectors[vector, column]
        total += inner * state.vectors[vector, row]
    return total


@register_jitable
def _look_at(state: State, person: int) -> tuple[Stake, float]:
    """Fill state.vectors for one person, and return their stake and h."""
    vectors, precision = state.vectors, state.precisions[person]
    size = vectors.shape[1]
    for column in range(size):
        vectors[U, column] = vectors[V, column] = vectors[D, column] = 0.0
    h, others = 0.0, math.inf
    if state.numbers[ADAPTIVE]:
        _multiply(state, ROOT, state.rows, person, W)
        h = _dot(vectors, W, W)
    if h > 0:
        for row in range(size):
            weight = vectors[W, row]
            for column in range(size):
                vectors[U, column] += weight * state.matrices[ROOT, row, column]
        _multiply(state, CRITERION, vectors, U, V)
        for column in range(size):
            vectors[V, column] *= 1 / h
        slack = 1 - precision * h
        others = slack / h if slack > _PIVOTAL else 0.0
    vv, dd = _dot(vectors, V, V), 0.0
    if len(state.offsets):
        _multiply(state, CRITERION, state.offsets, person, D)
        dd = _dot(vectors, D, D)
    if state.numbers[DEGREE] == 1:
        return Stake(others, vv, dd, 0.0, 0.0, 0.0), h
    # |M(z)|², where v'M∞v and d'M∞d are what is left once the person's own terms are taken out.
    vd = _dot(vectors, V, D) ** 2
    b = 1 / precision if precision > 0 else 0.0
    along_v = max(_covariance_along(state, V) - h * vv**2 - b * vd, 0.0)
    along_d = max(_covariance_along(state, D) - h * vd - b * dd**2, 0.0) if dd else 0.0
    return Stake(others, 2 * along_v, 2 * along_d, vv**2, dd**2, 2 * vd), h


@register_jitable
def _marginal_cost(family: float, scale: float, shape: float, z: float) -> tuple[float, float]:
    """Return c′(z) and its elasticity z·c″/c′."""
    if family == EXPONENTIAL:
        return scale * shape * math.exp(shape * z), shape * z
    power = z if shape == 2 else 1.0 if shape == 1 else z ** (shape - 1)
    return scale * shape * power, shape - 1


@register_jitable
def _balance(state: State, person: int, stake: Stake, low: float) -> float:
    """Return the z in [low, cap] nearest to c′(z) = −f′(z), by Newton's method in logarithms."""
    family, high = state.numbers[FAMILY], state.numbers[CAP]
    scale, shape = state.terms[person, SCALE], state.terms[person, SHAPE]
    z = min(max(state.precisions[person], low), high)
    tried_low = tried_high = False
    for iteration in range(120):
        cost, elasticity = _marginal_cost(family, scale, shape, z)
        benefit, curvature = marginal_benefit(stake, z)
        if cost >= benefit:
            high, tried_high = z, True
        else:
            low, tried_low = z, True
        if high <= low * (1 + 1e-15):
            break
        step = math.log(benefit / cost) / (elasticity + z * curvature / benefit)
        guess = z * math.exp(step)
        if abs(step) < 1e-8:
            return min(max(guess, low), high)
        if low < guess < high and iteration < 50:
            z = guess
        elif tried_low and tried_high:
            z = math.sqrt(low) * math.sqrt(high)
        else:
            z = high if tried_low else low
    return z


@register_jitable
def _respond(state: State, person: int, stake: Stake) -> float:
    floor, minimum = state.terms[person, FLOOR], state.numbers[MINIMUM]
    negligible = NEGLIGIBLE * state.numbers[CAP]
    best = _balance(state, person, stake, max(floor, minimum, negligible))
    if floor > 0 or best > max(minimum, negligible):
        return best
    # Held up by the minimum alone, the person may do better still by giving nothing.
    if minimum == 0:
        return best if is_needed(stake) else 0.0
    scale, shape = state.terms[person, SCALE], state.terms[person, SHAPE]
    cost = scale * (best**shape if state.numbers[FAMILY] == POWER else math.expm1(shape * best))
    return 0.0 if leaves(stake, best, cost, state.precisions[person]) else best


@register_jitable
def _update(state: State, person: int, stake: Stake, h: float, precision: float) -> bool:
    """Move the person last looked at. Return whether the matrices must be factored afresh."""
    before = state.precisions[person]
    if precision == before:
        return False
    state.precisions[person] = precision
    ratio = h * (stake.others + precision) if h > 0 else 1.0  # 1 + (z − λ)h
    has_offset = _dot(state.vectors, D, D) > 0
    if ratio == 0 or (has_offset and precision == 0):
        return True
    health = state.numbers[HEALTH] * min(ratio, 1 / ratio)
    change = precision - before
    if h > 0:  # Potter's update: Sherman-Morrison on the inverse itself fails on hard designs
        root = math.sqrt(ratio)
        _add_outer(state, ROOT, -change / (root * (1 + root)), W, U)
    if state.numbers[DEGREE] == 2:
        by_v, by_d = -change * h * h / ratio, -change / before / precision if has_offset else 0.0
        trace = 0.0
        for row in range(state.vectors.shape[1]):
            trace += state.matrices[COVARIANCE, row, row]
        growth = by_v * _dot(state.vectors, V, V) + by_d * _dot(state.vectors, D, D)
        health *= min(1 + growth / trace, 1.0)
        _add_outer(state, COVARIANCE, by_v, V, V)
        if has_offset:
            _add_outer(state, COVARIANCE, by_d, D, D)
    state.numbers[HEALTH] = health
    return not health > _LEAST_HEALTH


# The entry points take a State's fields one by one, which numba dispatches faster than a tuple.


@kernel
def stake_of(person: int, *fields: Any) -> Stake:
    """Return what one person's precision does to the estimation cost."""
    return _look_at(State(*fields), person)[0]


@kernel
def best_response(person: int, *fields: Any) -> float:
    """Return the precision that minimises one person's privacy cost plus the estimation cost."""
    state = State(*fields)
    return _respond(state, person, _look_at(state, person)[0])


@kernel
def move(person: int, precision: float, *fields: Any) -> bool:
    """Set one person's precision. Return whether the matrices must be factored afresh."""
    state = State(*fields)
    stake, h = _look_at(state, person)
    return _update(state, person, stake, h, precision)


@kernel
def play_in_turn(order: NDArray, damping: float, *fields: Any) -> tuple[int, bool]:
    """Let people move in order. Return how many did, and whether they stopped for a factoring."""
    state = State(*fields)
    for turn in range(len(order)):
        person = order[turn]
        stake, h = _look_at(state, person)
        best = _respond(state, person, stake)
        precision = damped(state.precisions[person], best, damping, state.numbers[MINIMUM])
        if _update(state, person, stake, h, precision):
            return turn + 1, True
    return len(order), False


@kernel
def respond_all(best: NDArray, savings: NDArray, *fields: Any) -> None:
    """Fill in everyone's best response to the present profile, and the fall in f that it gives."""
    state = State(*fields)
    for person in range(len(best)):
        stake = _look_at(state, person)[0]
        best[person] = _respond(state, person, stake)
        now = stake_cost(stake, state.precisions[person])
        savings[person] = now - stake_cost(stake, best[person])


@kernel
def damp_all(precisions: NDArray, targets: NDArray, damping: float, minimum: float) -> None:
    """Move everyone at once, in place."""
    for person in range(len(precisions)):
        precisions[person] = damped(precisions[person], targets[person], damping, minimum)
