"""From a table and a formula to aligned arrays: one row a person, in every one of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._common import MAX_COEFFICIENTS, Caveat, InputError, check_size
from noisegame._tables.column import Column, read_column
from noisegame._tables.data_warnings import Use, data_warnings
from noisegame._tables.expressions import Interpreter, numbers_of
from noisegame._tables.formula import parse_formula, quote
from noisegame._tables.keys import TableKeys, check_names
from noisegame._tables.linearity import answer_stretch
from noisegame._tables.matrix import feature_matrix
from noisegame._tables.messages import Cure, TableError, listed, shown
from noisegame._tables.regressors import Regressors
from noisegame._tables.stray_rows import refuse_extra_headers, summary_row
from noisegame._tables.summary import ColumnSummary
from noisegame._tables.table import Numbers, Rows, Table, texts_of
from noisegame._tables.true_answers import TrueAnswers
from noisegame._tables.yes_no import is_yes_no, not_yes_no, with_truths


@dataclass(frozen=True, eq=False)
class OtherRows:
    """Those that are dropped or have the weight 0. They were sampled, and so stay in the design."""

    labels: dict[str, NDArray]
    counts: Numbers


@dataclass(frozen=True, eq=False)
class ModelData:
    """A regression's arrays. `source_rows` gives each person's line in the file."""

    features: Numbers
    coefficient_names: tuple[str, ...]
    answers: Numbers  # NaN for a refusal
    answer_name: str
    extra: dict[str, Numbers]
    labels: dict[str, NDArray]
    source_rows: NDArray[np.int64]
    rows_dropped: int
    columns: tuple[ColumnSummary, ...]
    caveats: tuple[Caveat, ...]  # values that were used, though they look wrong
    answer_stretch: float | None  # its units in one of its column; None if it is not linear in that
    others: OtherRows
    regressors: Regressors


def model_data(
    table: Table,
    formula: str,
    keys: TableKeys,
    *,
    extra_columns: Sequence[str] = (),
    label_columns: Sequence[str] = (),
    noise_columns: Sequence[str] = (),
    reserved: Sequence[str] = (),
    yes_no: bool = False,
    refusals: bool = False,
    weights: str | None = None,
    counts: str | None = None,
) -> ModelData:
    """Apply a formula, and keep the same rows of further columns of numbers and of labels.

    With `refusals`, a row without an answer stays, and its `noise_columns` may be blank too.
    `weights` and `counts` are among `extra_columns`. Rows of weight 0 are passed over, and so are
    reports that nobody sent.
    A dot in the formula passes over the labels, the noise and the `reserved`.
    """
    table = table.without(keys.skip_rows)  # a DataFrame comes whole
    private = TrueAnswers.of(table) if refusals else TrueAnswers(table, {})
    reserved = [*reserved, *(table.columns[i] for i in private.beside_reports)]
    parsed = parse_formula(formula, table, [*label_columns, *noise_columns, *reserved])
    check_size(len(table), max(len(parsed.terms), min(len(parsed.factors), MAX_COEFFICIENTS)))
    in_answer = parsed.columns_in(parsed.answer)
    in_features = [i for factor in parsed.factors for i in parsed.columns_in(factor)]
    numeric = {name: table.find(name) for name in (*extra_columns, *noise_columns)}
    labelling = {name: table.find(name) for name in label_columns}
    always = [*in_features, *map(table.find, extra_columns), *labelling.values()]
    used = [*in_answer, *always, *numeric.values()]
    leaks = private.caveats(used)
    columns, total = _read(table, used, keys)
    target = parsed.columns.get(parsed.answer)
    inside = np.ones(len(table), bool)
    for name in filter(None, (weights, counts if refusals else None)):
        if (nonzero := inside & (columns[numeric[name]].numbers != 0)).any():
            inside = nonzero
    if yes_no and target is not None:
        columns[target] = with_truths(columns[target])
        if not is_yes_no((sent := columns[target].take(inside)).numbers):
            raise not_yes_no(sent)
    # An error explains more than the gaps that come with it.
    bare = [parsed.columns[f] for f in (parsed.answer, *parsed.factors) if f in parsed.columns]
    for column in (columns[i] for i in (*bare, *numeric.values())):
        if column.error and column.numbers is None:
            raise column.error

    answered = ~np.logical_or.reduce([columns[i].gaps & refusals for i in in_answer])
    kept = _complete_rows(table, columns, keys, answered, always, inside, noise_columns)
    answered &= kept
    sources = {i: columns[i].take(answered) for i in in_answer}
    given = Interpreter(parsed, sources).answer()
    name, rows = parsed.label(parsed.answer), table.source_rows[kept]
    if yes_no and not is_yes_no(given):
        computed = Column(table, name, np.isnan(given), given, kept=answered)
        raise InputError(str(not_yes_no(computed)))
    answers = np.full(len(rows), np.nan)
    answers[answered[kept]] = given

    taken = {i: column.take(kept) for i, column in columns.items()}
    interpreter = Interpreter(parsed, taken)
    features, names = feature_matrix(parsed, interpreter.feature, len(rows))
    extra = {name: numbers_of(taken[i]) for name, i in numeric.items()}
    labels = {name: _labels(taken[i]) for name, i in labelling.items()}
    grouped = {*labelling.values(), *interpreter.grouped} - {*in_answer}
    summaries = tuple(ColumnSummary.of(c, kept, grouped=i in grouped) for i, c in columns.items())
    use = Use({*in_answer, *in_features}, grouped, None if yes_no else target)
    caveats = (*leaks, *data_warnings(table, columns, kept, keys, use, total))
    dropped, stretch = int(inside.sum()) - len(rows), answer_stretch(parsed, sources, given)
    others = _other_rows(
        {name: columns[i] for name, i in labelling.items()},
        columns[numeric[counts]].numbers if counts else None,
        ~kept,
    )
    return ModelData(
        features,
        names,
        answers,
        name,
        extra,
        labels,
        rows,
        dropped,
        summaries,
        caveats,
        stretch,
        others,
        Regressors(interpreter, keys, len(rows)),
    )


def _other_rows(labels: Mapping[str, Column], counts: Numbers | None, rows: Rows) -> OtherRows:
    counts = np.ones(len(rows)) if counts is None else counts
    rows = np.logical_and.reduce([rows, counts > 0, *(~each.gaps for each in labels.values())])
    return OtherRows(
        {name: _labels(each.take(rows)) for name, each in labels.items()}, counts[rows]
    )


def _labels(column: Column) -> NDArray:
    found = column.groups()
    return np.asarray(found.levels, dtype=object)[found.codes]


def numeric_column(
    table: Table, column: str, keys: TableKeys
) -> tuple[Numbers, NDArray[np.int64], int]:
    """One column of numbers, each one's source row, and how many rows were dropped."""
    data = model_data(table, f"{quote(column)} ~ 1", keys)
    return data.answers, data.source_rows, data.rows_dropped


def _read(
    table: Table, positions: Sequence[int], keys: TableKeys
) -> tuple[dict[int, Column], int | None]:
    """The columns, and any row that sums them up but has no word to prove it."""
    check_names(table, keys)
    for position in filter(table.faults.get, positions):
        raise table.faults[position]
    refuse_extra_headers(table, keys, positions[0])
    columns = {i: read_column(table, i, keys) for i in dict.fromkeys(positions)}
    numbers = [column.numbers for column in columns.values() if column.numbers is not None]
    return columns, summary_row(table, keys, numbers)


def _complete_rows(
    table: Table,
    columns: Mapping[int, Column],
    keys: TableKeys,
    answered: Rows,
    always: Collection[int],
    inside: Rows,
    noise_columns: Sequence[str],
) -> Rows:
    """The rows with no gap. One that was not `answered` needs only the columns in `always`."""
    for column in columns.values():
        if column.gaps.all():
            raise InputError(f"{column.place()} has no values. Use another column.")
    gaps = {i: c.gaps & (inside if i in always else inside & answered) for i, c in columns.items()}
    complete: Rows = ~np.logical_or.reduce(list(gaps.values()))
    if keys.missing == "stop" and not complete.all():
        noise = [name for name in noise_columns if gaps[table.find(name)].any()]
        raise _gaps_error(table, gaps, ~complete, noise)
    complete &= inside
    if not (complete & answered).any():
        gappy = [shown(column.name) for column in columns.values() if column.gaps.any()]
        raise InputError(
            f"{table.name}: every row lacks a value in one of {listed(gappy)}, so nobody is "
            "left. Use fewer of these columns."
        )
    return complete


def _gaps_error(
    table: Table, by_column: Mapping[int, Rows], gaps: Rows, noise: Sequence[str]
) -> TableError:
    causes = []
    gappy = [(int(each.argmax()), i) for i, each in by_column.items() if each.any()]
    for row, i in sorted(gappy)[:4]:
        text, name = texts_of(table.cells[i][row : row + 1])[0].as_py().strip(), table.columns[i]
        what = f"{shown(text)} means no value" if text else "the value is missing"
        causes.append(f"column {shown(name)}, {table.lines([table.source_rows[row]])}: {what}")
    rows = table.source_rows[gaps]
    extent = f" {len(rows):,} rows have gaps: {table.lines(rows)}." if len(rows) > 1 else ""
    if noise:
        extent += (
            " If those people were asked directly, give them the value that adds no noise, as in "
            f'recode = {{ {shown(noise[0])} = {{ "" = NUMBER }} }}.'
        )
    return TableError(
        f'{table.name}, {"; ".join(causes)}.{extent} Set missing = "drop" to leave such rows out.',
        Cure("Leave out the rows with gaps", {"missing": "drop"}),
    )
