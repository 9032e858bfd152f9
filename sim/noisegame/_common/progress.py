"""How a job says how far it has come."""

from collections.abc import Callable

from noisegame._common.errors import InputError
from noisegame._common.notebook import NotebookBar, notebook_shell

Progress = Callable[[str, int, int | None], None]
"""Called with the stage in words, the steps done, and the steps in all (None if unknown)."""


def as_progress(progress: Progress | None) -> Progress:
    """Return a function to report to, which for None does nothing, or in a notebook shows a bar."""
    if progress is None:
        shell = notebook_shell()
        return NotebookBar(shell) if shell else lambda stage, done, total: None
    if not callable(progress):
        raise InputError("progress must be a function of (stage, done, total), or None.")
    return progress
