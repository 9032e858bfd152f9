"""The arguments that several commands share."""

import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noisegame._common import InputError

if TYPE_CHECKING:
    from noisegame._scenario import ResolvedScenario

ScenarioArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO", help="A scenario file, or a name from `noisegame examples`."
    ),
]
OutOption = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="Where results go.  [default: results/SCENARIO/COMMAND]"
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key of the scenario, as in cost.exponent=3. May be repeated.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the summary alone, as JSON.")]


def load_scenario(
    source: str, assignments: list[str] | None, *, check: bool = True
) -> "ResolvedScenario":
    """Return the scenario with the changes that --set asks for."""
    from noisegame._scenario import ResolvedScenario

    return ResolvedScenario.load(source, settings=parse_assignments(assignments), check=check)


def parse_assignments(assignments: list[str] | None) -> dict[str, object]:
    """Read KEY=VALUE pairs. A value is TOML if it can be, text if not, and removes the key if
    it is empty."""
    changes: dict[str, object] = {}
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InputError(f'--set needs KEY=VALUE, as in cost.exponent=3, not "{assignment}".')
        changes[key] = _value(text) if text else None
    return changes


def _value(text: str) -> object:
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
            return [_value(item.strip()) for item in text[1:-1].split(",")]  # the shell ate quotes
        return float(text) if re.fullmatch(r"[+-]?(\.\d+|\d+\.)", text) else text
    return value


def output_folder(out: Path | None, scenario: "ResolvedScenario", job: str) -> Path:
    """Return where results go."""
    return Path("results", scenario.name, job) if out is None else out
