"""One cell of a sweep, as the store and the workers know it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from noisegame._common import InputError

Values = dict[str, Any]  # by dotted key, in the types that JSON has


@dataclass(frozen=True, slots=True)
class CostEstimate:
    """A rough guess at what a cell costs, to size tasks and to pace the progress bar."""

    setup: float  # seconds
    replicate: float  # seconds
    memory: float  # bytes
    divisible: bool = False  # as its `Experiment` is


@dataclass(frozen=True, slots=True)
class Cell:
    position: int
    values: dict[str, Any]  # by swept key
    identity: str  # what its progress is stored under, which no other cell affects
    seed: int
    replicates: int
    cost: CostEstimate


@contextmanager
def naming_cell(values: Mapping[str, Any]) -> Iterator[None]:
    """Say in any refusal which of the sweep's values it is about."""
    try:
        yield
    except InputError as error:
        if not values:
            raise
        cell = ", ".join(f"{key} = {value_text(value)}" for key, value in values.items())
        raise InputError(f"In [sweep], where {cell}: {error}") from None


def value_text(value: Any) -> str:
    """Return a value as a scenario file would have it."""
    return json.dumps(value, ensure_ascii=False, default=str)


def merged(parts: Iterable[Values]) -> Values:
    whole: Values = {}
    for part in parts:
        whole |= part
    return whole


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def overlaps(key: str, other: str) -> bool:
    """Say whether two dotted keys are the same, or one lies within the other."""
    return f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}.")
