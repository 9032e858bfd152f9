"""What a plan advises about money and policies, in words."""

from noisegame._common import percent
from noisegame._plan import tables
from noisegame._plan.curve import (
    APPROXIMATE,
    MOST_PEOPLE,
    SETTLED,
    UNCERTIFIED,
    UNSETTLED,
)
from noisegame._plan.money import Cheapest
from noisegame._plan.policies import PolicyRow
from noisegame._plan.summary import PlanSummary
from noisegame._plan.tables import in_a_sentence, roughly
from noisegame._survey import Survey, policy_label

_WORTH_A_POLICY = 0.98  # a policy helps if it needs at most this share of the people
_BASES = {
    SETTLED: "A minimum that people may refuse was played until nobody moved, and other "
    "equilibria may exist.",
    APPROXIMATE: "Approximate: the people themselves were not played to the end.",
    UNSETTLED: "Unsettled: people were still moving when play was stopped.",
    UNCERTIFIED: "Unproven: the solver could not prove its equilibrium.",
}


def money(summary: PlanSummary, survey: Survey, per_person: float | None) -> str:
    sentences, planned, cheapest = [], summary["planned"], summary["cheapest"]
    if survey.play.pay and planned:
        sentences.append(
            f"A pay of {survey.play.pay:,g} for an honest answer, pro rata for the "
            f"{percent(planned['mean_kept'])} that about {roughly(planned['people'])} people keep, "
            f"comes to about {roughly(planned['total_paid'])}. "
            f"{_at_most(summary['people_needed_at_most'])}"
        )
    if cheapest:
        sentences.append(
            f"If the honest price is {survey.people.costs.honest_price:,g} and the other guesses "
            f"hold, the cheapest plan with chosen noise {budget(cheapest, per_person or 0.0)} "
            f"{_at_most(cheapest['people_needed_at_most'])}"
        )
    return " ".join(sentences)


def budget(cheapest: Cheapest, per_person: float) -> str:
    """Return what follows "The survey". Each sum is made of the figures shown, so it adds up."""
    people, pay = (float(f"{cheapest[key]:.3g}") for key in ("people_needed", "pay"))
    recruiting = float(f"{people * per_person:.3g}")
    text = (
        f"recruits about {roughly(people, 3)} people at {per_person:,g} each "
        f"({roughly(recruiting, 3)})"
    )
    if not pay:
        return f"{text}, and pays nothing more."
    kept = float(f"{cheapest['mean_kept']:.3g}")
    paid = float(f"{people * pay * kept:.3g}")
    return (
        f"{text}. It pays {roughly(pay, 3)} for an honest answer, and pro rata for the "
        f"{percent(kept, 3)} of precision that they then keep on average ({roughly(paid, 3)}). "
        f"That is about {roughly(recruiting + paid)} in all."
    )


def _at_most(people: int | None) -> str:
    enough = f"about {roughly(people)} people are" if people else "no number of people is"
    return f"At that pay, {enough} enough however little they care for accuracy."


def best_policy(summary: PlanSummary) -> str:
    """Name the best policy that one can adopt, and the best from which people may walk away."""
    needed = summary["people_needed"]
    adoptable = [row for row in summary["policies"] if row["adoptable"]]
    helpful = [
        row
        for row in adoptable
        if row["people_needed"] and (not needed or row["people_needed"] < _WORTH_A_POLICY * needed)
    ]
    if not helpful:
        verdict = "needs noticeably fewer people" if needed else "brings the goal within reach"
        return f"None of the policies tried {verdict}."
    advice = (
        f"If people choose their noise, the policy that needs fewest is {_with_need(helpful[0])}."
    )
    voluntary = next((row for row in helpful if not row["voluntary_opted_out_share"]), None)
    if voluntary and voluntary is not helpful[0]:
        advice += f" The best that compels nobody is {_with_need(voluntary)}."
    worst = adoptable[-1]
    backfires = needed and (worst["people_needed"] or MOST_PEOPLE) * _WORTH_A_POLICY > needed
    if backfires and summary["policy"] == policy_label({}):
        advice += f" A policy can also backfire, as does {_with_need(worst)}."
    return advice


def _with_need(row: PolicyRow) -> str:
    need = f"about {roughly(row['people_needed'])}" if row["people_needed"] else tables.OUT_OF_REACH
    return f'"{in_a_sentence(row["policy"])}" ({need})'


def policy_notes(summary: PlanSummary) -> str:
    bases = {row["basis"] for row in summary["policies"]}
    compared = (
        f"The privacy cost is everyone's together among {roughly(summary['compared']['people'])} "
        "people, as a multiple of that with no policy."
    )
    return " ".join([compared, *(text for basis, text in _BASES.items() if basis in bases)])
