"""Free the models of finished replicates before they fill the memory.

A Mesa model and its agents refer to each other, so only Python's collector can free them. It
counts objects and not bytes, and so sleeps through a model that is a few large arrays.
"""

import gc
import time

import psutil

_NOTICEABLE_BYTES = 200e6
_WORK_PER_COLLECTION = 20  # times as long as the last one took


class Garbage:
    """What this process has left behind since some work began."""

    def __init__(self) -> None:
        self._process, self._due = psutil.Process(), 0.0
        self._bytes_before = self._process.memory_info().rss

    def collect_if_large(self) -> None:
        if (began := time.monotonic()) < self._due:
            return
        if self._process.memory_info().rss > self._bytes_before + _NOTICEABLE_BYTES:
            gc.collect()
            self._due = began + _WORK_PER_COLLECTION * (time.monotonic() - began)
