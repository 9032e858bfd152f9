"""Check a scenario's keys, and word what is wrong for the person who wrote them."""

import json
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from noisegame._common import InputError, Section
from noisegame._scenario.document import TABLE_VALUED, changed
from noisegame._scenario.keys.conflicts import conflicts, conflicts_of_the_type
from noisegame._scenario.keys.settings import Settings
from noisegame._tables import TableKeys

_MOST_FAULTS_SHOWN = 5
# In another section these mean something else, as a goal's delta and beta would.
_MANY_MEANINGS = {
    "alpha", "beta", "delta", "degree", "features", "fit", "kind", "levels", "noise", "order",
    "people", "power", "rate", "ratio", "scale", "sd", "size", "spread", "start", "step",
    "variance",
}  # fmt: skip
# What a value must be, by the type of pydantic's error.
_NEEDS = {
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    **dict.fromkeys(["list_type", "tuple_type"], "a list"),
    "dict_type": "a table",
    "string_type": "text in quotes",
    "finite_number": "a finite number",
    "greater_than": "greater than {gt:.15g}",
    "greater_than_equal": "at least {ge:.15g}",
    "less_than": "less than {lt:.15g}",
    "less_than_equal": "at most {le:.15g}",
}


def sections(section: type[Section] = Settings, name: str = "") -> dict[str, type[Section]]:
    """Return every section by its dotted name. The top level is called ""."""
    found = {name: section}
    for key, field in section.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                found |= sections(kind, _dotted(name, key))
    return found


def _dotted(*parts: object) -> str:
    return ".".join(str(part) for part in parts if part != "")


SECTIONS = sections()
KEYS = [_dotted(name, key) for name, section in SECTIONS.items() for key in section.model_fields]


def validate(document: Mapping[str, Any], origin: str) -> Settings:
    """Return the settings in a parsed scenario. Messages start with `origin`."""
    settings = _section_by_section(document, origin)
    if faults := list(conflicts(settings)):
        raise _refusal(faults, origin)
    for key in settings.sweep:
        if key not in KEYS and not key.startswith(tuple(f"{k}." for k in TABLE_VALUED)):
            raise InputError(f"{origin}: in [sweep], {unknown_key(key)}")
    return settings


def validate_type(settings: Settings, origin: str) -> None:
    """Refuse what `validate` had to leave until the table showed the answer's type."""
    if faults := list(conflicts_of_the_type(settings)):
        raise _refusal(faults, origin)


def validate_section(name: str, document: Mapping[str, Any], origin: str) -> Any:
    """Return one section, or one key above the sections, checked without regard to the others."""
    alone = {name: document[name]} if name in document else {}
    return getattr(_section_by_section(alone, origin), name)


def _section_by_section(document: Mapping[str, Any], origin: str) -> Settings:
    try:
        return Settings.model_validate(document)
    except ValidationError as error:
        raise _refusal(list(_faults(error.errors())), origin) from None


def _refusal(faults: list[str], origin: str) -> InputError:
    return InputError("\n".join(f"{origin}: {fault}" for fault in faults[:_MOST_FAULTS_SHOWN]))


def with_changes(settings: Settings, changes: Mapping[str, object], *, origin: str) -> Settings:
    """Return the settings with dotted keys changed, and checked again."""
    document = settings.model_dump(exclude_unset=True, exclude_none=True)
    return validate(changed(document, changes), origin)


def table_keys(changes: Mapping[str, object], origin: str) -> TableKeys:
    """Return keys that say how to read a table, with or without "data." before their names."""
    dotted = {f"data.{key.removeprefix('data.')}": value for key, value in changes.items()}
    document = changed({}, dotted)
    if others := document.get("data", {}).keys() - TableKeys.model_fields.keys():
        raise InputError(
            f'{origin}: "{min(others)}" does not say how to read a table. Choose from: '
            f"{', '.join(TableKeys.model_fields)}."
        )
    data = validate(document, origin).data
    return TableKeys(**data.model_dump(include=set(TableKeys.model_fields)))


def unknown_key(key: str) -> str:
    """Say that a dotted key does not exist, and which one was meant if that is beyond doubt."""
    section, _, last = key.rpartition(".")
    misspelt = [known for known in KEYS if _is_a_slip(key, known)]
    misplaced = [
        known
        for known in KEYS
        if known.rpartition(".")[2] == last.lower()
        and (not section or last.lower() not in _MANY_MEANINGS)
        and known.startswith("market.") == (section == "market")
    ]
    if key.startswith("behaviours.honest"):
        misplaced = ["policy.honest_share"]
    if len(meant := misspelt or misplaced) == 1:
        return f'unknown key "{key}". Did you mean "{meant[0]}"?'
    while section not in SECTIONS:
        section = section.rpartition(".")[0]
    return f'unknown key "{key}". Choose from: {", ".join(SECTIONS[section].model_fields)}.'


def _is_a_slip(typed: str, known: str) -> bool:
    """Whether one letter too many, too few, wrong or out of order is all that differs.

    A looser likeness takes max_kept for min_kept, and design_effect for effect.
    """
    a, b = (re.sub(r"[\s_-]", "", key.lower()) for key in (typed, known))
    same = next(i for i in range(len(a) + 1) if i == len(a) or a[i] != b[i : i + 1])
    starts_the_name = a[:same].endswith(".") or not same
    a, b = a[same:], b[same:]
    wrong_letter = a[1:] == b[1:] and a[:1].isalpha() and not starts_the_name
    return a[1:] == b or a == b[1:] or a[1::-1] + a[2:] == b or wrong_letter


def _faults(errors: list[ErrorDetails]) -> Iterator[str]:
    """Yield one message for each faulty key: pydantic gives one for each type that it tried."""
    by_key: dict[str, list[ErrorDetails]] = {}
    for error in errors:
        by_key.setdefault(_key_of(error), []).append(error)
    # A misspelt key also makes the right one missing, so it goes first.
    for key, tried in sorted(by_key.items(), key=lambda item: item[0] in KEYS):
        first = tried[0]
        if first["type"] == "extra_forbidden":
            yield unknown_key(key)
        elif first["type"] == "missing" and _dotted(*first["loc"]) == key:
            yield f"{key} is missing. Add it."
        elif first["type"] == "value_error":
            place = f"in [{key}], " if key in SECTIONS else f"{key}: "
            yield f"{place if key else ''}{str(first['ctx']['error']).rstrip('.')}."
        elif key in SECTIONS:
            yield f"{key} must be a section. Write [{key}] on a line of its own, then its keys."
        else:
            yield _bad_value(key, tried)


def _key_of(error: ErrorDetails) -> str:
    key = ""
    for part in error["loc"]:
        if key not in SECTIONS and key != "sweep":
            break
        key = _dotted(key, part)
    return key


def _bad_value(key: str, tried: list[ErrorDetails]) -> str:
    # "at least 1" says more than "a string", which is only the other type that the key takes.
    telling = [error for error in tried if not error["type"].endswith("_type")] or tried
    value, kind = telling[0]["input"], telling[0]["type"]
    shown = json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)[:60]
    if kind == "literal_error":
        section, _, name = key.rpartition(".")
        choices = list(_choices(SECTIONS[section].model_fields[name].annotation))
        meant = get_close_matches(str(value).lower(), list(map(str, choices)), 1)
        hint = f' Did you mean "{meant[0]}"?' if meant and isinstance(value, str) else ""
        return f"{key} must be one of {', '.join(map(json.dumps, choices))}, not {shown}.{hint}"
    if kind not in _NEEDS:
        return f"{key} cannot be {shown}. {telling[0]['msg']}."
    needs = dict.fromkeys(
        _NEEDS[error["type"]].format_map(error.get("ctx", {}))
        for error in telling
        if error["input"] is value and error["type"] in _NEEDS
    )
    return f"{key} must be {' or '.join(needs)}, not {shown}."


def _choices(annotation: object) -> Iterator[object]:
    for inner in get_args(annotation):
        yield from [inner] if get_origin(annotation) is Literal else _choices(inner)
