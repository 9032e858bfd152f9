"""What the market's figures and the page's charts both draw."""

import numpy as np

from noisegame.market import Market

_MOST_POINTS = 1000


def revenue_curve(market: Market) -> tuple[np.ndarray, np.ndarray]:
    """Return prices across the whole range, on both sides of each drop, and what they earn."""
    ranked = np.sort(market.valuations)
    steps = np.unique(ranked[:: 1 + len(ranked) // _MOST_POINTS])
    smooth = np.linspace(0, market.max_valuation, 400)
    prices = np.sort(np.concatenate([smooth, steps, np.nextafter(steps, np.inf)]))
    return prices, prices * (len(ranked) - np.searchsorted(ranked, prices))


def highest_in_each_part(values: np.ndarray) -> np.ndarray:
    """Return few enough indices to draw, without losing a peak."""
    parts = np.array_split(np.arange(len(values)), min(len(values), _MOST_POINTS))
    return np.array([part[values[part].argmax()] for part in parts])


def price_density(market: Market) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges of narrow bins, and the continuous mechanism's density in each."""
    fine = market.replace(prices=400)
    return np.append(0, fine.prices), fine.price_probabilities() / fine.prices[0]
