"""A visitor's table and their form about it, as a scenario. The disk is never touched."""

import re
import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from noisegame._app import downloads
from noisegame._app.chart import Props
from noisegame._app.view import shown_caveats
from noisegame._app.wording import FIT_TERM, Term, in_page_words
from noisegame._common import InputError, counted, printable, written_number
from noisegame._scenario import ResolvedScenario, read_export, table_keys, toml_value
from noisegame._tables import (
    SUFFIXES,
    ColumnSummary,
    Cure,
    Table,
    TableError,
    TableKeys,
    answer_columns,
    design_question,
    objections,
    parse_formula,
    quote,
    summarise_column,
    take_features,
)

MAX_UPLOAD_BYTES = 20_000_000
TOO_LARGE = (
    f"The page takes tables of up to {MAX_UPLOAD_BYTES // 10**6} MB. For a larger one, write a "
    "scenario with `noisegame init`, and open it with `noisegame serve`."
)
_MOST_PLAYED = 1_000_000  # of the people in totals, each of whom takes memory in play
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
    "Each row stands for several people": [("data.counts", "Number of people", "a column")],
    "The sample has a design": [
        ("design.weights", "Weights", "a column"),
        ("design.strata", "Strata", "a column"),
        ("design.clusters", "Clusters", "a column"),
    ],
}
_ROLE_KEYS = {key: Term(label) for roles in ROLES.values() for key, label, _ in roles}
_TERMS = _ROLE_KEYS | {
    **FIT_TERM,
    **{key.removeprefix("reports."): term for key, term in _ROLE_KEYS.items()},
    "[reports]": Term(f"“{next(iter(ROLES))}”"),
    "data.formula": Term("Formula"),
    **{f"data.{key}": Term(f"the reading key {key}") for key in TableKeys.model_fields},
}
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

    def scenario_to_play(self) -> ResolvedScenario:
        scenario = self.scenario()
        if self._roles["data.counts"] and scenario.survey.players.headcount > _MOST_PLAYED:
            raise InputError(
                f"The page plays totals of up to {_MOST_PLAYED:,} people. Scale them down to play "
                "them. Fit report takes totals of any size."
            )
        return scenario

    def fit_report(self) -> downloads.Download:
        scenario = self.scenario()
        try:
            return downloads.report("fit", scenario)
        except InputError as error:
            raise InputError(self._worded(error)) from None

    def props(self) -> Props:
        return self._form | {
            "keys": self._keys_text,
            "roles": self._roles,
            "typed": bool(self._formula),
            "problem": self._problem,
            "in_use": self.in_use,
            "cures": [printable(cure.label) for cure in self._cures],
            "blurred": self._blurred,
        }

    @property
    def _blurred(self) -> bool:
        return any(text for key, text in self._roles.items() if key.startswith("reports."))

    def _worded(self, message: object) -> str:
        return in_page_words(str(message), _TERMS, PurePosixPath(self._name).stem)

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
        self.in_use = False  # whether the page has played the form as it now stands
        try:
            table = self._read()
            self._offer(table)
            formula = self._form["formula"] = self._formula or self._picked_formula(table)
            self._check_columns(table, formula)
            scenario = self._described(table, formula)
            read, self._scenario = scenario.survey.population, scenario
            warnings = shown_caveats(read.caveats)
            self._form["warnings"] = [w | {"text": self._worded(w["text"])} for w in warnings]
            self._show_columns(read.columns_read)
        except InputError as error:
            self._problem = self._worded(error)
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

    def _offer(self, table: Table) -> None:
        """Show the columns that can be picked."""
        columns = [name for name in dict.fromkeys(table.columns) if name]
        self._answer = self._answer or next(iter(self._answers), "")
        others = [name for name in columns if name not in self._answers]
        self._form |= {
            "columns": columns,
            "answers": [("Numbers, or yes and no", self._answers), ("Other columns", others)],
            "formula": self._formula,
        }
        self._show_picks(*(("", []) if self._formula else (self._answer, self._features)))

    def _show_picks(
        self, answer: str, features: Collection[str], taken: Collection[str] = ()
    ) -> None:
        free = [name for name in self._form["columns"] if name != answer and name not in taken]
        self._form |= {
            "answer": answer,
            "offered": [(name, printable(self._objections.get(name, ""))) for name in free],
            "features": [name for name in free if name in features],
        }

    def _picked_formula(self, table: Table) -> str:
        if not (answer := self._answer):
            raise InputError(
                f"{table.name} has no column of numbers that could be the answer. It needs a "
                "header, a row for each person, and a column of numbers, or of yes and no, which "
                "vary. Pick a column to see why it cannot serve."
            )
        self._show_picks(answer, self._features, self._role_columns(table))
        features = self._form["features"]
        self._show_columns([summarise_column(table, n, self._keys) for n in (answer, *features)])
        chosen = take_features(table, answer, features, self._keys)
        uses = {name: use for name, use in self._uses.items() if use and name in chosen.terms}
        terms = chosen.terms | {name: f"{use}({quote(name)})" for name, use in uses.items()}
        return replace(chosen, terms=terms).formula

    def _check_columns(self, table: Table, formula: str) -> None:
        """Show the columns that the reader finds in the formula, and ask about the others."""
        roles = self._role_columns(table)
        parsed = parse_formula(formula, table, roles)
        used = [table.columns[i] for i in parsed.columns.values()]
        if self._formula:
            answer = next((table.columns[i] for i in parsed.columns_in(parsed.answer)), "")
            self._show_picks(answer, used, roles)
        stated = [key.removeprefix("design.") for key, text in self._roles.items() if text]
        ask = design_question(table, self._keys, [*used, *roles], stated)
        if ask and not self._design_settled:
            raise ask

    def _role_columns(self, table: Table) -> list[str]:
        """A role that names no column is a number, or is refused when the scenario is read."""
        found = []
        for text in filter(None, self._roles.values()):
            with suppress(InputError):
                found.append(table.columns[table.find(text)])
        return found

    def _show_columns(self, columns: Sequence[ColumnSummary]) -> None:
        self._form["read"] = [
            (c.name, printable(c.text), self._uses.get(c.name, "")) for c in columns
        ]

    def _described(self, table: Table, formula: str) -> ResolvedScenario:
        """The answer's type is left to the reader, as in a scenario file."""
        # The file's name only stands for the table that is given with it.
        stated = self._keys.model_dump(exclude_defaults=True)
        data = {"file": self._name, "formula": formula, **stated, "missing": "drop"}
        roles = {key: _role_value(key, text, table) for key, text in self._roles.items() if text}
        settings = {"seed": 1, "data": data if self._blurred else data | {"answers": "table"}}
        return ResolvedScenario.from_table(
            table, settings | roles, name=PurePosixPath(self._name).stem
        )


def _role_value(key: str, text: str, table: Table) -> float | str:
    """Only noise may be a number. A % sign is left to the scenario, which takes it for a chance."""
    if text in table.columns or "%" in text or not key.startswith("reports."):
        return text
    return text if (number := written_number(text)) is None else number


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
