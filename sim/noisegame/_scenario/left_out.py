"""The keys that a job leaves out, and that would change its answer."""

from collections.abc import Iterator
from typing import Literal

from noisegame._common import Caveat
from noisegame._scenario.document import flattened
from noisegame._scenario.keys.settings import Settings
from noisegame._survey import Survey

Job = Literal["run", "study", "plan", "fit"]

_ROUNDS = ("dynamics.damping", "dynamics.start", "dynamics.rounds", "behaviours", "network")
_IN_TURN = ("dynamics.order", "dynamics.max_rounds")  # a refusable minimum is played by these
_SIMULATE = 'To see what play does, run a study with study.play = "simulated"'
_OF_PLAY = (
    "contributors.noise", "policy", "dynamics", "behaviours", "network", "privacy.delta",
    "violations.understating_share", "violations.declared_fraction",
    "violations.extreme_sensitivity",
)  # fmt: skip
# One scenario serves a plan, which compares chosen noise by these, and its questionnaire.
_OF_PEOPLE = ("cost", "contributors.criterion", "contributors.accuracy_value")
# For each job: keys that would change its answer if it read them, and what it does instead.
_LEFT_OUT: dict[str, dict[tuple[str, ...], str]] = {
    "run": {},
    "study": {},
    "plan": {
        (*_ROUNDS, *_IN_TURN): f"it takes everyone to play the equilibrium. {_SIMULATE}",
        (*_OF_PLAY[-3:], "violations.clip_reports"): (
            "it takes the model's assumptions to hold. A study shows what they do"
        ),
    },
    "fit": {
        ("data.inherent_variance", "data.beta", "data.people"): (
            "it estimates everything from the reports in the table"
        ),
        ("violations",): "it fits the reports as they are, and corrects for no violation",
    },
}


def keys_of_play(settings: Settings) -> list[str]:
    """Return those of the keys and sections about people's own choice of noise that are stated."""
    stated = flattened(settings.model_dump(exclude_defaults=True, exclude={"sweep"}))
    found = [key for key, value in stated.items() if value not in (0, {})] + [*settings.sweep]
    found += ["contributors.noise"] if settings.contributors.given("noise") else []
    keys = [key for key in _OF_PLAY if any(f"{each}.".startswith(f"{key}.") for each in found)]
    keys += ["study.play"] if settings.study.play == "simulated" else []
    keys += ["analyst.estimator"] if settings.analyst.estimator == "best" else []
    return keys + (["study.fit"] if "best" in (settings.study.fit or ()) else [])


def left_out(job: Job, settings: Settings, survey: Survey, *, simulated: bool) -> Iterator[Caveat]:
    """Yield a caveat for the keys that a job does not read, and that would change its answer."""
    stated = [*flattened(settings.model_dump(exclude_defaults=True, exclude={"sweep"}))]
    rules = dict(_LEFT_OUT[job])
    if job != "fit":
        rules["reports.link",] = "the game is linear, and only fit reads the link"
        if settings.reports and settings.reports.disobeying_share is None:
            rules["reports.disobedience",] = (
                "only fit estimates the share. Give its estimate as reports.disobeying_share"
            )
    elif (blurred := settings.reports) and (
        blurred.link != "linear" or (blurred.disobedience and blurred.disobeying_share is None)
    ):
        stated += [f"analyst.{key}" for key in settings.analyst.given("estimator")]
        rules["analyst.estimator",] = "that chooses between the fits of least squares"
    if job in ("run", "study"):
        rules["reports.assigned",] = (
            "its people choose their noise, at costs that the table implies"
        )
        if survey.questionnaire.fixed:
            rules[_OF_PEOPLE] = "[questionnaire] sets the noise, so nobody weighs their privacy"
    if job == "study":
        stated += settings.sweep
        if not simulated:
            rules[*_ROUNDS, *_IN_TURN] = f"it is of the equilibrium. {_SIMULATE}"
        if settings.goal and settings.goal.alpha != settings.study_alpha:
            rules["goal.alpha",] = (
                f"its tests have the level study.alpha = {settings.study.alpha:g}"
            )
    if job in ("run", "plan") and survey.sampling.robust and survey.people.from_table:
        unread = () if survey.answers.kind.equal_variances else ("beta",)
        for key in settings.data.given("inherent_variance", *unread):
            yield Caveat(
                "stated_model_unused",
                "The robust errors take the answers' own variance from the table's residuals, "
                f"whatever data.{key} says. To use the stated model, set "
                'design.variance = "model".',
            )
    if not survey.play.solvable and settings.dynamics.order != "simultaneous":
        stated = [key for key in stated if key not in _IN_TURN]
    for keys, instead in rules.items():
        found = [key for key in keys if any(f"{each}.".startswith(f"{key}.") for each in stated)]
        if names := [key if "." in key else f"[{key}]" for key in found]:
            yield Caveat("keys_left_out", f"This {job} leaves out {', '.join(names)}: {instead}.")
