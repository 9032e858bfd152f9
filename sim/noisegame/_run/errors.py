"""The standard errors of a run, which allow for the scenario's design and violations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisegame._common import Array, Indices
from noisegame._game import Game
from noisegame._inference import Fit
from noisegame._scenario import ResolvedScenario, Survey


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """The estimate's true errors in a game. They are infinite where no estimate exists."""

    scenario: ResolvedScenario
    game: Game
    rows: Indices  # the row of the scenario's own game behind each of this one's

    @cached_property
    def survey(self) -> Survey:
        """The people of the scenario's own game."""
        return self.scenario.under_rules(self.scenario.survey)

    def at(self, precisions: Array) -> Array:
        return np.sqrt(self.covariance(precisions).diagonal())

    def honest(self) -> Array:
        return np.sqrt(self.honest_covariance().diagonal())

    def covariance(self, precisions: Array) -> Array:
        """Return that of the announced estimator, when these are people's true precisions."""
        declared = self.scenario.violations.declared(precisions, self.game.inherent_variance)
        return self._covariance(self.game, precisions, declared)

    def honest_covariance(self) -> Array:
        """Return that of least squares, when nobody adds any noise."""
        game = self.game if self.game.estimator == "gls" else self.game.replace(estimator="gls")
        precisions = np.full(len(self.rows), 1 / game.inherent_variance)
        return self._covariance(game, precisions, precisions)

    def _covariance(self, game: Game, precisions: Array, declared: Array) -> Array:
        if self.scenario.settings.robust:
            pilot, rows = self.survey.pilot, self.rows
            if not self.scenario.settings.data.without_table and self.survey.pilot_rows is not None:
                # The players are copies of the table's rows, so the table is the evidence.
                pilot, rows = self.scenario.baseline.pilot, self.survey.pilot_rows[rows]
            covariance = pilot.covariance(game, precisions, rows, declared=declared)
        else:
            sampling = self.survey.sampling
            fit = Fit.announced(game, declared, sampling and sampling.take(self.rows))
            covariance = fit.covariance_at(precisions) if fit else None
        return np.full(2 * game.features.shape[1:], np.inf) if covariance is None else covariance
