"""`noisegame run`, `plan`, `questionnaire` and `fit`, which take the same arguments."""

from collections.abc import Callable
from functools import cache

from noisegame._cli.options import JsonOption, OutOption, ScenarioArgument, SetOption
from noisegame._cli.results import Steps, perform


def _command(job: Callable[[], Steps]) -> Callable[..., None]:
    """Return the command with this job's name and help."""

    def command(
        source: ScenarioArgument,
        out: OutOption = None,
        assignments: SetOption = None,
        as_json: JsonOption = False,
    ) -> None:
        perform(job.__name__, job(), source, out, assignments, as_json)

    command.__name__, command.__doc__ = job.__name__, job.__doc__
    return command


@_command
def run() -> Steps:
    """Play a scenario, and report what becomes of the estimate.

    Writes summary.json, report.html, history.csv and people.csv.
    """
    from noisegame import _run as job

    return Steps(job.run, job.file_names, job.opening)


@_command
def plan() -> Steps:
    """Find how many people the scenario's goal needs under each design, and which policy helps.

    Writes summary.json, report.html, designs.png, error.png, designs.csv, curve.csv, policies.csv
    and sensitivity.csv.
    """
    from noisegame import _plan as job
    from noisegame._scenario import resolve

    planning = cache(job.Planning)  # so that the opening's games are solved once
    return Steps(
        lambda scenario, progress: planning(resolve(scenario)).result(progress),
        lambda _: job.FILE_NAMES,
        lambda scenario, progress: planning(resolve(scenario)).opening(progress),
    )


@_command
def questionnaire() -> Steps:
    """Write a question that adds the noise on the respondent's device.

    Writes form.xlsx for ODK and KoboToolbox, question.html for any web form, and fit.toml.
    """
    from noisegame import _questionnaire as job

    return Steps(job.questionnaire, lambda _: job.FILE_NAMES, to_open=("question", "question.html"))


@_command
def fit() -> Steps:
    """Estimate a regression from reports that people really blurred.

    Writes summary.json, report.html and coefficients.csv, and for a logit margins.csv.
    """
    from noisegame import _fit as job

    return Steps(job.fit, lambda _: job.FILE_NAMES)
