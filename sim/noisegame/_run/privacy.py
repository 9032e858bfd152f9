"""People's ε: its figures in a run, and its words in a run or a fit."""

from collections.abc import Iterator
from typing import Any, TypedDict

import pandas as pd

from noisegame._common import Array, counted, number, percent
from noisegame._game import people_of
from noisegame._privacy import NOISES, suspicion
from noisegame._run.played import Played
from noisegame._survey import spread_of

_WEAK_EPSILON = 10
_PRIOR = 0.1  # the suspicion with which an ε is put into words


class EpsilonSpread(TypedDict):
    median_epsilon: float | None
    largest_epsilon: float | None
    unprotected: int


class ReportPrivacy(TypedDict):
    answer_range: list[float]
    noise: str
    delta: float
    max_epsilon: float | None
    one_report: EpsilonSpread


class PrivacySummary(ReportPrivacy):
    fails_because: str | None
    assumed_public: list[str]
    clipped_share: float
    all_rounds: EpsilonSpread | None


def columns(played: Played) -> dict[str, Array | float]:
    """Return what people.csv gains, which is nothing if the scenario gives no guarantee."""
    if (guarantee := played.scenario.survey.guarantee) is None:
        return {}
    one_report = guarantee.for_one_report(played.precisions, played.game.inherent_variance)
    if played.rounds is None:
        return {"epsilon": one_report, "delta": guarantee.questionnaire.delta}
    from noisegame._simulation import accountant_of

    accountant = accountant_of(played.rounds.model)
    return {
        "epsilon": one_report,
        "epsilon_all_rounds": guarantee.for_all_reports(accountant),
        "delta": guarantee.questionnaire.delta,
        "rounds_reported": accountant.reports,
    }


def summary(played: Played, people: pd.DataFrame) -> dict[str, Any] | None:
    """Return what the summary holds under "privacy"."""
    if (guarantee := played.scenario.survey.guarantee) is None or people.empty:
        return None
    counts = None if played.rounds else people_of(played.game)
    every = people.get("epsilon_all_rounds")
    return {
        "answer_range": list(guarantee.questionnaire.answer_range or ()),
        "noise": guarantee.questionnaire.noise.name,
        "delta": guarantee.questionnaire.delta,
        "max_epsilon": guarantee.questionnaire.max_epsilon,
        "fails_because": guarantee.fails_because,
        "assumed_public": list(guarantee.assumed_public),
        "clipped_share": guarantee.clipped_share,
        "one_report": spread_of(people["epsilon"].to_numpy(), counts),
        "all_rounds": None if every is None else spread_of(every.to_numpy()),
    }


def epsilon_card(privacy: ReportPrivacy | None) -> list[tuple[str, str]]:
    """Return the headline figure that a report leads with, if it has one."""
    if privacy is None or (median := privacy["one_report"]["median_epsilon"]) is None:
        return []
    return [(f"ε = {number(median, 3)}", "for the median person's one report")]


def one_report_paragraph(privacy: ReportPrivacy, *, yes_no: bool) -> str:
    """Return what one report gives away."""
    spread, (low, high) = privacy["one_report"], privacy["answer_range"]
    answers = "a yes/no answer" if yes_no else f"answers from {low:g} to {high:g}"
    delta = f" and δ = {privacy['delta']:g}" if privacy["delta"] else ""
    noise = NOISES[privacy["noise"]].label
    text = f"For {answers}, with {noise}{delta}, one report gives {_spread(spread)}."
    if (promise := privacy["max_epsilon"]) is not None:
        text += f" The promise is an ε of at most {promise:g}."
    if (median := spread["median_epsilon"] or 0) > _WEAK_EPSILON:
        text += f" An ε above {_WEAK_EPSILON} protects very little."
    elif median and yes_no:
        text += (
            f" At ε = {number(median, 3)}, a report can raise a {percent(_PRIOR)} suspicion that "
            f"the answer is yes to at most {percent(suspicion(_PRIOR, median))}."
        )
    return text


def explanation(privacy: PrivacySummary | None, *, yes_no: bool) -> str:
    """Return a paragraph on the ε of one report, or nothing for a run without a guarantee."""
    if privacy is None:
        return ""
    if privacy["fails_because"]:
        return "Nobody has a privacy guarantee, so everyone's ε is infinite."
    return one_report_paragraph(privacy, yes_no=yes_no)


def over_the_rounds(privacy: PrivacySummary | None, rounds: int) -> str:
    """Return a note on the total ε of play, which is no property of the survey."""
    if privacy is None or privacy["fails_because"] or not privacy["all_rounds"] or rounds < 2:
        return ""
    return (
        "The rounds are a way to find the equilibrium, and a survey asks once. If people really "
        f"reported the same answer in all {rounds:,} of them, that would give "
        f"{_spread(privacy['all_rounds'])}."
    )


def caveats(privacy: PrivacySummary | None) -> Iterator[str]:
    """Yield a sentence for each way in which the guarantee is missing, or has a price."""
    if privacy is None:
        return
    if privacy["fails_because"]:
        yield f"The privacy guarantee does not hold: {privacy['fails_because']}."
    else:
        yield from unprotected_caveat(privacy)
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


def unprotected_caveat(privacy: ReportPrivacy) -> Iterator[str]:
    if people := privacy["one_report"]["unprotected"]:
        yield (
            f"No privacy guarantee holds for {counted(people, 'person', 'people')}, whose "
            "report can give their answer away. Their ε is infinite."
        )


def _spread(spread: EpsilonSpread) -> str:
    median, largest = spread["median_epsilon"], spread["largest_epsilon"]
    if largest is None:
        return "nobody a guarantee"
    if not spread["unprotected"] and number(median, 3) == number(largest, 3):
        return f"everyone an ε of at most {number(largest, 3)}"
    typical = "no guarantee" if median is None else f"ε = {number(median, 3)}"
    among = " of those with a guarantee" if spread["unprotected"] else ""
    return f"the median person {typical}, and the least protected{among} ε = {number(largest, 3)}"
