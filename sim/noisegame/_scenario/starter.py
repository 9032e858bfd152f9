"""A first scenario for a user's table: what `noisegame init` prints."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from noisegame._common import printable
from noisegame._scenario.document import Document, changed
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.reading import table_population
from noisegame._scenario.validation import table_keys, validate
from noisegame._survey import Population
from noisegame._tables import (
    Cure,
    Table,
    TableKeys,
    check_names,
    design_question,
    extra_headers,
    objections,
    quote,
    read_table,
    shown,
    summarise_column,
    take_features,
)

_NOTES = {
    "data.file": "a relative path starts from this scenario's folder",
    "data.answer_type": "people flip their answer, in place of adding noise to it",
    "data.missing_codes": "values that mean no answer",
    "data.skip_rows": "ignored, as they hold no person",
    "study.replicates": "for `noisegame study`",
}
_SUGGESTED_DATA = {
    "missing_codes": "[-99]   # values that mean no answer",
    "recode": '{ Q1 = { "Disagree" = 1, "Agree" = 2 } }   # numbers for words',
}
_COST = {
    "exponent": "2   # a person's privacy cost is scale * precision ^ exponent",
    "mean_kept": "0.25   # the share of their precision that people keep",
    "at_people": "{people}   # the size of survey in which they would keep that share",
}
_GOAL = """
# For `noisegame plan`: the smallest effect worth finding, in the answer's units
# [goal]
# coefficient = {coefficient}
# effect = 0.1
# power = 0.8"""
_GOAL_OF_A_MEAN = """
# For `noisegame plan`: the margin of error that you can accept, in the answer's units
# [goal]
# margin = 0.05"""


@dataclass(frozen=True)
class Starter:
    """A scenario file, and what to tell the user about it."""

    text: str
    remarks: list[str]  # each column as it was read, and the rows that were left out


def read_export(source: Path | bytes, keys: TableKeys, *, name: str) -> tuple[Table, TableKeys]:
    """Read a table without a survey platform's extra header rows, and say so in `skip_rows`."""
    table = read_table(source, keys, name=name)
    check_names(table, keys)
    if not (extra := extra_headers(table, keys)):
        return table, keys
    keys = keys.model_copy(update={"skip_rows": tuple(sorted({*keys.skip_rows, *extra}))})
    return read_table(source, keys, name=name), keys


def starter_scenario(
    path: Path,
    answer: str,
    *,
    features: Sequence[str] | None = None,
    settings: Mapping[str, object] | None = None,
    no_design: bool = False,
) -> Starter:
    """Write a commented scenario that runs as it stands. `settings` are any of its keys."""
    reading = {key: value for key, value in (settings or {}).items() if _is_for_reading(key)}
    others = {key: value for key, value in (settings or {}).items() if key not in reading}
    given = table_keys(reading, "--set")
    # Only a table in the current folder is likely to have its scenario saved beside it.
    file = ((Path() if path.parent == Path() else path.parent.resolve()) / path.name).as_posix()
    file.encode()  # a scenario is UTF-8, and the command explains this error for any other name
    stated = validate(changed({"data": {"file": file, "formula": "y ~ 1"}}, others), "--set")
    table, keys = read_export(path, given, name=path.name)
    chosen = take_features(table, answer, _names(table, features or ()), keys)
    noise = stated.reports.noise.values() if stated.reports else ()
    named = [*chosen.terms, *stated.columns.values(), *stated.design.columns.values(), *noise]
    taken = {table.columns[table.find(name)] for name in named if isinstance(name, str)}
    if not no_design and (question := design_question(table, keys, taken, stated.design.columns)):
        raise question

    document: Document = {"format": 1, "seed": 1, "data": chosen.data_section(file, keys)}
    document["study"] = {"replicates": 2000}
    missing = reading.get("data.missing", reading.get("missing"))
    document = changed(document, {"data.missing": missing or "drop", **others})
    population = table_population(table, validate(document, "--set"))
    if not missing and not population.rows_dropped:
        del document["data"]["missing"]
    taken |= {column.name for column in population.columns_read}
    unused = list(_other_columns(table, keys, taken))
    text = "\n".join(_lines(document, population, len(table), unused)) + "\n"
    remarks = [f"Read {line}" for line in _as_read(population)]
    if headers := sorted({*keys.skip_rows} - {*given.skip_rows}):
        remarks.insert(0, f"Left out {table.lines(headers)}: part of the header")
    if chosen.yes_no:
        remarks.append("The answer is yes or no, so people flip it")
    if unused and len(population.coefficient_names) == 1:
        remarks.append(
            "The formula has no features. Add any with --features: the scenario lists them"
        )
    if dropped := population.rows_dropped:
        remarks.append(f"Left out {dropped:,} of {len(table):,} rows: missing values")
    return Starter(text, remarks)


def cured_settings(settings: Mapping[str, object], cure: Cure) -> dict[str, object]:
    """The settings of `starter_scenario`, with a cure added to what they already declare."""
    reading = {key: value for key, value in settings.items() if _is_for_reading(key)}
    added = {key: value for key, value in cure.keys.items() if _is_for_reading(key)}
    keys = replace(cure, keys=added).applied_to(table_keys(reading, "--set"))
    others = {
        key: value
        for key, value in {**settings, **cure.keys}.items()
        if not _is_for_reading(key) and value is not None
    }
    return others | {f"data.{k}": v for k, v in keys.model_dump(exclude_defaults=True).items()}


def _names(table: Table, lists: Sequence[str]) -> Iterator[str]:
    """Cut each list at its commas, unless the whole of it is a column's name."""
    known = {name.casefold() for name in table.columns if name}
    for text in lists:
        yield from [text] if text.casefold() in known else filter(str.strip, text.split(","))


def _is_for_reading(key: str) -> bool:
    """Such keys may come without "data.", so any word that names no section is taken for one."""
    is_bare = "." not in key and key not in Settings.model_fields
    return is_bare or key.removeprefix("data.").partition(".")[0] in TableKeys.model_fields


def _other_columns(table: Table, keys: TableKeys, taken: Collection[str]) -> Iterator[str]:
    reasons = {name: why for name, why in objections(table, keys).items() if name not in taken}
    if usable := [name for name in reasons if not reasons[name]]:
        yield "#\n# Columns that the formula could add. Add none that the answer itself may affect."
    for name in usable:
        yield f"#   {printable(quote(name))}: {printable(summarise_column(table, name, keys).text)}"
    if len(usable) < len(reasons):
        yield "#\n# Columns that it cannot use as they stand:"
    yield from (f"#   {shown(name)}: {printable(why)}" for name, why in reasons.items() if why)


def _lines(
    document: Document, population: Population, rows: int, unused: Sequence[str]
) -> Iterator[str]:
    answer = shown(population.answer_name)
    if "reports" in document:
        yield f"# The blurred answers in {answer}. Analyse them with `noisegame fit`."
    else:
        yield f"# What becomes of a regression of {answer} when people blur their answers."
    dropped = f'leaves out {population.rows_dropped:,} of {rows:,} rows; or "stop"'
    notes = _NOTES | {"data.missing": dropped}
    sections = {name: keys for name, keys in document.items() if isinstance(keys, dict)}
    yield from (f"{key} = {toml_value(document[key])}" for key in document if key not in sections)
    first: Document = {"data": {}, "reports": {}, "design": {}} | sections
    for section, keys in first.items():
        if keys:
            yield f"\n[{section}]"
        for key, value in keys.items():
            note = notes.get(f"{section}.{key}")
            name = key if key.isidentifier() else toml_value(key)
            yield f"{name} = {toml_value(value)}" + (f"   # {note}" if note else "")
        if section == "cost" and not {"at_people", "scale"} & keys.keys():
            yield f"# at_people = {_COST['at_people'].format(people=round(population.headcount))}"
        if section == "data":
            yield from (
                f"# {key} = {text}" for key, text in _SUGGESTED_DATA.items() if key not in keys
            )
            yield "#\n# As read:"
            yield from (f"#   {line}" for line in _as_read(population))
            yield from unused
    if not {"cost", "reports"} & document.keys():
        yield "\n# Only if people will choose their own noise. These are guesses, to be replaced."
        yield "# [cost]"
        for key, text in _COST.items():
            yield f"# {key} = {text.format(people=round(population.headcount))}"
    if "goal" not in document:
        _, *slopes = population.coefficient_names
        yield _GOAL.format(coefficient=toml_value(slopes[0])) if slopes else _GOAL_OF_A_MEAN


def _as_read(population: Population) -> list[str]:
    return [f"{shown(each.name)}: {printable(each.text)}" for each in population.columns_read]


def toml_value(value: Any) -> str:
    """A value on one line, where tomli_w would spread lists and tables over several."""
    if isinstance(value, dict):
        pairs = (f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(toml_value, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip("\n")
