"""One cell of a regression study: people answer, add noise and report, and the analyst fits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array, Flags
from noisegame._game import people_of
from noisegame._inference import Fit
from noisegame._privacy import Flips, Noise
from noisegame._simulation import NumberAnswer, Violations
from noisegame._study.answers import AnswerLaw
from noisegame._study.performance import ReplicateLog, Targets, measures
from noisegame._study.privacy import OF_PRIVACY, Privacy
from noisegame._study.response import Choice, ChoiceRule, FitChoice, Response, play_equilibrium
from noisegame._study.samples import ReplicateFailed, Resample, Surveyed
from noisegame._sweep import Block, Draws, Experiment, Moments, mean_columns

ANSWERS, NOISE = 0, 1  # Separate streams: another noise leaves the answers as they were.
_PRIOR = 3  # and simulated play has 2
_CACHED_NUMBERS, _MOST_NUMBERS = 2**16, 2**23
_NEGLIGIBLE = 1e-6
_FULL_SPEED_ROWS = 8  # BLAS multiplies fewer rows more slowly.


@dataclass(frozen=True, kw_only=True, eq=False)
class RegressionExperiment(Experiment):
    table: Surveyed  # those who are asked, or from whom they are resampled
    answers: AnswerLaw
    targets: Targets
    fits: Mapping[str, FitChoice]
    noise: Noise
    flips: Flips | None = None  # if a questionnaire's design sets them for everyone
    resample: Resample | None = None
    violations: Violations = field(default_factory=Violations)
    play: ChoiceRule = play_equilibrium
    money_value: float | None = None  # of one unit of money, if what is paid is to be given
    privacy: Privacy | None = None
    facts: Mapping[str, float] = field(default_factory=dict)  # further columns of the summary

    @cached_property
    def _shared_play(self) -> Response | ReplicateFailed | None:
        """How people respond, unless that changes from one replicate to the next."""
        own = self.answers.means if self.answers.kind is None else None
        if self.resample or (self.violations.extreme_sensitivity and own is None):
            return None
        try:
            return self._respond(self.table, own)
        except ReplicateFailed as failure:
            return failure

    @property
    def fixed_response(self) -> Response | None:
        return self._shared_play if isinstance(self._shared_play, Response) else None

    def draw(self, block: Block) -> Draws:
        answer_rng, noise_rng = block.rng(ANSWERS), block.rng(NOISE)
        record = self.new_record(block)
        if isinstance(self._shared_play, ReplicateFailed):
            record.failures[str(self._shared_play)] = block.replicates
            return record.draws()
        step = 1 if self.fixed_response is None else _replicates_at_once(len(self.table.rows))
        for first in range(0, block.replicates, step):
            count = min(step, block.replicates - first)
            try:
                sample, answers = self.ask(answer_rng, count)
                response = self.fixed_response or self._respond(sample, answers.ravel())
            except ReplicateFailed as failure:
                record.failures[str(failure)] += 1
                self.noise.draw(noise_rng, round(self.people))  # so that later draws stay in step
                continue
            reports = self.reports(noise_rng, answers, response.choice, count)
            self.fit(record, slice(first, first + count), sample, response, reports)
        return record.draws()

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        errors = moments["error"]
        # Denial shrinks every coefficient alike, unless a prior holds them back.
        denial = 0 if people_of(self.table.game).prior else self.violations.direct_denial
        columns = {
            "estimator": np.array(list(self.fits))[:, None],
            "coefficient": np.array(self.targets.names),
            "truth": self.targets.truth,
            **measures(moments, self._exact_measures(), self.targets),
            "people": moments["people"].mean if "people" in self.of_play else self.people,
            **self.facts,
            **({"direct_bias": -denial * self.targets.truth} if denial else {}),
            **self._privacy_columns(moments),
            **self.play_columns(moments),
            "certified": moments["uncertified"].mean == 0,
            "failed": moments["attempted"].count - errors.count,
        }
        shape = errors.count.shape
        return {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}

    @property
    def people(self) -> float:
        headcount = self.resample.people if self.resample else people_of(self.table.game).headcount
        return int(headcount) if headcount % 1 == 0 and headcount < 2**63 else headcount

    @property
    def of_play(self) -> list[str]:
        """What is recorded of each replicate's play. Stored progress depends on this list."""
        names = ["mean_kept", "opted_out", "uncertified"]
        names += ["payments"] if self.money_value else []
        names += OF_PRIVACY if self.privacy and self.privacy.by_replicate else []
        return names + (["people"] if self.resample and self.table.design else [])

    def play_columns(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name in ("mean_kept", "opted_out", *(["payments"] if self.money_value else [])):
            columns |= mean_columns(name, moments[name])
        if (response := self.fixed_response) and response.doubtful:
            columns["vanishing"] = response.choice.measures["vanishing"]
        return columns

    def _privacy_columns(self, moments: Mapping[str, Moments]) -> dict[str, float]:
        choice = self.fixed_response.choice if self.fixed_response else None
        return self.privacy.columns(choice, moments, self.people) if self.privacy else {}

    def new_record(self, block: Block) -> ReplicateLog:
        means = None
        if prior := people_of(self.table.game).prior:
            rngs = (block.replicate_rng(number, _PRIOR) for number in block.numbers)
            means = np.array([prior.draw_mean(rng, self.targets.beta) for rng in rngs])
        return ReplicateLog(block.replicates, len(self.fits), self.targets, self.of_play, means)

    def ask(self, rng: np.random.Generator, count: int) -> tuple[Surveyed, Array]:
        """Return those who are asked, and their honest answers in `count` replicates."""
        if self.resample:
            return self.resample.draw(rng, self.table, self.answers, self.targets.names)
        return self.table, self.answers.draw(rng, count)

    def fit(
        self,
        record: ReplicateLog,
        rows: slice,
        sample: Surveyed,
        response: Response,
        reports: Array,
    ) -> None:
        for reason in response.failures.values():
            record.failures[reason] += len(reports)
        played = dict(response.choice.measures)
        played["payments"] /= self.money_value or 1
        if response.doubtful and not self.fixed_response:  # with fixed people, "vanishing" says so
            played["uncertified"] = True
        if self.privacy and self.privacy.by_replicate:
            played |= self.privacy.measures(response.choice)
        record.add_play(rows, played)
        if sample.shifts is not None:
            reports = reports + sample.shifts
        for index, fit in response.fits.items():
            if index not in response.inferences:
                response.inferences[index] = self.targets.inferences(fit, self._flips(response))
            record.add_fit(rows, index, response.inferences[index], reports)

    def _flips(self, response: Response) -> Flips | None:
        """Return the chances with which yes/no answers are flipped, unless noise is added."""
        variances = response.choice.added_variances
        if self.flips is not None:
            return self.flips
        if not self.targets.yes_no or (self.noise.additive and variances.any()):
            return None
        chances = self.noise.setting(variances)
        return Flips(chances, chances)

    @cached_property
    def exact_moments(self) -> tuple[Array, Array]:
        """Each estimator's bias and covariance, or NaN where no closed form is known."""
        shape = (len(self.fits), len(self.targets.names))
        bias, covariance = np.full(shape, np.nan), np.full((*shape, shape[1]), np.nan)
        response, own = self.fixed_response, self.answers.variances
        if response is None or own is None or self.violations.clip_reports:
            return bias, covariance
        choice = response.choice
        if self.play is play_equilibrium and not choice.certified:
            return bias, covariance
        means, added = self.answers.means, choice.added_variances
        variances = added + own
        if self.flips is not None or self.violations.misreports:
            reporting = self.violations.reporting_at(self.noise, added, self.flips)
            variances = reporting.variances(means) + added * self.noise.additive
            means = reporting.means(means)
        # Every fit is unbiased for means on the regression, and this makes that exactly 0.
        departures = means - self.table.game.features @ self.targets.beta
        for index, fit in response.fits.items():
            covariance[index] = fit.covariance(variances) + fit.prior_covariance
            bias[index] = fit.estimates(departures)
            if np.any(choice.vanishing):
                unsure = _rests_on(choice.vanishing, fit, choice, covariance[index].diagonal())
                bias[index, unsure] = np.nan
                covariance[index][unsure[:, None] | unsure] = np.nan
        return bias, covariance

    def _exact_measures(self) -> dict[str, Array]:
        bias, covariance = self.exact_moments
        errors = np.full_like(bias, np.nan)
        normal = self.noise.name == "gaussian" and self.answers.is_normal
        normal = normal and not self.violations.misreports
        if normal and self.fixed_response and not self.targets.robust:
            for index, fit in self.fixed_response.fits.items():
                errors[index] = fit.declared_errors
        return self.targets.exact_measures(bias, np.sqrt(np.einsum("eii->ei", covariance)), errors)

    def _respond(self, sample: Surveyed, answers: Array | None) -> Response:
        game = sample.game if answers is None else self.violations.game_given(sample.game, answers)
        choice = self.play(game, sample.rows)
        true = np.where(choice.reporting, choice.precisions, 0)
        declared = self.violations.declared(true, game.inherent_variance)
        return Response.of(sample, choice, declared, self.fits, self.targets.contrasts)

    def reports(
        self, rng: np.random.Generator, answers: Array, choice: Choice, count: int
    ) -> Array:
        answers = np.broadcast_to(answers, (count, len(choice.precisions)))
        violations = self.violations
        if self.noise.name == "gaussian" and not violations.misreports:
            # A row's mean report is normal too.
            reports = NumberAnswer().draw(rng, answers, choice.mean_noise_variances)
        else:
            draws = violations.draw(rng, self.noise, answers.shape)
            variances = choice.added_variances
            reports = violations.added(draws, self.noise, variances, answers, self.flips)
            reports += answers
        return violations.recorded(reports)


def _rests_on(people: Flags, fit: Fit, choice: Choice, variances: Array) -> NDArray[np.bool_]:
    """Return which variances owe a digit that is shown to these people's noise."""
    theirs = fit.covariance(choice.added_variances * people).diagonal()
    return ~(theirs <= _NEGLIGIBLE * variances)


def _replicates_at_once(people: int) -> int:
    """Enough to fit them quickly, and few enough for the cache or at least for the memory."""
    quickest = max(_CACHED_NUMBERS // people, _FULL_SPEED_ROWS)
    return max(1, min(quickest, _MOST_NUMBERS // people))
