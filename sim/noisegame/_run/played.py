"""A scenario's game, solved and played, and the table of its people."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from noisegame._common import Array, Indices, InputError, Progress
from noisegame._game import (
    Efficiency,
    Game,
    Solution,
    built_in_cost,
    people_of,
    problem_of,
    squared_norms,
)
from noisegame._privacy import added_variance
from noisegame._run.errors import StandardErrors
from noisegame._scenario import ResolvedScenario

if TYPE_CHECKING:
    from noisegame._simulation import Analyst, Mixture, Run, Simulation

_MOST_COUNTED = 1_000_000  # people whom a table's counts turn into players


@dataclass(frozen=True, eq=False)
class Rounds:
    """How play went."""

    model: Simulation
    run: Run
    best_responses: bool  # whether everyone plays as the solver takes them to
    changed_game: bool  # whether people came or went, or the rules changed


@dataclass(frozen=True, eq=False)
class Played:
    """The game as it stood at the end of play, or as it was given if it could not be played."""

    scenario: ResolvedScenario
    game: Game
    rows: Indices  # the scenario's row behind each of the game's
    rounds: Rounds | None

    @classmethod
    def of(
        cls,
        scenario: ResolvedScenario,
        contributor: Mixture | None,
        analyst: Callable[[Simulation], Analyst] | None,
        progress: Progress,
    ) -> Played:
        """Play the scenario. Its game is solved when a figure needs it."""
        settings = scenario.settings
        progress("Setting up the game", 0, None)
        given = scenario.survey.game
        if reason := why_unplayable(given):
            _refuse_what_needs_play(scenario, reason, contributor=contributor, analyst=analyst)
            return cls(scenario, given, np.arange(len(given.features)), None)

        from noisegame._simulation import has_game, rows_of  # Mesa is slow to import

        progress("Solving the game", 0, None)
        model = scenario.simulation(contributor=contributor, analyst=analyst)
        first, rows, most = model.game, rows_of(model), settings.dynamics.max_rounds
        progress("Playing rounds", 0, most)
        run = model.run(most, on_round=lambda model: progress("Playing rounds", model.round, most))
        game, rows = (model.game, rows_of(model)) if has_game(model) else (first, rows)
        best_responses = contributor is None and not settings.behaviours.total_share
        changed = not has_game(model) or game is not first
        return cls(scenario, game, rows, Rounds(model, run, best_responses, changed))

    @cached_property
    def efficiency(self) -> Efficiency | None:
        """None with a minimum that people may refuse, as the solver's game is then another."""
        return None if self.scenario.settings.policy.refusable_min_kept else self.game.efficiency()

    @cached_property
    def errors(self) -> StandardErrors:
        return StandardErrors(self.scenario, self.game, self.rows)

    @cached_property
    def last_round_errors(self) -> Array | None:
        """The standard errors of what the analyst last received."""
        if self.rounds is None:
            return None
        if len(people := self.rounds.run.people) < len(self.rows):  # too few are left for a game
            return np.full(self.game.features.shape[1], np.inf)
        understated = self.scenario.survey.play.violations.understating_share
        received = people["precision" if understated else "declared_precision"]
        return self.errors.at(received.fillna(people["precision"]).to_numpy())

    @cached_property
    def precisions(self) -> Array:
        """Those of the last round, or without play the equilibrium's."""
        return self.rounds.run.precisions if self.rounds else self.game.equilibrium().precisions

    @cached_property
    def optimal_pay(self) -> Array | None:
        """Each row's pay that ends free-riding, or None where the game defines none."""
        try:
            return self.game.optimal_pay() if self.efficiency else None
        except InputError:
            return None

    def traits(self) -> pd.DataFrame:
        """Return what each row keeps, beside the things that explain it."""
        people, rows = people_of(self.game), problem_of(self.game).design.rows
        counts = np.broadcast_to(people.counts, len(rows))
        solved = self.efficiency is not None and (not self.rounds or self.rounds.best_responses)
        as_played = not solved and len(self.precisions) == len(rows)
        precisions = self.precisions if as_played else self.game.equilibrium().precisions
        columns = {
            "kept": precisions / people.cap,
            "leverage": squared_norms(rows, np.eye(rows.shape[1])) / np.where(counts, counts, 1),
            "cost_scale": built_in_cost(self.game).scale,
            "count": counts,
        }
        return pd.DataFrame(columns)[counts > 0]

    def people(self) -> pd.DataFrame:
        """Return a row for each person: the last round's choice and report, then the solver's."""
        survey = self.errors.survey
        own = self.rounds.run.people if self.rounds else self._at(self.game.equilibrium())
        # If too few are left for a game, the solver's is the first one, whose rows are the persons.
        persons = own.index if len(own) == len(self.rows) else pd.RangeIndex(len(self.rows))
        solver = pd.DataFrame({"cost_scale": built_in_cost(self.game).scale}, index=persons)
        if self.efficiency is not None:
            solver["equilibrium_kept"] = self.efficiency.equilibrium.kept
            solver["optimum_kept"] = self.efficiency.optimum.kept
        people = own.join(solver)
        if survey.money_value is not None:
            people["money_paid"] = people["paid"] / survey.money_value
            if self.optimal_pay is not None:
                people["optimal_pay"] = pd.Series(self.optimal_pay / survey.money_value, persons)
        if survey.source_rows is not None:
            people.insert(0, "source_row", pd.Series(survey.source_rows[self.rows], persons))
        return people.reset_index()

    def _at(self, profile: Solution) -> pd.DataFrame:
        people, noise = people_of(self.game), self.scenario.settings.noise
        variances = added_variance(profile.precisions, people.inherent_variance)
        columns = {
            "count": people.counts,
            "precision": profile.precisions,
            "kept": profile.kept,
            "noise_sd": np.sqrt(variances),
            noise.setting_name: noise.setting(variances),
            "privacy_cost": people.costs.value(profile.precisions),
            "paid": people.pay * profile.kept,
        }
        return pd.DataFrame(columns).rename_axis("person")


def why_unplayable(game: Game) -> str | None:
    """Return why the game's rows cannot be turned into people who each act alone, if so."""
    people = people_of(game)
    counts = np.asarray(people.counts)
    if not np.allclose(counts, counts.round(), 1e-9, 0):
        return "the counts are not whole numbers of people"
    if people.headcount > max(_MOST_COUNTED, len(people)):
        return f"the counts add up to more than {_MOST_COUNTED:,} people"
    return None


def _refuse_what_needs_play(scenario: ResolvedScenario, reason: str, **classes: object) -> None:
    settings = scenario.settings
    asked = classes | {
        "[behaviours]": settings.behaviours.total_share,
        "dynamics.record_people": settings.dynamics.record_people,
        "policy.refusable_min_kept": settings.policy.refusable_min_kept,
        "violations.extreme_sensitivity": settings.violations.extreme_sensitivity,
        "violations.understating_share": settings.violations.understating_share,
    }
    for name in (name for name, value in asked.items() if value):
        raise InputError(
            f"{name} needs people who each act alone, but {reason}. Remove it, and the equilibrium "
            "is still given. Or change the counts."
        )
