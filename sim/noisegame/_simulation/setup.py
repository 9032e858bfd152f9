"""From a simulation's arguments to the state of play, and from a user's classes to agents."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, Streams, choice, float_array, read_only
from noisegame._game import Game, one_row_each, problem_of
from noisegame._privacy import NOISES
from noisegame._simulation.activation import Activation
from noisegame._simulation.agents import Contributor
from noisegame._simulation.answers import YesNoAnswer, truth_and_answers, vector
from noisegame._simulation.base import RoundModel, failure
from noisegame._simulation.fieldwork import Fieldwork
from noisegame._simulation.mixture import Cast, Mixture, cast_of
from noisegame._simulation.networks import Connections
from noisegame._simulation.prior_mean import PriorMean
from noisegame._simulation.state import PlayState, state_of


def begin_play(
    game: Game,
    seed: int,
    *,
    beta: ArrayLike | None,
    answers: ArrayLike | None,
    order: str,
    damping: float | None,
    start: str | ArrayLike,
    noise: str,
    network: object,
    refusable_min_kept: float,
    fieldwork: Fieldwork | None,
    prior_mean: ArrayLike | None = None,
    contributor: Mixture = Contributor,
) -> tuple[PlayState, Cast, NDArray]:
    """Return the state before the first round, who behaves how, and the truth."""
    if not isinstance(game, Game):
        raise InputError(
            f"A Simulation needs a Game, not {type(game).__name__}. Build one with "
            "Game(X, cost=...) or scenario.game()."
        )
    streams, kind = Streams.of(seed), NOISES[choice(noise, NOISES, "noise")]
    activation = Activation.of(order, damping, refusable_min_kept, streams.moves)
    given, (game, rows) = game, one_row_each(game)
    if game is not given:
        answers, start = (_each(each, len(given.features), rows) for each in (answers, start))
    fieldwork = fieldwork or (Fieldwork(YesNoAnswer()) if kind.yes_no_only else Fieldwork())
    truth, own = truth_and_answers(game, beta, answers, streams.answers, fieldwork.answer_kind)
    game = fieldwork.violations.game_given(game, own)
    problem = problem_of(game)
    first = activation.starting_profile(start, problem)
    state = PlayState(game, rows, own, first, activation, kind, fieldwork, streams, seed)
    state.prior_mean = PriorMean.of(game, prior_mean, seed)
    state.network = None if network is None else Connections(network, state.population.present)
    return state, cast_of(contributor, problem.floor >= problem.ceiling, seed), read_only(truth)


def admit(
    state: PlayState, beta: NDArray, features: ArrayLike, answer: float | None, like: int
) -> int:
    """Return the number of a new person, whose answer is drawn unless it is given."""
    row, kind = vector(features, "features", len(beta), "coefficient"), state.fieldwork.answer_kind
    if answer is None:
        own = kind.draw(state.streams.answers, np.array([row @ beta]), state.population.variance)
    else:
        own = kind.checked(answer, 1)
    return state.add(row, own.item(), like)


def build_contributor(model: RoundModel, cast: Cast, person: int) -> Contributor:
    state = state_of(model)
    state.expected, state.building = person, True
    agent = built(cast.factory(person), "contributor", Contributor, model, person)
    state.building = False
    return agent


def built(factory: Any, name: str, kind: type, *arguments: object) -> Any:
    """Return the agent that a user's class or function builds."""
    agent = None
    if issubclass(factory, kind) if isinstance(factory, type) else callable(factory):
        try:
            agent = factory(*arguments)
        except Exception as error:
            raise failure(f"The {name} {factory!r}", "as it was built", error)  # noqa: B904
    if not (isinstance(agent, kind) and getattr(agent, "model", None) is arguments[0]):
        raise InputError(
            f"{name} must be a subclass of {kind.__name__} that calls super().__init__(), or a "
            f"function that returns one, not {factory!r}."
        )
    return agent


def _each(values: Any, given_rows: int, rows: NDArray) -> Any:
    """Return values for each row of the game as values for each person."""
    if values is None or isinstance(values, str):
        return values
    array = float_array(values, "answers or start")
    return array[rows] if array.shape == (given_rows,) else values
