"""Any number of copies of the pilot, as a game of the pilot's size.

With m copies the potential is m^−q·f + m·Σc, whose minimiser is that of f + m^(q+1)·Σc, and the
covariance is divided by m. For any m > 0 this gives each of the pilot's people the weight m.

If a share s is not strategic, that is so of everyone's copies. The strategic ones then have the
features √(1−s)·x and the cost (1−s)·c. The rest act only through s·X'X, so d rows stand for them.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noisegame._game import Design, Game, problem_of, with_costs_times
from noisegame._scenario import Settings, Survey, baseline_game, copied_rows

_COPIED_PEOPLE, _COPIED_ENTRIES, _COPIED_PILOT = 20_000, 200_000, 100_000


class CopiedPilot:
    """The pilot's people under a policy. `game` stands in for them at its size, under GLS."""

    def __init__(self, survey: Survey, settings: Settings) -> None:
        self.survey, self.settings = survey, settings
        self.pilot, policy = survey.people, settings.policy
        everyone_honest = 1 in (policy.honest_share, policy.min_kept)
        self.honest_share = 0.0 if everyone_honest else policy.honest_share
        floor = 1.0 if everyone_honest else policy.min_kept
        plain = baseline_game(survey, settings).replace(min_kept=floor)
        self.costs, self.cap = problem_of(plain).costs, problem_of(plain).cap
        self.minimum = policy.refusable_min_kept * self.cap
        self.game = self._with_honest_rows(floor) if self.honest_share else plain

    def stand_in(self, people: int) -> Game:
        """Return the game whose first rows choose as the pilot's people would among so many."""
        degree = problem_of(self.game).criterion.degree
        return with_costs_times(self.game, (people / self.pilot) ** (degree + 1))

    @property
    def most_copied(self) -> int:
        """The most people who can be played one by one, many times over, in a few seconds."""
        affordable = min(_COPIED_PEOPLE, _COPIED_ENTRIES // len(self.survey.beta))
        return max(affordable, self.pilot) if self.pilot <= _COPIED_PILOT else affordable

    def copied(self, people: int) -> Game:
        """Return the game of the people themselves, as `data.people` copies a table's rows."""
        survey = self.survey
        if people != self.pilot:
            survey = survey.take(copied_rows(self.pilot, people, self.settings.seed))
        return baseline_game(survey, self.settings).replace(min_kept=survey.min_kept)

    def mean(self, if_strategic: NDArray, if_honest: NDArray | float) -> float:
        """Return everyone's mean of something, given its values for the pilot's people."""
        strategic = (1 - self.honest_share) * np.mean(if_strategic)
        return float(strategic + (self.honest_share and self.honest_share * np.mean(if_honest)))

    def _with_honest_rows(self, floor: float) -> Game:
        survey, share = self.survey, self.honest_share
        root = survey.design.from_coefficients
        features = np.vstack([math.sqrt(1 - share) * survey.features, math.sqrt(share) * root])

        def extended(of_people: NDArray | float, of_honest_rows: float) -> NDArray:
            return np.append(np.broadcast_to(of_people, self.pilot), [of_honest_rows] * len(root))

        # "prediction" divides by the number of rows, so the costs must shrink as it does.
        by_rows = self.settings.contributors.criterion == "prediction"
        weight = (1 - share) * (self.pilot / len(features) if by_rows else 1)
        shared_shape = np.ndim(survey.shapes) == 0
        split = replace(
            survey,
            design=Design.of(features),
            scales=extended(weight * survey.scales, 0.0),
            shapes=survey.shapes
            if shared_shape
            else extended(survey.shapes, np.min(survey.shapes)),
        )
        return baseline_game(split, self.settings).replace(min_kept=extended(floor, 1.0))
