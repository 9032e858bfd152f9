"""What the regression's and the market's models share, and where Mesa's versions differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import mesa
from mesa.agent import AgentSet

from noisegame._common import InputError, Seed, seed_from, whole_number

_KEPT_BY_PLAY = {
    "round": "step() counts it. To start again, build a new model.",
    "outcome": "Each round is judged afresh. To end play, set model.running = False.",
}


class AssignmentError(InputError, AttributeError):
    """An assignment that play would have to ignore."""


class RoundModel(mesa.Model):
    """A model that plays a round in each `step`, until it has an `outcome`."""

    # The attributes that cannot be assigned, each with what to do in place of that.
    _FIXED: ClassVar[dict[str, str]] = {}
    round: int

    def __init__(self, seed: int) -> None:
        super().__init__(rng=seed)
        self.__dict__["round"] = 0
        self._outcome: str | None = None
        self._registered = self._deregistered = self._last_id = 0
        self._listed: tuple[AgentSet, int] | None = None  # the players, and how many they were
        self._stepping = False
        self._mesa_step: Callable[[], None] = self.step
        self.step: Callable[[], None] = self._step_unless_broken

    def __setattr__(self, name: str, value: object) -> None:
        if cure := _KEPT_BY_PLAY.get(name) or self._FIXED.get(name):
            raise AssignmentError(f"model.{name} cannot be assigned. {cure}")
        super().__setattr__(name, value)

    @property
    def outcome(self) -> str | None:
        """How play has ended, or None while it goes on."""
        return self._outcome

    def register_agent(self, agent: mesa.Agent) -> None:
        """Number a new agent and add it to `agents`. Mesa calls this."""
        super().register_agent(agent)
        agent.unique_id = self._last_id = self._last_id + 1
        self._registered, self._listed = self._registered + 1, None
        # Mesa 3.3 numbers agents in a table that would keep every model alive for good.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        """Take an agent out of `agents`. Its `remove` calls this."""
        super().deregister_agent(agent)
        self._deregistered += 1
        self._listed = None

    @property
    def _built(self) -> AgentSet:
        """Mesa's `agents`, for a round's own use: to ask for these never builds any."""
        return super().agents

    @property
    def _built_by_type(self) -> dict[type, AgentSet]:
        return super().agents_by_type

    def _players(self, agents: Iterable[mesa.Agent | None]) -> AgentSet:
        """Return those present as a set, which is kept until someone comes or goes."""
        if self._listed is None:
            players = AgentSet(filter(None, agents), random=self.random)
            self._listed = players, len(players)
        return self._listed[0]

    def _step_unless_broken(self) -> None:
        # Once a step has raised, Mesa 3.5 would let every later one pass without playing.
        if self._stepping:
            raise RuntimeError("An earlier round stopped part way. Build a new model.")
        self._check_agents()
        self._stepping = self.running = True
        before = self.round
        self._mesa_step()
        self._stepping = False
        if self.round == before and self.running:
            raise InputError(
                f"{type(self).__name__}.step() played no round. Call super().step() in it, which "
                "gives everyone their turn and collects the data."
            )
        self.running = self.running and not self._is_over()

    def _check_agents(self) -> None:
        edited = self._listed is not None and len(self._listed[0]) != self._listed[1]
        if edited or len(self._built) != self._registered - self._deregistered:
            self._listed = None
            raise InputError(
                "One of the model's sets of agents was edited in place, which takes nobody out "
                "of the game. Call agent.remove() for that."
            )

    def _is_over(self) -> bool:
        return self.outcome is not None

    def _play_on(self, max_rounds: int, on_round: Callable[[Self], object] | None) -> None:
        """Step until there is an outcome, or someone sets `running` to False."""
        for _ in range(whole_number(max_rounds, "max_rounds")):
            if self.outcome not in (None, "max_rounds"):
                break
            self.step()
            if on_round is not None:
                on_round(self)
            if not self.running:
                break

    def _reopen(self) -> None:
        """Forget an outcome that was reached in another game."""
        if self.outcome is not None:
            self._outcome, self.running = None, self.running or not self._stepping

    def _give_turns(self, agents: list[mesa.Agent], when: str) -> None:
        """Call `step` and then `advance` on each of these agents who is still in the model."""
        for method in ("step", "advance"):
            for agent in agents:
                try:
                    if agent in self._built:
                        getattr(agent, method)()
                except Exception as error:
                    raise failure(f"{type(agent).__name__}.{method}()", when, error)  # noqa: B904

    def _step_all_but(self, *kinds: type) -> None:
        """Give a turn to the agents of all other kinds, who may be a user's own."""
        groups = self._built_by_type.items()
        others = [each for kind, group in groups if not issubclass(kind, kinds) for each in group]
        self._give_turns(others, f"after round {self.round}")


def seed_of(rng: Seed, others: Mapping[str, Any]) -> int:
    """Return the seed from `rng`, or from `seed`, which is Mesa's older name for it.

    No signature lists `seed`, since `mesa.batch_run` would then rename its column `rng`.
    """
    if unknown := sorted(set(others) - {"seed"}):
        raise TypeError(f"The model got an unexpected keyword argument {unknown[0]!r}")
    if rng is not None and others.get("seed") is not None:
        raise InputError("rng and seed are two names for the same thing. Give only one.")
    return seed_from(others.get("seed") if rng is None else rng)


def failure(who: str, when: str, error: Exception) -> InputError:
    """Return the error that names a user's class, and what it raised. It carries its cause."""
    if isinstance(error, InputError):
        return error
    explanation = InputError(f"{who} raised {type(error).__name__} {when}: {error}")
    explanation.__cause__ = error
    return explanation


@contextmanager
def explained(who: str, when: str) -> Iterator[None]:
    """Say whose code raised an error, and when."""
    try:
        yield
    except Exception as error:
        raise failure(who, when, error)  # noqa: B904
