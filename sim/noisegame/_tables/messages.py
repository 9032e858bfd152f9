"""How names and values from a table are compared, and how they appear in messages."""

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from noisegame._common import InputError, Section, joined

Keys = TypeVar("Keys", bound=Section)

_LISTED = 8
_LONGEST = 60


@dataclass(frozen=True)
class Cure:
    """Keys that would mend a table's fault, and what to call a control that sets them.

    The keys are those of `TableKeys`, or else dotted, as in "design.weights".
    """

    label: str
    keys: dict[str, Any]

    @classmethod
    def no_answer(cls, column: str, codes: Sequence[str | float]) -> "Cure":
        """Declare these values missing, and leave their rows out."""
        label = f"Take {listed([shown(str(code)) for code in codes])} as no answer"
        return cls(label, {"missing_codes": {column: tuple(codes)}, "missing": "drop"})

    def applied_to(self, keys: Keys) -> Keys:
        """The keys with this cure added to what they already declare."""
        merged = {key: _merged(getattr(keys, key), value) for key, value in self.keys.items()}
        return keys.model_copy(update=merged)


@dataclass(frozen=True)
class Doubt:
    """Something that is almost surely not data, in one column or in whole rows."""

    column: str | None
    text: str  # the place, the cause and the cures
    cures: tuple[Cure, ...] = ()


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    if isinstance(old, tuple) and old:  # a column's codes join those for every column
        return tuple(dict.fromkeys(sum(new.values(), old) if isinstance(new, dict) else old + new))
    return new


class TableError(InputError):
    """A table cannot be read as it stands. `cures` are the choices of keys that would mend it."""

    def __init__(self, message: str, *cures: Cure) -> None:
        super().__init__(message)
        self.cures = cures


class ColumnError(TableError):
    """A column cannot be used as it stands. `reason` says so in a few words."""

    def __init__(self, reason: str, message: str = "", *cures: Cure) -> None:
        super().__init__(message, *cures)
        self.reason = reason


def tidy(text: str) -> str:
    """Remove differences that nobody can see: spacing, and how accents are composed."""
    visible = text.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def folded(text: str) -> str:
    """The form in which two spellings of one name are equal."""
    return tidy(text).casefold()


def level_key(level: str) -> str:
    """The form in which "North", "north." and the same in full-width letters are equal."""
    plain = unicodedata.normalize("NFKC", level).casefold().replace("’", "'")
    return plain.rstrip(".,; ") or plain


def code_key(text: str) -> str:
    """The form in which a declared code matches a cell, whatever their spacing and accents."""
    return re.sub(r"[\u0300-\u036f ]", "", unicodedata.normalize("NFD", level_key(tidy(text))))


def shown(text: str) -> str:
    """A user's text in quotes, cut short, with its control characters spelt out."""
    short = text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
    quoted = json.dumps(short, ensure_ascii=False)
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in quoted)


def listed(items: Sequence[str], total: int | None = None) -> str:
    """Join items as "a, b and c", or the first few and a count of the rest."""
    first = list(items[:_LISTED])
    rest = (len(items) if total is None else total) - len(first)
    if rest > 0:
        first.append(f"{rest:,} more")
    return joined(first)


def choices(wanted: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known names, or else lists them."""
    by_folded = {folded(name): name for name in known if name}
    nearest = difflib.get_close_matches(folded(wanted), by_folded, n=1) or [
        name for name in by_folded if len(wanted) > 2 and folded(wanted) in name
    ]
    if nearest:
        return f"Did you mean {shown(by_folded[nearest[0]])}?"
    return f"It has {listed([shown(name) for name in by_folded.values()]) or 'none'}."


def number_text(value: float) -> str:
    """A number as a label: 2 and not 2.0, whichever format the file had."""
    return str(int(value)) if abs(value) < 1e16 and value == int(value) else repr(float(value))
