"""The state of play: everyone's precision, and what is needed to best-respond to it quickly."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noisegame._common import bounded_array
from noisegame._game.costs.families import COST_FAMILIES
from noisegame._game.costs.family import CostFamily
from noisegame._game.criteria import Determinant
from noisegame._game.problem import Problem
from noisegame._game.response import kernels
from noisegame._game.response.compiling import bound
from noisegame._game.response.kernels import Workspace
from noisegame._game.response.rank_deficiency import RankDeficiency
from noisegame._game.response.uncompiled import respond_slowly
from noisegame._game.solvers.certificate import Profile
from noisegame._game.tolerances import ROUNDING

# Play by chance is factored afresh after so many turns. That takes as long as a hundred moves.
_TURNS_BETWEEN_FACTORS = 2000


class ProfileInPlay:
    """Owns the precisions. Mesa's contributors and the array engine both move through it.

    With a refusable `minimum` η, a person's actions are {0} ∪ [η, ceiling]; a floor forbids the 0.
    While there is no estimate, everyone who cannot restore one alone faces an infinite cost
    whatever they do, and so stays put.
    """

    # What each agent's turn reads. Beside a cached property, other attributes are slow to find.
    __slots__ = ("__dict__", "_best", "_looked_at", "_ready", "upcoming")
    _ready: bool  # the matrices are current, there is an estimate, and the costs are compiled
    _factored: bool  # nobody has been `place`d since the matrices were factored
    _looked_at: int | None  # whose vectors and stake the state holds,
    _best: float  # and, if ready, their best response
    _profile: Profile | None  # as of the last factorisation
    _latest: Profile | None  # as last asked for
    _turns: int  # taken in whole rounds since the last factorisation
    _deficiency: RankDeficiency | None
    _restorers: NDArray

    def __init__(self, problem: Problem, precisions: NDArray, *, minimum: float = 0.0) -> None:
        self.problem = problem
        self.minimum = minimum
        self._best = math.nan
        self.upcoming = 0  # naming who moves next saves a call to the kernels
        self._compiled = isinstance(problem.costs, CostFamily)
        self._state = _pack(problem, precisions, minimum)
        self.precisions = self._state.people[:, kernels.PRECISION]
        self._refactor()

    def __getstate__(self) -> dict:
        attributes = vars(self) | {name: getattr(self, name) for name in self.__slots__[1:]}
        return {name: value for name, value in attributes.items() if not callable(value)}

    def __setstate__(self, attributes: dict) -> None:
        # Copying or pickling would part the view from the table that the kernels write.
        for name, value in attributes.items():
            setattr(self, name, value)
        self.precisions = self._state.people[:, kernels.PRECISION]

    def best_response(self, person: int) -> float:
        """Return the precision that is best for one person, given everyone else's."""
        if self._ready and person == self._looked_at:
            return self._best
        if not self._look_at(person):
            return self._restore(person)
        return self._best if self._ready else self._respond(person)

    def cost_at(self, person: int, precision: float) -> float:
        """Return what one person would bear at a precision: cᵢ − pay + aᵢ·f, in O(d²)."""
        if self._ready and self._look_at(person):
            cost = self._cost_at(person, precision)
            if not math.isnan(cost):
                return cost
        return self.costs_at(person, np.array([precision])).item()

    def costs_at(self, person: int, precisions: NDArray) -> NDArray:
        """Return `cost_at` for each of a contiguous vector of floats."""
        costs = np.empty(len(precisions))
        if not (self._look_at(person) and self._costs_at(person, precisions, costs)):
            return self._costs_directly(person, precisions)
        return costs if self._compiled else costs + self._privacy_costs(person, precisions)

    def precision_of_others(self, person: int) -> float:
        """Return the sum of everyone else's precisions, as a rule without a pass over them."""
        total, peak = self._state.numbers[kernels.TOTAL : kernels.TOTAL + 2].tolist()
        others = total - self.precisions.item(person)
        if self._factored and others >= kernels.LEAST_SHARE * peak:
            return others
        self._refactor()
        return float(np.delete(self.precisions, person).sum())

    def move(self, person: int, precision: float) -> None:
        """Set one person's precision, and update what the next best response needs."""
        if self._ready and (person == self._looked_at or self._look_at(person)):
            self._looked_at = upcoming = self.upcoming
            self._best = best = self._move_and_look_ahead(person, precision, upcoming)
            if best >= 0.0:  # and so not NaN
                return
            stale = True
        elif self._look_at(person):
            self._looked_at = None
            stale = kernels.move(*self._state[1:], person, precision)
        elif precision == self.precisions[person]:
            stale = False
        else:
            stale = precision == 0 or self.precisions[person] == 0  # joins or leaves
            self._state.numbers[kernels.TOTAL] += precision - self.precisions[person]
            self.precisions[person] = precision
            self._deficiency = None
        if stale:
            self._refactor()

    def place(self, person: int | slice, precision: float | NDArray) -> None:
        """Set one person's precision, as one of many who move before anyone responds."""
        self.precisions[person] = precision
        self._ready = self._factored = False

    @cached_property
    def _best_response(self) -> Callable[[int], float]:
        return bound(kernels.best_response, self._state, 0)

    @cached_property
    def _move_and_look_ahead(self) -> Callable[[int, float, int], float]:
        return bound(kernels.move_and_look_ahead, self._state, 0, 0.0, 0)

    @cached_property
    def _cost_at(self) -> Callable[[int, float], float]:
        return bound(kernels.cost_at, (self._state.people, self._state.numbers), 0, 0.0)

    @cached_property
    def _costs_at(self) -> Callable[[int, NDArray, NDArray], bool]:
        state, vector = self._state, np.empty(1)
        return bound(kernels.costs_at, (state.people, state.numbers), 0, vector, vector)

    def move_all(self, targets: NDArray, damping: float = 1.0) -> None:
        """Move everyone at once, a share `damping` of the way to their target."""
        kernels.move_all(targets, damping, self._state.people, self._state.numbers)
        self._refactor()

    def play_in_turn(self, order: NDArray, damping: float = 1.0) -> None:
        """Let each person in `order` best-respond to those who went before."""
        turn = 0
        while turn < len(order) and (self._has_estimate() or self._restorers.any()):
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

    def take_turns(self, loop: Callable, drawn: int, *arguments: object) -> tuple[int, int, bool]:
        """Run a loop from `turns_of` as far as it goes, with `drawn` random numbers used up.

        Return how many people had their turn, how many numbers are now used up, and whether the
        next person's choice must be made in Python.
        """
        if not (self._has_estimate() and self._ready):
            return 0, drawn, True
        numbers, self._looked_at = self._state.numbers, None
        numbers[kernels.DRAWN] = drawn
        turns, stale = loop(*self._state, *arguments)
        if stale:
            self._refactor()
        return turns, int(numbers[kernels.DRAWN]), not stale

    def end_round(self, *, by_chance: bool = False) -> None:
        """Clear the rounding errors that moves have gathered. Beside chance they matter less."""
        self._turns += self.problem.people
        if not (by_chance and self._ready and self._turns < _TURNS_BETWEEN_FACTORS):
            self._refactor()

    def best_responses(self) -> NDArray:
        """Return everyone's best response to the present profile."""
        if self._has_estimate():
            return self._survey(np.arange(self.problem.people))[0]
        best = self.precisions.copy()
        for person in np.flatnonzero(self._restorers).tolist():
            best[person] = self._restore(person)
        return best

    def profile(self) -> Profile | None:
        """Return the present profile, or None if no estimate exists. To ask changes no move."""
        if not self._has_estimate():
            return None
        if not (self._latest and (self._latest.precisions == self.precisions).all()):
            self._latest = Profile.of(self.problem, self.precisions.copy())
            if self._latest is None:
                self._refactor()
        return self._latest

    def max_regret(self, profile: Profile | None) -> float:
        """Return the most that any one person could gain by leaving the present `profile`."""
        if profile is None:
            return math.inf if self._restorers.any() else 0.0
        # Nobody's regret exceeds their share of the duality gap, so few need to be asked.
        bounds = profile.personal_gaps * self.problem.population.accuracy_value
        first = max(self._survey(bounds.argmax(0, keepdims=True))[1].item(), 0.0)
        (others,) = (~(bounds <= first)).nonzero()
        return float(self._survey(others)[1].max(initial=first))

    def _survey(self, who: NDArray) -> tuple[NDArray, NDArray]:
        """Return some people's best responses, and what each would gain by theirs."""
        best, regrets = np.empty(len(who)), np.empty(len(who))
        if self._compiled:
            self._looked_at = None
            kernels.respond_all(*self._state, who, best, regrets)
            return best, regrets
        for index, person in enumerate(who.tolist()):
            best[index] = self.best_response(person)
            stake, own = kernels.held_stake(self._state.numbers), self._state.people[person]
            value, _ = self.problem.costs.of_person(person)
            saved = value(self.precisions.item(person)) - value(best.item(index))
            regrets[index] = kernels.regret(stake, own, best[index], saved)
        return best, regrets

    def _has_estimate(self) -> bool:
        if not self._factored:
            self._refactor()
        return self._profile is not None

    def _look_at(self, person: int) -> bool:
        """Have the state hold this person's stake. Return False if no estimate exists."""
        if not (self._ready or self._has_estimate()):
            return False
        if person != self._looked_at:
            self._looked_at = person
            if self._ready:
                self._best = self._best_response(person)
            else:
                kernels.look_at(*self._state, person)
        return True

    def _respond(self, person: int) -> float:
        """Return the best response to the stake that the state holds."""
        own, numbers = self._state.people[person], self._state.numbers
        stake = kernels.held_stake(numbers)
        if self._compiled:
            return kernels.respond(stake, own, numbers)
        return respond_slowly(stake, own, numbers, self.problem.costs.of_person(person))

    def _privacy_costs(self, person: int, precisions: NDArray) -> NDArray:
        value, _ = self.problem.population.costs.of_person(person)
        return np.array([value(precision) for precision in precisions.tolist()])

    def _costs_directly(self, person: int, precisions: NDArray) -> NDArray:
        """Return `costs_at` by a pass over everyone, where an update would lose its digits."""
        problem, own, trial = self.problem, self._state.people[person], self.precisions.copy()
        bounded_array(precisions, "precisions", at_least=0, at_most=problem.cap * (1 + ROUNDING))
        costs = np.full(len(precisions), np.inf)
        if self._has_estimate() or self._restorers[person]:
            for index, precision in enumerate(precisions):
                trial[person] = precision
                if profile := Profile.of(problem, trial):
                    costs[index] = profile.estimation_cost - own[kernels.SUBSIDY] * precision
            self._refactor()
        return own[kernels.VALUE] * costs + self._privacy_costs(person, precisions)

    def _refactor(self) -> None:
        self._deficiency = self._looked_at = None
        precisions = self.precisions.copy()
        self._profile = self._latest = Profile.of(self.problem, precisions)
        self._turns = 0
        self._factored, self._ready = True, self._compiled and self._profile is not None
        self._state.numbers[kernels.TOTAL : kernels.TOTAL + 2] = precisions.sum()
        if self._profile is None:
            self._deficiency = RankDeficiency(self.problem, self.precisions)
            self._restorers = self._deficiency.restorers()
        else:
            self._load(self._profile)

    def _load(self, profile: Profile) -> None:
        """Set the state's matrices from P, with PP' = κ(X'ΛX)⁻¹."""
        matrices, numbers = self._state.matrices, self._state.numbers
        matrices[kernels.ROOT] = profile.root.T
        if self.problem.criterion.degree == 2:
            criterion = self.problem.criterion.root
            scored = criterion @ profile.root
            from_offsets = self.problem.offset_covariance(profile.precisions, criterion)
            matrices[kernels.COVARIANCE] = scored @ scored.T + from_offsets
        numbers[kernels.HEALTH] = 1.0
        numbers[kernels.COST] = numbers[kernels.PEAK] = profile.estimation_cost

    def _restore(self, person: int) -> float:
        """Return a best response while there is no estimate, by supposing that they took part."""
        current = self.precisions.item(person)
        if not self._restorers[person]:
            return current
        self._deficiency = self._deficiency or RankDeficiency(self.problem, self.precisions)
        if (root := self._deficiency.root_with(person)) is None:
            return current
        self.precisions[person] += self._deficiency.trial_precision
        self._load(Profile(self.problem, self.precisions.copy(), root))
        kernels.look_at(*self._state, person)
        self.precisions[person] = current
        return self._respond(person)


def _pack(problem: Problem, precisions: NDArray, minimum: float) -> Workspace:
    size, costs = problem.coefficients, problem.costs
    rows = problem.design.rows
    layers = rows[None] if problem.offsets is None else np.stack([rows, problem.offsets])
    people = np.zeros((problem.people, 7))
    people[:, kernels.PRECISION], people[:, kernels.FLOOR] = precisions, problem.floor
    people[:, kernels.CEILING], people[:, kernels.SUBSIDY] = problem.ceiling, problem.subsidy
    people[:, kernels.VALUE] = problem.population.accuracy_value
    family = math.nan
    if isinstance(costs, CostFamily):
        family = list(COST_FAMILIES).index(costs.name)
        people[:, kernels.SCALE], people[:, kernels.SHAPE] = costs.scale, costs.shape
    matrices = np.zeros((3, size, size))
    matrices[kernels.CRITERION] = problem.criterion.root
    power = 1 / size if isinstance(problem.criterion, Determinant) else 1
    rules = [problem.cap, minimum, family, problem.criterion.degree, power, problem.adaptive]
    return Workspace(
        # Any other layout would be another type to numba, and be compiled again.
        rows=np.require(layers, float, ["C", "W"]),
        people=people,
        matrices=matrices,
        vectors=np.zeros((4, size)),
        numbers=np.append(rules, np.zeros(kernels.NUMBERS - len(rules))),
    )
