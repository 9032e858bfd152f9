"""Report-noisy-max with exponential or Laplace noise: the price whose noisy score is highest.

With scores s, P(j) = ∫ h(z − sⱼ)·∏ₖ cdf(z − sₖ) dz, where h = pdf/cdf.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from noisegame.market._grid import DrawnWithNoise, running_sum

NODES_AT_ONCE = 512
# Noise of scale 1 is never this large: e^-48 is lost in rounding, even times 10,000 prices.
REACH = 48
# Narrow panels need fewer nodes for the same accuracy: (wider than, up to, nodes).
PANELS = ((0.0, 0.002, 3), (0.002, 0.02, 5), (0.02, 0.2, 8), (0.2, np.inf, 12))


class NoisyMax(DrawnWithNoise):
    sway = 1 / 2
    max_prices = 2_500

    @abstractmethod
    def cdf_and_hazard(self, noise: NDArray) -> tuple[NDArray, NDArray]:
        """Return the noise's cdf, and its pdf/cdf."""

    @abstractmethod
    def lowest_maximum(self, scores: NDArray) -> float:
        """Return a value below which the highest noisy score adds nothing to any probability."""

    def max_responders(self) -> int:
        return min(10_000, 1_000_000 // len(self.prices))

    def lower_reports(self, levels: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        scores = self.scores(self.counts)
        lowered = scores - self.terms.rate * self.prices * (np.arange(len(scores)) < levels[-1])
        lowest = self.lowest_maximum(lowered)
        # The other prices cannot win, whatever one buyer reports.
        contenders = scores > lowest - REACH
        scores, lowered, prices = scores[contenders], lowered[contenders], self.prices[contenders]
        position = running_sum(contenders.astype(int))
        truths, row_of = np.unique(position[levels], return_inverse=True)

        tables = np.zeros((len(truths), len(scores) + 1, 2))
        nodes, weights = nodes_between_kinks(np.append(scores, lowered), lowest)
        for start in range(0, len(nodes), NODES_AT_ONCE):
            z, weight = (values[start : start + NODES_AT_ONCE] for values in (nodes, weights))
            cdf, hazard = self.cdf_and_hazard(z - scores[:, None])
            winning = np.stack([hazard, hazard * prices[:, None]], axis=1)
            accepted = running_sum(winning) * _running_product(cdf)[:, None]
            too_dear = _running_product(cdf[::-1])[::-1][truths] * weight
            given_up = self.cdf_and_hazard(z - lowered[:, None])[0]
            _add_integrals(tables, truths, 0, accepted, given_up, too_dear)
        for level, row in zip(levels, row_of, strict=True):
            chance, payment = tables[row, position[: level + 1]].T
            yield chance, payment


class ExponentialNoisyMax(NoisyMax):
    """Exponential noise, which is also known as permute-and-flip."""

    title = "Noisy max, exp."
    words = "picks from {prices} by report-noisy-max with exponential noise"
    noise, effort = "exponential", 32

    def cdf_and_hazard(self, noise: NDArray) -> tuple[NDArray, NDArray]:
        cdf = -np.expm1(-noise.clip(0, 2 * REACH))
        return cdf, np.divide(1 - cdf, cdf, out=np.zeros_like(cdf), where=cdf > 1e-100)

    def lowest_maximum(self, scores: NDArray) -> float:
        return float(scores.max())

    def log_probabilities(self, counts: NDArray) -> NDArray:
        # With r = e^s and u = e^-z: P(j) = rⱼ ∫₀¹ ∏_{k≠j} (1 − rₖ·u) du.
        scores = self.scores(counts)
        odds = np.exp(scores)
        reach = np.minimum(1.0, REACH / odds.sum(axis=1, keepdims=True))
        nodes, weights = unit_rule(self.effort)
        factors = 1 - (odds * reach)[:, :, None] * nodes
        return scores + np.log(reach * ((factors.prod(axis=1, keepdims=True) / factors) @ weights))


class LaplaceNoisyMax(NoisyMax):
    title = "Noisy max, Laplace"
    words = "picks from {prices} by report-noisy-max with Laplace noise"
    noise, effort = "laplace", 800

    def cdf_and_hazard(self, noise: NDArray) -> tuple[NDArray, NDArray]:
        tail = np.exp(-np.minimum(np.abs(noise), 2 * REACH)) / 2
        cdf = np.where(noise < 0, tail, 1 - tail)
        return cdf, tail / cdf

    def lowest_maximum(self, scores: NDArray) -> float:
        # Each score above z at least halves the integrand. Below two of them, it decays as e^z.
        ranked = np.append(np.sort(scores)[::-1], np.full(64, -np.inf))
        return float(max(ranked[min(1, len(scores) - 1)] - REACH, ranked[63]))

    def log_probabilities(self, counts: NDArray) -> NDArray:
        return np.array([self._log_probabilities(scores) for scores in self.scores(counts)])

    def _log_probabilities(self, scores: NDArray) -> NDArray:
        lowest = self.lowest_maximum(scores)
        nodes, weights = nodes_between_kinks(scores, lowest)
        # Far below the rest, a price's probability is a constant times e^score.
        raised = np.maximum(scores, lowest - REACH)
        distinct, inverse, copies = np.unique(raised, return_inverse=True, return_counts=True)
        noise = nodes - distinct[:, None]
        log_pdf = -np.abs(noise) - np.log(2)
        log_cdf = np.where(noise < 0, log_pdf, np.log1p(-np.exp(log_pdf)))
        terms = log_pdf - log_cdf + copies @ log_cdf
        largest = terms.max(axis=1)
        logs = largest + np.log(np.exp(terms - largest[:, None]) @ weights)
        return logs[inverse] + (scores - raised)


def _running_product(factors: NDArray) -> NDArray:
    """Return the products of the first 0, 1, 2, … rows."""
    products = np.ones((len(factors) + 1, factors.shape[1]))
    np.cumprod(factors, axis=0, out=products[1:])
    products[products < 1e-60] = 0.0  # subnormal numbers would slow the matrix products
    return products


def _add_integrals(
    tables: NDArray,
    truths: NDArray,
    first: int,
    accepted: NDArray,
    given_up: NDArray,
    too_dear: NDArray,
) -> None:
    """Add Σ_z accepted[a]·∏_{a≤k<t} given_up[k]·too_dear[t] to tables[t, a], for first ≤ a ≤ t.

    For a ≤ pivot ≤ t the product splits at the pivot, so that block is one matrix product, of
    factors that cannot overflow. What remains is two problems of half the size.
    """
    if len(truths) == 0:
        return
    half = len(truths) // 2
    pivot = truths[half]
    below = _running_product(given_up[first:pivot][::-1])[::-1]
    left = (accepted[first : pivot + 1] * below[:, None]).reshape(-1, given_up.shape[1])
    right = _running_product(given_up[pivot : truths[-1]])[truths[half:] - pivot] * too_dear[half:]
    tables[half:, first : pivot + 1] += (right @ left.T).reshape(len(right), -1, 2)
    _add_integrals(tables[:half], truths[:half], first, accepted, given_up, too_dear[:half])
    rest = slice(half + 1, None)
    _add_integrals(tables[rest], truths[rest], pivot + 1, accepted, given_up, too_dear[rest])


@cache
def unit_rule(order: int) -> tuple[NDArray, NDArray]:
    """Return the Gauss-Legendre nodes and weights on [0, 1]."""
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
