"""The designs that a survey allows for: no noise, noise that is fixed, or as people choose."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from noisegame._common import Array
from noisegame._plan.analysis import Analysis
from noisegame._plan.curve import Fixed, Strategic
from noisegame._plan.designs import (
    AS_FIELDED,
    CHOSEN,
    CHOSEN_PAID,
    HONEST,
    QUESTIONNAIRE,
    Blurring,
    WayToAsk,
    level_keys,
)
from noisegame._plan.money import PAY
from noisegame._plan.policies import Keys, in_place_of
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._privacy import UNNAMED_DESIGNS, Flips, Noise
from noisegame._survey import FixedNoise, Questionnaire, Reports, Sample

_NOBODY_CHOOSES = {"policy.honest_share": 1}  # all add the least noise that they may


class Asked(NamedTuple):
    """What a scenario asks of a plan, beside its goal."""

    chosen_noise: bool
    fielded: Reports | None  # the table's, if their noise was assigned
    named: FixedNoise | None  # that noise, if it is one named design for all
    keys: Keys  # that a study needs to check any of the designs
    to_play: Keys  # that remove a questionnaire, beside which nobody plays
    to_field: Keys  # that remove the keys of play, which a questionnaire refuses


def designs_of(
    recruits: Recruits, analysis: Analysis, asked: Asked, own: Strategic | None
) -> Iterator[WayToAsk]:
    """Yield the honest design, the fixed ones as they would lead, and last the `own` chosen."""
    play, questionnaire = recruits.survey.play, recruits.survey.questionnaire
    promise, unruled = questionnaire.max_epsilon, recruits.unruled
    no_promise: Keys = {} if promise is None else {"privacy.max_epsilon": None}
    played, fielded = asked.keys | asked.to_play, asked.keys | asked.to_field
    obeyed = played | in_place_of(play, _NOBODY_CHOOSES)
    if asked.fielded and own is None:  # else a study would take the assigned noise for choices
        obeyed["cost.scale"] = 1
    unflipped = Flips(0.0, 0.0) if questionnaire.answer_kind.yes_no else None
    curve = Fixed(unruled.asking(questionnaire.noise, unflipped), 0.0)
    yield WayToAsk(HONEST, curve, analysis, obeyed | no_promise, flips=unflipped)
    if level := questionnaire.fixed:
        blurring = _of_levels(questionnaire, level)
        yield _fixed(QUESTIONNAIRE, unruled, analysis, fielded, blurring)
    if len(questionnaire.levels) > 1:
        fielded = fielded | {"questionnaire.levels": None}
    promising = [replace(questionnaire, noise=noise) for noise in questionnaire.promising_noises]
    for each in sorted(promising if promise else [], key=lambda each: each.least_variance):
        noise, variance, epsilon = each.noise, each.least_variance, promise or math.inf
        level = FixedNoise.at(float(noise.setting(variance)), yes_no=noise.yes_no_only)
        if level.noise is noise and noise.yes_no_only == questionnaire.answer_kind.yes_no:
            keys, blurring = (
                fielded | _keys(level),
                Blurring(noise, variance, epsilon, epsilon, level),
            )
        else:  # no questionnaire adds this noise, but people who are held to the promise do
            keys = obeyed | {"contributors.noise": noise.name}
            blurring = Blurring(noise, variance, epsilon, epsilon)
        yield _fixed(f"fixed_{noise.name}", unruled, analysis, keys, blurring)
    if asked.fielded and asked.fielded.added_variances.any():  # or else it is the honest design
        yield _as_fielded(unruled, analysis, asked.fielded, asked.named, fielded | no_promise)
    if own is None:
        return
    if play.pay:
        unpaid = strategic_curve(recruits.under({PAY: 0}))
        yield WayToAsk(CHOSEN, unpaid, analysis, played | {PAY: 0})
    yield WayToAsk(CHOSEN_PAID if play.pay else CHOSEN, own, analysis, played)


def _keys(level: FixedNoise) -> Keys:
    return {f"questionnaire.{key}": value for key, value in level_keys(level).items()}


def _of_levels(questionnaire: Questionnaire, noisiest: FixedNoise) -> Blurring:
    """The noisiest level sets the size, and the least noisy one the ε."""
    ends, (weakest, *others) = questionnaire.answer_range, questionnaire.levels
    epsilon = weakest.epsilon(ends[1] - ends[0]) if ends else math.inf
    median = math.nan if others else epsilon
    return Blurring(noisiest.noise, noisiest.variance(0), epsilon, median, noisiest)


def _fixed(
    name: str, recruits: Recruits, analysis: Analysis, keys: Keys, blurring: Blurring
) -> WayToAsk:
    """Return a design that gives everyone the same noise."""
    noise, flips = blurring.noise, blurring.level.flips if blurring.level else None
    assert isinstance(noise, Noise)
    recruits = recruits.asking(noise, flips)
    if flips is None or flips.false_yes == flips.false_no:
        curve = Fixed(recruits, blurring.median_variance)
    else:  # the variance depends on the answer, and so the weights must not follow it
        curve = Fixed(recruits, partial(_added, flips, analysis), ols=True)
    return WayToAsk(name, curve, analysis, keys, blurring, flips)


def _added(flips: Flips, analysis: Analysis, sample: Sample) -> Array:
    chances = analysis.chances(sample)
    return chances * flips.variance(1) + (1 - chances) * flips.variance(0)


def _as_fielded(
    recruits: Recruits, analysis: Analysis, reports: Reports, named: FixedNoise | None, keys: Keys
) -> WayToAsk:
    heard, counts = ~reports.refused, recruits.survey.baseline.row_counts
    mean = float(np.average(reports.added_variances, weights=heard * counts))
    epsilons = math.inf, math.inf
    if reports.epsilons is not None:
        epsilons = float(np.max(reports.epsilons[heard])), float(np.median(reports.epsilons[heard]))
    if level := _one_level(reports, named):
        blurring = Blurring(reports.noise, mean, *epsilons, level)
        return _fixed(AS_FIELDED, recruits, analysis, keys | _keys(level), blurring)
    # Sizes count completed answers, so a refusal stands for a report with the mean noise.
    added = np.where(heard, reports.added_variances, mean)
    curve = Fixed(recruits.asking(reports.noise, None), added, ols=reports.estimator == "ols")
    blurring = Blurring(reports.noise, math.nan, *epsilons)
    return WayToAsk(AS_FIELDED, curve, analysis, None, blurring, row_flips=reports.flips)


def _one_level(reports: Reports, named: FixedNoise | None) -> FixedNoise | None:
    """Return the noise of the reports, if it was the same for all."""
    heard, flips = ~reports.refused, reports.flips
    columns = (flips.false_yes, flips.false_no) if flips else (np.sqrt(reports.added_variances),)
    settings = np.array([np.broadcast_to(column, np.shape(heard))[heard] for column in columns])
    if np.ptp(settings, axis=1).any():
        return None
    if flips is None:
        return FixedNoise.at(float(settings[0, 0]), yes_no=False)
    a, b = settings[:, 0].tolist()
    if (
        named
        and (own := named.flips)
        and np.allclose(np.hstack([own.false_yes, own.false_no]), [a, b])
    ):
        return named
    a, b = (a, b) if a + b < 1 else (1 - a, 1 - b)  # the same design, with its codes reversed
    if math.isclose(a, b):
        return FixedNoise.at(a, yes_no=True)
    return FixedNoise({"false_yes": a, "false_no": b}, UNNAMED_DESIGNS[1])
