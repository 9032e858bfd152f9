"""Numbers as people write them: either decimal mark, grouped thousands, a currency sign."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

R_GAP = "<NA>"  # stands for an NA without quotes, in a file that quotes its words
# These mean "no answer" in any column.
NO_VALUE = (
    *("", R_GAP.lower(), "#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
    *("#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"),
    *("#external!", "#python!", "#timeout!", "#getting_data", "#error!"),
)
# In a column of numbers these mean "no answer". In a column of words they are answers.
GAP_WORDS = (
    *("na", "n/a", "n.a.", "nan", "null", "none", "missing", "\\n"),
    *(".", "..", "-", "--", "–", "—", "?"),
    *NO_VALUE,
)

_CURRENCY = "[$€£¥₹]"
_SPACE = "[ '’\u00a0\u202f\u2009]"


def _pattern(mark: str, group: str) -> str:
    grouped = "|".join(
        # The two-digit groups are India's: 12,34,567.
        rf"[1-9][0-9]{{0,2}}(?:{g}[0-9]{{3}})+|[1-9][0-9]?(?:{g}[0-9]{{2}})+{g}[0-9]{{3}}"
        for g in (group, _SPACE)
    )
    digits = rf"(?:(?:[0-9]+|{grouped})(?:{mark}[0-9]*)?|{mark}[0-9]+)"
    return rf"^[+-]?(?:{digits}(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))$"


_WITH_MARK = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_TICKS = (
    'is a number or a list of ticked boxes. Set decimal = "," if it is a number, or else use the '
    "column as categories, with C()."
)
_ANY_NUMBER = re.compile("|".join(_WITH_MARK.values()))


@dataclass(frozen=True)
class Reading:
    """What a set of texts are as numbers."""

    values: NDArray[np.float64]  # NaN where a text is no number
    is_number: NDArray[np.bool_]
    unclear: tuple[int, str] | None = None  # the first text that cannot be trusted, and why


def looks_like_number(text: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return bool(_ANY_NUMBER.match(text.strip()))


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    """Which texts contain the pattern."""
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False), bool)


def as_number(text: str, mark: str | None) -> float:
    """The number that a declared code spells, or NaN."""
    spelt = pa.array([(text.replace(",", ".") if mark == "," else text).strip()])
    return float(read_numbers(spelt, ".", ".").values[0])


def decimal_hint(columns: Sequence[pa.ChunkedArray], delimiter: str) -> str | None:
    """The decimal mark that a file's first rows point to, if they agree on one."""
    first = [chunk for column in columns for chunk in column[:1000].chunks]
    texts = pc.utf8_trim_whitespace(pa.chunked_array(first, pa.string()))
    point, comma = (matches(texts, _WITH_MARK[mark]) for mark in ".,")
    points, commas = bool((point & ~comma).any()), bool((comma & ~point).any())
    if delimiter != ";" and _ticked(texts.filter(comma & ~point)):
        commas = False
    if points != commas:
        return "." if points else ","
    if not points and any(_seems_grouped(column[:1000]) for column in columns):
        return None
    return "." if delimiter == "," or not (commas or delimiter == ";") else None


def _seems_grouped(texts: pa.ChunkedArray) -> bool:
    """Whoever writes 1.200 beside 700, and not 700.000, may well mean twelve hundred."""
    padded, whole = (matches(texts, p).any() for p in (r"^[1-9]\d{0,2}\.\d\d0$", r"^[1-9]\d{0,2}$"))
    return bool(padded and whole)


def plain_numbers(cells: pa.ChunkedArray, mark: str | None) -> NDArray[np.float64] | None:
    """The fast way, for a column of gaps and of ungrouped numbers with the file's decimal mark."""
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    if mark == ",":
        if _ticked(cells[:1000].filter(matches(cells[:1000], ","))):
            return None
        cells = pc.replace_substring(cells, ",", ".")
    numbers = _cast(cells)
    if numbers is None:
        gaps = pc.is_in(pc.ascii_lower(cells), pa.array(GAP_WORDS, cells.type))
        numbers = _cast(pc.if_else(gaps, None, pc.ascii_trim_whitespace(cells)))
    return None if numbers is None else np.asarray(numbers)


def _cast(texts: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        texts[:100].cast(pa.float64())  # Arrow is slow to give up on a whole chunk of words
        return texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def read_numbers(texts: pa.Array, decimal: str | None, hint: str | None) -> Reading:
    """Read a column's distinct texts, with one decimal mark for them all."""
    if not len(texts) or not matches(texts, "(?i)^[^a-z0-9]*([0-9０-９]|inf)").any():
        return Reading(np.full(len(texts), np.nan), np.zeros(len(texts), bool))
    bare, mixed_currency = _undecorated(texts)
    valid = {mark: matches(bare, pattern) for mark, pattern in _WITH_MARK.items()}
    is_number = valid["."] | valid[","]
    mark, unclear = decimal, None
    if mark is None:
        mark, unclear = _column_mark(bare, valid, hint)
        commas = valid[","] & ~valid["."]
        boxes = _ticked(texts.filter(commas), halves=hint == ".")
        # Where other numbers have decimal commas, each box must also have been ticked alone.
        if boxes and (hint == "." or boxes <= {*texts.to_pylist()}):
            unclear = int(commas.argmax()), _TICKS
    misfits = np.flatnonzero(is_number & ~valid[mark])
    if len(misfits):
        why = f'decimal = "{mark}" is set' if decimal else f'other values have the decimal "{mark}"'
        unclear = int(misfits[0]), f"does not fit, as {why}. Write all the numbers in one way."
    if mixed_currency is not None:
        unclear = mixed_currency, "is in another currency than the values above it. Convert it."
    digits = bare.filter(pa.array(valid[mark]))
    digits = pc.replace_substring(digits, "," if mark == "." else ".", "")
    if matches(digits, _SPACE).any():
        digits = pc.replace_substring_regex(digits, _SPACE, "")
    values = np.full(len(texts), np.nan)
    values[valid[mark]] = np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
    return Reading(values, is_number, unclear)


def _undecorated(texts: pa.Array) -> tuple[pa.Array, int | None]:
    """Strip what spreadsheets put around a number; also find any second currency."""
    if not matches(texts, rf"^['=(]|[−–０-９]|{_CURRENCY}").any():
        return texts, None
    bare = pc.if_else(matches(texts, "[０-９]"), pc.utf8_normalize(texts, "NFKC"), texts)
    bare = pc.replace_substring_regex(bare, r"""^(?:'(.*)|="(.*)")$""", r"\1\2")
    bare = pc.replace_substring_regex(bare, "^[−–]", "-")
    signs = pc.extract_regex(bare, f"(?P<sign>{_CURRENCY})").flatten()[0]
    used = signs.drop_null().unique()
    bare = pc.replace_substring_regex(bare, rf"^([+-]?){_CURRENCY}\pZ?|\pZ?{_CURRENCY}$", r"\1")
    return bare, pc.index(signs, used[1]).as_py() if len(used) > 1 else None


def _column_mark(
    texts: pa.Array, valid: dict[str, NDArray[np.bool_]], hint: str | None
) -> tuple[str, tuple[int, str] | None]:
    """The decimal mark that the column shows, and any value that it leaves open."""
    only = {".": valid["."] & ~valid[","], ",": valid[","] & ~valid["."]}
    if only["."].any() or only[","].any():
        mark = max(only, key=lambda m: only[m].sum())
        settled = True
    else:
        mark, settled = hint or ".", hint is not None
    group = "," if mark == "." else "."
    two_ways = matches(texts, _TWO_WAYS)
    if settled and two_ways.any():
        # 1,234 is a thousand only beside a value that proves the grouping, such as 1,234.5.
        grouped = np.asarray(pc.match_substring(texts, group), bool)
        two_ways &= grouped & ~(grouped & only[mark]).any()
    if not two_ways.any():
        return mark, None
    first = int(two_ways.argmax())
    text = texts[first].as_py()
    seen, other = (",", ".") if "," in text else (".", ",")
    return mark, (
        first,
        f'can be read in two ways. Set decimal = "{other}" if it is {text.replace(seen, "")}, '
        f'or decimal = "{seen}" if it is {text.replace(seen, ".")}.',
    )


def _ticked(texts: pa.Array | pa.ChunkedArray, *, halves: bool = False) -> set[str]:
    """The boxes, if each text could be two different codes, as platforms export "3,1".

    Texts that all end in ,5 are taken for numbers, unless `halves` are in doubt too.
    """
    are_halves = not halves and matches(texts, ",5$").all()
    if are_halves or not matches(texts, "^[1-9][0-9]?,[1-9][0-9]?$").all():
        return set()
    pairs = [text.split(",") for text in texts.to_pylist()]
    are_boxes = all(
        first != second and max(int(first), int(second)) <= 20 for first, second in pairs
    )
    return {box for pair in pairs for box in pair if are_boxes}
