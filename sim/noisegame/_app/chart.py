"""Charts as plain data, which the browser draws at any size and moves from round to round.

Positions are percentages of the plotting area, from its top left corner.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from noisegame._common import percent

Props = dict[str, Any]
Points = tuple[ArrayLike, ArrayLike]  # their x and their y
as_share = partial(percent, digits=6)

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def as_number(value: float) -> str:
    return f"{'−' if value < 0 else ''}{abs(value):,.9g}"


def as_power(value: float) -> str:
    power = round(math.log10(value))
    return as_number(value) if abs(power) <= 2 else f"10{str(power).translate(_RAISED)}"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str = ""
    log: bool = False
    whole: bool = False
    steps: int = 4
    text: Callable[[float], str] = as_number

    @classmethod
    def around(cls, *values: ArrayLike, margin: float = 0.04, **options: Any) -> "Axis":
        """Return a linear axis that holds the finite values, with room at both ends."""
        finite = _finite(values)
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
        room = margin * (high - low) or 0.5 * abs(high) or 0.5
        return cls(low - room, high + room, **options)

    @classmethod
    def from_zero(cls, *values: ArrayLike, **options: Any) -> "Axis":
        return cls(0, 1.1 * _finite(values).max(initial=0) or 1.0, **options)

    @classmethod
    def powers(cls, *values: ArrayLike, **options: Any) -> "Axis":
        """Return a logarithmic axis from one power of ten to another."""
        finite = _finite(values)
        powers = np.log10(finite[finite > 0]) if (finite > 0).any() else np.zeros(1)
        low, high = math.floor(powers.min()), math.ceil(powers.max())
        return cls(10.0**low, 10.0 ** max(high, low + 1), log=True, text=as_power, **options)

    def share(self, values: ArrayLike) -> NDArray:
        """Return how far along the axis each value lies, in percent, or NaN if it has no place."""
        scale: Callable[[Any], Any] = np.log10 if self.log else np.asarray
        with np.errstate(all="ignore"):
            along = scale(np.asarray(values, float)) - scale(self.low)
            return 100 * np.where(np.isfinite(along), along, np.nan) / self._length(scale)

    def ticks(self) -> list[tuple[float, str]]:
        if not self.steps:
            return []
        if self.log:
            low, high = math.ceil(math.log10(self.low)), math.floor(math.log10(self.high))
            values = 10.0 ** np.arange(high, low - 1, -math.ceil((high - low) / self.steps))
        else:
            locator = MaxNLocator(self.steps, steps=[1, 2, 5, 10], integer=self.whole)
            values = np.asarray(locator.tick_values(self.low, self.high))
            values[np.abs(values) < 1e-9 * (self.high - self.low)] = 0
        places = self.share(values).round(2).tolist()
        return [(at, self.text(v)) for at, v in zip(places, values, strict=True) if 0 <= at <= 100]

    def _length(self, scale: Callable[[Any], Any]) -> float:
        return float(scale(self.high) - scale(self.low))


@dataclass
class Chart:
    """Marks are drawn in the order given. One with a `label` enters the legend."""

    name: str
    title: str
    x: Axis
    y: Axis
    note: str = ""
    _marks: list[Props] = field(default_factory=list)

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: str, radius: ArrayLike = 0.2, **style: Any
    ) -> None:
        """Draw points, with radii in ems. One beyond the axes is marked at the edge, faintly."""
        across, down, sizes = np.broadcast_arrays(*self._place(x, y), radius)
        hidden = np.isnan(across + down)
        beyond = (down < 0) | (down > 100)
        points = np.column_stack([across, down.clip(0, 100), np.where(hidden, 0, sizes), beyond])
        self._add("dots", colour, style, points=np.nan_to_num(points, nan=50).round(2).tolist())

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, **style: Any) -> None:
        """Join points, with a break wherever one has no place."""
        steps, joined = [], False
        for across, down in zip(*self._place(x, y), strict=True):
            if placed := not math.isnan(across + down):
                steps.append(f"{'L' if joined else 'M'}{across:.2f} {down:.2f}")
            joined = placed
        self._add("line", colour, style, path="".join(steps))

    def level(self, y: float, colour: str, **style: Any) -> None:
        self.line([self.x.low, self.x.high], [y, y], colour, **style)

    def upright(self, x: float, colour: str, **style: Any) -> None:
        self.line([x, x], [self.y.low, self.y.high], colour, **style)

    def segments(self, starts: Points, ends: Points, colour: str, **style: Any) -> None:
        """Draw a stroke from each start to its end."""
        strokes = np.column_stack([*self._place(*starts), *self._place(*ends)])
        placed = strokes[~np.isnan(strokes).any(axis=1)].tolist()
        path = "".join("M{:.2f} {:.2f}L{:.2f} {:.2f}".format(*stroke) for stroke in placed)
        self._add("segments", colour, style, path=path)

    def stems(
        self, x: ArrayLike, start: ArrayLike, end: ArrayLike, colour: str, **style: Any
    ) -> None:
        self.segments((x, start), (x, end), colour, **style)

    def band(self, x: NDArray, low: ArrayLike, high: ArrayLike, colour: str, **style: Any) -> None:
        """Fill the area between two curves, if both are finite."""
        (across, lower), (_, upper) = self._place(x, low), self._place(x, high)
        outline = np.column_stack([[*across, *across[::-1]], [*lower, *upper[::-1]]])
        corners = "L".join(f"{at:.2f} {down:.2f}" for at, down in outline)
        self._add("band", colour, style, path="" if np.isnan(outline).any() else f"M{corners}Z")

    def props(self) -> Props:
        return {
            "name": self.name,
            "title": self.title,
            "note": self.note,
            "x": {"label": self.x.label, "ticks": self.x.ticks()},
            "y": {"label": self.y.label, "ticks": self.y.ticks()},
            "marks": self._marks,
        }

    def _place(self, x: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray]:
        across, down = np.broadcast_arrays(np.atleast_1d(self.x.share(x)), 100 - self.y.share(y))
        return across, down.clip(-1e4, 1e4)

    def _add(self, kind: str, colour: str, style: Props, **shape: Any) -> None:
        self._marks.append({"kind": kind, "colour": colour, **style, **shape})


def _finite(values: tuple[ArrayLike, ...]) -> NDArray:
    joined = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
    return joined[np.isfinite(joined)]
