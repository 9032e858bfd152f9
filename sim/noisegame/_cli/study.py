"""`noisegame study`"""

from typing import Annotated

import typer

from noisegame._cli.options import (
    JsonOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    load_scenario,
    output_folder,
)
from noisegame._cli.terminal import print_json, print_table, progress_bar, say, tell

_MOST_ROWS = 60


def study(
    scenario: ScenarioArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Local processes.  [default: as many as the study can use]"),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Work on the Dask cluster at this address."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure bias, error and coverage by Monte Carlo, over the scenario's sweep.

    Run it again to resume after an interruption, or to add replicates or cells.
    """
    from noisegame._jobs import study as job
    from noisegame._report.study_text import finding

    loaded = load_scenario(scenario, assignments)
    folder = output_folder(out, loaded, "study", [])
    try:
        with progress_bar() as progress:
            result = job.study(
                loaded, folder=folder, workers=workers, scheduler=scheduler, progress=progress
            )
    except KeyboardInterrupt:
        tell("Run the same command again to carry on from what was finished.")
        raise
    if as_json:
        print_json(result.summary)
        return
    say(finding(result.results, loaded), style="bold")
    say()
    print_table(result._headline, digits=3, most_rows=_MOST_ROWS)
    say()
    say(f"Results with their Monte Carlo errors, and the report, are in {folder}")
