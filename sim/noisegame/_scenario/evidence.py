"""Costs from evidence: the scales at which what people chose in a pilot is the equilibrium.

Between the bounds, scaleᵢ·c′(λᵢ) = gᵢ, where c is the cost at scale 1 and gᵢ = −∂f/∂λᵢ depends
only on the choices. At a bound this is an inequality, and the scale is put at its edge.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame._game import Game, Profile, problem_of
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.survey import Survey
from noisegame._tables import Table

_ROUNDING = 1e-3  # a table's precisions may pass the cap by this share
_AT_CAP = 1 - 1e-9
_NEXT_TO_NOTHING = 1e-6  # of the mean precision
# At the very edge, a linear cost would leave a person indifferent to all their choices.
_INSIDE_THE_EDGE = 1.001


def with_recovered_costs(survey: Survey, game: Game, settings: Settings, table: Table) -> Survey:
    """Return the survey with each person's scale. `game` has unit scales, GLS and no floor."""
    problem = problem_of(game)
    kept = _checked_kept(survey, settings, table)
    chosen = kept * problem.cap
    if (profile := Profile.of(problem, chosen)) is None:
        raise InputError(
            f"{table.place(_column(survey, settings))}: so many people opted out that no "
            "estimate exists, and then their choices say nothing of their costs. Use fewer "
            "features, or set cost.mean_kept instead."
        )
    with np.errstate(all="ignore"):
        flat_at_zero = problem.costs.slope(np.zeros_like(chosen)) == 0
        judged = np.where((kept == 0) & flat_at_zero, _NEXT_TO_NOTHING * chosen.mean(), chosen)
        scales = profile.gains / problem.costs.slope(judged)
    linear = _is_linear(survey)
    scales[linear & (kept == 0)] *= _INSIDE_THE_EDGE
    scales[linear & (kept == 1)] /= _INSIDE_THE_EDGE
    matters = profile.gains > 0  # someone whose features are all zero moves no estimate
    if (faulty := matters & ~((scales > 0) & (scales < np.inf))).any():
        raise InputError(
            f"{_place(survey, settings, table, faulty)}: the cost scale that explains this choice "
            f"is too extreme to compute with. Lower cost.{settings.cost.kind.shape_key}."
        )
    scales = np.where(matters, scales, np.median(scales[matters]))
    return replace(survey, contributors=survey.contributors.with_costs_times(scales))


def _checked_kept(survey: Survey, settings: Settings, table: Table) -> NDArray:
    """Return the share that each person kept, refusing choices that nobody can make."""
    if settings.cost.chosen_precision is None:
        return _kept(survey, settings)
    values, cap = survey.columns[settings.cost.chosen_precision], 1 / survey.inherent_variance
    if (faulty := values > cap * (1 + _ROUNDING)).any():
        raise InputError(
            f"{_place(survey, settings, table, faulty)}: the precision {values[faulty][0]:g} is "
            f"above an honest answer's, 1/inherent_variance = {cap:g}. Set data.inherent_variance "
            f"to the value that the pilot used (at most {1 / values.max():.6g}), or give the "
            "added noise with cost.chosen_noise_sd."
        )
    return _kept(survey, settings)


def evidence_caveats(survey: Survey, settings: Settings) -> Iterator[str]:
    """Yield what a reader must know of costs that were recovered."""
    if not settings.recovers_costs:
        return
    kept, people = _kept(survey, settings), round(survey.headcount)
    if survey.reports is not None and np.ptp(kept[kept > 0]) == 0:
        yield (
            "Every report has the same noise, and people's costs are recovered as if each had "
            "chosen it. If the questionnaire set it, it says nothing of what they would choose, "
            "and the costs are a guess: state your own with cost.mean_kept."
        )
    if settings.policy.pay or settings.privacy.max_epsilon or settings.policy.min_kept:
        yield (
            "The costs are recovered as if the pilot had no pay, no floor and no promised ε. "
            "[policy] and privacy.max_epsilon are rules for the next survey."
        )
    if honest := round(survey.contributors.total(kept == 1)):
        yield (
            f"In the pilot, {honest:,} of {people:,} people added no noise, which only "
            "bounds their costs from above. Each was given the highest cost that fits, so they "
            "add noise as soon as the survey grows. That errs towards more noise."
        )
    if out := opted_out_of_pilot(survey, settings):
        yield (
            f"In the pilot, {out:,} of {people:,} people opted out, which only bounds their "
            "costs from below. Each was given the lowest cost at which they give nothing, or with "
            "an exponent above 1, a millionth of the mean precision. What it would cost them "
            "to be made to answer is therefore unknown."
        )
        if settings.analyst.estimator == "ols":
            yield (
                "OLS needs an answer from those who opted out, so its errors follow from the cost "
                "that they were given, and not from evidence: they may be far too low or too high. "
                "Use GLS."
            )
    if _many_equilibria(survey, kept):
        yield (
            "With linear costs, the pilot's choices are one of many equilibria. All have the same "
            "standard errors, but the one shown may share the precision out differently, and so "
            "have another mean share kept."
        )
    if survey.reports is None and (kept < 1).any():
        too_high = " and the inherent variance is too high" * (not settings.data.inherent_variance)
        yield (
            "The table's answers are taken to be free of added noise. If they are the blurred "
            f"reports, then they are blurred a second time here{too_high}. In that case describe "
            "their noise under [reports] instead, and analyse them with noisegame fit."
        )


def opted_out_of_pilot(survey: Survey, settings: Settings) -> int:
    """Return how many people the evidence, if there is any, shows to have given nothing."""
    if not settings.recovers_costs:
        return 0
    return round(survey.contributors.total(_kept(survey, settings) == 0))


def _many_equilibria(survey: Survey, kept: NDArray) -> bool:
    """Whether more people are indifferent than the information has entries to pin them down."""
    linear, coefficients = _is_linear(survey), len(survey.beta)
    return (linear & (kept > 0) & (kept < 1)).sum() > coefficients * (coefficients + 1) / 2


def _is_linear(survey: Survey) -> NDArray:
    people = survey.contributors
    with np.errstate(all="ignore"):
        return people.costs.curvature(np.full(len(people), people.cap)) == 0


def _kept(survey: Survey, settings: Settings) -> NDArray:
    cost, reports, variance = settings.cost, survey.reports, survey.inherent_variance
    with np.errstate(over="ignore"):
        if reports is not None:
            kept = ~reports.refused * variance / (variance + reports.added_variances)
        elif cost.chosen_precision is not None:
            kept = survey.columns[cost.chosen_precision] * variance
        else:
            kept = variance / (variance + survey.columns[str(cost.evidence)] ** 2)
    return np.where(kept >= _AT_CAP, 1.0, kept)


def _column(survey: Survey, settings: Settings) -> str:
    return settings.cost.evidence or survey.answer_name


def _place(survey: Survey, settings: Settings, table: Table, who: NDArray) -> str:
    assert survey.source_rows is not None, "evidence comes from a table"
    return table.place(_column(survey, settings), survey.source_rows[who])
