"""What the sweep, the store and the workers need from one cell of a study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from noisegame._sweep.moments import Moments

BLOCK_SIZE = 100  # Part of the stored format: another size gives other random numbers.
DETAILS = ("behaviours", "convergence")  # the tables that a study may have beside its results
_STUDY_STREAM, _REPLICATE_STREAM = int.from_bytes(b"study"), int.from_bytes(b"replicate")


@dataclass(frozen=True)
class Block:
    """Consecutive replicates, which all lie in one run of `BLOCK_SIZE`."""

    seed: int
    first: int
    replicates: int

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + self.replicates)

    def rng(self, stream: int = 0) -> np.random.Generator:
        """Return a fresh generator. One stream per purpose keeps cells on common numbers."""
        return self._generator(_STUDY_STREAM, self.first // BLOCK_SIZE, stream)

    def replicate_rng(self, number: int, stream: int) -> np.random.Generator:
        """Return a generator of one replicate's own, as a divisible experiment needs."""
        return self._generator(_REPLICATE_STREAM, number, stream)

    def _generator(self, *key: int) -> np.random.Generator:
        # Drawing is most of a study's time, and SFC64 takes a third less than NumPy's default.
        return np.random.Generator(
            np.random.SFC64(np.random.SeedSequence(self.seed, spawn_key=key))
        )


def blocks(seed: int, start: int, stop: int) -> Iterator[Block]:
    """Return replicates `start` to `stop`, cut at each multiple of `BLOCK_SIZE`."""
    while start < stop:
        end = min(start - start % BLOCK_SIZE + BLOCK_SIZE, stop)
        yield Block(seed, start, end - start)
        start = end


@dataclass(frozen=True)
class Draws:
    """A block's results: per quantity, an array with a row per replicate and NaN where undefined.

    Every block of a cell gives the same quantities, with the same shapes after the first axis.
    Only an experiment that keeps `records` may leave out a quantity that no replicate had.
    """

    values: Mapping[str, NDArray]
    failures: Mapping[str, int] = field(default_factory=dict)  # reason -> replicates
    records: Sequence[dict[str, Any]] = ()  # if each replicate is to be kept, in JSON's types


class Experiment(Protocol):
    """One cell, ready to be repeated."""

    # Whether a replicate's row is the same, to the last digit, whichever others are drawn with it.
    # Blocks may then be cut anywhere. Otherwise each begins at a multiple of `BLOCK_SIZE`.
    divisible: ClassVar[bool] = False

    def draw(self, block: Block) -> Draws:
        """Run the block's replicates, on its random numbers alone."""

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        """Return the cell's rows as columns: each a sequence, or one value for all rows."""

    def details(self, moments: Mapping[str, Moments]) -> dict[str, dict[str, list[Any]]]:
        """Return the cell's rows of any of the `DETAILS`, by name."""
        return {}
