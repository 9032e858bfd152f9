"""A plan's summary in a designer's words, for the terminal, the notebook and the report alike."""

from decimal import ROUND_CEILING
from typing import Any

from noisegame._common import joined, number, percent
from noisegame._game import BEST_MEANS, PowerCosts
from noisegame._plan import advice, tables
from noisegame._plan.analysis import Analysis
from noisegame._plan.curve import (
    CERTIFIED,
    MOST_PEOPLE,
)
from noisegame._plan.designs import AS_FIELDED, CHOSEN_PAID, QUESTIONNAIRE, DesignRow
from noisegame._plan.summary import Answer, PlanSummary
from noisegame._plan.tables import headcount, in_a_sentence, in_people, roughly, rounded
from noisegame._privacy import DISOBEDIENCE, NOISES, RESPONSE_DESIGNS
from noisegame._survey import AssumedSource, Survey, policy_label

_EVERYONE_ALIVE = 8_000_000_000
_SPREAD = (
    "The cost exponent and the share kept, before any promise or policy, are assumptions. The "
    "plan's own are marked *. The number needed is not monotone in the exponent, so do not "
    "interpolate."
)
_NOTHING_TO_COMPARE = " To compare with randomising, set privacy.max_epsilon or a [questionnaire]."


def describe(summary: PlanSummary, analysis: Analysis) -> dict[str, Any]:
    """Return the finding, the tables, and paragraphs that explain them."""
    survey, cheapest, chosen = analysis.survey, summary["cheapest"], has_chosen_noise(summary)
    played = [(tables.title_of(row), row) for row in summary["designs"] if row["settings"]]
    judged = survey.size or survey.play.violations.misreports
    words = {
        "finding": opening(summary, analysis),
        "chosen": chosen,
        "headlines": _headlines(summary),
        "designs": tables.designs(summary),
        "design_notes": _design_notes(summary, survey),
        "misreports": misreports(summary, survey),
        "deliveries": tables.deliveries(summary, survey.size) if judged else "",
        "options": [
            (name, tables.options(row["settings"], row["people_needed"]))
            for name, row in [*played, *((row["policy"], row) for row in summary["policies"])]
            if row["people_needed"]
        ],
        "paragraphs": summary["paragraphs"],
    }
    if not chosen:
        return words
    return words | {
        "finding": f"{words['finding']} {other_guesses(summary)}",
        "sizes": tables.sizes(summary),
        "reason": _reason(summary, survey),
        "money": advice.money(summary, survey, analysis.goal.per_person),
        "prices": tables.prices(cheapest) if cheapest else None,
        "advice": advice.best_policy(summary),
        "policies": tables.policies(summary),
        "policy_notes": advice.policy_notes(summary),
        "left_out": summary["policies_left_out"],
        "best_means": BEST_MEANS,
        "spread": _SPREAD,
        "sensitivity": tables.sensitivity(summary),
    }


def opening(answer: Answer, analysis: Analysis) -> str:
    """Return what rests on no guess about costs, and then any figure that does, with its "if"."""
    lead, survey = headline_of(answer), analysis.survey
    how = f"With {method_of(lead, survey)}" if lead["noise"] else "If nobody adds noise"
    sentences = [f"{how}, {_enough(lead['people_needed'])} to {aim(answer, analysis)}."]
    if survey.play.violations.misreports:
        sentences.append(if_people_misreport(answer, survey))
    if (most := answer["people_needed_at_most"]) and survey.play.floor and not survey.play.pay:
        sentences.append(
            f"Under {_policy(survey)}, {headcount(most)} are, whatever people's costs."
        )
    if has_chosen_noise(answer):
        sentences.append(f"If {guess(answer, survey)}, {_outcome(answer)}.")
    return " ".join(filter(None, sentences))


def if_people_misreport(answer: Answer, survey: Survey) -> str:
    lead, wins = headline_of(answer), answer["randomising_wins_from"]
    sentences = []
    if lead["bias"]:
        among = f" among {headcount(survey.size)}" if survey.size else ""
        power = "" if lead["power"] is None else f", and its power is {percent(lead['power'])}"
        sentences.append(
            f"But with the misreports assumed, its estimate is off by "
            f"{number(lead['bias'], 2)} at any size: its interval{among} holds the truth "
            f"{percent(lead['coverage'])} of the time{power}."
        )
    if lead["noise"] and (denial := survey.play.violations.direct_denial):
        outcome = f"has the smaller squared error from {in_people(wins)}" if wins else ""
        sentences.append(
            f"If {percent(denial, 3)} of those with the trait deny it when asked directly, "
            f"randomising {outcome or 'never has the smaller squared error in a large survey'}."
        )
    return " ".join(sentences)


def misreports(answer: Answer, survey: Survey) -> str:
    """Return what the biases suppose, if the plan shows any."""
    violations, parts = survey.play.violations, []
    if violations.direct_denial:
        share = percent(violations.direct_denial, 3)
        parts.append(f"{share} of those with the trait deny it when asked directly")
    if violations.disobedience and violations.disobeying_share:
        share, who = (
            percent(violations.disobeying_share, 3),
            DISOBEDIENCE[violations.disobedience].who,
        )
        parts.append(f"under noise, {share} {who}")
    if not parts:
        return ""
    compare = "" if headline_of(answer)["noise"] else _NOTHING_TO_COMPARE
    return (
        f"The biases suppose that {', and that '.join(parts)}. Those are guesses. More people "
        f"do not shrink a bias, so the sizes are those at which everyone obeys.{compare}"
    )


def has_chosen_noise(answer: Answer) -> bool:
    return answer["designs"][-1]["guessed"]


def _policy(survey: Survey) -> str:
    return f"the policy ({in_a_sentence(policy_label(survey.play.rules))})"


def other_guesses(summary: PlanSummary) -> str:
    low, high = summary["guess_range"] or (None, None)
    if low is None:
        return "So it is under every other guess tried."
    if high is None:
        return f"Other guesses need {roughly(low)} or more, and some put the goal out of reach."
    if roughly(low) == roughly(high):
        return "Other guesses need the same."
    return f"Other guesses need from {roughly(low)} to {roughly(high)}."


def assumed_in(survey: Survey) -> AssumedSource | None:
    return source if isinstance(source := survey.people.source, AssumedSource) else None


def headline_of(answer: Answer) -> DesignRow:
    return next(row for row in answer["designs"] if row["design"] == answer["headline"])


def has_levels(row: DesignRow, survey: Survey) -> bool:
    return row["design"] == QUESTIONNAIRE and len(survey.questionnaire.levels) > 1


def method_of(row: DesignRow, survey: Survey) -> str:
    """Return a fixed design in a questionnaire's terms."""
    flips, sd, method = row["flip_chance"], row["noise_sd"], NOISES[str(row["noise"])].label
    setting = "as in the pilot"
    if named := RESPONSE_DESIGNS.get((row["questionnaire"] or {}).get("design", "")):
        method = named.label
    if chances := tables.chances_of(row):
        setting = chances
    elif flips is not None:
        setting = f"a {percent(flips, 3)} chance of flipping"
    elif sd is not None:
        setting = f"a standard deviation of {roughly(sd, 3)}"
    if picked := has_levels(row, survey):
        setting = f"respondents pick a level, and the noisiest has {setting}"
    if row["epsilon"] is not None:
        delta = f", δ = {row['delta']:g}" if row["delta"] else ""
        method += f" at ε {'≤' if picked else '='} {roughly(row['epsilon'], 4)}{delta}"
    return f"{method} ({setting})"


def aim(answer: Answer, analysis: Analysis) -> str:
    """Return the goal as what follows "enough to"."""
    goal, assumed = answer["goal"], assumed_in(analysis.survey)
    name, side = f'"{goal["label"]}"', " (one-sided)" if goal["sides"] == 1 else ""
    shown = goal["label"] == "Intercept" and not analysis.survey.withheld_truths
    if analysis.prevalence is not None and shown:
        digits = 6 if assumed else 3
        name = f"a prevalence near {percent(analysis.prevalence, digits)}"
        if analysis.null is not None:
            power = percent(goal["power"], 10)
            return f"tell {name} from {percent(analysis.null, digits)} with {power} power{side}"
    elif assumed and not assumed.treated_share and goal["label"] == "Intercept":
        name = "the mean"
    if goal["margin"] is not None:
        level = percent(1 - goal["alpha"], 10)
        return f"estimate {name} to within ±{goal['margin']:g} with {level} confidence{side}"
    power = percent(goal["power"], 10)
    return f"detect an effect of {abs(goal['effect']):g} on {name} with {power} power{side}"


def guess(answer: Answer, survey: Survey) -> str:
    """Return what the scenario's own plan supposes, as what follows "If"."""
    cost = survey.people.costs
    shape = f'"{cost.shape}"' if isinstance(cost.shape, str) else f"{cost.shape:g}"
    guesses = [f"cost {cost.family.shape_key} {shape}"]
    if cost.family is not PowerCosts:
        guesses.insert(0, f"{cost.family.name} costs")
    if answer["at_people"] is not None:
        among = headcount(round(answer["at_people"]))
        guesses.insert(
            0, f"{percent(survey.people.costs.mean_kept, 3)} of precision kept among {among}"
        )
    else:
        guesses.insert(
            0, "costs as the pilot shows" if survey.people.costs.evidence else "costs as stated"
        )
    if survey.play.pay:
        guesses.append(f"honest price {cost.honest_price:,g}")
    if answer["at_people"] is not None and (survey.play.rules or survey.questionnaire.max_epsilon):
        guesses[0] += " before any promise or policy"
    policy = f" under {_policy(survey)}" if survey.play.rules else ""
    return f"people choose their own noise{policy}, and the guesses hold ({', '.join(guesses)})"


def sampling(survey: Survey) -> str:
    """Return the sampling assumption, as what follows "assume"."""
    design = survey.sampling
    parts = []
    if design.columns:
        parts.append(f"a sample with {joined([*design.columns])} like the pilot's")
    if design.design_effect != 1:
        parts.append(f"a design effect of {design.design_effect:g} on the whole variance")
    if design.cluster_effect != 1:
        parts.append(f"a cluster effect of {design.cluster_effect:g} on the answers' own variance")
    sample = ", with ".join(parts) or "a simple random sample"
    if not design.robust:
        return f"{sample}, and one variance for all answers"
    if survey.people.from_table:
        return f"{sample}, and variances as unequal as the pilot's"
    return sample


def _enough(people: int | None) -> str:
    if people is None:
        return f"not even {in_people(MOST_PEOPLE)} are enough"
    if people > _EVERYONE_ALIVE:
        return f"it takes {in_people(people)}, more than are alive,"
    return f"{in_people(people)} {'is' if people == 1 else 'are'} enough"


def _outcome(answer: Answer) -> str:
    needed, best = answer["people_needed"], answer["best_reachable"]
    if needed is not None:
        alive = ", more than are alive" if needed > _EVERYONE_ALIVE else ""
        return f"it takes about {roughly(needed)}{alive}"
    if not (best and best["standard_error"]):
        return f"not even {in_people(MOST_PEOPLE)} are enough"
    limit = (
        f"the smallest effect in reach is {rounded(best['effect'], ROUND_CEILING)}"
        if best["effect"]
        else f"the narrowest margin in reach is ±{rounded(best['margin'], ROUND_CEILING)}"
    )
    return f"copies of these people never reach the goal: {limit}"


def _headlines(summary: PlanSummary) -> list[tuple[str, str]]:
    honest, lead, own = summary["designs"][0], headline_of(summary), summary["designs"][-1]
    cards = [(headcount(honest["people_needed"]), "people, if nobody adds noise")]
    if lead is not honest:
        how = in_a_sentence(tables.title_of(lead))
        meaning = f"people, {how}" if lead["design"] == AS_FIELDED else f"people, with {how}"
        cards.insert(0, (headcount(lead["people_needed"]), meaning))
    if not has_chosen_noise(summary):
        return cards
    paid = " and are paid" if own["design"] == CHOSEN_PAID else ""
    meaning = f"if they choose their noise{paid}: a guess, of {tables.span(own['guess_range'])}"
    return [*cards, (tables.size_of(own, own["people_needed"]), meaning)]


def _design_notes(summary: PlanSummary, survey: Survey) -> str:
    own = summary["designs"][-1]
    sentences = [f"The sizes assume {sampling(survey)}."]
    if survey.sampling.response_rate < 1:
        sentences.append(
            f"Invitations allow for a response rate of {percent(survey.sampling.response_rate, 6)}."
        )
    if sawtooth := steadiness(summary):
        sentences.append(sawtooth)
    if survey.sampling.variance_at_effect > 1:
        sentences.append(
            "Yeses and noes are given the variance that the goal's effect would bring."
        )
    if summary["pilot_range"]:
        sentences.append(
            "The plan copies the pilot's rows. \"True need\" is a bootstrap bound for the pilot's "
            "luck. It has no upper end, since a pilot may have missed rare, extreme answers."
        )
    private = any(row["epsilon"] for row in summary["designs"])
    largest = ", and its ε is the largest" if private else ""
    if not has_chosen_noise(summary):
        sentences.append("To plan for noise that people choose, state your guesses under [cost].")
    elif own["people_needed"]:
        sentences.append(f"Chosen noise is the median person's{largest}.")
    return " ".join(sentences)


def steadiness(answer: Answer) -> str:
    """Warn that a few more people than the headline's can have less power."""
    people = answer["power_steady_from"]
    if people in (None, headline_of(answer)["people_needed"]):
        return ""
    return (
        "An exact test's power rises in a sawtooth, so a few more people can have slightly less. "
        f"From {headcount(people)} on, it is never below the goal's."
    )


def _reason(summary: PlanSummary, survey: Survey) -> str:
    pilot, planned, usual = summary["pilot"], summary["planned"], summary["usual_rule"]
    sentences = []
    guessed = survey.people.costs.mean_kept
    if guessed and percent(guessed) != percent(pilot["mean_kept"]):
        sentences.append(_why_not_the_guess(summary, survey, guessed))
    if planned and not 0.95 < planned["mean_kept"] / pilot["mean_kept"] < 1.05:
        sentences.append(
            f"The larger the survey, the less each answer matters. On these guesses people keep "
            f"{percent(pilot['mean_kept'])} of an honest answer's precision among "
            f"{headcount(pilot['people'])}, and {percent(planned['mean_kept'])} among "
            f"{roughly(planned['people'])}."
        )
    if usual and (usual["standard_error"] or 0) > 1.01 * summary["goal"]["standard_error"]:
        gives = (
            f"{percent(usual['power'])} power" if usual["power"] else f"±{roughly(usual['margin'])}"
        )
        sentences.append(
            f"The usual rule, which holds the noise fixed, asks for {roughly(usual['people'])}, "
            f"who would give only {gives}."
        )
    if (best := summary["best_reachable"]) and best["standard_error"]:
        falls = "never falls below" if best["basis"] == CERTIFIED else "falls no lower than about"
        sentences.append(
            f"Newcomers end up only replacing what others gave, so the standard error {falls} "
            f"{number(best['standard_error'], 3)}. It is within 1% of that with "
            f"{roughly(best['people'])} people."
        )
    return " ".join(sentences)


def _why_not_the_guess(summary: PlanSummary, survey: Survey, guessed: float) -> str:
    pilot, among = summary["pilot"], round(summary["at_people"] or 0)
    about = [f"{headcount(among)} people"]
    rules = [_policy(survey)] if survey.play.rules else []
    if survey.questionnaire.max_epsilon:
        rules.append(f"the promise, which lets nobody keep over {percent(survey.max_kept)}")
    if rules:
        about.append("with no promise and no policy")
    under = f"Under {' and '.join(rules)}, the" if rules else "The"
    return (
        f"The guess of {percent(guessed, 3)} kept is about {' '.join(about)}. {under} same costs "
        f"leave {percent(pilot['mean_kept'])} kept among {headcount(pilot['people'])}."
    )
