"""A study's key figures, and its tables to publish."""

import math
from collections.abc import Iterable

import pandas as pd

from noisegame._common import NOT_AVAILABLE, number
from noisegame._study import market_study
from noisegame._study.from_scenario import EPSILON_COLUMNS
from noisegame._study.results import per_cell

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


def exact_column(name: str) -> str:
    return "exact_se" if name == "empirical_se" else f"exact_{name}"


def in_words(column: str) -> str:
    words = [w.upper() if w in ("se", "rmse", "hc3") else w for w in column.split("_")]
    return " ".join([words[0][0].upper() + words[0][1:], *words[1:]])


def key_figures(results: pd.DataFrame, swept: list[str]) -> list[tuple[str, str]]:
    replicates, failed = (per_cell(results, swept, name) for name in ("replicates", "failed"))
    figures = [
        (number(len(replicates)), "cell" if len(replicates) == 1 else "cells"),
        (number(replicates.sum()), "replicates in all"),
        (number(failed.sum()), "of them failed"),
    ]
    name = "empirical_se" if "empirical_se" in results else "revenue"
    exact = results.get(exact_column(name), math.nan)
    gaps = ((results[name] - exact) / results[f"{name}_mcse"].replace(0, math.nan)).dropna()
    if len(gaps):
        what = (
            "standard errors" if name == "empirical_se" else f"values of {in_words(name).lower()}"
        )
        figures.append(
            (
                f"{(gaps.abs() <= 1.96).sum():,} of {len(gaps):,}",
                f"{what} are within their error bar of the exact value",
            )
        )
    return figures


def publishable(results: pd.DataFrame, swept: list[str]) -> dict[str, pd.DataFrame]:
    """Return tables by title, each measure with its Monte Carlo standard error in brackets."""
    if "coverage" not in results:
        return {
            title: _table(results, swept, names) for title, names in market_study.TABLES.items()
        }
    tables = {
        title: _table(results, swept, ["estimator", "coefficient", *names])
        for title, names in _TABLES.items()
        if names[0] in results
    }
    fits = results.drop_duplicates([*swept, "estimator"])
    tables["All coefficients together"] = _table(fits, swept, _TOTALS)
    if "median_epsilon" in results:
        cells = results.drop_duplicates(swept or "replicates")
        names = [*EPSILON_COLUMNS, "delta", "clipped_share"]
        tables["What the noise buys"] = _table(cells, swept, names)
    return tables


def _table(results: pd.DataFrame, swept: list[str], names: Iterable[str]) -> pd.DataFrame:
    # A zero-width space lets a long key wrap.
    table = {key.replace(".", ".\u200b"): results[key].astype(str) for key in swept}
    for name in names:
        if f"{name}_mcse" in results:
            table[in_words(name)] = results[name].combine(results[f"{name}_mcse"], _with_error)
        elif name in results and results[name].notna().any():
            table[in_words(name)] = results[name]
    if results["failed"].any():
        table["Failed"] = results["failed"]
    if "certified" in results and not results["certified"].all():
        table["Certified"] = results["certified"]
    return pd.DataFrame(table)


def _with_error(value: float, error: float) -> str:
    """Round both to the error's second digit, past which the value says nothing."""
    if math.isnan(value):
        return NOT_AVAILABLE
    if not error > 0:
        return number(value, 3)
    decimals = max(1 - math.floor(math.log10(error)), 0)
    if decimals > 8 or abs(value) > 1e9:
        return f"{value:.3g}\u00a0({error:.2g})"
    return f"{value:z,.{decimals}f}\u00a0({error:,.{decimals}f})"
