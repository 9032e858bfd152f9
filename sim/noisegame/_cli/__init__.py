"""The commands. Each imports the package's heavy parts only once it runs, to keep --help quick."""

import atexit
import gc
import os
from collections.abc import Callable
from typing import Annotated

import typer

from noisegame import __version__
from noisegame._cli.examples import examples
from noisegame._cli.failures import guarded
from noisegame._cli.init import init
from noisegame._cli.jobs import fit, plan, questionnaire, run
from noisegame._cli.serve import serve
from noisegame._cli.study import study

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with: noisegame run anes96",
)
_COMMANDS: list[Callable[..., None]] = [examples, init, run, study, plan, questionnaire, fit, serve]
for _command in _COMMANDS:
    app.command()(guarded(_command))


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"noisegame {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Simulate people who add noise to their answers, and what becomes of the regression."""


def main() -> None:
    """Run the command line, and exit with its status."""
    # Arrow's own allocator reserves 1 GB of addresses, which a cap such as `ulimit -v` counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports make millions of objects that all live on. Looking among them for garbage, as they
    # are made and again on exit, would take a fifth of a short command.
    gc.set_threshold(1_000_000, 20, 20)
    atexit.register(gc.freeze)
    app(prog_name="noisegame")
