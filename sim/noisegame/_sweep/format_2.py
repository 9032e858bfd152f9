"""Folders of formats 1 and 2, which recorded only the keys that were not at their defaults.

All here describes those releases, and so never changes. The keys of format 1 had the same defaults.
"""

from __future__ import annotations

import hashlib
import html
import json
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import pyarrow as pa

from noisegame._common import Caveat
from noisegame._scenario import ResolvedScenario
from noisegame._sweep.cell import Values, overlaps, value_text
from noisegame._sweep.grid import Grid
from noisegame._sweep.in_force import OF_A_MARKET, TABLE, stated_keys
from noisegame._sweep.manifest import Manifest
from noisegame._tables import Table


def _keys(unset: str, **defaults: Any) -> Values:
    return dict.fromkeys(unset.split()) | defaults


_READING = _keys(
    "recode encoding delimiter decimal sheet", missing="stop", missing_codes=[], skip_rows=[]
)
_SECTIONS = {
    "": _keys("reports network budget market", seed=0),
    "data": _READING | _keys(
        "example synthetic assumed formula counts inherent_variance beta people",
        answer_type="number", answers="model",
    ),
    "data.synthetic": _keys("", size=1000, features=3, correlation=0.0),
    "data.assumed": _keys("prevalence sd treated_share"),
    "design": _keys("weights strata clusters variance", design_effect=1.0, response_rate=1.0),
    "reports": _keys("noise_sd flip_chance false_yes false_no", alpha=0.05),
    "cost": _keys(
        "scale mean_kept at_people honest_price chosen_precision chosen_noise_sd",
        family="power", exponent=2.0, rate=1.0, spread=0.0,
    ),
    "contributors": _keys("", criterion="trace", noise="gaussian", accuracy_value=1.0),
    "policy": _keys("", min_kept=0.0, refusable_min_kept=0.0, honest_share=0.0, pay=0.0),
    "analyst": _keys("", estimator="gls"),
    "dynamics": _keys(
        "damping",
        order="shuffled", start="honest", engine="auto", max_rounds=200, record_people=False,
    ),
    "behaviours": _keys("logit imitator reciprocator learner"),
    "behaviours.logit": _keys("share levels", temperature=1.0),
    "behaviours.imitator": _keys("share", temperature=1.0),
    "behaviours.reciprocator": _keys("share", ratio=1.0),
    "behaviours.learner": _keys("share", step=0.3),
    "network": _keys("", kind="small_world", degree=6),
    "violations": _keys(
        "clip_reports", understating_share=0.0, declared_fraction=0.0, extreme_sensitivity=0.0
    ),
    "privacy": _keys("answer_range max_epsilon", delta=1e-6),
    "study": _keys("fit play", hc3=False, alpha=0.05),
    "budget": _keys("per_person"),
    "market": _READING | _keys(
        "valuations column distribution buyers mean sd max_valuation coalition",
        epsilon=1.0, prices=100, mechanism="exponential", behaviour="truthful", max_rounds=50,
    ),
}  # fmt: skip
DEFAULTS = {
    f"{section}.{name}".lstrip("."): value
    for section, keys in _SECTIONS.items()
    for name, value in keys.items()
}
_OPTIONAL = [key for key in DEFAULTS if key in _SECTIONS]
_LEFT_NO_TRACE = ("network", "data.synthetic")  # if all their keys were at their defaults
_IMPLIED = ("beta", "goal.contrast", "goal.sides")


def earlier_record(document: Mapping[str, Any], report: str) -> dict[str, Any]:
    """Return what such a folder recorded. Only its report has the caveats."""
    caveats = re.findall(r'<p class="caveat">(.*?)</p>', report, flags=re.DOTALL)
    return {
        "settings": dict(document["settings"]),
        "swept": list(map(str, document["swept"])),
        "tables": {name: list(digests) for name, digests in dict(document["tables"]).items()},
        "code": str(document.get("code", "")),
        "caveats": list(map(html.unescape, caveats)),
    }


def migrated(record: Mapping[str, Any], grid: Grid) -> Manifest:
    """Return a folder's manifest. It kept no swept values, so these come from today's sweep."""
    settings, swept = dict(record["settings"]), record["swept"]
    origin = {key: grid.first_values[key] for key in swept if key in grid.sweep}
    base, first = grid.base, grid.variant(origin)
    today, unswept = grid.in_force(first), grid.kind.implied(base.settings)
    if settings.pop("noise", None) == "gaussian":  # stated, for a yes/no answer
        settings["contributors.noise"] = "gaussian"
    implied = {key: settings.pop(key, None) for key in _IMPLIED}
    displaced = stated_keys(base.settings) - stated_keys(first.settings)
    stated: Values = {}
    for key in DEFAULTS.keys() - displaced:
        within = {name: value for name, value in settings.items() if overlaps(name, key)}
        is_swept = any(overlaps(key, each) for each in origin)
        if key in _OPTIONAL:
            if within or (today.get(key) and (is_swept or key in _LEFT_NO_TRACE)):
                stated[key] = True
        elif is_swept or (within and within == _dotted({key: today.get(key)})):
            stated[key] = today.get(key)
        elif within:
            stated[key] = within.get(key, within)
    values = _in_force(stated)
    for key, value in implied.items():  # recorded for the scenario without its sweep
        values[key] = today.get(key) if value == unswept.get(key) else value

    tables = dict(record["tables"])
    frame = tables.pop("the table", [None])[0]
    digests = [digest for each in record["tables"].values() for digest in each]
    same = today[TABLE] in digests or (frame is not None and _is_frame(base, frame))
    values[TABLE] = today[TABLE] if same else next(iter(digests), None)
    earlier = {"stated": sorted({*settings, *stated} - set(_OPTIONAL)), "code": record["code"]}
    manifest = Manifest(
        values,
        sorted(stated),
        origin,
        swept,
        tables,
        record["code"],
        python="",
        law=0,
        earlier=earlier | {"frame": frame},
    )
    return manifest.with_caveats([], (Caveat("earlier_release", c) for c in record["caveats"]))


class EarlierIdentities:
    """Gives a cell the identity that it had in such a folder, if that release could make it."""

    def __init__(self, manifest: Manifest, base: ResolvedScenario, swept: Iterable[str]) -> None:
        assert manifest.earlier is not None
        self._first, self._code = manifest.values, manifest.earlier["code"]
        self._frame = manifest.earlier["frame"]
        self._whole_frame = self._frame is not None and _is_frame(base, self._frame)
        named = [*manifest.earlier["stated"], *swept]
        self._stated = [
            key for key in DEFAULTS if key in _OPTIONAL or any(overlaps(key, n) for n in named)
        ]

    def __call__(self, values: Values) -> str | None:
        stated = {key: values[key] for key in self._stated if values.get(key) is not None}
        then = self._first | _in_force(stated)
        if any(value != then.get(k) for k, value in values.items() if k not in (TABLE, *_IMPLIED)):
            return None
        sections: dict[str, Any] = {}
        for key, value in stated.items():
            if value != DEFAULTS[key]:
                *path, name = key.split(".")
                inner = sections
                for part in path:
                    inner = inner.setdefault(part, {})
                inner[name] = {} if key in _OPTIONAL else value
        if (table := values[TABLE]) is not None:
            if self._frame and not (self._whole_frame or table == self._first[TABLE]):
                return None
            holder = "market" if "market" in stated else "data"
            sections.setdefault(holder, {})["file"] = self._frame or table
        yes_no = then["data.answer_type"] == "yes_no"
        implied = {"noise": then["contributors.noise"]} if yes_no else {}
        implied |= {key: values[key] for key in _IMPLIED if values.get(key)}
        texts = [
            json.dumps({n: each}, sort_keys=True) for n, each in sections.items() if each != {}
        ]
        texts.append(self._code + (value_text(implied) if implied else ""))
        return hashlib.sha256("".join(sorted(texts)).encode()).hexdigest()[:32]


def _in_force(stated: Values) -> Values:
    """Return every key's value, given those that were stated."""
    values = {}
    for key, default in DEFAULTS.items():
        section = key.rpartition(".")[0]
        absent = section in _OPTIONAL and section not in stated
        applies = "market" not in stated or key.partition(".")[0] in OF_A_MARKET
        values[key] = stated.get(key, default) if applies and not absent else None
    if "market" in stated:
        return values

    def any_of(section: str, names: str) -> bool:
        return any(values[f"{section}.{name}"] is not None for name in names.split())

    flipped = "reports" in stated and values["reports.noise_sd"] is None
    yes_no = (
        values["data.answer_type"] == "yes_no" or flipped or any_of("data.assumed", "prevalence")
    )
    scaled = "reports" in stated or any_of("cost", "scale chosen_precision chosen_noise_sd")
    robust = yes_no or any_of("design", "weights strata clusters")
    simulated = any_of("behaviours", "logit imitator reciprocator learner")
    computed = {
        "data.answer_type": "yes_no" if yes_no else "number",
        "design.variance": "robust" if robust else "model",
        "cost.mean_kept": None if scaled else 0.25,
        "contributors.noise": "randomised_response" if yes_no else "gaussian",
        "study.play": "simulated" if simulated else "equilibrium",
    }
    return values | {key: value for key, value in computed.items() if stated.get(key) is None}


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Values:
    flat: Values = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        flat |= _dotted(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def _is_frame(scenario: ResolvedScenario, digest: str) -> bool:
    """A frame was known by its Arrow types too, and pandas 2 and 3 give text and dates others."""
    if scenario.cache.table_path(scenario.settings) or (table := scenario.table) is None:
        return False
    others = product([pa.string(), pa.large_string()], [None, "ns", "us"])
    return any(_frame_digest(table, *types) == digest for types in [(None, None), *others])


def _frame_digest(table: Table, text: pa.DataType | None, unit: str | None) -> str:
    def retyped(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return pa.dictionary(kind.index_type, retyped(kind.value_type), kind.ordered)
        if text and kind in (pa.string(), pa.large_string()):
            return text
        return pa.timestamp(unit, kind.tz) if unit and pa.types.is_timestamp(kind) else kind

    digest = hashlib.sha256(repr(table.columns).encode())
    for column in table.cells:
        cells = column.cast(retyped(column.type), safe=False)
        single = pa.table([cells], names=["cells"]).combine_chunks()
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, single.schema) as writer:
            writer.write_table(single)
        digest.update(sink.getvalue())
    return digest.hexdigest()
