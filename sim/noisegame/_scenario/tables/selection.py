"""Choose the columns that can serve as features, and say why each of the others cannot."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._errors import InputError
from noisegame._scenario.keys.table import TableKeys
from noisegame._scenario.limits import check_size
from noisegame._scenario.tables import suspects
from noisegame._scenario.tables.column import Categories, Column, read_column
from noisegame._scenario.tables.expressions import Numbers, numbers_of
from noisegame._scenario.tables.formula import quote
from noisegame._scenario.tables.table import Table
from noisegame._scenario.tables.wording import listed, shown

# A first model should be readable, and keep most of the people.
MOST_COEFFICIENTS = 200
MOST_LEVELS = 60
MOST_DROPPED = 0.25

_DEPENDENT = 1e-7  # a column's length outside the span of the others, as a share
_USABLE_SIZES = (1e-40, 1e40)
_NO_ANSWER = re.compile(
    r"(?i)[-\d. ]*(refus\w+|do ?n.?t know|dk|no answer|missing|skipped|inapplicable|n/a"
    r"|not (applicable|asked|answered|stated)|prefer not to \w+)\b.*"
)
_POSTCODE = re.compile(r"(?i)(?<![a-z])(zip|post(al)?[ _]?code|zipcode|plz)(?![a-z])")
_PLATFORM_COLUMNS = {
    *("Status", "Progress", "Duration (in seconds)", "Finished", "DistributionChannel"),
    *("LocationLatitude", "LocationLongitude", "UserLanguage", "Q_RecaptchaScore", "Collector ID"),
}


@dataclass(frozen=True)
class Selection:
    """A formula that runs under `keys`, and the reason for each column that it leaves out."""

    formula: str
    features: tuple[str, ...]
    left_out: dict[str, str]
    rows_dropped: int
    keys: TableKeys


def answer_columns(table: Table, keys: TableKeys) -> list[str]:
    """The columns that can be the answer: numbers that vary, and are no identifier or date."""
    return [
        column.name
        for _, column in _named_columns(table, _with_refusals(table, keys), {})
        if column.numbers is not None and not _objection(table, column)
    ]


def choose_features(table: Table, answer: str, keys: TableKeys) -> Selection:
    """Take every column that can explain the answer, from left to right."""
    position = table.find(answer)
    given, keys = keys, _with_refusals(table, keys, table.columns[position])
    target = _answer_column(table, position, keys)
    left_out: dict[str, str] = {}
    candidates = []
    for index, column in _named_columns(table, keys, left_out):
        if index == position:
            continue
        if reason := _objection(table, column):
            left_out[column.name] = reason
        else:
            candidates.append(column)

    rows = _rows_to_keep(~target.gaps, candidates, left_out)
    span = _Span(numbers_of(target.take(rows), table, table.source_rows[rows]))
    features = []
    for column in (column for column in candidates if column.name not in left_out):
        kept = column.take(rows)
        if reason := _objection(table, kept, rows) or span.add(column.name, _values(kept)):
            left_out[column.name] = reason
        else:
            features.append(column)

    dropped = int(np.logical_or.reduce([column.gaps for column in (target, *features)]).sum())
    if keys is not given and isinstance(keys.missing_codes, dict):
        used = {column.name for column in (target, *features)}.union(given.missing_codes)
        codes = {name: each for name, each in keys.missing_codes.items() if name in used}
        keys = keys.model_copy(update={"missing_codes": codes or ()})
    return Selection(
        formula=f"{_term(target)} ~ {' + '.join(map(_term, features)) or '1'}",
        features=tuple(column.name for column in features),
        left_out={name: left_out[name] for name in (*table.columns, *left_out) if name in left_out},
        rows_dropped=dropped,
        keys=keys.model_copy(update={"missing": "drop"}) if dropped else keys,
    )


def _with_refusals(table: Table, keys: TableKeys, answer: str = "") -> TableKeys:
    """Add the codes labelled "Refused" and the like, where they would be taken for quantities."""
    if keys.missing_codes and not isinstance(keys.missing_codes, dict):
        return keys
    found = {}
    for name, labels in table.value_labels.items():
        refusals = tuple(label for label in labels.values() if _NO_ANSWER.fullmatch(label))
        if refusals and (name == answer or read_column(table, table.find(name), keys).doubt):
            found[name] = refusals
    codes = found | dict(keys.missing_codes or {})  # type: ignore[arg-type]
    return keys.model_copy(update={"missing_codes": codes}) if found else keys


def _term(column: Column) -> str:
    if column.is_scale:
        return f"I({quote(column.name)})"
    return f"lower({quote(column.name)})" if _has_case_variants(column) else quote(column.name)


def _answer_column(table: Table, position: int, keys: TableKeys) -> Column:
    column = read_column(table, position, keys)
    answered = ~column.gaps
    if answered.any():
        values = numbers_of(column.take(answered), table, table.source_rows[answered])
        if column.doubt and not column.is_scale:
            raise InputError(column.doubt.message)
        if values.min() < values.max():
            return column
    raise InputError(
        f"{table.place(column.name)} does not vary, so there is nothing to explain. Choose another "
        "answer."
    )


def _named_columns(
    table: Table, keys: TableKeys, left_out: dict[str, str]
) -> Iterator[tuple[int, Column]]:
    """The columns that a formula can name. The others are noted in `left_out`."""
    counts = Counter(table.columns)
    for position, name in enumerate(table.columns):
        if name and counts[name] > 1:
            left_out[name] = "several columns have this name"
            continue
        column = read_column(table, position, keys)
        if name:
            yield position, column
        elif not column.gaps.all():
            left_out[f"column {position + 1}"] = "it has no name"


def _objection(table: Table, column: Column, rows: NDArray[np.bool_] | None = None) -> str | None:
    """Why a column (or these rows of it) is no feature, whatever the other features are."""
    if column.gaps.all():
        return "empty"
    if column.doubt and not column.is_scale:
        return column.doubt.reason
    if column.name in _PLATFORM_COLUMNS and {"ResponseId", "Respondent ID"} & {*table.columns}:
        return "recorded by the survey platform, not asked"
    lines = (table.source_rows if rows is None else table.source_rows[rows])[~column.gaps]
    value = _values(column.take(~column.gaps))
    if isinstance(value, Categories):
        if len(value.levels) == 1 and column.gaps.any():
            return 'one value or a gap; if it is a box to tick, recode it as 1 and "" as 0'
        if len(value.levels) == 1:
            return "constant"
        if doubt := suspects.among_levels(table, column.name, value.levels, value.codes, lines):
            return doubt.reason
        count = len(value.levels)
        return f"too many categories ({count:,})" if count > MOST_LEVELS else None
    if value.min() == value.max():
        return "constant"
    if not _USABLE_SIZES[0] < np.abs(value).max() < _USABLE_SIZES[1]:
        return "infinite, or too large or small to compute with"
    if len(value) >= 20 and (np.diff(value) == 1).all():
        return "an identifier: it counts the rows"
    if suspects.named_as_identifier(column.name) and (value == np.floor(value)).all():
        return f"named like an identifier; if it marks groups, add C({quote(column.name)})"
    if _POSTCODE.search(column.name):
        return f"a postcode is no quantity; if it marks a few groups, add C({quote(column.name)})"
    return None


def _has_case_variants(column: Column) -> bool:
    found = column.categories
    if found is None or len(found.levels) > 4 * MOST_LEVELS:  # too many, merged or not
        return False
    return len(found.lowered().levels) < len(found.levels)


def _values(column: Column) -> Numbers | Categories:
    if column.categories is None or column.is_scale:
        assert column.numbers is not None
        return column.numbers
    return column.categories.lowered() if _has_case_variants(column) else column.categories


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


class _Span:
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
