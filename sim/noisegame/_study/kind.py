"""The study of a regression: what a cell costs, and what its report shows."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

from noisegame._scenario import ResolvedScenario, Settings
from noisegame._study import words
from noisegame._study.answers import WORTH_COMPILING
from noisegame._study.from_scenario import (
    OwnCode,
    _robust,
    experiment_of,
    keeps_residuals,
    plays_alike,
    resamples,
)
from noisegame._study.privacy import EPSILON_COLUMNS
from noisegame._sweep import (
    CostEstimate,
    Details,
    Drawing,
    Experiment,
    Measure,
    StudyKind,
    measures_table,
    value_label,
)

_ROUNDS_OF_BEST_RESPONSES = 10
_BYTES_PER_FEATURE = 64  # A solve and its fits hold about eight copies of the features.
_TABLES = {
    "The estimates": ("truth", "bias", "empirical_se", "exact_se", "equilibrium_se", "rmse"),
    "The intervals": ("reported_se", "coverage", "exact_coverage", "power", "exact_power"),
    "The HC3 intervals": ("hc3_se", "hc3_coverage", "hc3_power"),
}
_TOTALS = (
    "estimator", "total_squared_error", "exact_total_squared_error",
    "equilibrium_total_squared_error",
)  # fmt: skip
_OF_A_CELL = {
    "The play": (
        "people", "mean_kept", "opted_out", "payments", "rounds", "converged_share", "distance",
        "estimation_cost", "equilibrium_estimation_cost",
    ),
    "What the noise buys": (*EPSILON_COLUMNS, "delta", "clipped_share"),
}  # fmt: skip
_HEADINGS = {
    "payments": "Total paid",
    "equilibrium_se": "SE at equilibrium",
    "exact_total_squared_error": "Exact",
    "equilibrium_total_squared_error": "At equilibrium",
    "equilibrium_estimation_cost": "At equilibrium",
    "median_epsilon": "Median ε",
    "largest_epsilon": "Largest ε",
    "delta": "δ",
    "kept": "Share kept",
    "cost": "Whole cost",
}


class RegressionStudy(StudyKind):
    template = "_study/study.html"
    has_estimators = True
    headline_columns = words.HEADLINE

    def __init__(self, code: OwnCode | None = None) -> None:
        self.code = code

    def experiment(self, scenario: ResolvedScenario) -> Experiment:
        return experiment_of(scenario, self.code)

    def implied(self, settings: Settings) -> dict[str, Any]:
        goal = settings.goal
        one_sided = goal and goal.sides == 1 and f"1, for {goal.label or 'the coefficient'}"
        return {
            "beta": settings.assumed_beta or None,
            "goal.contrast": goal.label if goal and goal.contrast else None,
            "goal.sides": one_sided or None,
        }

    def scenario_caveats(self, scenario: ResolvedScenario) -> Iterable[str]:
        return scenario.caveats_for("study", simulated=True if self.code else None)

    def size(self, scenario: ResolvedScenario) -> tuple[int, int]:
        return scenario.survey.population.features.shape

    def cost(self, settings: Settings, people: int, coefficients: int) -> CostEstimate:
        data = settings.data
        if data.synthetic is not None:
            people, coefficients = data.synthetic.size, data.synthetic.features + 1
        people = data.people or people
        width = 1 + coefficients / 10
        solve = 5e-3 + 1e-6 * people * width
        if settings.policy.refusable_min_kept or settings.analyst.estimator == "best":
            solve *= 10
        compiled = people >= WORTH_COMPILING and settings.noise.name == "gaussian"
        replicate = 4e-6 + people * ((6e-9 if compiled else 2e-8) + 2e-9 * width)
        costs_vary = settings.violations.extreme_sensitivity and data.answers == "model"
        if resamples(settings) or costs_vary:
            replicate += solve
        if self.code or settings.simulated:
            rounds, a_turn = settings.dynamics.max_rounds, 1e-5
            if not (self.code or settings.behaviours.stated):
                rounds, a_turn = min(rounds, _ROUNDS_OF_BEST_RESPONSES), 1e-6
            play = rounds * (1e-3 + people * a_turn)
            once = not self.code and plays_alike(settings)
            solve, replicate = solve + play * once, replicate + 2e-3 + play * (not once)
        return CostEstimate(2 * solve, replicate, _BYTES_PER_FEATURE * people * coefficients)

    def finding(self, results: pd.DataFrame, settings: Settings) -> str:
        trusted = (not self.code or self.code.only_chooses) and not words.violations(settings)
        return words.finding(results, settings, trusted=trusted)

    def caveats(self, results: pd.DataFrame, settings: Settings) -> Iterable[str]:
        resampled = resamples(settings) or "resample" in words.values_of(settings, "data.answers")
        return words.caveats(results, list(settings.sweep), resampled=resampled)

    def context(self, results: pd.DataFrame, settings: Settings) -> dict[str, Any]:
        return {
            "violations": words.violations(settings),
            "answers": words.values_of(settings, "data.answers"),
            "settings": settings,
            "robust": _robust(settings),
            "keeps_residuals": keeps_residuals(settings),
            "simulated": words.is_simulated(results),
            "own_code": self.code is not None,
            "further_figures": words.epsilon_figures(results),
        }

    def drawings(self, details: Details, swept: list[str]) -> dict[str, Drawing]:
        from noisegame._study import figures

        drawn = {}
        if "convergence" in details:
            drawn["convergence"] = figures.convergence(details["convergence"], swept)
        if "behaviours" in details and details["behaviours"]["behaviour"].nunique() > 1:
            drawn["behaviours"] = figures.behaviours(details["behaviours"], swept)
        return drawn

    def measures(self, results: pd.DataFrame, settings: Settings) -> list[Measure]:
        promised, hc3 = words.levels(results, settings), any(words.values_of(settings, "study.hc3"))
        of_each = partial(Measure, by_coefficient=True)
        simulated = words.is_simulated(results)
        of_play = Measure(
            "estimation_cost",
            "Estimation cost",
            "What people count as the estimate's error, at the precisions that they declare. It "
            "needs no answers to be drawn, so it shows the effect of play most sharply.",
            benchmark=("equilibrium_estimation_cost", "equilibrium"),
        )
        return [
            of_each(
                "empirical_se",
                "Standard errors",
                "How much the estimates vary, beside the mean standard error that the analyst "
                "reports.",
                "exact_se",
                beside=("reported_se", "reported"),
                benchmark=("equilibrium_se", "equilibrium") if simulated else None,
            ),
            *([of_play] if simulated else []),
            of_each(
                "coverage",
                "Coverage",
                "How often the analyst's interval holds the truth.",
                "exact_coverage",
                beside=("hc3_coverage", "HC3") if hc3 else None,
                reference=promised.iloc[0] if promised.nunique() == 1 else None,
                share=True,
            ),
            of_each(
                "bias",
                "Bias",
                "The mean estimate, less the truth.",
                "exact_bias",
                reference=0,
                unit="empirical_se",
            ),
            of_each(
                "power",
                "Power",
                "How often the test of zero rejects.",
                "exact_power",
                beside=("hc3_power", "HC3") if hc3 else None,
                share=True,
            ),
            Measure(
                "total_squared_error",
                "Total squared error",
                "The squared errors of all coefficients, added up.",
                "exact_total_squared_error",
                benchmark=("equilibrium_total_squared_error", "equilibrium") if simulated else None,
            ),
        ]

    def tables(
        self, results: pd.DataFrame, details: Details, swept: list[str]
    ) -> dict[str, pd.DataFrame]:
        flags = [] if results["certified"].all() or words.is_simulated(results) else ["certified"]

        def table(rows: pd.DataFrame, *names: str) -> pd.DataFrame:
            return measures_table(rows, swept, [*names, *flags], _HEADINGS)

        cells = results.drop_duplicates(swept or "replicates").assign(failed=0)
        tables = {
            title: table(cells, *names)
            for title, names in _OF_A_CELL.items()
            if names[0] in results
        }
        if (kinds := details.get("behaviours")) is not None:
            kinds = kinds.assign(behaviour=kinds["behaviour"].map(partial(value_label, "")))
            tables["The behaviours"] = table(
                kinds, "behaviour", "people", "kept", "privacy_cost", "cost"
            )
        for title, names in _TABLES.items():
            if names[0] in results:
                tables[title] = table(results, "estimator", "coefficient", *names)
        fits = results.drop_duplicates([*swept, "estimator"])
        return tables | {"All coefficients together": table(fits, *_TOTALS)}
