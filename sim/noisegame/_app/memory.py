"""Give back to the system what a visitor's table took."""

import ctypes
import gc
import platform

import pyarrow as pa


def release_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # which keeps what each thread has freed
        ctypes.CDLL(None).malloc_trim(0)
