"""`noisegame init`"""

from pathlib import Path
from typing import Annotated

import typer

from noisegame._cli.options import parse_assignments
from noisegame._cli.terminal import print_file, tell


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
    from noisegame._scenario import starter_scenario, table_keys
    from noisegame._tables import TableError

    keys = table_keys(parse_assignments(assignments), "--set")
    try:
        starter = starter_scenario(table, answer, keys=keys)
    except TableError as error:
        # The reader's cures are keys of a scenario, and there is none yet.
        if error.cures:
            key = next(iter(error.cures[0].keys))
            raise TableError(f'{error}\nGive init a key as --set "{key}=VALUE".') from None
        raise
    print_file(starter.text)
    for remark in starter.remarks:
        tell(remark)
