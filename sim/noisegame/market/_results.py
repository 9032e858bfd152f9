"""What a market's audit and a coalition's search return."""

from dataclasses import dataclass

from numpy.typing import NDArray


@dataclass(frozen=True)
class Audit:
    """The most that one buyer, by changing their report, changes any price's probability."""

    largest_log_ratio: float
    """The largest |log(P after / P before)|: infinite if a price becomes possible or impossible."""
    epsilon: float
    """The promise."""
    holds: bool
    """Whether the largest log-ratio is within the promise, up to rounding."""
    buyer: int
    """Who makes that change."""
    report: float
    """The report that they change to."""
    price: float
    """The price whose probability changes most."""


@dataclass(frozen=True, eq=False)
class Coalition:
    """The joint lie that raises the members' total expected utility most.

    `reports`, `gains` and `gain` are None for a coalition that is too large to solve.
    """

    members: tuple[int, ...]
    reports: NDArray | None
    """What each member reports."""
    gains: NDArray | None
    """What each member gains. Some may lose, for the others to repay."""
    gain: float | None
    """What they gain in total."""
    bound: float
    """The most that so many buyers could gain in total, in any market with this V and ε."""
