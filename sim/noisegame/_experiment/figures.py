"""An experiment's figures: a measure against the parameters, and round by round."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisegame._experiment.design import label_text
from noisegame._experiment.replicates import Procedure
from noisegame._experiment.tables import Tables
from noisegame._experiment.words import when
from noisegame._figures import BLUE, GREY, PALETTE, new_figure, plain, plain_log_ticks, theme
from noisegame._sweep import Drawing

_BAR = 1.96
_MOST_SERIES, _MOST_PANELS, _MOST_PATHS = 6, 6, 8
_MOST_POINTS, _MOST_TICKS = 500, 12
_COLOURS = [PALETTE[i] for i in (0, 1, 2, 3, 4, 9, 7, 5)]  # the most distinct first


@theme()
def drawings(procedure: Procedure, tables: Tables, measures: list[str]) -> dict[str, Drawing]:
    results = tables.results
    varied = [name for name in procedure.design.names if results[name].nunique(dropna=False) > 1]
    varied.sort(
        key=lambda name: (_is_numeric(results[name]), results[name].nunique()), reverse=True
    )
    drawn = {}
    for name in measures:
        if varied:
            drawn[name] = _against_parameters(procedure, results, name, varied)
        drawn[f"{name}_by_round"] = _by_round(procedure, tables.trajectories, name, varied)
    return drawn


def _against_parameters(
    procedure: Procedure, results: pd.DataFrame, measure: str, varied: list[str]
) -> Drawing:
    caption = (
        f"The mean of {measure} {when(procedure)}. Bars reach {_BAR} Monte Carlo standard errors "
        "each way."
    )
    shown = results.iloc[_spread(len(results), _MOST_POINTS)]
    if len(shown) < len(results):
        caption += f" These are {len(shown):,} of {len(results):,} cells."
    across, *others = varied
    series = pd.Series(
        [procedure.design.label(cell, others) for cell in shown["cell"]], shown.index
    )
    if series.nunique() <= _MOST_SERIES and (series.nunique() < len(shown) or not others):
        figure, panels = new_figure()
        for order, (label, rows) in enumerate(shown.groupby(series, sort=False)):
            shift = (order - (series.nunique() - 1) / 2) * 0.1
            x = _places(shown[across], shift)[rows.index].sort_values()
            line = "-" if _is_numeric(shown[across]) else ""
            _points(panels[0], x, rows.loc[x.index], measure, f"o{line}", _COLOURS[order], label)
        _legend(figure, panels[0])
    else:
        count = min(len(varied), _MOST_PANELS)
        columns = 2 if count == 4 else min(count, 3)
        lines = -(-count // columns)
        figure, panels = new_figure(columns, lines, height=1 + 2.5 * lines, sharey=True)
        for unused in panels[count:]:
            unused.remove()
        panels = panels[:count]
        for panel, name in zip(panels, varied, strict=False):
            _points(panel, _places(shown[name], 0), shown, measure, "o", BLUE, "")
        caption += " Each panel has every cell, whatever its other parameters."
        if count < len(varied):
            caption += f" These are {count} of {len(varied)} parameters."
    for panel, name in zip(panels, varied, strict=False):
        _label_across(panel, shown[name])
    _scale_upwards(panels[0], shown[measure])
    figure.supylabel(plain(measure), size=11)
    return Drawing(measure, caption, figure)


def _by_round(
    procedure: Procedure, trajectories: pd.DataFrame, measure: str, varied: list[str]
) -> Drawing:
    design, rounds = procedure.design, procedure.rounds
    cells = _spread(len(design.labels), _MOST_PATHS)
    figure, (panel,) = new_figure()
    paths = [trajectories.iloc[cell * rounds : (cell + 1) * rounds] for cell in cells]
    names = [name for name in design.names if name in varied]
    for cell, rows, colour in zip(cells, paths, _COLOURS, strict=False):
        label, marker = plain(design.label(cell, names), 60), "o" if rounds == 1 else ""
        panel.plot(rows["round"], rows[measure], color=colour, label=label, lw=1.6, marker=marker)
        band = rows[f"{measure}_low"], rows[f"{measure}_high"]
        panel.fill_between(rows["round"], *band, color=colour, alpha=0.2, linewidth=0)
    caption = f"The mean of {measure} in each round. Bands are its 95% confidence intervals."
    if procedure.burn_in:
        panel.axvline(procedure.burn_in + 0.5, color=GREY, linestyle=":")
        caption += " The burn-in ends at the dotted line."
    if len(cells) < len(design.labels):
        caption += f" These are {len(cells)} of {len(design.labels):,} cells."
    panel.set_xlabel("round")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    _scale_upwards(panel, pd.concat(paths)[measure])
    figure.supylabel(plain(measure), size=11)
    _legend(figure, panel)
    return Drawing(measure, caption, figure)


def _points(
    panel: Axes, x: pd.Series, rows: pd.DataFrame, name: str, form: str, colour: str, label: object
) -> None:
    means = rows[name].where(np.isfinite(rows[name]))
    bars, text = _BAR * rows[f"{name}_mcse"], plain(label, 60)
    panel.errorbar(x, means, bars, fmt=form, color=colour, label=text, markersize=4.5, lw=1.2)


def _places(column: pd.Series, shift: float) -> pd.Series:
    """Return numbers as they are, and put categories at 0, 1, …, shifted to keep series apart."""
    if _is_numeric(column):
        return column
    return pd.Series(column.map(label_text).factorize()[0] + shift, column.index)


def _label_across(panel: Axes, column: pd.Series) -> None:
    panel.set_xlabel(plain(column.name))
    if not _is_numeric(column):
        labels = column.map(label_text).unique()
        ticks = _spread(len(labels), _MOST_TICKS)
        texts = [plain(label, 24) for label in labels[ticks]]
        room = 70 // len(panel.figure.axes[:3])
        turn = {"rotation": 25, "ha": "right"} if sum(map(len, texts)) > room else {}
        panel.set_xticks(ticks, texts, **turn)  # type: ignore[arg-type]
        panel.set_xlim(-0.5, len(labels) - 0.5)
    elif _spans_decades(column) and column.drop_duplicates().median() < 0.3 * column.max():
        panel.set_xscale("log")
        plain_log_ticks(panel.xaxis)


def _scale_upwards(panel: Axes, values: pd.Series) -> None:
    if _spans_decades(values[np.isfinite(values)]):
        panel.set_yscale("log")
        plain_log_ticks(panel.yaxis)
    else:  # from zero, so that a small gap looks small
        panel.update_datalim([(0, 0)], updatex=False)
        panel.autoscale_view(scalex=False)


def _legend(figure: Figure, panel: Axes) -> None:
    handles, labels = panel.get_legend_handles_labels()
    if labels:
        lines = math.ceil(len(labels) / max(1, 105 // (max(map(len, labels)) + 7)))
        columns = math.ceil(len(labels) / lines)
        figure.legend(handles, labels, loc="outside upper left", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.22 * lines)


def _spans_decades(values: pd.Series) -> bool:
    return bool(values.min() > 0 and values.max() > 50 * values.min())


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(np.isfinite(column).all())


def _spread(count: int, most: int) -> list[int]:
    return list(np.linspace(0, count - 1, min(count, most), dtype=int).tolist())
