"""The exponential mechanism on the whole range: a density ∝ exp(ε·revenue(p)/V) on [0, V]."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import find_root
from scipy.special import exprel

from noisegame.market._exponential import (
    BISECTIONS,
    best_joint_reports,
    best_number_buying,
    log_running_sum,
)
from noisegame.market._lottery import Lottery, Terms, log_of, shortfalls

MAX_COLLUDERS = 200
BUYERS_AT_ONCE = 50_000
NEIGHBOURS = 32


class Weight:
    """The function exp(a·(b·p − best)) of the price p, with b buyers on each piece (l, h]."""

    def __init__(self, edges: NDArray, buyers: NDArray, rate: float, best: float) -> None:
        self.edges, self.buyers, self.rate, self.best = edges, buyers, rate, best
        self.log_masses, means = self._part(np.arange(len(buyers)), edges[1:])
        self.log_below = log_running_sum(self.log_masses)
        self.log_paid = log_running_sum(self.log_masses + log_of(means))
        self.log_total = float(self.log_below[-1])

    def up_to(self, prices: NDArray) -> tuple[NDArray, NDArray]:
        """Return the logarithms of ∫weight and ∫p·weight, from 0 to each price."""
        piece = (np.searchsorted(self.edges, prices) - 1).clip(min=0)
        log_mass, mean = self._part(piece, prices)
        return (
            np.logaddexp(self.log_below[piece], log_mass),
            np.logaddexp(self.log_paid[piece], log_mass + log_of(mean)),
        )

    def _part(self, piece: NDArray, end: NDArray) -> tuple[NDArray, NDArray]:
        """Return the log-mass and the mean price from the start of each piece to `end`."""
        buyers, width = self.buyers[piece], end - self.edges[piece]
        rise = self.rate * buyers * width
        log_mass = self.rate * (buyers * end - self.best) + log_of(width * exprel(-rise))
        # The mean lies 1/x − 1/(eˣ − 1) of the width below the end, which cancels for small x.
        small, large = np.minimum(rise, 0.05), np.maximum(rise, 0.05)
        series = 0.5 - small / 12 * (1 - small**2 / 60 * (1 - small**2 / 42))
        share = np.where(rise < 0.05, series, 1 / large + np.exp(-large) / np.expm1(-large))
        return log_mass, end - width * share


def _pieces(terms: Terms, reports: NDArray) -> tuple[NDArray, NDArray]:
    """Return the prices at which demand changes, and the demand between them."""
    edges = np.unique(np.append(reports, [0.0, terms.max_valuation]))
    return edges, len(reports) - np.searchsorted(np.sort(reports), edges[1:])


def _roots_below(function: Callable[..., NDArray], values: NDArray, *rest: NDArray) -> NDArray:
    """Return the root in [0, v] of function(r, v, *rest), for each of the increasing values v."""
    facts = (values, *rest)
    roots = np.full(len(values), np.nan)
    if len(values) > 10 * NEIGHBOURS:
        # Close valuations mostly have close roots, so a narrow bracket is tried first.
        sample = np.append(np.arange(0, len(values), NEIGHBOURS), len(values) - 1)
        known = _roots_below(function, *(fact[sample] for fact in facts))
        left = np.arange(len(values)) // NEIGHBOURS
        slack = (np.abs(np.diff(known)) + np.diff(values[sample]))[left]
        bracket = ((known[left] + side * slack).clip(0, values) for side in (-1, 1))
        found = find_root(function, tuple(bracket), args=facts)
        roots = np.where(found.success, found.x, np.nan)
    if (missed := np.isnan(roots)).any():
        facts = tuple(fact[missed] for fact in facts)
        roots[missed] = find_root(function, (np.zeros_like(facts[0]), facts[0]), args=facts).x
    return roots


class Continuous(Lottery):
    """The announced prices only cut the range into the intervals whose probabilities are shown."""

    title = "Continuous"
    words = "draws any price in the range by the exponential mechanism"
    _weight: Weight | None = None

    @property
    def weight(self) -> Weight:
        if self._weight is None:
            edges, buyers = _pieces(self.terms, self.reports)
            self._weight = Weight(edges, buyers, self.terms.rate, (buyers * edges[1:]).max())
        return self._weight

    def revise(self, buyer: int, report: float) -> None:
        if report != self.reports[buyer]:
            super().revise(buyer, report)
            self._weight = None

    def max_responders(self) -> int:
        return 10_000

    def probabilities(self) -> NDArray:
        # Summed piece by piece: differences of the cdf would lose the upper tail.
        weight, prices = self.weight, self.terms.prices
        edges = np.union1d(weight.edges, prices)
        buyers = weight.buyers[np.searchsorted(weight.edges, edges[1:]) - 1]
        log_masses = Weight(edges, buyers, weight.rate, weight.best).log_masses
        masses = np.exp(log_masses - log_masses.max())
        return np.bincount(np.searchsorted(prices, edges[1:]), masses, len(prices)) / masses.sum()

    def purchases(self, reports: NDArray) -> tuple[NDArray, NDArray]:
        log_mass, log_paid = self.weight.up_to(reports)
        return np.exp(log_mass - self.weight.log_total), np.exp(log_paid - self.weight.log_total)

    def best_sale(self) -> tuple[float, float]:
        revenues = np.append(0.0, self.weight.buyers * self.weight.edges[1:])
        best = np.argmin(shortfalls(revenues))
        return float(self.weight.edges[best]), float(revenues[best])

    def revenue_at_risk(self) -> float:
        # E[score] ≥ log(mean of e^score), and below the best price p*, revenue ≥ best·p/p*.
        price, revenue = self.best_sale()
        share = price / self.terms.max_valuation * exprel(-self.terms.rate * revenue)
        return float(-log_of(share) / self.terms.rate)

    def draw(self, size: int, rng: np.random.Generator) -> NDArray:
        weight = self.weight
        masses = np.exp(weight.log_masses - weight.log_masses.max())
        piece = rng.choice(len(masses), size, p=masses / masses.sum())
        width = weight.edges[piece + 1] - weight.edges[piece]
        rise = np.maximum(weight.rate * weight.buyers[piece] * width, 1e-100)
        return weight.edges[piece + 1] + width * np.log1p(rng.random(size) * np.expm1(-rise)) / rise

    def best_lies(self, buyers: NDArray) -> tuple[NDArray, NDArray]:
        weight = self.weight
        lowered = Weight(weight.edges, (weight.buyers - 1).clip(min=0), weight.rate, weight.best)
        log_above = log_running_sum(weight.log_masses[::-1])[::-1]

        def utility(report: NDArray, value: NDArray, log_low: NDArray, tail: NDArray) -> NDArray:
            log_mass, log_paid = weight.up_to(report)
            shift = np.maximum(np.maximum(log_mass, log_low), tail)
            mass = np.exp(log_mass - shift)
            given_up = np.exp(log_low - shift) - np.exp(lowered.up_to(report)[0] - shift)
            total = mass + given_up + np.exp(tail - shift)
            return (value * mass - np.exp(log_paid - shift)) / total

        def slope(report: NDArray, value: NDArray, *rest: NDArray) -> NDArray:
            # U′(r) has the sign of v − r − U(r)·(1 − e^{−ar}), which changes just once.
            reached = utility(report, value, *rest).clip(min=0.0)
            return value - report + reached * np.expm1(-weight.rate * report)

        values, inverse = np.unique(self.reports[buyers], return_inverse=True)
        lies, gains = [], []
        for value in np.array_split(values, 1 + len(values) // BUYERS_AT_ONCE):
            edge = np.searchsorted(weight.edges, value)
            facts = (value, lowered.log_below[edge], log_above[edge])
            lies.append(_roots_below(slope, *facts))
            gains.append(utility(lies[-1], *facts) - utility(value, *facts))
        return np.concatenate(lies)[inverse], np.concatenate(gains)[inverse]

    def joint_lie(self, members: NDArray) -> NDArray | None:
        if len(members) > MAX_COLLUDERS:
            return None
        valuations, trial = self.reports[members], Continuous(self.terms, self.reports)

        def aiming_at(target: float) -> tuple[NDArray, float]:
            # Member i reports the highest price at which more than i members should buy.
            reports, step = np.zeros(len(members)), self.terms.max_valuation
            for _ in range(BISECTIONS):
                step /= 2
                buying = best_number_buying(reports + step, valuations, target, self.terms.rate)
                reports = reports + step * (buying > np.arange(len(members)))
            for member, report in zip(members, reports, strict=True):
                trial.revise(member, report)
            return reports, float(trial.utilities(valuations, members).sum())

        return best_joint_reports(aiming_at, valuations)

    def worst_change(self) -> tuple[float, int, float, float]:
        # The supremum comes from raising a report to V: the highest one, seen at the price V,
        # or the lowest one, seen at 0. A highest report that is V already is lowered by a hair.
        top, epsilon = self.terms.max_valuation, self.terms.epsilon
        highest, lowest = int(self.reports.argmax()), int(self.reports.argmin())
        return max(
            (epsilon - self._growth_on_raising(highest), highest, top, top),
            (self._growth_on_raising(lowest), lowest, top, 0.0),
        )

    def _growth_on_raising(self, buyer: int) -> float:
        """Return the log-ratio of the total weights after and before a buyer reports V."""
        weight = self.weight
        buyers = weight.buyers + (weight.edges[1:] > self.reports[buyer])
        return Weight(weight.edges, buyers, weight.rate, weight.best).log_total - weight.log_total
