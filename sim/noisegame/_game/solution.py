"""What a game returns for one choice of precisions."""

from dataclasses import dataclass

import numpy as np

from noisegame._common import Array, read_only
from noisegame._game.problem import Problem
from noisegame._game.solvers.certificate import Profile
from noisegame._game.tolerances import CERTIFIED_GAP


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """Everyone's precisions, and what follows from them. Infinite where no estimate exists.

    Below, a row stands for m people, who each value accuracy at a and are paid p·κ.

    Attributes:
        precisions: λ, for each row.
        kept: κ = λσ², each precision as a share of an honest answer's.
        covariance: V, of the estimate.
        estimation_cost: f, the criterion's score of V.
        privacy_cost: Σm·c, the sum of everyone's privacy costs.
        payments: Σm·p·κ, the total paid.
        potential: f + Σm·(c − p·κ)/a, which the equilibrium minimises.
        social_cost: (Σm·a)·f + Σm·c. Pay only changes hands, so it is not in here.
        relative_gap: Proven: the objective (the potential, or for a social optimum the social
            cost) exceeds its minimum by at most this share of its value before pay.
        method: The name of the solver's method that gave it, or None from `Game.evaluate`.
        iterations: How many iterations that method took.

    Example:
        >>> import noisegame as ng
        >>> nash = ng.Game([[1], [1]], cost=ng.PowerCost(1, 2)).equilibrium()
        >>> nash.certified, round(nash.estimation_cost, 6), round(nash.social_cost, 6)
        (True, 1.0, 2.5)
    """

    precisions: Array
    kept: Array
    covariance: Array
    estimation_cost: float
    privacy_cost: float
    payments: float
    potential: float
    social_cost: float
    relative_gap: float
    _headcount: float
    _mean_kept: float
    method: str | None = None
    iterations: int = 0
    _balanced: bool = True  # false if variances that the criterion all but ignores may be wrong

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
            f"people={self._headcount:.12g}, mean_kept={self._mean_kept:.6g}, "
            f"estimation_cost={self.estimation_cost:.6g}, potential={self.potential:.6g}, "
            f"social_cost={self.social_cost:.6g}, relative_gap={self.relative_gap:.1e}, "
            f"method={self.method!r}, iterations={self.iterations})"
        )


def is_balanced(solution: Solution) -> bool:
    """Say whether even the variances that the criterion all but ignores can be trusted."""
    return solution._balanced  # noqa: SLF001


def describe(problem: Problem, precisions: Array, profile: Profile | None) -> Solution:
    """Return the solution for a profile, whose own problem may weigh the costs differently."""
    square = problem.coefficients, problem.coefficients
    people, kept = problem.population, precisions / problem.cap
    plain = profile is not None and profile.problem.costs is people.costs
    costs = profile.privacy_costs if profile and plain else people.costs.value(precisions)
    estimation_cost = profile.estimation_cost if profile else np.inf
    privacy_cost = people.total(costs)
    earned = people.pay * kept if problem.paid else 0.0
    return Solution(
        precisions=read_only(precisions),
        kept=read_only(kept),
        covariance=read_only(profile.covariance if profile else np.full(square, np.inf)),
        estimation_cost=estimation_cost,
        privacy_cost=privacy_cost,
        payments=people.total(earned),
        potential=estimation_cost + people.total((costs - earned) / people.accuracy_value),
        social_cost=people.total(people.accuracy_value) * estimation_cost + privacy_cost,
        relative_gap=profile.relative_gap if profile else np.inf,
        _headcount=people.headcount,
        _mean_kept=people.mean(kept),
    )
