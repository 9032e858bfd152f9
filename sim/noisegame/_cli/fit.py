"""`noisegame fit`"""

from noisegame._cli.options import JsonOption, OutOption, ScenarioArgument, SetOption
from noisegame._cli.results import perform


def fit(
    source: ScenarioArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate a regression from reports that people really blurred.

    Writes summary.json, report.html and coefficients.csv.
    """
    from noisegame import _fit as job

    perform(
        "fit",
        source,
        out,
        assignments,
        as_json,
        names=lambda _: job.FILE_NAMES,
        work=lambda scenario, progress: job.fit(scenario, progress=progress),
    )
