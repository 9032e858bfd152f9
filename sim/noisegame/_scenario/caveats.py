"""What a reader must know of a scenario, and of the keys that a job leaves out."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from noisegame._common import counted, dropped_rows, percent
from noisegame._game import LOSES_DIGITS, PAY_CAVEAT
from noisegame._scenario.document import flattened
from noisegame._scenario.evidence import evidence_caveats
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import Population
from noisegame._scenario.survey import Survey

Job = Literal["run", "study", "plan", "fit"]

_DOMINANT_SHARE = 0.9
_ROUNDING = 1e-9
_ROUNDS = ("dynamics.damping", "dynamics.start", "behaviours", "network")
_IN_TURN = ("dynamics.order", "dynamics.max_rounds")  # a refusable minimum is played by these
_DESIGN_EFFECT = (
    "its errors are those of people who are sampled independently. Only a plan applies that "
    "factor. To test a design, name its columns"
)
_SIMULATE = 'To see what play does, run a study with study.play = "simulated"'
# For each job: keys that would change its answer if it read them, and what it does instead.
_LEFT_OUT: dict[str, dict[tuple[str, ...], str]] = {
    "run": {("design.design_effect",): _DESIGN_EFFECT},
    "study": {("design.design_effect",): _DESIGN_EFFECT},
    "plan": {
        (*_ROUNDS, *_IN_TURN): f"it takes everyone to play the equilibrium. {_SIMULATE}",
        ("violations",): "it takes the model's assumptions to hold. A study shows what they do",
    },
    "fit": {
        ("design.design_effect",): _DESIGN_EFFECT,
        ("data.inherent_variance", "data.beta", "data.people"): (
            "it estimates everything from the reports in the table"
        ),
        ("analyst.estimator",): "it gives both GLS and OLS, and says which to trust",
        ("violations",): "it fits the reports as they are, and corrects for no violation",
    },
}


def of_the_table(population: Population, settings: Settings) -> Iterator[str]:
    """Yield the caveats that need no costs and no game."""
    yield from dropped_rows(population.rows_dropped)
    yield from population.caveats
    if population.design.condition >= LOSES_DIGITS:
        yield "The features are nearly collinear, so figures may keep fewer than 6 digits."
    answers = population.table_answers
    two_values = answers is not None and len(np.unique(answers)) == 2 < population.headcount
    if two_values and not settings.yes_no and not settings.data.given("answer_type"):
        yield (
            f'"{population.answer_name}" has only two values, and is treated as a number with a '
            'normal error. If it is a yes/no answer, set data.answer_type = "yes_no": answers are '
            "then drawn as 0 or 1, and people flip them."
        )


def of_the_game(survey: Survey, settings: Settings) -> Iterator[str]:
    """Yield the caveats about the costs, and about the model that answers are drawn from."""
    yield from dominant_coefficient(survey, settings)
    yield from evidence_caveats(survey, settings)
    if settings.reports is not None:
        yield (
            "The table holds blurred reports, so no noise is added to them. The coefficients and "
            "the inherent variance are fitted to them, unless [data] sets those, and new answers "
            "come from that model. For the reports' own estimates, use noisegame fit."
        )
        if not settings.recovers_costs:
            yield (
                "[cost] sets people's costs, so the noise that they chose is not used for them. To "
                "recover the costs from it, remove cost.mean_kept, cost.scale and cost.at_people."
            )
    if settings.yes_no and settings.data.answers == "model":
        chances = survey.features @ survey.beta
        if outside := survey.contributors.mean(np.abs(chances - 0.5) > 0.5 + _ROUNDING):
            yield (
                f"The fitted chance of a yes lies outside [0, 1] for {percent(outside, 2)} of "
                f"people (it runs from {chances.min():.3g} to {chances.max():.3g}). Their answers "
                "are drawn at a chance of 0 or 1, which biases the linear fit. Put a numeric "
                "feature into bands, or add the interactions."
            )
    if settings.policy.pay:
        yield PAY_CAVEAT
    if settings.network and not {"imitator", "reciprocator"} & {*settings.behaviours.stated}:
        yield (
            "[behaviours] has no imitators or reciprocators, so [network] matters only if a "
            "behaviour of your own looks at its neighbours."
        )


def dominant_coefficient(survey: Survey, settings: Settings) -> Iterator[str]:
    """Yield a caveat if one coefficient is nearly all that the trace measures."""
    variances = survey.honest_variances
    share = variances.max() / variances.sum()
    is_trace = settings.contributors.criterion == "trace"
    if is_trace and len(variances) > 1 and share > _DOMINANT_SHARE:
        yield (
            f'"{survey.coefficient_names[variances.argmax()]}" makes up {percent(share)} of the '
            "trace, so people care for little else, and the result depends on the features' "
            'units. Consider criterion = "prediction" under [contributors].'
        )


def broken_promise(population: Population, settings: Settings) -> Iterator[str]:
    """Yield a caveat if real reports hold less noise than `privacy.max_epsilon` promises."""
    reports, promised = population.reports, settings.privacy.max_epsilon
    if reports is None or reports.epsilons is None or promised is None:
        return
    if exposed := int((reports.epsilons > promised * (1 + 1e-3)).sum()):  # levels are rounded
        yield (
            f"privacy.max_epsilon promises ε ≤ {promised:g}, but in the table "
            f"{counted(exposed, 'report')} had too little noise for that."
        )


def left_out(job: Job, settings: Settings, *, simulated: bool) -> Iterator[str]:
    """Yield a caveat for the keys that a job does not read, and that would change its answer."""
    stated = [*flattened(settings.model_dump(exclude_defaults=True, exclude={"sweep"}))]
    rules = dict(_LEFT_OUT[job])
    if job == "study":
        stated += settings.sweep
        if not simulated:
            rules[*_ROUNDS, *_IN_TURN] = f"it is of the equilibrium. {_SIMULATE}"
        if settings.goal and settings.goal.alpha != settings.study.alpha:
            rules["goal.alpha",] = (
                f"its tests have the level study.alpha = {settings.study.alpha:g}"
            )
    if job in ("run", "plan") and settings.robust and not settings.data.without_table:
        for key in settings.data.given("inherent_variance", *["beta"] * settings.yes_no):
            yield (
                "The robust errors take the answers' own variance from the table's residuals, "
                f'whatever data.{key} says. To use the stated model, set design.variance = "model".'
            )
    if settings.policy.refusable_min_kept and settings.dynamics.order != "simultaneous":
        stated = [key for key in stated if key not in _IN_TURN]
    for keys, instead in rules.items():
        found = [key for key in keys if any(f"{each}.".startswith(f"{key}.") for each in stated)]
        if names := [key if "." in key else f"[{key}]" for key in found]:
            yield f"This {job} leaves out {', '.join(names)}: {instead}."
