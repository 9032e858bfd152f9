"""The standard errors of a run, which allow for the scenario's design and violations."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game import Game
from noisegame._scenario import ResolvedScenario
from noisegame._survey import Respondents, Sample


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """The estimate's true errors in a game. They are infinite where no estimate exists."""

    scenario: ResolvedScenario
    game: Game
    rows: Indices  # the row of the scenario's own game behind each of this one's

    @cached_property
    def sample(self) -> Sample:
        sample = self.scenario.survey.fielded.with_game(self.game, self.rows)
        return replace(sample, sampling=replace(sample.sampling, design_effect=1.0))

    @property
    def survey(self) -> Respondents:
        return self.sample.people

    def at(self, precisions: Array) -> Array:
        return np.sqrt(self.covariance(precisions).diagonal())

    def honest(self) -> Array:
        return np.sqrt(self.honest_covariance().diagonal())

    def covariance(self, precisions: Array) -> Array:
        """Return that of the announced estimator, when these are people's true precisions."""
        declared = self.scenario.survey.play.violations.declared(
            precisions, self.game.inherent_variance
        )
        return self.sample.covariance(precisions, declared)

    def honest_covariance(self) -> Array:
        return self.sample.honest_covariance()
