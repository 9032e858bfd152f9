"""What the jobs' commands share: load, lock the folder, work, print and save."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from noisegame._cli.options import load_scenario, output_folder
from noisegame._cli.terminal import print_json, print_table, progress_bar, say, tell
from noisegame._common import Progress, by_rank, warn

if TYPE_CHECKING:
    from noisegame._report import Result
    from noisegame._scenario import ResolvedScenario, Scenario


class Steps(NamedTuple):
    work: Callable[..., "Result"]  # of a scenario and `progress=`
    file_names: Callable[["ResolvedScenario"], Iterable[str]]  # checked before the work starts
    opening: Callable[["Scenario", Progress], str] | None = None  # the finding's start, sooner
    check_first: bool = True  # or the job checks the table itself, if it has work to do
    to_open: tuple[str, str] = ("report", "report.html")  # what it is, and its file


def perform(
    job: str, steps: Steps, source: str, out: Path | None, changes: list[str] | None, as_json: bool
) -> None:
    """Do a job. Its finding shows before its report is drawn."""
    from noisegame._common import locked_folder
    from noisegame._scenario import Scenario

    with progress_bar() as progress:
        progress("Reading the scenario", 0, None)
        scenario = load_scenario(source, changes, check=steps.check_first)
    folder = output_folder(out, scenario, job)
    with locked_folder(folder, steps.file_names(scenario), job=job, inputs=scenario.inputs):
        shown = ""
        if steps.opening and not as_json:
            with progress_bar() as progress:
                shown = steps.opening(Scenario(scenario), progress)
            if shown:
                say(shown, style="bold")
        with progress_bar() as progress:
            result = steps.work(Scenario(scenario), progress=progress)
        try:
            if not as_json:
                print_result(result, shown=shown)
        finally:  # a closed pipe, as after `| head`, loses no results
            with progress_bar() as progress:
                progress("Writing the results", 0, None)
                result.save(folder)
    if as_json:  # only now, so that a script that reads it finds the files too
        print_result(result, as_json=True)
    what, file = steps.to_open
    tell(f"\nThe {what} is {folder / file}")


def print_result(result: "Result", *, as_json: bool = False, shown: str = "") -> None:
    """Print the summary, or the result in brief past what was `shown`, and then its caveats."""
    from noisegame._report import brief_of

    brief = brief_of(result)
    if as_json:
        print_json(result.summary)
    else:
        if rest := brief.finding.removeprefix(shown).lstrip():
            say(rest, style="bold")
        for passage in brief.shortened():
            say()
            if isinstance(passage, str):
                say(passage)
            else:
                print_table(passage, digits=brief.digits)
    warnings, notes = by_rank(result.caveats)
    warn(*warnings, *notes)
