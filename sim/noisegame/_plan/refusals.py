"""What a plan refuses, since no size would answer it."""

from dataclasses import replace

import numpy as np

from noisegame._common import InputError, percent
from noisegame._plan.analysis import Analysis
from noisegame._survey import Guarantee, Survey

_ROUNDED_SHARES = 0.5  # rounded shares add up to within this of 1, or of 100


def refuse_what_cannot_be_meant(analysis: Analysis) -> None:
    survey = analysis.survey
    if survey.people.from_table:
        _of_the_table(survey)
    if survey.answers.kind.yes_no:
        _of_a_prevalence(analysis)


def _of_the_table(survey: Survey) -> None:
    population, costs = survey.population, survey.people.costs
    total = population.headcount
    like_shares = total < 1 + _ROUNDED_SHARES or abs(total - 100) < _ROUNDED_SHARES
    if like_shares and not population.whole and survey.sampling.robust:
        raise InputError(
            f"data.counts adds up to {total:g}, so it holds shares, and the table shows no "
            "variance. Give numbers of people, or set data.inherent_variance."
        )
    if population.table_answers is not None:  # they set the variance, so must be in the range
        own = replace(survey.people, answers=replace(survey.answers, origin="table"))
        Guarantee.of(survey.questionnaire, survey.people.uncalibrated, own, survey.play)
    if costs.mean_kept is not None and costs.at_people is None:
        raise InputError(
            f"A plan for chosen noise needs cost.at_people: the size of survey in which people "
            f"keep {percent(costs.mean_kept, 3)} of their precision (cost.mean_kept). They keep "
            "less in a larger one, so the plan turns on it. If the guess is about a survey of "
            f"the table's size, set cost.at_people = {max(round(total), 1)}."
        )


def _of_a_prevalence(analysis: Analysis) -> None:
    goal = analysis.goal
    key, size = ("effect", goal.effect) if goal.effect else ("margin", goal.wanted_margin or 0.0)
    spans = np.ptp(analysis.survey.population.features, axis=0)
    # A slope can pass 1 where its feature varies by less than 1.
    if abs(size) > max(np.max(np.abs(goal.contrast) / np.where(spans, spans, 1)), 1):
        raise InputError(
            f"goal.{key} is {size:g}, but the answer is yes or no, and a prevalence lies from 0 "
            f"to 1. Write {abs(size):g} percentage points as {abs(size) / 100:g}."
        )
    if (null := analysis.null) is not None and not 0 <= null <= 1:
        raise InputError(
            f"With one group, the test is against the prevalence less goal.effect, which is "
            f"{null:.3g} here, outside 0 to 1. Give a smaller effect, or change its sign."
        )
