"""What every job returns, and its brief for the terminal, the prompt and a notebook."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from noisegame._common import (
    Caveat,
    Content,
    by_rank,
    counted,
    json_text,
    number,
    printable,
    sentences,
    write_files,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from noisegame._scenario import ResolvedScenario

FORMAT = 1  # of every summary
_MOST_ROWS = 60


@dataclass(frozen=True)
class Brief:
    finding: str
    passages: Sequence[str | pd.DataFrame]
    digits: int = 4

    def shortened(self) -> Iterator[str | pd.DataFrame]:
        """Yield the passages, with long tables cut short."""
        for passage in self.passages:
            if isinstance(passage, str) or len(passage) <= _MOST_ROWS:
                yield passage
            else:
                yield passage.head(_MOST_ROWS)
                yield f"The full results have {counted(len(passage) - _MOST_ROWS, 'more row')}."

    def paragraphs(self) -> Iterator[str]:
        """Yield the finding and the passages as plain text."""
        for passage in [self.finding, *self.shortened()]:
            if isinstance(passage, str):
                yield printable(passage)
            else:
                yield passage.map(partial(number, digits=self.digits)).to_string(index=False)


class Result(ABC):
    """Shows as its finding, its main tables and its caveats."""

    summary: Mapping[str, Any]
    caveats: Sequence[Caveat]
    """The sentences of `summary["caveats"]`, each with its `code` and whether it is `routine`."""
    _job: ClassVar[str]  # a folder holds the results of one job

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files that the command writes, all of them or none, and return the folder."""
        return write_files(folder, self._files(), job=self._job, inputs=self._inputs())

    @abstractmethod
    def _files(self) -> Mapping[str, Content | None]:
        """Return each file by name. None is one that only an earlier result may have left."""

    def _inputs(self) -> Sequence[Path]:
        """Return the files that were read, which saving must not replace."""
        return ()

    @abstractmethod
    def _brief(self) -> Brief: ...

    def __repr__(self) -> str:
        warnings, notes = by_rank(self.caveats)
        said = [*(f"Warning: {text}" for text in warnings), *(f"Note: {text}" for text in notes)]
        return "\n\n".join([*self._brief().paragraphs(), *map(printable, said)])

    def _repr_html_(self) -> str:
        from noisegame._report.page import render  # the terminal need not wait for matplotlib

        return render("brief.html", brief=self._brief(), caveats=self.caveats)


@dataclass(frozen=True, eq=False, repr=False)
class ScenarioResult(Result):
    """A scenario's result, saved as summary.json, report.html and its tables.

    It is given a summary that lists `Caveat`s. It keeps them, and leaves their sentences there.
    """

    _scenario: ResolvedScenario = field(kw_only=True)
    _template: ClassVar[str]

    def __post_init__(self) -> None:
        summary: Any = self.summary
        object.__setattr__(self, "caveats", tuple(summary["caveats"]))
        summary["caveats"] = sentences(self.caveats)

    @abstractmethod
    def figures(self) -> dict[str, Figure]: ...

    @abstractmethod
    def _words(self) -> dict[str, Any]:
        """Return the `finding`, and what else the template needs beside figures and caveats."""

    @abstractmethod
    def _tables(self) -> Mapping[str, pd.DataFrame | None]:
        """Return the CSV files by name, with None as in `_files`."""

    def _files(self) -> Mapping[str, Content | None]:
        return self._files_with(self.figures())

    def _files_with(self, figures: Mapping[str, Figure]) -> dict[str, Content | None]:
        from noisegame._report import render_page

        context: dict[str, Any] = self._words() | {"figures": figures, "caveats": self.caveats}
        report = render_page(self._template, scenario=self._scenario, **context)
        return {"summary.json": json_text(self.summary), "report.html": report, **self._tables()}

    def _inputs(self) -> Sequence[Path]:
        return self._scenario.inputs


def brief_of(result: Result) -> Brief:
    """Return what a result shows of itself, above its caveats."""
    return result._brief()  # noqa: SLF001
