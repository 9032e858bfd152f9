"""What the jobs' commands share: load, lock the folder, work, print and save."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from noisegame._cli.options import load_scenario, output_folder
from noisegame._cli.terminal import print_json, print_table, progress_bar, say, tell
from noisegame._common import NoisegameWarning, Progress

if TYPE_CHECKING:
    from noisegame._report import Result
    from noisegame._scenario import ResolvedScenario, Scenario


def perform(
    job: str,
    source: str,
    out: Path | None,
    assignments: list[str] | None,
    as_json: bool,
    *,
    names: Callable[["ResolvedScenario"], Iterable[str]],
    work: Callable[["Scenario", Progress], "Result"],
) -> None:
    """Do a job that writes the files `names`. Its finding shows before its report is drawn."""
    from noisegame._common import locked_folder
    from noisegame._scenario import Scenario

    with progress_bar() as progress:
        progress("Reading the scenario", 0, None)
        scenario = load_scenario(source, assignments)
    folder = output_folder(out, scenario, job)
    with locked_folder(folder, names(scenario), job=job, inputs=scenario.inputs):
        with progress_bar() as progress:
            result = work(Scenario(scenario), progress)
        try:
            if not as_json:
                print_result(result)
        finally:  # a closed pipe, as after `| head`, loses no results
            with progress_bar() as progress:
                progress("Writing the results", 0, None)
                result.save(folder)
    if as_json:  # only now, so that a script that reads it finds the files too
        print_result(result, as_json=True)
    tell(f"\nThe report is {folder / 'report.html'}")


def print_result(result: "Result", folder: Path | None = None, *, as_json: bool = False) -> None:
    """Print the summary or the result in brief, and then its caveats."""
    from noisegame._report import brief_of

    brief = brief_of(result)
    if as_json:
        print_json(result.summary)
    else:
        say(brief.finding, style="bold")
        for passage in brief.shortened():
            say()
            if isinstance(passage, str):
                say(passage)
            else:
                print_table(passage, digits=brief.digits)
    for caveat in brief.caveats:
        warnings.warn(caveat, NoisegameWarning, stacklevel=1)
    if folder is not None:
        tell(f"\nThe report is {folder / 'report.html'}")
