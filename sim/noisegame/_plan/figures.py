"""The figures of a plan."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noisegame._common import number
from noisegame._plan.summary import Summary
from noisegame._plan.tables import headcount, times
from noisegame._report import (
    GREY,
    HONEST,
    INK,
    STRATEGIC,
    new_figure,
    plain,
    plain_log_ticks,
    theme,
)

# Each curve's column, its label and its line.
_CURVES = (
    ("strategic_se", "Strategic", {"color": STRATEGIC, "lw": 2.6}),
    ("usual_rule_se", "Usual rule", {"color": GREY, "ls": "--"}),
    ("honest_se", "Honest", {"color": HONEST}),
)


@theme()
def error_by_people(curve: pd.DataFrame, summary: Summary) -> Figure:
    """Draw the three standard errors against the people, and where each meets the goal."""
    figure, (axes,) = new_figure(height=4.9)
    goal, pilot = summary["goal"]["standard_error"], summary["pilot"]
    usual, honest = summary["people_needed_by_usual_rule"], summary["people_needed_if_honest"]
    needs = summary["people_needed"], usual, honest
    for (column, label, line), people in zip(_CURVES, needs, strict=True):
        errors = curve[column].where(np.isfinite)
        axes.plot(curve["people"], errors, label=f"{label}: {headcount(people)}", **line)
        if people:
            axes.plot(people, goal, "o", color=line["color"], mec="white", ms=9, zorder=4)
    axes.axhline(goal, color=INK, lw=1.1, label=f"Goal: {number(goal, 3)}")
    axes.plot(pilot["people"], pilot["standard_error"], "D", color=INK, mec="white", ms=8, zorder=5)
    if pilot["standard_error"]:
        place = (pilot["people"], pilot["standard_error"])
        axes.annotate("Pilot", place, (7, 7), textcoords="offset points")
    strategic = curve["strategic_se"].where(np.isfinite)
    lowest, highest = np.nanmin([goal, strategic.min()]), np.nanmax([goal, strategic.max()])
    headroom = max(1.4, (highest / lowest) ** 0.1)
    axes.set(
        title=f"Standard error of {plain(summary['goal']['coefficient'])}, as the survey grows",
        xlabel="People",
        ylabel="Standard error",
        xscale="log",
        yscale="log",
        xlim=(curve["people"].min(), curve["people"].max()),
        ylim=(lowest / 2, highest * headroom),
    )
    for axis in (axes.xaxis, axes.yaxis):
        plain_log_ticks(axis)
    figure.legend(loc="outside lower center", ncols=4)
    return figure


@theme()
def policies(summary: Summary) -> Figure:
    """Draw the people that each policy needs, beside the privacy cost that it brings."""
    rows = summary["policies"]
    figure, (people, privacy) = new_figure(2, height=1.0 + 0.33 * len(rows), sharey=True)
    colours = [STRATEGIC if row["policy"] == summary["policy"] else GREY for row in rows]
    needs = [row["people_needed"] for row in rows]
    ratios = [row["privacy_cost_ratio"] for row in rows]
    _bars(people, needs, [headcount(need) for need in needs], colours)
    _bars(privacy, ratios, [times(ratio) for ratio in ratios], colours)
    people.set_title("People needed")
    privacy.set_title("Privacy cost borne")
    people.set_yticks(range(len(rows)), [row["policy"] for row in rows])
    people.set_ylim(len(rows) - 0.4, -0.6)
    return figure


def _bars(axes: Axes, values: list, labels: list[str], colours: list[str]) -> None:
    lengths = [float(value or 0) for value in values]
    axes.bar_label(axes.barh(range(len(values)), lengths, 0.62, color=colours), labels, padding=4)
    axes.set(xlim=(0, 1.35 * max(lengths) or 1), xticks=[])
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
