"""A visitor's table, from the bytes that they sent to a scenario. The disk is never touched."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from noisegame._app.chart import Props
from noisegame._common import InputError, counted, printable
from noisegame._scenario import ResolvedScenario, read_export, table_keys
from noisegame._tables import (
    SUFFIXES,
    Selection,
    Table,
    TableKeys,
    answer_columns,
    choose_features,
    take_features,
)

MAX_UPLOAD_BYTES = 20_000_000
TOO_LARGE = (
    f"The page takes tables of up to {MAX_UPLOAD_BYTES // 10**6} MB. For a larger one, write a "
    "scenario with `noisegame init`, and open it with `noisegame serve`."
)


@dataclass(frozen=True)
class Upload:
    """A table, the column picked as its answer, and the features that are suggested for it."""

    table: Table
    keys: TableKeys
    answers: list[str]
    answer: str
    suggested: Selection

    @classmethod
    def read(cls, name: str, content: bytes, reading_keys: str = "") -> "Upload":
        name = printable(re.split(r"[/\\]", name)[-1])[-120:].lstrip("~")
        if len(content) > MAX_UPLOAD_BYTES:
            raise InputError(TOO_LARGE)
        if PurePosixPath(name).suffix.lower() not in SUFFIXES:
            raise InputError(f"{name} is not a table. Choose one of: {' '.join(SUFFIXES)}")
        table, keys = read_export(content, _table_keys(reading_keys), name=name)
        if not (answers := answer_columns(table, keys)):
            raise InputError(
                f"{name} has no column of numbers that could be the answer. It needs a header, a "
                "row for each person, and a column that holds only numbers, which vary."
            )
        return cls(table, keys, answers, answers[0], choose_features(table, answers[0], keys))

    def with_answer(self, answer: str) -> "Upload":
        return replace(
            self, answer=answer, suggested=choose_features(self.table, answer, self.keys)
        )

    def scenario(self, features: list[str]) -> ResolvedScenario:
        """Return the scenario of these features, or say why one of them cannot be used."""
        table = self.table
        chosen = take_features(table, self.answer, features, self.keys)
        # The file's name only stands for the table that is given with it.
        data = chosen.data_section(table.name) | {"answers": "table"}
        settings = {"seed": 1, "data": data, "contributors.criterion": "prediction"}
        return ResolvedScenario.from_table(table, settings, name=PurePosixPath(table.name).stem)

    def props(self) -> Props:
        table, left_out = self.table, self.suggested.left_out
        others = [name for name in dict.fromkeys(table.columns) if name and name != self.answer]
        skipped = f", {counted(len(self.keys.skip_rows), 'line')} skipped"
        return {
            "summary": f"{table.name}: {counted(len(table), 'row')}"
            + (skipped if self.keys.skip_rows else ""),
            "answers": self.answers,
            "answer": self.answer,
            "columns": [(name, printable(left_out.get(name, ""))) for name in others],
            "suggested": list(self.suggested.features),
        }


def _table_keys(text: str) -> TableKeys:
    """Read keys such as `encoding = "cp1252", sheet = 2`. None of them can name a file."""
    try:
        keys = tomllib.loads(f"keys = {{{text}}}")["keys"]
    except (ValueError, RecursionError):
        raise InputError(
            'Write the reading keys as key = value, with commas: encoding = "cp1252", sheet = 2'
        ) from None
    return table_keys(keys, "Reading keys")
