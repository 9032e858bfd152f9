"""Choose the columns that can serve as features, and say why each of the others cannot."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from noisegame._common import InputError, check_size
from noisegame._tables.candidates import Candidate
from noisegame._tables.column import Column
from noisegame._tables.design import design_columns
from noisegame._tables.expressions import numbers_of
from noisegame._tables.keys import TableKeys
from noisegame._tables.messages import Cure, listed, shown
from noisegame._tables.table import Numbers, Rows, Table
from noisegame._tables.yes_no import is_yes_no, not_yes_no, says_yes_or_no, with_truths

MOST_DROPPED = 0.25  # a first model should keep most of the people
MOST_COEFFICIENTS = 200  # and should be readable
MOST_TRIED = 1000
_DEPENDENT = 1e-7  # a column's length outside the span of the others, as a share


@dataclass(frozen=True)
class Selection:
    """A formula that runs under `keys`, and the reason for each column that it leaves out."""

    terms: dict[str, str]  # by column, with the answer first
    rows_dropped: int
    keys: TableKeys
    yes_no: bool
    left_out: dict[str, str] = field(default_factory=dict)
    design: dict[str, str] = field(default_factory=dict)  # columns that look like one, by key

    @property
    def formula(self) -> str:
        answer, *features = self.terms.values()
        return f"{answer} ~ {' + '.join(features) or '1'}"

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.terms)[1:]

    def data_section(self, file: str) -> dict[str, Any]:
        """The keys under [data] that make this selection from the file."""
        keys = self.keys.model_dump(include=set(TableKeys.model_fields), exclude_defaults=True)
        answer_type = {"answer_type": "yes_no"} if self.yes_no else {}
        return {"file": file, "formula": self.formula, **answer_type, **keys}


class _CollinearityCheck:
    """The features so far as X = QR, grown a column at a time by Gram-Schmidt."""

    def __init__(self, answers: Numbers) -> None:
        people, answers = len(answers), answers / (np.abs(answers).max() or 1)  # lest they overflow
        self.most = min(MOST_COEFFICIENTS, max(3, people // 2), people - 1)
        self.basis = np.full((1, people), people**-0.5)  # Q', starting from the intercept
        self.root = np.ones((1, 1))  # R, for columns of unit length
        self.owners = ["the intercept"]
        self.residuals = answers - answers.mean()
        self.spread = np.linalg.norm(self.residuals)

    def add(self, column: Column) -> str | None:
        """Take a column in, or return why it cannot be."""
        found = column.categories
        width = len(found.levels) - 1 if found else 1
        if len(self.owners) + width > self.most:
            return f"no room: a first model of these people has at most {self.most} coefficients"
        check_size(len(self.residuals), len(self.owners) + width)
        block: Any = found.codes == np.c_[1 : width + 1] if found else [column.numbers]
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
        self.owners += [shown(column.name)] * width
        self.residuals = residuals
        return None


def answer_columns(table: Table, keys: TableKeys) -> list[str]:
    """The columns that can be the answer: numbers, or yes and no, that are no identifier."""
    return [
        each.column.name
        for each in _candidates(table, keys, {})
        if with_truths(each.column).numbers is not None and not each.objection()
    ]


def choose_features(
    table: Table, answer: str, keys: TableKeys, *, reserved: Collection[str] = ()
) -> Selection:
    """Take every column that can explain the answer, from left to right, but the `reserved`."""
    target, left_out = _answer(table, answer, keys), dict[str, str]()
    taken = {table.columns[table.find(name)] for name in (answer, *reserved)}
    design = design_columns(table, keys, [target.column.name])
    roles = {name: f"it looks like the survey's {key}" for key, name in design.items()}
    usable, features = [], []
    for each in _candidates(table, keys, left_out):
        if (name := each.column.name) in taken:
            continue
        if reason := roles.get(name) or each.objection():
            left_out[name] = reason
        else:
            usable.append(each)

    rows = _rows_to_keep(~target.column.gaps, [each.column for each in usable], left_out)
    check = _CollinearityCheck(np.asarray(target.column.numbers)[rows])
    for each in (each for each in usable if each.column.name not in left_out):
        if reason := each.objection(rows) or check.add(each.column.take(rows)):
            left_out[each.column.name] = reason
        else:
            features.append(each)
    in_order = {name: left_out[name] for name in (*table.columns, *left_out) if name in left_out}
    return replace(_selection([target, *features], keys), left_out=in_order, design=design)


def take_features(table: Table, answer: str, names: Iterable[str], keys: TableKeys) -> Selection:
    """Take the columns that a user has picked. Whether they make a model is found on loading it."""
    positions = dict.fromkeys(i for i in map(table.find, names) if i != table.find(answer))
    features = [Candidate.read(table, position, keys) for position in positions]
    chosen = _selection([_answer(table, answer, keys), *features], keys)
    return replace(chosen, design=design_columns(table, keys, chosen.terms))


def _selection(chosen: Sequence[Candidate], keys: TableKeys) -> Selection:
    for each in chosen:
        if each.no_answer:
            keys = Cure.no_answer(each.column.name, each.no_answer).applied_to(keys)
    if dropped := int(np.logical_or.reduce([each.column.gaps for each in chosen]).sum()):
        keys = keys.model_copy(update={"missing": "drop"})
    terms = {each.column.name: each.term for each in chosen}
    return Selection(terms, dropped, keys, is_yes_no(chosen[0].column.numbers))


def _answer(table: Table, name: str, keys: TableKeys) -> Candidate:
    if fault := table.faults.get(table.find(name)):
        raise fault
    found = Candidate.read(table, table.find(name), keys, answer=True)
    column = with_truths(found.column)
    answered = ~column.gaps
    if column.numbers is None and says_yes_or_no(column):
        raise not_yes_no(column)
    if answered.any():
        values = numbers_of(column.take(answered))
        if column.error:
            raise column.error
        if values.min() < values.max():
            return replace(found, column=column)
    raise InputError(
        f"{table.place(column.name)} does not vary, so there is nothing to explain. Choose another "
        "answer."
    )


def _candidates(table: Table, keys: TableKeys, left_out: dict[str, str]) -> Iterator[Candidate]:
    """The columns that a formula can name. The others are noted in `left_out`."""
    counts = Counter(table.columns)
    for position, name in enumerate(table.columns[:MOST_TRIED]):
        if name and counts[name] > 1:
            left_out[name] = "several columns have this name"
        elif name:
            yield Candidate.read(table, position, keys)
        elif not Candidate.read(table, position, keys).column.gaps.all():
            left_out[f"column {position + 1}"] = "it has no name"
    if len(table.columns) > MOST_TRIED:
        left_out[f"columns from {MOST_TRIED + 1:,} on"] = "too many to try; name the features"


def _rows_to_keep(answered: Rows, candidates: list[Column], left_out: dict[str, str]) -> Rows:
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
