"""A first scenario for a user's table: what `noisegame init` prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from noisegame._tables import (
    Selection,
    Table,
    TableKeys,
    check_names,
    choose_features,
    extra_headers,
    model_data,
    read_table,
    shown,
)

_REST = """
[cost]
exponent = 2       # a person's privacy cost is scale * precision ^ exponent
mean_kept = 0.25   # a guess to replace: the share of their precision that people keep

[contributors]
criterion = "prediction"   # what people want estimated well; this does not depend on units

[analyst]
estimator = "gls"

# For `noisegame study`
[study]
replicates = 2000

# [sweep]
# "cost.mean_kept" = [0.1, 0.25, 0.5]

# For `noisegame plan`: the smallest effect worth finding, in the answer's units
# [goal]
# coefficient = {coefficient}
# effect = 0.1
# power = 0.8
"""


@dataclass(frozen=True, kw_only=True)
class Starter(Selection):
    """A selection of features, and the scenario file that uses it."""

    text: str
    remarks: list[str]  # the rows and columns that were left out


def read_export(source: Path | bytes, keys: TableKeys, *, name: str) -> tuple[Table, TableKeys]:
    """Read a table without a survey platform's extra header rows, and say so in `skip_rows`."""
    table = read_table(source, keys, name=name)
    check_names(table, keys)
    if not (extra := extra_headers(table, keys)):
        return table, keys
    keys = keys.model_copy(update={"skip_rows": tuple(sorted({*keys.skip_rows, *extra}))})
    return read_table(source, keys, name=name), keys


def starter_scenario(path: Path, answer: str, *, keys: TableKeys | None = None) -> Starter:
    """Write a commented scenario that runs as it stands."""
    given = keys or TableKeys()
    table, keys = read_export(path, given, name=path.name)
    chosen = choose_features(table, answer, keys)
    names = model_data(table, chosen.formula, chosen.keys).coefficient_names
    notes = {
        "file": "a relative path starts from this scenario's folder",
        "missing_codes": "values that mean no answer",
        "skip_rows": "ignored, as they hold no person",
        "missing": f'leaves out {chosen.rows_dropped:,} of {len(table):,} rows; or "stop"',
    }
    # Only a table in the current folder is likely to have its scenario saved beside it.
    folder = Path() if path.parent == Path() else path.parent.resolve()
    data = chosen.data_section((folder / path.name).as_posix())
    lines = [
        f"# What becomes of a regression of {shown(table.columns[table.find(answer)])} when people "
        "blur their answers.",
        "format = 1",
        "seed = 1",
        "",
        "[data]",
        *(
            f"{key} = {toml_value(value)}" + (f"   # {notes[key]}" if key in notes else "")
            for key, value in data.items()
        ),
    ]
    if "missing_codes" not in data:
        lines.append("# missing_codes = [-99]   # values that mean no answer")
    if "recode" not in data:
        lines.append('# recode = { Q1 = { "Disagree" = 1, "Agree" = 2 } }   # numbers for words')
    if chosen.left_out:
        lines += ["#", "# Left out of the formula:"]
        lines += [f"#   {shown(name)}: {reason}" for name, reason in chosen.left_out.items()]
    rest = _REST.format(coefficient=toml_value(names[:2][-1]))
    remarks = list(_remarks(table, chosen, given))
    return Starter(**vars(chosen), text="\n".join([*lines, rest]), remarks=remarks)


def _remarks(table: Table, chosen: Selection, given: TableKeys) -> Iterator[str]:
    if headers := sorted({*chosen.keys.skip_rows} - {*given.skip_rows}):
        yield f"Left out {table.lines(headers)}: part of the header"
    for name, reason in chosen.left_out.items():
        yield f"Left out {shown(name)}: {reason}"
    if chosen.rows_dropped:
        yield f"Left out {chosen.rows_dropped:,} of {len(table):,} rows: missing values"


def toml_value(value: Any) -> str:
    """A value on one line, where tomli_w would spread lists and tables over several."""
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_value(k)} = {toml_value(v)}" for k, v in value.items()) + " }"
        )
    if isinstance(value, tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip("\n")
