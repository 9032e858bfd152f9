"""Each contributor's ε in a run: for the last round's report, and for all of their reports."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from noisegame._scenario.privacy import Guarantee, spread_of
from noisegame._scenario.scenario import Scenario
from noisegame._simulation.model import Simulation


@dataclass(frozen=True, eq=False)
class Spending:
    guarantee: Guarantee
    one_report: NDArray
    all_reports: NDArray
    reports: NDArray

    @classmethod
    def of(cls, scenario: Scenario, model: Simulation) -> "Spending | None":
        """Return None for a scenario without [privacy]."""
        if (guarantee := Guarantee.of(scenario._survey, scenario._settings)) is None:
            return None
        return cls(
            guarantee,
            guarantee.for_one_report(model.precisions, model.game.inherent_variance),
            guarantee.for_all_reports(model._exposure),
            model._exposure.reports,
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
