"""A visitor's table and their form about it, as a scenario. The disk is never touched."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from noisegame._app.chart import Props
from noisegame._app.view import shown_caveats
from noisegame._common import InputError, counted, printable
from noisegame._scenario import ResolvedScenario, read_export, table_keys, toml_value
from noisegame._tables import (
    SUFFIXES,
    ColumnSummary,
    Cure,
    Selection,
    Table,
    TableError,
    TableKeys,
    answer_columns,
    design_question,
    objections,
    quote,
    summarise_column,
    take_features,
)

MAX_UPLOAD_BYTES = 20_000_000
TOO_LARGE = (
    f"The page takes tables of up to {MAX_UPLOAD_BYTES // 10**6} MB. For a larger one, write a "
    "scenario with `noisegame init`, and open it with `noisegame serve`."
)
USES = {
    "": "as read",
    "I": "as numbers, I( )",
    "C": "as categories, C( )",
    "lower": "in any letter case, lower( )",
}
# The scenario keys that the form takes as a column's name or a number, under their headings.
ROLES = {
    "The answers were already blurred": [
        ("reports.noise_sd", "Noise added (SD)", "a column or a number"),
        ("reports.flip_chance", "Chance of a flip", "a column or a number"),
        ("reports.false_yes", "Chance of a false yes", "a column or a number"),
        ("reports.false_no", "Chance of a false no", "a column or a number"),
    ],
    "The sample has a design": [
        ("design.weights", "Weights", "a column"),
        ("design.strata", "Strata", "a column"),
        ("design.clusters", "Clusters", "a column"),
    ],
}
_ROLE_KEYS = [key for roles in ROLES.values() for key, _, _ in roles]
# Quoted text, which stays, or what a sentence has around its keys: "Set a = 1 and b = 2."
_WORDING = re.compile(
    r"""("(?:\\.|[^"\\])*"|'[^']*')|(?:(?:[,;]|\b(?:set|and)\b(?!\s*=)|\bdata\.|\.$)\s*)+""", re.I
)


class Upload:
    """One file, and what the visitor has chosen for it. A choice stays until they change it."""

    _answer: str | None
    _features: list[str]

    def __init__(self, name: str, content: bytes) -> None:
        self._name = name = printable(re.split(r"[/\\]", name)[-1])[-120:].lstrip("~")
        if len(content) > MAX_UPLOAD_BYTES:
            raise InputError(TOO_LARGE)
        if PurePosixPath(name).suffix.lower() not in SUFFIXES:
            raise InputError(f"{name} is not a table. Choose one of: {' '.join(SUFFIXES)}")
        self._content, self._keys_text = content, ""
        self._table: Table | None = None
        self._keys, self._read_with = TableKeys(), ""
        self._answers: list[str] = []
        self._roles = dict.fromkeys(_ROLE_KEYS, "")
        self._forget_choices()
        self._update()

    def edit(self, field: str, value: Any) -> None:
        """Change one field of the form. What cannot be used is kept, beside the reason."""
        match field:
            case "keys":
                self._keys_text = str(value)
            case "cure" if value in range(len(self._cures)):
                self._apply(self._cures[value])
            case "answer":
                self._answer = str(value)
            case "features":
                self._features = list(map(str, value))
            case "use" if value[1] in USES:
                self._uses[str(value[0])] = value[1]
            case "formula":
                self._formula = str(value).strip()
            case _ if field in self._roles:
                self._roles[field] = str(value).strip()
            case _:
                raise InputError("The form has no such field.")
        self._update()

    def scenario(self) -> ResolvedScenario:
        """Return the scenario that the form describes, or say why there is none."""
        if self._scenario is None:
            raise InputError(self._problem)
        return self._scenario

    def props(self) -> Props:
        return self._form | {
            "keys": self._keys_text,
            "roles": self._roles,
            "typed": bool(self._formula),
            "problem": "\n".join(map(printable, self._problem.splitlines())),
            "cures": [printable(cure.label) for cure in self._cures],
            "blurred": self._blurred,
        }

    @property
    def _blurred(self) -> bool:
        return any(text for key, text in self._roles.items() if key.startswith("reports."))

    @property
    def _typed_answer(self) -> str:
        return self._formula.partition("~")[0].strip(" `")

    def _apply(self, cure: Cure) -> None:
        if cure.keys.keys() <= self._roles.keys():  # an answer about the design
            self._roles |= cure.keys
            self._design_settled = True
        else:
            self._keys_text = _written(cure.applied_to(_parsed(self._keys_text)))

    def _forget_choices(self) -> None:
        self._answer, self._features, self._design_settled = None, [], False
        self._uses: dict[str, str] = {}
        self._formula = ""

    def _update(self) -> None:
        """Fill in as much of the form as can be, and keep the first fault."""
        self._form: Props = {"summary": self._name}
        self._scenario: ResolvedScenario | None = None
        self._problem, self._cures = "", tuple[Cure, ...]()
        try:
            table = self._read()
            self._scenario = self._described(table, self._chosen(table))
            read = self._scenario.survey.population
            self._form["warnings"] = shown_caveats(read.caveats)
            self._show_columns(read.columns_read)
        except InputError as error:
            self._problem = str(error)
            self._cures = error.cures if isinstance(error, TableError) else ()

    def _read(self) -> Table:
        if self._table is None or self._read_with != self._keys_text:
            table, keys = read_export(self._content, _parsed(self._keys_text), name=self._name)
            if self._table is None or keys.sheet != self._keys.sheet:
                self._forget_choices()
            else:
                self._follow_names(self._table.columns, table.columns)
            self._table, self._keys, self._answers = table, keys, answer_columns(table, keys)
            self._read_with = self._keys_text = _written(keys)
            self._objections = objections(table, keys)
        self._form["summary"] = f"{self._table.name}: {counted(len(self._table), 'row')}"
        return self._table

    def _follow_names(self, old: tuple[str, ...], new: tuple[str, ...]) -> None:
        """Keep the choices. A column whose name is now read in another way is found by place."""
        names = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
        names |= {name: name for name in new}
        self._answer = names.get(self._answer or "")
        self._uses = {names[name]: use for name, use in self._uses.items() if name in names}
        self._features = [names[name] for name in self._features if name in names]

    def _chosen(self, table: Table) -> Selection:
        """Show the columns, and return the answer and the features that are picked among them."""
        columns = [name for name in dict.fromkeys(table.columns) if name]
        if self._typed_answer in columns:
            self._answer = self._typed_answer
        answer = self._answer = self._answer or next(iter(self._answers), "")
        others = [name for name in columns if name not in self._answers]
        self._form |= {
            "columns": columns,
            "answer": answer,
            "answers": [("Numbers, or yes and no", self._answers), ("Other columns", others)],
            "features": self._features,
            "formula": self._formula,
        }
        if not answer:
            raise InputError(
                f"{table.name} has no column of numbers that could be the answer. It needs a "
                "header, a row for each person, and a column of numbers, or of yes and no, which "
                "vary. Pick a column to see why it cannot serve."
            )
        free = [name for name in columns if name not in (answer, *self._roles.values())]
        features = [name for name in free if name in self._features]
        self._form |= {
            "offered": [(name, printable(self._objections.get(name, ""))) for name in free],
            "features": features,
        }
        self._show_columns([summarise_column(table, n, self._keys) for n in (answer, *features)])
        chosen = take_features(table, answer, features, self._keys)
        stated = [key.removeprefix("design.") for key, text in self._roles.items() if text]
        taken = [*chosen.terms, *self._roles.values()]
        if not self._design_settled and (ask := design_question(table, self._keys, taken, stated)):
            raise ask
        return chosen

    def _show_columns(self, columns: Sequence[ColumnSummary]) -> None:
        self._form["read"] = [
            (c.name, printable(c.text), self._uses.get(c.name, "")) for c in columns
        ]
        if self._formula:
            self._form["features"] = [column.name for column in columns]

    def _described(self, table: Table, chosen: Selection) -> ResolvedScenario:
        uses = {name: use for name, use in self._uses.items() if use and name in chosen.terms}
        terms = chosen.terms | {name: f"{use}({quote(name)})" for name, use in uses.items()}
        formula = self._form["formula"] = self._formula or replace(chosen, terms=terms).formula
        # The file's name only stands for the table that is given with it.
        data = chosen.data_section(self._name, self._keys) | {"formula": formula, "missing": "drop"}
        if self._formula and self._typed_answer != self._answer:
            data.pop("answer_type", None)
        settings = {
            "seed": 1,
            "data": data if self._blurred else data | {"answers": "table"},
            **{key: _number_or_name(text, table) for key, text in self._roles.items() if text},
        }
        return ResolvedScenario.from_table(table, settings, name=PurePosixPath(self._name).stem)


def _number_or_name(text: str, table: Table) -> float | str:
    try:
        return text if text in table.columns else float(text)
    except ValueError:
        return text


def _parsed(text: str) -> TableKeys:
    """Read keys as a scenario or a message words them. None of them can name a file."""
    straight = text.strip().translate(str.maketrans("“”", '""'))
    pairs = _WORDING.sub(lambda found: found[1] or ",", straight).strip(",")
    try:
        keys = tomllib.loads(f"keys = {{{pairs}}}")["keys"]
    except (ValueError, RecursionError):
        raise InputError(
            'Write the reading keys as key = value, with commas: encoding = "cp1252", sheet = 2'
        ) from None
    return table_keys(keys, "Reading keys")


def _written(keys: TableKeys) -> str:
    stated = keys.model_dump(exclude_defaults=True)
    return ", ".join(f"{key} = {toml_value(value)}" for key, value in stated.items())
