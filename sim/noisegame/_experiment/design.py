"""An experiment's cells: the values that `build` is given, and the labels that stand for them."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from noisegame._common import MAX_CELLS, InputError

Parameters: TypeAlias = Mapping[str, Any] | pd.DataFrame | Sequence[Mapping[str, Any]] | None
Label: TypeAlias = bool | int | float | str | None

OWN_COLUMNS = (
    "cell", "replicate", "replicates", "seed", "rng", "round", "outcome", "error", "failed",
    "failure_reasons",
)  # fmt: skip
_LISTS = (list, tuple, range, Set, Iterator, np.ndarray, pd.Series, pd.Index)
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class DesignPoints:
    labels: list[dict[str, Label]]  # for each cell, by parameter
    objects: dict[str, dict[Label, Any]]  # what a label stands for, where it is not the value

    @classmethod
    def of(cls, parameters: Parameters) -> DesignPoints:
        """Read a grid, whose last parameter changes fastest, or a row for each cell."""
        is_grid = parameters is None or isinstance(parameters, Mapping)
        columns = _grid(parameters or {}) if is_grid else _table(parameters)  # type: ignore[arg-type]
        for name in columns:
            if not isinstance(name, str) or name in OWN_COLUMNS:
                raise InputError(
                    f"A parameter cannot be called {name!r}. Give it a name other than "
                    f"{', '.join(OWN_COLUMNS)}. Seeds are set by rng and replicates."
                )
        sizes = [len(values) for values in columns.values()]
        if (cells := math.prod(sizes) if is_grid else max(sizes, default=0)) > MAX_CELLS:
            raise InputError(
                f"There are {cells:,} cells, and the limit is {MAX_CELLS:,}. Give fewer values."
            )
        if not cells:
            raise InputError("There are no cells. Give each parameter at least one value.")
        objects: dict[str, dict[Label, Any]] = {name: {} for name in columns}
        labels = [_labels(values, objects[name]) for name, values in columns.items()]
        rows = product(*labels) if is_grid else zip(*labels, strict=True)
        design = cls([dict(zip(columns, row, strict=True)) for row in rows], objects)
        identity, times = Counter(design.identities).most_common(1)[0]
        if times > 1:
            raise InputError(
                f"The cell{design.where(design.identities.index(identity))} is given {times} "
                "times, and would repeat the same seeds. Keep one, and raise replicates."
            )
        return design

    @property
    def names(self) -> list[str]:
        return list(self.objects)

    @cached_property
    def identities(self) -> list[str]:
        """What each cell's progress is stored under, whatever the other cells."""
        return [
            json.dumps({name: _alike(label) for name, label in sorted(cell.items())})
            for cell in self.labels
        ]

    def arguments(self, cell: int) -> dict[str, Any]:
        return {name: self.objects[name].get(x, x) for name, x in self.labels[cell].items()}

    def frame(self) -> pd.DataFrame:
        """Return a row for each cell. A column of several types keeps each value's own."""
        columns = {}
        for name in self.names:
            labels = [cell[name] for cell in self.labels]
            types = set(map(type, labels))
            alike = len(types) == 1 or types == {int, float}
            columns[name] = pd.Series(labels, dtype=None if alike else object)
        return pd.DataFrame({"cell": range(len(self.labels))} | columns)

    def label(self, cell: int, names: Iterable[str] | None = None) -> str:
        """Return a legend's entry, such as "share = 0.1, budget = 5"."""
        names = self.names if names is None else names
        return ", ".join(f"{name} = {label_text(self.labels[cell][name])}" for name in names)

    def where(self, cell: int) -> str:
        return f" where {self.label(cell)}" if self.names else ""


def label_text(label: Any) -> str:
    return f"{label:.6g}" if isinstance(label, float) else str(label)


def _grid(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """As in Mesa's `batch_run`, what is not a list of values is one value."""
    columns: dict[str, Any] = {}
    for name, values in parameters.items():
        if isinstance(values, Mapping):
            if not all(isinstance(label, str) for label in values):
                raise InputError(
                    f'A dict names the values of {name}, as in {{"ring": graph}}, so its keys '
                    "must be text. To give the dict itself as a value, put it in a list."
                )
            columns[name] = values
        elif isinstance(values, _LISTS) and getattr(values, "shape", None) != ():
            columns[name] = values if isinstance(values, range) else list(values)
        else:
            columns[name] = [values]
    return columns


def _table(points: Any) -> dict[str, Any]:
    if isinstance(points, pd.DataFrame):
        if not points.columns.is_unique:
            raise InputError("The design has two columns of one name. Keep one.")
        return {name: column.tolist() for name, column in points.items()}
    rows = list(points) if isinstance(points, Iterable) else [points]
    if not all(isinstance(row, Mapping) and row.keys() == rows[0].keys() for row in rows):
        raise InputError(
            'parameters must be a grid, such as {"share": [0.1, 0.5]}, or a row for each cell: a '
            "DataFrame, or a list of dicts with the same keys."
        )
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}


def _labels(values: Any, objects: dict[Label, Any]) -> list[Label]:
    """Return a label for each value, and note in `objects` what the labels stand for."""
    if isinstance(values, Mapping):
        objects |= values
        return list(values)
    values = [each.item() if isinstance(each, np.generic) else each for each in values]
    texts = {each for each in values if type(each) is str}
    labels: dict[object, Label] = {}
    for value in values:
        if not _is_plain(value) and _known_as(value) not in labels:
            label = name = _name(value)
            number = 1
            while label in objects or label in texts:
                label = f"{name} {(number := number + 1)}"
            labels[_known_as(value)], objects[label] = label, value
    return [each if _is_plain(each) else labels[_known_as(each)] for each in values]


def _is_plain(value: object) -> bool:
    return value is None or type(value) in (bool, int, float, str)


def _known_as(value: object) -> object:
    """Equal lists of plain values are one value. Any other object is only itself."""
    return (
        repr(value) if isinstance(value, list | tuple) and all(map(_is_plain, value)) else id(value)
    )


def _name(value: object) -> str:
    if isinstance(name := getattr(value, "__name__", None), str):
        return name
    text = repr(value)
    fits = len(text) <= _LONGEST_LABEL and "\n" not in text and " at 0x" not in text
    return text if fits else type(value).__name__


def _alike(label: Label) -> Label:
    """A column of whole numbers becomes one of floats once a fraction joins it."""
    return int(label) if isinstance(label, float) and label.is_integer() else label
