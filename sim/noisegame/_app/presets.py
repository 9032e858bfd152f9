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

PLAN = "plan"  # the page that has no game
PAGES = {"regression": "Regression game", "market": "Private pricing", PLAN: "Plan a survey"}
FIRST = {"regression": "free_riding", "market": "pricing"}


@dataclass(frozen=True)
class Lesson:
    title: str
    advice: str  # every claim in it is a test
    controls: tuple[str, ...] = ()  # those that the advice names


LESSONS = {
    "free_riding": Lesson(
        "Free-riding",
        "All would gain if all gave more, yet nobody does. Raise People, and each gives less. "
        "Raise Floor to 50%, and the band narrows.",
        ("data.people", "policy.min_kept"),
    ),
    "cycle": Lesson(
        "The cycle",
        "Five people move all at once, and overshoot for ever. Set Order to Shuffled to end it.",
        ("dynamics.order",),
    ),
    "linear_costs": Lesson(
        "A few carry all",
        "With linear costs a few answer for everyone. Raise Cost exponent to share the load.",
        ("cost.exponent",),
    ),
    "gls_loses": Lesson(
        "GLS loses",
        "Under GLS one does all the work. Set Estimator to OLS: both answer, and the error falls.",
        ("analyst.estimator",),
    ),
    "imitation": Lesson(
        "Imitation",
        "Whoever gives less is better off, so imitators copy them, and free-riding spreads. "
        "Set Imitator to 0%: the error is smaller.",
        ("behaviours.imitator.share",),
    ),
    "honest_few": Lesson(
        "An honest few",
        "A few honest people let the rest give less. Set Honest people to 0%: the rest give more, "
        "though the error is larger.",
        ("policy.honest_share",),
    ),
    "pay": Lesson(
        "Pay",
        "Unpaid, a crowd gives almost nothing. Raise Pay to 10: people keep at least a quarter, "
        "however far you raise People.",
        ("data.people", "policy.pay"),
    ),
    "crowding_out": Lesson(
        "Public data",
        "The analyst already has data worth 30 honest answers, so people give less. Set Public "
        "data to 0: they give twice as much, and the standard error hardly rises.",
        ("prior.honest_people",),
    ),
    "pricing": Lesson(
        "Pricing an app",
        "Drag Privacy ε up: the seller earns more, and lying starts to pay.",
        ("market.epsilon",),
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
        if ("market" in (document := read_document(path))) == (page == "market")
        and "questionnaire" not in document  # nobody plays there
    ]
    return [name for name in dict.fromkeys([*LESSONS, *names]) if name in names]


def load_preset(name: str) -> ResolvedScenario:
    """Load by the full path, so that a file of that name in the working folder is never read."""
    return ResolvedScenario.load(example_path(name))


def is_preset(scenario: ResolvedScenario) -> bool:
    return scenario.source in example_paths().values()


def lesson_titles(page: str) -> list[tuple[str, str]]:
    return [(name, LESSONS[name].title) for name in preset_names(page) if name in LESSONS]


def lesson(scenario: ResolvedScenario) -> Lesson:
    """Return the scenario's lesson, or else one that only says what the scenario is."""
    name = scenario.name
    if not is_preset(scenario):
        return Lesson(name, f"Your scenario: {scenario.settings.data.formula or name}")
    return LESSONS.get(name) or Lesson(name, descriptions()[name])
