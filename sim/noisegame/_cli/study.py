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
from noisegame._cli.results import print_result
from noisegame._cli.terminal import progress_bar, tell


def study(
    source: ScenarioArgument,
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

    Writes results.parquet, results.csv and report.html. Run it again to resume after an
    interruption, or to add replicates or cells.
    """
    scenario = load_scenario(source, assignments)
    from noisegame import _study as job  # after the checks, so that a mistake shows sooner
    from noisegame._scenario import Scenario

    folder = output_folder(out, scenario, "study", [])
    try:
        with progress_bar() as progress:
            result = job.study(
                Scenario(scenario),
                folder=folder,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            )
    except KeyboardInterrupt:
        tell("Run the same command again to carry on from what was finished.")
        raise
    print_result(result, folder, as_json=as_json)
