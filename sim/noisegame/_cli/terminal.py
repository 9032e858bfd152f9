"""Printing. Results go to standard output; progress, warnings and errors to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from noisegame._common import Progress, holds_figures, number, printable

if TYPE_CHECKING:
    import pandas as pd

_PROSE_WIDTH = 100
_UNLIMITED_WIDTH = 10_000


def say(text: str = "", *, style: str = "") -> None:
    """Print a paragraph of a result."""
    console = Console()
    width = min(console.width, _PROSE_WIDTH)
    console.print(_text(console, text, style), width=width, soft_wrap=not console.is_terminal)


def tell(text: str, *, style: str = "") -> None:
    """Print a message that is no part of the result."""
    console = Console(stderr=True)
    if console.is_terminal:
        console.file.write("\r\x1b[2K")  # a progress bar may be on this line
    console.print(_text(console, text, style), soft_wrap=True)


def print_table(frame: "pd.DataFrame", *, digits: int = 4) -> None:
    """Print a frame without its index."""
    console = Console()
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, figures in zip(frame.columns, holds_figures(frame), strict=True):
        heading = _text(console, str(name))
        table.add_column(heading, justify="right" if figures else "left", overflow="fold")
    for row in frame.itertuples(index=False, name=None):
        table.add_row(*(_text(console, number(cell, digits)) for cell in row))
    console.print(table)


def print_json(summary: object) -> None:
    """Print what --json promises."""
    from noisegame._common import json_text

    sys.stdout.write(json_text(summary))


def print_file(text: str) -> None:
    """Print text that is meant to be redirected to a file: UTF-8, whatever the terminal uses."""
    typer.echo(text.encode(), nl=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a job's `progress` callback. The bar shows on a terminal only, and leaves no trace."""
    console = Console(stderr=True)
    columns = (
        bars.SpinnerColumn("line"),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[left]}"),
    )
    with bars.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    ) as bar:

        def report(stage: str, done: int, total: int | None) -> None:
            if bar.tasks and bar.tasks[0].description != stage:
                bar.remove_task(bar.task_ids[0])
            if not bar.tasks:
                bar.add_task(stage, total=total, completed=done, count="", left="")
            task = bar.tasks[0]
            seconds = task.time_remaining
            left = f"{int(seconds) // 60}:{int(seconds) % 60:02} left" if seconds else ""
            count = f"{done:,}/{total:,}" if total else ""
            bar.update(task.id, completed=done, total=total, count=count, left=left)

        yield report


def _text(console: Console, text: str, style: str = "") -> Text:
    """Return text that is never read as markup or as terminal codes, and that can be encoded."""
    lines = "\n".join(printable(line) for line in text.split("\n"))
    return Text(lines.encode(console.encoding, "backslashreplace").decode(console.encoding), style)
