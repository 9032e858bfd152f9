"""The measures that a study's report draws, and its tables."""

from functools import partial

import pandas as pd

from noisegame._study.options import Outline
from noisegame._study.privacy import EPSILON_COLUMNS
from noisegame._study.words import levels
from noisegame._sweep import Details, Measure, measures_table, value_label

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
    "mean_kept": "Mean share kept",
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


def measures(results: pd.DataFrame, outline: Outline) -> list[Measure]:
    promised, hc3, simulated = levels(results, outline), outline.hc3, outline.simulated
    tested = "the truth less goal.effect" if outline.options.tested_effect else "zero"
    of_each = partial(Measure, by_coefficient=True)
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
            "How much the estimates vary, beside the mean standard error that the analyst reports.",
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
            benchmark=("direct_bias", "if asked directly") if "direct_bias" in results else None,
        ),
        of_each(
            "power",
            "Power",
            f"How often the test rejects {tested}.",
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


def tables(results: pd.DataFrame, details: Details, swept: list[str]) -> dict[str, pd.DataFrame]:
    """Return, by title, the tables that have a figure to show."""
    kinds = details.get("behaviours")  # simulated play has them, and says how often it converged
    flags = [] if results["certified"].all() or kinds is not None else ["certified"]

    def table(rows: pd.DataFrame, *names: str) -> pd.DataFrame:
        return measures_table(rows, swept, [*names, *flags], _HEADINGS)

    def measured(groups: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        return {
            title: names
            for title, names in groups.items()
            if results.reindex(columns=names).notna().any(axis=None)
        }

    cells = results.drop_duplicates(swept or "replicates").assign(failed=0)
    shown = {title: table(cells, *names) for title, names in measured(_OF_A_CELL).items()}
    if kinds is not None:
        kinds = kinds.assign(behaviour=kinds["behaviour"].map(partial(value_label, "")))
        shown["The behaviours"] = table(
            kinds, "behaviour", "people", "kept", "privacy_cost", "cost"
        )
    for title, names in measured(_TABLES).items():
        shown[title] = table(results, "estimator", "coefficient", *names)
    fits = results.drop_duplicates([*swept, "estimator"])
    return shown | {"All coefficients together": table(fits, *_TOTALS)}
