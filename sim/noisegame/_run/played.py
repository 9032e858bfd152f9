"""A survey's game, solved and played, and the table of its people."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from noisegame._common import Array, InputError, Progress
from noisegame._game import (
    Efficiency,
    Game,
    Solution,
    built_in_cost,
    people_of,
    problem_of,
    share_leaving,
    squared_norms,
)
from noisegame._privacy import added_variance
from noisegame._run.accuracy import true_errors
from noisegame._survey import Sample, Survey, simulation_arguments

if TYPE_CHECKING:
    from noisegame._simulation import Run, Simulation

_MOST_COUNTED = 1_000_000  # people whom a table's counts turn into players


@dataclass(frozen=True, eq=False)
class Rounds:
    """How play went."""

    model: Simulation
    run: Run
    best_responses: bool  # whether everyone plays as the solver takes them to
    changed_game: bool  # whether people came or went, or the rules changed


@dataclass(frozen=True, eq=False)
class SolvedRun:
    """The game at the end of play, or as it was given if it could not be played, and solved."""

    survey: Survey
    sample: Sample
    rounds: Rounds | None
    precisions: Array  # the last round's, or without play the equilibrium's
    efficiency: Efficiency | None = None  # None if people play another game than the solver's
    optimal_pay: Array | None = None  # each row's pay that ends free-riding, if the game has one
    share_leaving: float | None = None  # who would rather leave, if the estimator is not GLS

    @classmethod
    def of(cls, survey: Survey, progress: Progress, **classes: Any) -> SolvedRun:
        """Play and solve the survey, with any `contributor` and `analyst` of the user's own."""
        progress("Setting up the game", 0, None)
        if reason := why_unplayable(survey.game):
            _refuse_what_needs_play(survey, reason, classes)
            sample, rounds = survey.as_played(survey.game), None
        else:
            sample, rounds = _play(survey, progress, classes)
        game = sample.game
        precisions = rounds.run.precisions if rounds else game.equilibrium().precisions
        if not survey.play.solvable:
            return cls(survey, sample, rounds, precisions)
        efficiency = game.efficiency()
        try:
            pay = game.optimal_pay()
        except InputError:
            pay = None
        leaving = None if game.estimator == "gls" else share_leaving(game)
        return cls(survey, sample, rounds, precisions, efficiency, pay, leaving)

    @property
    def game(self) -> Game:
        return self.sample.game

    def last_round_errors(self) -> Array | None:
        """Return the standard errors of what the analyst last received."""
        if self.rounds is None:
            return None
        if len(people := self.rounds.run.people) < len(self.sample.rows):  # too few for a game
            return np.full(self.game.features.shape[1], np.inf)
        understated = self.survey.play.violations.understating_share
        received = people["precision" if understated else "declared_precision"]
        return self.errors(received.fillna(people["precision"]).to_numpy())

    def errors(self, precisions: Array) -> Array:
        return true_errors(self.survey, self.sample, precisions)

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
        fielded, rows = self.sample.people, self.sample.rows
        own = self.rounds.run.people if self.rounds else self._at(self.game.equilibrium())
        # If too few are left for a game, the solver's is the first one, whose rows are the persons.
        persons = own.index if len(own) == len(rows) else pd.RangeIndex(len(rows))
        solver = pd.DataFrame({"cost_scale": built_in_cost(self.game).scale}, index=persons)
        if self.efficiency is not None:
            solver["equilibrium_kept"] = self.efficiency.equilibrium.kept
            solver["optimum_kept"] = self.efficiency.optimum.kept
        people = own.join(solver)
        if fielded.money_value is not None:
            people["money_paid"] = people["paid"] / fielded.money_value
            if self.optimal_pay is not None:
                people["optimal_pay"] = pd.Series(self.optimal_pay / fielded.money_value, persons)
        if fielded.source_rows is not None:
            people.insert(0, "source_row", pd.Series(fielded.source_rows[rows], persons))
        return people.reset_index()

    def _at(self, profile: Solution) -> pd.DataFrame:
        people, noise = people_of(self.game), self.survey.questionnaire.noise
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


def _play(survey: Survey, progress: Progress, classes: dict[str, Any]) -> tuple[Sample, Rounds]:
    # Mesa is slow to import.
    from noisegame._simulation import Simulation, has_game, play_out, rows_of, run_of

    progress("Solving the game", 0, None)
    model = Simulation(**simulation_arguments(survey, **classes, for_a_job=True))
    first, rows, most = model.game, rows_of(model), survey.play.dynamics.last_round
    progress("Playing rounds", 0, most)
    exact = survey.play.dynamics.rounds is not None
    play_out(model, most, exact=exact, on_round=lambda m: progress("Playing rounds", m.round, most))
    run = run_of(model)
    game, rows = (model.game, rows_of(model)) if has_game(model) else (first, rows)
    best_responses = classes["contributor"] is None and not survey.play.behaviours
    changed = not has_game(model) or game is not first
    return survey.as_played(game, rows), Rounds(model, run, best_responses, changed)


def _refuse_what_needs_play(survey: Survey, reason: str, classes: dict[str, Any]) -> None:
    play = survey.play
    asked = classes | {
        "[behaviours]": play.behaviours,
        "dynamics.rounds": play.dynamics.rounds,
        "dynamics.record_people": play.dynamics.record_people,
        "policy.refusable_min_kept": play.refusable_minimum,
        "violations.extreme_sensitivity": play.violations.extreme_sensitivity,
        "violations.understating_share": play.violations.understating_share,
    }
    for name in (name for name, value in asked.items() if value):
        raise InputError(
            f"{name} needs people who each act alone, but {reason}. Remove it, and the equilibrium "
            "is still given. Or change the counts."
        )
