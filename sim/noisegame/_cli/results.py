"""How `run`, `study` and `plan` end."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from noisegame._cli.terminal import print_json, print_table, say, tell
from noisegame._common import NoisegameWarning

if TYPE_CHECKING:
    from noisegame._report import Result


def print_result(result: "Result", folder: Path, *, as_json: bool) -> None:
    """Print the summary or the result in brief, then its caveats and where its report is."""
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
    tell(f"\nThe report is {folder / 'report.html'}")
