"""What a fixed weight costs the analyst, once its owner has chosen a precision in reply.

A person with cost c·λ^k whose weight has size s minimises c·λ^k + s²/λ, whatever others do. That
adds φ(s) = max((kc)^(1/(k+1))·s^(2k/(k+1)), σ²s²) to the estimation cost: a convex function, with
a kink at the size that sends the person to the cap.

The dual problem offers each person a pull v, and they take the size that maximises 2vs − φ(s).
"""

import numpy as np

from noisegame._game.checks import Array

TINY = 1e-200  # keeps logs and ratios finite for people who do not count
_LOG_NEGLIGIBLE = -300.0  # smaller sizes count as zero: underflow is slow


class WeightCosts:
    """Everyone's φ. Works in logs, because a cap that never binds may be astronomically far."""

    def __init__(self, scale: Array, exponent: Array, cap: float) -> None:
        """A scale of zero stands for anyone who stays at the cap."""
        self.cap = cap
        self.bend = (exponent - 1) / (exponent + 1)  # below the kink, φ ∝ s^(1 + bend)
        with np.errstate(divide="ignore"):
            log_slope_at_cap = np.log(scale * exponent) + (exponent - 1) * np.log(cap)
        # Pulls from `_log_enter` to `_log_leave` all hold a person at the kink.
        self._log_leave = log_slope_at_cap / 2
        self._log_enter = self._log_leave + np.log(exponent / (exponent + 1))
        self._log_kink = self._log_leave + np.log(cap)

    def value(self, sizes: Array) -> Array:
        """Return φ(s)."""
        log_sizes = np.log(np.maximum(sizes, TINY))
        below = (1 + self.bend) * log_sizes + (1 - self.bend) * self._log_kink
        return np.exp(np.maximum(below, 2 * log_sizes) - np.log(self.cap))

    def surplus(self, pulls: Array, sizes: Array) -> float:
        """Return Σ 2vs − φ(s). At the sizes taken without smoothing, this is Σ φ*(2v)."""
        return float(np.sum(2 * pulls * sizes - self.value(sizes)))

    def sizes(self, pulls: Array, smoothing: float = TINY) -> Array:
        """Return the sizes taken. A linear cost jumps, so bends are raised to `smoothing`."""
        log_pulls = np.log(pulls)
        log_sizes = self._log_kink + self._log_share_of_kink(log_pulls, smoothing)
        below = np.exp(np.maximum(log_sizes, _LOG_NEGLIGIBLE)) * (log_sizes > _LOG_NEGLIGIBLE)
        return np.where(log_pulls < self._log_leave, below, self.cap * pulls)

    def sensitivities(self, pulls: Array, smoothing: float) -> tuple[Array, Array]:
        """Return the derivatives of log size: in log pull, and in log smoothing."""
        log_pulls = np.log(pulls)
        log_share = self._log_share_of_kink(log_pulls, smoothing)
        past = log_pulls >= self._log_leave
        return (
            np.where(log_share < 0, 1 / np.maximum(self.bend, smoothing), past),
            np.where(self.bend < smoothing, -log_share, 0),
        )

    def _log_share_of_kink(self, log_pulls: Array, smoothing: float) -> Array:
        return np.minimum(log_pulls - self._log_enter, 0) / np.maximum(self.bend, smoothing)
