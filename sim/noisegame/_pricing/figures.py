"""The figures of a market."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisegame._figures import BLUE, GREY, INK, STRATEGIC, as_percent, new_figure, theme
from noisegame._pricing.chart_data import highest_in_each_part, price_density, revenue_curve
from noisegame.market import Market

_MOST_MARKED = 60


def _group_means(values: np.ndarray, fewest: int) -> np.ndarray:
    """Return the means of runs of at least so many values."""
    groups = min(len(values) // fewest, _MOST_MARKED)
    return np.array([run.mean() for run in np.array_split(values, groups)] if groups else [])


def _draw_revenue_curve(axes: Axes, market: Market, fewest: int) -> None:
    """Draw what each price earns, the best price, and what the mechanism earns on average."""
    prices, revenues = revenue_curve(market)
    if fewest > 1:  # each of its drops is a valuation
        prices = np.append(0, _group_means(np.sort(market.valuations), fewest))
        revenues = prices * [np.sum(market.valuations >= price) for price in prices]
    axes.plot(prices, revenues, color=GREY, lw=1.3, label="Any price")
    if fewest == 1 and market.mechanism != "continuous" and len(market.prices) <= _MOST_MARKED:
        axes.plot(market.prices, market.revenues(), "o", color=BLUE, ms=5, label="Candidates")
    axes.plot(market.best_price(), market.best_revenue(), "*", color=INK, ms=13, label="Best")
    axes.axhline(market.expected_revenue(), color=BLUE, ls="--", lw=1.3, label="Expected")
    axes.set(title="What each price earns", xlabel="Price", ylabel="Revenue")
    axes.set_ylim(0, 1.08 * max(revenues.max(), market.best_revenue()) or 1)


def _draw_price_distribution(axes: Axes, market: Market, table: pd.DataFrame) -> None:
    """Draw the probability of each price, or for the continuous mechanism its density."""
    prices, chances = table["price"].to_numpy(), table["probability"].to_numpy()
    if market.mechanism == "continuous":
        edges, density = price_density(market)
        axes.stairs(density, edges, fill=True, color=BLUE)
        axes.set_ylabel("Probability density")
    else:
        if len(prices) <= _MOST_MARKED:
            axes.vlines(prices, 0, chances, color=BLUE, lw=2)
            axes.plot(prices, chances, "o", color=BLUE, ms=5)
        else:
            shown = highest_in_each_part(chances)
            axes.fill_between(prices[shown], chances[shown], step="mid", color=BLUE)
        axes.set_ylabel("Probability")
        axes.yaxis.set_major_formatter(as_percent)
    axes.axvline(market.best_price(), color=INK, ls=":", lw=1.3, label="Best price")
    axes.set(title="Which price is drawn", xlabel="Price")
    axes.set_xlim(np.array([-0.05, 1.05]) * market.max_valuation)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])


@theme()
def prices(market: Market, table: pd.DataFrame, fewest: int) -> Figure:
    """Draw what prices earn and how likely they are, with at least `fewest` buyers to a point."""
    figure, (curve, distribution) = new_figure(2, height=3.9)
    _draw_revenue_curve(curve, market, fewest)
    _draw_price_distribution(distribution, market, table)
    _legends_below(curve, distribution)
    return figure


@theme()
def gains(market: Market, baseline: Market, fewest: int) -> Figure:
    """Draw each buyer's gain from their best lie, beside that in a market without privacy."""
    figure, (axes,) = new_figure(height=3.6)
    order = np.argsort(market.valuations)
    size = 6 if len(order) <= _MOST_MARKED else 3
    # Rings, so that they still show where both gains are 0.
    series = [(baseline, {"label": "Without privacy", "c": STRATEGIC, "ms": 2 * size, "mfc": "w"})]
    if market.mechanism != "best_price":
        series.append((market, {"label": f"With ε = {market.epsilon:g}", "c": BLUE, "ms": size}))
    for each, style in series:
        gained = each.gains_from_lying()[order]
        shown = highest_in_each_part(gained)
        points = market.valuations[order[shown]], gained[shown]
        if fewest > 1:
            points = _group_means(market.valuations[order], fewest), _group_means(gained, fewest)
        axes.plot(*points, "o", **style)  # type: ignore[arg-type]
    who = "each buyer gains" if fewest == 1 else "buyers gain, as means of small groups,"
    axes.set(title=f"What {who} by lying", xlabel="Valuation", ylabel="Expected gain")
    axes.set_xlim(np.array([-0.05, 1.05]) * market.max_valuation)
    highest = max(each.gains_from_lying().max() for each, _ in series)
    axes.set_ylim(np.array([-0.07, 1.08]) * (highest or 1))
    _legends_below(axes)
    return figure


@theme()
def tradeoff(table: pd.DataFrame, chosen: float | None, best_revenue: float) -> Figure:
    """Draw revenue and the largest gain as ε moves, and then the one against the other."""
    figure, _ = new_figure(height=7.4)
    figure.clear()
    (_, revenue), (_, gain), (_, both) = figure.subplot_mosaic("rg;bb").items()
    table = table.assign(share=table["expected_revenue"] / (best_revenue or 1))
    positive, here = table[table["epsilon"] > 0], table[table["epsilon"] == chosen]

    line = {"data": positive, "marker": "o", "markersize": 5}
    revenue.plot("epsilon", "expected_revenue", color=BLUE, label="Expected", **line)
    revenue.axhline(best_revenue, color=INK, ls=":", lw=1.3, label="Best price")
    revenue.plot("epsilon", "revenue_bound", "--", data=positive, color=GREY, label="Guaranteed")
    revenue.set(title="What the seller earns", ylabel="Revenue")
    revenue.set_ylim(np.array([-0.04, 1.06]) * (best_revenue or 1))
    gain.plot("epsilon", "largest_gain", color=STRATEGIC, label="In this market", **line)
    top = 2.5 * table["largest_gain"].max()
    if not 0 < top < positive["gain_bound"].min():  # otherwise it is far above the panel
        gain.plot("epsilon", "gain_bound", "--", data=positive, color=GREY, label="In any market")
    gain.set(title="The most that a lie gains", ylabel="Expected gain")
    gain.set_ylim(-0.03 * top or None, min(top, 1.05 * table["gain_bound"].max()) or None)
    for axes in (revenue, gain):
        axes.set(xscale="log", xlabel="ε")
        if chosen:
            axes.axvline(chosen, color=INK, lw=0.8)

    both.plot(table["largest_gain"], table["share"], "o-", color=BLUE, ms=5)
    if len(here):
        x, y = here["largest_gain"], here["share"]
        both.plot(x, y, "o", ms=13, mfc="none", mew=1.8, color=INK, label="This scenario")
        both.legend(loc="lower right")
    _label_points(both, pd.concat([here, table]))
    both.set(
        title="Choosing ε",
        xlabel="The most that a lie gains",
        ylabel="Share of the best revenue",
    )
    both.margins(0.1, 0.12)
    both.set_xlim(np.array([-0.05, 1.12]) * (table["largest_gain"].max() or 1))
    both.yaxis.set_major_formatter(as_percent)
    _legends_below(revenue, gain)
    return figure


def _label_points(axes: Axes, table: pd.DataFrame) -> None:
    """Write ε beside each point that is not too near an earlier one."""
    points = table[["largest_gain", "share"]].to_numpy()
    room = np.ptp(points, axis=0) * [0.11, 0.09]
    labelled: list[np.ndarray] = []
    for point, epsilon in zip(points, table["epsilon"], strict=True):
        if all((np.abs(point - other) > room).any() for other in labelled):
            labelled.append(point)
            offset = {"xytext": (8, -13), "textcoords": "offset points", "size": 9}
            axes.annotate(f"ε = {epsilon:g}", tuple(point), **offset)  # type: ignore[arg-type]


@theme()
def play(history: pd.DataFrame, truthful_revenue: float) -> Figure:
    """Draw the revenue and the number of liars, round by round, from the truthful start."""
    start = pd.DataFrame({"round": [0], "expected_revenue": [truthful_revenue], "liars": [0]})
    history = pd.concat([start, history[start.columns]], ignore_index=True)
    figure, (revenue, liars) = new_figure(2, height=3.7)
    line = {"data": history, "marker": "o", "color": STRATEGIC}
    revenue.plot("round", "expected_revenue", label="As reported", **line)
    revenue.axhline(truthful_revenue, color=BLUE, ls="--", lw=1.3, label="If all were truthful")
    revenue.set(title="What the seller expects", xlabel="Round", ylabel="Expected revenue")
    liars.plot("round", "liars", **line)
    liars.set(title="How many lie", xlabel="Round", ylabel="Buyers")
    liars.set_ylim(0, 1.1 * history["liars"].max() + 0.5)
    for axis in (revenue.xaxis, liars.xaxis, liars.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    _legends_below(revenue)
    return figure


def _legends_below(*panels: Axes) -> None:
    for axes in panels:
        spacing = {"columnspacing": 1.0, "handletextpad": 0.4, "handlelength": 1.5}
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=4, **spacing)
