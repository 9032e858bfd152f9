"""The figures that need only the rounds and the people, and so no scenario."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisegame._figures.style import (
    HONEST,
    STRATEGIC,
    TRUTH,
    as_percent,
    new_figure,
    plain,
    plain_log_ticks,
    theme,
)

_MOST_MARKED_ROUNDS = 60


def figures_of_play(history: pd.DataFrame, people: pd.DataFrame) -> dict[str, Figure]:
    """Return every figure that the rounds and the people have something to show in."""
    figures = {"play": _play(history), "error": error_by_round(history, 0)}
    if len(people):
        figures["people"] = _people(people)
    if people["behaviour"].nunique() > 1:
        figures["behaviours"] = behaviours(people)
    return figures


@theme()
def _play(history: pd.DataFrame) -> Figure:
    figure, (kept, cost) = new_figure(2, height=3.4)
    by_round(kept, history, history["mean_kept"], "As played")
    kept.set(title="How much people keep", ylabel="Mean share kept", ylim=(-0.03, 1.03))
    kept.yaxis.set_major_formatter(as_percent)
    by_round(cost, history, history["estimation_cost"], "As played")
    cost.set(title="What that does to the estimate", ylabel="Estimation cost")
    if cost.dataLim.y1 > 30 * cost.dataLim.y0 > 0:
        cost.set_yscale("log")
        plain_log_ticks(cost.yaxis)
    else:
        cost.set_ylim(0, 1.1 * max(cost.dataLim.y1, 0) or None)
    return figure


@theme()
def _people(people: pd.DataFrame) -> Figure:
    figure, (axes,) = new_figure(height=3.2)
    top = min(1.0, 1.25 * people["kept"].max()) or 1.0
    axes.hist(people["kept"].clip(upper=top), bins=25, range=(0, top), color=STRATEGIC)
    axes.set(title="What people keep in the last round", xlabel="Share kept", ylabel="People")
    axes.xaxis.set_major_formatter(as_percent)
    return figure


@theme()
def error_by_round(history: pd.DataFrame, honest_squared_error: float) -> Figure:
    """Draw each round's squared error beside its exact expectation."""
    figure, (axes,) = new_figure(height=3.4)
    expected = history["expected_squared_error"]
    by_round(axes, history, expected, "Expected, given the answers")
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
        plain_log_ticks(axes.yaxis)
    else:
        axes.set_ylim(0, 1.1 * axes.dataLim.y1 or None)
    legend_below(axes)
    return figure


@theme()
def behaviours(people: pd.DataFrame) -> Figure:
    """Draw what each kind of person keeps and bears in the last round."""
    kinds = people.groupby("behaviour")
    rows = np.arange(kinds.ngroups)
    figure, (kept, cost) = new_figure(
        2, height=1.7 + 0.4 * len(rows), sharey=True, gridspec_kw={"wspace": 0.08}
    )
    for axes, column in ((kept, "kept"), (cost, "privacy_cost")):
        axes.barh(rows, kinds[column].mean(), 0.55, color=STRATEGIC, label="Mean, as played")
        ends = (kinds[column].quantile(share) for share in (0.1, 0.9))
        axes.hlines(rows, *ends, color=TRUTH, lw=1.5, label="The middle 80%")
        axes.grid(False, axis="y")
    if "equilibrium_kept" in people:
        means = kinds["equilibrium_kept"].mean()
        kept.plot(means, rows, "D", color=HONEST, mec="white", ms=7, label="At the equilibrium")
    kept.set(title="What each kind keeps", xlabel="Share kept", ylim=(len(rows) - 0.4, -0.6))
    names = map(str, kinds.groups)  # a user's class keeps its own spelling
    titles = [name.replace("_", " ").capitalize() if name.islower() else name for name in names]
    kept.set_yticks(rows, [plain(title) for title in titles])
    kept.xaxis.set_major_formatter(as_percent)
    cost.set(title="What each kind bears", xlabel="Privacy cost")
    cost.xaxis.set_major_locator(MaxNLocator(4))
    legend_below(kept, cost)
    return figure


def by_round(axes: Axes, history: pd.DataFrame, values: pd.Series, label: str, **line: Any) -> None:
    style: dict[str, Any] = {
        "color": STRATEGIC,
        "marker": "o" if len(history) <= _MOST_MARKED_ROUNDS else "",
    }
    axes.plot(history["round"], values.where(np.isfinite), ms=4, label=label, **(style | line))
    margin = max(0.5, len(history) / 50)
    axes.set(
        xlabel="Round", xlim=(history["round"].min() - margin, history["round"].max() + margin)
    )
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def legend_below(*panels: Axes) -> None:
    entries = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    panels[0].figure.legend(entries.values(), entries, loc="outside lower center", ncols=4)
