"""A run's raw results, and which come from the solver and which from the rounds played."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisegame._game import Efficiency, Solution, built_in_cost, squared_norms
from noisegame._run.privacy import Spending
from noisegame._scenario import ResolvedScenario
from noisegame._simulation import Run, Simulation


@dataclass(frozen=True, eq=False)
class Played:
    """A scenario, solved and played. `efficiency` is None where the solver does not apply."""

    scenario: ResolvedScenario
    model: Simulation
    start: Solution
    play: Run
    efficiency: Efficiency | None

    @cached_property
    def last_round(self) -> Solution:
        return self.model.game.evaluate(self.play.precisions)

    @property
    def headline(self) -> Solution:
        """The profile that the main figures describe."""
        return self.last_round if self.efficiency is None else self.efficiency.equilibrium

    @cached_property
    def spending(self) -> Spending | None:
        return Spending.of(self.scenario, self.model)

    @cached_property
    def honest_estimate(self) -> np.ndarray:
        return self.scenario.survey.design.least_squares(self.model.answers)

    @property
    def honest_squared_error(self) -> float:
        return float(np.square(self.honest_estimate - self.model.beta).sum())

    def standard_errors(self, profile: Solution) -> np.ndarray:
        """Return the estimate's true errors, also when people misdeclare their precisions."""
        return np.sqrt(self.scenario.violations.covariance(self.model.game, profile).diagonal())

    def intervals(self) -> dict[str, np.ndarray]:
        """Return what the intervals need beyond the summary, for each coefficient."""
        return {
            "honest_estimate": self.honest_estimate,
            "last_round_se": self.standard_errors(self.last_round),
        }

    def path(self) -> pd.DataFrame:
        """Return the way to the equilibrium: the history, with the start as round 0."""
        start = {"round": 0, **profile_figures(self.start)}
        if self.efficiency is not None:
            start["potential_gap"] = self.start.potential - self.headline.potential
        return pd.concat([pd.DataFrame([start]), self.play.history], ignore_index=True)

    def traits(self) -> pd.DataFrame:
        """Return what each person keeps, beside the two things that explain it."""
        rows = self.scenario.survey.design.rows
        leverage = squared_norms(rows, np.eye(rows.shape[1]))
        scale = built_in_cost(self.model.game).scale
        return pd.DataFrame({"kept": self.headline.kept, "leverage": leverage, "cost_scale": scale})


def profile_figures(profile: Solution, *, with_gap: bool = True) -> dict[str, Any]:
    """Return what the summary says of one choice of precisions."""
    return {
        "mean_kept": profile.kept.mean(),
        "opted_out": np.count_nonzero(profile.precisions == 0),
        "estimation_cost": profile.estimation_cost,
        "privacy_cost": profile.privacy_cost,
        "potential": profile.potential,
        "social_cost": profile.social_cost,
        "relative_gap": profile.relative_gap if with_gap else None,
    }
