"""A plan's summary in a designer's words, for the terminal, the notebook and the report alike."""

from decimal import ROUND_CEILING, Context
from typing import Any

from noisegame._common import number, percent
from noisegame._plan import tables as plan_tables
from noisegame._plan.alternatives import PolicyRow
from noisegame._plan.curve import CERTIFIED
from noisegame._plan.search import MOST_PEOPLE
from noisegame._plan.summary import Summary
from noisegame._plan.tables import headcount, in_people
from noisegame._scenario import CostKeys, Settings

_EVERYONE_ALIVE = 8_000_000_000
_WORTH_A_POLICY = 0.98  # a policy helps if it needs at most this share of the people
_CRITERIA = {
    "trace": "the sum of the coefficients' variances",
    "frobenius_squared": "the squared Frobenius norm of the estimate's covariance",
    "prediction": "the mean variance of the regression's predictions",
}
_ESTIMATORS = {
    "gls": "generalised least squares, which weights each answer by its declared precision",
    "ols": "ordinary least squares",
    "best": "the fixed weights that give the least estimation cost once people have responded",
}


def describe(summary: Summary, settings: Settings) -> dict[str, Any]:
    """Return the recommendation, its tables, and paragraphs that explain it."""
    return {
        "finding": _finding(summary),
        "headlines": _headlines(summary),
        "sizes": plan_tables.sizes(summary),
        "reason": _reason(summary, observed=settings.cost.evidence is not None),
        "advice": _advice(summary),
        "policies": plan_tables.policies(summary),
        "policy_notes": _policy_notes(summary),
        "policy_keys": plan_tables.policy_keys(summary),
        "spread": _spread(summary),
        "sensitivity": plan_tables.sensitivity(summary),
        "assumptions": assumptions(summary, settings),
        "caveats": summary["caveats"],
    }


def _aim(summary: Summary) -> str:
    """Return the goal as what follows "enough to"."""
    goal = summary["goal"]
    name = f'"{goal["coefficient"]}"'
    if goal["margin"] is not None:
        level = percent(1 - goal["alpha"], 10)
        return f"estimate {name} to within ±{goal['margin']:g} with {level} confidence"
    power = percent(goal["power"], 10)
    return f"detect an effect of {abs(goal['effect']):g} on {name} with {power} power"


def _finding(summary: Summary) -> str:
    needed, usual = summary["people_needed"], summary["people_needed_by_usual_rule"]
    aim, best = _aim(summary), summary["best_reachable"]
    if needed is None and best and best["standard_error"]:
        limit = (
            f"the smallest effect in reach is {_rounded_up(best['effect'])}"
            if best["effect"]
            else f"the narrowest margin in reach is ±{_rounded_up(best['margin'])}"
        )
        return f"No number of people is enough to {aim}: {limit}."
    if needed is None:
        return f"Not even {in_people(MOST_PEOPLE)} are enough to {aim}."
    if needed > _EVERYONE_ALIVE:
        return f"It would take {in_people(needed)}, more than are alive, to {aim}."
    advice = f"Recruit {in_people(needed)} to {aim}"
    if usual is None or usual == needed:
        return f"{advice}."
    if usual > needed:
        return f"{advice}; the usual rule would ask for {headcount(usual)}."
    there = summary["usual_rule"]
    if not there or (there["standard_error"] or 0) < 1.01 * _wanted(summary):
        return f"{advice}; the usual rule asks for {headcount(usual)}."
    gives = (
        f"only {percent(there['power'])}" if there["power"] else f"±{number(there['margin'], 3)}"
    )
    return f"{advice}; the usual rule's {headcount(usual)} would give {gives}."


def _rounded_up(limit: float) -> str:
    """To three digits, so that a goal of the figure shown is within reach."""
    return number(float(Context(3, ROUND_CEILING).create_decimal(limit)), 3)


def _wanted(summary: Summary) -> float:
    return summary["goal"]["standard_error"]


def _headlines(summary: Summary) -> list[tuple[str, str]]:
    return [
        (headcount(summary["people_needed"]), "people needed, as each gives less"),
        (headcount(summary["people_needed_by_usual_rule"]), "by the usual rule"),
        (headcount(summary["people_needed_if_honest"]), "if nobody adds noise"),
    ]


def _reason(summary: Summary, *, observed: bool) -> str:
    pilot, planned, best = summary["pilot"], summary["planned"], summary["best_reachable"]
    source = "The" if observed else "On the assumed costs, the"
    sentences = [
        f"The goal needs a standard error of {number(_wanted(summary))}. {source} pilot's "
        f"{in_people(pilot['people'])} keep {percent(pilot['mean_kept'])} of their precision, "
        f"which gives {number(pilot['standard_error'])}. The usual rule shrinks that by √n, as if "
        "people kept the same share in a survey of any size."
    ]
    if planned and planned["mean_kept"] < 0.95 * pilot["mean_kept"]:
        sentences.append(
            "But the more people there are, the less each answer matters: among "
            f"{headcount(planned['people'])} they keep {percent(planned['mean_kept'])}."
        )
    elif planned and planned["mean_kept"] > 1.05 * pilot["mean_kept"]:
        sentences.append(
            "But the fewer people there are, the more each answer matters: among "
            f"{headcount(planned['people'])} they keep {percent(planned['mean_kept'])}."
        )
    if best and best["standard_error"]:
        limit = (
            f"never falls below {number(best['standard_error'], 6)}"
            if best["basis"] == CERTIFIED
            else f"falls no lower than about {number(best['standard_error'], 3)}"
        )
        sentences.append(
            "Here newcomers end up only replacing what others gave, so the standard error "
            f"{limit}. It is within 1% of that with {in_people(best['people'])}."
        )
    if summary["policy"] != "No policy":
        policy = plan_tables.in_a_sentence(summary["policy"])
        sentences.append(f"All this is under the scenario's own policy: {policy}.")
    return " ".join(sentences)


def _advice(summary: Summary) -> str:
    """Name the best policy, and the best that forces nobody and counts on nobody's goodwill."""
    needed = summary["people_needed"]
    helpful = [
        row
        for row in summary["policies"]
        if row["people_needed"] and (not needed or row["people_needed"] < _WORTH_A_POLICY * needed)
    ]
    if not helpful:
        verdict = "needs noticeably fewer people" if needed else "brings the goal within reach"
        return f"None of the policies tried {verdict}."
    demanding = {"policy.min_kept", "policy.honest_share"}
    voluntary = next((row for row in helpful if not demanding & row["settings"].keys()), None)
    advice = f"The policy that needs fewest people is {_with_need(helpful[0])}."
    if voluntary and voluntary is not helpful[0]:
        advice += (
            f" The best that neither compels people nor counts on them is {_with_need(voluntary)}."
        )
    worst = summary["policies"][-1]
    backfires = needed and (worst["people_needed"] or MOST_PEOPLE) * _WORTH_A_POLICY > needed
    if backfires and summary["policy"] == "No policy":
        advice += f" A policy can also backfire, as does {_with_need(worst)}."
    return advice


def _with_need(row: PolicyRow) -> str:
    need = in_people(row["people_needed"]) if row["people_needed"] else plan_tables.OUT_OF_REACH
    return f'"{plan_tables.in_a_sentence(row["policy"])}" ({need})'


def _policy_notes(summary: Summary) -> str:
    bases = {row["basis"] for row in summary["policies"]}
    compared = in_people(summary["compared"]["people"])
    all_in_reach = all(row["people_needed"] for row in summary["policies"])
    fallback = "" if all_in_reach else f", or of {compared} where no number is enough"
    meanings = {
        "settled": "played from the honest start until nobody moved; there is no certificate, "
        "and other equilibria may exist",
        "approximate": "no certificate, and not played to the end by the people themselves",
        "unsettled": "people were still moving when play was stopped, so this is no equilibrium",
        "uncertified": "the solver could not prove its result",
    }
    return " ".join(
        [
            f"The error is the standard error with {compared}. The privacy cost (everyone's "
            "together, as a multiple of that with no policy) and the share who leave are those of "
            f"the survey that each policy needs{fallback}.",
            *(
                f"{basis.capitalize()}: {text}."
                for basis, text in meanings.items()
                if basis in bases
            ),
            *(f"{name}: left out. {why}" for name, why in summary["policies_left_out"].items()),
        ]
    )


def _spread(summary: Summary) -> str:
    rows = [row for row in summary["sensitivity"] if row["basis"] != "undefined"]
    needs = [row["people_needed"] for row in rows if row["people_needed"]]
    if not needs:
        span = "The goal is out of reach under every one tried"
    elif len(needs) < len(rows):
        span = (
            f"Those tried need {in_people(min(needs))} or more, and some put the goal out of reach"
        )
    else:
        span = f"Those tried need from {headcount(min(needs))} to {in_people(max(needs))}"
    return (
        "The cost exponent and the share kept in the pilot are assumptions, and the answer turns "
        f"on them. {span}. The number needed is not monotone in the exponent: one between two "
        "rows can need more people than either. The plan's own is marked *."
    )


def assumptions(summary: Summary, settings: Settings) -> dict[str, str]:
    """Return each assumption by its name."""
    criterion, data = settings.contributors.criterion, settings.data
    cared_for = (
        _CRITERIA[criterion] if isinstance(criterion, str) else "a weighted sum of variances"
    )
    source = "synthetic population's" if data.synthetic else "pilot's"
    model = f" The regression is {data.formula}." if data.formula else ""
    return {
        "Behaviour": (
            "Each person chooses how much noise to add, weighing their own privacy against "
            f"{cared_for}. They know the survey's size, play the Nash equilibrium and declare "
            "their noise truthfully, and their choice does not depend on their answer."
        ),
        "Cost exponent": _shape(settings.cost),
        "Share kept": _share_kept(summary, settings.cost),
        "Population": (
            f"New people are like the {source} {in_people(summary['pilot']['people'])}, in their "
            f"features and their costs. The counts include those who leave.{model}"
        ),
        "Inherent variance": _variance(summary),
        "Analysis": (
            f"The analyst announces and uses {_ESTIMATORS[settings.analyst.estimator]}. Tests and "
            f"intervals are two-sided, at the {percent(summary['goal']['alpha'], 10)} level, by "
            "the normal approximation."
        ),
    }


def _shape(cost: CostKeys) -> str:
    shape = cost.shape
    value = f'each person\'s own "{shape}"' if isinstance(shape, str) else f"{shape:g}"
    if cost.family == "power":
        return (
            f"A person's privacy cost grows as their precision to the power {value}. One pilot "
            "cannot tell this exponent."
        )
    return f"A person's privacy cost grows exponentially with their precision, at the rate {value}."


def _share_kept(summary: Summary, cost: CostKeys) -> str:
    kept = next(cell["mean_kept"] for cell in summary["sensitivity"] if cell["assumed"])
    if cost.evidence:
        origin = (
            f'Each person\'s cost was recovered from their choice in "{cost.evidence}", taken as '
            "an equilibrium, and"
        )
    elif cost.target:
        origin = f"This fixes the cost scale ({number(summary['cost_scale'])}), which"
    else:
        origin = "This follows from the scenario's cost scale, which"
    return (
        f"At the pilot's size and with no policy, people keep {percent(kept)} of an honest "
        f"answer's precision on average. {origin} stays the same at every size."
    )


def _variance(summary: Summary) -> str:
    stated = (
        f'An honest answer to "{summary["answer"]}" has the variance '
        f"{number(summary['inherent_variance'])} around the regression."
    )
    if not summary["variance_sensitivity"]:
        return stated
    low, high = summary["variance_sensitivity"]
    fewer, more = headcount(low["people_needed"]), headcount(high["people_needed"])
    return (
        f"{stated} This is the pilot's estimate. At the ends of its 95% interval, "
        f"{number(low['inherent_variance'], 3)} and {number(high['inherent_variance'], 3)}, the "
        f"number needed is {fewer} and {more}."
    )
