"""The people of the game: contributors who blur their answers, and the analyst who fits them.

Contributor i has public features xᵢ and a private answer yᵢ. They choose a precision λᵢ to minimise
cᵢ(λᵢ) + f(λ), their privacy cost plus the cost of the estimate's error, which everyone bears.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mesa
import numpy as np
from mesa.agent import AgentSet
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, float_array
from noisegame._game import allowed_levels
from noisegame._inference import Fit
from noisegame._simulation.base import AssignmentError, RoundModel
from noisegame._simulation.overrides import FIXED, METHODS, RULES, check_rule_assigned
from noisegame._simulation.state import Period, PlayState, state_of

NO_MODEL: Any = object()  # given to a built-in behaviour that is built only for its parameters


@dataclass(slots=True)
class Report:
    """What the analyst is told.

    Args:
        answer: The answer with its noise.
        precision: The precision that the person declares. 0 means that they send nothing.

    Example:
        >>> Report(3.2, 0.5).precision
        0.5
    """

    answer: float
    precision: float


class Contributor(mesa.Agent):
    """A person who blurs their answer, weighing their privacy against the estimate's quality.

    They best-respond, as in Ioannidis and Loiseau (2013). Override `choose` for another behaviour,
    or `report` to change what the analyst is told.

    Args:
        model: The `Simulation`, which builds its contributors itself.
        person: Their number, which never changes.

    Attributes:
        behaviour: The name under which results list them. A subclass gets its own name.
        description: What they do, in a sentence.
        stops_at_rest: Set it to True if your class never moves again once play has settled.
            Otherwise a study, `ng.run` and a `ScenarioModel` play all their rounds.

    Example:
        >>> import noisegame as ng
        >>> class Cautious(ng.Contributor):
        ...     def choose(self):
        ...         return (self.precision + self.best_response()) / 2
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> ng.Simulation(game, contributor=Cautious, rng=0).run().precisions.round(3)
        array([0.5, 0.5])
    """

    behaviour = "best_response"
    description = "Chooses what is best for them, given what everyone else does."
    stops_at_rest: bool | None = None
    _state: PlayState
    _person: int
    _answer: float
    _own_neighbours: Any = None
    _USES: ClassVar[tuple[str, ...]] = ("best_response",)  # what this class's `choose` calls on
    _PARAMETER: ClassVar[str | None] = None  # the name of a built-in behaviour's number
    _HAS_POTENTIAL: ClassVar[bool] = True  # whether such play can come to a certified rest

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "behaviour" not in vars(cls):
            cls.behaviour = cls.__name__

    def __init__(self, model: RoundModel, person: int) -> None:
        if model is NO_MODEL:
            return
        state = state_of(model)
        if state.expected is None or person != state.expected:
            raise InputError(
                "A model builds its own contributors. Give Simulation(contributor=...) the class, "
                "or call model.add_contributor(features, like=agent)."
            )
        state.expected = None
        state.note_behaviour(type(self), Contributor, potential=self._HAS_POTENTIAL)
        state.agents.append(self)
        # To touch an agent's __dict__ would slow every later use of its attributes.
        own = {"_state": state, "_person": person, "_answer": state.answers.item(person)}
        for name, value in own.items():
            object.__setattr__(self, name, value)
        super().__init__(model)

    def step(self) -> None:
        """Choose a precision and move to it. Under simultaneous moves, `advance` makes the move."""
        self._state.submit(self._person, self.choose())

    def advance(self) -> None:
        """Make the move that `step` chose, once everyone has chosen."""
        self._state.advance(self._person)

    def choose(self) -> float:
        """Return the precision to use this round. Override this for another behaviour."""
        return self.best_response()

    def best_response(self) -> float:
        """Return the λᵢ that minimises `cost_at`, given everyone else's precision."""
        now = self._state.now
        row = now.rows[self._person]
        return 0.0 if row is None else now.play.best_response(row)

    def report(self) -> Report:
        """Return the answer with this round's noise added, and the precision that it declares."""
        return Report(self.answer + self._state.added.item(self._person), self.precision)

    def privacy_cost(self, precision: float) -> float:
        """Return cᵢ(λ), what it costs this person to answer with a given precision."""
        value, _ = self._state.population.everyone.costs.of_person(self._person)
        return float(value(precision))

    def cost_at(self, precisions: ArrayLike) -> Any:
        """Return this person's whole cost, cᵢ − pay + aᵢ·f, with everyone else's precision held.

        It is exact, takes O(d²) whatever the number of people, and is infinite with no estimate.

        Args:
            precisions: One precision, for one cost, or an array of them.
        """
        now, row = self._place()
        if isinstance(precisions, float):
            return now.play.cost_at(row, precisions)
        tried = float_array(precisions, "precisions")
        return now.play.costs_at(row, tried.ravel()).reshape(tried.shape)[()]

    @property
    def person(self) -> int:
        """i: this person's number in `people`. At the start it is their row in the game."""
        return self._person

    @property
    def features(self) -> NDArray:
        """xᵢ, which is public."""
        return self._state.population.everyone.design.features[self._person]

    @property
    def answer(self) -> float:
        """yᵢ, which is private. If play reads it, no ε is claimed for this person."""
        self._state.disclosures.note(self._person)
        return self._answer

    @property
    def precision(self) -> float:
        """λᵢ = 1/(σ² + the variance that this person adds). 0 if they opt out, or have left."""
        now = self._state.now
        row = now.rows[self._person]
        return 0.0 if row is None else now.play.precisions.item(row)

    @property
    def kept(self) -> float:
        """λᵢσ², the share of an honest answer's precision that this person keeps."""
        return self.precision / self._state.now.play.problem.cap

    @property
    def neighbours(self) -> AgentSet:
        """Those whom this person sees in the model's network. Without one, everyone else.

        Assign a list of contributors to give this one person other neighbours.
        """
        if self._own_neighbours is not None:
            return self._own_neighbours
        return AgentSet(self._linked(), random=self.random)

    @neighbours.setter
    def neighbours(self, agents: Any) -> None:
        self._own_neighbours = agents

    def __setattr__(self, name: str, value: object) -> None:
        if name in FIXED:
            raise AssignmentError(f"A contributor's {name} cannot be assigned. {FIXED[name]}")
        if name in RULES and not self._sets_up_own_choice():
            check_rule_assigned(self, name)
        if name in METHODS:
            if not callable(value):
                raise AssignmentError(f"A contributor's {name} is a method, and not {value!r}.")
            self._state.note_behaviour(type(self), Contributor, name)
            self._state.end_period()
        object.__setattr__(self, name, value)

    def _sets_up_own_choice(self) -> bool:
        building = "_state" not in vars(self) or self._state.building
        return building and any(
            getattr(type(self), name) is not getattr(Contributor, name) for name in METHODS
        )

    def _as_person(self, state: PlayState, person: int) -> Self:
        """Return a stand-in with this behaviour, for a choice on the array engine."""
        stand_in = object.__new__(type(self))
        stand_in.__dict__.update(vars(self), _state=state, _person=person)
        return stand_in

    # What the built-in behaviours share. Their `choose` may use only what a `Turn` has too.

    def _place(self) -> tuple[Period, int]:
        now = self._state.now
        if (row := now.rows[self._person]) is None:
            raise InputError(f"Person {self._person} has left the model, and bears no cost.")
        return now, row

    def _allowed(self, precision: float) -> float:
        """Return the nearest precision that the rules allow."""
        now, row = self._place()
        if precision == 0 == now.play.problem.floor[row]:
            return 0.0
        return min(max(precision, now.lowest[row]), now.highest[row])

    def _cost_unit(self) -> float:
        """Return the cost of which a temperature is a multiple."""
        return self._state.temperature_scale

    def _uniform(self) -> float:
        """Return a random number from [0, 1). A choice may take two."""
        return self._state.uniforms.draw()

    def _grid(self) -> NDArray:
        """Return the precisions, in rising order, among which this behaviour chooses."""
        return np.empty(0)

    def _options(self) -> tuple[NDArray, NDArray]:
        """Return the distinct precisions that the rules make of the grid, and their costs."""
        (now, row), grid = self._place(), self._grid()
        rules = now.play.problem.floor.item(row), now.play.minimum, now.highest[row]
        allowed = np.empty(len(grid))
        allowed = allowed[: allowed_levels(grid, *rules, allowed)]
        return allowed, np.array(self.cost_at(allowed), float).reshape(len(allowed))

    def _any_neighbour(self) -> Contributor:
        """Return a neighbour at random, or this person if they have none."""
        if (circle := self._circle()) is not None:
            return circle[int(self._uniform() * len(circle))] if circle else self
        now, row = self._place()
        if (others := len(now.persons) - 1) == 0:
            return self
        other = int(self._uniform() * others)
        return self._peer(now.persons.item(other + (other >= row))) or self

    def _neighbours_total(self) -> tuple[int, float]:
        """Return the number of neighbours, and the sum of their precisions."""
        if (circle := self._circle()) is None:
            now, row = self._place()
            return len(self._state.population.present) - 1, now.play.precision_of_others(row)
        total = 0.0
        for each in circle:  # from Python 3.12, `sum` would round otherwise than a kernel
            total += each.precision
        return len(circle), total

    def _peer(self, person: int) -> Contributor | None:
        state = self._state
        return state.agents[person] if state.agents else self._as_person(state, person)

    def _linked(self) -> list[Contributor]:
        agents, network = self._state.agents, self._state.network
        if network is not None:
            agents = [self._peer(person) for person in network.neighbours(self._person)]
        return [agent for agent in agents if agent is not None and agent is not self]

    def _circle(self) -> list[Contributor] | None:
        """Return the neighbours, or None for everyone else, whom it would be slow to list."""
        if self._own_neighbours is not None or type(self).neighbours is not Contributor.neighbours:
            present = self._state.agents
            return [agent for agent in self.neighbours if present[agent.person] is not None]
        return None if self._state.network is None else self._linked()


class Analyst(mesa.Agent):
    """Fits the announced estimator, knowing only the features and what people report.

    Override `fit` to estimate in another way, or `step` to act between rounds.

    Args:
        model: The `Simulation`.

    Attributes:
        estimate: The latest coefficients, or None while the reports do not determine them.
        stops_at_rest: As for a `Contributor`.

    Example:
        >>> import noisegame as ng
        >>> class Generous(ng.Analyst):
        ...     def step(self):
        ...         if self.model.history["mean_kept"].iloc[-1] < 0.9:
        ...             self.model.announce(pay=self.model.game.pay + 1)
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> ng.Simulation(game, analyst=Generous, rng=0).run().precisions
        array([1., 1.])
    """

    stops_at_rest: bool | None = None

    def __init__(self, model: RoundModel) -> None:
        super().__init__(model)
        self.estimate: NDArray | None = None

    def __setattr__(self, name: str, value: object) -> None:
        if type(self) is Analyst:
            check_rule_assigned(self, name)
        object.__setattr__(self, name, value)

    def fit(self, reports: NDArray, precisions: NDArray) -> NDArray | None:
        """Set `estimate` to Lỹ. Under GLS, L = (X'ΛX)⁻¹X'Λ for the declared precisions Λ.

        With a prior of mean m and precision P, it is (P + X'ΛX)⁻¹(Pm + X'Λỹ).

        An override may set `estimate`, or return it.

        Args:
            reports: What each person present sent, in the order of `model.game`. NaN for nothing.
            precisions: What each declared, and 0 for nothing.
        """
        state, precisions = state_of(self.model), np.asarray(precisions, float)
        now, chosen = state.now, state.now.play.profile()
        root = chosen.root if chosen and np.array_equal(chosen.precisions, precisions) else None
        fit = state.fit = Fit.announced(now.game, precisions, now.design, root)
        heard = np.where(precisions > 0, reports, 0.0)
        self.estimate = fit.estimates(heard, self.model.prior_mean) if fit else None
        return None

    def step(self) -> None:
        """Act after a round has been recorded, as by `model.announce`. By default, do nothing."""
