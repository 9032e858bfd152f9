"""Numbers as people write them: 0.25, 0,25, 25% and 1/4."""

import re
from decimal import Decimal

from noisegame._common.errors import InputError

_DECIMAL = r"\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?)\s*"
_WRITTEN = re.compile(rf"{_DECIMAL}(?:/{_DECIMAL}|(%)\s*)?")
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def written_number(text: str) -> float | None:
    """Return the number that a text is, or None if it is none. One with two readings is refused."""
    if not (found := _WRITTEN.fullmatch(text.replace("−", "-"))):
        return None
    top, bottom, percent = found.groups()
    if percent:
        return float(_decimal(top) / 100)  # 0.7% is then exactly 0.007
    if not (divisor := _decimal(bottom or "1")):
        raise InputError(f'"{text}" divides by 0')
    return float(_decimal(top) / divisor)


def _decimal(digits: str) -> Decimal:
    whole, fractional = digits.replace(",", ""), digits.replace(",", ".")
    if _PERHAPS_THOUSANDS.fullmatch(digits):
        readings = f"{whole} or {float(fractional):g}"
        raise InputError(f'"{digits}" could mean {readings}. Write one of those')
    return Decimal(fractional)
