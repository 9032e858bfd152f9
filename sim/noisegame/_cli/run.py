"""`noisegame run`"""

from noisegame._cli.options import (
    JsonOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    load_scenario,
    output_folder,
)
from noisegame._cli.results import print_result
from noisegame._cli.terminal import progress_bar


def run(
    source: ScenarioArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a scenario, and report what becomes of the estimate.

    Writes summary.json, report.html, history.csv and people.csv.
    """
    with progress_bar() as progress:
        progress("Reading the scenario", 0, None)
        scenario = load_scenario(source, assignments)
        from noisegame import _run as job  # after the checks, so that a mistake shows sooner
        from noisegame._scenario import Scenario

        folder = output_folder(out, scenario, "run", job.file_names(scenario))
        result = job.run(Scenario(scenario), progress=progress)
        progress("Writing the results", 0, None)
        result.save(folder)
    print_result(result, folder, as_json=as_json)
