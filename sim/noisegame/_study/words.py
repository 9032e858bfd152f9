"""What a study found, and what a reader must know before trusting it, in words."""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtr

from noisegame._common import number, percent
from noisegame._scenario import Settings
from noisegame._sweep import failure_caveats, per_cell, where

_FALSE_ALARMS = 0.001  # How often a sound study is said to have a shortfall, or a bias.
_NOTICEABLE_BIAS = 0.2  # in reported standard errors
_VIOLATIONS = {
    "understating_share": "some people declare less noise than they add",
    "extreme_sensitivity": "people with extreme answers care more for privacy",
    "clip_reports": "noisy answers are clipped to the questionnaire's scale",
}


def finding(results: pd.DataFrame, settings: Settings) -> str:
    """Say whether the intervals keep their promise, and whether an estimate is biased."""
    swept = list(settings.sweep)
    rows = results.dropna(subset="coverage")
    if rows.empty:
        return "Every replicate failed, so there is nothing to measure."
    promised, biases = levels(rows, settings), _biases(rows)
    shortfalls = _shortfalls(rows, promised)
    intervals = (
        f"{percent(promised.iloc[0], 6)} intervals" if promised.nunique() == 1 else "Intervals"
    )
    if shortfalls.empty:
        lowest, highest = (f"{share:.1%}" for share in rows["coverage"].agg(["min", "max"]))
        span = lowest if lowest == highest else f"{lowest} to {highest}"
        said = (
            f"{intervals} cover the truth {span} of the time. None falls short by more than "
            "Monte Carlo error explains."
        )
        if not biases.empty:
            worst = rows.loc[biases.idxmax()]
            said += f" But the bias is {number(worst['bias'], 2)} for {_subject(worst, swept)}."
        return said
    worst = rows.loc[shortfalls.idxmax()]
    said = (
        f"{intervals} cover the truth as seldom as {worst['coverage']:.1%} of the time: for "
        f"{_subject(worst, swept)}."
    )
    if worst.name in biases.index:
        said += f" The bias there is {number(worst['bias'], 2)}."
    if not math.isnan(hc3 := worst.get("hc3_coverage", math.nan)):
        said += f" HC3 intervals there cover it {hc3:.1%} of the time."
    return said


def levels(results: pd.DataFrame, settings: Settings) -> pd.Series:
    """Return the coverage that each row's intervals promise."""
    return pd.Series(1 - results.get("study.alpha", settings.study.alpha), index=results.index)


def values_of(settings: Settings, key: str) -> list[Any]:
    """Return the values that a key has in the sweep's cells."""
    return settings.sweep.get(key, [attrgetter(key)(settings)])


def violations(settings: Settings) -> list[str]:
    """Return a clause for each of the model's assumptions that some cell breaks."""
    return [
        clause
        for key, clause in _VIOLATIONS.items()
        if any(values_of(settings, f"violations.{key}"))
    ]


def _shortfalls(rows: pd.DataFrame, promised: pd.Series) -> pd.Series:
    """Return how far coverage falls short, in the rows where chance does not explain it."""
    fitted = rows["replicates"] - rows["failed"]
    chance = bdtr(np.round(rows["coverage"] * fitted), fitted, promised)
    return (promised - rows["coverage"])[chance < _FALSE_ALARMS / len(rows)]


def _biases(rows: pd.DataFrame) -> pd.Series:
    """Return the biases in standard errors, where they matter and chance does not explain them."""
    freedom, bias = rows["replicates"] - rows["failed"] - 1, rows["bias"].abs()
    chance, size = 2 * stdtr(freedom, -bias / rows["bias_mcse"]), bias / rows["reported_se"]
    return size[(chance < _FALSE_ALARMS / len(rows)) & (size > _NOTICEABLE_BIAS)]


def _subject(row: pd.Series, swept: list[str]) -> str:
    estimator = "the best estimator" if row["estimator"] == "best" else row["estimator"].upper()
    return f"{row['coefficient']} under {estimator}{where(row, swept)}"


def caveats(results: pd.DataFrame, swept: Sequence[str], *, resampled: bool) -> Iterator[str]:
    """Yield the caveats as sentences, the gravest first."""
    cure = " A resample that misses a rare category is singular: more people help."
    yield from failure_caveats(results, swept, cure if resampled else "")
    yield from _of_the_fits(results, swept)
    yield from _of_privacy(results)


def _of_the_fits(results: pd.DataFrame, swept: Sequence[str]) -> Iterator[str]:
    uncertified = results[~results["certified"] & (results["failed"] < results["replicates"])]
    if len(uncertified):
        cells = len(per_cell(uncertified, swept, "failed"))
        first = where(uncertified.iloc[0], swept)
        place = f" in {cells:,} cells, the first{first}" if cells > 1 else first
        yield (
            f"People's play is not a certified equilibrium{place}: see the column "
            '"certified". Either the solver fell short, which features on like scales may '
            "cure, or people may refuse a minimum: that is played from the honest start until "
            "nobody moves, and other equilibria may exist."
        )
    if "hc3_undefined" in results and results["hc3_undefined"].any():
        yield (
            f"HC3 gave no interval in up to {results['hc3_undefined'].max():,.0f} replicates of a "
            "cell, because a coefficient rested on one person, who leaves no residual. Its "
            'figures leave them out: see the column "hc3_undefined".'
        )


def _of_privacy(results: pd.DataFrame) -> Iterator[str]:
    if "clipped_share" not in results:
        return
    if (share := results["clipped_share"].max()) > 1e-9:
        yield (
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, up to "
            f"{percent(share, 2)} of them. That biases the estimates, and leaves no exact values."
        )
    if (people := results["unprotected"].max()) > 0:
        yield (
            f"No privacy guarantee holds for up to {people:,.0f} of a cell's people: they add no "
            "noise, or uniform noise, or their precision depends on their answer. See the column "
            '"unprotected".'
        )
    if (results["unprotected"].isna() & results["clipped_share"].notna()).any():
        yield (
            "No ε is given where the people are resampled, or their play does not settle. "
            "`noisegame run` gives it for the table's own people."
        )
