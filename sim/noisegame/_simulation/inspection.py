"""What other packages may ask of a simulation, and users may not. Arrays are for those present."""

from collections.abc import Callable
from copy import copy

import pandas as pd
from numpy.typing import NDArray

from noisegame._privacy import Accountant
from noisegame._simulation.horizon import Horizon
from noisegame._simulation.model import Simulation
from noisegame._simulation.records import people_columns
from noisegame._simulation.state import state_of


def play_out(
    model: Simulation,
    rounds: int,
    *,
    exact: bool = False,
    on_round: Callable[[Simulation], object] | None = None,
) -> None:
    """Play so many more rounds, as every job does, and leave the `outcome` of the last.

    Unless `exact`, an outcome ends play sooner if every class in the model `stops_at_rest`. A
    user's code can always end it, by setting `running` to False.
    """
    model._play_to(Horizon(model.round + rounds, exact, wary=True), on_round)  # noqa: SLF001


def is_over(model: Simulation) -> bool:
    """Say whether play ends with the current round, unless the people or the rules change."""
    return model._is_over()  # noqa: SLF001


def people_columns_of(model: Simulation) -> dict[str, NDArray]:
    """Return the columns of `model.people`."""
    return people_columns(state_of(model))


def reports_of(model: Simulation) -> NDArray:
    """Return what the analyst received from each person in the latest round: NaN for nothing."""
    state = state_of(model)
    return state.reports[state.population.present]


def accountant_of(model: Simulation) -> Accountant:
    """Return what each person has given away over all the rounds."""
    state = state_of(model)
    accountant = copy(state.accountant)
    accountant.take(state.population.present)
    return accountant


def disclosed(model: Simulation) -> NDArray:
    """Return who has no ε, since a user's code reported for them or read their answer in play."""
    state = state_of(model)
    return state.disclosures.among(state.population.present)


def equilibrium_kept_of(model: Simulation) -> float:
    """Return the mean share kept at the equilibrium of the game as it stands."""
    return state_of(model).now.equilibrium_kept


def rows_of(model: Simulation) -> NDArray:
    """Return each person's row in the game that was given. A newcomer has that of their like."""
    state = state_of(model)
    return state.source_rows(state.population.present)


def has_game(model: Simulation) -> bool:
    """Say whether those present can determine the coefficients, so that `model.game` exists."""
    return state_of(model).population.game is not None


def cycle_length_of(model: Simulation) -> int | None:
    """Return after how many rounds play repeats itself, if its outcome is a cycle."""
    return state_of(model).now.stopping_rule.period if model.outcome == "cycle" else None


def start_of(model: Simulation) -> dict[str, float]:
    """Return a row of the history for round 0, in which nobody has reported."""
    return model.datacollector.start(model)


def path_of(model: Simulation) -> pd.DataFrame:
    """Return the history, with the start as round 0."""
    start = pd.DataFrame([start_of(model)])
    return pd.concat([start, model.history], ignore_index=True) if model.round else start
