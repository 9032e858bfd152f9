"""Count and log the solvers' iterations. Nothing here changes a result."""

import logging
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

Result = TypeVar("Result")

logger = logging.getLogger("noisegame.solver")
_counts: ContextVar[Counter[str] | None] = ContextVar("counts", default=None)


def iteration(method: str, measure: str, value: float) -> None:
    """Note one iteration of a method, and a measure of how far it still has to go."""
    if (counts := _counts.get()) is not None:
        counts[method] += 1
    logger.debug("%s: %s %.1e", method, measure, value)


def with_iterations(method: str, work: Callable[[], Result]) -> tuple[Result, int]:
    """Return what some work gives, and how many iterations of a method it took."""
    counts: Counter[str] = Counter()
    token = _counts.set(counts)
    try:
        return work(), counts[method]
    finally:
        _counts.reset(token)
