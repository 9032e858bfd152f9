"""The figures of a run."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisegame._game import CERTIFIED_GAP
from noisegame._inference import normal_quantile
from noisegame._report import (
    GREY,
    HONEST,
    OPTIMUM,
    ORANGE,
    STRATEGIC,
    TRUTH,
    as_percent,
    new_figure,
    plain,
    theme,
)
from noisegame._run.chart_data import SMALLEST_GAP, drawn_people
from noisegame._run.summary import RunSummary

MOST_POINTS = 2000
MOST_COEFFICIENTS = 25
_MOST_MARKED_ROUNDS = 60


@theme()
def convergence(history: pd.DataFrame, summary: RunSummary) -> Figure:
    """Draw the share kept, and the way to the equilibrium, round by round."""
    figure, (kept, gap) = new_figure(2, height=4.0)
    _by_round(kept, history, history["mean_kept"], "As played")
    if optimum := summary["social_optimum"]:
        kept.axhline(summary["mean_kept"], color=TRUTH, ls="--", lw=1.2, label="Equilibrium")
        kept.axhline(optimum["mean_kept"], color=OPTIMUM, ls=":", lw=2, label="Social optimum")
        _by_round(gap, history, history["gap_share"], "Above its minimum")
        proven = history["relative_gap"].clip(lower=SMALLEST_GAP)
        _by_round(gap, history, proven, "Proven bound", color=GREY)
        gap.axhline(CERTIFIED_GAP, color=TRUTH, ls="--", lw=1.2, label="Certified below")
        gap.set(
            title="How far from the equilibrium",
            ylabel="Relative gap in the potential",
            yscale="log",
        )
    else:
        _by_round(gap, history, history["opted_out"] / summary["people"], "As played")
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
def error_by_round(history: pd.DataFrame, honest_squared_error: float) -> Figure:
    """Draw each round's squared error beside its exact expectation."""
    figure, (axes,) = new_figure(height=3.4)
    expected = history["expected_squared_error"]
    _by_round(axes, history, expected, "Expected, given the answers")
    observed = history["squared_error"].where(np.isfinite)
    size = 7 if len(history) <= _MOST_MARKED_ROUNDS else 3
    axes.plot(history["round"], observed, "o", ms=size, mfc="none", c=TRUTH, label="This round's")
    # With the table's own answers the honest estimate is the truth, which a log axis cannot show.
    if honest_squared_error > 1e-12 * np.nan_to_num(observed.max()):
        axes.axhline(honest_squared_error, color=HONEST, ls="--", label="With no noise added")
    axes.set(title="The estimate's error, round by round", ylabel="Squared error")
    if observed.isna().all():
        axes.text(0.5, 0.5, "No estimate exists", ha="center", transform=axes.transAxes)
    elif observed.min() > 0 and observed.max() > 30 * observed.min():
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.1 * axes.dataLim.y1 or None)
    _legend_below(axes)
    return figure


@theme()
def who_adds_noise(traits: pd.DataFrame, seed: int) -> Figure:
    """Draw what people keep (`kept`) against their `leverage` and `cost_scale`."""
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
        figure.colorbar(points, ax=spread, label="Cost scale")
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
    top = min(1.0, 1.25 * traits["kept"].max()) or 1.0
    counts, edges = np.histogram(traits["kept"].clip(upper=top), bins=25, range=(0, top))
    spread.barh(edges[:-1], counts / len(traits), np.diff(edges), align="edge", color=STRATEGIC)
    spread.set(title="Everyone", xlabel="Share of people", ylim=(-0.04 * top, 1.04 * top))
    spread.xaxis.set_major_formatter(as_percent)
    scatter.yaxis.set_major_formatter(as_percent)
    return figure


@theme()
def intervals(coefficients: pd.DataFrame) -> Figure:
    """Draw each coefficient's standard errors and 95% intervals, in honest standard errors."""
    frame = coefficients.assign(ratio=coefficients["strategic_se"] / coefficients["honest_se"])
    worst = frame["ratio"].rank(ascending=False, method="first", na_option="bottom")
    frame = frame[worst <= MOST_COEFFICIENTS]
    rows, unit = np.arange(len(frame)), frame["honest_se"]
    figure, (errors, spans) = new_figure(
        2, height=1.9 + 0.3 * len(frame), sharey=True, width_ratios=(2, 3)
    )
    errors.barh(rows, frame["ratio"], 0.55, color=STRATEGIC, label="Strategic")
    if frame["optimum_se"].notna().any():
        optimum = frame["optimum_se"] / unit
        errors.plot(optimum, rows, "D", color=OPTIMUM, mec="white", ms=7, label="Social optimum")
    errors.axvline(1, color=HONEST, lw=2, zorder=1.5)
    errors.set(
        title="Standard errors", xlabel="Times the honest one", ylim=(len(frame) - 0.4, -0.6)
    )
    errors.set_yticks(rows, [plain(name) for name in frame.index])
    for label, colour, shift, estimate, error in [
        ("Honest", HONEST, -0.17, frame["honest_estimate"], unit),
        ("Strategic", STRATEGIC, 0.17, frame["estimate"], frame["last_round_se"]),
    ]:
        centre, half = (estimate - frame["truth"]) / unit, normal_quantile(0.05) * error / unit
        half = half.where(np.isfinite)
        spans.errorbar(centre, rows + shift, xerr=half, fmt="o", ms=4, color=colour, label=label)
    spans.axvline(0, color=TRUTH, lw=1)
    spans.set(title="95% intervals, last round", xlabel="Honest standard errors from the truth")
    figure.get_layout_engine().set(wspace=0.05)  # type: ignore[union-attr, call-arg]
    if len(frame) < len(coefficients):
        figure.suptitle(f"The {len(frame)} of {len(coefficients)} coefficients that suffer most")
    for axes in (errors, spans):
        axes.grid(False, axis="y")
    _legend_below(errors, spans)
    return figure


@theme()
def epsilons(people: pd.DataFrame) -> Figure:
    """Draw the share of people whose ε is at most each value."""
    figure, (axes,) = new_figure(height=3.4)
    values = people[["epsilon", "epsilon_all_rounds"]].to_numpy()
    shown = values[np.isfinite(values) & (values > 0)]
    low, high = (shown.min() / 2, shown.max() * 2) if len(shown) else (0.1, 10)
    grid = np.geomspace(low, high, 1000)
    for column, label, colour in [(0, "One report", HONEST), (1, "All rounds together", ORANGE)]:
        shares = np.searchsorted(np.sort(values[:, column]), grid, side="right") / len(values)
        axes.step(grid, shares, where="post", color=colour, lw=2, label=label)
    axes.set(
        title="How well people are protected",
        xlabel="ε (smaller is more private)",
        ylabel="People with at most this ε",
        xscale="log",
        ylim=(-0.03, 1.03),
    )
    axes.yaxis.set_major_formatter(as_percent)
    _legend_below(axes)
    return figure


def _by_round(
    axes: Axes, history: pd.DataFrame, values: pd.Series, label: str, **line: Any
) -> None:
    style = {"color": STRATEGIC, "marker": "o" if len(history) <= _MOST_MARKED_ROUNDS else ""}
    axes.plot(history["round"], values.where(np.isfinite), ms=4, label=label, **(style | line))
    margin = max(0.5, len(history) / 50)
    axes.set(
        xlabel="Round", xlim=(history["round"].min() - margin, history["round"].max() + margin)
    )
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def _legend_below(*panels: Axes) -> None:
    entries = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    panels[0].figure.legend(entries.values(), entries, loc="outside lower center", ncols=3)


def _varies(values: pd.Series) -> bool:
    return bool(values.max() > (1 + 1e-6) * values.min())
