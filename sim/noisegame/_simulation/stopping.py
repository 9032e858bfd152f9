"""Tell from the rounds so far whether play has ended, and how."""

from __future__ import annotations

import math
import warnings
from collections import deque
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Caveat, NoisegameWarning
from noisegame._game import CERTIFIED_GAP, ROUNDING, Profile, ProfileInPlay, Solution, describe

# A round in which nobody moves by more than this share of their precision is still.
_STILL = 1e-10
# A numerical search errs by about this share. Such steps are still if, over so many rounds, they
# lead no further than two of them would.
_JITTER, _JITTER_ROUNDS = 1e-4, 4
# Play has come back if it is nearer to an earlier profile than this share of its last step.
_RETURNED = 1e-7
# Play has arrived once its gap is this share of f, and no variance is off by more than this.
_ARRIVED_GAP, _ARRIVED_IMBALANCE = 1e-8, 1e-3
# A gap below this share of the least so far is progress, however still the round.
_CLOSER = 0.999
# Rounds for which stillness or a cycle must last, so that chance and slow progress are not it.
_PATIENCE = 3
# Cycles of up to 64 rounds are found; with very many people, as many as 64 MB hold, or 4.
_LONGEST_CYCLE, _REMEMBERED_NUMBERS = 64, 8_000_000


class Status:
    """How play stands until someone moves again. Each part is computed when first asked for."""

    def __init__(self, play: ProfileInPlay, declared: NDArray | None = None) -> None:
        self.play, self.precisions = play, play.precisions.copy()
        true = self.precisions
        if declared is not None and not (np.abs(declared - true) > ROUNDING * true).any():
            declared = None
        self.misdeclared = declared  # what people declared, if that is not what they chose

    @cached_property
    def profile(self) -> Profile | None:
        """Of what people chose, if that gives an estimate."""
        return self.play.profile()

    @cached_property
    def received(self) -> Solution:
        """The costs of what the analyst received."""
        problem, declared = self.play.problem, self.misdeclared
        if declared is None:
            return describe(problem, self.precisions, self.profile)
        return describe(problem, declared, Profile.of(problem, declared))

    def has_arrived(self) -> bool:
        """Check what the relative gap can miss: a vast fixed cost or one variance may swamp it."""
        if (at := self.profile) is None:
            return False
        return at.gap < _ARRIVED_GAP * at.estimation_cost and at.imbalance < _ARRIVED_IMBALANCE


class StoppingRule:
    """Claims no more than the evidence shows: `converged` needs the certificate."""

    def __init__(
        self, start: NDArray, *, damping: float, convex: bool, descends: bool, rough: bool
    ) -> None:
        """`descends` says that no move raises the potential, so that play cannot cycle.

        `rough` says that choices may have the errors of a numerical search.
        """
        memory = min(max(_REMEMBERED_NUMBERS // len(start), 4), _LONGEST_CYCLE)
        self._earlier = deque([start.copy()], maxlen=1 if descends else memory)
        self._tolerance = _STILL * damping
        self._jitter = _JITTER * damping if rough else 0.0
        self._convex = convex
        self._least_gap = math.inf
        self._still_rounds = self._repeated_rounds = 0
        self.period: int | None = None  # after how many rounds play has just come back

    def judge(self, status: Status, *, by_chance: bool = False) -> str | None:
        """Return the outcome, or None. Choices made `by_chance` may yet change."""
        now = status.precisions
        if by_chance and not self._convex:  # nothing can be concluded, so nothing is measured
            self._earlier.append(now)
            self.period, self._still_rounds, self._repeated_rounds = None, 0, 0
            return None
        steps = np.abs(now - self._earlier[-1])
        sizes = np.maximum(now, now.sum() / len(now))
        still = bool((steps <= self._tolerance * sizes).all()) or self._jitters(now, steps, sizes)
        gap = status.profile.relative_gap if self._convex and status.profile else math.inf
        closing_in = gap < _CLOSER * self._least_gap
        self._least_gap = min(self._least_gap, gap)
        self.period = None if still or by_chance else self._rounds_since(now, steps.max())
        self._still_rounds = self._still_rounds + 1 if still and not closing_in else 0
        self._repeated_rounds = self._repeated_rounds + 1 if self.period else 0
        self._earlier.append(now)

        if gap <= CERTIFIED_GAP and ((still and not by_chance) or status.has_arrived()):
            return "converged" if status.misdeclared is None else _at_rest(status)
        if by_chance:
            self._still_rounds = 0
        elif not steps.any() or self._still_rounds >= _PATIENCE:
            return _at_rest(status)
        return "cycle" if self._repeated_rounds >= _PATIENCE else None

    def _jitters(self, now: NDArray, steps: NDArray, sizes: NDArray) -> bool:
        if len(self._earlier) < _JITTER_ROUNDS or np.any(steps > self._jitter * sizes):
            return False
        return bool(np.abs(now - self._earlier[-_JITTER_ROUNDS]).max() <= 2 * steps.max())

    def _rounds_since(self, now: NDArray, step: float) -> int | None:
        for rounds in range(2, len(self._earlier) + 1):
            if np.abs(now - self._earlier[-rounds]).max() <= _RETURNED * step:
                return rounds
        return None


def _at_rest(status: Status) -> str:
    if math.isfinite(status.received.estimation_cost):
        return "settled"
    if status.play.problem.adaptive_root(np.sign(status.received.precisions)) is not None:
        text = (
            'Play stopped as "trivial" only because the precisions span too many orders of '
            "magnitude to compute the estimate. Give a start nearer to the equilibrium, or a "
            "floor (min_kept)."
        )
        warnings.warn(Caveat("precisions_too_spread", text), NoisegameWarning, stacklevel=2)
    return "trivial"
