"""A scenario as a Mesa model with flat keywords, which Mesa's own tools need."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING, Any

from noisegame._common import InputError, Seed, seed_from
from noisegame._scenario.resolved import ResolvedScenario
from noisegame._scenario.scenario import Scenario, ScenarioLike, resolve
from noisegame._simulation import Analyst, Horizon, Mixture, Simulation
from noisegame._survey import simulation_arguments

if TYPE_CHECKING:
    import networkx as nx


class ScenarioModel(Simulation):
    """A `Simulation` of a scenario, for `mesa.batch_run` and `SolaraViz`.

    It stops running after `dynamics.rounds`, or else at an outcome or after `dynamics.max_rounds`.
    With a class of your own it plays all of those, unless the class `stops_at_rest`. `run()` does
    likewise. Any [sweep] is left to Mesa.

    Args:
        source: A `Scenario`, a file's path or a built-in name.
        rng: The seed of play. The keyword `seed` draws the people too. With neither, the
            scenario's people play afresh each time.
        contributor: As for `Simulation`, in place of the scenario's [behaviours].
        analyst: A subclass of `Analyst`.
        network: A networkx graph, in place of the scenario's [network].
        agent_reporters: Mesa's reporters for each contributor.
        model_reporters: Mesa's reporters for the model.
        scenario: Mesa's own object of that name, which its Reset button passes. It is not used.
        **kwargs: Scenario keys to change, such as `**{"data.people": 500}`. A number may come as
            text, as it does from a text box.

    Example:
        >>> import noisegame as ng
        >>> model = ng.ScenarioModel("cycle", **{"dynamics.damping": 0.5})
        >>> model.run_model()
        >>> model.outcome
        'converged'
    """

    def __init__(
        self,
        source: ScenarioLike = "free_riding",
        rng: Seed = None,
        *,
        contributor: Mixture | None = None,
        analyst: Callable[[Simulation], Analyst] | None = None,
        network: "nx.Graph | None" = None,
        agent_reporters: Mapping[str, Any] | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        scenario: object = None,
        **kwargs: Any,  # SolaraViz on Mesa 3.3 takes no other name
    ) -> None:
        if isinstance(scenario, Scenario | str | PathLike):
            raise InputError("Mesa keeps the name scenario for itself. Give yours as source=.")
        keys = {key: _typed(value) for key, value in kwargs.items()}
        if isinstance(source, str | PathLike):  # the keys may be what makes the file usable
            resolved = ResolvedScenario.load(source, settings=keys)
        else:
            resolved = resolve(source).with_settings(keys).check()
        seed = seed_from(_typed(rng)) if keys.get("seed") is None else _typed(rng)
        arguments = simulation_arguments(resolved.survey, contributor, analyst, seed)
        if network is not None:
            arguments["network"] = network
        super().__init__(
            **arguments, agent_reporters=agent_reporters, model_reporters=model_reporters
        )
        self._dynamics = resolved.survey.play.dynamics
        self._horizon = self._horizon_for(None, None)

    def step(self) -> None:
        """Play one round, and stop running if it was the last."""
        super().step()
        if self.round >= self._horizon.last_round:
            self._outcome = self.outcome or "max_rounds"

    def _horizon_for(self, max_rounds: int | None, rounds: int | None) -> Horizon:
        if max_rounds is None and rounds is None:
            max_rounds, rounds = self._dynamics.max_rounds, self._dynamics.rounds
        return super()._horizon_for(max_rounds, rounds)._replace(wary=True)


def _typed(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value)
    return value
