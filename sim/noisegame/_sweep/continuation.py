"""A scenario against the study in a folder: the same one, under that study's defaults, or not."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from noisegame._common import Caveat, InputError
from noisegame._scenario import SECTIONS, ResolvedScenario, example_paths
from noisegame._sweep.cell import Cell, Values, merged, overlaps, value_text
from noisegame._sweep.folder import ANOTHER_FOLDER, Stored
from noisegame._sweep.format_2 import EarlierIdentities, migrated
from noisegame._sweep.grid import Grid
from noisegame._sweep.in_force import FILE_KEYS, TABLE, Part, field_default, stated_keys, table_name
from noisegame._sweep.laws import LAW_CHANGES
from noisegame._sweep.manifest import PYTHON, Manifest, identity_of
from noisegame._sweep.user_code import fingerprint

_CODE_CHANGED = "the code of the contributor or the analyst changed, or a value that it reads"
# A key's former and present value in each built-in scenario that was edited after a release.
_REVISED_EXAMPLES: dict[str, dict[str, tuple[Any, Any]]] = {
    "anes96": {"cost.at_people": (None, 944)},
    "prevalence": {"cost.at_people": (1000, None)},
    "two_arms": {"cost.at_people": (1000, None)},
}


@dataclass(frozen=True)
class Continuation:
    """A grid's cells as a folder knows them."""

    grid: Grid  # under the defaults that the folder was made with
    manifest: Manifest
    cells: list[Cell]
    former_defaults: list[Caveat]
    obstacles: list[Caveat]  # to more replicates. Finished ones open all the same.

    @property
    def identities(self) -> list[str]:
        return [cell.identity for cell in self.cells]


def begun(grid: Grid) -> Continuation:
    """Return the grid as a new study."""
    origin = json.loads(value_text(grid.first_values))
    first = grid.variant(origin)
    with grid.naming_first_cell():
        values, code = grid.in_force(first), grid.kind.code
    stated = sorted(stated_keys(first.settings) & values.keys())
    manifest = Manifest(values, stated, origin, [], code="" if code is None else fingerprint(code))
    return _with_cells(grid, manifest, {}, [], [])


def continued(grid: Grid, found: Stored, folder: Path) -> Continuation:
    """Refuse anything but more replicates or other cells, and name what changed.

    The folder's first cell is read again from today's scenario, and the two are compared.
    """
    stored = found if isinstance(found, Manifest) else migrated(found, grid)
    _refuse(folder, [f"{key} is no longer swept" for key in stored.swept if key not in grid.sweep])
    origin = _origin(grid, stored)
    first = grid.variant(origin)
    implied, today = grid.kind.implied(first.settings), grid.in_force(first)
    stated = stated_keys(first.settings) - implied.keys()
    # A key that is new since the study began had its default there.
    new = {key: field_default(key) if key in stated else today[key] for key in today}
    stored = replace(stored, values=new | stored.values)
    own = {*stated, *stored.stated} - _revised(grid.base, stored, today)
    chosen = [key for key in _differing(today, stored, grid) if key in own]
    _refuse(folder, [_change(key, stored, today) for key in chosen])

    # What still differs was left to a default both times. One such key may decide the next.
    base, now = grid.base, today
    former: Values = {}
    while left := [k for k in _differing(now, stored, grid) if k not in (*former, *implied)]:
        former[left[0]] = now[left[0]]
        base = _stating(base, left[0], stored.values[left[0]], origin)
        now = grid.in_force(base.with_settings(origin))
    lost = {key: now[key] for key in _differing(now, stored, grid)}
    _refuse(folder, [_change(key, stored, now) for key in lost if key in implied])
    if now[TABLE] != stored.values[TABLE] and not {*FILE_KEYS, "data.example"} & {*grid.sweep}:
        _refuse(folder, [f"the data in {table_name(first)} changed"])

    stored, obstacles = _with_todays_code(stored, grid.kind.code, folder)
    notes = []
    if lost:
        text = f"Since this study began, {_defaults(lost, stored)}, which cannot be undone."
        obstacles.append(Caveat("lost_defaults", text))
    if restored := {key: value for key, value in former.items() if key not in lost}:
        grid = Grid(base.with_settings({"sweep": grid.sweep}), grid.kind)
        text = (
            f"Since this study began, {_defaults(restored, stored)}. The study keeps what it began "
            f"with. For today's defaults, {ANOTHER_FOLDER}."
        )
        notes.append(Caveat("former_defaults", text))
    study = _with_cells(grid, stored, lost, notes, obstacles)
    met = grid.in_force.files
    edited = [name for name, old in stored.tables.items() if met.get(name, {*old}).isdisjoint(old)]
    _refuse(folder, [f"the data in {name} changed" for name in edited])
    return study


def _revised(scenario: ResolvedScenario, stored: Manifest, today: Values) -> set[str]:
    """Return the keys that differ only as the built-in scenario's file did, like a default."""
    built_in = scenario.source in example_paths().values()
    revised = _REVISED_EXAMPLES.get(scenario.name, {}) if built_in else {}
    return {key for key, values in revised.items() if values == (stored.values[key], today[key])}


def _differing(values: Values, stored: Manifest, grid: Grid) -> list[str]:
    """Return the keys, other than the swept ones, whose values are not the folder's."""
    return [
        key
        for key, value in values.items()
        if value != stored.values.get(key)
        and not any(overlaps(key, k) for k in (TABLE, *grid.sweep))
    ]


def _with_cells(
    grid: Grid, manifest: Manifest, lost: Values, notes: list[Caveat], obstacles: list[Caveat]
) -> Continuation:
    """Identify each cell as it would be with the defaults that are `lost`."""
    earlier = manifest.earlier and EarlierIdentities(manifest, grid.base, grid.sweep)

    def of_part(part: Part, scenario: ResolvedScenario) -> tuple[Values, Values]:
        values = part(scenario)
        values = values | {k: manifest.values[k] for k in lost if values.get(k, ...) == lost[k]}
        return values, manifest.differences(values)

    parts = [grid.variants.each(partial(of_part, part)) for part in grid.in_force.parts]
    later_laws, identities, broken = LAW_CHANGES[manifest.law :], [], {}
    for cell in zip(*parts, strict=True):
        differences = merged(filter(None, map(itemgetter(1), cell)))
        values = merged([manifest.values, *(v for v, _ in cell)]) if earlier or later_laws else {}
        identities.append((earlier and earlier(values)) or identity_of(differences))
        for change in later_laws:
            if change.affects(values | {"own_classes": bool(manifest.code)}):
                broken[change] = Caveat("former_law", f"Since this study began, {change.because}.")
    cells = grid.cells(identities)
    tables = {
        name: sorted({*manifest.tables.get(name, ()), *digests})
        for name, digests in grid.in_force.files.items()
    }
    manifest = replace(manifest, swept=list(grid.sweep), tables=manifest.tables | tables)
    return Continuation(grid, manifest, cells, notes, [*obstacles, *broken.values()])


def _origin(grid: Grid, stored: Manifest) -> Values:
    """Return the values of today's swept keys in the folder's first cell."""
    origin = {
        key: stored.values[key] if key in stored.stated else None
        for key in grid.sweep
        if key not in SECTIONS
        and key in stored.values
        and key not in grid.kind.implied(grid.base.settings)
    }
    files = {key: grid.first_values[key] for key in FILE_KEYS if key in grid.sweep}
    return origin | stored.origin | files  # its file may be gone


def _stating(base: ResolvedScenario, key: str, value: Any, origin: Values) -> ResolvedScenario:
    """Return the scenario with a key set, if it can be. Its section may need the swept values."""
    for changes in ({key: value}, origin | {key: value}):
        with suppress(InputError):
            (stating := base.with_settings(changes)).with_settings(origin)
            return stating
    return base


def _with_todays_code(stored: Manifest, code: Any, folder: Path) -> tuple[Manifest, list[Caveat]]:
    """Refuse other classes than the study's. A fingerprint holds for one version of Python."""
    today = "" if code is None else fingerprint(code)
    if today == stored.code or (not stored.python and _had_format_2(code, stored.code)):
        return replace(stored, code=today, python=PYTHON), []
    if stored.python == PYTHON or not (today and stored.code):
        _refuse(folder, [_CODE_CHANGED])
    text = (
        "Your classes cannot be confirmed as those that this study began with, under "
        f"{f'Python {stored.python}' if stored.python else 'an earlier release'}. If you have "
        "changed them, its results are of the old ones."
    )
    return stored, [Caveat("unconfirmed_classes", text)]


def _had_format_2(code: Any, stored: str) -> bool:
    return code is not None and fingerprint(code, format_2=True) == stored


def _refuse(folder: Path, changes: list[str]) -> None:
    if changes:
        raise InputError(
            f"{folder} holds a study of another scenario: {'; '.join(changes)}. Only the "
            f"replicates and the sweep's cells may change. Undo the change, or {ANOTHER_FOLDER}."
        )


def _change(key: str, stored: Manifest, values: Values) -> str:
    before, now = stored.values[key], values[key]
    if key in SECTIONS:
        return f"[{key}] was {'added' if now else 'removed'}"
    return f"{key} was {_shown(before)} and is now {_shown(now)}"


def _defaults(today: Values, stored: Manifest) -> str:
    return ", and ".join(
        f"the default of {key} has changed from {_shown(stored.values[key])} to {_shown(now)}"
        for key, now in today.items()
    )


def _shown(value: Any) -> str:
    return "not set" if value is None else value_text(value)[:100]
