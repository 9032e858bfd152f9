"""What the results of `run`, `study` and `plan` have in common."""

from abc import ABC, abstractmethod
from typing import Any

from noisegame._report.brief import Brief

FORMAT = 1  # of every summary


class Result(ABC):
    """Shows as its finding, its main tables and its caveats."""

    summary: dict[str, Any]

    @abstractmethod
    def _brief(self) -> Brief: ...

    def __repr__(self) -> str:
        return self._brief().text()

    def _repr_html_(self) -> str:
        return self._brief().html()
