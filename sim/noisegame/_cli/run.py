"""`noisegame run`"""

from noisegame._cli.options import JsonOption, OutOption, ScenarioArgument, SetOption
from noisegame._cli.results import perform


def run(
    source: ScenarioArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a scenario, and report what becomes of the estimate.

    Writes summary.json, report.html, history.csv and people.csv.
    """
    from noisegame import _run as job

    perform(
        "run",
        source,
        out,
        assignments,
        as_json,
        names=job.file_names,
        opening=job.opening,
        work=lambda scenario, progress: job.run(scenario, progress=progress),
    )
