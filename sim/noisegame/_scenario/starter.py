"""A first scenario for a user's table: what `noisegame init` prints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
    Selection,
    Table,
    TableKeys,
    check_names,
    choose_features,
    extra_headers,
    read_table,
    shown,
    take_features,
)

_NOTES = {
    "data.file": "a relative path starts from this scenario's folder",
    "data.answer_type": "people flip their answer, in place of adding noise to it",
    "data.missing_codes": "values that mean no answer",
    "data.skip_rows": "ignored, as they hold no person",
    "cost.exponent": "a person's privacy cost is scale * precision ^ exponent",
    "cost.mean_kept": "a guess to replace: the share of their precision that people keep",
    "cost.at_people": "the size of survey in which they would keep that share",
    "contributors.criterion": "what people want estimated well; this does not depend on units",
    "study.replicates": "for `noisegame study`",
}
_SUGGESTED_DATA = {
    "missing_codes": "[-99]   # values that mean no answer",
    "recode": '{ Q1 = { "Disagree" = 1, "Agree" = 2 } }   # numbers for words',
}
_SWEEP = """
# [sweep]
# "cost.mean_kept" = [0.1, 0.25, 0.5]"""
_GOAL = """
# For `noisegame plan`: the smallest effect worth finding, in the answer's units
# [goal]
# coefficient = {coefficient}
# effect = 0.1
# power = 0.8"""


@dataclass(frozen=True, kw_only=True)
class Starter(Selection):
    """A selection of features, and the scenario file that uses it."""

    text: str
    remarks: list[str]  # each column as it was read, and the rows and columns that were left out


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
    if features is None:
        noise = stated.reports.noise.values() if stated.reports else ()
        named = [*stated.columns.values(), *stated.design.columns.values(), *noise]
        reserved = [name for name in named if isinstance(name, str)]
        chosen = choose_features(table, answer, keys, reserved=reserved)
    else:
        chosen = take_features(table, answer, _names(table, features), keys)

    document: Document = {"format": 1, "seed": 1, "data": chosen.data_section(file)}
    if stated.reports is None:
        document["cost"] = {"exponent": 2, "mean_kept": 0.25, "at_people": len(table)}
    document["contributors"] = {"criterion": "prediction"}
    document |= {"analyst": {"estimator": "gls"}, "study": {"replicates": 2000}}
    missing = reading.get("data.missing", reading.get("missing"))
    document = changed(document, {"data.missing": missing or "drop", **others})
    population = table_population(table, validate(document, "--set"))
    if not missing and not population.rows_dropped:
        del document["data"]["missing"]
    if "at_people" in document.get("cost", ()) and "cost.at_people" not in others:
        document["cost"]["at_people"] = round(population.headcount)
    text = "\n".join(_lines(document, chosen, population, len(table))) + "\n"
    return Starter(**vars(chosen), text=text, remarks=[*_remarks(table, chosen, given, population)])


def _names(table: Table, lists: Sequence[str]) -> Iterator[str]:
    """Cut each list at its commas, unless the whole of it is a column's name."""
    known = {name.casefold() for name in table.columns if name}
    for text in lists:
        yield from [text] if text.casefold() in known else filter(str.strip, text.split(","))


def _is_for_reading(key: str) -> bool:
    """Such keys may come without "data.", so any word that names no section is taken for one."""
    is_bare = "." not in key and key not in Settings.model_fields
    return is_bare or key.removeprefix("data.").partition(".")[0] in TableKeys.model_fields


def _lines(
    document: Document, chosen: Selection, population: Population, rows: int
) -> Iterator[str]:
    answer = shown(next(iter(chosen.terms)))
    if "reports" in document:
        yield f"# The blurred answers in {answer}. Analyse them with `noisegame fit`."
    else:
        yield f"# What becomes of a regression of {answer} when people blur their answers."
    dropped = f'leaves out {population.rows_dropped:,} of {rows:,} rows; or "stop"'
    notes = _NOTES | {"data.missing": dropped}
    sections = {name: keys for name, keys in document.items() if isinstance(keys, dict)}
    yield from (f"{key} = {toml_value(document[key])}" for key in document if key not in sections)
    design = {k: v for k, v in chosen.design.items() if k not in sections.get("design", ())}
    first: Document = {"data": {}, "reports": {}, "design": {}} | sections
    for section, keys in first.items():
        if keys or (section == "design" and design):
            yield f"\n[{section}]" if keys else f"\n# [{section}]"
        for key, value in keys.items():
            note = notes.get(f"{section}.{key}")
            name = key if key.isidentifier() else toml_value(key)
            yield f"{name} = {toml_value(value)}" + (f"   # {note}" if note else "")
        if section == "design" and design:
            yield from (f"# {key} = {toml_value(name)}" for key, name in design.items())
            yield "#   These look like the survey's design. If they are, remove each # above."
        if section == "data":
            yield from (
                f"# {key} = {text}" for key, text in _SUGGESTED_DATA.items() if key not in keys
            )
            yield "#\n# As read:"
            yield from (f"#   {line}" for line in _as_read(population))
            if chosen.left_out:
                yield "#\n# Left out of the formula:"
                reasons = chosen.left_out.items()
                yield from (f"#   {shown(name)}: {printable(why)}" for name, why in reasons)
    if "mean_kept" in document.get("cost", ()) and "sweep" not in document:
        yield _SWEEP
    if "goal" not in document:
        yield _GOAL.format(coefficient=toml_value(population.coefficient_names[:2][-1]))


def _as_read(population: Population) -> list[str]:
    return [f"{shown(each.name)}: {printable(each.text)}" for each in population.columns_read]


def _remarks(
    table: Table, chosen: Selection, given: TableKeys, population: Population
) -> Iterator[str]:
    if headers := sorted({*chosen.keys.skip_rows} - {*given.skip_rows}):
        yield f"Left out {table.lines(headers)}: part of the header"
    yield from (f"Read {line}" for line in _as_read(population))
    if chosen.yes_no:
        yield "The answer is yes or no, so people flip it"
    for key, name in chosen.design.items():
        if name not in (*chosen.left_out, *(each.name for each in population.columns_read)):
            yield f"Left out {shown(name)}: it looks like the survey's {key}"
    if isinstance(codes := chosen.keys.missing_codes, dict):
        stated = given.missing_codes if isinstance(given.missing_codes, dict) else {}
        for name in codes:
            if added := [
                shown(str(code)) for code in codes[name] if code not in stated.get(name, ())
            ]:
                yield f"Took {', '.join(added)} in {shown(name)} as no answer: beyond the scale"
    for name, reason in chosen.left_out.items():
        yield f"Left out {shown(name)}: {reason}"
    if population.rows_dropped:
        yield f"Left out {population.rows_dropped:,} of {len(table):,} rows: missing values"


def toml_value(value: Any) -> str:
    """A value on one line, where tomli_w would spread lists and tables over several."""
    if isinstance(value, dict):
        pairs = (f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(toml_value, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip("\n")
