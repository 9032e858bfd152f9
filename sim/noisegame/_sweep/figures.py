"""A study's figures: simulated measures with their error bars, and the exact values with them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import ScaledTranslation

from noisegame._figures import GREY, INK, PALETTE, new_figure, plain, plain_log_ticks, theme
from noisegame._scenario import Settings
from noisegame._sweep.kind import Drawing, Measure, StudyKind
from noisegame._sweep.layout import Layout

_BAR = 1.96
_LEGEND_CHARACTERS = 115
_MOST_TICKS = 4
_DODGE = 0.012  # of the axis, between series whose bars would otherwise hide one another


@theme()
def study_figures(results: pd.DataFrame, settings: Settings, kind: StudyKind) -> dict[str, Drawing]:
    layout = Layout.of(results, settings, kind.has_estimators)
    return {
        measure.column: Drawing(
            measure.title,
            " ".join([measure.caption, *layout.left_out(measure.by_coefficient)]),
            _draw(layout, measure),
        )
        for measure in kind.measures(results, settings)
    }


def _draw(layout: Layout, measure: Measure) -> Figure:
    if measure.by_coefficient:
        panels = list(layout.rows.groupby("coefficient", sort=False))
    else:
        panels = [("", layout.rows.drop_duplicates(["x", "series"]))]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    lines = -(-len(panels) // columns)
    figure, axes = new_figure(columns, lines, sharey=measure.share)
    colours = dict(zip(layout.rows["series"].unique(), PALETTE, strict=False))
    for panel, (name, rows) in zip(axes, panels, strict=False):
        _draw_panel(panel, rows, layout, measure, colours)
        # Placed by hand, since matplotlib would measure every tick to place them.
        panel.set_title(plain(name, 26), y=1)
        below = panel.transAxes + ScaledTranslation(
            0, -_room_for_ticks(layout), figure.dpi_scale_trans
        )
        panel.xaxis.set_label_coords(0.5, 0, below)
        panel.yaxis.set_label_coords(0, 0)
    for unused in axes[len(panels) :]:
        unused.remove()
    figure.supylabel(measure.title, size=11)
    for panel in axes[len(panels) - columns : len(panels)]:
        panel.set_xlabel(plain(layout.across))
    legend_lines = _add_legend(figure, layout, measure, colours)
    _set_margins(figure, lines, legend_lines, _room_for_ticks(layout))
    return figure


def _draw_panel(
    panel: Axes, rows: pd.DataFrame, layout: Layout, measure: Measure, colours: dict[str, str]
) -> None:
    simulated, exact = _columns(rows, measure)
    if measure.reference is not None:
        panel.axhline(measure.reference, color=GREY, linestyle=":", linewidth=1.5)
    for order, (series, colour) in enumerate(colours.items()):
        own = rows[rows["series"] == series].sort_values("x")
        shift = order - (len(colours) - 1) / 2
        x = _dodged(own["x"], shift, layout) if simulated or layout.categories else own["x"]
        for column, dashes in ((exact, "-"), (_benchmark(rows, measure), "--")):
            if column and layout.categories is None and own[column].count() > 1:
                panel.plot(x, own[column], dashes, color=colour, linewidth=1.4)
            elif column and dashes == "-":
                panel.plot(x, own[column], "_", color=colour, markersize=22, markeredgewidth=1.6)
            elif column:
                panel.plot(x, own[column], "x", color=colour, markersize=7)
        for column, marker, face in zip(simulated, "oD", (colour, "none"), strict=False):
            bars = _BAR * own[f"{column}_mcse"]
            style = {"color": colour, "markerfacecolor": face, "markersize": 5, "elinewidth": 1.1}
            panel.errorbar(x, own[column], bars, fmt=marker, **style)  # type: ignore[arg-type]
    _scale_across(panel, rows, layout)
    _scale_upwards(panel, rows, measure)
    panel.spines["left"].set_visible(False)


def _scale_across(panel: Axes, rows: pd.DataFrame, layout: Layout) -> None:
    if layout.categories is not None:
        turn = {"rotation": 25, "ha": "right"} if layout.slanted else {}
        panel.set_xticks(range(len(layout.categories)), layout.categories, **turn)  # type: ignore[arg-type]
        panel.set_xlim(-0.5, len(layout.categories) - 0.5)
    elif layout.logarithmic:
        panel.set_xscale("log")
        if len(ticks := rows["x"].unique()) <= _MOST_TICKS:
            panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            panel.minorticks_off()
        else:
            plain_log_ticks(panel.xaxis)
    else:
        panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _scale_upwards(panel: Axes, rows: pd.DataFrame, measure: Measure) -> None:
    values = rows[measure.column]
    panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if measure.share:
        panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if measure.reference is None:
            panel.set_ylim(-0.04, 1.04)
        else:  # wide enough that Monte Carlo noise does not look like a shortfall
            panel.update_datalim([(0, measure.reference - 0.05), (0, 1)], updatex=False)
            panel.autoscale_view(scalex=False)
    elif measure.reference is None and values.min() > 0 and values.max() > 50 * values.min():
        panel.set_yscale("log")
        plain_log_ticks(panel.yaxis)
    else:  # from zero, so that a small gap looks small
        slight = rows[measure.unit].max() / 4 if measure.unit else 0
        panel.update_datalim([(0, -slight), (0, slight)], updatex=False)
        panel.margins(y=0.1)
        panel.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 5))


def _columns(rows: pd.DataFrame, measure: Measure) -> tuple[list[str], str | None]:
    """Return the simulated columns that there are, and the exact one if it has values."""
    beside = [measure.beside[0]] if measure.beside else []
    exact = measure.exact if measure.exact and rows[measure.exact].notna().any() else None
    return [measure.column, *beside] if measure.simulated else [], exact


def _benchmark(rows: pd.DataFrame, measure: Measure) -> str | None:
    column = measure.benchmark[0] if measure.benchmark else None
    return column if column and rows[column].notna().any() else None


def _dodged(x: pd.Series, shift: float, layout: Layout) -> pd.Series:
    everyone = layout.rows["x"]
    if layout.categories is not None:
        return x + shift * 0.7 / max(layout.rows["series"].nunique(), 3)
    if layout.logarithmic:
        return x * (everyone.max() / everyone.min()) ** (shift * _DODGE)
    return x + shift * _DODGE * np.ptp(everyone)


def _add_legend(figure: Figure, layout: Layout, measure: Measure, colours: dict[str, str]) -> int:
    """Add the legend above the panels, and return how many lines it takes."""
    simulated, exact = _columns(layout.rows, measure)
    entries = []
    if layout.legend_title:
        entries.append((Line2D([], [], linestyle=""), f"{layout.legend_title}:"))
        entries += [(Line2D([], [], color=c, linewidth=6), name) for name, c in colours.items()]
    if simulated:
        entries.append((Line2D([], [], color=INK, marker="o", linestyle=""), "simulated"))
    if measure.beside and len(simulated) > 1:
        hollow = Line2D([], [], color=INK, marker="D", markerfacecolor="none", linestyle="")
        entries.append((hollow, measure.beside[1]))
    if exact:
        entries.append((Line2D([], [], color=INK), "exact"))
    if measure.benchmark and _benchmark(layout.rows, measure):
        apart = layout.categories or layout.rows["x"].nunique() == 1
        key = Line2D([], [], color=INK, marker="x" if apart else "", ls="" if apart else "--")
        entries.append((key, measure.benchmark[1]))
    handles, labels = zip(*entries, strict=True)
    in_one_line = sum(len(label) + 6 for label in labels) < _LEGEND_CHARACTERS
    columns = len(labels) if in_one_line else _LEGEND_CHARACTERS // (max(map(len, labels)) + 6)
    figure.legend(
        handles, labels, loc="upper left", ncols=max(columns, 1), handlelength=1.2, borderpad=0
    )
    return -(-len(labels) // max(columns, 1))


def _room_for_ticks(layout: Layout) -> float:
    return 0.95 if layout.slanted else 0.35


def _set_margins(figure: Figure, lines: int, legend_lines: int, labels: float) -> None:
    """Margins in inches: an automatic layout takes longer than all the drawing."""
    top, panel = 0.45 + 0.24 * legend_lines, 2.7 - 0.8 * (lines > 1)
    height = top + lines * (panel + labels + 0.3)
    figure.set_layout_engine(None)
    figure.set_figheight(height)
    figure.subplots_adjust(
        left=0.12,
        right=0.985,
        wspace=0.36,
        top=1 - top / height,
        bottom=(labels + 0.3) / height,
        hspace=(labels + 0.3) / panel,
    )
