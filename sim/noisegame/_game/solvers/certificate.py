"""One choice of precisions: its costs, everyone's gain, and the duality-gap certificate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game.information import squared_norms, symmetric_root
from noisegame._game.problem import Problem, reciprocal
from noisegame._game.tolerances import GOOD_GAP, GOOD_IMBALANCE, SETTLED_IMBALANCE

_ROUNDING_GAP = 1e-14  # a relative gap that no second tangent could better
_EAGER_SHARE = 1e-3  # of the mean person's gap: whoever has less cannot be what holds it up
_JUST_UNDER_ONE = 1 - 4e-16  # so that a gain which is shrunk to a slope is not rounded above it


@dataclass(frozen=True, eq=False)
class Profile:
    """Precisions at which an estimate exists. Each quantity is computed when first asked for."""

    problem: Problem
    precisions: Array
    root: Array  # P, with PP' = κ(Q'ΛQ)⁻¹

    @classmethod
    def of(cls, problem: Problem, precisions: Array) -> "Profile | None":
        """Return the profile, or None if no estimate exists."""
        root = problem.adaptive_root(precisions)
        return None if root is None else cls(problem, precisions, root)

    def for_problem(self, problem: Problem, precisions: Array | None = None) -> "Profile":
        """Carry the certificate to an equivalent problem, or to precisions a rounding away.

        Rows past that problem's people stood in for its prior.
        """
        people = slice(problem.people)
        own = self.precisions[people] if precisions is None else precisions
        profile = Profile(problem, own, self.root)
        vars(profile).update(gains=self.gains[people], gap=self.gap, imbalance=self.imbalance)
        return profile

    @cached_property
    def covariance(self) -> Array:
        """V, for the coefficients as the user gave them."""
        back = self.problem.design.to_coefficients
        adaptive = back @ self.root
        return adaptive @ adaptive.T + self.problem.offset_covariance(self.precisions, back)

    @cached_property
    def estimation_cost(self) -> float:
        problem = self.problem
        if not problem.criterion.linear:
            return problem.criterion.score(self._scored_root)
        own = 0 if problem.offsets is None else problem.pulls @ reciprocal(self.precisions)
        return problem.criterion.score(problem.criterion.root @ self.root) + float(own)

    @cached_property
    def privacy_costs(self) -> Array:
        return self.problem.costs.value(self.precisions)

    @cached_property
    def gross_cost(self) -> float:
        """The potential before pay, which may take that below 0. Gaps are shares of this."""
        return self.estimation_cost + float(self.privacy_costs.sum())

    @cached_property
    def payments(self) -> float:
        return float((self.problem.subsidy * self.precisions).sum()) if self.problem.paid else 0.0

    @property
    def potential(self) -> float:
        return self.gross_cost - self.payments

    @cached_property
    def tangent_root(self) -> Array:
        """The root of the weighted trace that has the same gradient as the criterion here."""
        criterion = self.problem.criterion
        return criterion.root if criterion.linear else criterion.tangent_root(self._scored_root)

    @cached_property
    def offset_gains(self) -> Array:
        """The part of the gains that comes through R."""
        problem = self.problem
        if problem.offsets is None or problem.criterion.linear:
            pulls = problem.pulls
        else:
            pulls = squared_norms(problem.offsets, self.tangent_root.T)
        return pulls * reciprocal(self.precisions) ** 2

    @cached_property
    def gains(self) -> Array:
        """g = −∇f: what everyone gains from a little more of each person's precision."""
        if not self.problem.adaptive:
            return self.offset_gains
        basis = self.root @ (self.tangent_root @ self.root).T
        gains = squared_norms(self.problem.design.rows, basis)
        return gains if self.problem.offsets is None else gains + self.offset_gains

    @cached_property
    def personal_gaps(self) -> Array:
        """Each person's term of the duality gap, which bounds their regret."""
        with np.errstate(all="ignore"):
            return self._gaps_at(self.gains, self.supplied)

    @cached_property
    def gap(self) -> float:
        """An upper bound on Φ − Φ*, and so on anyone's regret."""
        with np.errstate(all="ignore"):
            gaps, supplied = self.personal_gaps, self.supplied
            gap = float(gaps.sum())
            # With a linear cost, a gain that is too high by a rounding error would send someone
            # to a far cap. The tangent at a slightly larger λ has lower gains, and bounds f too.
            eager = (supplied > 2 * self.precisions) & (gaps > _EAGER_SHARE * gap / len(gaps))
            if gap > _ROUNDING_GAP * self.gross_cost and eager.any():
                slopes = self.problem.net_slope(self.precisions)[eager]
                shrink = _JUST_UNDER_ONE * (slopes / self.gains[eager]).min()
                gap = min(gap, self._gap_with_gains_times(shrink))
        return np.inf if np.isnan(gap) else max(gap, 0.0)

    @property
    def relative_gap(self) -> float:
        return self.gap / self.gross_cost

    @property
    def good(self) -> bool:
        """Whether a solver may stop here."""
        return self.relative_gap < GOOD_GAP and self.imbalance < GOOD_IMBALANCE

    @cached_property
    def supplied(self) -> Array:
        """What each person would choose if their gain did not depend on their choice."""
        return self.problem.supply(self.gains)

    @cached_property
    def kkt_residual(self) -> Array:
        """By what share each person's gain exceeds the slope of their cost, from −1 to 1."""
        slopes = self.problem.net_slope(self.precisions)
        return (self.gains - slopes) / (self.gains + np.abs(slopes) + np.finfo(float).tiny)

    @cached_property
    def imbalance(self) -> float:
        """Roughly, the largest share by which one person's best response would move a variance.

        The gap is blind to coefficients that the criterion all but ignores. This is not.
        """
        with np.errstate(all="ignore"):
            precisions, supplied = self.precisions, self.supplied
            unsettled = np.abs(supplied - precisions)
            unsettled /= supplied + precisions + np.finfo(float).tiny
            # At a kink or a bound only the distance vanishes; with linear cost, only the residual.
            if unsettled.max() > SETTLED_IMBALANCE:
                np.minimum(unsettled, np.abs(self.kkt_residual), out=unsettled)
        people = np.flatnonzero(unsettled > SETTLED_IMBALANCE)
        stakes = self.reach(people) * np.abs(supplied[people] - precisions[people])
        unsettled[people] = np.minimum(unsettled[people], stakes)
        return float(unsettled.max())

    def reach(self, people: Indices) -> Array:
        """Return the share of a variance that a unit of each person's precision can remove."""
        reach = squared_norms(self.problem.design.rows[people], self.root)
        return reach + self.problem.relied_on[people] * reciprocal(self.precisions[people])

    def _gaps_at(self, gains: Array, supplied: Array) -> Array:
        """Return cᵢ(λᵢ) − gᵢλᵢ − min(cᵢ(z) − gᵢz), given the minimisers z. Pay counts in g."""
        gaps = supplied - self.precisions
        gaps *= self.problem.with_pay(gains)
        gaps += self.privacy_costs - self.problem.costs.value(supplied)
        return np.maximum(gaps, 0, out=gaps)

    def _gap_with_gains_times(self, t: float) -> float:
        # The tangent at λ·t^(−1/(q+1)) has gains t·g, and lies this far below f at λ.
        # A prior is scaled with λ, as a row that cannot move and so has no gap of its own.
        q = self.problem.criterion.degree
        below = self.estimation_cost * (1 + q * t - (q + 1) * t ** (q / (q + 1)))
        gains = t * self.gains
        return max(below, 0.0) + float(self._gaps_at(gains, self.problem.supply(gains)).sum())

    @cached_property
    def _scored_root(self) -> Array:
        """H with H'H = C·V·C'."""
        scored = (self.problem.criterion.root @ self.root).T
        if self.problem.offsets is None:
            return scored
        own = self.problem.offset_covariance(self.precisions, self.problem.criterion.root)
        return np.linalg.qr(np.vstack([scored, symmetric_root(own)])).R
