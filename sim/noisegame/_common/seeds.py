"""Where random numbers come from."""

from __future__ import annotations

import zlib
from numbers import Integral
from typing import NamedTuple

import numpy as np

from noisegame._common.errors import InputError

Seed = int | np.integer | np.random.Generator | np.random.SeedSequence | None


class Streams(NamedTuple):
    """A generator for each use, so that changing one setting leaves the other draws alone."""

    answers: np.random.Generator
    moves: np.random.Generator
    noise: np.random.Generator

    @classmethod
    def of(cls, seed: int) -> Streams:
        return cls(*np.random.default_rng(seed).spawn(3))


def seed_from(rng: Seed) -> int:
    """Return a Python integer, the one kind of seed that every Mesa version treats alike."""
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be a whole number, 0 or more, or a NumPy generator, not {rng!r}."
        ) from None
    return int(rng) if isinstance(rng, Integral) else int(generator.integers(2**63))


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Return the generator for one purpose, so that changing one draw changes no other."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()),))
    )
