"""`noisegame examples`"""

from typing import Annotated

import typer

from noisegame._cli.terminal import print_file, say, tell
from noisegame._scenario import descriptions, example_path


def examples(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The scenario to print.")
    ] = None,
) -> None:
    """List the built-in scenarios, or print one to copy and edit."""
    if name is not None:
        print_file(example_path(name).read_text(encoding="utf-8"))
        return
    described = descriptions()
    width = max(map(len, described))
    for example, description in described.items():
        say(f"{example:{width}}  {description}")
    tell("\nPlay one: noisegame run NAME    Copy one: noisegame examples NAME > mine.toml")
