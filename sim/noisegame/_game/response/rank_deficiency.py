"""While no estimate exists: who could bring one into being alone, and what it would be."""

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array
from noisegame._game.information import inverse_root
from noisegame._game.problem import Problem

# A row whose share in the unobserved direction is below this cannot restore an estimate.
_ORTHOGONAL = 1e-12


class RankDeficiency:
    """What is known at precisions that give no estimate."""

    def __init__(self, problem: Problem, precisions: Array) -> None:
        self._problem = problem
        self._missing = np.flatnonzero(problem.relied_on & (precisions == 0))
        self._known = problem.information_root(precisions)
        # A best response does not depend on one's own precision. One like the others' loses least.
        self.trial_precision = float(np.square(self._known).max()) or problem.cap

    def restorers(self) -> NDArray[np.bool_]:
        """Return who could bring an estimate into being, alone."""
        rows = self._problem.design.rows
        able = np.zeros(len(rows), dtype=bool)
        if len(self._missing) == 1:
            able[self._missing] = self.root_with(self._missing[0]) is not None
        elif len(self._missing) == 0:
            unobserved = np.linalg.svd(self._known)[2][-1]
            reach = np.abs(rows @ unobserved)
            # If even the best placed person cannot, more than one direction is unobserved.
            if self.root_with(int(reach.argmax())) is not None:
                able = reach > _ORTHOGONAL * np.linalg.norm(rows, axis=1)
        return able

    def root_with(self, person: int) -> Array | None:
        """Return P with PP' = κ(Q'ΛQ)⁻¹, had this person added the trial precision."""
        if not self._problem.adaptive:
            return np.zeros_like(self._known)
        rows = np.vstack([self._known, self._problem.design.rows[person]])
        return inverse_root(rows, np.append(np.ones(len(self._known)), self.trial_precision))
