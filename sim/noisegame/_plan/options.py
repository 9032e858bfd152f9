"""From a scenario's keys to what a plan is asked for. Nothing else in a plan reads them."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from noisegame._common import InputError
from noisegame._plan.analysis import Analysis
from noisegame._plan.goal import Goal
from noisegame._plan.policies import Keys
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusals import refuse_what_cannot_be_meant
from noisegame._plan.summary import Planner
from noisegame._plan.ways import Asked
from noisegame._scenario import GoalKeys, ResolvedScenario, Settings
from noisegame._survey import FixedNoise, Survey

_MOST_LISTED = 12


def planner_of(scenario: ResolvedScenario) -> Planner:
    """Return the planner of a scenario's goal. Nothing is solved yet."""
    settings = scenario.settings
    if settings.market is not None:
        raise InputError(f"{scenario.name} is a market, and a plan is for a survey. Use `run`.")
    scenario.refuse_prior("plan")
    names = scenario.survey.population.coefficient_names
    goal = goal_of(settings.goal, names, settings.budget.per_person if settings.budget else None)
    survey, chosen = scenario.survey, scenario.speaks_of_chosen_noise
    if survey.people.from_table:
        survey = replace(survey, sampling=survey.sampling.of_a_plan(survey.answers))
    if not chosen:  # costs then decide nothing, so no game is solved to find them
        people = survey.people.with_costs(scale=1.0, mean_kept=None, evidence=None)
        survey = replace(survey.under({}), people=people)
    analysis = Analysis(survey, goal)
    refuse_what_cannot_be_meant(analysis)
    if survey.sampling.robust and (factor := analysis.variance_at_effect) > 1:
        survey = replace(survey, sampling=replace(survey.sampling, variance_at_effect=factor))
        analysis = Analysis(survey, goal)
    patient = not settings.dynamics.given("max_rounds")
    of_no_use = settings.given("cost", "contributors")  # to a questionnaire
    asked = Asked(
        chosen_noise=chosen,
        fielded=survey.population.reports if scenario.noise_was_assigned else None,
        named=_named_design(settings),
        keys=_keys_of_a_check(settings, survey, analysis),
        to_play={"questionnaire": None} if survey.questionnaire.fixed else {},
        to_field=dict.fromkeys([*scenario.keys_of_play, *of_no_use]),
    )
    recruits = Recruits(survey, goal.contrast, patient, analysis)
    return Planner(recruits, analysis, asked, scenario.with_settings)


def _named_design(settings: Settings) -> FixedNoise | None:
    if not ((keys := settings.reports) and keys.design):
        return None
    numbers = {key: value for key, value in keys.noise.items() if not isinstance(value, str)}
    return FixedNoise(numbers, keys.response_design) if numbers == keys.noise else None


def _keys_of_a_check(settings: Settings, survey: Survey, analysis: Analysis) -> Keys:
    """Return the keys that give a study the plan's variance, level and true effect."""
    goal, stated = analysis.goal, settings.data.beta
    keys: Keys = {}
    if not settings.design.variance and (survey.sampling.robust or not survey.people.from_table):
        keys["design.variance"] = "robust"  # which gives a study the interval of `fit`
    if settings.study.given("alpha") and settings.study.alpha != goal.alpha:
        keys["study.alpha"] = goal.alpha
    if settings.data.answers != "model":
        keys["data.answers"] = "model"
    if goal.effect and len(goal.contrast) > 1 and not settings.treated_effect:
        names = survey.population.coefficient_names
        beta = dict(zip(names, stated, strict=True)) if isinstance(stated, list) else stated or {}
        places = np.flatnonzero(goal.contrast)
        keys["data.beta"] = beta | {names[place]: float(analysis.truth[place]) for place in places}
    return keys


def formula_of(scenario: ResolvedScenario) -> str | None:
    return scenario.settings.data.formula


def goal_of(keys: GoalKeys | None, names: tuple[str, ...], per_person: float | None = None) -> Goal:
    """Return the goal, refusing one that is absent or names no coefficient."""
    listed = ", ".join(f'"{name}"' for name in names[:_MOST_LISTED])
    listed += " and more" if len(names) > _MOST_LISTED else ""
    if keys is None:
        raise InputError(
            "The scenario has no goal to plan for. Add a [goal] section with a coefficient, "
            "and an effect or a margin; or use --set goal.coefficient=NAME --set "
            f"goal.effect=0.1. The coefficients are {listed}."
        )
    if not keys.given("effect", "margin"):
        raise InputError(
            "In [goal], there is nothing to reach. Add effect (the smallest worth detecting) or "
            "margin (half the width of the confidence interval)."
        )
    if (name := keys.coefficient) is not None and name not in names:
        levels = [known for known in names if name and name in known]
        near = levels or get_close_matches(name, names, 1)
        hint = f' Did you mean "{near[0]}"?' if near else ""
        raise InputError(
            f'goal.coefficient is "{name}", which is not a coefficient of the formula.{hint} '
            f"Choose from {listed}."
        )
    label = keys.label or names[0]
    stated = keys.model_dump() | ({} if keys.contrast else {"coefficient": label})
    stated |= {"power": None} if keys.margin else {}
    return Goal(
        keys.vector(names),
        label,
        keys.effect,
        keys.power,
        keys.margin,
        keys.alpha,
        keys.sides,
        per_person,
        stated,
    )
