"""Compile kernels once, keep them on disk, and explain the wait."""

import sys
from collections.abc import Callable
from typing import TypeVar

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    """Compile on first use. A read-only install keeps its cache in the user's cache folder."""
    # No fastmath: a move must give the same bits from whichever loop calls it.
    try:
        return njit(cache=True, error_model="numpy")(function)
    except RuntimeError:  # numba found no folder that it may write
        _notice.duration = "on every run; set NUMBA_CACHE_DIR to a writable folder to keep them"
        return njit(error_model="numpy")(function)


class _Notice(event.Listener):
    """Speaks up when a kernel is really compiled, which a cached one never is."""

    duration = "once, in a few seconds"
    given = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if not self.given and module == "noisegame._game.kernels":
            self.given = True
            print(f"Compiling the simulation's kernels ({self.duration})...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)
