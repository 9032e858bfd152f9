"""How a job says how far it has come."""

from collections.abc import Callable

from noisegame._common.errors import InputError

Progress = Callable[[str, int, int | None], None]
"""Called with the stage in words, the steps done, and the steps in all (None if unknown)."""


def as_progress(progress: Progress | None) -> Progress:
    """Return a function to report to, which for None does nothing."""
    if progress is None:
        return lambda stage, done, total: None
    if not callable(progress):
        raise InputError("progress must be a function of (stage, done, total), or None.")
    return progress
