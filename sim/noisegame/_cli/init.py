"""`noisegame init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from noisegame._cli.options import parse_assignments
from noisegame._cli.terminal import print_file, tell


def init(
    table: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE",
            help="A CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file, a row a person.",
        ),
    ],
    answer: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column of answers that people may blur.")
    ],
    features: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="The columns that explain the answer. By default, every one that can.",
        ),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A key of the scenario, as in data.encoding=cp1252 or design.weights=COLUMN. "
            "With reports.noise_sd=COLUMN or the like, the scenario is one for fit.",
        ),
    ] = None,
) -> None:
    """Print a commented scenario for your own table.

    Save it in the current folder: noisegame init pilot.csv --answer income > pilot.toml
    """
    from noisegame._scenario import starter_scenario, toml_value
    from noisegame._tables import TableError

    settings = parse_assignments(assignments)
    try:
        starter = starter_scenario(table, answer, features=features, settings=settings)
    except TableError as error:
        # The reader's cures are keys of a scenario, and there is none yet.
        for key, value in (pair for cure in error.cures[:1] for pair in cure.keys.items()):
            example = shlex.quote(f"{key}={toml_value(value)}")
            raise TableError(
                f"{error}\nGive init a key with --set, as in --set {example}"
            ) from None
        raise
    print_file(starter.text)
    for remark in starter.remarks:
        tell(remark)
