"""What a simulation's agents share: the game as it stands, their precisions and their reports."""

from __future__ import annotations

import math
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, Streams, read_only
from noisegame._game import (
    Game,
    ProfileInPlay,
    Solution,
    damped,
    describe_actions,
    nearest_actions,
    problem_of,
)
from noisegame._privacy import Accountant, Noise
from noisegame._simulation.activation import Activation
from noisegame._simulation.base import RoundModel
from noisegame._simulation.disclosures import Disclosures
from noisegame._simulation.fieldwork import Fieldwork
from noisegame._simulation.networks import Connections
from noisegame._simulation.overrides import check_overrides, is_built_in
from noisegame._simulation.participants import Participants
from noisegame._simulation.prior_mean import PriorMean
from noisegame._simulation.temperature import temperature_scale
from noisegame._simulation.uniforms import Uniforms

if TYPE_CHECKING:
    from noisegame._inference import Fit


# Someone who would keep less than this share gives nothing, before errors overflow.
_NEGLIGIBLE = 1e-100


class Period:
    """Play between two changes of the people or the rules. Its arrays go by the game's rows.

    If those present can determine no estimate, they have no game of their own. The rows are then
    everyone's, and those who have left give nothing.
    """

    __slots__ = ("__dict__", "negligible", "play")  # for speed, as in ProfileInPlay

    def __init__(self, state: PlayState) -> None:
        population, activation = state.population, state.activation
        self.determined = population.game is not None
        self.game: Game = population.game or population.whole_game()
        self.persons = population.present if self.determined else np.arange(population.size)
        self.here = population.here[self.persons]
        # To index the state's arrays with. A slice is faster, and gives views.
        self.places = slice(None) if len(self.persons) == population.size else self.persons
        problem = problem_of(self.game)
        minimum = activation.minimum(problem)
        allowed, _ = nearest_actions(
            state.carried[self.persons], problem.floor, minimum, problem.ceiling
        )
        self.play = ProfileInPlay(problem, allowed * self.here, minimum=minimum)
        self.stopping_rule = activation.stopping_rule(
            self.play,
            best_responses=state.best_responses,
            potential=state.has_potential,
            rough=state.rough,
        )
        # Best responses may be this small at an equilibrium. Other choices only decay to it.
        self.negligible = 0.0 if state.best_responses else _NEGLIGIBLE * problem.cap
        # It keeps no link to the state, so that both are freed as soon as a replicate ends.
        self._ever_present = population.size
        design = state.fieldwork.design  # by which the analyst weights the reports
        self.design = design and design.take(state.source_rows(self.persons))

    @cached_property
    def rows(self) -> list[int | None]:
        """Each person's row, or None if they have left."""
        rows = np.full(self._ever_present, None)
        rows[self.persons[self.here]] = np.flatnonzero(self.here)
        return rows.tolist()

    @cached_property
    def lowest(self) -> list[float]:
        """The least precision of each row, short of opting out."""
        return np.maximum(self.play.problem.floor, self.play.minimum).tolist()

    @cached_property
    def highest(self) -> list[float]:
        return self.play.problem.ceiling.tolist()

    @cached_property
    def equilibrium(self) -> Solution | None:
        """From the solver, which shares no code with the moves that it is compared with."""
        return self.game.equilibrium() if self.determined else None

    @cached_property
    def equilibrium_kept(self) -> float:
        """The mean share kept at the equilibrium, or NaN if there is none."""
        return float(self.equilibrium.kept.mean()) if self.equilibrium else math.nan

    def curves(self, kept: NDArray) -> tuple[float, float]:
        """Return the mean of the shares that those present keep, and the `distance`."""
        mean = float(kept.sum()) / len(kept) if len(kept) else math.nan
        if self.equilibrium is None:
            return mean, math.nan
        apart = kept - self.equilibrium.kept
        return mean, math.sqrt(float(np.square(apart, out=apart).sum()) / len(kept))


class PlayState:
    """Arrays and lists here have an entry for each person who has ever taken part."""

    __slots__ = ("__dict__", "_damping", "_simultaneous")  # for speed, as in ProfileInPlay

    def __init__(
        self,
        game: Game,
        given_rows: NDArray,
        answers: NDArray,
        start: NDArray,
        activation: Activation,
        noise: Noise,
        fieldwork: Fieldwork,
        streams: Streams,
        seed: int,
    ) -> None:
        self.population, self._given_rows = Participants(game), given_rows
        self.activation, self.noise, self.fieldwork = activation, noise, fieldwork
        self.streams, self.uniforms = streams, Uniforms(seed)
        self._damping, self._simultaneous = activation.damping, activation.simultaneous
        self._first_game = game
        self.answers, self.disclosures = answers, Disclosures()
        self.carried = start  # the precisions with which the next period starts
        self.added = np.zeros(len(start))  # the latest noise
        self.reports = np.full(len(start), np.nan)
        self.declared = start.copy()
        self.accountant = Accountant(len(start), noise)
        self.fit: Fit | None = None
        self.prior_mean = PriorMean(None)
        self.network: Connections | None = None
        self._former_links: dict[int, list[int]] = {}  # for a newcomer in a leaver's place
        self.agents: list[Any] = []  # contributors: None once gone, and none on the array engine
        self.behaviours: NDArray | None = None  # everyone's, by name, on the array engine
        self.building = False  # whether a contributor is being built
        self.expected: int | None = None  # the person whose agent is being built
        self.overridden: set[str] = set()  # the methods that someone has of their own
        self.has_potential = True
        self.rough = False  # whether a user's code chooses, which may be by a numerical search
        self._behaviours: set[tuple[type, str | None]] = set()  # those already noted
        self.chosen: dict[int, float] = {}  # simultaneous moves that are yet to be made

    @cached_property
    def now(self) -> Period:
        """Built when first needed, so that many people can come or go for the price of one."""
        return Period(self)

    @cached_property
    def temperature_scale(self) -> float:
        """Fixed by the first game, whatever is announced and whoever comes or goes."""
        return temperature_scale(self._first_game)

    @property
    def best_responses(self) -> bool:
        return self.overridden <= {"report"}

    def note_behaviour(
        self, kind: type, base: type, assigned: str | None = None, *, potential: bool = True
    ) -> None:
        """Take in a class of contributor, or a method `assigned` to one. Each is checked once."""
        if (kind, assigned) not in self._behaviours:
            self.overridden |= check_overrides(kind, base, assigned)
            self.has_potential &= potential
            self.rough |= assigned is not None or not is_built_in(kind)
            self._behaviours.add((kind, assigned))
            self.end_period()  # an agent built earlier may have begun one, under another rule

    def end_period(self) -> None:
        """Prepare for a change of the people or the rules."""
        if (now := vars(self).pop("now", None)) is not None:
            self.carried[now.persons[now.here]] = now.play.precisions[now.here]

    def remove(self, person: int) -> None:
        self.population.remove(person)
        self.end_period()
        self.agents[person] = None
        if self.network is not None:
            self._former_links[person] = self.network.neighbours(person)
            self.network.graph().remove_nodes_from([person])

    def add(self, features: NDArray, answer: float, like: int) -> int:
        """Return a new person, who starts with the precision and the neighbours of another."""
        person = self.population.add(features, like)
        self.end_period()
        self.answers = read_only(np.append(self.answers, answer))
        self.carried = np.append(self.carried, self.carried[like])
        self.declared = np.append(self.declared, 0.0)
        self.added, self.reports = np.append(self.added, 0.0), np.append(self.reports, np.nan)
        self.accountant.extend(1)
        if self.network is not None:
            network = self.network.graph()
            network.add_node(person)
            links = network.adj[like] if like in network else self._former_links.get(like, ())
            network.add_edges_from([(person, other) for other in links if other in network])
        return person

    def announce(self, changes: dict[str, Any]) -> None:
        """Change the rules. People keep their share, or the nearest that is now allowed."""
        variance = self.population.variance
        self.population.announce(changes)
        self.end_period()
        self.chosen.clear()  # they were chosen under other rules
        self.carried *= variance / self.population.variance
        _ = self.now  # the rules bind at once, even on someone who leaves before anyone looks

    def source_rows(self, persons: NDArray) -> NDArray:
        """Return each person's row in the game that the model was given."""
        return self._given_rows[self.population.origins[persons]]

    def submit(self, person: int, choice: object) -> None:
        """Move a person towards their choice, or note it if everyone moves at once."""
        now = self.now
        if (row := now.rows[person]) is None:
            return
        if not (isinstance(choice, float) and now.lowest[row] <= choice <= now.highest[row]):
            choice = self._checked(person, row, choice)
        if self._damping != 1.0:
            choice = damped(now.play.precisions.item(row), choice, self._damping, now.play.minimum)
        if choice < now.negligible and not now.lowest[row]:
            choice = 0.0
        if self._simultaneous:
            self.chosen[person] = choice
        else:
            now.play.move(row, choice)

    def advance(self, person: int) -> None:
        """Make the move that a person has chosen, if it is still to be made."""
        now, choice = self.now, self.chosen.pop(person, None)
        if choice is not None and (row := now.rows[person]) is not None:
            now.play.place(row, choice)

    def _checked(self, person: int, row: int, choice: object) -> float:
        if isinstance(choice, np.ndarray) and choice.ndim == 0:  # as np.where returns
            choice = choice.item()
        play = self.now.play
        rules = play.problem.floor[row], play.minimum, play.problem.ceiling[row]
        if isinstance(choice, Real):
            if choice == rules[0] == 0:
                return 0.0
            precision, allowed = nearest_actions(float(choice), *rules)
            if allowed:
                return float(precision)
        raise InputError(
            f"{type(self.agents[person]).__name__}.choose() returned {choice!r} for "
            f"person {person}. Return {describe_actions(*rules)}."
        )


def state_of(model: RoundModel) -> PlayState:
    return model._state  # noqa: SLF001
