"""What a game returns for one choice of precisions."""

from dataclasses import dataclass

import numpy as np

from noisegame._common import Array, read_only
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import CERTIFIED_GAP, Profile


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """Everyone's precisions, and what follows from them. Infinite where no estimate exists."""

    precisions: Array
    kept: Array
    """Each precision as a share of an honest answer's."""
    covariance: Array
    estimation_cost: float
    privacy_cost: float
    """The sum of everyone's privacy costs."""
    relative_gap: float
    """Proven: the objective (the potential, or for a social optimum the social cost) exceeds its
    minimum by at most this share of itself."""
    _balanced: bool = True  # false if variances that the criterion all but ignores may be wrong

    @property
    def potential(self) -> float:
        return self.estimation_cost + self.privacy_cost

    @property
    def social_cost(self) -> float:
        return len(self.precisions) * self.estimation_cost + self.privacy_cost

    @property
    def standard_errors(self) -> Array:
        return np.sqrt(self.covariance.diagonal())

    @property
    def certified(self) -> bool:
        """Whether the relative gap is at most 1e-9."""
        return self.relative_gap <= CERTIFIED_GAP

    def __repr__(self) -> str:
        return (
            f"Solution({'certified' if self.certified else 'NOT CERTIFIED'}, "
            f"people={len(self.precisions)}, mean_kept={self.kept.mean():.6g}, "
            f"estimation_cost={self.estimation_cost:.6g}, potential={self.potential:.6g}, "
            f"social_cost={self.social_cost:.6g}, relative_gap={self.relative_gap:.1e})"
        )


def is_balanced(solution: Solution) -> bool:
    """Say whether even the variances that the criterion all but ignores can be trusted."""
    return solution._balanced  # noqa: SLF001


def describe(problem: Problem, precisions: Array, profile: Profile | None) -> Solution:
    """Return the solution for a profile, whose own problem may weigh the costs differently."""
    unbounded = np.full((problem.coefficients, problem.coefficients), np.inf)
    same_costs = profile is not None and profile.problem.costs is problem.costs
    costs = profile.privacy_costs if profile and same_costs else problem.costs.value(precisions)
    return Solution(
        precisions=read_only(precisions),
        kept=read_only(precisions / problem.cap),
        covariance=read_only(profile.covariance if profile else unbounded),
        estimation_cost=profile.estimation_cost if profile else np.inf,
        privacy_cost=float(costs.sum()),
        relative_gap=profile.relative_gap if profile else np.inf,
    )
