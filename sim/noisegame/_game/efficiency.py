"""The price of stability, and the bounds on it. docs/theory.md has the proof.

The proof needs only that the estimation cost is convex with f(tλ) ≤ t^−q·f(λ) for t ≤ 1, so no
bound depends on the estimator, the criterion's weights, a prior, the floor or the ceiling.
It does need everyone to value accuracy alike, and nobody to be paid.
"""

from dataclasses import dataclass

import numpy as np

from noisegame._common import Array
from noisegame._game.costs.power import PowerCosts
from noisegame._game.problem import Problem
from noisegame._game.solution import Solution
from noisegame._game.tolerances import ROUNDING, TYPED


@dataclass(frozen=True)
class Bound:
    """An upper bound on the price of stability, for n people and the smallest exponent k."""

    name: str
    formula: str
    value: float | None
    """None unless the game meets every condition."""
    conditions: dict[str, bool]
    """Each condition, and whether the game meets it."""


@dataclass(frozen=True, eq=False, repr=False)
class Efficiency:
    """What selfish choices cost, beside what theory allows them to."""

    price_of_stability: float
    bounds: tuple[Bound, ...]
    equilibrium: Solution
    optimum: Solution

    @property
    def tightest(self) -> Bound:
        """The least of the bounds that apply. If none does, its value is None."""
        return min(self.bounds, key=lambda bound: bound.value or np.inf)

    @property
    def certified(self) -> bool:
        """Whether both the equilibrium and the social optimum are."""
        return self.equilibrium.certified and self.optimum.certified

    @property
    def standard_error_ratios(self) -> Array:
        """Each coefficient's standard error at equilibrium, over that at the social optimum."""
        return self.equilibrium.standard_errors / self.optimum.standard_errors

    def __repr__(self) -> str:
        ratios = self.standard_error_ratios
        extremes = dict.fromkeys(f"{ratio:.3g}" for ratio in (ratios.min(), ratios.max()))
        value, name = self.tightest.value, self.tightest.name
        most = "and no bound applies" if value is None else f"at most {value:.6g} ({name})"
        lines = [
            f"Price of stability {self.price_of_stability:.6g}"
            f"{'' if self.certified else ' (NOT CERTIFIED)'}, {most}",
            f"Standard errors are {' to '.join(extremes)} times those at the social optimum",
        ]
        for bound in self.bounds:
            shown = "does not apply" if bound.value is None else f"{bound.value:.6g}"
            lines.append(f"  {bound.name}, {bound.formula}: {shown}")
            lines += [
                f"    {'met' if met else 'not met'}: {condition}"
                for condition, met in bound.conditions.items()
            ]
        return "\n".join(lines)


def bounds(problem: Problem) -> tuple[Bound, ...]:
    """Return each bound on the price of stability, whether or not it applies."""
    people = problem.population
    n, q = people.headcount, problem.criterion.degree
    exponents = _exponents(problem)
    k = 1.0 if exponents is None else float(exponents.min())
    present = np.broadcast_to(people.counts, len(people)) > 0
    values, pay = (
        np.broadcast_to(x, len(people))[present] for x in (people.accuracy_value, people.pay)
    )
    premises = {
        "everyone values accuracy alike": np.ptp(values) == 0,
        "nobody is paid": not pay.any(),
        "the counts add up to at least 1": n > 1 - ROUNDING,
    }
    broken = {premise: False for premise, holds in premises.items() if not holds}
    convex = {"costs are convex and not negative": True} | broken  # no game is built without it
    power = {"costs are powers of the precision": exponents is not None} | broken
    shared = {"everyone has the same exponent": exponents is not None and np.ptp(exponents) == 0}
    steep = {f"slopes grow fast: n·c'(λ) ≤ c'(n^(1/{q + 1})·λ)": _slopes_grow_fast(problem)}

    def sharp(k: float) -> float:
        return np.nan if broken else n * k / ((k + q) * n ** (k / (k + q)) - q)

    return (
        _bound("Theorem 2", "n", n, convex),
        _bound("Theorem 3", f"n^({q}/(k+{q}))", n ** (q / (k + q)), power | shared),
        _bound("Theorem 4", f"n^({q}/{q + 1})", n ** (q / (q + 1)), convex | steep),
        _bound("Convex-cost bound", f"n/({q + 1}·n^(1/{q + 1}) − {q})", sharp(1), convex),
        _bound("Power-cost bound", f"n·k/((k+{q})·n^(k/(k+{q})) − {q}), least k", sharp(k), power),
    )


def _bound(name: str, formula: str, value: float, conditions: dict[str, bool]) -> Bound:
    met = {condition: bool(holds) for condition, holds in conditions.items()}
    return Bound(name, formula, float(value) if all(met.values()) else None, met)


def _exponents(problem: Problem) -> Array | None:
    costs = problem.costs
    return costs.shape if isinstance(costs, PowerCosts) else None


def _slopes_grow_fast(problem: Problem) -> bool:
    """Check Theorem 4's condition: exactly for powers, and otherwise where people may play."""
    n, q, costs = problem.population.headcount, problem.criterion.degree, problem.costs
    if isinstance(costs, PowerCosts):
        return n == 1 or bool(((costs.shape >= q + 2) | (costs.scale == 0)).all())
    grid = (share * problem.ceiling for share in (0, *np.geomspace(1e-6, 1, 25)))
    pairs = ((high / n ** (1 / (q + 1)), high) for high in grid)
    with np.errstate(all="ignore"):
        return all(
            (n * costs.slope(low) <= costs.slope(high) * (1 + TYPED))[low >= problem.floor].all()
            for low, high in pairs
        )
