"""How a job says how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the stage in words, the steps done, and the steps in all (None if unknown)."""
