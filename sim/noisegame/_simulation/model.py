"""The regression game as a Mesa model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import mesa
import pandas as pd
from mesa.agent import AgentSet
from numpy.typing import ArrayLike, NDArray

from noisegame._common import (
    InputError,
    Progress,
    Seed,
    Streams,
    as_progress,
    read_only,
    seed_from,
    whole_number,
)
from noisegame._game import Game, problem_of
from noisegame._simulation import records, rounds
from noisegame._simulation.agents import Analyst, Contributor
from noisegame._simulation.base import RoundModel, seed_of
from noisegame._simulation.crowd import Crowd, on_arrays
from noisegame._simulation.fieldwork import Fieldwork, check_chances
from noisegame._simulation.horizon import Horizon
from noisegame._simulation.mixture import Mixture
from noisegame._simulation.networks import Connections
from noisegame._simulation.overrides import FIXED_IN_MODEL, check_model_assigned, has_own_code, same
from noisegame._simulation.records import Collector, Run
from noisegame._simulation.setup import admit, begin_play, build_contributor, built
from noisegame._simulation.uniforms import Uniforms
from noisegame._simulation.waves import begin_wave

if TYPE_CHECKING:
    import networkx as nx


MAX_ROUNDS = 200


class Simulation(RoundModel):
    """People play a game in rounds: each chooses a precision and reports, and the analyst fits.

    Best responses in turn converge to the equilibrium, since the game has a convex potential
    (Ioannidis and Loiseau, Theorem 1).

    Args:
        game: The features, costs and rules. A row with a whole count becomes that many people.
        beta: The true coefficients. Answers are drawn from them once, unless given. With
            neither, they are 0, or give even chances of yes and no.
        answers: Each person's own answer. Without `beta`, the truth is their least-squares fit.
        prior_mean: The estimate that the analyst already holds, if the game has a prior. By
            default it is drawn from N(beta, P⁻¹).
        rng: A seed, or a NumPy generator to take one from. Mesa's older name, `seed`, works too.
        order: "shuffled" or "fixed", in which people move in turn, or "simultaneous".
        damping: The share of the way to their choice that people move; None is all of it.
        start: "honest", "random", or a precision for each person.
        noise: "gaussian", "laplace", "uniform", or "randomised_response" for answers of 0 and 1.
        engine: "agents"; "arrays", which plays built-in behaviours to the same numbers, faster; or
            "auto", which takes arrays unless the model has code of your own.
        contributor: A subclass of `Contributor`, or a function of (model, person) that builds one;
            or a dict of their shares, the rest best-responding; or a list with one each.
        analyst: A subclass of `Analyst`.
        network: A networkx graph with a node for each person. Without one, all see all.
        refusable_min_kept: People must keep at least this share, or else opt out.
        record_people: Keep everyone's precision and report in every round.
        agent_reporters: Mesa's reporters for each contributor, added to `datacollector`.
        model_reporters: Mesa's reporters for the model, which become columns of `history`.
        fieldwork: A scenario's kind of answer, design and violations. `Scenario` fills it in.

    Attributes:
        round: How many rounds have been played.
        outcome: None while play goes on, then "converged", "settled", "cycle", "trivial" or
            "max_rounds".
        beta: The truth.
        analyst: The agent who fits the reports, and holds the latest `estimate`.
        stops_at_rest: As for a `Contributor`, in a subclass of your own.

    Example:
        >>> import noisegame as ng
        >>> game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=1, exponent=2))
        >>> run = ng.Simulation(game, rng=0).run()
        >>> run.outcome, run.precisions.round(3)
        ('converged', array([0.5, 0.5]))
    """

    beta: NDArray
    stops_at_rest: bool | None = None
    _horizon = Horizon()
    _crowd: Crowd | None = None  # the people, while they have no agents
    _agents_on_request = False  # whether to ask for Mesa's `agents` builds the contributors
    _announced: list[dict[str, Any]] | None = None  # during a round, what waits
    _FIXED = FIXED_IN_MODEL

    def __init__(
        self,
        game: Game,
        *,
        beta: ArrayLike | None = None,
        answers: ArrayLike | None = None,
        prior_mean: ArrayLike | None = None,
        rng: Seed = None,
        order: str = "shuffled",
        damping: float | None = None,
        start: str | ArrayLike = "honest",
        noise: str = "gaussian",
        engine: str = "agents",
        contributor: Mixture = Contributor,
        analyst: Callable[[Simulation], Analyst] = Analyst,
        network: nx.Graph | None = None,
        refusable_min_kept: float = 0.0,
        record_people: bool = False,
        agent_reporters: Mapping[str, Any] | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        fieldwork: Fieldwork | None = None,
        **kwargs: Seed,
    ) -> None:
        seed = seed_of(rng, kwargs)
        super().__init__(seed)
        self._state, self._cast, self.__dict__["beta"] = begin_play(
            game,
            seed,
            beta=beta,
            answers=answers,
            prior_mean=prior_mean,
            order=order,
            damping=damping,
            start=start,
            noise=noise,
            contributor=contributor,
            network=network,
            refusable_min_kept=refusable_min_kept,
            fieldwork=fieldwork,
        )
        if answers is None and fieldwork is None:  # a scenario has its own caveat
            check_chances(self._state.fieldwork.answer_kind, self.game.features @ self.beta)
        own_code = analyst is not Analyst or has_own_code(self) or bool(model_reporters)
        if on_arrays(engine, self._cast, agent_reporters, own_code=own_code):
            self._crowd = Crowd(self._state, self._cast)
            self._last_id = self._state.population.size  # kept for them
        else:
            self._build_contributors()
        self._collector = Collector(
            len(self.beta), model_reporters, agent_reporters, record_people=record_people
        )
        with self._state.disclosures.watching():
            self._analyst = built(analyst, "analyst", Analyst, self)
        self._agents_on_request = engine == "auto"

    def __setattr__(self, name: str, value: Any) -> None:
        if "_analyst" in vars(self):  # until then a subclass is setting itself up
            check_model_assigned(self, name, value)
        super().__setattr__(name, value)

    def step(self) -> None:
        """Play one round. After an outcome, play can still go on, and is judged afresh."""
        self.datacollector.keep_start(self._state.now)
        watching = self._state.disclosures.watching
        with self._holding_announcements(), watching():
            by_chance, state = rounds.move(self, self._crowd), self._state
            draws = rounds.draw_noise(state)
            reports = rounds.gather_reports(state, draws, rounds.own_reports(self))
            rounds.fit(self, reports)
            self.__dict__["round"] += 1
            self._outcome, status = rounds.judge(self, reports, by_chance=by_chance)
            with watching(False):  # a reporter only looks on
                self.datacollector.record(self, status, reports)
        with watching():
            rounds.let_others_act(self)

    def run(
        self,
        max_rounds: int | None = None,
        *,
        rounds: int | None = None,
        on_round: Callable[[Self], object] | None = None,
    ) -> Run:
        """Play until there is an outcome, or for so many rounds, and return how play ended.

        Setting `running` to False ends either.

        Args:
            max_rounds: The most further rounds to play; by default 200.
            rounds: Play exactly this many further rounds, whatever the outcome.
            on_round: Called with this model after each round.
        """
        if rounds is not None and max_rounds is not None:
            raise InputError("Give rounds for exactly so many, or max_rounds, but not both.")
        self._play_to(self._horizon_for(max_rounds, rounds), on_round, as_progress(None))
        return records.run_of(self)

    def announce(self, **changes: Any) -> None:
        """Change the rules from the next round on. Play is then judged in the new game.

        Args:
            **changes: Any keywords of `Game.replace`, but for `counts`.
        """
        state = self._state
        game, before = state.population.replaced(changes), state.now.game
        state.activation.minimum(problem_of(game))
        if self._announced is not None:
            self._announced.append(changes)
        elif not all(same(getattr(game, name), getattr(before, name)) for name in changes):
            state.announce(changes)
            self._reopen()

    def new_wave(self, drift: ArrayLike = 0.0) -> None:
        """Survey the same people again, with the latest estimate as the prior.

        The truth moves by N(0, Q), and answers are drawn anew. If the estimate's covariance is V,
        the prior's precision becomes (V + Q)⁻¹. People look no further than their own wave.

        Args:
            drift: Q, as a d × d matrix, or a number for that multiple of I.
        """
        if self._announced is not None:
            raise InputError("A wave cannot begin during a round. Call it from Analyst.step().")
        self.__dict__["beta"] = begin_wave(self._state, self.beta, self.analyst.estimate, drift)
        self._reopen()

    def add_contributor(
        self, features: ArrayLike, *, like: Contributor, answer: float | None = None
    ) -> Contributor:
        """Bring a new person into the game, and return their agent.

        Args:
            features: Their row of features.
            like: The agent whose cost, bounds, pay, behaviour, precision and neighbours they take.
            answer: Their private answer. By default it is drawn from `beta`.
        """
        if not (isinstance(like, Contributor) and like.model is self):
            raise InputError(f"like must be one of this model's contributors, not {like!r}.")
        person = admit(self._state, self.beta, features, answer, like.person)
        self._cast.add(like.person)
        self._reopen()
        return build_contributor(self, self._cast, person)

    def reset_rng(self, rng: Any = None) -> None:
        """Seed every later draw afresh from `rng`, as in a copy that is to go its own way."""
        super().reset_rng(rng)
        self.random.seed(seed := seed_from(self.rng))
        for own, fresh in zip(self._state.streams, Streams.of(seed), strict=True):
            own.bit_generator.state = fresh.bit_generator.state
        self._state.uniforms = Uniforms(seed)

    def remove_all_agents(self) -> None:
        """Remove everyone, even those who play on arrays."""
        self._build_contributors()
        super().remove_all_agents()

    def deregister_agent(self, agent: mesa.Agent) -> None:
        """Take an agent out of the model, and a contributor out of the game."""
        if isinstance(agent, Contributor) and agent in self._built:
            self._state.remove(agent.person)
            self._reopen()
        super().deregister_agent(agent)

    @property
    def game(self) -> Game:
        """The game among those present, a row each, under the rules last announced."""
        if (game := self._state.population.game) is None:
            raise InputError(
                "Those who are left cannot determine the coefficients, so there is no game. "
                "Call add_contributor() to bring more."
            )
        return game

    @property
    def analyst(self) -> Analyst:
        """The one agent who fits. Another who is assigned takes their place in the model."""
        return self._analyst

    @analyst.setter
    def analyst(self, analyst: Analyst) -> None:
        if not (isinstance(analyst, Analyst) and analyst.model is self):
            raise InputError(f"model.analyst must be an Analyst(model), not {analyst!r}.")
        if analyst is not self._analyst:
            self._analyst.remove()
            self._analyst = analyst
            self._reopen()

    @property
    def datacollector(self) -> Collector:
        """Mesa's collector. Assigning one adds its reporters and tables to those of the history."""
        return self._collector

    @datacollector.setter
    def datacollector(self, collector: mesa.DataCollector) -> None:
        if "_collector" not in vars(self) or self.round:
            raise InputError("Assign a DataCollector after super().__init__(), and before play.")
        self._collector.adopt(collector)
        if collector.agent_reporters or collector.agenttype_reporters:
            self._build_contributors()

    @property
    def agents(self) -> AgentSet:
        """Everyone in the model. Under "auto", to ask builds the `contributors`."""
        if self._agents_on_request:
            self._build_contributors()
        return self._built

    @property
    def agents_by_type(self) -> dict[type, AgentSet]:
        """The `agents` of each class."""
        _ = self.agents
        return self._built_by_type

    @property
    def agent_types(self) -> list[type]:
        """The classes of the `agents`."""
        return list(self.agents_by_type)

    @property
    def contributors(self) -> AgentSet:
        """The contributors who are present, without the analyst.

        On the array engine, to ask for them builds them, and the agents play from then on.
        """
        self._build_contributors()
        return self._players(self._state.agents)

    @property
    def network(self) -> nx.Graph | None:
        """The model's own copy of who sees whom, which may be edited. Each node is a `person`."""
        return self._state.network and self._state.network.graph()

    @network.setter
    def network(self, network: nx.Graph | None) -> None:
        present = self._state.population.present
        self._state.network = None if network is None else Connections(network, present)

    @property
    def answers(self) -> NDArray:
        """The private answer of each person present."""
        self._state.disclosures.note_everyone()
        return read_only(self._state.answers[self._state.population.present])

    @property
    def prior_mean(self) -> NDArray | None:
        """The estimate that the analyst held before this wave, or None if the game has no prior."""
        return self._state.prior_mean.under(self._state.now.game, self.beta)

    @property
    def precisions(self) -> NDArray:
        """A copy of the precision of each person present."""
        now = self._state.now
        return now.play.precisions[now.here]

    @property
    def history(self) -> pd.DataFrame:
        """A row for each round so far."""
        return self.datacollector.get_model_vars_dataframe()

    @property
    def people(self) -> pd.DataFrame:
        """A row for each person present, as of the latest round."""
        if self._announced is not None:  # people are choosing, and it has the answers
            self._state.disclosures.note_everyone()
        return records.people(self._state)

    def _horizon_for(self, max_rounds: int | None, rounds: int | None) -> Horizon:
        if rounds is not None:
            return Horizon(self.round + whole_number(rounds, "rounds"), exact=True)
        most = MAX_ROUNDS if max_rounds is None else whole_number(max_rounds, "max_rounds")
        return Horizon(self.round + most)

    def _play_to(
        self,
        horizon: Horizon,
        on_round: Callable[[Self], object] | None,
        progress: Progress | None = None,
    ) -> None:
        before, self._horizon = self._horizon, horizon
        try:
            self.running = not self._is_over()
            while self.running and self.round < horizon.last_round:
                self.step()
                if progress is not None:
                    progress("Playing rounds", self.round, int(horizon.last_round))
                if on_round is not None:
                    on_round(self)
        finally:
            self._horizon = before
        self._outcome, self.running = self.outcome or "max_rounds", False

    def _check_agents(self) -> None:
        super()._check_agents()
        rounds.check_one_analyst(self)

    def _is_over(self) -> bool:
        ended = self.outcome not in (None, "max_rounds") and self._horizon.ends_early(self)
        return ended or self.round >= self._horizon.last_round

    @contextmanager
    def _holding_announcements(self) -> Iterator[None]:
        """Keep what is announced during a round until its end, so that a round has one game."""
        self._announced = []
        yield
        waiting, self._announced = self._announced, None
        for changes in waiting:
            self.announce(**changes)

    def _build_contributors(self) -> None:
        if not self._state.agents:
            self._crowd, last_id, self._last_id = None, self._last_id, 0
            with self._state.disclosures.watching():
                for person in range(self._state.population.size):
                    build_contributor(self, self._cast, person)
            self._last_id = max(self._last_id, last_id)
