"""A progress bar for a notebook, which needs no widgets."""

import html
import sys
import time
import weakref
from typing import Any

_DELAY, _INTERVAL = 1.0, 0.2  # seconds before a bar appears, and between its updates


def notebook_shell() -> Any:
    """Return the Jupyter kernel's shell, or None outside one."""
    if (module := sys.modules.get("ipykernel.zmqshell")) is None:
        return None
    shell = module.ZMQInteractiveShell
    return shell.instance() if shell.initialized() else None


class NotebookBar:
    """A job's `progress`. It appears once the job has taken a while, and goes when the job does."""

    def __init__(self, shell: Any) -> None:
        self._shell, self._due = shell, time.monotonic() + _DELAY
        self._place = {"display_id": f"noisegame-{id(self)}-{self._due}"}
        self._shown = False

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + _INTERVAL
        text = f"{stage} {done:,}/{total:,}" if total else stage
        extent = f' value="{done}" max="{total}"' if total else ""
        bar = {
            "text/html": f"<progress{extent}></progress> {html.escape(text)}",
            "text/plain": text,
        }
        publish = self._shell.display_pub.publish
        publish(bar, transient=self._place, update=self._shown)
        if not self._shown:
            self._shown, blank = True, dict.fromkeys(bar, "")
            weakref.finalize(self, publish, blank, transient=self._place, update=True)
