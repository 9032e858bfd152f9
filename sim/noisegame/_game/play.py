"""The state of play: everyone's precision, and what is needed to best-respond to it quickly."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from noisegame._game import kernels
from noisegame._game.checks import read_only
from noisegame._game.cost_curves import ExponentialCosts, PowerCosts
from noisegame._game.information import gram, information_root, inverse_root
from noisegame._game.kernels import Stake, State
from noisegame._game.problem import Problem, reciprocal

# A row whose share in the unobserved direction is below this cannot restore an estimate.
_ORTHOGONAL = 1e-12


class Play:
    """Owns the precisions. Mesa's contributors and the array engine both move through it.

    With a refusable `minimum` η, a person's actions are {0} ∪ [η, cap]; a floor forbids the 0.
    While there is no estimate, everyone who cannot restore one alone faces an infinite cost
    whatever they do, and so stays put.
    """

    def __init__(self, problem: Problem, precisions: NDArray, *, minimum: float = 0.0) -> None:
        self.problem = problem
        self.minimum = minimum
        self.precisions = np.array(precisions, dtype=float)
        self._compiled = isinstance(problem.costs, PowerCosts | ExponentialCosts)
        self._state = _pack(problem, self.precisions, minimum)
        self._refactor()

    def best_response(self, person: int) -> float:
        """Return the precision that is best for one person, given everyone else's."""
        if self._ready:
            return kernels.best_response(person, *self._state)
        if self.has_estimate:
            return self._respond_in(self._state, person)
        return self._restore(person)

    def move(self, person: int, precision: float) -> None:
        """Set one person's precision."""
        if self.has_estimate:
            if kernels.move(person, precision, *self._state):
                self._refactor()
        elif precision != self.precisions[person]:
            joins_or_leaves = precision == 0 or self.precisions[person] == 0
            self.precisions[person] = precision
            self._reduced = None
            if joins_or_leaves:
                self._refactor()

    def move_all(self, targets: NDArray, damping: float = 1.0) -> None:
        """Move everyone at once, a share `damping` of the way to their target."""
        kernels.damp_all(self.precisions, targets, damping, self.minimum)
        self._refactor()

    def play_in_turn(self, order: NDArray, damping: float = 1.0) -> None:
        """Let each person in `order` best-respond to those who went before."""
        turn = 0
        while turn < len(order) and (self.has_estimate or self._restorers.any()):
            if self._ready:
                moved, stale = kernels.play_in_turn(order[turn:], damping, *self._state)
                turn += moved
                if stale:
                    self._refactor()
            else:
                person = int(order[turn])
                current, best = self.precisions[person], self.best_response(person)
                self.move(person, kernels.damped(current, best, damping, self.minimum))
                turn += 1
        self.end_round()

    def end_round(self) -> None:
        """Clear the rounding errors that a round of moves has gathered."""
        self._refactor()

    def best_responses(self) -> NDArray:
        """Return everyone's best response to the present profile."""
        if self.has_estimate:
            return self._survey()[0]
        best = self.precisions.copy()
        for person in np.flatnonzero(self._restorers).tolist():
            best[person] = self._restore(person)
        return best

    def max_regret(self) -> float:
        """Return the most that any one person could gain by another choice."""
        if not self.has_estimate:
            return math.inf if self._restorers.any() else 0.0
        best, savings = self._survey()
        value = self.problem.costs.value
        return max(float(np.max(savings + value(self.precisions) - value(best))), 0.0)

    def _survey(self) -> tuple[NDArray, NDArray]:
        """Return everyone's best response, and the fall in the estimation cost that it gives."""
        best, savings = np.empty((2, self.problem.people))
        if self._compiled:
            kernels.respond_all(best, savings, *self._state)
            return best, savings
        for person, current in enumerate(self.precisions.tolist()):
            stake = kernels.stake_of(person, *self._state)
            best[person] = choice = self._respond_slowly(person, stake)
            savings[person] = kernels.stake_cost(stake, current) - kernels.stake_cost(stake, choice)
        return best, savings

    def _respond_in(self, state: State, person: int) -> float:
        if self._compiled:
            return kernels.best_response(person, *state)
        return self._respond_slowly(person, kernels.stake_of(person, *state))

    def _respond_slowly(self, person: int, stake: Stake) -> float:
        """Return the best response under a user's own cost, which numba cannot call."""
        value, slope = self.problem.costs.of_person(person)
        floor, cap = float(self.problem.floor[person]), self.problem.cap
        low = max(floor, self.minimum, kernels.NEGLIGIBLE * cap)
        best = _sign_change(lambda z: slope(z) - kernels.marginal_benefit(stake, z)[0], low, cap)
        if floor > 0 or best > low:
            return best
        if self.minimum == 0:
            return best if kernels.is_needed(stake) else 0.0
        leaves = kernels.leaves(stake, best, value(best) - value(0.0), self.precisions[person])
        return 0.0 if leaves else best

    def _refactor(self) -> None:
        self._reduced: NDArray | None = None
        self.has_estimate = not len(self._missing()) and _factor(
            self._state, self._state.rows, self.precisions
        )
        self._ready = self.has_estimate and self._compiled
        if not self.has_estimate:
            self._restorers = self._find_restorers()

    def _missing(self) -> NDArray:
        """Return the people whom the estimator always uses, but who give nothing."""
        return np.flatnonzero(self.problem.relied_on & (self.precisions == 0))

    def _find_restorers(self) -> NDArray:
        """Return who could bring an estimate into being, alone."""
        rows, missing = self._state.rows, self._missing()
        able = np.zeros(len(rows), dtype=bool)
        if len(missing) == 1:
            able[missing] = self._with_person_in(missing[0]) is not None
        elif len(missing) == 0:
            unobserved = np.linalg.svd(self._information_root())[2][-1]
            reach = np.abs(rows @ unobserved)
            # If even the best placed person cannot, more than one direction is unobserved.
            if self._with_person_in(int(reach.argmax())) is not None:
                able = reach > _ORTHOGONAL * np.linalg.norm(rows, axis=1)
        return able

    def _restore(self, person: int) -> float:
        state = self._with_person_in(person) if self._restorers[person] else None
        return float(self.precisions[person]) if state is None else self._respond_in(state, person)

    def _information_root(self) -> NDArray:
        """Return d rows that carry the same information as everyone's together."""
        if self._reduced is None:
            self._reduced = information_root(self._state.rows, self.precisions)
        return self._reduced

    def _with_person_in(self, person: int) -> State | None:
        """Return the state had this person taken part, or None if it has no estimate either."""
        # A best response does not depend on the person's own precision, so any will do.
        # One like the others' keeps the most digits.
        precisions = self.precisions.copy()
        added = precisions.max() or self.problem.cap
        precisions[person] += added
        state = self._state._replace(precisions=precisions, matrices=self._state.matrices.copy())
        rows = np.vstack([self._information_root(), state.rows[person]])
        weights = np.append(np.ones(len(rows) - 1), added)
        return state if _factor(state, rows, weights) else None


def _pack(problem: Problem, precisions: NDArray, minimum: float) -> State:
    size, costs = problem.coefficients, problem.costs
    terms = np.zeros((problem.people, 3))
    terms[:, kernels.FLOOR] = problem.floor
    if isinstance(costs, PowerCosts | ExponentialCosts):
        terms[:, kernels.SCALE], terms[:, kernels.SHAPE] = costs.scale, costs.shape
    family = kernels.EXPONENTIAL if isinstance(costs, ExponentialCosts) else kernels.POWER
    matrices = np.zeros((3, size, size))
    matrices[kernels.CRITERION] = problem.criterion.root
    numbers = [problem.cap, minimum, family, problem.criterion.degree, problem.adaptive, 1.0]
    offsets = np.empty((0, size)) if problem.offsets is None else problem.offsets
    return State(
        # Always read-only and contiguous, so that the kernels are compiled for one type.
        rows=read_only(np.ascontiguousarray(problem.design.rows)),
        offsets=read_only(np.ascontiguousarray(offsets)),
        terms=terms,
        precisions=precisions,
        matrices=matrices,
        vectors=np.zeros((4, size)),
        numbers=np.array(numbers, dtype=float),
    )


def _factor(state: State, rows: NDArray, weights: NDArray) -> bool:
    """Fill the state's matrices for the information rows'·diag(weights)·rows, if it is regular."""
    matrices = state.matrices
    if state.numbers[kernels.ADAPTIVE]:
        root = inverse_root(rows, weights)
        if root is None:
            return False
        matrices[kernels.ROOT] = root.T
    if state.numbers[kernels.DEGREE] == 2:
        criterion = matrices[kernels.CRITERION]
        half = matrices[kernels.ROOT] @ criterion.T
        matrices[kernels.COVARIANCE] = half.T @ half
        if len(state.offsets):
            variances = reciprocal(state.precisions)
            matrices[kernels.COVARIANCE] += gram(state.offsets, variances, criterion.T)
    state.numbers[kernels.HEALTH] = 1.0
    return True


def _sign_change(rising: Callable[[float], float], low: float, high: float) -> float:
    """Return where a rising function passes zero, or the end of [low, high] nearest to it."""
    if rising(low) >= 0:
        return low
    if rising(high) <= 0:
        return high
    while high > 100 * low:  # Brent's method crawls across many orders of magnitude
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return brentq(rising, low, high, xtol=1e-16 * low, rtol=1e-15, maxiter=500)
