"""The figures of a run."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisegame._figures import (
    GREY,
    HONEST,
    OPTIMUM,
    STRATEGIC,
    TRUTH,
    as_percent,
    behaviours,
    by_round,
    error_by_round,
    legend_below,
    new_figure,
    plain,
    plain_log_ticks,
    theme,
)
from noisegame._game import CERTIFIED_GAP
from noisegame._inference import normal_quantile
from noisegame._report import at_delta
from noisegame._run.chart_data import SMALLEST_GAP, ChartData, drawn_people
from noisegame._run.summary import RunSummary

MOST_POINTS = 2000
MOST_COEFFICIENTS = 25


def of_a_run(
    data: ChartData,
    summary: RunSummary,
    coefficients: pd.DataFrame,
    history: pd.DataFrame,
    people: pd.DataFrame,
) -> dict[str, Figure]:
    """Return every figure that the run has something to show in."""
    figures, honest = {}, data.honest
    if data.path is not None:
        coefficients = coefficients.assign(honest_estimate=honest.estimate if honest else np.nan)
        figures["convergence"] = convergence(data.path, summary)
        figures["error"] = error_by_round(history, honest.squared_error if honest else 0)
    figures["people"] = who_adds_noise(data.traits, summary["seed"])
    figures["intervals"] = intervals(coefficients, summary)
    if (privacy := summary["privacy"]) and not privacy["fails_because"]:
        figures["privacy"] = epsilons(people, privacy["max_epsilon"], privacy["delta"])
    if len(summary["behaviours"]) > 1:
        figures["behaviours"] = behaviours(people)
    return figures


@theme()
def convergence(history: pd.DataFrame, summary: RunSummary) -> Figure:
    """Draw the share kept, and the way to the equilibrium, round by round."""
    figure, (kept, gap) = new_figure(2, height=4.0)
    by_round(kept, history, history["mean_kept"], "As played")
    if optimum := summary["social_optimum"]:
        kept.axhline(summary["mean_kept"], color=TRUTH, ls="--", lw=1.2, label="Equilibrium")
        kept.axhline(optimum["mean_kept"], color=OPTIMUM, ls=":", lw=2, label="Social optimum")
        by_round(gap, history, history["gap_share"], "Above its minimum")
        if summary["best_responses"]:
            proven = history["relative_gap"].clip(lower=SMALLEST_GAP)
            by_round(gap, history, proven, "Proven bound", color=GREY)
            gap.axhline(CERTIFIED_GAP, color=TRUTH, ls="--", lw=1.2, label="Certified below")
        gap.set(title="How far from the equilibrium", ylabel="Relative gap in the potential")
        gap.set_yscale("log")
        plain_log_ticks(gap.yaxis)
        gap.yaxis.set_major_formatter("{x:g}")  # typesetting powers of ten takes 0.2 s
    else:
        by_round(gap, history, history["opted_out"] / history["people"], "As played")
        gap.set(title="Who opts out", ylabel="Share of people", ylim=(-0.03, 1.03))
        gap.yaxis.set_major_formatter(as_percent)
    kept.set(title="How much people keep", ylabel="Mean share kept")
    kept.set_ylim(-0.03, 1.03)
    kept.yaxis.set_major_formatter(as_percent)
    for axes in (kept, gap):
        if len(axes.lines) > 1:
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, fontsize="small")
    return figure


@theme()
def who_adds_noise(traits: pd.DataFrame, seed: int) -> Figure:
    """Draw what people keep (`kept`) against their `leverage` and `cost_scale`, a dot a row."""
    figure, (scatter, spread) = new_figure(2, height=3.9, width_ratios=(2, 1), sharey=True)
    shown = traits.iloc[drawn_people(traits["kept"].to_numpy(), seed, MOST_POINTS)]
    varied = [key for key in ("leverage", "cost_scale") if _varies(traits[key])]
    across = shown[varied[0]] if varied else shown.index.to_series()
    size, alpha = (70, 1.0) if len(shown) < 30 else (32 if len(shown) < 300 else 16, 0.7)
    dots: dict[str, Any] = {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": True}
    if len(varied) == 2 and (shown["cost_scale"] > 0).all():
        points = scatter.scatter(
            across, shown["kept"], c=shown["cost_scale"], norm=LogNorm(), cmap="viridis", **dots
        )
        plain_log_ticks(figure.colorbar(points, ax=spread, label="Cost scale").ax.yaxis)
    else:
        scatter.scatter(across, shown["kept"], color=STRATEGIC, **dots)
    labels = {"leverage": "Leverage: how much the fit needs the person", "cost_scale": "Cost scale"}
    sampled = "" if len(shown) == len(traits) else " (a sample, and the keenest)"
    scatter.set(
        title=f"What each person keeps{sampled}",
        xlabel=labels[varied[0]] if varied else "Person",
        ylabel="Share of precision kept",
    )
    if not varied:
        scatter.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    elif across.max() > 30 * across.min() > 0:
        scatter.set_xscale("log")
        plain_log_ticks(scatter.xaxis)
    top = min(1.0, 1.25 * traits["kept"].max()) or 1.0
    weights = traits["count"] / traits["count"].sum()
    shares, edges = np.histogram(traits["kept"].clip(upper=top), 25, (0, top), weights=weights)
    spread.barh(edges[:-1], shares, np.diff(edges), align="edge", color=STRATEGIC)
    spread.set(title="Everyone", xlabel="Share of people", ylim=(-0.04 * top, 1.04 * top))
    spread.xaxis.set_major_formatter(as_percent)
    scatter.yaxis.set_major_formatter(as_percent)
    return figure


@theme()
def intervals(coefficients: pd.DataFrame, summary: RunSummary) -> Figure:
    """Draw each coefficient's standard errors and 95% intervals, in honest standard errors."""
    frame = coefficients.assign(ratio=coefficients["strategic_se"] / coefficients["honest_se"])
    worst = frame["ratio"].rank(ascending=False, method="first", na_option="bottom")
    frame = frame[worst <= MOST_COEFFICIENTS]
    rows, unit = np.arange(len(frame)), frame["honest_se"]
    widths = (2, 3) if summary["rounds"] else (2,)
    figure, panels = new_figure(
        len(widths), height=1.9 + 0.3 * len(frame), sharey=True, width_ratios=widths
    )
    errors = panels[0]
    errors.barh(rows, frame["ratio"], 0.55, color=STRATEGIC, label="Strategic")
    if frame["optimum_se"].notna().any():
        optimum = frame["optimum_se"] / unit
        errors.plot(optimum, rows, "D", color=OPTIMUM, mec="white", ms=7, label="Social optimum")
    if not summary["best_responses"]:
        played = frame["last_round_se"] / unit
        errors.plot(played, rows, "X", color=TRUTH, mec="white", ms=9, label="As played")
    errors.axvline(1, color=HONEST, lw=2, zorder=1.5)
    errors.set(
        title="Standard errors", xlabel="Times the honest one", ylim=(len(frame) - 0.4, -0.6)
    )
    errors.set_yticks(rows, [plain(name) for name in frame.index])
    for spans in panels[1:]:
        _last_intervals(spans, frame)
    figure.get_layout_engine().set(wspace=0.05)  # type: ignore[union-attr, call-arg]
    if len(frame) < len(coefficients):
        figure.suptitle(f"The {len(frame)} of {len(coefficients)} coefficients that suffer most")
    for axes in panels:
        axes.grid(False, axis="y")
    legend_below(*panels)
    return figure


@theme()
def spread_of_estimates(coefficients: pd.DataFrame, withheld: Collection[str]) -> Figure:
    """Draw where a questionnaire's estimates fall, beside those of other ways to ask."""
    frame = coefficients.head(MOST_COEFFICIENTS).assign(honest_bias=0.0)
    frame.loc[frame.index.isin(withheld), frame.columns.str.endswith("bias")] = np.nan
    ways = [
        ("Honest answers", HONEST, "honest_bias", "honest_se"),
        ("The questionnaire", STRATEGIC, "bias", "strategic_se"),
        ("Asked directly, with denial", GREY, "direct_bias", "direct_se"),
    ]
    ways = [way for way in ways if way[2] in frame]
    figure, (axes,) = new_figure(height=1.9 + 0.2 * len(ways) * len(frame))
    rows, unit = np.arange(len(frame)), frame["honest_se"] if len(frame) > 1 else 1
    for place, (label, colour, bias, error) in enumerate(ways):
        half, shift = normal_quantile(0.05) * frame[error] / unit, place - (len(ways) - 1) / 2
        centre = frame[bias] / unit
        axes.errorbar(centre, rows + shift / 4, xerr=half, fmt="o", color=colour, label=label)
    axes.axvline(0, color=TRUTH, lw=1)
    across = "Honest standard errors from the truth" if len(frame) > 1 else "Estimate less truth"
    axes.set(title="Where the estimates fall", xlabel=across, ylim=(len(frame) - 0.5, -0.5))
    axes.set_yticks(rows, [plain(name) for name in frame.index])
    axes.grid(False, axis="y")
    if len(frame) < len(coefficients):
        figure.suptitle(f"The first {len(frame)} of {len(coefficients)} coefficients")
    legend_below(axes)
    return figure


def _last_intervals(axes: Axes, frame: pd.DataFrame) -> None:
    rows, unit = np.arange(len(frame)), frame["honest_se"]
    for label, colour, shift, estimate, error in [
        ("Honest", HONEST, -0.17, frame["honest_estimate"], unit),
        ("Strategic", STRATEGIC, 0.17, frame["estimate"], frame["last_round_se"]),
    ]:
        centre, half = (estimate - frame["truth"]) / unit, normal_quantile(0.05) * error / unit
        half = half.where(np.isfinite)
        axes.errorbar(centre, rows + shift, xerr=half, fmt="o", ms=4, color=colour, label=label)
    axes.axvline(0, color=TRUTH, lw=1)
    axes.set(title="95% intervals, last round", xlabel="Honest standard errors from the truth")


@theme()
def epsilons(people: pd.DataFrame, promise: float | None, delta: float = 0.0) -> Figure:
    """Draw the share of people whose ε for one report is at most each value."""
    figure, (axes,) = new_figure(height=3.2)
    ordered = people.assign(count=people.get("count", 1)).sort_values("epsilon")
    values, shares = ordered["epsilon"].to_numpy(), np.append(0, ordered["count"].cumsum())
    top = 1.15 * max(values[np.isfinite(values)].max(initial=0), promise or 0) or 1
    grid = np.linspace(0, top, 1000)
    shares = shares[np.searchsorted(values, grid, side="right")] / shares[-1]
    axes.step(grid, shares, where="post", color=HONEST, lw=2, label="One report")
    if promise is not None:
        axes.axvline(promise, color=TRUTH, ls="--", lw=1.2, label="The promise")
        legend_below(axes)
    axes.set(
        title="How well people are protected",
        xlabel=f"ε of one report{at_delta(delta)} (smaller is more private)",
        ylabel="People with at most this ε",
        ylim=(-0.03, 1.03),
    )
    axes.yaxis.set_major_formatter(as_percent)
    return figure


def _varies(values: pd.Series) -> bool:
    return bool(values.max() > (1 + 1e-6) * values.min())
