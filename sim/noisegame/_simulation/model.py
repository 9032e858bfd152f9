"""The regression game as a Mesa model."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import mesa
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, Seed, Streams, choice, seed_from, whole_number
from noisegame._game import Game, Solution
from noisegame._privacy import NOISES, added_variance
from noisegame._simulation import records
from noisegame._simulation.activation import Dynamics
from noisegame._simulation.agents import Analyst, Contributor
from noisegame._simulation.engines import AgentEngine, ArrayEngine, check_engine
from noisegame._simulation.records import Run
from noisegame._simulation.state import State, truth_and_answers
from noisegame._simulation.violations import Violations


class Simulation(mesa.Model):
    """People play a game in rounds: each chooses a precision and reports, and the analyst fits.

    Args:
        game: the features, costs, criterion and announced estimator.
        beta: the true coefficients. Answers are drawn from them once, unless given. With
            neither, they are 0, which changes no error.
        answers: each person's own answer. Without `beta`, the truth is their least-squares fit.
        rng: a seed, or a NumPy generator to take one from.
        order: "shuffled" or "fixed", in which people move in turn, or "simultaneous".
        damping: the share of the way to their choice that people move; None is all of it.
        start: "honest", "random", or a precision for each person.
        noise: "gaussian", "laplace" or "uniform".
        engine: "agents", or "arrays", which gives the same numbers faster and has no Contributors.
        contributor: a subclass of Contributor, for another behaviour.
        refusable_min_kept: people must keep at least this share, or else opt out.
        record_people: keep everyone's precision and report in every round.

    Attributes:
        round: how many rounds have been played.
        outcome: None while play goes on, then "converged", "settled", "cycle", "trivial" or
            "max_rounds".
        game, beta, answers: what is played, the truth, and everyone's private answer.
        analyst: the agent who fits the reports, and holds the latest `estimate`.
    """

    def __init__(
        self,
        game: Game,
        *,
        beta: ArrayLike | None = None,
        answers: ArrayLike | None = None,
        rng: Seed = None,
        order: str = "shuffled",
        damping: float | None = None,
        start: str | ArrayLike = "honest",
        noise: str = "gaussian",
        engine: str = "agents",
        contributor: type[Contributor] = Contributor,
        refusable_min_kept: float = 0.0,
        record_people: bool = False,
        _violations: Violations | None = None,
        _answer_range: tuple[float, float] | None = None,
    ) -> None:
        if not isinstance(game, Game):
            raise InputError(
                f"A Simulation needs a Game, not {type(game).__name__}. Build one with "
                "Game(X, cost=...) or scenario.game()."
            )
        check_engine(engine, contributor)
        seed = seed_from(rng)
        super().__init__(rng=seed)
        self._streams = Streams.of(seed)
        self._noise = NOISES[choice(noise, NOISES, "noise")]
        self._violations = _violations or Violations()
        self.beta, self.answers = truth_and_answers(
            game, beta, answers, self._streams.answers, _answer_range
        )
        self.game = self._violations.game_given(game, self.answers)
        self._own_choices = contributor is not Contributor
        self._dynamics = Dynamics(
            self.game,
            self._streams.moves,
            order=order,
            damping=damping,
            start=start,
            refusable_min_kept=refusable_min_kept,
            best_responses=not self._own_choices,
        )

        people = len(self.answers)
        self.round = 0
        self.outcome: str | None = None
        linear = contributor.report is Contributor.report and not self._violations.clip_reports
        self._state = State(self._dynamics.play, self._noise, linear_reports=linear)
        self._record_people = record_people
        self._measures: dict[str, float] = {}
        self.datacollector = records.collector(len(self.beta), self._measures)

        play = self._dynamics.play
        self._engine = (
            AgentEngine(play, [contributor(self, person) for person in range(people)])
            if engine == "agents"
            else ArrayEngine(play)
        )
        self.analyst = Analyst(self)
        # Mesa 3.3 numbers agents in a table that would keep every model alive for good.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
        self._mid_round = False
        self._mesa_step, self.step = self.step, self._step_unless_broken  # type: ignore[method-assign]

    def step(self) -> None:
        """Play one round. After an outcome, play can still go on, and is judged afresh."""
        self._mid_round = True
        randomness = self._randomness()
        self._dynamics.play_round(self._engine)
        by_chance = randomness != self._randomness()

        variances = added_variance(self._dynamics.play.precisions, self.game.inherent_variance)
        self._gather_reports(variances)
        self.analyst.fit(self._state.reports, self._state.declared)

        self.round += 1
        status = self._dynamics.judge(by_chance=by_chance)
        self.outcome, self.running = status.outcome, status.outcome is None
        self._measures |= records.measure(self, status, self._minimiser, variances)
        self.datacollector.collect(self)
        if self._record_people:
            records.add_people(self)
        self._mid_round = False

    def run(
        self, max_rounds: int = 200, *, on_round: Callable[[Simulation], object] | None = None
    ) -> Run:
        """Play until there is an outcome, or for `max_rounds` more rounds.

        `on_round` is called with this model after each round.
        """
        for _ in range(whole_number(max_rounds, "max_rounds")):
            if self.outcome not in (None, "max_rounds"):
                break
            self.step()
            if on_round is not None:
                on_round(self)
        self.outcome = self.outcome or "max_rounds"
        self.running = False
        return Run(
            outcome=self.outcome,
            rounds=self.round,
            precisions=self.precisions,
            estimate=self.analyst.estimate,
            history=self.history,
            people=self.people,
            people_history=records.people_history(self) if self._record_people else None,
        )

    @property
    def precisions(self) -> NDArray:
        """A copy of everyone's present precision."""
        return self._dynamics.play.precisions.copy()

    @property
    def history(self) -> pd.DataFrame:
        """A row for each round so far."""
        return self.datacollector.get_model_vars_dataframe()

    @property
    def people(self) -> pd.DataFrame:
        """A row for each person, as of the latest round."""
        return records.people(self)

    @cached_property
    def _minimiser(self) -> Solution:
        # From the solver, which shares no code with the moves that it is compared with.
        return self.game.equilibrium()

    def _gather_reports(self, variances: NDArray) -> None:
        # Always a fresh draw: rescaling an old one would give the answer away.
        state, draws = self._state, self._noise.draw(self._streams.noise, len(variances))
        state.noise = self._noise.added(draws, variances, self.answers)
        state.accountant.add(variances)
        reports, declared = self._engine.reports(self.answers, state.noise)
        state.declared = self._violations.declared(declared, self.game.inherent_variance)
        state.reports = np.where(declared > 0, self._violations.recorded(reports), np.nan)

    def _randomness(self) -> object:
        """Return the state of the generators that a behaviour draws from."""
        return self._own_choices and (self.rng.bit_generator.state, self.random.getstate())

    def _step_unless_broken(self) -> None:
        # Once a step has raised, Mesa 3.5 would let every later one pass without playing.
        if self._mid_round:
            raise RuntimeError("An earlier round stopped part way. Build a new Simulation.")
        self._mesa_step()
