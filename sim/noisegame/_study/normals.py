"""NumPy's own normal draws, number for number, from one compiled loop that calls nothing.

Drawing is most of a large study's time. NumPy's method is the ziggurat of Marsaglia and Tsang
(2000) on Doty-Humphrey's SFC64. NumPy does not promise to keep it, so each process compares the
two before it uses this loop.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

_LAYERS, _STEPS = 256, 2.0**52  # A draw is a layer, a sign, and one of so many steps along it.


def fill_normals(rng: np.random.Generator, sd: NDArray, means: NDArray, out: NDArray) -> NDArray:
    """Fill `out` with `sd * rng.standard_normal(out.shape) + means`, where sd is one a column."""
    state = rng.bit_generator.state
    _fill(state["state"]["state"], *_ziggurat(), sd, np.atleast_2d(means), out)
    rng.bit_generator.state = state
    return out


@cache
def matches_numpy() -> bool:
    """Say whether the installed NumPy draws the same numbers, over enough to reach the tails."""
    ours, theirs = (np.random.Generator(np.random.SFC64(0)) for _ in range(2))
    expected = theirs.standard_normal((1, 100_000))
    sd = np.ones(expected.size)
    drawn = fill_normals(ours, sd, 0 * sd, np.empty_like(expected))
    return np.allclose(drawn, expected, rtol=0, atol=1e-14)


@cache
def _ziggurat() -> tuple[NDArray, NDArray, NDArray]:
    """Return each layer's step (with both signs), its steps under the curve, and its height."""
    bits, step = np.random.SFC64(0), np.empty(_LAYERS)
    state: Any = bits.state
    for layer in range(_LAYERS):  # read NumPy's table from the draw that is one step along
        state["state"]["state"][:] = layer | 1 << 9, 0, 0, 0
        bits.state = state
        step[layer] = np.random.Generator(bits).standard_normal()
    inside = (_STEPS * np.roll(step, 1) / step).astype(np.int64)
    heights = np.exp(-0.5 * (_STEPS * step) ** 2)
    inside[1], heights[0] = 0, 1  # the top layer has nothing above it
    return np.append(step, -step), inside, heights


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # numba found no folder that it may write
        return njit(nogil=True)(function)


@njit(inline="always")
def _next(state: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    a, b, c, counter = state
    u = np.uint64
    bits = a + b + counter
    return bits, (b ^ b >> u(11), c + (c << u(3)), (c << u(24) | c >> u(40)) + bits, counter + u(1))


@njit(inline="always")
def _uniform(state: tuple[Any, ...]) -> tuple[float, tuple[Any, ...]]:
    bits, state = _next(state)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53, state


@_compiled
def _fill(
    words: NDArray,
    step: NDArray,
    inside: NDArray,
    heights: NDArray,
    sd: NDArray,
    means: NDArray,
    out: NDArray,
) -> None:
    state = (words[0], words[1], words[2], words[3])
    edge = step[_LAYERS - 1] * _STEPS
    for row in range(len(out)):
        mean, filled = means[row % len(means)], out[row]
        for column in range(np.uint64(len(filled))):  # unsigned indices need no wrapping
            while True:
                bits, state = _next(state)
                layer, steps = (
                    bits & np.uint64(255),
                    np.int64(bits << np.uint64(3) >> np.uint64(12)),
                )
                draw = steps * step[bits & np.uint64(511)]
                if steps < inside[layer]:
                    break
                if layer == 0:
                    draw, state = _tail(edge, state)
                    draw = -draw if steps & 256 else draw
                    break
                chance, state = _uniform(state)
                low, high = heights[layer], heights[layer - np.uint64(1)]
                if (high - low) * chance + low < math.exp(-0.5 * draw * draw):
                    break
            filled[column] = draw * sd[column] + mean[column]
    words[0], words[1], words[2], words[3] = state


@njit(inline="always")
def _tail(edge: float, state: tuple[Any, ...]) -> tuple[float, tuple[Any, ...]]:
    while True:
        first, state = _uniform(state)
        second, state = _uniform(state)
        beyond = -(1 / edge) * math.log1p(-first)
        if -2 * math.log1p(-second) > beyond * beyond:
            return edge + beyond, state
