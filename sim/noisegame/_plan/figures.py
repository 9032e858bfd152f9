"""The figures of a plan."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from noisegame._common import number
from noisegame._plan.summary import PlanSummary
from noisegame._plan.tables import OUT_OF_REACH, headcount, roughly, size_of, times, title_of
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
_CURVES: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("strategic_se", "Chosen noise", {"color": STRATEGIC, "lw": 2.6}),
    ("usual_rule_se", "Usual rule", {"color": GREY, "ls": "--"}),
    ("honest_se", "No noise", {"color": HONEST}),
)


@theme()
def designs(summary: PlanSummary) -> Figure:
    """Draw the people that each design needs, with the ranges over pilots and over guesses."""
    rows = summary["designs"]
    figure, (axes,) = new_figure(height=1.5 + 0.55 * len(rows))
    ranges = [ends for row in rows for ends in (row["pilot_range"], row["guess_range"]) if ends]
    sizes = [
        size for ends in ([row["people_needed"] for row in rows], *ranges) for size in ends if size
    ]
    fewest, most = min(sizes, default=1), max(sizes, default=1)
    room = max((most / fewest) ** 0.1, 1.3)
    left, right = fewest / room, most * room**2
    keys = {}
    for place, row in enumerate(rows):
        colour, people = STRATEGIC if row["guessed"] else HONEST, row["people_needed"]
        for ends, width, alpha, meaning in (
            (row["guess_range"], 12, 0.2, "Range over other guesses"),
            (row["pilot_range"], 2.5, 1.0, "Another pilot (95%)"),
        ):
            if ends and ends[0]:
                line: dict[str, Any] = {"lw": width, "alpha": alpha, "solid_capstyle": "butt"}
                axes.plot([ends[0], ends[1] or right], [place] * 2, color=colour, **line)
                keys[meaning] = Line2D([], [], color=INK, **line)
                if ends[1] is None and people:
                    axes.annotate(
                        f"{OUT_OF_REACH} →",
                        (right, place),
                        (0, -17),
                        textcoords="offset points",
                        ha="right",
                        size="small",
                        color=colour,
                    )
        dot: dict[str, Any] = {
            "marker": "o",
            "ls": "",
            "ms": 9,
            "mew": 2,
            "color": colour,
            "mfc": "white" if row["guessed"] else colour,
        }
        axes.plot(people or right, place, clip_on=False, **dot)
        keys["Rests on guesses" if row["guessed"] else "No guess about costs"] = Line2D(
            [], [], **dot
        )
        axes.annotate(
            size_of(row, people),
            (people or right, place),
            (0, 9),
            textcoords="offset points",
            ha="center" if people else "right",
        )
    axes.set(
        xscale="log", xlim=(left, right), ylim=(len(rows) - 0.4, -0.75), xlabel="People needed"
    )
    axes.set_yticks(range(len(rows)), [title_of(row) for row in rows])
    axes.grid(False, axis="y")
    plain_log_ticks(axes.xaxis)
    figure.legend(
        [keys[name] for name in sorted(keys)], sorted(keys), loc="outside lower center", ncols=4
    )
    return figure


@theme()
def error_by_people(curve: pd.DataFrame, summary: PlanSummary) -> Figure:
    """Draw the three standard errors against the people, and where each meets the goal."""
    figure, (axes,) = new_figure(height=4.9)
    goal, pilot = summary["goal"]["standard_error"], summary["pilot"]
    usual, honest = summary["people_needed_by_usual_rule"], summary["people_needed_if_honest"]
    needs = summary["people_needed"], usual, honest
    texts = roughly(needs[0]), roughly(usual), headcount(honest)
    for (column, label, line), people, text in zip(_CURVES, needs, texts, strict=True):
        errors = curve[column].where(np.isfinite)
        axes.plot(curve["people"], errors, label=f"{label}: {text}", **line)
        if people:
            axes.plot(people, goal, "o", color=line["color"], mec="white", ms=9, zorder=4)
    axes.axhline(goal, color=INK, lw=1.1, label=f"Goal: {number(goal, 3)}")
    if pilot["standard_error"] and summary["pilot_range"]:  # only a table is a pilot
        place = (pilot["people"], pilot["standard_error"])
        axes.plot(*place, "D", color=INK, mec="white", ms=8, zorder=5)
        axes.annotate("The pilot's size", place, (7, 7), textcoords="offset points")
    strategic = curve["strategic_se"].where(np.isfinite)
    lowest, highest = np.nanmin([goal, strategic.min()]), np.nanmax([goal, strategic.max()])
    headroom = max(1.4, (highest / lowest) ** 0.1)
    axes.set(
        title=f"Standard error of {plain(summary['goal']['label'])}, as the survey grows",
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
def policies(summary: PlanSummary) -> Figure:
    """Draw the people that each policy needs, beside the privacy cost that it brings."""
    rows = summary["policies"]
    figure, (people, privacy) = new_figure(2, height=1.0 + 0.33 * len(rows), sharey=True)
    colours = [STRATEGIC if row["policy"] == summary["policy"] else GREY for row in rows]
    needs = [row["people_needed"] for row in rows]
    ratios = [row["compared_privacy_cost_ratio"] for row in rows]
    _bars(people, needs, [roughly(need) for need in needs], colours)
    _bars(privacy, ratios, [times(ratio) for ratio in ratios], colours)
    people.set_title("People needed")
    privacy.set_title("Privacy cost, at one size")
    names = [row["policy"] + ("" if row["adoptable"] else " (assumed)") for row in rows]
    people.set_yticks(range(len(rows)), names)
    people.set_ylim(len(rows) - 0.4, -0.6)
    return figure


def _bars(axes: Axes, values: list, labels: list[str], colours: list[str]) -> None:
    lengths = [float(value or 0) for value in values]
    axes.bar_label(axes.barh(range(len(values)), lengths, 0.62, color=colours), labels, padding=4)
    axes.set(xlim=(0, 1.35 * max(lengths) or 1), xticks=[])
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
