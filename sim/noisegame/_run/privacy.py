"""Each contributor's ε in a run: its figures and its words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from noisegame._common import Array, counted, number, percent
from noisegame._run.summary import EpsilonSpread, PrivacySummary
from noisegame._scenario import Guarantee, ResolvedScenario, spread_of
from noisegame._simulation import Simulation, accountant_of

_WEAK_EPSILON = 10


@dataclass(frozen=True, eq=False)
class Epsilons:
    guarantee: Guarantee
    one_report: Array
    all_reports: Array
    reports: Array

    @classmethod
    def of(cls, scenario: ResolvedScenario, model: Simulation) -> "Epsilons | None":
        """Return None for a scenario without [privacy]."""
        if (guarantee := Guarantee.of(scenario.survey, scenario.settings)) is None:
            return None
        return cls(
            guarantee,
            guarantee.for_one_report(model.precisions, model.game.inherent_variance),
            guarantee.for_all_reports(accountant_of(model)),
            accountant_of(model).reports,
        )

    def columns(self) -> dict[str, Array | float]:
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


def explanation(privacy: PrivacySummary | None, rounds: int) -> str:
    """Return a paragraph on people's ε, or nothing for a run without [privacy]."""
    if privacy is None:
        return ""
    if privacy["fails_because"]:
        return "Nobody has a privacy guarantee, so everyone's ε is infinite."
    one, every, (low, high) = privacy["one_report"], privacy["all_rounds"], privacy["answer_range"]
    delta = f" and δ = {privacy['delta']:g}" if privacy["delta"] else ""
    text = (
        f"For answers from {low:g} to {high:g}, with {privacy['noise'].capitalize()} noise{delta}, "
        f"one report gives {_spread(one)}."
    )
    if rounds > 1:
        text += f" Reporting the same answer in {rounds:,} rounds gives {_spread(every)}."
    if (one["median_epsilon"] or 0) > _WEAK_EPSILON:
        text += f" An ε above {_WEAK_EPSILON} protects very little."
    return text


def caveats(privacy: PrivacySummary | None) -> Iterator[str]:
    """Yield a sentence for each way in which the guarantee is missing, or has a price."""
    if privacy is None:
        return
    now, ever = privacy["one_report"]["unprotected"], privacy["all_rounds"]["unprotected"]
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


def _spread(spread: EpsilonSpread) -> str:
    if spread["largest_epsilon"] is None:
        return "nobody a guarantee"
    median = spread["median_epsilon"]
    typical = "no guarantee" if median is None else f"ε = {number(median, 3)}"
    among = " of those with a guarantee" if spread["unprotected"] else ""
    return (
        f"the median person {typical}, and the least protected{among} "
        f"ε = {number(spread['largest_epsilon'], 3)}"
    )
