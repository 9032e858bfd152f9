"""What every mechanism offers: the distribution of the price, given everybody's reports."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

# Revenues this close, as a share of the larger, differ only by rounding: 3 × 0.1 and 0.3.
EQUAL_REVENUE = 4 * np.finfo(float).eps


@dataclass(frozen=True)
class Terms:
    """What the seller announces before anybody reports."""

    prices: NDArray  # distinct and increasing
    max_valuation: float
    epsilon: float

    @property
    def rate(self) -> float:
        """Return ε/V, the score that one unit of revenue earns."""
        return self.epsilon / self.max_valuation


def shortfalls(revenues: NDArray) -> NDArray:
    """Return how far each revenue is below the best of its row: exactly 0 for every tie."""
    best = revenues.max(axis=-1, keepdims=True)
    return np.where(revenues >= best * (1 - EQUAL_REVENUE), 0.0, best - revenues)


def log_of(values: NDArray) -> NDArray:
    """Return the logarithm, and −∞ for 0."""
    with np.errstate(divide="ignore"):
        return np.log(values)


class Lottery(ABC):
    """One mechanism, facing one report from each buyer."""

    title: ClassVar[str]  # for a menu
    words: ClassVar[str]  # what the seller does, with a place for the {prices}
    # A lie by k buyers moves at most tanh(k·ε·sway) of the price's probability.
    sway: ClassVar[float] = 1 / 4
    max_prices: ClassVar[int] = 1_000_000

    def __init__(self, terms: Terms, reports: NDArray) -> None:
        self.terms = terms
        self.reports = np.array(reports, dtype=float)

    def revise(self, buyer: int, report: float) -> None:
        """Replace one buyer's report."""
        self.reports[buyer] = report

    def utilities(self, valuations: NDArray, buyers: NDArray | slice = slice(None)) -> NDArray:
        """Return E[(valuation − price)·1(price ≤ report)] for each of `buyers`."""
        chance, payment = self.purchases(self.reports[buyers])
        return valuations * chance - payment

    def gain_bound(self, colluders: int) -> float:
        """Return the most that one of so many liars can gain, whatever the valuations."""
        return self.terms.max_valuation * float(np.tanh(colluders * self.terms.epsilon * self.sway))

    @abstractmethod
    def max_responders(self) -> int:
        """Return how many buyers can each make a best response in about a minute."""

    @abstractmethod
    def probabilities(self) -> NDArray:
        """Return the probability of each of the announced prices."""

    @abstractmethod
    def purchases(self, reports: NDArray) -> tuple[NDArray, NDArray]:
        """Return P(price ≤ r) and E[price·1(price ≤ r)] for each report r."""

    @abstractmethod
    def best_sale(self) -> tuple[float, float]:
        """Return the lowest price that earns the most, and what it earns."""

    @abstractmethod
    def revenue_at_risk(self) -> float:
        """Return a bound on the best revenue less the expected one, for ε > 0."""

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> NDArray:
        """Run the mechanism `size` times and return its prices."""

    @abstractmethod
    def best_lies(self, buyers: NDArray) -> tuple[NDArray, NDArray]:
        """Return the best report of each of `buyers` and its gain, if their report is true."""

    @abstractmethod
    def joint_lie(self, members: NDArray) -> NDArray | None:
        """Return the reports that maximise the members' total utility, or None if out of reach.

        The members' reports are true, and they come in decreasing order of valuation.
        """

    @abstractmethod
    def worst_change(self) -> tuple[float, int, float, float]:
        """Return the largest |log-ratio| that one buyer can cause, the buyer, report and price."""
