"""One cell of a regression study: people answer, add noise and report, and the analyst fits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from noisegame._common import InputError
from noisegame._game import Game
from noisegame._inference import normal_quantile
from noisegame._privacy import NOISES
from noisegame._simulation import Violations
from noisegame._study import performance
from noisegame._study.response import FitChoice, Play, Response, play_equilibrium
from noisegame._sweep import Block, Draws, Experiment, Moments, mean_columns

_ANSWERS, _NOISE = 0, 1  # Separate streams: another noise leaves the answers as they were.
_CACHED_NUMBERS, _MOST_NUMBERS = 2**16, 2**23
WORTH_COMPILING = 5000  # people; for fewer, loading numba takes longer than it saves
_FULL_SPEED_ROWS = 8  # BLAS multiplies fewer rows more slowly.


@dataclass(frozen=True)
class Resample:
    """Each replicate draws this many of the table's rows, with replacement."""

    people: int
    game_of: Callable[[NDArray], Game]  # raises InputError if those rows give no game


@dataclass(frozen=True, kw_only=True, eq=False)
class RegressionExperiment(Experiment):
    """Answers are drawn around `truth`, unless `answers` gives everyone's own."""

    game: Game
    names: Sequence[str | int]
    truth: NDArray
    fits: Mapping[str, FitChoice]
    answers: NDArray | None = None
    resample: Resample | None = None
    noise: str = "gaussian"
    hc3: bool = False
    alpha: float = 0.05
    violations: Violations = field(default_factory=Violations)
    answer_range: tuple[float, float] | None = None
    play: Play = play_equilibrium
    facts: Callable[[], Mapping[str, float]] = dict  # further columns of the summary

    @cached_property
    def fixed_response(self) -> Response | None:
        """How people respond, unless that changes from one replicate to the next."""
        if self.resample or (self.violations.extreme_sensitivity and self.answers is None):
            return None
        return self._respond(self.game, self.answers)

    def draw(self, block: Block) -> Draws:
        answer_rng, noise_rng = block.rng(_ANSWERS), block.rng(_NOISE)
        record = _Record(block.replicates, len(self.fits), len(self.truth))
        step = 1 if self.fixed_response is None else _replicates_at_once(self._people)
        for first in range(0, block.replicates, step):
            count = min(step, block.replicates - first)
            noise = self._unit_draws(noise_rng, self.noise, count)
            answers, response = self._ask(answer_rng, count)
            self._fit(response, answers, noise, record, slice(first, first + count))
        return Draws(self._scores(record), record.failures)

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        errors = moments["error"]
        columns = {
            "estimator": np.array(list(self.fits))[:, None],
            "coefficient": np.array(self.names),
            "truth": self.truth,
            **performance.measures(moments, self._exact_measures()),
            "people": self._people,
            **self.facts(),
            **mean_columns("mean_kept", moments["mean_kept"]),
            **mean_columns("opted_out", moments["opted_out"]),
            "certified": moments["uncertified"].mean == 0,
            "failed": moments["attempted"].count - errors.count,
        }
        shape = errors.count.shape
        return {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}

    @cached_property
    def exact_moments(self) -> tuple[NDArray, NDArray]:
        """Each estimator's bias and covariance, or NaN where no closed form is known."""
        shape = (len(self.fits), len(self.truth))
        bias, covariance = np.full(shape, np.nan), np.full((*shape, shape[1]), np.nan)
        drawn, response = self.answers is None, self.fixed_response
        if response is None or self.violations.clip_reports or (drawn and self.answer_range):
            return bias, covariance
        for index, fit in response.fits.items():
            inherent = self.game.inherent_variance if drawn else 0.0
            covariance[index] = fit.covariance(response.noise_sd**2 + inherent)
            bias[index] = 0.0 if self.answers is None else fit.estimates(self.answers) - self.truth
        return bias, covariance

    def _exact_measures(self) -> dict[str, NDArray]:
        bias, covariance = self.exact_moments
        reach = np.full_like(bias, np.nan)
        if self.noise == "gaussian" and self.fixed_response is not None:
            for index, fit in self.fixed_response.fits.items():
                reach[index] = normal_quantile(self.alpha) * fit.declared_errors
        sd = np.sqrt(np.einsum("eii->ei", covariance))
        return performance.exact_measures(self.truth, bias, sd, reach)

    @property
    def _people(self) -> int:
        return self.resample.people if self.resample else len(self.game.features)

    @cached_property
    def _expected_answers(self) -> NDArray:
        return self.game.features @ self.truth

    def _unit_draws(self, rng: np.random.Generator, kind: str, count: int) -> NDArray:
        if kind != "gaussian" or self._people < WORTH_COMPILING:
            return NOISES[kind].draw(rng, (count, self._people))
        return standard_normal(rng, (count, self._people))

    def _respond(self, game: Game, answers: NDArray | None) -> Response:
        return Response.of(game, answers, self.play, self.violations, self.fits)

    def _ask(self, rng: np.random.Generator, count: int) -> tuple[NDArray, Response]:
        """Return honest answers for `count` replicates, and how their givers respond."""
        if self.answers is None:
            answers = self._unit_draws(rng, "gaussian", count)
            answers *= np.sqrt(self.game.inherent_variance)
            answers += self._expected_answers
            if self.answer_range:
                answers.clip(*self.answer_range, out=answers)
            return answers, self.fixed_response or self._respond(self.game, answers[0])
        if self.resample is None:
            return self.answers, self.fixed_response or self._respond(self.game, self.answers)
        rows = rng.integers(len(self.answers), size=self._people)
        try:
            game = self.resample.game_of(rows)
        except InputError:
            return self.answers[rows], Response.failed(self._why_singular(rows))
        return self.answers[rows], self._respond(game, self.answers[rows])

    def _why_singular(self, rows: NDArray) -> str:
        drawn = self.game.features[rows] / np.abs(self.game.features).max(axis=0)
        _, values, directions = np.linalg.svd(np.linalg.qr(drawn, mode="r"))
        blind = np.abs(directions[values <= max(1e-10 * values[0], values[-1])]).max(axis=0) > 1e-7
        names = ", ".join(map(str, compress(self.names, blind)))
        return f"singular resample: the people drawn do not determine the coefficients {names}"

    def _fit(
        self, response: Response, answers: NDArray, noise: NDArray, record: _Record, rows: slice
    ) -> None:
        for reason in response.failures:
            record.failures[reason] += len(noise)
        record.play[rows] = response.mean_kept, response.opted_out, response.uncertified
        if not response.fits:
            return
        noise *= response.noise_sd
        noise += answers
        reports = self.violations.recorded(noise)
        for index, fit in response.fits.items():
            record.estimates[rows, index] = estimates = fit.estimates(reports)
            record.declared_errors[rows, index] = fit.declared_errors
            if self.hc3:
                record.hc3_errors[rows, index] = fit.hc3_errors(reports, estimates)
                quantile = -stdtrit(fit.degrees_of_freedom, self.alpha / 2)
                record.hc3_quantiles[rows, index] = quantile

    def _scores(self, record: _Record) -> dict[str, NDArray]:
        estimates, quantile = record.estimates, normal_quantile(self.alpha)
        scores = performance.error_scores(estimates, self.truth) | performance.interval_scores(
            "declared", estimates, self.truth, record.declared_errors, quantile
        )
        if self.hc3:
            scores |= performance.interval_scores(
                "hc3", estimates, self.truth, record.hc3_errors, record.hc3_quantiles
            )
        scores |= zip(("mean_kept", "opted_out", "uncertified"), record.play.T, strict=True)
        return scores | {"attempted": np.ones(len(estimates))}


class _Record:
    """A block's replicates as they come in. Whatever fails stays NaN."""

    def __init__(self, replicates: int, estimators: int, coefficients: int) -> None:
        shape = (4, replicates, estimators, coefficients)
        self.estimates, self.declared_errors, self.hc3_errors, self.hc3_quantiles = np.full(
            shape, np.nan
        )
        self.play = np.full((replicates, 3), np.nan)
        self.failures: Counter[str] = Counter()


def _replicates_at_once(people: int) -> int:
    """Enough to fit them quickly, and few enough for the cache or at least for the memory."""
    quickest = max(_CACHED_NUMBERS // people, _FULL_SPEED_ROWS)
    return max(1, min(quickest, _MOST_NUMBERS // people))


def standard_normal(rng: np.random.Generator, shape: tuple[int, int]) -> NDArray:
    """Return NumPy's own normal draws, number for number, three times as fast."""
    numbers = np.empty(shape)
    _compiled_fill()(rng, numbers.reshape(-1))
    return numbers


@cache
def _compiled_fill() -> Callable[[np.random.Generator, NDArray], None]:
    from numba import njit

    # Not one of the game's kernels: without reference counts, numba would leak every generator.
    try:
        return njit(cache=True, nogil=True)(_fill)
    except RuntimeError:  # numba found no folder that it may write
        return njit(nogil=True)(_fill)


def _fill(rng: np.random.Generator, out: NDArray) -> None:
    for index in range(len(out)):
        out[index] = rng.standard_normal()
