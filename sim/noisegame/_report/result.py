"""What every job returns, and its brief for the terminal, the prompt and a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from noisegame._common import counted, number, printable

_MOST_ROWS = 60


@dataclass(frozen=True)
class Brief:
    finding: str
    passages: Sequence[str | pd.DataFrame]
    caveats: Sequence[str]
    digits: int = 4

    def shortened(self) -> Iterator[str | pd.DataFrame]:
        """Yield the passages, with long tables cut short."""
        for passage in self.passages:
            if isinstance(passage, str) or len(passage) <= _MOST_ROWS:
                yield passage
            else:
                yield passage.head(_MOST_ROWS)
                yield f"The full results have {counted(len(passage) - _MOST_ROWS, 'more row')}."

    def text(self) -> str:
        return "\n\n".join(map(self._as_text, [self.finding, *self.shortened(), *self.caveats]))

    def html(self) -> str:
        from noisegame._report.page import render  # the terminal need not wait for matplotlib

        return render("brief.html", brief=self)

    def _as_text(self, passage: str | pd.DataFrame) -> str:
        if isinstance(passage, str):
            return printable(passage)
        return passage.map(partial(number, digits=self.digits)).to_string(index=False)


FORMAT = 1  # of every summary


class Result(ABC):
    """Shows as its finding, its main tables and its caveats."""

    summary: Mapping[str, Any]

    @abstractmethod
    def save(self, folder: str | PathLike[str]) -> Path: ...

    @abstractmethod
    def _brief(self) -> Brief: ...

    def __repr__(self) -> str:
        return self._brief().text()

    def _repr_html_(self) -> str:
        return self._brief().html()


def brief_of(result: Result) -> Brief:
    """Return what a result shows of itself."""
    return result._brief()  # noqa: SLF001
