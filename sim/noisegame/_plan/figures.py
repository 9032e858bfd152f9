"""The figures of a plan."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from noisegame._common import number
from noisegame._figures import (
    GREY,
    HONEST,
    INK,
    STRATEGIC,
    new_figure,
    plain,
    plain_log_ticks,
    theme,
)
from noisegame._plan.summary import PlanSummary
from noisegame._plan.tables import OUT_OF_REACH, headcount, roughly, size_of, times, title_of
from noisegame._plan.words import has_chosen_noise, headline_of

_THICK: dict[str, Any] = {"color": STRATEGIC, "lw": 2.6}
_DASHED: dict[str, Any] = {"color": GREY, "ls": "--"}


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
        if (ends := row["guess_range"]) and ends[0]:
            band: dict[str, Any] = {"lw": 12, "alpha": 0.2, "solid_capstyle": "butt"}
            axes.plot([ends[0], ends[1] or right], [place] * 2, color=colour, **band)
            keys["Range over other guesses"] = Line2D([], [], color=INK, **band)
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
        if (ends := row["pilot_range"]) and ends[0]:
            tick: dict[str, Any] = {"marker": 5, "ls": "", "ms": 8}  # a caret that points right
            axes.plot(ends[0], place, color=colour, **tick)
            keys["The true need is at least"] = Line2D([], [], color=INK, **tick)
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
    """Draw the standard errors against the people, and where each meets the goal."""
    figure, (axes,) = new_figure(height=4.9)
    goal, pilot = summary["goal"]["standard_error"], summary["pilot"]
    usual, honest = summary["people_needed_by_usual_rule"], summary["people_needed_if_honest"]
    needed, lead = summary["people_needed"], headline_of(summary)
    lines: list[tuple[str, str, int | None, dict[str, Any]]] = [
        ("honest_se", f"No noise: {headcount(honest)}", honest, {"color": HONEST})
    ]
    if has_chosen_noise(summary):
        lines[:0] = [
            ("strategic_se", f"Chosen noise: {roughly(needed)}", needed, _THICK),
            ("usual_rule_se", f"Usual rule: {roughly(usual)}", usual, _DASHED),
        ]
    elif lead["noise"]:
        lines.insert(0, ("usual_rule_se", f"{title_of(lead)}: {headcount(needed)}", needed, _THICK))
    for column, label, people, line in lines:
        errors = curve[column].where(np.isfinite)
        axes.plot(curve["people"], errors, label=label, **line)
        if people:
            error = np.interp(people, curve["people"], errors)
            axes.plot(people, error, "o", color=line["color"], mec="white", ms=9, zorder=4)
    axes.axhline(goal, color=INK, lw=1.1, label=f"Goal: {number(goal, 3)}")
    if pilot["standard_error"] and summary["pilot_range"]:  # only a table is a pilot
        place = (pilot["people"], pilot["standard_error"])
        axes.plot(*place, "D", color=INK, mec="white", ms=8, zorder=5)
        axes.annotate("The pilot's size", place, (7, 7), textcoords="offset points")
    leading = curve[lines[0][0]].where(np.isfinite)
    lowest, highest = np.nanmin([goal, leading.min()]), np.nanmax([goal, leading.max()])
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
    if not (rows := summary["policies"]):
        figure, (axes,) = new_figure(height=1.0)
        axes.set_axis_off()
        axes.set_title("No policies: the plan has no chosen noise")
        return figure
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
