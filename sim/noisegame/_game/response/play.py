"""The state of play: everyone's precision, and what is needed to best-respond to it quickly."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noisegame._game.costs.families import COST_FAMILIES
from noisegame._game.costs.family import CostFamily
from noisegame._game.problem import Problem
from noisegame._game.response import kernels
from noisegame._game.response.compiling import bound
from noisegame._game.response.kernels import Stake, State
from noisegame._game.response.rank_deficiency import RankDeficiency
from noisegame._game.response.uncompiled import respond_slowly
from noisegame._game.solvers.certificate import Profile


class Play:
    """Owns the precisions. Mesa's contributors and the array engine both move through it.

    With a refusable `minimum` η, a person's actions are {0} ∪ [η, cap]; a floor forbids the 0.
    While there is no estimate, everyone who cannot restore one alone faces an infinite cost
    whatever they do, and so stays put.
    """

    has_estimate: bool
    _ready: bool  # there is an estimate, and the costs are compiled
    _looked_at: int | None  # whose vectors the state holds,
    _best: float  # and their best response
    _root: NDArray | None  # as of the last factorisation
    _deficiency: RankDeficiency | None
    _restorers: NDArray

    def __init__(self, problem: Problem, precisions: NDArray, *, minimum: float = 0.0) -> None:
        self.problem = problem
        self.minimum = minimum
        self._compiled = isinstance(problem.costs, CostFamily)
        self._state = _pack(problem, precisions, minimum)
        self.precisions = self._state.people[:, kernels.PRECISION]
        self._refactor()

    def __getstate__(self) -> dict:
        return {key: value for key, value in vars(self).items() if not callable(value)}

    def __setstate__(self, attributes: dict) -> None:
        # Copying or pickling would part the view from the table that the kernels write.
        self.__dict__.update(attributes)
        self.precisions = self._state.people[:, kernels.PRECISION]

    def best_response(self, person: int) -> float:
        """Return the precision that is best for one person, given everyone else's."""
        if person != self._looked_at:
            self._looked_at = None
            if self._ready:
                self._best = kernels.best_response(*self._state, person)
            elif self.has_estimate:
                self._best = self._respond(person, kernels.look_at(*self._state, person))
            else:
                self._best = self._restore(person)
            self._looked_at = person
        return self._best

    def move(self, person: int, precision: float, upcoming: int = 0) -> None:
        """Set one person's precision. Naming who is `upcoming` saves a call to the kernels."""
        if self._looked_at != person and self.has_estimate:
            kernels.look_at(*self._state, person)
        if self._ready:
            self._looked_at = upcoming
            self._best = self._move_and_look_ahead(person, precision, upcoming)
            stale = math.isnan(self._best)
        elif self.has_estimate:
            self._looked_at = None
            stale = kernels.move(*self._state[1:], person, precision)
        elif precision == self.precisions[person]:
            stale = False
        else:
            stale = precision == 0 or self.precisions[person] == 0  # joins or leaves
            self.precisions[person] = precision
            self._deficiency = self._looked_at = None
        if stale:
            self._refactor()

    @cached_property
    def _move_and_look_ahead(self) -> Callable[[int, float, int], float]:
        return bound(kernels.move_and_look_ahead, self._state, 0, 0.0, 0)

    def move_all(self, targets: NDArray, damping: float = 1.0) -> None:
        """Move everyone at once, a share `damping` of the way to their target."""
        kernels.move_all(targets, damping, self._state.people, self._state.numbers)
        self._refactor()

    def play_in_turn(self, order: NDArray, damping: float = 1.0) -> None:
        """Let each person in `order` best-respond to those who went before."""
        turn = 0
        while turn < len(order) and (self.has_estimate or self._restorers.any()):
            if self._ready:
                turn += kernels.play_in_turn(*self._state, order[turn:], damping)
                if turn < len(order):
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
            return self._survey(np.arange(self.problem.people))[0]
        best = self.precisions.copy()
        for person in np.flatnonzero(self._restorers).tolist():
            best[person] = self._restore(person)
        return best

    def profile(self) -> Profile | None:
        """Return the present profile between rounds, or None if no estimate exists."""
        if self._root is None:
            return None
        return Profile(self.problem, self.precisions.copy(), self._root)

    def max_regret(self, profile: Profile | None) -> float:
        """Return the most that any one person could gain by leaving the present `profile`."""
        if profile is None:
            return math.inf if self._restorers.any() else 0.0
        # Nobody's regret exceeds their share of the duality gap, so few need to be asked.
        bounds = profile.personal_gaps
        regret = self._max_regret_of(bounds.argmax(axis=0, keepdims=True))
        return max(regret, self._max_regret_of(np.flatnonzero(~(bounds <= regret))))

    def _max_regret_of(self, who: NDArray) -> float:
        if not len(who):
            return 0.0
        best, savings = self._survey(who)
        value = self.problem.costs.take(who).value
        return float(np.max(savings + value(self.precisions[who]) - value(best), initial=0.0))

    def _survey(self, who: NDArray) -> tuple[NDArray, NDArray]:
        """Return some people's best responses, and the falls in the estimation cost they give."""
        best, savings = np.empty((2, len(who)))
        self._looked_at = None
        if self._compiled:
            kernels.respond_all(*self._state, who, best, savings)
            return best, savings
        for index, person in enumerate(who.tolist()):
            stake = kernels.look_at(*self._state, person)
            best[index] = self._respond(person, stake)
            now = kernels.stake_cost(stake, self.precisions[person])
            savings[index] = now - kernels.stake_cost(stake, best[index])
        return best, savings

    def _respond(self, person: int, stake: Stake) -> float:
        if self._compiled:
            return kernels.respond(stake, self._state.people[person], self._state.numbers)
        current = self.precisions.item(person)
        return respond_slowly(self.problem, person, stake, current, self.minimum)

    def _refactor(self) -> None:
        self._deficiency = self._looked_at = None
        self._root = root = self.problem.adaptive_root(self.precisions)
        self.has_estimate = root is not None
        self._ready = self.has_estimate and self._compiled
        if root is None:
            self._deficiency = RankDeficiency(self.problem, self.precisions)
            self._restorers = self._deficiency.restorers()
        else:
            self._load(root)

    def _load(self, root: NDArray) -> None:
        """Set the state's matrices from P, with PP' = κ(X'ΛX)⁻¹."""
        state = self._state
        state.matrices[kernels.ROOT] = root.T
        if self.problem.criterion.degree == 2:
            criterion = self.problem.criterion.root
            scored = criterion @ root
            from_offsets = self.problem.offset_covariance(self.precisions, criterion)
            state.matrices[kernels.COVARIANCE] = scored @ scored.T + from_offsets
        state.numbers[kernels.HEALTH] = 1.0

    def _restore(self, person: int) -> float:
        """Return a best response while there is no estimate, by supposing that they took part."""
        current = self.precisions.item(person)
        if not self._restorers[person]:
            return current
        self._deficiency = self._deficiency or RankDeficiency(self.problem, self.precisions)
        if (root := self._deficiency.root_with(person)) is None:
            return current
        self.precisions[person] += self._deficiency.trial_precision
        self._load(root)
        stake = kernels.look_at(*self._state, person)
        self.precisions[person] = current
        return self._respond(person, stake)


def _pack(problem: Problem, precisions: NDArray, minimum: float) -> State:
    size, costs = problem.coefficients, problem.costs
    rows = problem.design.rows
    layers = rows[None] if problem.offsets is None else np.stack([rows, problem.offsets])
    people = np.zeros((problem.people, 4))
    people[:, kernels.PRECISION], people[:, kernels.FLOOR] = precisions, problem.floor
    family = math.nan
    if isinstance(costs, CostFamily):
        family = list(COST_FAMILIES).index(costs.name)
        people[:, kernels.SCALE], people[:, kernels.SHAPE] = costs.scale, costs.shape
    matrices = np.zeros((3, size, size))
    matrices[kernels.CRITERION] = problem.criterion.root
    rules = [problem.cap, minimum, family, problem.criterion.degree, problem.adaptive]
    return State(
        # Any other layout would be another type to numba, and be compiled again.
        rows=np.require(layers, float, ["C", "W"]),
        people=people,
        matrices=matrices,
        vectors=np.zeros((4, size)),
        numbers=np.array([*rules, 0, 0, 0], dtype=float),
    )
