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
            help="The columns that explain the answer. By default, none.",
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
    no_design: Annotated[
        bool,
        typer.Option(
            "--no-design",
            help="Columns that look like weights, strata or clusters are none, unless --set "
            "names them.",
        ),
    ] = False,
) -> None:
    """Print a commented scenario for your own table.

    Save it in the current folder: noisegame init pilot.csv --answer income > pilot.toml
    """
    from noisegame._scenario import cured_settings, starter_scenario, toml_value
    from noisegame._tables import TableError

    settings = parse_assignments(assignments)
    try:
        starter = starter_scenario(
            table, answer, features=features, settings=settings, no_design=no_design
        )
    except TableError as error:
        # The reader's cures are keys of a scenario, and there is none yet.
        command = ["noisegame", "init", str(table), "--answer", answer]
        command += [word for each in features or () for word in ("--features", each)]
        lines = [str(error)]
        for cure in error.cures:
            words = [*command, "--no-design"] if no_design or not cure.keys else [*command]
            for key, value in cured_settings(settings, cure).items():
                is_word = isinstance(value, str) and parse_assignments([f"k={value}"])["k"] == value
                words += ["--set", f"{key}={value if is_word else toml_value(value)}"]
            lines.append(f"{cure.label}:\n  {shlex.join(words)}")
        raise TableError("\n".join(lines), *error.cures) from None
    print_file(starter.text)
    for remark in starter.remarks:
        tell(remark)
