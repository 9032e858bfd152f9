"""The linear unbiased estimator that does best once people have responded to it.

GLS leans on whoever is precise, which lets everyone else fade out. Fixed weights make each person
answer for their own noise, so the analyst can choose the weights with the replies in mind.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from noisegame._common import Caveat, InputError, NoisegameWarning, one_thread, read_only
from noisegame._game.costs.power import PowerCosts
from noisegame._game.estimators import Estimator
from noisegame._game.information import inverse_root
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution
from noisegame._game.solvers.best_weights import best_weights
from noisegame._game.solvers.weight_dual import Frame, WeightCosts
from noisegame._game.tolerances import CERTIFIED_GAP


@dataclass(frozen=True, eq=False, repr=False)
class BestEstimator(Estimator):
    """Fixed weights, with what they promise in the game that they were found for."""

    estimation_cost: float
    """The estimation cost at the equilibrium under this estimator."""
    gls_estimation_cost: float
    """The estimation cost at the equilibrium under GLS."""
    relative_gap: float
    """Proven: no fixed weights, GLS or offset lower the cost by more than this share of it."""

    @property
    def certified(self) -> bool:
        """Whether the relative gap is at most 1e-9."""
        return self.relative_gap <= CERTIFIED_GAP

    def __repr__(self) -> str:
        return (
            f"BestEstimator({'certified' if self.certified else 'NOT CERTIFIED'}, "
            f"estimation_cost={self.estimation_cost:.6g}, "
            f"gls_estimation_cost={self.gls_estimation_cost:.6g}, "
            f"relative_gap={self.relative_gap:.1e})"
        )


@one_thread()
def best_estimator(problem: Problem, nash: Solution, costs: WeightCosts) -> BestEstimator:
    """Return the best estimator, given the game under GLS and its equilibrium."""
    rows = problem.design.rows
    start = inverse_root(rows, nash.precisions)
    assert start is not None, "an estimate exists at the equilibrium"
    found, lower_bound = best_weights(Frame.of(rows, problem.criterion.root, start), costs)

    # Freezing GLS's own weights leaves its equilibrium as it is, so the result is never worse.
    offers = []
    for weights in (nash.precisions, found):
        if weights is not None and (matrix := problem.weights(weights)) is not None:
            sizes = np.sqrt(problem.with_estimator(Estimator.fixed(matrix)).pulls)
            offers.append((float(costs.value(sizes).sum()), matrix))
    cost, matrix = min(offers, key=lambda offer: offer[0])
    best = BestEstimator(
        _adaptive=False,
        _rows=read_only(matrix.T.copy()),
        estimation_cost=cost,
        gls_estimation_cost=nash.estimation_cost,
        relative_gap=float(abs(1 - lower_bound / cost)),  # rounding may carry it past the bound
    )
    if not best.certified:
        text = (
            f"The best estimator is not certified: its relative gap is {best.relative_gap:.1e}, "
            f"above {CERTIFIED_GAP:g}. It is still no worse than GLS. Centred features and costs "
            "on less extreme scales make it easier to find."
        )
        warnings.warn(Caveat("best_estimator_uncertified", text), NoisegameWarning, stacklevel=3)
    return best


def check_best_estimator(problem: Problem) -> None:
    """Say why the analyst's problem is not the convex one, if it is not."""
    costs, honest = problem.costs, problem.floor == problem.ceiling
    obstacles = {
        f"The {problem.criterion.title} criterion ties each person's choice to the others', even "
        'under fixed weights: use "trace" or "prediction".': not problem.criterion.linear,
        "It is derived for people who are not paid: set the pay to 0.": problem.paid,
        "The criterion's weight matrix is singular, so the best weights may leave a coefficient "
        "with no estimate: give every coefficient some weight.": problem.criterion.singular,
        "Fixed weights have no place for a prior: leave it out.": bool(problem.population.prior),
        "It is derived for power costs only: use those.": not isinstance(costs, PowerCosts),
        "A floor makes the analyst's problem non-convex: set min_kept to 0, or to the ceiling "
        "for people who are not strategic.": ((problem.floor > 0) & ~honest).any(),
    }
    if reasons := [reason for reason, present in obstacles.items() if present]:
        raise InputError(
            f"The best estimator does not apply to this game. {' '.join(reasons)} "
            'The estimator "gls" applies to any game.'
        )


def weight_costs(problem: Problem) -> WeightCosts:
    """Return what each person's weight costs."""
    check_best_estimator(problem)
    costs, honest = problem.costs, problem.floor == problem.ceiling
    assert isinstance(costs, PowerCosts)
    ceiling = np.where(problem.ceiling > 0, problem.ceiling, problem.cap)  # 0 if a count is
    return WeightCosts(np.where(honest, 0, costs.scale), costs.shape, ceiling)
