"""A run's summary and tables, as they are stored."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import jsonable
from noisegame._game import Estimator, built_in_cost
from noisegame._report import FORMAT
from noisegame._run.caveats import caveats
from noisegame._run.played import Played, profile_figures


def summarize(played: Played) -> dict[str, Any]:
    """Return the summary. It holds no time and no path, and None for what is not a number."""
    scenario, efficiency, headline = played.scenario, played.efficiency, played.headline
    survey, settings = scenario.survey, scenario.settings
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
        **profile_figures(headline, with_gap=efficiency is not None),
        "price_of_stability": efficiency and efficiency.price_of_stability,
        "tightest_bound": efficiency and efficiency.tightest.name,
        "bounds": [asdict(bound) for bound in efficiency.bounds] if efficiency else [],
        "social_optimum": efficiency and profile_figures(efficiency.optimum),
        "best_estimator": _best_estimator(played.model.game.estimator),
        "outcome": played.play.outcome,
        "rounds": played.play.rounds,
        "last_round": profile_figures(played.last_round, with_gap=efficiency is not None),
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
    if (source_rows := played.scenario.survey.source_rows) is not None:
        people.insert(1, "source_row", source_rows)
    people["cost_scale"] = built_in_cost(played.model.game).scale
    if played.efficiency is not None:
        people["equilibrium_kept"] = played.efficiency.equilibrium.kept
        people["optimum_kept"] = played.efficiency.optimum.kept
    return people if played.spending is None else people.assign(**played.spending.columns())


def _best_estimator(estimator: str | Estimator) -> dict[str, Any] | None:
    if isinstance(estimator, str):
        return None
    promised = ("estimation_cost", "gls_estimation_cost", "relative_gap", "certified")
    return {name: getattr(estimator, name) for name in promised}


def _coefficients(played: Played) -> dict[str, dict[str, float]]:
    survey, efficiency = played.scenario.survey, played.efficiency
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
