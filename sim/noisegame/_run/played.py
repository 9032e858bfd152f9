"""A run's raw results, and the summary and the table of people that are made of them."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from noisegame._common import Array, jsonable
from noisegame._game import Efficiency, Solution, built_in_cost, squared_norms
from noisegame._report import FORMAT
from noisegame._run import privacy
from noisegame._run.caveats import solution_caveats, survey_caveats
from noisegame._run.chart_data import profile_figures
from noisegame._run.summary import BestEstimator, RunSummary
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
    def epsilons(self) -> privacy.Epsilons | None:
        return privacy.Epsilons.of(self.scenario, self.model)

    def standard_errors(self, profile: Solution) -> Array:
        """Return the estimate's true errors, also when people misdeclare their precisions."""
        return np.sqrt(self.scenario.violations.covariance(self.model.game, profile).diagonal())

    def traits(self) -> pd.DataFrame:
        """Return what each person keeps, beside the two things that explain it."""
        rows = self.scenario.survey.design.rows
        leverage = squared_norms(rows, np.eye(rows.shape[1]))
        scale = built_in_cost(self.model.game).scale
        return pd.DataFrame({"kept": self.headline.kept, "leverage": leverage, "cost_scale": scale})

    def people(self) -> pd.DataFrame:
        """Return a row for each person: the last round's choice and report, then the solver's."""
        people = self.play.people.reset_index()
        if (source_rows := self.scenario.survey.source_rows) is not None:
            people.insert(1, "source_row", source_rows)
        people["cost_scale"] = built_in_cost(self.model.game).scale
        if self.efficiency is not None:
            people["equilibrium_kept"] = self.efficiency.equilibrium.kept
            people["optimum_kept"] = self.efficiency.optimum.kept
        return people if self.epsilons is None else people.assign(**self.epsilons.columns())

    def summary(self) -> RunSummary:
        scenario, efficiency, survey = self.scenario, self.efficiency, self.scenario.survey
        no_gap = {"relative_gap": None} if efficiency is None else {}
        summary: RunSummary = jsonable(
            {
                "format": FORMAT,
                "scenario": scenario.name,
                "seed": scenario.settings.seed,
                "answer": survey.answer_name,
                "people": survey.people,
                "rows_dropped": survey.rows_dropped,
                "inherent_variance": survey.inherent_variance,
                "cost_scale": survey.cost_scale,
                "estimator": scenario.settings.analyst.estimator,
                "figures_from": "last_round" if efficiency is None else "solver",
                "certified": efficiency is not None and efficiency.certified,
                **(profile_figures(self.headline) | no_gap),
                "price_of_stability": efficiency and efficiency.price_of_stability,
                "tightest_bound": efficiency and efficiency.tightest.name,
                "bounds": [asdict(bound) for bound in efficiency.bounds] if efficiency else [],
                "social_optimum": efficiency and profile_figures(efficiency.optimum),
                "best_estimator": self._best_estimator(),
                "outcome": self.play.outcome,
                "rounds": self.play.rounds,
                "last_round": profile_figures(self.last_round) | no_gap,
                "privacy": self.epsilons and self.epsilons.summary(),
                "coefficients": self._coefficients().to_dict("index"),
            }
        )
        summary["caveats"] = [
            *solution_caveats(scenario, self.model.game, efficiency),
            *privacy.caveats(summary["privacy"]),
            *survey_caveats(scenario),
        ]
        return summary

    def _best_estimator(self) -> dict[str, float] | None:
        if isinstance(estimator := self.model.game.estimator, str):
            return None
        return {name: getattr(estimator, name) for name in BestEstimator.__annotations__}

    def _coefficients(self) -> pd.DataFrame:
        survey, efficiency = self.scenario.survey, self.efficiency
        columns = {
            "truth": self.model.beta,
            "estimate": self.play.estimate,
            "honest_se": np.sqrt(survey.honest_variances),
            "strategic_se": self.standard_errors(self.headline),
            "optimum_se": efficiency and self.standard_errors(efficiency.optimum),
        }
        return pd.DataFrame(columns, index=list(survey.coefficient_names))
