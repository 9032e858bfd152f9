"""`noisegame run`"""

import warnings
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from noisegame._jobs.run import RunResult

_MOST_ROWS = 40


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
        from noisegame._jobs import run as job  # after the checks, so that a mistake shows sooner

        folder = output_folder(out, scenario, "run", job.file_names(scenario))
        result = job.run(scenario, progress=progress)
        progress("Writing the results", 0, None)
        result.save(folder)
    if as_json:
        print_json(result.summary)
    elif isinstance(result, job.RunResult):
        _print_result(result)
    else:
        from noisegame._cli.market_output import print_market

        print_market(result)
    for caveat in result.summary.get("caveats", ()):
        warnings.warn(caveat, NoisegameWarning, stacklevel=1)
    tell(f"\nThe report is {folder / 'report.html'}")


def _print_result(result: "RunResult") -> None:
    words = result._words()
    say(words["finding"], style="bold")
    say()
    print_table(words["coefficients"], most_rows=_MOST_ROWS)
    for paragraph in words["explanations"].values():
        say(f"\n{paragraph}")
