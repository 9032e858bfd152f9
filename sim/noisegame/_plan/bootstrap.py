"""How far another pilot might have put the error: a studentised bootstrap of its variance.

To first order, the logarithm of the estimate's variance is a sum with a term for each of the
pilot's people or clusters. Those terms are resampled, so the time hardly grows with the pilot.
Only a lower bound is given: a pilot that missed the rare, extreme answers cannot show it.
"""

import numpy as np

from noisegame._common import Array, stream
from noisegame._game import reciprocal
from noisegame._inference import Fit
from noisegame._plan.recruits import Recruits

_REPLICATES = 2000
_STEPS = 20  # terms that differ by under this part of their standard deviation are merged
# A resample without the pilot's few extreme answers would have next to no spread.
_LEAST_SPREAD = 1 / 3
_LEAST_FACTOR = 1e-16  # against underflow to 0, and too small to set any size


class Bootstrap:
    """The terms of a table's rows, for each part of the variance."""

    def __init__(self, recruits: Recruits) -> None:
        self._survey, pilot = (
            recruits.survey,
            recruits.survey.sampling.pilot_of(recruits.survey.baseline),
        )
        assert pilot is not None
        sample = recruits.unruled.sample(recruits.size)
        game, design = sample.game, pilot.design
        variance, rows = game.inherent_variance, design.rows
        self._design, self._counts = design, np.broadcast_to(game.counts, rows).astype(float)
        fit = Fit.announced(game, np.full(rows, 1 / variance), design)
        assert fit is not None, "an estimate exists if everyone answers"
        weights = recruits.contrast @ fit.weights
        # More of the people who tell most about the goal make for a smaller variance.
        information = weights**2 * reciprocal(design.weighted(self._counts))
        self._of_features = self._counts / self._counts.sum() - information / information.sum()
        # As in the estimate of σ², a blurred report counts by its squared precision.
        heard = self._counts * (pilot.unseen_variances == 0)
        trust = heard / (variance + pilot.noise_variances) ** 2
        excess = pilot.residuals**2 - pilot.noise_variances
        self._of_variance = (
            trust * (excess - np.average(excess, weights=trust)) / trust.sum() / variance
        )
        squares = design.deviations(weights * pilot.residuals) ** 2
        honest = recruits.variance(sample, game.evaluate(1 / variance))
        self._of_residuals = (
            squares * np.prod([*sample.sampling.effects.values()]) / (honest or np.inf)
        )

    def least_factor(self, noise_share: float, *, noise_follows_variance: bool) -> float:
        """Return a lower bound on the true variance, as a multiple of the planned one.

        Added noise makes up `noise_share` of it. It follows σ² if it was set as a share kept.
        """
        robust, own = self._survey.sampling.robust, 1 - noise_share
        follows = own * (not robust) + noise_share * noise_follows_variance
        terms = (noise_share if robust else 1) * self._of_features
        if self._survey.answers.stated_variance is None:
            terms += follows * self._of_variance
        counts = self._counts
        if self._design.clusters is not None:
            terms = np.bincount(self._design.clusters, terms)
            counts = np.ones(len(terms))
        if robust:
            terms += own * self._of_residuals[: len(terms)]  # without those outside a subpopulation
        rng = stream(self._survey.seed, "pilot's bootstrap")
        low = _lower_bound(terms * reciprocal(counts), counts, self._design.degrees_of_freedom, rng)
        # With few clusters 1 + low can be negative, so the lower end is taken on the log scale.
        return max(float(np.exp(low)), _LEAST_FACTOR)


def _lower_bound(terms: Array, counts: Array, draws: int, rng: np.random.Generator) -> float:
    """Return a 97.5% lower bound on the true sum of the terms, less the pilot's."""
    terms = terms - np.average(terms, weights=counts)
    spread = np.sqrt(np.average(terms**2, weights=counts))
    if not spread > 0 or draws < 2:
        return 0.0
    _, merged = np.unique(np.rint(terms / spread * _STEPS), return_inverse=True)
    sizes = np.bincount(merged, counts).astype(float)
    values = np.bincount(merged, counts * terms / spread) * reciprocal(sizes)
    shares = rng.multinomial(draws, sizes / sizes.sum(), _REPLICATES) / draws
    means = shares @ values
    spreads = np.sqrt(np.maximum(shares @ values**2 - means**2, _LEAST_SPREAD**2))
    return float(-np.quantile(means / spreads, 0.975) * spread * counts.sum())
