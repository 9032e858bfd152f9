"""Numbers and users' labels as text, the same in the terminal, figures and pages."""

import math
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING

from noisegame._common.caveat import Caveat

if TYPE_CHECKING:
    import pandas as pd

NOT_AVAILABLE = "n/a"

# Control characters, and the marks that reverse the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Return text on one line, with control characters spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def number(value: object, digits: int = 4) -> str:
    """Return a number to so many significant digits, and anything else as printable text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return NOT_AVAILABLE if value is None else printable(value)
    if not math.isfinite(value := float(value)):
        return NOT_AVAILABLE if math.isnan(value) else f"{value}"
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"


def percent(share: float | None, digits: int | None = None) -> str:
    """Return a share as a percentage that is 0% or 100% only when the share is.

    `digits` gives up to so many significant digits, for a setting, a tick or a coverage.
    """
    if share is None or not math.isfinite(share):
        return NOT_AVAILABLE
    if digits is not None:
        return f"{float(f'{100 * share:.{digits}g}'):.{max(digits, 6)}g}%"
    if 0 < abs(share) < 0.1:
        return f"{100 * share:.2g}%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """Return "1 round" or "1,200 rounds"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def joined(parts: Sequence[str]) -> str:
    """Return "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def dropped_rows(count: int) -> list[Caveat]:
    """Return the caveat for rows that missing values left out, if there are any."""
    text = f"Missing values left {counted(count, 'row')} of the table out."
    return [Caveat("rows_dropped", text, routine=True)] if count else []


def holds_figures(frame: "pd.DataFrame") -> list[bool]:
    """Return which columns line up on the right: numbers, and any at `attrs["figures"]`."""
    formatted = frame.attrs.get("figures", ())
    return [kind.kind in "iuf" or place in formatted for place, kind in enumerate(frame.dtypes)]
