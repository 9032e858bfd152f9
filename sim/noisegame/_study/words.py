"""What a study found, and what a reader must know before trusting it, in words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtr

from noisegame._common import Caveat, number, percent
from noisegame._game import vanishing_caveat
from noisegame._report import at_delta
from noisegame._study.options import Outline
from noisegame._study.response import OWN_ANALYST
from noisegame._sweep import failure_caveats, key_words, per_cell, value_label, where, with_error

_FALSE_ALARMS = 0.001  # How often a sound study is said to have a shortfall, or a bias.
_NOTICEABLE_BIAS = 0.2  # in reported standard errors
_CLEAR, _SLIGHT = 3, 0.01  # a change needs so many Monte Carlo errors, and this share of the error
HEADLINE = (
    "estimator", "coefficient", "truth", "bias", "empirical_se", "exact_se", "equilibrium_se",
    "reported_se", "coverage", "hc3_coverage", "power", "median_epsilon", "converged_share",
)  # fmt: skip
_OPTIONAL = [
    "hc3_coverage", "hc3_undefined", "interval_undefined", "vanishing", "converged_share",
    "median_epsilon", "unprotected", "clipped_share",
]  # fmt: skip
_VIOLATIONS = {
    "understating_share": "some people declare less noise than they add",
    "extreme_sensitivity": "people with extreme answers care more for privacy",
    "clip_reports": "noisy answers are clipped to the questionnaire's scale",
    "disobeying_share": "some people ignore the design",
    "direct_denial": "some people deny the trait when they are asked with no noise",
}


def with_every_measure(results: pd.DataFrame) -> pd.DataFrame:
    """Return the results with NaN for a measure that no cell has, as it is where only some do."""
    return results.reindex(columns=results.columns.union(_OPTIONAL, sort=False))


def finding(results: pd.DataFrame, outline: Outline) -> str:
    """Say what the sweep and play do to the error, whether intervals hold, and the goal's power."""
    results, code = with_every_measure(results), outline.options.code
    if results["bias"].isna().all():
        return "Every replicate failed, so there is nothing to measure."
    # The estimation cost has far less Monte Carlo error, but needs trusted reports and fits.
    trusted = (not code or code.only_chooses) and not violations(outline)
    measure = "estimation_cost" if trusted else "total_squared_error"
    play = _of_play(results, outline.swept, measure) if outline.simulated else ""
    intervals = _of_intervals(results, outline, unless_sound=bool(play))
    sweep = _of_the_sweep(results, outline)
    return " ".join(filter(None, [sweep, play, intervals, _of_the_goal(results, outline)]))


def _of_the_sweep(results: pd.DataFrame, outline: Outline) -> str:
    """Say what the key that matters most does to the error of the coefficient of most interest."""
    goal, swept = outline.options.goal, outline.swept
    names = results["coefficient"].unique().tolist()
    name = goal.label if goal and goal.label in names else names[min(1, len(names) - 1)]
    rows = results[results["coefficient"] == name].dropna(subset="empirical_se")
    if not (rows := rows.drop_duplicates(swept) if swept else rows[:0]).size:
        return ""
    biased = not _biases(rows).empty
    measure, exact = ("rmse", "exact_rmse") if biased else ("empirical_se", "exact_se")
    errors = rows[exact if (known := rows[exact].notna().all()) else measure]
    pairs = [
        (key, errors[line.index].idxmin(), errors[line.index].idxmax())
        for key in swept
        for _, line in rows.groupby([k for k in swept if k != key] or "coefficient", sort=False)
    ]
    key, least, most = max(pairs, key=lambda pair: errors[pair[2]] - errors[pair[1]])
    subject = f"the {'root mean squared' if biased else 'standard'} error"
    subject += f" of {name}" if len(names) > 1 else ""
    subject += f" under {_estimator(rows.loc[most])}" if _fits_several(results, swept) else ""
    chance = 0 if known else _CLEAR * np.hypot(*rows.loc[[least, most], f"{measure}_mcse"])
    if errors[most] - errors[least] <= max(chance, _SLIGHT * errors[most]):
        if len(rows) == 1 or outline.simulated:  # whose estimation cost shows smaller changes
            return ""
        typical = number(errors.median(), 2)
        return f"No swept key clearly changes {subject}, which is about {typical}."
    first, last = sorted([least, most], key=rows.index.get_loc)
    start, end = (value_label(key, rows.loc[row, key]) for row in (first, last))
    return (
        f"As {key_words(key)} goes from {start} to {end}, {subject} "
        f"{'rises' if last == most else 'falls'} from {number(errors[first], 3)} to "
        f"{number(errors[last], 3)}{where(rows.loc[most], [k for k in swept if k != key])}."
    )


def _fits_several(results: pd.DataFrame, swept: list[str]) -> bool:
    return bool(results.groupby(swept)["estimator"].nunique().max() > 1)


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


def _of_the_goal(results: pd.DataFrame, outline: Outline) -> str:
    """Check a plan, if the study has one cell whose truth is the effect that the goal names."""
    goal = outline.options.goal
    if goal is None or goal.effect is None or outline.swept or goal.alpha != outline.options.alpha:
        return ""
    rows = results[results["coefficient"] == (goal.label or results["coefficient"].iloc[0])]
    if outline.options.tested_effect is None:
        rows = rows[np.isclose(rows["truth"].abs(), abs(goal.effect), atol=0)]
    if (rows := rows.dropna(subset="power")).empty:
        return ""
    row = rows.iloc[0]
    return (
        f"The power for {_subject(row, [])} is {row['power']:.1%} (±{row['power_mcse']:.1%}), and "
        f"the goal asks for {percent(goal.power, 6)}."
    )


def _of_intervals(results: pd.DataFrame, outline: Outline, *, unless_sound: bool) -> str:
    swept = outline.swept
    rows = results.dropna(subset="coverage")
    if rows.empty:
        return "No replicate gave an interval."
    promised, biases = levels(rows, outline), _biases(rows)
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
    if not math.isnan(hc3 := worst["hc3_coverage"]):
        said += f" HC3 intervals there cover it {hc3:.1%} of the time."
    return said


def levels(results: pd.DataFrame, outline: Outline) -> pd.Series:
    """Return the coverage that each row's intervals promise."""
    return pd.Series(1 - results.get("study.alpha", outline.options.alpha), index=results.index)


def violations(outline: Outline) -> list[str]:
    """Return a clause for each of the model's assumptions that some cell breaks."""
    return [clause for key, clause in _VIOLATIONS.items() if key in outline.violations]


def _shortfalls(rows: pd.DataFrame, promised: pd.Series) -> pd.Series:
    """Return how far coverage falls short, in the rows where chance does not explain it."""
    fitted = rows["replicates"] - rows["failed"] - rows["interval_undefined"].fillna(0)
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
    results: pd.DataFrame,
    swept: Sequence[str],
    *,
    resampled: bool,
    at_equilibrium: bool = True,
    own_code: bool = False,
) -> Iterator[Caveat]:
    """Yield the caveats, the gravest first."""
    results = with_every_measure(results)
    cure = " A resample that misses a rare category is singular: more people help."
    yield from failure_caveats(results, swept, cure if resampled else "")
    if at_equilibrium:
        yield from _of_certificates(results, swept)
    yield from _of_the_fits(results, own_code=own_code)
    yield from _of_privacy(results)


def _of_certificates(results: pd.DataFrame, swept: Sequence[str]) -> Iterator[Caveat]:
    def place(rows: pd.DataFrame) -> str:
        cells, first = len(per_cell(rows, swept, "failed")), where(rows.iloc[0], swept)
        return f" in {cells:,} cells, the first{first}" if cells > 1 else first

    rows = results[~results["certified"] & (results["failed"] < results["replicates"])]
    unconverged = rows["converged_share"] < 1
    if not unconverged.all():
        yield Caveat(
            "uncertified",
            f"People's play is not a certified equilibrium{place(rows[~unconverged])}: see the "
            'column "certified". Either the solver fell short, which features on like scales may '
            "cure, or people may refuse a minimum: that is played from the honest start until "
            "nobody moves, and other equilibria may exist. Or a fit other than GLS rests on "
            "precisions too small for the certificate to vouch for.",
        )
    if unconverged.any():
        yield Caveat(
            "play_unconverged",
            f"Simulated play did not always converge to the equilibrium{place(rows[unconverged])}: "
            'see the column "converged_share". A cycle is sampled evenly over its period, and play '
            "that never settles over the second half of dynamics.max_rounds.",
        )


def _of_the_fits(results: pd.DataFrame, *, own_code: bool) -> Iterator[Caveat]:
    if own_code and (results["estimator"] == OWN_ANALYST).any():
        yield Caveat(
            "borrowed_errors",
            "Your analyst gives an estimate and no standard error, so its intervals and tests "
            "borrow the errors of the announced estimator.",
        )
    if (people := results["vanishing"].max()) > 0:
        yield vanishing_caveat(people)
    for column, kind in (("interval", "The robust variance"), ("hc3", "HC3")):
        if results[name := f"{column}_undefined"].any():
            yield Caveat(
                name,
                f"{kind} gave no interval in up to {results[name].max():,.0f} replicates of a "
                "cell, because a coefficient rested on one person or cluster, which leaves no "
                f'residual. Its figures leave them out: see the column "{name}".',
            )


def epsilon_figures(results: pd.DataFrame) -> list[tuple[str, str]]:
    """Return the headline figure for privacy, if some cell has one."""
    if (medians := with_every_measure(results)["median_epsilon"].dropna()).empty:
        return []
    low, high = (number(each, 2) for each in medians.agg(["min", "max"]))
    meaning = f"the median person's ε, for one report{at_delta(results['delta'].max())}"
    return [(low if low == high else f"{low} to {high}", meaning)]


def _of_privacy(results: pd.DataFrame) -> Iterator[Caveat]:
    if (share := results["clipped_share"].max()) > 1e-9:
        yield Caveat(
            "answers_clipped",
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, up to "
            f"{percent(share, 2)} of them. That biases the estimates, and leaves no exact values.",
        )
    if (people := results["unprotected"].max()) > 0:
        yield Caveat(
            "unprotected_people",
            f"No privacy guarantee holds for up to {math.ceil(people):,} of a cell's people: they "
            "add no noise, or uniform noise, or their precision depends on their answer. See the "
            'column "unprotected".',
        )
    if (results["unprotected"].isna() & results["clipped_share"].notna()).any():
        yield Caveat(
            "no_epsilon",
            "No ε is given where the people are resampled, or their play does not settle. "
            "`noisegame run` gives it for the table's own people.",
        )
