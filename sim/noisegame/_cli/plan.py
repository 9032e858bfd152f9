"""`noisegame plan`"""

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


def plan(
    source: ScenarioArgument,
    out: OutOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find how many people the scenario's goal needs, and which policy helps.

    Writes summary.json, report.html, error.png, curve.csv, policies.csv and sensitivity.csv.
    """
    with progress_bar() as progress:
        progress("Reading the scenario", 0, None)
        scenario = load_scenario(source, assignments)
        from noisegame import _plan as job  # after the checks, so that a mistake shows sooner
        from noisegame._scenario import Scenario

        folder = output_folder(out, scenario, "plan", job.FILE_NAMES)
        result = job.plan(Scenario(scenario), progress=progress)
        progress("Writing the results", 0, None)
        result.save(folder)
    print_result(result, folder, as_json=as_json)
