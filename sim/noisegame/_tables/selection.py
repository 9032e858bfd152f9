"""Choose the columns that can serve as features, and say why each of the others cannot."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, check_size
from noisegame._tables.candidates import Candidate
from noisegame._tables.column import Categories, Column, read_column
from noisegame._tables.expressions import Numbers, numbers_of
from noisegame._tables.formula import quote
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import listed, shown
from noisegame._tables.table import Table

MOST_DROPPED = 0.25  # a first model should keep most of the people
MOST_COEFFICIENTS = 200  # and should be readable
_DEPENDENT = 1e-7  # a column's length outside the span of the others, as a share

_NO_ANSWER = re.compile(
    r"(?i)[-\d. ]*(refus\w+|do ?n.?t know|dk|no answer|missing|skipped|inapplicable|n/a"
    r"|not (applicable|asked|answered|stated)|prefer not to \w+)\b.*"
)


@dataclass(frozen=True)
class Selection:
    """A formula that runs under `keys`, and the reason for each column that it leaves out."""

    formula: str
    terms: dict[str, str]  # by column, with the answer first
    features: tuple[str, ...]
    left_out: dict[str, str]
    rows_dropped: int
    keys: TableKeys
    yes_no: bool = False
    design: dict[str, str] = field(default_factory=dict)  # columns that look like a design, by key

    def data_section(self, file: str) -> dict[str, Any]:
        """The keys under [data] that make this selection from the file."""
        keys = self.keys.model_dump(include=set(TableKeys.model_fields), exclude_defaults=True)
        return {"file": file, "formula": self.formula, **keys}


class _CollinearityCheck:
    """The features so far as X = QR, grown a column at a time by Gram-Schmidt."""

    def __init__(self, answers: Numbers) -> None:
        people = len(answers)
        self.most = min(MOST_COEFFICIENTS, max(3, people // 2), people - 1)
        self.basis = np.full((1, people), people**-0.5)  # Q', starting from the intercept
        self.root = np.ones((1, 1))  # R, for columns of unit length
        self.owners = ["the intercept"]
        self.residuals = answers - answers.mean()
        self.spread = np.linalg.norm(self.residuals)

    def add(self, name: str, value: Numbers | Categories) -> str | None:
        """Take a column in, or return why it cannot be."""
        width = len(value.levels) - 1 if isinstance(value, Categories) else 1
        if len(self.owners) + width > self.most:
            return f"no room: a first model of these people has at most {self.most} coefficients"
        check_size(len(self.residuals), len(self.owners) + width)
        if isinstance(value, Categories):
            block = (value.codes == np.arange(1, width + 1)[:, None]).astype(float)
        else:
            block = value[None]
        block = block / np.linalg.norm(block, axis=1, keepdims=True)
        inside = self.basis @ block.T
        outside = block - inside.T @ self.basis
        outside -= (outside @ self.basis.T) @ self.basis  # a second pass removes rounding error
        basis, root = np.linalg.qr(outside.T)
        _, sizes, directions = np.linalg.svd(root)
        if sizes[-1] < _DEPENDENT:
            weights = np.abs(np.linalg.solve(self.root, inside @ directions[-1]))
            partners = (self.owners[i] for i in np.flatnonzero(weights > 1e-6))
            return f"collinear with {listed(list(dict.fromkeys(partners)))}"
        residuals = self.residuals - basis @ (basis.T @ self.residuals)
        if np.linalg.norm(residuals) < _DEPENDENT * self.spread:
            return "with it the answer is fitted exactly, which leaves no variance to study"
        self.root = np.block([[self.root, inside], [np.zeros(inside.T.shape), root]])
        self.basis = np.vstack([self.basis, basis.T])
        self.owners += [shown(name)] * width
        self.residuals = residuals
        return None


def answer_columns(table: Table, keys: TableKeys) -> list[str]:
    """The columns that can be the answer: numbers that vary, and are no identifier or date."""
    return [
        each.column.name
        for each in _candidates(table, _with_refusals(table, keys), {})
        if each.column.numbers is not None and not each.objection(table)
    ]


def choose_features(table: Table, answer: str, keys: TableKeys) -> Selection:
    """Take every column that can explain the answer, from left to right."""
    reading = _with_refusals(table, keys, answer)
    target = _answer_column(table, answer, reading)
    left_out: dict[str, str] = {}
    usable = []
    for each in _candidates(table, reading, left_out):
        if each.column.name == target.name:
            continue
        if reason := each.objection(table):
            left_out[each.column.name] = reason
        else:
            usable.append(each)

    rows = _rows_to_keep(~target.gaps, [each.column for each in usable], left_out)
    check = _CollinearityCheck(numbers_of(target.take(rows), table, table.source_rows[rows]))
    for each in usable:
        name = each.column.name
        if name not in left_out and (
            reason := each.objection(table, rows) or check.add(name, each.values(rows))
        ):
            left_out[name] = reason
    features = [each for each in usable if each.column.name not in left_out]
    in_order = {name: left_out[name] for name in (*table.columns, *left_out) if name in left_out}
    return _selection(target, features, in_order, keys, reading)


def take_features(table: Table, answer: str, names: Iterable[str], keys: TableKeys) -> Selection:
    """Take the columns that a user has picked. Whether they make a model is found on loading it."""
    reading = _with_refusals(table, keys, answer)
    positions = sorted({table.find(name) for name in names} - {table.find(answer)})
    features = [Candidate.of(read_column(table, position, reading)) for position in positions]
    return _selection(_answer_column(table, answer, reading), features, {}, keys, reading)


def _selection(
    answer: Column,
    features: Sequence[Candidate],
    left_out: dict[str, str],
    given: TableKeys,
    reading: TableKeys,
) -> Selection:
    columns = [answer, *(each.column for each in features)]
    dropped = int(np.logical_or.reduce([column.gaps for column in columns]).sum())
    needed: dict[str, Any] = {"missing": "drop"} if dropped else {}
    if reading is not given and isinstance(reading.missing_codes, dict):
        used = {column.name for column in columns}.union(given.missing_codes)
        codes = {name: each for name, each in reading.missing_codes.items() if name in used}
        needed["missing_codes"] = codes or ()
    answer_term = Candidate.of(answer).term if answer.is_scale else quote(answer.name)
    return Selection(
        formula=f"{answer_term} ~ {' + '.join(each.term for each in features) or '1'}",
        terms={answer.name: answer_term} | {each.column.name: each.term for each in features},
        features=tuple(column.name for column in columns[1:]),
        left_out=left_out,
        rows_dropped=dropped,
        keys=given.model_copy(update=needed),
    )


def _with_refusals(table: Table, keys: TableKeys, answer: str | None = None) -> TableKeys:
    """Add the codes labelled "Refused" and the like, where they would be taken for quantities."""
    if keys.missing_codes and not isinstance(keys.missing_codes, dict):
        return keys
    target = None if answer is None else table.columns[table.find(answer)]
    found = {}
    for name, labels in table.value_labels.items():
        refusals = tuple(label for label in labels.values() if _NO_ANSWER.fullmatch(label))
        if refusals and (name == target or read_column(table, table.find(name), keys).error):
            found[name] = refusals
    codes = found | dict(keys.missing_codes or {})  # type: ignore[arg-type]
    return keys.model_copy(update={"missing_codes": codes}) if found else keys


def _answer_column(table: Table, name: str, keys: TableKeys) -> Column:
    column = read_column(table, table.find(name), keys)
    answered = ~column.gaps
    if answered.any():
        values = numbers_of(column.take(answered), table, table.source_rows[answered])
        if column.error and not column.is_scale:
            raise column.error
        if values.min() < values.max():
            return column
    raise InputError(
        f"{table.place(column.name)} does not vary, so there is nothing to explain. Choose another "
        "answer."
    )


def _candidates(table: Table, keys: TableKeys, left_out: dict[str, str]) -> Iterator[Candidate]:
    """The columns that a formula can name. The others are noted in `left_out`."""
    counts = Counter(table.columns)
    for position, name in enumerate(table.columns):
        if name and counts[name] > 1:
            left_out[name] = "several columns have this name"
            continue
        column = read_column(table, position, keys)
        if name:
            yield Candidate.of(column)
        elif not column.gaps.all():
            left_out[f"column {position + 1}"] = "it has no name"


def _rows_to_keep(
    answered: NDArray[np.bool_], candidates: list[Column], left_out: dict[str, str]
) -> NDArray[np.bool_]:
    """The complete rows, after leaving out the columns whose gaps would cost too many."""
    rows = answered
    for column in sorted(candidates, key=lambda column: (column.gaps & answered).sum()):
        fewer = rows & ~column.gaps
        if fewer.sum() >= (1 - MOST_DROPPED) * answered.sum():
            rows = fewer
        else:
            left_out[column.name] = (
                f"missing in {column.gaps.sum():,} of {len(rows):,} rows; using it would drop "
                f"over {MOST_DROPPED:.0%} of the people"
            )
    return rows
