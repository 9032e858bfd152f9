"""All that is kept of a cell's replicates, in a size that does not grow with their number."""

from __future__ import annotations

import json
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisegame._common import InputError
from noisegame._sweep.experiment import BLOCK_SIZE, Draws, Experiment
from noisegame._sweep.moments import Moments

_REASONS_SHOWN = 5


@dataclass(frozen=True)
class Tally:
    """The moments of every quantity side by side, and why replicates failed.

    Floating-point sums depend on their order, so tallies are only ever added block by block.
    """

    replicates: int
    shapes: dict[str, list[int]]
    moments: Moments
    failures: Counter[str]

    @classmethod
    def of(cls, draws: Draws, replicates: int) -> Tally:
        shapes = {name: list(values.shape[1:]) for name, values in draws.values.items()}
        columns = [values.reshape(replicates, -1) for values in draws.values.values()]
        moments = Moments.of(np.concatenate(columns, axis=1, dtype=float))
        return cls(replicates, shapes, moments, Counter(draws.failures))

    @property
    @np.errstate(all="ignore")
    def is_possible(self) -> bool:
        """Whether some whole blocks of replicates could have these moments."""
        count, _, second, third, fourth = self.moments.sums
        counted = (count >= 0) & (count <= self.replicates) & (count % 1 == 0)
        skewed = np.abs(third) > 1.001 * np.sqrt(second) * np.sqrt(fourth)  # Cauchy–Schwarz
        whole = self.replicates % BLOCK_SIZE == 0
        fits = len(count) == sum(map(math.prod, self.shapes.values()))
        return whole and fits and counted.all() and not (skewed | (second < 0) | (fourth < 0)).any()

    def after(self, earlier: Tally | None) -> Tally:
        """Return this block added to the blocks before it."""
        if earlier is None:
            return self
        if list(earlier.shapes.items()) != list(self.shapes.items()):
            raise InputError(
                "The stored replicates recorded other quantities than this release does, so more "
                "cannot be added to them. Choose another output folder (--out)."
            )
        return Tally(
            earlier.replicates + self.replicates,
            self.shapes,
            earlier.moments + self.moments,
            earlier.failures + self.failures,
        )

    def by_quantity(self) -> dict[str, Moments]:
        edges = np.cumsum([math.prod(shape) for shape in self.shapes.values()])
        parts = np.split(self.moments.sums, edges[:-1], axis=1)
        return {
            name: Moments(part.reshape(len(part), *shape))
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def rows(self, experiment: Experiment) -> dict[str, list[Any]]:
        """Return the cell's rows of results, as plain lists by column."""
        columns = experiment.summarize(self.by_quantity())
        failed = columns.pop("failed", self.failures.total())
        columns |= {
            "replicates": self.replicates,
            "failed": failed,
            "failure_reasons": describe_failures(self.failures),
        }
        arrays = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
        return {name: array.tolist() for name, array in zip(columns, arrays, strict=True)}

    def encode(self) -> tuple[str, bytes]:
        """Return JSON and little-endian doubles. Nothing is pickled, so a folder runs no code."""
        header = {"replicates": self.replicates, "shapes": self.shapes, "failures": self.failures}
        return json.dumps(header), self.moments.sums.astype("<f8").tobytes()

    @classmethod
    def decode(cls, header: str, sums: bytes) -> Tally:
        fields = json.loads(header)
        moments = Moments(np.frombuffer(sums, "<f8").reshape(5, -1))
        return cls(fields["replicates"], fields["shapes"], moments, Counter(fields["failures"]))


def describe_failures(failures: Counter[str]) -> str:
    """Return the commonest reasons with their counts, or nothing if no replicate failed."""
    ranked = sorted(failures.items(), key=lambda item: (-item[1], item[0]))
    parts = [f"{reason} ({count:,})" for reason, count in ranked[:_REASONS_SHOWN]]
    if others := sum(count for _, count in ranked[_REASONS_SHOWN:]):
        parts.append(f"other reasons ({others:,})")
    return "; ".join(parts)
