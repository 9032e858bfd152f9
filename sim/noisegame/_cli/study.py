"""`noisegame study`"""

from typing import TYPE_CHECKING, Annotated

import typer

from noisegame._cli.options import (
    JsonOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    output_folder,
)
from noisegame._cli.results import Steps, perform
from noisegame._cli.terminal import tell
from noisegame._common import Progress

if TYPE_CHECKING:
    from noisegame._report import Result
    from noisegame._scenario import Scenario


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

    def work(scenario: "Scenario", progress: Progress) -> "Result":
        # Imported after the keys are checked, so that a mistake shows sooner.
        from noisegame._scenario import resolve
        from noisegame._study import unsaved_study

        folder = output_folder(out, resolve(scenario), "study")
        return unsaved_study(scenario, folder, workers, scheduler, progress)

    try:
        perform(
            "study", Steps(work, lambda _: (), check_first=False), source, out, assignments, as_json
        )
    except KeyboardInterrupt:
        tell("Run the same command again to carry on from what was finished.")
        raise
