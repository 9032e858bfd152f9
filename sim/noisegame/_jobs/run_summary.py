"""The figures of a run, and where each comes from: the solver, or the rounds that were played."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisegame._game.efficiency import Efficiency
from noisegame._game.estimators import Estimator
from noisegame._game.information import squared_norms
from noisegame._game.solution import Solution
from noisegame._jobs.output import jsonable
from noisegame._jobs.privacy import Spending
from noisegame._jobs.result import FORMAT
from noisegame._jobs.run_caveats import caveats
from noisegame._scenario.scenario import Scenario
from noisegame._simulation.model import Simulation
from noisegame._simulation.result import Run


@dataclass(frozen=True, eq=False)
class Played:
    """A scenario, solved and played. `efficiency` is None where the solver does not apply."""

    scenario: Scenario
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
        return self.scenario._survey.design.least_squares(self.model.answers)

    @property
    def honest_squared_error(self) -> float:
        return float(np.square(self.honest_estimate - self.model.beta).sum())

    def standard_errors(self, profile: Solution) -> np.ndarray:
        """Return the estimate's true errors, also when people misdeclare their precisions."""
        return np.sqrt(self.scenario._violations.covariance(self.model.game, profile).diagonal())

    def intervals(self) -> dict[str, np.ndarray]:
        """Return what the intervals need beyond the summary, for each coefficient."""
        return {
            "honest_estimate": self.honest_estimate,
            "last_round_se": self.standard_errors(self.last_round),
        }

    def path(self) -> pd.DataFrame:
        """Return the way to the equilibrium: the history, with the start as round 0."""
        start = {"round": 0, **_profile(self.start)}
        if self.efficiency is not None:
            start["potential_gap"] = self.start.potential - self.headline.potential
        return pd.concat([pd.DataFrame([start]), self.play.history], ignore_index=True)

    def traits(self) -> pd.DataFrame:
        """Return what each person keeps, beside the two things that explain it."""
        rows = self.scenario._survey.design.rows
        leverage = squared_norms(rows, np.eye(rows.shape[1]))
        scale = self.model.game._built_in_cost.scale
        return pd.DataFrame({"kept": self.headline.kept, "leverage": leverage, "cost_scale": scale})


def summarize(played: Played) -> dict[str, Any]:
    """Return the summary. It holds no time and no path, and None for what is not a number."""
    scenario, efficiency, headline = played.scenario, played.efficiency, played.headline
    survey, settings = scenario._survey, scenario._settings
    summary = {
        "format": FORMAT,
        "scenario": scenario.name,
        "seed": settings.seed,
        "answer": survey.answer_name,
        "people": survey.people,
        "rows_dropped": survey.rows_dropped,
        "inherent_variance": survey.inherent_variance,
        "cost_scale": survey.cost_scale,
        "estimator": settings.analyst.estimator,
        "figures_from": "last_round" if efficiency is None else "solver",
        "certified": efficiency is not None and efficiency.certified,
        **_profile(headline, with_gap=efficiency is not None),
        "price_of_stability": efficiency and efficiency.price_of_stability,
        "tightest_bound": efficiency and efficiency.tightest.name,
        "bounds": [asdict(bound) for bound in efficiency.bounds] if efficiency else [],
        "social_optimum": efficiency and _profile(efficiency.optimum),
        "best_estimator": _best_estimator(played.model.game.estimator),
        "outcome": played.play.outcome,
        "rounds": played.play.rounds,
        "last_round": _profile(played.last_round, with_gap=efficiency is not None),
        "privacy": played.spending and played.spending.summary(),
        "coefficients": _coefficients(played),
    }
    summary = jsonable(summary)
    return summary | {"caveats": caveats(scenario, summary)}


def named_history(history: pd.DataFrame, coefficient_names: Sequence[str]) -> pd.DataFrame:
    """Return a simulation's history with each estimate under its coefficient's name."""
    by_name = {f"estimate_{j}": f"estimate[{name}]" for j, name in enumerate(coefficient_names)}
    return history.rename(columns=by_name)


def people_frame(played: Played) -> pd.DataFrame:
    """Return a row for each person: the last round's choice and report, then the solver's."""
    people = played.play.people.reset_index()
    if (source_rows := played.scenario._survey.source_rows) is not None:
        people.insert(1, "source_row", source_rows)
    people["cost_scale"] = played.model.game._built_in_cost.scale
    if played.efficiency is not None:
        people["equilibrium_kept"] = played.efficiency.equilibrium.kept
        people["optimum_kept"] = played.efficiency.optimum.kept
    return people if played.spending is None else people.assign(**played.spending.columns())


def _profile(profile: Solution, *, with_gap: bool = True) -> dict[str, Any]:
    return {
        "mean_kept": profile.kept.mean(),
        "opted_out": np.count_nonzero(profile.precisions == 0),
        "estimation_cost": profile.estimation_cost,
        "privacy_cost": profile.privacy_cost,
        "potential": profile.potential,
        "social_cost": profile.social_cost,
        "relative_gap": profile.relative_gap if with_gap else None,
    }


def _best_estimator(estimator: str | Estimator) -> dict[str, Any] | None:
    if isinstance(estimator, str):
        return None
    promised = ("estimation_cost", "gls_estimation_cost", "relative_gap", "certified")
    return {name: getattr(estimator, name) for name in promised}


def _coefficients(played: Played) -> dict[str, dict[str, float]]:
    survey, efficiency = played.scenario._survey, played.efficiency
    unknown = np.full(len(survey.beta), np.nan)
    columns = {
        "truth": played.model.beta,
        "estimate": unknown if played.play.estimate is None else played.play.estimate,
        "honest_se": np.sqrt(survey.honest_variances),
        "strategic_se": played.standard_errors(played.headline),
        "optimum_se": unknown if efficiency is None else played.standard_errors(efficiency.optimum),
    }
    return {
        name: {column: values[j] for column, values in columns.items()}
        for j, name in enumerate(survey.coefficient_names)
    }
