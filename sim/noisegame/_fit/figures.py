"""The figures of a fit."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisegame._figures import BLUE, INK, ORANGE, new_figure, plain, theme
from noisegame._inference import FittedReports
from noisegame._survey import FEWEST_SHOWN

_MOST_COEFFICIENTS = 24
_MOST_GROUPS = 12
_STYLES: list[dict[str, Any]] = [{"c": BLUE, "marker": "o"}, {"c": ORANGE, "marker": "s"}]


@theme()
def coefficient_plot(coefficients: pd.DataFrame, fits: dict[str, str], level: str) -> Figure:
    """Draw the fits' intervals, each coefficient on a scale of its own, as their units differ."""
    shown = coefficients.head(_MOST_COEFFICIENTS)
    columns = min(len(shown), 3)
    rows = math.ceil(len(shown) / columns)
    figure, panels = new_figure(
        columns, rows, height=0.9 + 1.15 * rows, gridspec_kw={"wspace": 0.12, "hspace": 0.1}
    )
    for axes, (name, row) in zip(panels, shown.iterrows(), strict=False):
        axes.axvline(0, color=INK, lw=1)
        for place, (label, prefix) in enumerate(fits.items()):
            span = row[[f"{prefix}low", f"{prefix}estimate", f"{prefix}high"]]
            axes.plot(span, [place] * 3, markevery=[1], lw=2, label=label, **_STYLES[place])
        axes.set(ylim=(len(fits) - 0.3, -0.7), yticks=[])
        axes.set_title(plain(name, 28), fontsize="medium")
        axes.xaxis.set_major_locator(MaxNLocator(3 if columns > 1 else 8, steps=[1, 2, 5, 10]))
        axes.spines["left"].set_visible(False)
    for axes in panels[len(shown) :]:
        axes.remove()
    title = f"Estimates and {level} intervals"
    if len(shown) < len(coefficients):
        title += f" (the first {len(shown)} of {len(coefficients)})"
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, title=title
    )
    return figure


@theme()
def noise_against_declared(fitted: FittedReports) -> Figure:
    """Draw the reports' spread around the fit, in groups that declared similar noise."""
    squares = fitted.residuals(fitted.gls) ** 2
    people = pd.DataFrame(
        {"declared": fitted.added_variances, "square": squares, "count": fitted.heard}
    )
    people = people[fitted.precisions > 0]
    groups = people["declared"]
    if groups.nunique() > _MOST_GROUPS:  # equal declarations stay in one group
        passed = people["count"].groupby(groups).sum().cumsum()
        groups = groups.map(np.ceil(_MOST_GROUPS * passed / passed.iloc[-1]))
    people["fourth"] = people["square"] ** 2
    totals = people.mul(people["count"], axis="index").groupby(groups.to_numpy()).sum()
    sizes = people["count"].groupby(groups.to_numpy()).sum()
    means = totals.div(sizes, axis="index")
    errors = np.sqrt((means["fourth"] - means["square"] ** 2).clip(lower=0) / (sizes - 1))
    shown = sizes >= FEWEST_SHOWN
    figure, (axes,) = new_figure(height=3.6)
    axes.errorbar(
        means["declared"][shown],
        means["square"][shown],
        2 * errors[shown],
        fmt="o",
        c=BLUE,
        label="Observed",
    )
    declared = np.geomspace(1e-6, 1, 100) * means["declared"].max()
    expected = fitted.inherent_variance + declared
    axes.plot(declared, expected, "--", c=INK, lw=1.2, label="If declarations are true")
    if (bend := fitted.inherent_variance) and declared[-1] > 30 * bend:
        axes.set_xscale("symlog", linthresh=bend)
        axes.set(yscale="log", xlim=(-0.1 * bend, 1.5 * declared[-1]))
    axes.set(
        title="The noise declared, and the noise seen",
        xlabel="Variance that people said they added",
        ylabel="Mean squared residual",
    )
    axes.legend(loc="upper left")
    return figure
