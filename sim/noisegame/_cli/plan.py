"""`noisegame plan`"""

import warnings

from noisegame._cli.options import (
    JsonOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    load_scenario,
    output_folder,
)
from noisegame._cli.terminal import print_json, print_table, progress_bar, say, tell
from noisegame._errors import NoisegameWarning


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
        from noisegame._jobs import plan as job  # after the checks, so that a mistake shows sooner

        folder = output_folder(out, scenario, "plan", job.FILE_NAMES)
        result = job.plan(scenario, progress=progress)
        progress("Writing the results", 0, None)
        result.save(folder)
    if as_json:
        print_json(result.summary)
    else:
        words = result._words()
        say(words["finding"], style="bold")
        for passage in words["passages"]:
            say()
            (say if isinstance(passage, str) else print_table)(passage)
    for caveat in result.summary["caveats"]:
        warnings.warn(caveat, NoisegameWarning, stacklevel=1)
    tell(f"\nThe report is {folder / 'report.html'}")
