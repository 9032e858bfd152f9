"""The figures of simulated play: how it converges, and who keeps and bears what."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from noisegame._figures import INK, PALETTE, as_percent, new_figure, plain, theme
from noisegame._sweep import Drawing, some_cells, value_label

_MOST_CELLS = 6
_MOST_EVEN_ROUNDS = 100
_CURVES = {"mean_kept": "Mean share kept", "distance": "Distance from equilibrium"}
_BARS = {"kept": "Share kept", "privacy_cost": "Privacy cost"}


@theme()
def convergence(table: pd.DataFrame, swept: list[str]) -> Drawing:
    cells, left_out = some_cells(table, swept, _MOST_CELLS)
    figure, axes = new_figure(len(_CURVES), height=3.4 + 0.22 * len(cells))
    for panel, (column, title) in zip(axes, _CURVES.items(), strict=True):
        for (label, rows), colour in zip(cells.items(), PALETTE, strict=False):
            rounds, mean, sd = rows["round"], rows[column], rows[f"{column}_sd"]
            panel.plot(rounds, mean, color=colour, label=plain(label or "simulated", 100))
            low, high = (mean - sd).clip(lower=0), (mean + sd).clip(upper=1)
            panel.fill_between(rounds, low, high, color=colour, alpha=0.2, linewidth=0)
        panel.set(title=title, xlabel="Round", ylim=(0, None))
        panel.yaxis.set_major_formatter(as_percent)
        _scale_rounds(panel, max(rows["round"].iloc[-1] for rows in cells.values()))
    handles = axes[0].get_legend_handles_labels()[0]
    levels = pd.Series([rows["equilibrium_kept"].iloc[0] for rows in cells.values()]).dropna()
    shared = levels.round(6).nunique() == 1
    for place, level in levels.head(1 if shared else None).items():
        axes[0].axhline(level, color=INK if shared else PALETTE[place], linestyle="--", linewidth=1)
    if len(levels):
        handles.append(Line2D([], [], color=INK, linestyle="--", linewidth=1, label="equilibrium"))
    figure.legend(handles=handles, loc="outside lower left", ncols=_columns(handles))
    caption = (
        "Play from its start, at round 0. A line is the mean over the replicates, and its band "
        "reaches one standard deviation each way. The distance is the root mean square of the gaps "
        "between people's shares and their shares at the equilibrium."
    )
    return Drawing("Convergence", f"{caption} {left_out}", figure)


@theme()
def behaviours(table: pd.DataFrame, swept: list[str]) -> Drawing:
    cells, left_out = some_cells(table, swept, _MOST_CELLS)
    kinds = pd.Index(pd.concat(cells.values())["behaviour"].unique())
    height = 1.3 + len(kinds) * (0.25 + 0.14 * len(cells)) + 0.22 * len(cells)
    figure, axes = new_figure(len(_BARS), height=min(height, 9), sharey=True)
    thickness = 0.8 / len(cells)
    for panel, (column, title) in zip(axes, _BARS.items(), strict=True):
        for order, (label, rows) in enumerate(cells.items()):
            places = kinds.get_indexer(rows["behaviour"]) + thickness * (order + 0.5) - 0.4
            bars = 1.96 * np.nan_to_num(rows[f"{column}_mcse"])
            colour, name = PALETTE[order], plain(label, 100)
            panel.barh(
                places, rows[column], thickness, xerr=bars, fc=colour, ecolor=INK, label=name
            )
        panel.set_title(title)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
        panel.grid(axis="y", visible=False)
    axes[0].set_yticks(range(len(kinds)), [plain(value_label("", kind), 24) for kind in kinds])
    axes[0].invert_yaxis()
    axes[0].xaxis.set_major_formatter(as_percent)
    if handles := axes[0].get_legend_handles_labels()[0]:
        figure.legend(handles=handles, loc="outside lower left", ncols=_columns(handles))
    caption = (
        "The mean for a person of each behaviour, in the round that is fitted. Everyone also bears "
        "the estimate's error, whatever they keep."
    )
    return Drawing("What each behaviour keeps and bears", f"{caption} {left_out}", figure)


def _scale_rounds(panel: Axes, last: int) -> None:
    if last > _MOST_EVEN_ROUNDS:
        panel.set_xscale("symlog", linthresh=1, linscale=0.3)  # the first rounds matter most
        ticks = [0, *(10**power for power in range(len(str(last))))]
        panel.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    else:
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    panel.set_xlim(0, last)


def _columns(handles: list) -> int:
    """Return how many of a legend's entries fit side by side."""
    return max(1, 105 // (8 + max(len(handle.get_label()) for handle in handles)))
