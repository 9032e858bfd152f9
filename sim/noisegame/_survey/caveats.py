"""What a reader must know of a survey, whichever job they asked for."""

from collections.abc import Iterator

import numpy as np

from noisegame._common import Caveat, counted, dropped_rows, percent
from noisegame._game import LOSES_DIGITS, PAY_CAVEAT
from noisegame._survey.evidence import Choices
from noisegame._survey.survey import Survey

_DOMINANT_SHARE = 0.9
_ROUNDED_LEVELS = 1e-3  # by this share, a table's ε may pass the promise


def survey_caveats(survey: Survey) -> list[Caveat]:
    """Return those about the data, and then those about the game."""
    return [*_of_the_table(survey), *_of_the_game(survey)]


def report_caveats(survey: Survey) -> list[Caveat]:
    """Return those about real reports, which need no costs and no game."""
    return [*_of_the_table(survey), *_of_the_promise(survey)]


def _of_the_table(survey: Survey) -> Iterator[Caveat]:
    population = survey.population
    yield from dropped_rows(population.rows_dropped)
    yield from population.caveats
    if population.design.condition >= LOSES_DIGITS:
        yield Caveat(
            "nearly_collinear",
            "The features are nearly collinear, so figures may keep fewer than 6 digits.",
        )
    answers = population.table_answers
    two_values = answers is not None and len(np.unique(answers)) == 2 < population.headcount
    declared = survey.answers.kind_stated or survey.answers.kind.range
    if two_values and not declared:
        yield Caveat(
            "two_values",
            f'"{population.answer_name}" has only two values, and is treated as a number with a '
            "normal error. If it is a yes/no answer, make yes 1 and no 0 with data.recode. If it "
            'is not, set data.answer_type = "number".',
        )


def _of_the_game(survey: Survey) -> Iterator[Caveat]:
    people, play, choices = survey.baseline, survey.play, survey.people.choices
    if survey.people.from_table and people.criterion == "trace":  # only ever by request
        shares = people.honest_variances / people.honest_variances.sum()
        if len(shares) > 1 and shares.max() > _DOMINANT_SHARE:
            yield Caveat(
                "dominant_coefficient",
                f'"{people.coefficient_names[shares.argmax()]}" makes up {percent(shares.max())} '
                "of the trace, so people care for little else, and the result depends on the "
                "features' units. Without contributors.criterion it does not.",
            )
    if choices is not None:
        yield from _of_the_evidence(survey, choices)
    if people.reports is not None:
        yield Caveat(
            "table_of_reports",
            "The table holds blurred reports, so no noise is added to them. The coefficients and "
            "the inherent variance are fitted to them, unless [data] sets those, and new answers "
            "come from that model. For the reports' own estimates, use noisegame fit.",
            routine=True,
        )
        if choices is None and survey.questionnaire.fixed is None:
            yield Caveat(
                "choices_unused",
                "[cost] sets people's costs, so the noise that they chose is not used for them. To "
                "recover the costs from it, remove cost.mean_kept, cost.scale and cost.at_people.",
                routine=True,
            )
    means = people.means
    outside = people.contributors.mean(people.answer_kind.impossible(means))
    if outside and survey.answers.drawn:
        yield Caveat(
            "chances_outside",
            f"The fitted chance of a yes lies outside [0, 1] for {percent(outside, 2)} of "
            f"people (it runs from {means.min():.3g} to {means.max():.3g}). Their answers "
            "are drawn at a chance of 0 or 1, which biases the linear fit. Put a numeric "
            "feature into bands, or add the interactions.",
        )
    if play.pay:
        yield PAY_CAVEAT
    if play.network and not {"imitator", "reciprocator"} & {*play.behaviours}:
        yield Caveat(
            "network_unused",
            "[behaviours] has no imitators or reciprocators, so [network] matters only if a "
            "behaviour of your own looks at its neighbours.",
            routine=True,
        )


def _of_the_evidence(survey: Survey, choices: Choices) -> Iterator[Caveat]:
    kept, reports, play = choices.kept, choices.people.reports, survey.play
    people = round(choices.people.headcount)
    if reports is not None and np.ptp(kept[kept > 0]) == 0:
        yield Caveat(
            "same_noise_for_all",
            "Every report has the same noise, and people's costs are recovered as if each had "
            "chosen it. If the questionnaire set it, it says nothing of what they would choose, "
            "and the costs are a guess: state your own with cost.mean_kept.",
        )
    elif reports is not None and reports.assigned:
        yield Caveat(
            "costs_from_assigned_noise",
            "The table's noise was assigned, and people's costs are recovered as if each had "
            "chosen it, so they are a guess. State your own with cost.mean_kept, or field one "
            "arm's noise with [questionnaire].",
        )
    if play.pay or survey.questionnaire.max_epsilon or play.floor:
        yield Caveat(
            "pilot_had_no_rules",
            "The costs are recovered as if the pilot had no pay, no floor and no promised ε. "
            "[policy] and privacy.max_epsilon are rules for the next survey.",
        )
    if choices.honest:
        yield Caveat(
            "honest_in_pilot",
            f"In the pilot, {choices.honest:,} of {people:,} people added no noise, which only "
            "bounds their costs from above. Each was given the highest cost that fits, so they "
            "add noise as soon as the survey grows. That errs towards more noise.",
        )
    if choices.opted_out:
        yield Caveat(
            "opted_out_of_pilot",
            f"In the pilot, {choices.opted_out:,} of {people:,} people opted out, which only "
            "bounds their costs from below. Each was given the lowest cost at which they give "
            "nothing, or with an exponent above 1, a millionth of the mean precision. What it "
            "would cost them to be made to answer is therefore unknown.",
        )
        if play.estimator == "ols":
            yield Caveat(
                "ols_needs_leavers",
                "OLS needs an answer from those who opted out, so its errors follow from the cost "
                "that they were given, and not from evidence: they may be far too low or too high. "
                "Use GLS.",
            )
    if choices.among_many_equilibria:
        yield Caveat(
            "many_equilibria",
            "With linear costs, the pilot's choices are one of many equilibria. All have the same "
            "standard errors, but the one shown may share the precision out differently, and so "
            "have another mean share kept.",
        )
    if reports is None and (kept < 1).any():
        too_high = (
            "" if survey.answers.stated_variance else " and the inherent variance is too high"
        )
        yield Caveat(
            "answers_taken_as_honest",
            "The table's answers are taken to be free of added noise. If they are the blurred "
            f"reports, then they are blurred a second time here{too_high}. In that case describe "
            "their noise under [reports] instead, and analyse them with noisegame fit.",
        )


def _of_the_promise(survey: Survey) -> Iterator[Caveat]:
    reports, promised = survey.population.reports, survey.questionnaire.max_epsilon
    if reports is None or reports.epsilons is None or promised is None:
        return
    too_little = reports.epsilons > promised * (1 + _ROUNDED_LEVELS)
    if exposed := round(survey.population.row_counts[too_little].sum()):
        yield Caveat(
            "broken_promise",
            f"privacy.max_epsilon promises ε ≤ {promised:g}, but in the table "
            f"{counted(exposed, 'report')} had too little noise for that.",
        )
