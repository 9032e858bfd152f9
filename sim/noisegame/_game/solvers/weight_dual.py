"""The dual of the analyst's problem, min Σ φᵢ(|C lᵢ|) subject to LQ = I, and its Newton system.

For any symmetric B, with pulls vᵢ = |C B qᵢ|, the minimum is at least 2·tr(C B C') − Σ φᵢ*(2vᵢ).
At the best B the two meet, and L is least squares with the fixed weights ωᵢ = sizeᵢ / pullᵢ.
So the unknown is a d × d matrix, however many people there are.

A person with cost c·λ^k whose weight has size s minimises c·λ^k + s²/λ, whatever others do. That
adds φ(s) = max((kc)^(1/(k+1))·s^(2k/(k+1)), σ²s²) to the estimation cost: a convex function, with
a kink at the size that sends the person to the cap.

The dual problem offers each person a pull v, and they take the size that maximises 2vs − φ(s).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from noisegame._common import Array
from noisegame._game.information import gram, quadratic_forms, squared_norms

SMALLEST = 1e-200  # keeps logs and ratios finite for people who do not count
_LOG_NEGLIGIBLE = -300.0  # smaller sizes count as zero: underflow is slow


class WeightCosts:
    """Everyone's φ. Works in logs, because a cap that never binds may be astronomically far."""

    def __init__(self, scale: Array, exponent: Array, cap: Array) -> None:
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
        log_sizes = np.log(np.maximum(sizes, SMALLEST))
        below = (1 + self.bend) * log_sizes + (1 - self.bend) * self._log_kink
        return np.exp(np.maximum(below, 2 * log_sizes) - np.log(self.cap))

    def surplus(self, pulls: Array, sizes: Array) -> float:
        """Return Σ 2vs − φ(s). At the sizes taken without smoothing, this is Σ φ*(2v)."""
        return float(np.sum(2 * pulls * sizes - self.value(sizes)))

    def sizes(self, pulls: Array, smoothing: float = SMALLEST) -> Array:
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


Solver = Callable[[Array], Array]
# Conjugate gradients are quicker unless there are few coefficients, or costs are nearly linear.
_FEW_COEFFICIENTS, _MOST_FACTORED, _STIFF_ELASTICITY = 12, 80, 30
_DAMPING = 1e-10, 0.01  # the dual is flat along people at the kink, so it is damped until the end
_NEGLIGIBLE_CURVATURE = 1e-12  # a person who adds less does not change a step
_STEP_RESIDUAL = 1e-5  # of conjugate gradients. The next Newton step takes up the rest


@dataclass(frozen=True)
class Frame:
    """Coordinates in which B = I and the criterion is diagonal, so that units drop out."""

    rows: Array
    shares: Array  # μ, the criterion's diagonal

    @classmethod
    def of(cls, rows: Array, criterion_root: Array, root: Array) -> "Frame":
        """Return the frame of B = root·root'."""
        _, singular_values, rotation = np.linalg.svd(criterion_root @ root)
        return cls(rows @ (root @ rotation.T), singular_values**2)

    def moved(self, root: Array) -> "Frame":
        return Frame.of(self.rows, np.diag(np.sqrt(self.shares)), root)

    def pair_shares(self) -> Array:
        return (self.shares[:, None] + self.shares) / 2

    def squared_pulls(self, matrix: Array) -> Array:
        """Return the squared pulls that a symmetric matrix would give in place of B."""
        return squared_norms(self.rows, matrix * np.sqrt(self.shares)) + SMALLEST

    def stretches(self, step: Array) -> Array:
        """Return half the derivative of each squared pull, along a step in B."""
        return quadratic_forms(self.rows, self.pair_shares() * step)


class DualPoint:
    """What people take at one B. It is the best B when their information is the identity."""

    def __init__(self, frame: Frame, costs: WeightCosts, smoothing: float) -> None:
        identity = np.eye(len(frame.shares))
        self.frame, self.costs, self.smoothing = frame, costs, smoothing
        self.pulls = np.sqrt(frame.squared_pulls(identity))
        self.sizes = costs.sizes(self.pulls, smoothing)
        self.elasticities, self.drifts = costs.sensitivities(self.pulls, smoothing)
        self.weights = self.sizes / self.pulls
        self.leverages = self.weights * squared_norms(frame.rows, identity)
        self.information = gram(frame.rows, self.weights)
        self.shortfall = identity - self.information
        self.imbalance = float(np.linalg.norm(self.shortfall, 2))

    def moved(self, root: Array, smoothing: float | None = None) -> "DualPoint":
        return DualPoint(self.frame.moved(root), self.costs, smoothing or self.smoothing)

    def newton_solver(self) -> Solver:
        """Return the map from a shortfall of information to the step in B that makes it up."""
        size = len(self.information)
        damping = np.clip(self.imbalance / 100, *_DAMPING)
        information = self.information + damping * np.eye(size)
        matter = np.abs(self.elasticities - 1) * self.leverages > _NEGLIGIBLE_CURVATURE
        stiffness = ((self.elasticities - 1) * self.weights / self.pulls**2)[matter]
        frame = Frame(self.frame.rows[matter], self.frame.shares)
        stiff = self.elasticities.max() > _STIFF_ELASTICITY
        direct = size <= (_MOST_FACTORED if stiff else _FEW_COEFFICIENTS) or not matter.any()
        return (_factored if direct else _iterative)(frame, stiffness, information)


def _iterative(frame: Frame, stiffness: Array, information: Array) -> Solver:
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import

    shape, unit = information.shape, np.sqrt(frame.pair_shares())

    def curvature(flat: Array) -> Array:
        step = flat.reshape(shape) / unit
        turn = frame.shares[:, None] * step @ information
        stretch = gram(frame.rows, stiffness * frame.stretches(step))
        return _symmetric(turn / unit + unit * stretch).ravel()

    operator = LinearOperator((unit.size, unit.size), curvature, dtype=float)

    def solve(shortfall: Array) -> Array:
        flat, _ = cg(
            operator, _symmetric(unit * shortfall).ravel(), rtol=_STEP_RESIDUAL, maxiter=500
        )
        return flat.reshape(shape) / unit

    return solve


def _factored(frame: Frame, stiffness: Array, information: Array) -> Solver:
    """Solve directly, in the basis eₐe_b' + e_b eₐ' of the symmetric matrices."""
    shares = frame.shares
    a, b = np.triu_indices(len(shares))
    sums = shares[a] + shares[b]
    hessian = np.zeros((len(a), len(a)))
    for sign in (1, -1):  # apart, so that each product is a symmetric one, at half the cost
        people = sign * stiffness > 0
        rows = frame.rows[people] * np.abs(stiffness[people, None]) ** 0.25
        for start in range(0, len(rows), 1024):
            columns = rows[start : start + 1024].T.copy()
            pairs = columns[a]
            pairs *= columns[b]
            hessian += sign * (pairs @ pairs.T)
    hessian *= np.outer(sums, sums)
    for same, other in ((a, b), (b, a)):
        for twin, rest in ((a, b), (b, a)):
            hessian += (same[:, None] == twin) * shares[twin] * information[np.ix_(other, rest)]
    unit = np.sqrt(np.abs(np.diag(hessian)))
    factors = lu_factor(hessian / np.outer(unit, unit))

    def solve(shortfall: Array) -> Array:
        half = np.zeros_like(information)
        half[a, b] = lu_solve(factors, sums * shortfall[a, b] / unit) / unit
        return half + half.T

    return solve


def _symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2
