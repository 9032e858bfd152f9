"""`study.json`: the values under which a folder's replicates were made."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from noisegame._common import Caveat
from noisegame._sweep.cell import Values
from noisegame._sweep.laws import LAW_CHANGES

FORMAT = 3
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_SORTED = json.JSONEncoder(sort_keys=True)


@dataclass(frozen=True)
class Manifest:
    """The folder's first cell in full. Every cell is known by how it differs from that one."""

    values: Values  # all that were in force there, defaults included
    stated: list[str]  # the keys that were not left to a default
    origin: Values  # that cell's swept values
    swept: list[str]
    tables: dict[str, list[str]] = field(default_factory=dict)  # each file's digests, by its name
    code: str = ""  # the fingerprint of the user's own classes, if there are any
    python: str = PYTHON  # on which that depends
    law: int = field(default_factory=lambda: len(LAW_CHANGES))
    caveats: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by grid
    earlier: dict[str, Any] | None = None  # what a folder of format 1 or 2 recorded

    def document(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def differences(self, values: Values) -> Values:
        """Return those of a cell's values that the first cell does not share."""
        return {key: value for key, value in values.items() if value != self.values.get(key)}

    def with_caveats(self, cells: Iterable[str], caveats: Iterable[Caveat]) -> Manifest:
        """Keep what was found of these cells' data and games, so that opening them solves none."""
        kept = [{"code": c.code, "text": str(c), "routine": c.routine} for c in caveats]
        return replace(self, caveats=self.caveats | {_digest(sorted(cells)): kept})

    def caveats_of(self, cells: Iterable[str]) -> list[Caveat]:
        """Return the caveats of these very cells, or else all that the folder has had."""
        own = self.caveats.get(_digest(sorted(cells)))
        grids = self.caveats.values() if own is None else [own]
        return list(dict.fromkeys(Caveat(**kept) for grid in grids for kept in grid))


def identity_of(differences: Values) -> str:
    """Return what a cell is stored under, which a key that is added later does not change."""
    return _digest(differences)


def _digest(value: object) -> str:
    return hashlib.sha256(_SORTED.encode(value).encode()).hexdigest()[:32]
