"""Each contributor's ε in a run: its figures, its words and its chart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from noisegame._common import counted, number, percent
from noisegame._report import BLUE, ORANGE, new_figure, theme
from noisegame._scenario import Guarantee, ResolvedScenario, spread_of
from noisegame._simulation import Simulation


@dataclass(frozen=True, eq=False)
class Spending:
    guarantee: Guarantee
    one_report: NDArray
    all_reports: NDArray
    reports: NDArray

    @classmethod
    def of(cls, scenario: ResolvedScenario, model: Simulation) -> "Spending | None":
        """Return None for a scenario without [privacy]."""
        if (guarantee := Guarantee.of(scenario.survey, scenario.settings)) is None:
            return None
        return cls(
            guarantee,
            guarantee.for_one_report(model.precisions, model.game.inherent_variance),
            guarantee.for_all_reports(model._accountant),
            model._accountant.reports,
        )

    def columns(self) -> dict[str, NDArray | float]:
        """Return what people.csv gains."""
        return {
            "epsilon": self.one_report,
            "epsilon_all_rounds": self.all_reports,
            "delta": self.guarantee.delta,
            "rounds_reported": self.reports,
        }

    def summary(self) -> dict[str, Any]:
        """Return what the summary holds under "privacy"."""
        guarantee = self.guarantee
        return {
            "answer_range": list(guarantee.answer_range),
            "noise": guarantee.noise,
            "delta": guarantee.delta,
            "fails_because": guarantee.fails_because,
            "assumed_public": list(guarantee.assumed_public),
            "clipped_share": guarantee.clipped_share,
            "one_report": spread_of(self.one_report),
            "all_rounds": spread_of(self.all_reports),
        }


Summary = dict[str, Any]

_MOST_STEPS = 1000
_WEAK_EPSILON = 10


def explanation(summary: Summary) -> str:
    """Return a paragraph on people's ε, or nothing for a run without [privacy]."""
    if (privacy := summary["privacy"]) is None:
        return ""
    if privacy["fails_because"]:
        return "Nobody has a privacy guarantee, so everyone's ε is infinite."
    one, every, (low, high) = privacy["one_report"], privacy["all_rounds"], privacy["answer_range"]
    delta = f" and δ = {privacy['delta']:g}" if privacy["delta"] else ""
    text = (
        f"For answers from {low:g} to {high:g}, with {privacy['noise'].capitalize()} noise{delta}, "
        f"one report gives {_spread(one)}."
    )
    if summary["rounds"] > 1:
        text += (
            f" Reporting the same answer in {counted(summary['rounds'], 'round')} gives "
            f"{_spread(every)}."
        )
    if (one["median_epsilon"] or 0) > _WEAK_EPSILON:
        text += f" An ε above {_WEAK_EPSILON} protects very little."
    return text


def caveats(summary: Summary) -> Iterator[str]:
    """Yield a sentence for each way in which the guarantee is missing, or has a price."""
    if (privacy := summary["privacy"]) is None:
        return
    now, ever = (privacy[part]["unprotected"] for part in ("one_report", "all_rounds"))
    if privacy["fails_because"]:
        yield f"The privacy guarantee does not hold: {privacy['fails_because']}."
    elif ever:
        yield (
            f"No privacy guarantee holds for {counted(ever, 'person', 'people')}, who sent an "
            f"answer with no noise in some round ({now:,} in the last). Their ε is infinite."
        )
    if not privacy["fails_because"]:
        for column in privacy["assumed_public"]:
            yield (
                f'A person\'s declared precision gives away their "{column}". Their ε holds only '
                "if that does not depend on their answer."
            )
    if privacy["clipped_share"] > 1e-9:
        yield (
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, "
            f"{percent(privacy['clipped_share'])} of them on average. That biases the estimate, "
            "and the standard errors here do not allow for it. `noisegame study` measures the bias."
        )


def _spread(spread: Summary) -> str:
    if spread["largest_epsilon"] is None:
        return "nobody a guarantee"
    median = spread["median_epsilon"]
    typical = "no guarantee" if median is None else f"ε = {number(median, 3)}"
    among = " of those with a guarantee" if spread["unprotected"] else ""
    return (
        f"the median person {typical}, and the least protected{among} "
        f"ε = {number(spread['largest_epsilon'], 3)}"
    )


@theme()
def epsilons(people: pd.DataFrame) -> Figure:
    """Draw the share of people whose ε is at most each value."""
    figure, (axes,) = new_figure(height=3.4)
    values = people[["epsilon", "epsilon_all_rounds"]].to_numpy()
    shown = values[np.isfinite(values) & (values > 0)]
    low, high = (shown.min() / 2, shown.max() * 2) if len(shown) else (0.1, 10)
    grid = np.geomspace(low, high, _MOST_STEPS)
    for column, label, colour in [(0, "One report", BLUE), (1, "All rounds together", ORANGE)]:
        shares = np.searchsorted(np.sort(values[:, column]), grid, side="right") / len(values)
        axes.step(grid, shares, where="post", color=colour, lw=2, label=label)
    axes.set(
        title="How well people are protected",
        xlabel="ε (smaller is more private)",
        ylabel="People with at most this ε",
        xscale="log",
        ylim=(-0.03, 1.03),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2)
    return figure
