"""`noisegame plan`"""

from noisegame._cli.options import JsonOption, OutOption, ScenarioArgument, SetOption
from noisegame._cli.results import perform


def plan(
    source: ScenarioArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find how many people the scenario's goal needs under each design, and which policy helps.

    Writes summary.json, report.html, designs.png, error.png, designs.csv, curve.csv, policies.csv
    and sensitivity.csv.
    """
    from noisegame import _plan as job

    staged = job.Staged()
    perform(
        "plan",
        source,
        out,
        assignments,
        as_json,
        names=lambda _: job.FILE_NAMES,
        opening=staged.opening,
        work=staged.result,
    )
