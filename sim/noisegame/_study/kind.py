"""The study of a regression: what a cell costs, and what its report shows."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

from noisegame._scenario import ResolvedScenario, Settings
from noisegame._study import words
from noisegame._study.experiment import WORTH_COMPILING
from noisegame._study.from_scenario import EPSILON_COLUMNS, experiment_of
from noisegame._sweep import CostEstimate, Experiment, Measure, StudyKind, measures_table

_BYTES_PER_FEATURE = 64  # A solve and its fits hold about eight copies of the features.
_TABLES = {
    "The estimates": ("truth", "bias", "empirical_se", "exact_se", "rmse"),
    "The intervals": ("reported_se", "coverage", "exact_coverage", "power", "exact_power"),
    "The HC3 intervals": ("hc3_se", "hc3_coverage", "hc3_power"),
}
_TOTALS = (
    "estimator",
    "total_squared_error",
    "exact_total_squared_error",
    "mean_kept",
    "opted_out",
)


class RegressionStudy(StudyKind):
    template = "_study/study.html"
    has_estimators = True
    headline_columns = (
        "estimator", "coefficient", "truth", "bias", "empirical_se", "exact_se", "reported_se",
        "coverage", "hc3_coverage", "power", "median_epsilon",
    )  # fmt: skip

    def experiment(self, scenario: ResolvedScenario) -> Experiment:
        return experiment_of(scenario)

    def size(self, scenario: ResolvedScenario) -> tuple[int, int]:
        return scenario.cache.uncalibrated(scenario.settings).features.shape

    def cost(self, settings: Settings, people: int, coefficients: int) -> CostEstimate:
        data = settings.data
        if data.synthetic is not None:
            people, coefficients = data.synthetic.size, data.synthetic.features + 1
        people = data.people or people
        width = 1 + coefficients / 10
        solve = 5e-3 + 1e-6 * people * width
        if settings.policy.refusable_min_kept or settings.analyst.estimator == "best":
            solve *= 10
        compiled = people >= WORTH_COMPILING and settings.contributors.noise == "gaussian"
        replicate = 4e-6 + people * ((6e-9 if compiled else 2e-8) + 2e-9 * width)
        costs_vary = settings.violations.extreme_sensitivity and data.answers == "model"
        if data.answers == "resample" or costs_vary:
            replicate += solve
        return CostEstimate(2 * solve, replicate, _BYTES_PER_FEATURE * people * coefficients)

    def finding(self, results: pd.DataFrame, settings: Settings) -> str:
        return words.finding(results, settings)

    def caveats(self, results: pd.DataFrame, settings: Settings) -> Iterable[str]:
        resampled = "resample" in words.values_of(settings, "data.answers")
        return words.caveats(results, list(settings.sweep), resampled=resampled)

    def context(self, results: pd.DataFrame, settings: Settings) -> dict[str, Any]:
        answers = words.values_of(settings, "data.answers")
        return {"violations": words.violations(settings), "answers": answers}

    def measures(self, results: pd.DataFrame, settings: Settings) -> list[Measure]:
        promised, hc3 = words.levels(results, settings), any(words.values_of(settings, "study.hc3"))
        of_each = partial(Measure, by_coefficient=True)
        return [
            of_each(
                "empirical_se",
                "Standard errors",
                "How much the estimates vary, beside the mean standard error that the analyst "
                "reports.",
                "exact_se",
                beside=("reported_se", "reported"),
            ),
            of_each(
                "coverage",
                "Coverage",
                "How often the interval from the declared precisions holds the truth.",
                "exact_coverage",
                beside=("hc3_coverage", "HC3") if hc3 else None,
                reference=promised.iloc[0] if promised.nunique() == 1 else None,
                share=True,
            ),
            of_each(
                "bias", "Bias", "The mean estimate, less the truth.", "exact_bias", reference=0
            ),
            of_each(
                "power",
                "Power",
                "How often the interval leaves out zero.",
                "exact_power",
                beside=("hc3_power", "HC3") if hc3 else None,
                share=True,
            ),
            Measure(
                "total_squared_error",
                "Total squared error",
                "The squared errors of all coefficients, added up.",
                "exact_total_squared_error",
            ),
        ]

    def tables(self, results: pd.DataFrame, swept: list[str]) -> dict[str, pd.DataFrame]:
        flags = [] if results["certified"].all() else ["certified"]
        tables = {
            title: measures_table(results, swept, ["estimator", "coefficient", *names, *flags])
            for title, names in _TABLES.items()
            if names[0] in results
        }
        fits = results.drop_duplicates([*swept, "estimator"])
        tables["All coefficients together"] = measures_table(fits, swept, [*_TOTALS, *flags])
        if "median_epsilon" in results:
            cells = results.drop_duplicates(swept or "replicates")
            names = [*EPSILON_COLUMNS, "delta", "clipped_share", *flags]
            tables["What the noise buys"] = measures_table(cells, swept, names)
        return tables
