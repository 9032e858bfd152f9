"""The panels beside the main picture."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._app.chart import Axis, Chart, Props, as_share
from noisegame._app.groups import Group
from noisegame._app.view import round_axis, short
from noisegame._common import percent
from noisegame._figures import GREY, HONEST, OPTIMUM, STRATEGIC, TRUTH
from noisegame._game import CERTIFIED_GAP, Efficiency

_ROUNDING = 1e-16  # a smaller gap is drawn here, as a log scale has no zero


def gap(path: pd.DataFrame) -> Props:
    """Draw the potential above its minimum, from the profile before the first round."""
    rounds, shares = path["round"], path["gap_share"]
    axis = Axis.powers(shares, 1, CERTIFIED_GAP / 10, steps=3)
    chart = Chart("gap", "Distance from equilibrium", round_axis(len(path) - 1), axis)
    chart.level(CERTIFIED_GAP, GREY, dashed=True, label="Close enough")
    chart.line(rounds, shares, STRATEGIC, label="Potential’s relative gap")
    chart.dots(rounds, shares, STRATEGIC, _radius(path))
    return chart.props()


def regret(history: pd.DataFrame) -> Props:
    """Stand in for the gap when a minimum may be refused, and there is no minimiser to reach."""
    regrets = history["max_regret"].to_numpy(float).clip(_ROUNDING)
    chart = Chart(
        "gap", "Distance from rest", round_axis(len(history)), Axis.powers(regrets, 1, steps=3)
    )
    chart.line(history["round"], regrets, STRATEGIC, label="The most that a move would gain")
    chart.dots(history["round"], regrets, STRATEGIC, _radius(history))
    return chart.props()


def kept_by_group(groups: list[Group], kept: NDArray, equilibrium: float | None) -> Props:
    """Draw each behaviour's mean share. `kept` has a row for the start and for each round."""
    rounds = np.arange(len(kept))
    axis = Axis(0, 1.06, steps=3, text=as_share)
    chart = Chart("groups", "Precision kept, by behaviour", round_axis(len(kept) - 1), axis)
    if equilibrium is not None:
        chart.level(equilibrium, GREY, dashed=True, label="Equilibrium")
    for group, shares in zip(groups, kept.T, strict=True):
        chart.line(rounds, shares, group.colour, label=f"{group.title} {percent(shares[-1])}")
        chart.dots(rounds[-1], shares[-1], group.colour)
    return chart.props()


def error(history: pd.DataFrame, honest: float) -> Props:
    """Draw each round's squared error beside its exact expectation."""
    rounds = history["round"]
    drawn, exact = history["squared_error"], history["expected_squared_error"]
    axis = Axis.from_zero(drawn, exact, honest if honest > _ROUNDING else 0, steps=3)
    chart = Chart("error", "Squared error, given these answers", round_axis(len(history)), axis)
    chart.dots(rounds, drawn, TRUTH, _radius(history), opacity=0.7, label="Observed")
    chart.line(rounds, exact, STRATEGIC, label="Exact mean")
    chart.dots(rounds[-1:], exact[-1:], STRATEGIC, 0.14)
    chart.level(honest, HONEST, dashed=True, label="If honest")
    return chart.props()


def comparison(efficiency: Efficiency, errors: list[float], note: str) -> Props:
    """Set the equilibrium beside the social optimum, as pairs of bars. `errors` are theirs."""
    both = (efficiency.equilibrium, efficiency.optimum)
    measures: list[tuple[str, list[float], Callable[[float], str]]] = [
        ("Precision kept", [float(each.kept.mean()) for each in both], percent),
        ("Standard error", errors, short),
        ("Cost to all", [each.social_cost for each in both], short),
    ]
    rows = [
        {"label": label, "bars": [(_length(value, max(values)), text(value)) for value in values]}
        for label, values, text in measures
    ]
    return {
        "name": "comparison",
        "title": "What free-riding costs",
        "note": note,
        "series": [("Equilibrium", STRATEGIC), ("Social optimum", OPTIMUM)],
        "rows": rows,
    }


def _length(value: float, longest: float) -> float:
    return 100 * value / longest if 0 < longest < np.inf else 0.0


def _radius(history: pd.DataFrame) -> float:
    return 0.2 if len(history) <= 40 else 0.11
