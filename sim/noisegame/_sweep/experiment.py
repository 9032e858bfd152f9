"""What the sweep, the store and the workers need from one cell of a study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from noisegame._sweep.moments import Moments

BLOCK_SIZE = 100  # Part of the stored format: another size gives other random numbers.
DETAILS = ("behaviours", "convergence")  # the tables that a study may have beside its results
_STUDY_STREAM = int.from_bytes(b"study")


@dataclass(frozen=True)
class Block:
    """Consecutive replicates whose random numbers depend on the seed and the index alone."""

    seed: int
    index: int
    replicates: int

    def rng(self, stream: int = 0) -> np.random.Generator:
        """Return a fresh generator. One stream per purpose keeps cells on common numbers."""
        key = (_STUDY_STREAM, self.index, stream)
        # Drawing is most of a study's time, and SFC64 takes a third less than NumPy's default.
        return np.random.Generator(
            np.random.SFC64(np.random.SeedSequence(self.seed, spawn_key=key))
        )


def blocks(seed: int, start: int, stop: int) -> Iterator[Block]:
    """Return the blocks of replicates `start` to `stop`, where `start` begins a block."""
    for first in range(start, stop, BLOCK_SIZE):
        yield Block(seed, first // BLOCK_SIZE, min(BLOCK_SIZE, stop - first))


@dataclass(frozen=True)
class Draws:
    """A block's results: per quantity, an array with a row per replicate and NaN where undefined.

    Every block of a cell gives the same quantities, with the same shapes after the first axis.
    """

    values: Mapping[str, NDArray]
    failures: Mapping[str, int] = field(default_factory=dict)  # reason -> replicates


class Experiment(Protocol):
    """One cell, ready to be repeated."""

    def draw(self, block: Block) -> Draws:
        """Run the block's replicates, on its random numbers alone."""

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        """Return the cell's rows as columns: each a sequence, or one value for all rows."""

    def details(self, moments: Mapping[str, Moments]) -> dict[str, dict[str, list[Any]]]:
        """Return the cell's rows of any of the `DETAILS`, by name."""
        return {}
