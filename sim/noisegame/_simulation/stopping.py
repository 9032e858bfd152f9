"""Tell from the rounds so far whether play has ended, and how."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Solution

# A round in which nobody moves by more than this share of their precision is still.
_STILL = 1e-10
# Play has come back if it is nearer to an earlier profile than this share of its last step.
_RETURNED = 1e-7
# Rounds for which stillness or a cycle must last, so that chance and slow progress are not it.
_PATIENCE = 3
# Cycles of up to 64 rounds are found; with very many people, as many as 64 MB hold, or 4.
_LONGEST_CYCLE, _REMEMBERED_NUMBERS = 64, 8_000_000


class StoppingRule:
    """Claims no more than the evidence shows: `converged` needs the certificate."""

    def __init__(self, start: NDArray, *, damping: float, convex: bool, descends: bool) -> None:
        """`descends` says that no move raises the potential, so that play cannot cycle."""
        memory = min(max(_REMEMBERED_NUMBERS // len(start), 4), _LONGEST_CYCLE)
        self._earlier = deque([start.copy()], maxlen=1 if descends else memory)
        self._tolerance = _STILL * damping
        self._convex = convex
        self._least_gap = math.inf
        self._still_rounds = self._repeated_rounds = 0

    def judge(self, profile: Solution, *, arrived: bool, by_chance: bool) -> str | None:
        """Return the outcome, or None. Play has `arrived` if no move that matters is left."""
        now = profile.precisions
        steps = np.abs(now - self._earlier[-1])
        still = bool(np.all(steps <= self._tolerance * np.maximum(now, now.mean())))
        closing_in = self._convex and profile.relative_gap < 0.999 * self._least_gap
        self._least_gap = min(self._least_gap, profile.relative_gap)
        repeats = not still and self._has_returned(now, steps.max())
        self._still_rounds = self._still_rounds + 1 if still and not closing_in else 0
        self._repeated_rounds = self._repeated_rounds + 1 if repeats else 0
        self._earlier.append(now)

        if self._convex and profile.certified and (arrived or (still and not by_chance)):
            return "converged"
        if by_chance:
            self._still_rounds = self._repeated_rounds = 0
        elif not steps.any() or self._still_rounds >= _PATIENCE:
            return "settled" if math.isfinite(profile.estimation_cost) else "trivial"
        return "cycle" if self._repeated_rounds >= _PATIENCE else None

    def _has_returned(self, now: NDArray, step: float) -> bool:
        before_last = list(self._earlier)[:-1]
        return any(np.abs(now - then).max() <= _RETURNED * step for then in before_last)
