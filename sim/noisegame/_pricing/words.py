"""A market's summary in a user's words, for the terminal, the notebook and the report alike."""

from collections.abc import Iterator
from typing import Any, TypedDict

import pandas as pd

from noisegame._common import Caveat, counted, number, percent
from noisegame.market import MECHANISMS


class MarketSummary(TypedDict):
    """What `noisegame run --json` prints for a market. The nested records are the market's own."""

    format: int
    scenario: str
    seed: int
    people: int
    rows_dropped: int
    mechanism: str
    epsilon: float
    max_valuation: float
    prices: int
    best_price: float
    best_revenue: float
    expected_revenue: float
    revenue_bound: float | None
    people_who_gain: int
    largest_gain: float
    gain_bound: float | None
    largest_gain_without_privacy: float
    audit: dict[str, Any] | None
    coalition: dict[str, Any] | None
    behaviour: str
    outcome: str
    rounds: int
    cycle_length: int | None
    last_round: dict[str, Any]
    tradeoff: list[dict[str, float]]
    caveats: list[str]


_TRADEOFF_HEADINGS = {
    "epsilon": "ε",
    "expected_revenue": "Expected revenue",
    "revenue_bound": "Guaranteed revenue",
    "largest_gain": "Largest gain of one liar",
    "gain_bound": "Bound for one liar, in any market",
}


def describe(summary: MarketSummary, *, real_buyers: bool) -> dict[str, Any]:
    """Return the finding, the table for choosing ε, and paragraphs that explain them.

    What real buyers report, or could, tells of their valuations, and is left out.
    """
    tradeoff = pd.DataFrame(summary["tradeoff"]).rename(columns=_TRADEOFF_HEADINGS)
    tradeoff["ε"] = tradeoff["ε"].map("{:g}".format)
    explanations = {
        "setting": _setting(summary),
        "lying": _lying(summary),
        "coalition": _coalition(summary["coalition"], real_buyers=real_buyers),
        "audit": _audit(summary, real_buyers=real_buyers),
        "play": _play(summary),
    }
    return {
        "finding": _finding(summary),
        "headlines": [
            (number(summary["people"]), "buyer" if summary["people"] == 1 else "buyers"),
            (number(summary["expected_revenue"]), "expected revenue, if all are truthful"),
            (number(summary["best_revenue"]), f"at the best price, {summary['best_price']:g}"),
            (
                number(summary["largest_gain"], 3),
                "the most that one liar gains, if the rest are truthful",
            ),
        ],
        "tradeoff": tradeoff,
        "private": _is_private(summary),
        "explanations": {topic: text for topic, text in explanations.items() if text},
    }


def caveats(summary: MarketSummary) -> Iterator[Caveat]:
    """Yield what a reader must know before trusting the figures."""
    if summary["outcome"] == "cycle":
        yield Caveat(
            "cycle",
            f"The buyers' best responses cycle every {summary['cycle_length']} rounds. The last "
            "round is one point on that cycle, and no equilibrium.",
        )
    elif summary["outcome"] == "max_rounds":
        yield Caveat(
            "not_settled",
            f"The reports had not settled after {counted(summary['rounds'], 'round')} "
            "(market.max_rounds), so the last round is not known to be an equilibrium.",
        )
    if summary["audit"] is None:
        text = "The audit was left out: it would take too long with so many prices."
        yield Caveat("no_audit", text, routine=True)


def _is_private(summary: MarketSummary) -> bool:
    return summary["mechanism"] != "best_price"


def _finding(summary: MarketSummary) -> str:
    if summary["best_revenue"] == 0:
        return "Nobody buys at any price above 0, so there is no revenue and nothing to lie for."
    gain = summary["largest_gain"]
    lying = (
        f"a lone liar gains at most {number(gain, 3)}" if gain else "no buyer gains by lying alone"
    )
    last, after = summary["last_round"], ""
    if last["liars"]:
        left = percent(last["expected_revenue"] / summary["best_revenue"])
        after = f" The lies that were played leave {left} of the best revenue."
    if not _is_private(summary):
        return (
            f"Without privacy, truthful buyers pay {summary['best_price']:g} for a revenue of "
            f"{number(summary['best_revenue'])}, and {lying}.{after}"
        )
    share = percent(summary["expected_revenue"] / summary["best_revenue"])
    return (
        f"With ε = {summary['epsilon']:g}, the seller can expect {share} of the best revenue from "
        f"truthful buyers, and {lying}.{after}"
    )


def _setting(summary: MarketSummary) -> str:
    method = MECHANISMS[summary["mechanism"]].words.format(
        prices=counted(summary["prices"], "price")
    )
    text = (
        f"The seller hears from {counted(summary['people'], 'buyer')} with valuations between 0 "
        f"and {summary['max_valuation']:g}, {method}, and sells to all whose report reaches it."
    )
    if not _is_private(summary):
        return text
    return (
        f"{text} The expected revenue is {number(summary['expected_revenue'])}, against "
        f"{number(summary['best_revenue'])} at the best price of {summary['best_price']:g}."
    )


def _lying(summary: MarketSummary) -> str:
    if count := summary["people_who_gain"]:
        text = (
            f"If the others are truthful, {counted(count, 'buyer')} can gain by reporting less, by "
            f"up to {number(summary['largest_gain'], 3)}."
        )
    else:
        text = "If the others are truthful, no buyer can gain by lying."
    if not _is_private(summary):
        return text
    continuous = summary["mechanism"] == "continuous"
    grid = f", and with {counted(summary['prices'], 'price')}," if continuous else ""
    return (
        f"{text} Without privacy{grid} the largest gain would be "
        f"{number(summary['largest_gain_without_privacy'], 3)}. With this ε, no lone liar in any "
        f"market gains more than {number(summary['gain_bound'], 3)}."
    )


def _coalition(coalition: dict[str, Any] | None, *, real_buyers: bool) -> str:
    if coalition is None:
        return ""
    members, bound = coalition["members"], number(coalition["bound"], 3)
    limit = f"In any market, so many buyers together gain at most {bound}."
    few = len(members) <= 6 and not real_buyers
    who = f"The coalition of {counted(len(members), 'buyer')}"
    who += f" ({', '.join(map(str, members))})" if few else ""
    if coalition["gain"] is None:
        return f"{who} is too large to solve exactly. It gains at most {bound} in total."
    if coalition["gain"] == 0:
        return f"{who} gains nothing by lying together. {limit}"
    how = f" by reporting {', '.join(f'{r:g}' for r in coalition['reports'])}" if few else ""
    return f"{who} can gain {number(coalition['gain'], 3)} in total{how}. {limit}"


def _audit(summary: MarketSummary, *, real_buyers: bool) -> str:
    if (audit := summary["audit"]) is None:
        return ""
    change = f"buyer {audit['buyer']} reporting {audit['report']:g}"
    if real_buyers:
        change = "one buyer's report"
    if audit["largest_log_ratio"] is None:
        return (
            f"The audit fails for every ε: {change} decides whether the price is "
            f"{audit['price']:g}."
        )
    if not _is_private(summary):
        return "No single buyer can move the price here, but the mechanism promises no privacy."
    return (
        f"The audit {'passes' if audit['holds'] else 'FAILS'}: one buyer can change the logarithm "
        f"of a price's probability by at most {number(audit['largest_log_ratio'])}, and "
        f"ε = {audit['epsilon']:g} was promised."
    )


def _play(summary: MarketSummary) -> str:
    last, rounds = summary["last_round"], counted(summary["rounds"], "round")
    sale = (
        f"the price was {last['price']:g}, and {counted(last['sales'], 'buyer')} bought, for a "
        f"revenue of {number(last['revenue'])} and a welfare of {number(last['welfare'])}."
    )
    if not last["sales"]:
        sale = f"the price was {last['price']:g}, and nobody bought."
    if summary["behaviour"] == "truthful":
        advice = (
            " Lies that gain little can still cost the seller much: market.behaviour = "
            '"best_response" shows how much.'
        )
        tempted = summary["people_who_gain"]
        return f"In one simulated sale to truthful buyers, {sale}{advice if tempted else ''}"
    opening, gain = "The coalition made its best joint report.", last["gain_from_lying"]
    if summary["behaviour"] == "best_response":
        ending = {"settled": "settled", "cycle": "was cycling"}.get(summary["outcome"], "stopped")
        opening = f"Buyers took turns to make their best report, and play {ending} after {rounds}."
    if not last["liars"]:
        return f"{opening} Nobody lied. In the last sale {sale}"
    return (
        f"{opening} With {counted(last['liars'], 'liar')}, the expected revenue is "
        f"{number(last['expected_revenue'])}. Those who lie can expect {number(abs(gain), 3)} "
        f"{'less' if gain < 0 else 'more'} in total than if all were truthful. In the last sale "
        f"{sale}"
    )
