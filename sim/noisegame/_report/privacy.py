"""What one report gives away, as a run and a fit both state it."""

from collections.abc import Iterator
from typing import Any, TypedDict

from noisegame._common import Caveat, counted, number, percent
from noisegame._privacy import NOISES, suspicion
from noisegame._survey import Questionnaire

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


def questionnaire_figures(questionnaire: Questionnaire) -> dict[str, Any]:
    """Return a `ReportPrivacy` but for the ε that people have."""
    return {
        "answer_range": list(questionnaire.answer_range or ()),
        "noise": questionnaire.noise.name,
        "delta": questionnaire.delta,
        "max_epsilon": questionnaire.max_epsilon,
    }


def epsilon_card(privacy: ReportPrivacy | None) -> list[tuple[str, str]]:
    """Return the headline figure that a report leads with, if it has one."""
    if privacy is None or (median := privacy["one_report"]["median_epsilon"]) is None:
        return []
    delta = at_delta(privacy["delta"])
    return [(f"ε = {number(median, 3)}", f"for the median person's one report{delta}")]


def at_delta(delta: float) -> str:
    """Return the words that must follow an ε which holds only at some δ."""
    return f", at δ = {delta:g}" if delta else ""


def one_report_paragraph(privacy: ReportPrivacy, answer_type: str) -> str:
    """Return what one report gives away."""
    spread, (low, high) = privacy["one_report"], privacy["answer_range"]
    yes_no = answer_type == "yes_no"
    answers = "a yes/no answer" if yes_no else f"answers from {low:g} to {high:g}"
    delta = f" and δ = {privacy['delta']:g}" if privacy["delta"] else ""
    noise = NOISES[privacy["noise"]].label
    text = f"For {answers}, with {noise}{delta}, one report gives {spread_in_words(spread)}."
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


def unprotected_caveat(privacy: ReportPrivacy) -> Iterator[Caveat]:
    if people := privacy["one_report"]["unprotected"]:
        yield Caveat(
            "unprotected_people",
            f"No privacy guarantee holds for {counted(people, 'person', 'people')}, whose "
            "report can give their answer away. Their ε is infinite.",
        )


def spread_in_words(spread: EpsilonSpread) -> str:
    median, largest = spread["median_epsilon"], spread["largest_epsilon"]
    if largest is None:
        return "nobody a guarantee"
    if not spread["unprotected"] and number(median, 3) == number(largest, 3):
        return f"everyone an ε of at most {number(largest, 3)}"
    typical = "no guarantee" if median is None else f"ε = {number(median, 3)}"
    among = " of those with a guarantee" if spread["unprotected"] else ""
    return f"the median person {typical}, and the least protected{among} ε = {number(largest, 3)}"
