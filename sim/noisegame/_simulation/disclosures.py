"""Whose answers a user's code has had in its hands. No ε can be claimed for them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray


class Disclosures:
    """Notes the answers that are read while code runs that can change what the analyst sees."""

    def __init__(self) -> None:
        self._watching = self._everyone = False
        self._persons: set[int] = set()

    @contextmanager
    def watching(self, watching: bool = True) -> Iterator[None]:
        before, self._watching = self._watching, watching
        try:
            yield
        finally:
            self._watching = before

    def note(self, person: int) -> None:
        if self._watching:
            self._persons.add(person)

    def note_everyone(self) -> None:
        self._everyone |= self._watching

    def among(self, persons: NDArray) -> NDArray[np.bool_]:
        return np.isin(persons, list(self._persons)) | self._everyone
