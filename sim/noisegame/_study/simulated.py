"""A cell in which each replicate plays its own simulation, and the analyst fits where it ends."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array
from noisegame._game import people_of
from noisegame._study.answers import AnswerLaw
from noisegame._study.experiment import ANSWERS, NOISE, RegressionExperiment
from noisegame._study.performance import ReplicateLog
from noisegame._study.played import CURVES, OF_THE_HISTORY, PlayedOut, Round
from noisegame._study.response import OWN_ANALYST, Response, play_equilibrium
from noisegame._study.samples import ReplicateFailed, Surveyed
from noisegame._sweep import Block, Draws, Moments, mean_columns

BORNE = ("kept", "privacy_cost", "cost")  # the means for each behaviour

_PLAY = 2  # a stream of its own
# A curve has each of the first rounds, and then so many more. Stored progress depends on both.
_FIRST_ROUNDS, _LATER_ROUNDS = 100, 100


@dataclass(frozen=True, kw_only=True, eq=False)
class SimulatedExperiment(RegressionExperiment):
    player: Callable[..., PlayedOut]  # `play`, or `play_bare` if no Mesa model is needed
    simulation_of: Callable[..., Any]  # what that plays, given a sample, its answers and a seed
    max_rounds: int
    exact: bool  # whether all of those are played, whatever the outcome
    own_code: bool = False  # a user's classes may change the game, and so its equilibrium
    deterministic: bool  # whether play depends on neither the seed nor the answers
    behaviours: Sequence[str]
    equilibrium: RegressionExperiment  # the same cell with no play, to compare with
    divisible: ClassVar[bool] = True

    @property
    def fixed_response(self) -> None:
        return None

    @property
    def of_play(self) -> list[str]:
        return list(dict.fromkeys([*super().of_play, *OF_THE_HISTORY, "rounds", "converged"]))

    def draw(self, block: Block) -> Draws:
        record, size = self.new_record(block), block.replicates
        paths = np.full((size, len(CURVES) + 1, len(self._curve_rounds)), np.nan)
        borne = np.full((size, 1 + len(BORNE), len(self.behaviours) + 1), np.nan)
        benchmarks = np.full((size, *self._first_benchmark.shape), np.nan)
        for place, replicate in enumerate(block.numbers):
            answer_rng, play_rng = (block.replicate_rng(replicate, s) for s in (ANSWERS, _PLAY))
            seed, lateness = int(play_rng.integers(2**63)), play_rng.random()
            try:
                sample, answers = self.ask(answer_rng, 1)
            except ReplicateFailed as failure:
                record.failures[str(failure)] += 1
                continue
            rows = slice(place, place + 1)
            if phases := self._phases:
                played = phases[replicate % len(phases)]
                noise_rng = block.replicate_rng(replicate, NOISE)
                reports = self.reports(noise_rng, answers, played.choice, 1)
            else:
                known = None if record.prior_means is None else record.prior_means[place]
                build = partial(self.simulation_of, sample, answers.ravel(), seed, prior_mean=known)
                played = self.player(build, self.max_rounds, replicate, lateness, exact=self.exact)
                reports = np.nan_to_num(played.round.people["reported"])[None]
            self._fit_round(record, rows, sample, played, reports)
            record.add_play(rows, played.measures)
            paths[place] = played.curves_at(self._curve_rounds)
            borne[place] = self._by_behaviour(played.round.people)
            if self._follows_the_game and played.round.game is not None:
                benchmarks[place] = self._benchmark(self._equilibrium_in(sample, played.round))
        draws = record.draws()
        values = {**draws.values, "paths": paths[:, :-1], "borne": borne}
        if self._follows_the_game:
            values |= {"benchmark": benchmarks, "equilibrium_path": paths[:, -1]}
        return replace(draws, values=values)

    def play_columns(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        cost, variances, squared_errors = (
            moments["benchmark"].mean if self._follows_the_game else self._first_benchmark
        )
        return super().play_columns(moments) | {
            **mean_columns("rounds", moments["rounds"]),
            **mean_columns("converged_share", moments["converged"]),
            **mean_columns("distance", moments["distance"]),
            **mean_columns("estimation_cost", moments["estimation_cost"]),
            "equilibrium_estimation_cost": cost,
            "equilibrium_se": np.sqrt(variances),
            "equilibrium_total_squared_error": self.targets.total(squared_errors),
        }

    def details(self, moments: Mapping[str, Moments]) -> dict[str, dict[str, list[Any]]]:
        if not (rounds := moments["rounds"]).count:
            return {}
        response = self.equilibrium.fixed_response
        at_equilibrium: Any = response.choice.measures["mean_kept"] if response else np.nan
        curves, paths = {"round": self._curve_rounds}, moments["paths"]
        for name, mean, sd in zip(CURVES, paths.mean, np.nan_to_num(paths.sd), strict=True):
            curves |= {name: mean, f"{name}_sd": sd}
        if self._follows_the_game and self.play is play_equilibrium:
            at_equilibrium = moments["equilibrium_path"].mean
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

    @property
    def _follows_the_game(self) -> bool:
        """Whether each replicate is compared with the equilibrium of the game that it came to."""
        return self.own_code and self.equilibrium.fixed_response is not None

    def _equilibrium_in(self, sample: Surveyed, last: Round) -> RegressionExperiment:
        assert last.game is not None
        answers = AnswerLaw(last.people["answer"])
        if self.answers.kind is not None:
            answers = AnswerLaw.of(self.answers.kind, last.game, self.targets.beta)
        violations = replace(self.violations, extreme_sensitivity=0.0)  # its costs have that
        table = _present(sample, last)
        return replace(self.equilibrium, table=table, answers=answers, violations=violations)

    @cached_property
    def _first_benchmark(self) -> Array:
        return self._benchmark(self.equilibrium)

    @staticmethod
    def _benchmark(equilibrium: RegressionExperiment) -> Array:
        """Return the estimation cost, each estimate's variance, and its mean squared error."""
        bias, covariance = equilibrium.exact_moments
        cost, variances = np.nan, np.einsum("eii->ei", covariance)
        if response := equilibrium.fixed_response:
            cost = response.choice.game.evaluate(response.choice.precisions).estimation_cost
        return np.array(np.broadcast_arrays(cost, variances, bias**2 + variances))

    @cached_property
    def _phases(self) -> list[PlayedOut]:
        """How play ends in every replicate, a round of its cycle each, if that is always alike."""
        if not self.deterministic:
            return []
        build = partial(self.simulation_of, self.table, None, 0)
        at_phase = partial(self.player, build, self.max_rounds, lateness=0, exact=self.exact)
        first = at_phase(0)
        return [first, *map(at_phase, range(1, first.period))] if first.period else []

    def _fit_round(
        self, record: ReplicateLog, rows: slice, sample: Surveyed, played: PlayedOut, reports: Array
    ) -> None:
        last = played.round
        if last.game is None:
            record.failures["so many people left that no estimate exists"] += 1
            return
        present, declared = _present(sample, last), last.people["declared_precision"]
        response = Response.of(present, played.choice, declared, self.fits, self.targets.contrasts)
        own = list(self.fits).index(OWN_ANALYST) if OWN_ANALYST in self.fits else None
        if own is not None:
            response.failures.pop(own, None)
        self.fit(record, rows, present, response, reports)
        if self.privacy and last.disclosed.any():  # as if they added no noise
            bare = np.where(last.disclosed, people_of(last.game).cap, played.choice.precisions)
            record.add_play(rows, self.privacy.measures(replace(played.choice, precisions=bare)))
        if own is None:
            return
        # The analyst's estimate replaces the announced estimator's, and keeps its errors.
        estimate, fit = last.estimate, response.fits.get(own)
        if estimate is None or not np.isfinite(estimate).all():
            record.failures["the analyst gave no estimate"] += 1
            record.estimates[rows, own] = np.nan
        else:
            shift = 0 if fit is None or present.shifts is None else fit.estimates(present.shifts)
            record.estimates[rows, own] = self.targets.extended(estimate) + shift

    def _by_behaviour(self, people: Mapping[str, NDArray]) -> Array:
        """Return each behaviour's number of people, and then their means. Any others come last."""
        known = len(self.behaviours)
        kinds = np.full(len(people["behaviour"]), known)
        for kind, name in enumerate(self.behaviours):
            kinds[people["behaviour"] == name] = kind
        sizes = np.bincount(kinds, minlength=known + 1)
        totals = np.array([np.bincount(kinds, people[name], known + 1) for name in BORNE])
        means = totals / np.where(sizes, sizes, np.nan)
        return np.vstack([sizes, np.where(np.isfinite(means), means, np.nan)])

    @cached_property
    def _curve_rounds(self) -> Array:
        later = np.linspace(_FIRST_ROUNDS, max(self.max_rounds, _FIRST_ROUNDS), _LATER_ROUNDS + 1)
        rounds = np.union1d(np.arange(_FIRST_ROUNDS), later.round().astype(int))
        return rounds[rounds <= self.max_rounds]


def _present(sample: Surveyed, last: Round) -> Surveyed:
    """Return those who took part in a round."""
    assert last.game is not None
    design = sample.design and sample.design.take(last.rows)
    shifts = None if sample.shifts is None else sample.shifts[last.rows]
    return Surveyed(last.game, last.rows, design, shifts)
