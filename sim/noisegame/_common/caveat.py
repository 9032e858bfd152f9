"""What a reader must know beside a result."""

import warnings
from collections.abc import Iterable
from typing import Self

from noisegame._common.errors import NoisegameWarning


class Caveat(str):
    """A sentence with a stable code, by which programs and tests know it whatever its wording.

    It changes how far to trust a figure, unless it is `routine`: a note on what was done.
    """

    code: str
    routine: bool

    def __new__(cls, code: str, text: str, routine: bool = False) -> Self:
        caveat = super().__new__(cls, text)
        caveat.code, caveat.routine = code, routine
        return caveat

    def __getnewargs__(self) -> tuple[str, str, bool]:  # type: ignore[override]
        return self.code, str(self), self.routine

    def reworded(self, text: str) -> "Caveat":
        return Caveat(self.code, text, self.routine)


def warn(*caveats: Caveat, stacklevel: int = 2) -> None:
    """Give each caveat as a warning, by default from the line that called the caller."""
    for caveat in caveats:
        warnings.warn(caveat, NoisegameWarning, stacklevel=stacklevel + 1)


def sentences(caveats: Iterable[Caveat]) -> list[str]:
    """Return caveats as the plain text that a summary holds."""
    return [str(caveat) for caveat in caveats]


def by_rank(caveats: Iterable[Caveat]) -> tuple[list[Caveat], list[Caveat]]:
    """Return the warnings and the routine notes, each in their order."""
    ranks: tuple[list[Caveat], list[Caveat]] = [], []
    for caveat in caveats:
        ranks[caveat.routine].append(caveat)
    return ranks
