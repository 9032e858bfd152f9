"""Gauss-Legendre nodes for integrals over the highest noisy score."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# Noise of scale 1 is never this large: e^-48 is lost in rounding, even times 10,000 prices.
REACH = 48
# Narrow panels need fewer nodes for the same accuracy: (wider than, up to, nodes).
PANELS = ((0.0, 0.002, 3), (0.002, 0.02, 5), (0.02, 0.2, 8), (0.2, np.inf, 12))


@cache
def unit_rule(order: int) -> tuple[NDArray, NDArray]:
    """Return the nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def nodes_between_kinks(kinks: NDArray, lowest: float) -> tuple[NDArray, NDArray]:
    """Return nodes and weights from `lowest` upwards, for a product of noise distributions.

    The integrand is smooth between kinks, varies on a scale of 1 near them, and is flat far away.
    """
    kinks = np.append(kinks[kinks > lowest], lowest)
    near = np.unique(np.floor(kinks))[:, None] + np.arange(-12, 14)
    far = np.unique(kinks // 4 * 4)[:, None] + np.arange(-REACH, REACH + 8, 4)
    edges = np.unique(np.concatenate([kinks, near.ravel(), far.ravel()]))
    edges = edges[edges >= lowest]
    starts, widths = edges[:-1, None], np.diff(edges)[:, None]
    nodes, weights = [], []
    for narrowest, widest, order in PANELS:
        chosen = (narrowest < widths[:, 0]) & (widths[:, 0] <= widest)
        unit_nodes, unit_weights = unit_rule(order)
        nodes.append((starts[chosen] + widths[chosen] * unit_nodes).ravel())
        weights.append((widths[chosen] * unit_weights).ravel())
    return np.concatenate(nodes), np.concatenate(weights)
