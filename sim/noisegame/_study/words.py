"""What a study found, and what a reader must know before trusting it, in words."""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtr

from noisegame._common import number, percent
from noisegame._game import vanishing_caveat
from noisegame._scenario import Settings
from noisegame._study.response import OWN_ANALYST
from noisegame._sweep import failure_caveats, per_cell, where, with_error

_FALSE_ALARMS = 0.001  # How often a sound study is said to have a shortfall, or a bias.
_NOTICEABLE_BIAS = 0.2  # in reported standard errors
HEADLINE = (
    "estimator", "coefficient", "truth", "bias", "empirical_se", "exact_se", "equilibrium_se",
    "reported_se", "coverage", "hc3_coverage", "power", "median_epsilon", "converged_share",
)  # fmt: skip
_VIOLATIONS = {
    "understating_share": "some people declare less noise than they add",
    "extreme_sensitivity": "people with extreme answers care more for privacy",
    "clip_reports": "noisy answers are clipped to the questionnaire's scale",
}


def is_simulated(results: pd.DataFrame) -> bool:
    """Say whether any cell played rounds. A sweep's cells may differ in that from its scenario."""
    return "rounds" in results


def finding(results: pd.DataFrame, settings: Settings, *, trusted: bool) -> str:
    """Say what play does to the error, whether the intervals hold, and what power the goal has."""
    if results["bias"].isna().all():
        return "Every replicate failed, so there is nothing to measure."
    # The estimation cost has far less Monte Carlo error, but needs `trusted` reports and fits.
    measure = "estimation_cost" if trusted else "total_squared_error"
    play = _of_play(results, list(settings.sweep), measure) if is_simulated(results) else ""
    intervals = _of_intervals(results, settings, unless_sound=bool(play))
    return " ".join(filter(None, [play, intervals, _of_the_goal(results, settings)]))


def _of_play(results: pd.DataFrame, swept: list[str], measure: str) -> str:
    ratios = results[measure] / results[f"equilibrium_{measure}"]
    if (ratios := ratios[np.isfinite(ratios)]).empty:
        return ""
    worst = results.loc[ratios.idxmax()]
    place, name = where(worst, swept), measure.replace("_", " ")
    if measure != "estimation_cost" and results["estimator"].nunique() > 1:
        name += f" under {_estimator(worst)}"
    return (
        f"In simulated play the {name} {'reaches' if place else 'is'} "
        f"{with_error(worst[measure], worst[f'{measure}_mcse'], '±')}{place}, against "
        f"{number(worst[f'equilibrium_{measure}'], 3)} at the equilibrium."
    )


def _of_the_goal(results: pd.DataFrame, settings: Settings) -> str:
    """Check a plan, if the study has one cell whose truth is the effect that the goal names."""
    goal = settings.goal
    if goal is None or goal.effect is None or settings.sweep or goal.alpha != settings.study.alpha:
        return ""
    rows = results[results["coefficient"] == (goal.label or results["coefficient"].iloc[0])]
    rows = rows[np.isclose(rows["truth"].abs(), abs(goal.effect), atol=0)].dropna(subset="power")
    if rows.empty:
        return ""
    row = rows.iloc[0]
    return (
        f"The power for {_subject(row, [])} is {row['power']:.1%} (±{row['power_mcse']:.1%}), and "
        f"the goal asks for {percent(goal.power, 6)}."
    )


def _of_intervals(results: pd.DataFrame, settings: Settings, *, unless_sound: bool) -> str:
    swept = list(settings.sweep)
    rows = results.dropna(subset="coverage")
    if rows.empty:
        return "No replicate gave an interval."
    promised, biases = levels(rows, settings), _biases(rows)
    shortfalls = _shortfalls(rows, promised)
    intervals = (
        f"{percent(promised.iloc[0], 6)} intervals" if promised.nunique() == 1 else "Intervals"
    )
    if unless_sound and shortfalls.empty and biases.empty:
        return ""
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
    fitted = rows["replicates"] - rows["failed"] - np.nan_to_num(rows.get("interval_undefined", 0))
    fitted = fitted.astype(int)
    chance = bdtr(np.round(rows["coverage"] * fitted), fitted, promised)
    return (promised - rows["coverage"])[chance < _FALSE_ALARMS / len(rows)]


def _biases(rows: pd.DataFrame) -> pd.Series:
    """Return the biases in standard errors, where they matter and chance does not explain them."""
    freedom, bias = rows["replicates"] - rows["failed"] - 1, rows["bias"].abs()
    chance, size = 2 * stdtr(freedom, -bias / rows["bias_mcse"]), bias / rows["reported_se"]
    return size[(chance < _FALSE_ALARMS / len(rows)) & (size > _NOTICEABLE_BIAS)]


def _estimator(row: pd.Series) -> str:
    name = row["estimator"]
    return {"best": "the best estimator", OWN_ANALYST: "your analyst"}.get(name) or name.upper()


def _subject(row: pd.Series, swept: list[str]) -> str:
    return f"{row['coefficient']} under {_estimator(row)}{where(row, swept)}"


def caveats(
    results: pd.DataFrame, swept: Sequence[str], *, resampled: bool, at_equilibrium: bool = True
) -> Iterator[str]:
    """Yield the caveats as sentences, the gravest first."""
    cure = " A resample that misses a rare category is singular: more people help."
    yield from failure_caveats(results, swept, cure if resampled else "")
    if at_equilibrium:
        yield from _of_certificates(results, swept)
    yield from _of_the_fits(results)
    yield from _of_privacy(results)


def _of_certificates(results: pd.DataFrame, swept: Sequence[str]) -> Iterator[str]:
    def place(rows: pd.DataFrame) -> str:
        cells, first = len(per_cell(rows, swept, "failed")), where(rows.iloc[0], swept)
        return f" in {cells:,} cells, the first{first}" if cells > 1 else first

    rows = results[~results["certified"] & (results["failed"] < results["replicates"])]
    simulated = rows.reindex(columns=["rounds"])["rounds"].notna()
    if not simulated.all():
        yield (
            f"People's play is not a certified equilibrium{place(rows[~simulated])}: see the "
            'column "certified". Either the solver fell short, which features on like scales may '
            "cure, or people may refuse a minimum: that is played from the honest start until "
            "nobody moves, and other equilibria may exist. Or a fit other than GLS rests on "
            "precisions too small for the certificate to vouch for."
        )
    if simulated.any():
        yield (
            f"Simulated play did not always converge to the equilibrium{place(rows[simulated])}: "
            'see the column "converged_share". A cycle is sampled evenly over its period, and play '
            "that never settles over the second half of dynamics.max_rounds."
        )


def _of_the_fits(results: pd.DataFrame) -> Iterator[str]:
    if is_simulated(results) and (results["estimator"] == OWN_ANALYST).any():
        yield (
            "Your analyst gives an estimate and no standard error, so its intervals and tests "
            "borrow the errors of the announced estimator."
        )
    if "vanishing" in results:
        yield vanishing_caveat(results["vanishing"].max())
    for column, kind in (("interval", "The robust variance"), ("hc3", "HC3")):
        if (name := f"{column}_undefined") in results and results[name].any():
            yield (
                f"{kind} gave no interval in up to {results[name].max():,.0f} replicates of a "
                "cell, because a coefficient rested on one person or cluster, which leaves no "
                f'residual. Its figures leave them out: see the column "{name}".'
            )


def epsilon_figures(results: pd.DataFrame) -> list[tuple[str, str]]:
    """Return the headline figure for privacy, if some cell has one."""
    if "median_epsilon" not in results or (medians := results["median_epsilon"].dropna()).empty:
        return []
    low, high = (number(each, 2) for each in medians.agg(["min", "max"]))
    return [(low if low == high else f"{low} to {high}", "the median person's ε, for one report")]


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
