"""The figures of a `Simulation`'s own run, which has no scenario."""

import pandas as pd
from matplotlib.figure import Figure

from noisegame._report import STRATEGIC, as_percent, new_figure, plain_log_ticks, theme
from noisegame._run.figures import behaviours, by_round, error_by_round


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
