"""Checks of arguments, with messages that give the cause and the cure."""

import os
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common.errors import InputError

Array = NDArray[np.float64]
Flags = NDArray[np.bool_] | bool  # one for each person, or one for all
Indices = NDArray[np.intp]


def float_array(values: ArrayLike, name: str) -> Array:
    """Return the values as floats, without a copy where they already are."""
    try:
        if not np.iscomplexobj(values):
            if isinstance(values, np.ma.MaskedArray):  # asarray would lift the mask in silence
                values = np.ma.filled(values.astype(float), np.nan)
            return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers only, in rows of one length: {error}") from None
    raise InputError(f"{name} holds complex numbers. Give real ones.")


def finite_array(values: ArrayLike, name: str) -> Array:
    """Return the values as floats, refusing NaN and infinity."""
    array = float_array(values, name)
    _require(np.isfinite(array), array, name, "a finite number")
    return array


def bounded_array(
    values: ArrayLike,
    name: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Array:
    """Return the values as finite floats within the bounds."""
    array = finite_array(values, name)
    if above is not None:
        _require(array > above, array, name, f"above {above:g}")
    if at_least is not None:
        _require(array >= at_least, array, name, f"at least {at_least:g}")
    if at_most is not None:
        _require(array <= at_most, array, name, f"at most {at_most:g}")
    return array


def real_number(value: object, name: str, **bounds: float) -> float:
    """Return one finite number within the bounds of `bounded_array`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real):
        raise InputError(f"{name} must be one number, not {type(value).__name__}.")
    return float(bounded_array(float(value), name, **bounds))


def whole_number(value: object, name: str, *, at_least: int = 1) -> int:
    """Return a count."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise InputError(f"{name} must be a whole number, at least {at_least}, not {value!r}.")
    return int(value)


def per_person(values: ArrayLike, people: int, name: str, **bounds: float) -> Array:
    """Return one number (a 0-d array) or one per person, within the bounds of `bounded_array`."""
    array = bounded_array(values, name, **bounds)
    if array.shape not in ((), (people,)):
        raise InputError(
            f"{name} has shape {array.shape}, but there are {people:,} people. "
            "Give one number, or one per person."
        )
    return array


def choice(value: object, options: Collection[str], name: str) -> str:
    """Return the value if it is one of the options."""
    if isinstance(value, str) and value in options:
        return value
    nearest = get_close_matches(str(value).lower(), list(options), n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    listed = ", ".join(f'"{option}"' for option in options)
    raise InputError(f"{name} cannot be {value!r}.{hint} Choose from {listed}.")


def read_only(array: Array) -> Array:
    """Return a view that cannot be written to, for arrays that results and caches share."""
    view = array.view()
    view.flags.writeable = False
    return view


def _require(holds: NDArray[np.bool_], array: Array, name: str, demand: str) -> None:
    if holds.all():
        return
    index = np.unravel_index(np.argmin(holds), array.shape)
    place = f"[{', '.join(map(str, index))}]" if index else ""
    raise InputError(f"{name}{place} is {array[index]:g}, but must be {demand}.")


def user_path(path: str | os.PathLike[str]) -> Path:
    """Return the path with ~ expanded. A name such as ~draft.csv, which is no user's, stays."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"{path!r} is not a path. Give the name of a file or a folder.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on such names)
