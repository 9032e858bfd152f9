"""Check a scenario's keys, and word what is wrong for the person who wrote them."""

import json
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from noisegame._common import InputError, Section
from noisegame._scenario.document import TABLE_VALUED, changed
from noisegame._scenario.keys.settings import Settings
from noisegame._tables import TableKeys

_MOST_FAULTS_SHOWN = 5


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
    try:
        settings = Settings.model_validate(document)
    except ValidationError as error:
        faults = list(_faults(error.errors()))[:_MOST_FAULTS_SHOWN]
        raise InputError("\n".join(f"{origin}: {fault}" for fault in faults)) from None
    for key in settings.sweep:
        if key not in KEYS and not key.startswith(tuple(f"{k}." for k in TABLE_VALUED)):
            raise InputError(f"{origin}: in [sweep], {unknown_key(key)}")
    return settings


def validate_section(name: str, document: Mapping[str, Any], origin: str) -> Any:
    """Return one section, or one key above the sections, checked without regard to the others."""
    return getattr(validate({name: document[name]} if name in document else {}, origin), name)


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
    """Say that a dotted key does not exist, and which one was probably meant."""
    section, _, last = key.rpartition(".")
    siblings = list(SECTIONS[section].model_fields) if section in SECTIONS else []
    misplaced = [known for known in KEYS if known.rpartition(".")[2] == last.lower()]
    misspelt = [_dotted(section, near) for near in get_close_matches(last.lower(), siblings, 1)]
    for meant in misplaced or misspelt or get_close_matches(key.lower(), KEYS, 1, cutoff=0.75):
        return f'unknown key "{key}". Did you mean "{meant}"?'
    return f'unknown key "{key}". Choose from: {", ".join(siblings or Settings.model_fields)}.'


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
    value = telling[0]["input"]
    needs = dict.fromkeys(
        error["msg"].removeprefix("Input should be ").partition(", unable")[0]
        for error in telling
        if error["input"] is value
    )
    need = " or ".join(needs).replace("a valid ", "a ").replace("a integer", "a whole number")
    need = need.replace("greater than or equal to", "at least").replace("'", '"')
    need = need.replace("less than or equal to", "at most").replace("a dictionary", "a table")
    shown = json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)[:60]
    if not telling[0]["msg"].startswith("Input should be "):
        return f"{key} cannot be {shown}. {need}."
    message = f"{key} must be {need}, not {shown}."
    if telling[0]["type"] == "literal_error" and isinstance(value, str):
        for meant in get_close_matches(value.lower(), need.split('"')[1::2], 1):
            message += f' Did you mean "{meant}"?'
    return message
