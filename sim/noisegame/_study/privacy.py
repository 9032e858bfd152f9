"""People's ε for one report, as a study's results give it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from noisegame._game import people_of
from noisegame._study.response import Choice
from noisegame._survey import Guarantee, spread_of
from noisegame._sweep import Moments

EPSILON_COLUMNS = ("median_epsilon", "largest_epsilon", "unprotected")
OF_PRIVACY = ["median_kept", "largest_kept", "adding_no_noise"]


@dataclass(frozen=True)
class Privacy:
    guarantee: Guarantee
    inherent_variance: float
    by_replicate: bool  # whether play differs between replicates, and each one's is recorded

    def measures(self, choice: Choice) -> dict[str, float]:
        """Return the shares kept from which a replicate's ε follows."""
        people, kept = people_of(choice.game), choice.precisions * self.inherent_variance
        exposed = choice.reporting & (choice.added_variances == 0)
        largest = np.fmax.reduce(kept[~exposed], initial=math.nan)
        values = people.median(np.where(exposed, 1, kept)), largest, people.total(exposed)
        return dict(zip(OF_PRIVACY, values, strict=True))

    def columns(
        self, choice: Choice | None, moments: Mapping[str, Moments], people: float
    ) -> dict[str, float]:
        """Return ε for the play that all replicates share, or else at their mean shares kept."""
        guarantee, variance = self.guarantee, self.inherent_variance
        facts = {"delta": guarantee.questionnaire.delta, "clipped_share": guarantee.clipped_share}
        if guarantee.questionnaire.fixed is not None:
            return spread_of(np.array([guarantee.questionnaire.fixed_epsilon]), people) | facts
        if choice is not None:
            epsilons = guarantee.for_one_report(choice.precisions, variance)
            return spread_of(epsilons, people_of(choice.game).counts) | facts
        values = [math.nan] * 3
        if guarantee.fails_because is not None:
            values = [math.inf, math.nan, people]
        elif self.by_replicate:
            *kept, exposed = (float(moments[name].mean) for name in OF_PRIVACY)
            epsilons = guarantee.for_one_report(np.nan_to_num(kept) / variance, variance)
            values = [*np.where(np.isnan(kept), math.nan, epsilons), exposed]
        return dict(zip(EPSILON_COLUMNS, values, strict=True)) | facts
