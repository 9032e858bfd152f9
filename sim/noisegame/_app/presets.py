"""The built-in scenarios that the page offers, and what some of them teach."""

from dataclasses import dataclass
from functools import cache

from noisegame._scenario import (
    ResolvedScenario,
    descriptions,
    example_path,
    example_paths,
    read_document,
)

PAGES = {"regression": "Regression game", "market": "Private pricing"}
FIRST = {"regression": "free_riding", "market": "pricing"}


@dataclass(frozen=True)
class Lesson:
    title: str
    advice: str


LESSONS = {
    "free_riding": Lesson(
        "Free-riding",
        "All would gain if all gave more, yet nobody does. Raise People, and each gives less.",
    ),
    "cycle": Lesson(
        "The cycle",
        "Five people move all at once, and overshoot for ever. Set Order to Shuffled to end it.",
    ),
    "linear_costs": Lesson(
        "A few carry all",
        "With linear costs a few answer for everyone. Raise Cost exponent to share the load.",
    ),
    "gls_loses": Lesson(
        "GLS loses",
        "Under GLS one does all the work. Set Estimator to OLS: both answer, and the error falls.",
    ),
    "pricing": Lesson(
        "Pricing an app",
        "Drag Privacy ε up: the seller earns more, and lying starts to pay.",
    ),
}


def page_of(scenario: ResolvedScenario) -> str:
    return "regression" if scenario.settings.market is None else "market"


@cache
def preset_names(page: str) -> list[str]:
    """Return the built-in scenarios of one page, with the lessons first."""
    names = [
        name
        for name, path in example_paths().items()
        if ("market" in read_document(path)) == (page == "market")
    ]
    return [name for name in dict.fromkeys([*LESSONS, *names]) if name in names]


def load_preset(name: str) -> ResolvedScenario:
    """Load by the full path, so that a file of that name in the working folder is never read."""
    return ResolvedScenario.load(example_path(name))


def is_preset(scenario: ResolvedScenario) -> bool:
    return scenario.source in example_paths().values()


def advice(scenario: ResolvedScenario) -> str:
    """Return a line on what to try, or else on what the scenario is."""
    if not is_preset(scenario):
        formula = scenario.settings.data.formula
        return f"Your scenario: {formula or scenario.name}"
    lesson = LESSONS.get(scenario.name)
    return lesson.advice if lesson else descriptions()[scenario.name]
