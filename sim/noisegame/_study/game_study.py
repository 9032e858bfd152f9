"""`monte_carlo`: repeat one game's survey, and measure its estimators."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from noisegame._common import (
    Caveat,
    InputError,
    NoisegameWarning,
    Seed,
    check_size,
    choice,
    one_thread,
    real_number,
    seed_from,
    warn,
    whole_number,
)
from noisegame._game import (
    ESTIMATORS,
    Estimator,
    Game,
    check_gls,
    one_row_each,
    people_of,
    take_people,
)
from noisegame._privacy import NOISES, Noise
from noisegame._simulation import NumberAnswer, YesNoAnswer, truth_and_answers
from noisegame._study.answers import AnswerLaw
from noisegame._study.experiment import RegressionExperiment
from noisegame._study.performance import Targets
from noisegame._study.response import Choice, ChoiceRule, FitChoice, play_equilibrium
from noisegame._study.samples import Resample, Surveyed, everyone
from noisegame._study.words import HEADLINE, caveats
from noisegame._sweep import Tally, blocks, headline

Fits = str | Iterable[str] | Mapping[str, str | Estimator] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MonteCarlo:
    """How estimators performed over many replicates of one survey.

    Attributes:
        summary: a row per estimator and coefficient. A column `x_mcse` is the Monte Carlo
            standard error of `x`, and a column `exact_…` is NaN where no closed form is known.
        covariances: by estimator, the (d, d) covariance of its estimates over the replicates.
        exact_covariances: the same, from the closed form.
    """

    summary: pd.DataFrame
    covariances: dict[str, NDArray]
    exact_covariances: dict[str, NDArray]

    def __repr__(self) -> str:
        return repr(self._headline())

    def _repr_html_(self) -> str:
        return self._headline().to_html(notebook=True, max_rows=60)

    def _headline(self) -> pd.DataFrame:
        return headline(self.summary, HEADLINE, swept=())


@one_thread()
def monte_carlo(
    game: Game,
    *,
    beta: ArrayLike | None = None,
    answers: ArrayLike | None = None,
    resample: int | None = None,
    replicates: int = 1000,
    rng: Seed = None,
    fit: Fits = None,
    noise: str = "gaussian",
    hc3: bool = False,
    alpha: float = 0.05,
    precisions: ArrayLike | None = None,
) -> MonteCarlo:
    """Repeat the survey at the game's equilibrium: draw answers and noise, and fit.

    Args:
        game: Who takes part. They respond to its announced estimator. If it has a prior, each
            replicate draws its own prior mean around the truth.
        beta: The true coefficients, around which each replicate draws answers. Zero by default.
        answers: Everyone's own answer, in place of `beta`. The truth is their least-squares fit,
            and only the added noise varies.
        resample: With `answers`, draw this many people with replacement in each replicate, and
            solve their game.
        replicates: How many times to repeat.
        rng: A seed or a NumPy generator.
        fit: The estimators fitted to the same reports, which changes nobody's play: a list of
            "gls", "ols" and "best", or a dictionary from labels to these or to an `Estimator`.
            By default, the announced one.
        noise: "gaussian", "laplace" or "uniform", at equal variance. With "randomised_response"
            the answers are 0 or 1, and are drawn with the chance Xβ of a 1.
        hc3: Also judge HC3 intervals, beside those from the declared precisions.
        alpha: Intervals have level 1 − alpha, and power is that of the two-sided test of zero.
        precisions: What people give in place of the equilibrium's: a number, or one for each row,
            between the game's floor and its ceiling.

    Returns:
        A `summary` of bias, error, coverage and power, each with its Monte Carlo standard error
        (Morris, White and Crowther, 2019), and the `covariances` beside the `exact_covariances`.

    Example:
        Four people each keep half of their precision, so their mean has variance 1/2.

        >>> import noisegame as ng
        >>> game = ng.Game([[1.0]] * 4, cost=ng.PowerCost(scale=0.25, exponent=2))
        >>> ng.monte_carlo(game, replicates=200, rng=0).exact_covariances["gls"].round(3)
        array([[0.5]])
    """
    if not isinstance(game, Game):
        raise InputError(
            f"monte_carlo needs a Game, not a {type(game).__name__}. For a scenario, use study()."
        )
    if beta is not None and answers is not None:
        raise InputError("With answers, the truth is their least-squares fit. Leave out beta.")
    if real_number(alpha, "alpha", above=0) >= 1:
        raise InputError(f"alpha is {alpha:g}, but must be below 1. For 95% intervals it is 0.05.")
    replicates, seed = whole_number(replicates, "replicates", at_least=2), seed_from(rng)
    truth, own = truth_and_answers(game, beta, answers, np.random.default_rng(seed), NumberAnswer())
    fits = _fits(game, fit)
    kind = NOISES[choice(noise, NOISES, "noise")]
    if not (resampled := resample is not None):
        table = everyone(game, means_suffice=kind.name == "gaussian" and not hc3)
        fits = {label: _for_each_person(each, game, table) for label, each in fits.items()}
    else:
        table = Surveyed(game, np.arange(len(own)))
    experiment = RegressionExperiment(
        table=table,
        answers=_answers(table, truth, None if answers is None else own, kind),
        targets=Targets(names=range(len(truth)), beta=truth, alpha=float(alpha), hc3=bool(hc3)),
        fits=fits,
        noise=kind,
        resample=None if resample is None else _resample(game, resample, answers, fits),
        play=play_equilibrium
        if precisions is None
        else _playing(game, precisions, resampled=resampled),
        money_value=1.0 if np.any(game.pay) else None,
    )
    with warnings.catch_warnings():
        if resampled:  # what each replicate's game would say is said once, below
            warnings.simplefilter("ignore", NoisegameWarning)
        summary, covariances = _repeat(experiment, seed, replicates)
    warn(*caveats(summary, (), resampled=resampled, at_equilibrium=precisions is None))
    return MonteCarlo(
        summary=summary,
        covariances=dict(zip(fits, covariances, strict=True)),
        exact_covariances=dict(zip(fits, experiment.exact_moments[1], strict=True)),
    )


def _repeat(
    experiment: RegressionExperiment, seed: int, replicates: int
) -> tuple[pd.DataFrame, NDArray]:
    total, origin, products = None, None, 0.0
    for block in blocks(seed, 0, replicates):
        draws = experiment.draw(block)
        total = Tally.of(draws, block.replicates).after(total)
        if origin is None:  # near the mean, so that a large bias cancels no digits
            origin = total.by_quantity()["error"].sums[1]
        shifted = np.nan_to_num(draws.values["error"] - origin).transpose(1, 0, 2)
        products += shifted.mT @ shifted
    assert total is not None
    errors = total.by_quantity()["error"]
    count = np.where(errors.count > 1, errors.count, np.nan)[:, :, None]
    shift = (errors.mean - origin)[:, :, None]
    return pd.DataFrame(total.rows(experiment)), (products - count * shift * shift.mT) / (count - 1)


def _answers(table: Surveyed, beta: NDArray, own: NDArray | None, noise: Noise) -> AnswerLaw:
    game = table.game
    if own is not None:
        if noise.yes_no_only and not np.isin(own, (0, 1)).all():
            raise InputError(f'noise="{noise.name}" flips answers of 0 and 1, so give only those.')
        return AnswerLaw(own[table.rows])
    kind, means = YesNoAnswer() if noise.yes_no_only else NumberAnswer(), game.features @ beta
    if np.any(kind.impossible(means)):
        said = (
            f"The chances of a yes, Xβ, run from {means.min():.3g} to {means.max():.3g}. They "
            "are clipped to [0, 1], which biases the estimates."
        )
        warn(Caveat("chances_outside", said), stacklevel=3)
    return AnswerLaw.of(kind, game, beta)


def _playing(game: Game, precisions: ArrayLike, *, resampled: bool) -> ChoiceRule:
    given = game.evaluate(precisions)
    certified = given.certified and not resampled
    return lambda played, rows: Choice(played, given.precisions[rows], certified)


def _for_each_person(fit: FitChoice, game: Game, table: Surveyed) -> FitChoice:
    """An estimator's weight for a row is shared out among the row's people."""
    if table.game is game or not isinstance(fit, Estimator):
        return fit
    return one_row_each(game.replace(estimator=fit))[0].estimator


def _fits(game: Game, fit: Fits) -> dict[str, FitChoice]:
    if fit is None:
        return {game.estimator if isinstance(game.estimator, str) else "announced": None}
    if isinstance(fit, Mapping):
        pairs = [(str(label), each) for label, each in fit.items()]
    else:
        several = isinstance(fit, Iterable) and not isinstance(fit, str)
        listed: list = list(fit) if several else [fit]
        pairs = [("custom" if isinstance(each, Estimator) else str(each), each) for each in listed]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise InputError(
            'fit needs at least one estimator, each under its own name: ["gls", "ols"], or '
            '{"mine": estimator, "gls": "gls"}.'
        )
    for _, each in pairs:
        if not isinstance(each, Estimator):
            choice(each, (*ESTIMATORS, "best"), "fit")
        check_gls(people_of(game).prior, each)
    return dict(pairs)


def _resample(
    game: Game, people: object, answers: ArrayLike | None, fits: Mapping[str, FitChoice]
) -> Resample:
    if answers is None:
        raise InputError("resample draws people with their own answers, so it needs answers=.")
    if any(isinstance(each, Estimator) for each in (game.estimator, *fits.values())):
        raise InputError(
            "An Estimator's weights belong to particular people, so they cannot be resampled. "
            'Announce "gls" or "ols", and fit these or "best".'
        )
    coefficients = game.features.shape[1]
    count = whole_number(people, "resample", at_least=1 if people_of(game).prior else coefficients)
    check_size(count, coefficients)
    return Resample(count, partial(take_people, game.replace(counts=1)))
