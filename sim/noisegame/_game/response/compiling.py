"""Compile kernels once, keep them on disk, and explain the wait.

Numba's undocumented names appear only here: the option `_nrt`, a kernel's `_cache`, and calling
what `compile` returns.
"""

import math
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

from llvmlite import ir
from numba import njit, typeof, types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import (
    intrinsic,
    is_jitted,
    overload,
    overload_method,
    register_jitable,
)
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable)

# Kernels allocate nothing, so they need no reference counts (_nrt), which cost a third of a move.
# No fastmath: a move must give the same bits from whichever loop calls it.
_OPTIONS: Any = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}
# Numba's cache notices edits to a kernel's own file only, so its name carries the others' checksum.
_GAME = Path(__file__).parents[1]
_SOURCES = sorted(
    [*_GAME.glob("costs/*.py"), *_GAME.glob("response/*.py"), _GAME / "tolerances.py"]
)
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_ENTRIES: dict[Callable, Callable] = {}  # the compiled code of each kernel that has been `bound`


def helper(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it runs as it is written."""
    return register_jitable(**_OPTIONS)(function)


def method(function: Function) -> Function:
    """Let kernels call a function as a method of a named tuple."""
    whatever_the_types = wraps(function)(lambda *_: function)
    options: Any = {"jit_options": _OPTIONS}  # which numba's stubs leave out
    overload_method(types.BaseNamedTuple, function.__name__, **options)(whatever_the_types)
    return function


def by_index(functions: Sequence[Callable], first: int = 0) -> Callable:
    """Return a helper f(i, scale, shape, z) that calls the i-th function, or gives NaN."""
    own = helper(functions[first])
    later: Any = by_index(functions, first + 1) if first + 1 < len(functions) else None

    def pick(index: float, scale: float, shape: float, z: float) -> Any:
        return own(scale, shape, z) if index == first else later(index, scale, shape, z)

    def last(index: float, scale: float, shape: float, z: float) -> Any:
        return own(scale if index == first else math.nan, shape, z)

    chosen = pick if later else last
    chosen.__qualname__ += f"_{own.__qualname__}"  # compiled code is linked by name
    return helper(chosen)


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use. A read-only install keeps its cache in the user's cache folder."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    compiled = njit(**_OPTIONS, **options)(function)
    try:
        compiled._cache = _MendingCache(function)  # noqa: SLF001
    except RuntimeError:  # numba found no folder that it may write
        _notice.duration = "on every run; set NUMBA_CACHE_DIR to a writable folder to keep them"
    return compiled


class _MendingCache(FunctionCache):
    """Takes a damaged file, as after a full disk or a power cut, for a kernel to compile anew."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise anything
            self.flush()
            return None


def long_kernel(function: Function) -> Function:
    """Compile a loop over everyone, during which other threads, such as a server's, may run."""
    return kernel(function, nogil=True)


def bound(function: Any, arrays: tuple, *examples: object) -> Callable:
    """Return a kernel with its first arguments fixed, and the rest typed like the examples.

    Finding the arrays' types anew would take as long as the move that an agent asks for. So a
    kernel must be bound to arguments of the same types each time.
    """
    if is_jitted(function) and function not in _ENTRIES:  # none is, under NUMBA_DISABLE_JIT
        _ENTRIES[function] = function.compile(tuple(map(typeof, (*arrays, *examples))))
    return partial(_ENTRIES.get(function, function), *arrays)


def prefetch(row: NDArray, index: int) -> None:
    """In a kernel, start bringing one entry of a contiguous row into the processor's cache."""


@overload(prefetch, jit_options=_OPTIONS)
def _compiled_prefetch(row: Any, index: Any) -> Callable:
    def compiled(row: Any, index: Any) -> None:
        _prefetch_address(row.ctypes.data + index * row.itemsize)  # type: ignore[call-arg]

    return compiled


@intrinsic
def _prefetch_address(_typing: Any, address: Any) -> tuple:
    def emit(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: list) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        # For reading, into the nearest cache, as data.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(address), emit


class _Notice(event.Listener):
    """Speaks up when a kernel is really compiled, which a cached one never is."""

    duration = "once, in a few seconds"
    given = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if not self.given and module.startswith("noisegame."):
            self.given = True
            print(f"Compiling the simulation's kernels ({self.duration})...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)
