"""All that is kept of a cell's replicates: but for records, in a size that does not grow."""

from __future__ import annotations

import json
import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame._sweep.experiment import BLOCK_SIZE, Draws, Experiment
from noisegame._sweep.moments import Moments

_REASONS_SHOWN = 5


@dataclass(frozen=True)
class Tally:
    """The moments of every quantity side by side, and why replicates failed.

    Floating-point sums depend on their order, so replicates are only ever added a whole block at
    a time. Those of a block that is not yet whole wait in `loose`.
    """

    replicates: int
    shapes: dict[str, list[int]]
    moments: Moments
    loose: NDArray  # a row for each replicate
    failures: Counter[str]
    records: tuple[dict[str, Any], ...] = ()

    @classmethod
    def of(cls, draws: Draws, replicates: int) -> Tally:
        shapes = {name: list(values.shape[1:]) for name, values in draws.values.items()}
        columns = [values.reshape(replicates, -1) for values in draws.values.values()]
        rows = np.concatenate([np.empty((replicates, 0)), *columns], axis=1, dtype=float)
        none = Moments(np.zeros((5, rows.shape[1])))
        failures, records = Counter(draws.failures), tuple(draws.records)
        return cls(replicates, shapes, none, rows, failures, records).with_whole_block_added()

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
        """Return this block, or part of one, added to the replicates before it."""
        if earlier is None:
            return self
        if list(earlier.shapes.items()) != list(self.shapes.items()):
            if not self.records:
                raise InputError(
                    "The stored replicates recorded other quantities than this release does, so "
                    "more cannot be added to them. Choose another output folder (--out)."
                )
            shapes = earlier.shapes | self.shapes
            return self.widened(shapes).after(earlier.widened(shapes))
        return Tally(
            earlier.replicates + self.replicates,
            self.shapes,
            earlier.moments if len(self.loose) else earlier.moments + self.moments,
            np.concatenate([earlier.loose, self.loose]),
            earlier.failures + self.failures,
            earlier.records + self.records,
        ).with_whole_block_added()

    def with_whole_block_added(self) -> Tally:
        if len(self.loose) < BLOCK_SIZE:
            return self
        return replace(self, moments=self._all_moments(), loose=self.loose[:0].copy())

    def _all_moments(self) -> Moments:
        if not len(self.loose):
            return self.moments
        last = Moments.of(np.ascontiguousarray(self.loose))  # the layout decides the order of sums
        return last if len(self.loose) == self.replicates else self.moments + last

    def widened(self, shapes: dict[str, list[int]]) -> Tally:
        """Return this tally with further quantities, which none of its replicates had."""

        def filled(rows: NDArray, absent: float) -> NDArray:
            own = self._split(rows)
            return np.hstack([
                own[name] if name in own else np.full((len(rows), math.prod(shape)), absent)
                for name, shape in shapes.items()
            ])  # fmt: skip

        sums, loose = filled(self.moments.sums, 0.0), filled(self.loose, np.nan)
        return replace(self, shapes=shapes, moments=Moments(sums), loose=loose)

    def _split(self, rows: NDArray) -> dict[str, NDArray]:
        edges = np.cumsum([math.prod(shape) for shape in self.shapes.values()], dtype=int)
        return dict(zip(self.shapes, np.split(rows, edges, axis=1), strict=False))

    def by_quantity(self) -> dict[str, Moments]:
        return {
            name: Moments(part.reshape(len(part), *self.shapes[name]))
            for name, part in self._split(self._all_moments().sums).items()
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
        header |= {"loose": len(self.loose), "records": self.records}
        numbers = np.concatenate([self.moments.sums, self.loose])
        return json.dumps(header), numbers.astype("<f8").tobytes()

    @classmethod
    def decode(cls, header: str, sums: bytes) -> Tally:
        fields = json.loads(header)
        numbers = np.frombuffer(sums, "<f8").reshape(5 + fields.get("loose", 0), -1)
        return cls(
            fields["replicates"],
            fields["shapes"],
            Moments(numbers[:5]),
            numbers[5:],
            Counter(fields["failures"]),
            tuple(fields.get("records", ())),
        )


def describe_failures(failures: Counter[str]) -> str:
    """Return the commonest reasons with their counts, or nothing if no replicate failed."""
    ranked = sorted(failures.items(), key=lambda item: (-item[1], item[0]))
    parts = [f"{reason} ({count:,})" for reason, count in ranked[:_REASONS_SHOWN]]
    if others := sum(count for _, count in ranked[_REASONS_SHOWN:]):
        parts.append(f"other reasons ({others:,})")
    return "; ".join(parts)
