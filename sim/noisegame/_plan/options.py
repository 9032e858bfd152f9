"""From a scenario's keys to what a plan is asked for. Nothing else in a plan reads them."""

from difflib import get_close_matches

from noisegame._common import InputError
from noisegame._plan.goal import Goal
from noisegame._plan.recruits import Recruits
from noisegame._plan.summary import Planner
from noisegame._scenario import GoalKeys, ResolvedScenario

_MOST_LISTED = 12


def planner_of(scenario: ResolvedScenario) -> Planner:
    """Return the planner of a scenario's goal. Nothing is solved yet."""
    settings = scenario.settings
    if settings.market is not None:
        raise InputError(f"{scenario.name} is a market, and a plan is for a survey. Use `run`.")
    names = scenario.survey.population.coefficient_names
    goal = goal_of(settings.goal, names, settings.budget.per_person if settings.budget else None)
    patient = not settings.dynamics.given("max_rounds")
    return Planner(Recruits(scenario.survey, goal.contrast, patient), goal, scenario.with_settings)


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
