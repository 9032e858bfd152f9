"""How a small survey's test depends on who happens to take part.

An estimate often rests on a group with a mean of its own, such as the smaller arm. The test's law
is then worked out for each size of that group, which is exact for a difference between two groups.
Any other chance in the features raises the variance by its expectation, to first order.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from noisegame._common import Array, Flags
from noisegame._game import reciprocal
from noisegame._inference import Fit, falls_short
from noisegame._plan.goal import Student

_ROUNDING = 1e-7
_OWN_MEAN = 0.8  # a group's leverages add up to 1, and those of a slope's one end to less
_NOTICEABLE = 0.025  # a rise in the variance that takes a point of power
_REACH = 4  # standard deviations of a group's size, beyond which surveys are too rare to matter


@dataclass(frozen=True, eq=False)
class Composition:
    """Those who inform an estimate: arrays hold the group, which may be empty, and the rest."""

    variances: Array  # their shares of the estimate's variance
    shares: Array  # of all people, as many as would carry that variance evenly
    leverages: Array  # times the number of people
    coefficients: int

    @classmethod
    def of(cls, fit: Fit, contrast: Array) -> "Composition":
        """Return that of a least-squares fit. The group is the side whose people weigh more."""
        counts, z = np.broadcast_to(fit.counts, len(fit.features)), contrast @ fit.weights
        each = z * fit.per_person
        parts, people, leverages = z * each / (z @ each), counts.sum(), fit.leverages

        def split(group: Flags) -> tuple[Array, "Composition"]:
            sides = parts * [group, ~group]
            variances = sides.sum(axis=1) * (sides.sum(axis=1) > _ROUNDING**2)
            sides *= reciprocal(variances)[:, None]
            shares = variances * reciprocal(people * sides @ (parts * fit.per_person))
            return sides, cls(variances, shares, people * sides @ leverages, len(contrast))

        sides, found = split(z * math.copysign(1, parts @ (each * abs(each))) > 0)
        of_their_mean = sides[0] @ fit.features @ (fit.weights @ (sides[0] * fit.per_person))
        is_group = people * found.share * of_their_mean > _OWN_MEAN and found.share < 1 - _ROUNDING
        return found if is_group else split(np.zeros(len(z), bool))[1]

    @property
    def share(self) -> float:
        return float(self.shares[0])

    @property
    def leverage(self) -> float:
        return float(self.variances @ self.leverages)

    def allotted(self, people: int, *, by_design: bool) -> Student:
        """Return the law if the group has its share to the nearest person, a half rounding down."""
        size = math.ceil(people * self.share - 0.5 - _ROUNDING)
        return self._student(people, np.array([size]), np.ones(1), by_design)

    def drawn(self, people: int, *, by_design: bool) -> Student:
        """Return the law if people are drawn at random, so that the group's size is binomial."""
        mean, sd = people * self.share, math.sqrt(people * self.share * (1 - self.share))
        step, reach = max(math.ceil(sd / 2), 1), _REACH * sd
        sizes = step * np.arange(
            max(mean - reach, 0) // step, min(mean + reach, people) // step + 1
        )
        rest = people - sizes
        logs = xlogy(sizes, self.share) + xlog1py(rest, -self.share) - betaln(sizes + 1, rest + 1)
        return self._student(people, sizes, np.exp(logs) / np.exp(logs).sum(), by_design)

    def _student(self, people: int, sizes: Array, chances: Array, by_design: bool) -> Student:
        informing, usual = self.variances > 0, people - self.coefficients
        own = np.array([self.variances, self.shares, self.leverages])[:, informing, None]
        (variances, shares, leverages), counted = own, np.array([sizes, people - sizes])[informing]
        expected = people * np.array([self.share, 1 - self.share])[informing, None]
        # Of each leverage, one part goes with the number of like people and the rest stays.
        others = (leverages / people - 1 / expected).clip(0, 1)
        tested = (counted > 1).all(axis=0) & (usual > 0 and others.max() < 1)
        growth, room = counted[:, tested] / expected, (1 - 1 / counted[:, tested]) * (1 - others)
        # HC3 divides each squared residual by (1 − h)², where 1 − h would make it unbiased.
        parts = variances / growth / room
        variance, mean = (variances / growth).sum(axis=0), parts.sum(axis=0)
        freedom = (mean**2 / (parts**2 / (people * shares * growth * room)).sum(axis=0)).clip(1)
        lost = float(np.sum(variances * others))
        corrected = by_design | falls_short(mean / variance, freedom, usual)
        return Student(
            np.where(corrected, freedom, usual),
            freedom,
            stretch=np.where(corrected, 1, np.sqrt(mean / variance)),
            understated=(1 - lost if lost > _NOTICEABLE else 1) / variance,
            chances=chances[tested],
        )
