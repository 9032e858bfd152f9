"""A user's own classes: send them to other processes, and tell whether they have changed."""

from __future__ import annotations

import dis
import hashlib
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from inspect import isroutine
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from noisegame._common import InputError
from noisegame._scenario import ResolvedScenario

_LIBRARIES = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
# Python's own records in a class, which depend on where it stands or whether it was pickled.
_BOOKKEEPING = {
    "__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__",
    "__annotations__", "__annotate_func__", "__dataclass_fields__", "__dataclass_params__",
    "__orig_bases__", "__parameters__", "_abc_impl",
}  # fmt: skip


def fingerprint(code: object, *, format_2: bool = False) -> str:
    """Return a digest of what the code does, with the functions and values that it refers to.

    Files, line numbers and comments are left out. Installed libraries count by name alone.
    Folders of format 2 also counted any global that is named like an attribute in the code, and
    what objects had cached.
    """
    digest = hashlib.sha256()
    for token in _Walk(format_2).tokens(code):
        digest.update(f"{token}\0".encode(errors="replace"))
    return digest.hexdigest()[:32]


def pickled(value: object, code: object) -> bytes:
    """Pickle a value with the user's code in full, since a worker may be unable to import it."""
    walk = _Walk()
    for _ in walk.tokens(code):
        pass
    with ExitStack() as stack:
        for name in walk.modules - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            return cloudpickle.dumps(value)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"Your code cannot be sent to a worker ({error}). Remove its "
                "use of that object, or work in this process with workers=1."
            ) from None


class _Walk:
    """Visits all that some code refers to, and notes which of the user's modules that lies in."""

    def __init__(self, format_2: bool = False) -> None:
        self._format_2 = format_2
        self.modules: set[str] = set()
        self._enclosing: list[int] = []
        self._defined: set[object] = set()  # classes and functions, each described once

    def tokens(self, value: Any) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float | complex):
            yield repr(value)
        elif id(value) in self._enclosing:
            yield f"itself {self._enclosing.index(id(value))}"
        else:
            self._enclosing.append(id(value))
            yield f"{type(value).__name__}("
            for part in self._parts(value):
                yield from self.tokens(part)
            yield ")"
            self._enclosing.pop()

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple():
                return list(value)
            case Mapping():
                return list(value.items())
            case set() | frozenset():  # whose order differs between processes
                return sorted("".join(self.tokens(each)) for each in value)
            case np.ndarray() if not value.dtype.hasobject:
                return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
            case ModuleType():
                return [None if self._is_own(value.__name__) else value.__name__]
            case type() | FunctionType():
                return self._definition(value)
            case ResolvedScenario() if not self._format_2:  # and not what it has worked out
                return [value.to_toml(), value.data_digest]
            case property():
                return [value.fget, value.fset]
            case cached_property():
                return [value.func]
        if (wrapped := getattr(value, "__wrapped__", None)) is not None and isroutine(wrapped):
            return [wrapped]  # a static method, a cached function or a compiled one
        try:
            reduced = value.__reduce_ex__(4)
        except (TypeError, pickle.PicklingError):  # a file or a lock, known by its type alone
            return []
        parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
        if len(parts) > 2 and isinstance(parts[2], dict) and not self._format_2:
            parts[2] = _without_caches(parts[2], type(value))
        return parts

    def _definition(self, value: type | FunctionType) -> list[Any]:
        if not self._is_own(value.__module__):
            return [str(value.__module__).partition(".")[0], value.__name__]
        if value in self._defined:
            return [value.__name__]
        self._defined.add(value)
        if isinstance(value, type):
            members = {name: each for name, each in vars(value).items() if name not in _BOOKKEEPING}
            return [value.__name__, value.__bases__, sorted(members.items())]
        codes = list(_with_inner(value.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        loaded = names if self._format_2 else sorted(_globals_loaded(codes))
        used = [value.__globals__[name] for name in loaded if name in value.__globals__]
        used += [cell.cell_contents for cell in value.__closure__ or ()]
        for module in [each for each in used if isinstance(each, ModuleType)]:
            if self._is_own(module.__name__):
                used += [vars(module)[name] for name in names if name in vars(module)]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, used]

    def _is_own(self, name: str) -> bool:
        if (module := sys.modules.get(name)) is None or name == "__main__":
            return True
        file = getattr(module, "__file__", None)
        if file is None or any(Path(file).is_relative_to(folder) for folder in _LIBRARIES):
            return False
        self.modules.add(name)
        return True


def _without_caches(state: dict[str, Any], kind: type) -> dict[str, Any]:
    """A game is the same game once it has been solved, and a graph once it has been read."""
    return {
        name: value
        for name, value in state.items()
        if not isinstance(getattr(kind, str(name), None), cached_property)
        and name != "__networkx_cache__"
    }


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _globals_loaded(codes: list[CodeType]) -> set[str]:
    loads = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
    steps = (step for code in codes for step in dis.get_instructions(code))
    return {step.argval for step in steps if step.opname in loads}
