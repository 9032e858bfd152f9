"""Linear algebra on one thread.

NumPy and SciPy each bring a pool of BLAS threads, and the two spin against each other between the
small calls of an iterative solver: on two cores a solve can take five times as long. BLAS also
rounds differently when it splits a sum, and results should not depend on the number of cores.

Apple's Accelerate cannot be limited once it is loaded. Workers start with its variable set.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS. The limit is the process's, so the last caller to leave lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
