"""A scenario as plain nested dictionaries: read from TOML, and changed key by key."""

import copy
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import tomli  # tomllib, but with the faulty line's number, which Python has only from 3.14

from noisegame._common import InputError
from noisegame._game import COST_FAMILIES
from noisegame._scenario.keys.noise import NoiseKeys, displaced_noise
from noisegame._survey import POLICIES
from noisegame._tables import TableKeys

Document = dict[str, Any]

MAX_SCENARIO_BYTES = 20_000_000
# Keys whose value is a table of the user's own names, as in data.beta.income.
TABLE_VALUED = (
    "data.beta",
    "data.headers",
    "goal.contrast",
    "questionnaire.words",
    *(f"{section}.{key}" for section in ("data", "market") for key in ("missing_codes", "recode")),
)

_SCALE_KEYS = ("cost.scale", "cost.mean_kept", "cost.chosen_precision", "cost.chosen_noise_sd")
_WITHOUT_TABLE = ("data.synthetic", "data.assumed")
_OF_NOISE = ("reports", "questionnaire")  # the sections that have the keys of NoiseKeys
# Setting one key of a group takes the others out of the scenario.
_ALTERNATIVES = (
    _SCALE_KEYS,
    ("data.file", "data.example", *_WITHOUT_TABLE),
    ("data.assumed.prevalence", "data.assumed.sd"),
    *(("questionnaire.levels", f"questionnaire.{key}") for key in NoiseKeys.model_fields),
    ("goal.coefficient", "goal.contrast"),
    *((key, *policy.excludes) for key, policy in POLICIES.items()),
    ("goal.margin", "goal.effect"),
    ("goal.margin", "goal.power"),
    ("market.valuations", "market.file", "market.distribution"),
)
_TABLE_ONLY = (
    *(f"data.{key}" for key in ("formula", "answers", "answer_type", "counts", "beta")),
    *(f"data.{key}" for key in ("group_prefixes", "headers", *TableKeys.model_fields)),
    *(f"design.{key}" for key in ("weights", "strata", "clusters")),
    "reports",
)


def read_document(path: Path) -> Document:
    """Parse a scenario file as editors save it: with a byte-order mark, and any line ending."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_SCENARIO_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read: {getattr(error, 'strerror', error)}. Give a scenario file, "
            "or a name from `noisegame examples`."
        ) from None
    if len(raw) > MAX_SCENARIO_BYTES:
        raise InputError(f"{path} is over 20 MB, too large for a scenario. Keep data in a table.")
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the scenario with the encoding "
            "UTF-8 (the > of Windows PowerShell 5 writes UTF-16)."
        ) from None
    return parse_document(text, str(path))


def parse_document(text: str, origin: str) -> Document:
    """Parse a scenario's text. Messages start with `origin`."""
    text = re.sub(r"\r\n?", "\n", text)
    try:
        return _with_flat_sweep(tomli.loads(text))
    except tomli.TOMLDecodeError as error:
        line = "\n".join(text.split("\n")[: error.lineno]).rstrip(" \n").rpartition("\n")[2]
        fault = f"{error}.\n    {line.strip()[:100]}\n{_cure(line)}"
    except (ValueError, RecursionError):
        fault = "a number has too many digits, or lists are nested too deeply. Simplify it."
    raise InputError(f"{origin} is not valid TOML: {fault}")


def _cure(line: str) -> str:
    with suppress(ValueError):
        if tomli.loads(line):  # sound in itself, so it clashes with an earlier line
            return "Give each section and each key once, and close each [, { and quote."
    if re.search("[“”‘’]", line):
        return 'Replace the curly quotes with straight ones (").'
    if re.search("[\u00a0\u2000-\u200b\u202f\u3000]", line):
        return "It has a no-break or other special space, as web pages do. Retype its spaces."
    if "\\" in line:
        return "Write a path with / in place of \\, or put it in single quotes."
    return 'Write key = value, with text in quotes ("...") and a point in decimals.'


def changed(document: Document, changes: Mapping[str, object]) -> Document:
    """Return a copy with dotted keys set, and what they replace removed. None removes a key."""
    if not isinstance(changes, Mapping) or not all(isinstance(key, str) for key in changes):
        raise InputError('Settings must be a dictionary such as {"cost.exponent": 3}.')
    flat = flattened(_plain(changes))
    result = copy.deepcopy(document)
    for key, value in flat.items():
        for old in (key, *_displaced(document, key, value)):
            if old != key:
                _put(result, old, None)
            _put(result, f"sweep.{old}", None)  # a key that is set is no longer swept
    for key, value in flat.items():
        _put(result, key, value)
    return result


def _displaced(document: Document, key: str, value: object) -> list[str]:
    """Return the keys that cannot stay once `key` is set."""
    if value is None or (key.startswith("policy.") and value == 0):
        return []
    own = {key, ".".join(key.split(".")[:2])}  # data.synthetic.size sets data.synthetic too
    old = [
        other for group in _ALTERNATIVES if own & {*group} for other in group if other not in own
    ]
    section, _, name = key.partition(".")
    if section in _OF_NOISE:
        old += [f"{section}.{other}" for other in displaced_noise(name, value)]
    elif key == "cost.mean_kept" and isinstance(_get(document, "cost.scale"), str):
        old.remove("cost.scale")  # the column goes on saying how people differ
    elif key.startswith("cost.chosen_"):
        old += ["cost.spread", "cost.at_people"]
    elif key == "cost.scale":
        old.append("cost.at_people")
    elif key == "network.kind" and value == "complete":
        old.append("network.degree")
    elif key == "cost.family":
        old += [f"cost.{kind.shape_key}" for name, kind in COST_FAMILIES.items() if name != value]
    elif any(_get(document, source) is None for source in own.intersection(_WITHOUT_TABLE)):
        old += [*_TABLE_ONLY, "data.inherent_variance"] if "data.assumed" in own else _TABLE_ONLY
    elif key == "data.answers" and value != "model":
        old.append("data.beta")
    if key.startswith("market.") and old and _get(document, key) is None:
        old += [f"market.{name}" for name in ("column", "buyers", "mean", "sd")]
    elif key == "market.distribution" and value == "uniform":
        old += ["market.mean", "market.sd"]
    return old


def _path(key: str) -> list[str]:
    """Split a dotted key. Swept keys and users' names may have dots of their own."""
    for table in ("sweep", *TABLE_VALUED):
        if key.startswith(f"{table}."):
            return [*table.split("."), key.removeprefix(f"{table}.").strip("\"'")]
    return key.split(".")


def _get(document: Document, key: str) -> object:
    value: Any = document
    for part in _path(key):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def _put(document: Document, key: str, value: object) -> None:
    *sections, last = _path(key)
    for section in sections:
        if not isinstance(document.get(section), dict):
            if value is None:
                return
            document[section] = {}
        document = document[section]
    if value is None:
        document.pop(last, None)
    else:
        document[last] = value


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn {"cost": {"exponent": 3}} into {"cost.exponent": 3}."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_table = f"{prefix}{key}.".startswith(tuple(f"{name}." for name in TABLE_VALUED))
        if isinstance(value, dict) and value and not is_table:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _with_flat_sweep(document: Document) -> Document:
    """Read `cost.exponent = [...]` under [sweep] like `"cost.exponent" = [...]`."""
    if isinstance(document.get("sweep"), dict):
        document["sweep"] = flattened(document["sweep"])
    return document


def _plain(value: Any) -> Any:
    """Return the value in the types that TOML has."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value
