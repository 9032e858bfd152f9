"""The arguments that `run`, `study` and `plan` all take."""

from os import PathLike

from noisegame._errors import InputError
from noisegame._jobs.progress import Progress
from noisegame._scenario.scenario import Scenario

ScenarioLike = Scenario | str | PathLike[str]


def as_scenario(scenario: ScenarioLike) -> Scenario:
    """Return the scenario, loading it if it is a file's path or a built-in name."""
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str | PathLike):
        raise InputError(
            f"This needs a Scenario, a file's path or a built-in name, not a "
            f"{type(scenario).__name__}. Give a DataFrame to Scenario.from_frame, and a Game to "
            "Simulation or monte_carlo."
        )
    return Scenario.load(scenario)


def as_progress(progress: Progress | None) -> Progress:
    """Return a function to report to, which for None does nothing."""
    if progress is None:
        return lambda stage, done, total: None
    if not callable(progress):
        raise InputError("progress must be a function of (stage, done, total), or None.")
    return progress
