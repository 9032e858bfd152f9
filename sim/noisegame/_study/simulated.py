"""A cell in which each replicate plays its own simulation, and the analyst fits where it ends."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from noisegame._common import Array, Indices
from noisegame._game import Game
from noisegame._simulation import cycle_length_of, has_game, rows_of, start_of
from noisegame._study.experiment import ANSWERS, RegressionExperiment
from noisegame._study.performance import Record
from noisegame._study.response import OWN_ANALYST, Choice, Response
from noisegame._study.samples import ReplicateFailed, Sample
from noisegame._sweep import BLOCK_SIZE, Block, Draws, Moments, mean_columns

if TYPE_CHECKING:
    from noisegame._simulation import Simulation

CURVES = ("mean_kept", "distance")
BORNE = ("kept", "privacy_cost", "cost")  # the means for each behaviour

_PLAY = 2  # a stream of its own
_OF_THE_HISTORY = ("mean_kept", "opted_out", "people", "distance", "estimation_cost")
# A curve has each of the first rounds, and then so many more. Stored progress depends on both.
_FIRST_ROUNDS, _LATER_ROUNDS = 50, 150


@dataclass(frozen=True, eq=False)
class PlayedRound:
    """A round as it was recorded, before the analyst could change the people or the rules."""

    game: Game | None
    rows: Indices
    people: pd.DataFrame
    estimate: Array | None

    @classmethod
    def of(cls, model: Simulation) -> PlayedRound:
        game, estimate = model.game if has_game(model) else None, model.analyst.estimate
        return cls(
            game, rows_of(model), model.people, None if estimate is None else estimate.copy()
        )


@dataclass
class Recorder:
    """A model reporter that keeps the rounds that may come to stand for the whole of play."""

    late_round: int  # the one that does so if play never ends
    late: PlayedRound | None = None
    ending: PlayedRound | None = None

    def note(self, model: Simulation) -> None:
        if model.round == self.late_round:
            self.late = PlayedRound.of(model)
        if model.outcome is not None:
            self.ending = PlayedRound.of(model)


@dataclass(frozen=True, kw_only=True, eq=False)
class SimulatedExperiment(RegressionExperiment):
    simulation_of: Callable[..., Simulation]  # given a sample, its answers, and further keywords
    max_rounds: int
    behaviours: Sequence[str]
    equilibrium: RegressionExperiment  # the same cell with no play, to compare with

    @property
    def fixed_response(self) -> None:
        return None

    @property
    def of_play(self) -> list[str]:
        return list(dict.fromkeys([*super().of_play, *_OF_THE_HISTORY, "rounds", "converged"]))

    def draw(self, block: Block) -> Draws:
        answer_rng, play_rng = block.rng(ANSWERS), block.rng(_PLAY)
        record, size = self.new_record(block), block.replicates
        paths = np.full((size, len(CURVES), len(self._curve_rounds)), np.nan)
        borne = np.full((size, 1 + len(BORNE), len(self.behaviours) + 1), np.nan)
        for place in range(size):
            seed, lateness = int(play_rng.integers(2**63)), play_rng.random()
            try:
                sample, answers = self.ask(answer_rng, 1)
            except ReplicateFailed as failure:
                record.failures[str(failure)] += 1
                continue
            recorder = Recorder(self.max_rounds - int(lateness * ((self.max_rounds + 1) // 2)))
            reporters = {"_study": partial(Recorder.note, recorder)}
            model = self.simulation_of(sample, answers.ravel(), rng=seed, model_reporters=reporters)
            played, measures = self._play(model, recorder, block.index * BLOCK_SIZE + place)
            rows = slice(place, place + 1)
            self._fit_round(record, rows, sample, played, model.outcome == "converged")
            record.add_play(rows, measures)
            paths[place], borne[place] = self._paths(model), self._by_behaviour(played.people)
        draws = record.draws()
        return replace(draws, values={**draws.values, "paths": paths, "borne": borne})

    def play_columns(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        bias, covariance = self.equilibrium.exact_moments
        variances = np.einsum("eii->ei", covariance)
        cost = np.nan
        if response := self.equilibrium.fixed_response:
            cost = response.choice.game.evaluate(response.choice.precisions).estimation_cost
        return super().play_columns(moments) | {
            **mean_columns("rounds", moments["rounds"]),
            **mean_columns("converged_share", moments["converged"]),
            **mean_columns("distance", moments["distance"]),
            **mean_columns("estimation_cost", moments["estimation_cost"]),
            "equilibrium_estimation_cost": cost,
            "equilibrium_se": np.sqrt(variances),
            "equilibrium_total_squared_error": self.targets.total(bias**2 + variances),
        }

    def details(self, moments: Mapping[str, Moments]) -> dict[str, dict[str, list[Any]]]:
        if not (rounds := moments["rounds"]).count:
            return {}
        response = self.equilibrium.fixed_response
        at_equilibrium = response.choice.measures["mean_kept"] if response else np.nan
        curves, paths = {"round": self._curve_rounds}, moments["paths"]
        for name, mean, sd in zip(CURVES, paths.mean, np.nan_to_num(paths.sd), strict=True):
            curves |= {name: mean, f"{name}_sd": sd}
        curves["equilibrium_kept"] = np.full(len(self._curve_rounds), at_equilibrium)
        kinds = {"behaviour": np.array([*self.behaviours, "other"])}
        for name, sums in zip(
            ("people", *BORNE), moments["borne"].sums.swapaxes(0, 1), strict=True
        ):
            kinds |= mean_columns(name, Moments(sums))
        # So far past the mean length of play, every replicate has all but surely ended.
        played = self._curve_rounds <= rounds.mean + 4 * np.nan_to_num(rounds.sd)
        return {
            "convergence": {name: values[played].tolist() for name, values in curves.items()},
            "behaviours": {
                name: each[kinds["people"] > 0].tolist() for name, each in kinds.items()
            },
        }

    def _play(
        self, model: Simulation, recorder: Recorder, replicate: int
    ) -> tuple[PlayedRound, dict[str, float]]:
        """Play to the end, and return the round that stands for it, with its measures."""
        while model.outcome is None and model.round < self.max_rounds:
            model.step()
        ending = {"rounds": model.round, "converged": model.outcome == "converged"}
        for _ in range(replicate % (cycle_length_of(model) or 1)):  # each takes the cycle's next
            model.step()
        ended = model.outcome is not None
        played, chosen = (
            (recorder.ending, model.round) if ended else (recorder.late, recorder.late_round)
        )
        assert played is not None
        history = model.datacollector.model_vars
        measures = {name: history[name][chosen - 1] for name in _OF_THE_HISTORY}
        return played, ending | {name: each for name, each in measures.items() if each < np.inf}

    def _fit_round(
        self, record: Record, rows: slice, sample: Sample, played: PlayedRound, converged: bool
    ) -> None:
        if played.game is None:
            record.failures["so many people left that no estimate exists"] += 1
            return
        design = sample.design and sample.design.take(played.rows)
        shifts = None if sample.shifts is None else sample.shifts[played.rows]
        present, people = Sample(played.game, played.rows, design, shifts), played.people
        choice = Choice(played.game, people["precision"].to_numpy(), converged)
        declared = people["declared_precision"].to_numpy()
        response = Response.of(present, choice, declared, self.fits, self.targets.contrasts)
        own = list(self.fits).index(OWN_ANALYST) if OWN_ANALYST in self.fits else None
        if own is not None:
            response.failures.pop(own, None)
        self.fit(record, rows, present, response, np.nan_to_num(people["reported"])[None])
        if own is None:
            return
        # The analyst's estimate replaces the announced estimator's, and keeps its errors.
        estimate, fit = played.estimate, response.fits.get(own)
        if estimate is None or not np.isfinite(estimate).all():
            record.failures["the analyst gave no estimate"] += 1
            record.estimates[rows, own] = np.nan
        else:
            shift = 0 if fit is None or shifts is None else fit.estimates(shifts)
            record.estimates[rows, own] = self.targets.extended(estimate) + shift

    def _by_behaviour(self, people: pd.DataFrame) -> Array:
        """Return each behaviour's number of people, and then their means. Any others come last."""
        known = len(self.behaviours)
        kinds = pd.Index(self.behaviours).get_indexer(people["behaviour"]) % (known + 1)
        sizes = np.bincount(kinds, minlength=known + 1)
        totals = np.array([np.bincount(kinds, people[name], known + 1) for name in BORNE])
        means = totals / np.where(sizes, sizes, np.nan)
        return np.vstack([sizes, np.where(np.isfinite(means), means, np.nan)])

    def _paths(self, model: Simulation) -> Array:
        """Return the curves from round 0 on. Play that has ended stays, or goes on cycling."""
        start, history = start_of(model), model.datacollector.model_vars
        values = np.array([[start[name], *history[name]] for name in CURVES])
        period, rounds, last = cycle_length_of(model) or 1, self._curve_rounds, model.round
        return values[:, np.where(rounds <= last, rounds, last - (last - rounds) % period)]

    @cached_property
    def _curve_rounds(self) -> Array:
        later = np.linspace(_FIRST_ROUNDS, max(self.max_rounds, _FIRST_ROUNDS), _LATER_ROUNDS + 1)
        rounds = np.union1d(np.arange(_FIRST_ROUNDS), later.round().astype(int))
        return rounds[rounds <= self.max_rounds]
