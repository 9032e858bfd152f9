"""`noisegame init`"""

from pathlib import Path
from typing import Annotated

import typer

from noisegame._cli.options import parse_assignments
from noisegame._cli.terminal import print_file, tell
from noisegame._errors import InputError


def init(
    table: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="A CSV, TSV, Excel, Parquet, Stata or SPSS file, a row a person."
        ),
    ],
    answer: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column of answers that people may blur.")
    ],
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="How to read the table, as in data.sheet=2 or data.encoding=cp1252.",
        ),
    ] = None,
) -> None:
    """Print a commented scenario for your own table.

    Save it in the current folder: noisegame init pilot.csv --answer income > pilot.toml
    """
    from noisegame._scenario.document import changed
    from noisegame._scenario.keys.table import TableKeys
    from noisegame._scenario.tables.starter import starter_scenario
    from noisegame._scenario.validation import validate

    changes = {
        f"data.{key.removeprefix('data.')}": value
        for key, value in parse_assignments(assignments).items()
    }
    document = changed({}, changes)
    if others := document.get("data", {}).keys() - TableKeys.model_fields.keys():
        known = ", ".join(f"data.{key}" for key in TableKeys.model_fields)
        raise InputError(
            f'init takes only the keys that say how to read a table, not "{min(others)}". '
            f"Choose from {known}, and edit the rest in the scenario that it prints."
        )
    starter = starter_scenario(table, answer, keys=validate(document, "--set").data)
    print_file(starter.text)
    for column, reason in starter.left_out.items():
        tell(f'Left out "{column}": {reason}')
