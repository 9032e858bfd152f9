"""What the experiments on failed assumptions share: a study, its verdicts and its curves."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

import noisegame as ng
from experiment import Experiment

LEVEL = 0.95
CHANCE = 4.5  # Monte Carlo standard errors: chance passes this once in 150,000 comparisons.


def studied(
    experiment: Experiment, settings: dict[str, object]
) -> tuple[ng.Scenario, pd.DataFrame]:
    """Study the built-in scenario that has the script's name, and write its results."""
    scenario = ng.Scenario.load(experiment.name, settings={"seed": experiment.seed} | settings)
    results = ng.study(scenario).results
    if results["failed"].any() or not results["certified"].all():
        raise RuntimeError("Some replicates failed, or their equilibrium was not certified.")
    experiment.table(results)
    return scenario, results


def errors_from(rows: pd.DataFrame, measure: str, expected: ArrayLike) -> pd.Series:
    """Return how many Monte Carlo standard errors a measure lies above what is expected."""
    if measure.endswith("coverage"):  # a share that came out as 0 or 1 shows no error of its own
        error = np.sqrt(np.multiply(expected, np.subtract(1, expected)) / rows["replicates"])
    else:
        error = rows[f"{measure}_mcse"]
    return (rows[measure] - expected) / error


def claim_agreement(
    experiment: Experiment, statement: str, rows: pd.DataFrame, measure: str, expected: ArrayLike
) -> None:
    worst = errors_from(rows, measure, expected).abs().max(skipna=False)
    evidence = f"{len(rows)} values lie within {worst:.1f} Monte Carlo standard errors"
    experiment.claim(statement, worst < CHANCE, evidence)


def draw(axes: Axes, rows: pd.DataFrame, across: str, measure: str, label: str) -> None:
    """Draw a measure with bars of 1.96 Monte Carlo standard errors."""
    bars = 1.96 * rows[f"{measure}_mcse"]
    axes.errorbar(rows[across], rows[measure], bars, marker="o", markersize=4, label=label)
    axes.legend()


def frame_coverage(axes: Axes, across: str) -> None:
    axes.axhline(LEVEL, color="grey", linestyle=":")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel=across, ylabel="coverage of 95% intervals for x1")
