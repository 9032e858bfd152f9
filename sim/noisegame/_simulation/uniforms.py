"""The random numbers of the built-in behaviours."""

from functools import cached_property

import numpy as np

from noisegame._common import stream

_BATCH = 2048


class Uniforms:
    """One sequence, drawn ahead. Agents and kernels take from it alike, however it is batched."""

    def __init__(self, seed: int) -> None:
        self._seed, self._discarded = seed, 0
        self.ahead, self.taken = np.empty(0), 0

    @cached_property
    def _rng(self) -> np.random.Generator:
        return stream(self._seed, "choices")

    @property
    def used(self) -> int:
        return self._discarded + self.taken

    def reserve(self, count: int) -> None:
        """Have at least so many left in `ahead`."""
        if (short := self.taken + count - len(self.ahead)) > 0:
            self.ahead = np.append(self.ahead[self.taken :], self._rng.random(short + _BATCH))
            self._discarded, self.taken = self.used, 0

    def draw(self) -> float:
        self.reserve(1)
        self.taken += 1
        return self.ahead.item(self.taken - 1)
